"""The benchmarks' bookkeeping. Nothing here depends on how long anything takes."""

import re
from importlib import import_module

import pytest
from project import Project
from timed.harness import Comparison, Contender, rows, stage_shares


def test_contenders_take_turns_and_a_slow_peer_runs_once():
    calls = []

    def contender(name, **options):
        return Contender(name, lambda: calls.append(name) or name, auc=ord, **options)

    peers = [contender("b", repeats=2), contender("c", repeats=1, warm_up=False)]
    table = list(rows(Comparison("work", contender("a", repeats=3), peers, seconds_allowed=2)))
    assert "".join(calls) == "aabbc" + "ababa"
    assert [row["peer"] for row in table] == ["2 s allowed", "b", "c"]
    assert [(row["auc"], row["peer_auc"]) for row in table[1:]] == [(97, 98), (97, 99)]


def test_a_profile_charges_a_stage_with_what_it_calls():
    def inner():
        return sum(range(100_000))

    def stage():
        return inner()

    def unused():
        return inner()

    shares = stage_shares(stage, {"busy": stage, "idle": unused})
    assert shares.startswith("busy ") and "idle" not in shares


@pytest.mark.whole_run
def test_the_speed_target_finds_its_benchmarks(tmp_path):
    plan = (project := Project(tmp_path)).run("-n", "speed")
    planned = set(re.findall(r"module=(\w+), benchmark=(\w+)", plan))
    modules = {module: import_module(f"timed.{module}") for module, _ in planned}
    assert planned == {(key, name) for key in modules for name in modules[key].BENCHMARKS}
    assert len(modules) == 5
    assert "farm_ads is unavailable" in project.run(
        "results/work/speed/solvers/sparse_columns.parquet"
    )
