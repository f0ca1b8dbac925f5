"""The other papers' tables and figures, in miniature."""

import re

import pandas as pd
import pytest
from project import Project


def test_every_target_can_be_planned_without_any_data(tmp_path):
    """Those that need torch or a user's file are run by tests of their own."""
    project = Project(tmp_path)
    del project.config["datasets"]
    rules = re.findall(r"^(\w+)(?: \(.*)?$", project.run("--list-target-rules"), re.MULTILINE)
    targets = {
        rule for rule in rules if not re.match("attack|gpu_check|table3|compare|shard", rule)
    }
    assert {"all", "csht", "adaoam", "beyond", "speed", "ranking", "fetch", "verify"} <= targets
    plan = project.run("-n", "--", *targets)
    assert targets <= set(re.findall(r"^(\w+) +1$", plan, re.MULTILINE))
    assert "recorded" not in plan


def test_a_figure_of_no_dataset_is_refused(tmp_path):
    output = Project(tmp_path, datasets=["a9a"]).run("results/csht/figure1.png", succeeds=False)
    assert "`datasets`: csht/figure1 uses none of ['a9a']" in output


@pytest.mark.whole_run
def test_paired_tests_studies_and_figures(tmp_path):
    mini = {"datasets": ["ring"], "seeds": [0], "tuning": {"folds": 2}}
    project = Project(
        tmp_path,
        experiments={
            "adaoam": mini | {"methods": ["AdaOAM", "CAPO"]},
            "adaoam_anomaly": {"datasets": ["malware"]},
        },
        grids={"AdaOAM": {"step": 0.1, "l2": 0.01}, "CAPO": {"cost": 100}},
        studies={"online": {"datasets": ["ring"]}, "step_sensitivity": {"datasets": ["ring"]}},
    )
    names = [
        "table3.csv",
        "table3_vs_paper.csv",
        "table8.csv",
        "figure3.png",
        "figure4.png",
        "figure6.png",
    ]
    project.run(*(f"results/adaoam/{name}" for name in names))
    table = project.table("adaoam/table3")
    assert table.loc["ring", "CAPO"].endswith("◦")
    assert table.loc["win/tie/loss", "CAPO"] == "0/0/1"
    assert project.table("adaoam/table8").loc["malware", "AdaOAM"] == "unavailable"
    results = tmp_path / "results"
    curve, runs = (
        pd.read_parquet(results / "adaoam/figure3.parquet"),
        pd.read_parquet(results / "runs.parquet"),
    )
    ends = curve.groupby("fold")["auc"].last().tolist()
    assert ends == runs.loc[runs["method"] == "AdaOAM", "auc"].tolist()
    assert len(pd.read_parquet(results / "adaoam/figure4.parquet")) == 5 * 13
    assert (results / "adaoam/figure3.pdf").read_bytes().startswith(b"%PDF")
