"""Small jobs in new processes, where imports and compiling are most of the time."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sklearn.datasets import load_breast_cancer

from .harness import Comparison, Contender, Datasets
from .selection import peer_module

_EXAMPLE = """
import {module}
from sklearn.datasets import load_breast_cancer

X, benign = load_breast_cancer(return_X_y=True, as_frame=True)
y = benign.map({{0: "malignant", 1: "benign"}})
print({module}.{estimator}.fit(X[::2], y[::2]))
"""


def _python(*arguments: str | Path, **environment: str) -> None:
    command = [sys.executable, *arguments]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def _compiling_anew(code: str) -> None:
    with tempfile.TemporaryDirectory() as empty:
        _python("-c", code, NUMBA_CACHE_DIR=empty)


def first_run(data: Datasets) -> Iterator[Comparison]:
    """The README's example, with and without the compiled kernels of an earlier run."""
    peer_module("lightgbm")
    trees = _EXAMPLE.format(module="lightgbm", estimator="LGBMClassifier(n_jobs=1, verbose=-1)")
    for estimator in ("Scorecard(k=4, max_points=5)", "SparseAUCClassifier()"):
        code = _EXAMPLE.format(module="sparseauc", estimator=estimator)
        for title, work, target in (
            ("first run", partial(_compiling_anew, code), 1 / 3),
            ("later runs", partial(_python, "-c", code), None),
        ):
            yield Comparison(
                f"The README's example, {title}",
                Contender(estimator, work, repeats=3, warm_up=False),
                [Contender("LightGBM", partial(_python, "-c", trees), None, 3, 1, target, False)],
            )


def report(data: Datasets) -> Iterator[Comparison]:
    """What `--report` adds is the difference between the two times."""
    with tempfile.TemporaryDirectory() as folder:
        rows, model, page = (Path(folder, name) for name in ("x.csv", "m.parquet", "m.html"))
        load_breast_cancer(as_frame=True).frame.to_csv(rows, index=False)
        options = "--label", "target", "-j1", "--force", "-o", model
        fit = partial(_python, "-m", "sparseauc.cli", "fit", rows, *options)
        yield Comparison(
            "sparseauc fit on 569 rows of 30 columns",
            Contender("with --report", partial(fit, "--report", page), repeats=3),
            [Contender("without", fit, repeats=3)],
        )


BENCHMARKS = {"first_run": first_run, "report": report}
