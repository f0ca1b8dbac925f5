"""The targets `equal_terms` and `leaderboard`, in miniature."""

import re
import shutil

import pandas as pd
import pytest
from project import ROOT, Project

from sparseauc.experiments.reporting.verification import _disagreement

NEWCOMER = """
from sparseauc.solvers import Fit, Solver


class Gap(Solver):
    def iterate(self, problem, rng, parts=1):
        yield Fit(problem.class_means[1] - problem.class_means[0], epochs=1)
"""


def leaderboard(folder):
    return pd.read_csv(
        folder / "results/equal_terms/leaderboard.csv", index_col=["track", "method"]
    )


@pytest.mark.whole_run
def test_a_newcomer_is_ranked_against_recorded_runs(tmp_path):
    track = {"datasets": ["ring"], "methods": ["greedy", "logistic"], "control": "logistic"}
    benchmark = {"references": [], "tracks": {"dense": track, "fourier": track}}
    project = Project(tmp_path, equal_terms=benchmark, recorded="kept")
    project.run("equal_terms")
    first = leaderboard(tmp_path)
    runs = pd.read_parquet(tmp_path / "results/equal_terms/runs.parquet")
    means = runs.groupby(["track", "method"])["auc"].mean()
    assert (first["auc"] - means).abs().max() < 1e-12  # only the page rounds
    assert set(first["source"]) == {"computed"}
    assert first.loc[("fourier", "greedy"), "auc"] > 0.9 > first.loc[("dense", "greedy"), "auc"]
    assert first.loc["fourier", "weights"].max() == 32

    shutil.move(tmp_path / "results/equal_terms", tmp_path / "kept/equal_terms")
    shutil.rmtree(tmp_path / "results")
    (tmp_path / "gap.py").write_text(NEWCOMER)
    project.config["solvers"] = {
        "gap.py:Gap": {"joins": ["equal_terms"]},
        "spare.py:Gap": {"name": "Spare"},
    }
    (tmp_path / "spare.py").write_text(NEWCOMER)
    benchmark["tracks"]["dense"] = track | {"grids": {"logistic": {"l2": 1}}}
    said = project.run("leaderboard")
    assert "spare.py:Gap is not ranked" in said and "gap.py:Gap is not ranked" not in said
    second = leaderboard(tmp_path)
    computed = set(second.index[second["source"] == "computed"])
    assert computed == {("dense", "Gap"), ("fourier", "Gap"), ("dense", "logistic")}
    recorded = second[second["source"] == "recorded"]
    pd.testing.assert_series_equal(recorded["auc"], first.loc[recorded.index, "auc"])
    assert len(recorded) == 3 and recorded["cpu_seconds"].isna().all()

    # The other target reads no record, and keeps the newcomer's runs.
    plan = project.run("-n", "equal_terms")
    jobs = re.findall(r"wildcards: source=(\w+), dataset=ring, entrant=(\S+)", plan)
    assert jobs == [("computed", "rivals")] and "kept" not in plan


@pytest.mark.whole_run
def test_the_code_still_gives_the_shipped_runs(tmp_path):
    """A run's digest leaves out the code, so only this notices a record that has gone stale.

    If it fails, run the target `equal_terms` and record it, as docs/equal-terms.md explains.
    """
    project = Project(tmp_path)
    project.config = {"offline": True, "datasets": ["builtin:digits"]}
    project.run("equal_terms")
    runs = pd.read_parquet(tmp_path / "results/equal_terms/runs.parquet")
    shipped = pd.read_parquet(ROOT / "recorded/equal_terms/runs.parquet")
    runs["shipped"] = runs["digest"].map(shipped.groupby("digest")["auc"].first())
    assert runs["shipped"].notna().all()
    assert set(runs["method"]) >= set(shipped["method"]) - {"LightGBM"}
    causes = {
        (track, method): _disagreement(method, own["auc"], own["shipped"])
        for (track, method), own in runs.groupby(["track", "method"])
    }
    assert {key: cause for key, cause in causes.items() if cause} == {}
