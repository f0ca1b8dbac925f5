"""The way in: scoring one row of a data frame, and reading a wide file. Both are generated."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from sparseauc import SparseAUCClassifier, read_dataset
from sparseauc.core.arrays import Frame

from .harness import Comparison, Contender, Datasets

_CALLS = 200


def mixed_rows(n_rows: int, n_columns: int) -> Frame:
    """Numbers, numbers with gaps, categories and whole numbers, in turn."""
    rng, columns = np.random.default_rng(0), {}
    for j in range(n_columns):
        numbers = rng.normal(size=n_rows).round(4)
        columns[f"c{j}"] = (
            numbers,
            np.where(rng.random(n_rows) < 0.1, np.nan, numbers),
            rng.choice(["north", "south", "east", "west"], n_rows),
            rng.integers(10, size=n_rows),
        )[j % 4]
    return pd.DataFrame(columns)


def labels_of(X: Frame) -> Frame:
    """Labels that follow the first four columns."""
    return X["c0"] + X["c1"].fillna(0) + 2 * (X["c2"] == "south") + X["c3"] / 3 > 3.5


def _score_singly(model: SparseAUCClassifier, row: Frame) -> None:
    for _ in range(_CALLS):
        model.predict_proba(row)


def one_row(data: Datasets) -> Iterator[Comparison]:
    contenders = []
    for width in (4, 504):
        X = mixed_rows(2000, width)
        model = SparseAUCClassifier(4, kernel="linear").fit(X, labels_of(X))
        work = partial(_score_singly, model, X.iloc[:1])
        contenders.append(Contender(f"a frame of {width} columns", work, target=0.8))
    title = f"Scoring one row {_CALLS} times, by a model of three numbers and a category"
    yield Comparison(title, contenders[1], contenders[:1], seconds_allowed=_CALLS * 0.32e-3)


def wide_file(data: Datasets) -> Iterator[Comparison]:
    X = mixed_rows(100, 10_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "wide.csv")
        pd.concat([X, labels_of(X).rename("label")], axis=1).to_csv(path, index=False, na_rep="NA")
        yield Comparison(
            "Reading a mixed CSV of 100 rows and 10,000 columns",
            Contender("read_dataset", partial(read_dataset, path), repeats=3),
            [Contender("pandas.read_csv", partial(pd.read_csv, path), repeats=3)],
            seconds_allowed=3,
        )


BENCHMARKS = {"one_row": one_row, "wide_file": wide_file}
