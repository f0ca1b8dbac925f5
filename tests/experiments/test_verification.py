"""`verify` passes another processor's rounding, and fails an altered run."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from project import configured

from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments import design, protocol
from sparseauc.experiments.datasets.prepared import Prepared
from sparseauc.experiments.datasets.splits import make_runs
from sparseauc.experiments.reporting.claims import judge, verdict_tables
from sparseauc.experiments.reporting.recorded import record
from sparseauc.experiments.reporting.tables import scores_table
from sparseauc.experiments.reporting.verification import compare
from sparseauc.experiments.task import Task
from sparseauc.families.fourier.maps import FourierMap

GIVEN = {
    "methods": ["SOLAM", "SPAM-L2", "HT-SVRG"],
    "seeds": [0, 1, 2, 3],
    "tuning": {"folds": 2},
    "fourier": {"bandwidth": [1, 2]},
    "grids": {
        "SOLAM": {"step": [1, 4], "radius": 1, "passes": 1},
        "SPAM-L2": {"step": [1, 4], "l2": 0},
        "HT-SVRG": {"step": [1, 4, 64]},
    },
}
CONFIG, EXPERIMENTS = configured(GIVEN)
SETTINGS = EXPERIMENTS["table2"]
CLAIM = {"claim": "It wins", "check": "leads", "method": "HT-SVRG", "rivals": ["SOLAM"]}
CONFIG["claims"] = {"csht": {"wins": CLAIM}}


def fitted():
    rows = []
    for dataset, bend in (("first", 1), ("second", 2)):
        rng = np.random.default_rng(bend)
        X = rng.normal(size=(400, 4)).astype(np.float32)
        data = Prepared(X, X[:, 0] + bend * X[:, 1] ** 2 + rng.normal(size=400) > 2, {})
        for run in make_runs(data.positive, SETTINGS["split"], SETTINGS["seeds"], 2):
            for method in SETTINGS["methods"]:
                task = Task(method, data, run, SETTINGS["scaling"])
                if protocol.uses_fourier(SETTINGS, method):
                    drawn = FourierMap.draw(4, 80, run.seed)
                    task = replace(task, fourier=SETTINGS["fourier"], feature_map=drawn)
                grid = protocol.method_grid(SETTINGS, method)
                fit = task.solve(task.tune(grid, SETTINGS["tuning"], str), str)
                rows.append(fit | {"dataset": dataset})
    return pd.DataFrame(rows).drop(columns="scores")


def write_results(folder, runs, settings=SETTINGS, second_digest="b"):
    path, digests = folder / "work/table2/runs.parquet", {"first": "a", "second": second_digest}
    datasets = [{"dataset": name, "digest": own, "note": ""} for name, own in digests.items()]
    write_table(runs, path, datasets=datasets, settings=settings, provenance={"commit": ["abc"]})
    scores_table(path, {}).write([folder / "csht/table2.csv"], "")
    tables = verdict_tables([{"paper": "csht"} | judge(runs, CLAIM)])
    for table, name in zip(tables, ("claims", "cases"), strict=True):
        write_formats(table, [folder / f"csht/{name}.csv"])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    write_results(folder / "results", fitted())
    record(folder / "results", folder / "recorded", CONFIG["papers"])
    return folder


@pytest.fixture
def runs(original):
    return read_table(original / "recorded/runs/table2.parquet").to_pandas()


@pytest.fixture
def verify(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    return lambda: compare(tmp_path / "results", tmp_path / "recorded", CONFIG)


def test_the_record_holds_each_runs_settings_and_agrees_with_its_run(original, runs, verify):
    notes = ["Compared with the record: 24 of 24 runs, 2 of 2 cases, 1 of 1 verdicts."]
    assert verify() == ([], [*notes, "Left out: nothing."])
    assert all("step" in json.loads(params) for params in runs["params"])
    assert read_metadata(original / "recorded/runs/table2.parquet")["settings"] == SETTINGS
    assert "commit,abc" in (original / "recorded/provenance.csv").read_text()


def test_features_that_differ_in_their_last_bit_pass(tmp_path, verify, monkeypatch):
    rng, exact = np.random.default_rng(0), design.fit_scaling

    def disturbed(X, steps):
        scaled, scale = exact(X, steps)
        towards = rng.choice([-np.inf, np.inf], scaled.shape).astype(np.float32)
        return np.nextafter(scaled, towards), scale

    monkeypatch.setattr(design, "fit_scaling", disturbed)
    write_results(tmp_path / "results", fitted())
    differences, notes = verify()
    assert differences == [] and "24 of 24 runs" in notes[0]


def test_two_swapped_methods_fail(tmp_path, runs, verify):
    swapped = runs["method"].replace({"SOLAM": "SPAM-L2", "SPAM-L2": "SOLAM"})
    write_results(tmp_path / "results", runs.assign(method=swapped))
    assert "runs/table2, SOLAM on first: the AUC of 4 of 4 runs is over" in verify()[0][0]


@pytest.mark.parametrize("folder", ["results", "recorded"])
def test_two_swapped_columns_of_a_table_fail(tmp_path, verify, folder):
    path = tmp_path / folder / "csht/table2.csv"
    table = pd.read_csv(path)
    write_formats(table.assign(**{"SOLAM": table["SPAM-L2"], "SPAM-L2": table["SOLAM"]}), [path])
    assert verify()[0] == [f"{path} is not the table that its runs give."]


def test_one_far_off_run_fails(tmp_path, runs, verify):
    runs.loc[1, "auc"] = 0.3
    write_results(tmp_path / "results", runs)
    assert "SPAM-L2 on first: the mean AUC is" in verify()[0][0]


def test_another_protocol_fails_even_with_the_same_figures(tmp_path, runs, verify):
    other = protocol.merged(SETTINGS, {"tuning": {"max_rows": 2000}})
    write_results(tmp_path / "results", runs, other)
    expected = "runs/table2 has another protocol: `tuning.max_rows` is 2000, recorded 8000."
    assert verify()[0] == [expected]


def test_other_rows_and_missing_runs_are_counted_and_the_rest_compared(tmp_path, runs, verify):
    runs.loc[runs["dataset"] == "second", "auc"] -= 0.1
    write_results(tmp_path / "results", runs[runs["method"] != "SPAM-L2"], second_digest="c")
    assert verify() == (
        [],
        [
            "Compared with the record: 8 of 24 runs, 1 of 2 cases, 0 of 1 verdicts.",
            "Left out, as not built here: 8 runs.",
            "Left out, as on other rows than those recorded (second): 8 runs, 1 cases, 1 verdicts.",
        ],
    )
    shutil.rmtree(tmp_path / "results")
    assert verify()[0][0].startswith("Nothing in")


def test_a_case_may_change_sides_only_within_its_interval(tmp_path, verify):
    claims, path = (tmp_path / f"results/csht/{name}.csv" for name in ("claims", "cases"))
    write_formats(pd.read_csv(claims).assign(verdict="equivalent"), [claims])
    assert verify()[0] == ["It wins: equivalent, recorded holds."]
    cases = pd.read_csv(path).assign(outcome="open")
    write_formats(cases, [path])
    differences, notes = verify()
    assert differences == [] and "fell the other way: 1 verdicts" in notes[1]
    write_formats(cases.assign(estimate=0), [path])
    assert "It wins, first: open at 0, recorded for at" in verify()[0][0]


def test_the_provenance_names_the_runs_of_another_commit(tmp_path, runs, verify):
    commits = np.where(runs.index == 0, "def", "abc")
    write_results(tmp_path / "results", runs.assign(experiment="table2", commit=commits))
    record(tmp_path / "results", tmp_path / "recorded", CONFIG["papers"])
    facts = (tmp_path / "recorded/provenance.csv").read_text()
    assert facts.endswith("commit,abc\nruns of commit def,table2: 1 of SOLAM on first\n")
