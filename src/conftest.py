"""The setting in which pytest runs the examples of the docstrings."""

from pathlib import Path

import pytest

from sparseauc.solvers import registry


@pytest.fixture(autouse=True)
def isolated_example(
    request: pytest.FixtureRequest, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Let an example write files and register solvers without leaving either behind."""
    if request.node.name.endswith(".LightGBM"):
        pytest.importorskip("lightgbm")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registered", {})
