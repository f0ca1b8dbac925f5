"""A solver of one's own, from a plain file or from an installed package."""

import os

import pandas as pd
import pytest
from project import ROOT, Project, configured

from sparseauc.core.errors import InputError
from sparseauc.solvers import registry

SOLVER = """
from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gap_helper import mean_gap

from sparseauc.solvers.base import Fit, Solver

if TYPE_CHECKING:
    from pathlib import Path


@dataclass(frozen=True)
class Gap(Solver):
    step: float = 1.0
    unused: Path | None = None

    def iterate(self, problem, rng, parts=1):
        for done in (1, 2):
            yield Fit(done * self.step * mean_gap(problem), epochs=done)


class Plain:
    pass


class Undecorated(Gap):
    more: int = 1
"""
HELPER = "def mean_gap(problem):\n    return problem.class_means[1] - problem.class_means[0]\n"


def write_solver(folder):
    folder.mkdir()
    (folder / "gap_solver.py").write_text(SOLVER)
    (folder / "gap_helper.py").write_text(HELPER)
    return folder / "gap_solver.py"


@pytest.fixture
def solver_file(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.syspath_prepend(tmp_path)  # restores the path afterwards
    return write_solver(tmp_path / "mine")


def test_postponed_annotations_are_checked(solver_file):
    registry.register("Gap", f"{solver_file}:Gap")
    assert registry.make_solver("Gap", step=5).step == 5
    with pytest.raises(InputError, match="`step` must be a number > 0; got -5"):
        registry.make_solver("Gap", step=-5)


@pytest.mark.parametrize(
    ("name", "message"),
    [("Gapp", "Did you mean 'Gap'"), ("Plain", "must subclass"), ("Undecorated", "@dataclass")],
)
def test_a_wrong_class_is_named(solver_file, name, message):
    registry.register("Mine", f"{solver_file}:{name}")
    with pytest.raises(InputError, match=message):
        registry.make_solver("Mine")


def test_a_solver_joins_the_lists_of_its_experiments(solver_file):
    options = {"name": "Mine", "joins": ["table2", "adaoam"], "fourier": True, "grid": {"step": 2}}
    config, experiments = configured({"solvers": {f"{solver_file}:Gap": options}})
    assert experiments["table2"]["fourier"]["methods"] == ["HT-SVRG", "CSHT", "Mine"]
    assert experiments["adaoam"]["grids"]["Mine"] == {"step": 2}
    assert config["papers"]["adaoam"]["tables"]["table3"]["methods"][-2:] == [
        "batch Uni-Squ",
        "Mine",
    ]
    assert "Mine" in config["studies"]["online"]["methods"]
    assert "Mine" not in config["studies"]["sensitivity"]["methods"]
    assert "Mine" not in experiments["vrspam"]["methods"]


@pytest.mark.whole_run
def test_own_solvers_join_reuse_their_rivals_and_rerun_when_edited(tmp_path):
    # With this batch a stage costs 39 calls a row, so Figure 1's 600 calls pay for 15 stages.
    compositional = {"methods": ["CSHT"], "seeds": [0], "grids": {"CSHT": {"batch": 16}}}
    project = Project(tmp_path, methods=["Installed"], experiments={"compositional": compositional})
    installed, plain = write_solver(tmp_path / "site"), write_solver(tmp_path / "mine")
    info = tmp_path / "site/gap-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: gap\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[sparseauc.solvers]\nInstalled = gap_solver:Gap\n")
    project.variables["PYTHONPATH"] = f"{ROOT / 'src'}{os.pathsep}{installed.parent}"
    targets = ["results/csht/table2.csv", "results/csht/figure1.png"]
    project.config["solvers"] = {"mine/gap_solver.py:Gap": {"grid": {"step": [1, 2]}}}
    project.run(*targets)

    row = project.table("csht/table2").loc["ring"]
    assert row.to_dict() == {"Installed": row["Gap"], "Gap": row["Installed"]}
    assert "±" in row["Gap"]
    curves = pd.read_parquet(tmp_path / "results/csht/figure1.parquet")
    assert curves.groupby("method").size().to_dict() == {"CSHT": 15, "Gap": 2}

    project.config["solvers"] |= {"gap_solver:Gap": {"name": "Further"}}
    installed.with_name("gap_helper.py").write_text(HELPER + "EDITED = True\n")
    assert project.planned_fits(*targets) == {("ring", "Installed"), ("ring", "Further")}
    plain.with_name("gap_helper.py").write_text(HELPER + "EDITED = True\n")
    assert ("ring", "Gap") in project.planned_fits(*targets)
