"""The package stands alone. Each test looks at the imports of a fresh process."""

import subprocess
import sys

import pytest

from sparseauc import solvers


def imported_by(program):
    command = [sys.executable, "-c", f"{program}\nimport sys\nprint(*sys.modules)"]
    return set(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.decode().split())


def test_every_method_runs_without_the_rest():
    modules = imported_by("""
import numpy as np
from sparseauc import solvers

X = np.random.default_rng(0).normal(size=(200, 8))
for name in set(solvers.method_names()) - {"LightGBM"}:
    solver = getattr(solvers, solvers.solver_class(name).__name__)()
    scores = solver.scores(solver.fit(solvers.Problem(X, X[:, 0] > 0.5)), X)
    assert np.corrcoef(scores, X[:, 0])[0, 1] > 0.5, name
""")
    assert not modules & {"sklearn", "pandas", "pyarrow", "snakemake", "lightgbm"}
    ours = {name.split(".")[1] for name in modules if name.startswith("sparseauc.")}
    assert ours == {"core", "kernels", "moments", "solvers"}


def test_the_names_and_newtons_method_need_no_compiler():
    program = "import sparseauc.solvers.linalg.newton\nsparseauc.solvers.method_names()"
    assert "numba" not in imported_by(program)


def test_an_unknown_name_is_an_import_error():
    assert {"CSHT", "Problem", "SPAMNet", "make_solver"} <= set(dir(solvers))
    with pytest.raises(ImportError, match="CHST"):
        from sparseauc.solvers import CHST  # noqa: F401


def test_a_short_import_depends_on_that_method_alone(tmp_path):
    from sparseauc.core.digests import _imported

    (path := tmp_path / "user.py").write_text("from sparseauc.solvers import SOLAM, make_solver")
    assert [file.name for file in _imported(path)] == ["solam.py"]
