"""The targets `equal_terms` and `leaderboard`, in miniature."""

import re
import shutil

import pandas as pd
import pytest
from project import Project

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
    assert set(first["source"]) == {"computed"}
    assert first.loc[("fourier", "greedy"), "auc"] > 0.9 > first.loc[("dense", "greedy"), "auc"]
    assert first.loc["fourier", "weights"].max() == 32

    shutil.move(tmp_path / "results/equal_terms", tmp_path / "kept/equal_terms")
    shutil.rmtree(tmp_path / "results")
    (tmp_path / "gap.py").write_text(NEWCOMER)
    project.config["solvers"] = {"gap.py:Gap": {"joins": ["equal_terms"]}}
    benchmark["tracks"]["dense"] = track | {"grids": {"logistic": {"l2": 1}}}
    project.run("leaderboard")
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
