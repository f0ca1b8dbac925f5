"""A user's file, split for a comparison, and its stored form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.core.artifacts import read_metadata
from sparseauc.core.errors import InputError, warn
from sparseauc.core.splits import Split, capped_rows
from sparseauc.data.holdout import Strata, split_off_test, validation_folds
from sparseauc.data.layout import Layout
from sparseauc.data.reading import read_dataset
from sparseauc.experiments.datasets.prepared import (
    Prepared,
    Run,
    read_prepared,
    read_runs,
    write_dataset,
    write_runs,
)

_LEAST_TUNING_ROWS = 500  # of each class, where the file has them


@dataclass(frozen=True)
class Cohort:
    """Strata and their roles. `folds` index into `tuning`, a subset of `train`."""

    X: Matrix
    positive: NDArray[np.bool_]
    layout: Layout
    train: NDArray[np.int64]
    test: NDArray[np.int64]
    tuning: NDArray[np.int64]
    folds: list[Split]
    test_groups: NDArray | None

    def rows(self, which: NDArray) -> tuple[Any, NDArray[np.bool_]]:
        """Features and labels of some rows."""
        X = (self.X.iloc if self.layout.columns else self.X)[which]
        if self.layout.indices and sparse.issparse(X):
            X.first_index = self.layout.indices[0]  # for the model to keep; slicing drops it
        return X, self.positive[which]

    def summary(self, path: str | Path, split: Mapping[str, Any]) -> str:
        """Two sentences on the file at `path`, and on how `split`'s keys divided it."""
        kinds = [f" by {key} {split[key]!r}" for key in ("time", "group") if split[key] is not None]
        return (
            f"{path}: {self.positive.size:,} rows, {self.X.shape[1]:,} columns; "
            f"{self.positive.sum():,} are positive ({', '.join(self.layout.positive)}). "
            f"Split{' and'.join(kinds) or ' at random'}: {self.test.size:,} test rows with "
            f"{self.positive[self.test].sum():,} positives, and {len(self.folds)} validation "
            f"folds on {self.tuning.size:,} of the {self.train.size:,} training rows."
        )


def _complete(aside: Any, name: Any, key: str, path: str | Path) -> NDArray | None:
    """The `time` or `group` column as numbers."""
    if name is None:
        return None
    column = aside[str(name)]
    if column.isna().any():
        row = column.isna().argmax() + 1
        raise InputError(f"{path}: the `{key}` column {name!r} is empty in data row {row}.")
    if column.dtype != "category":
        return np.asarray(column)
    if key == "time":
        raise InputError(
            f"{path}: the `time` column {name!r} must hold dates or numbers; "
            f"it has text such as {column.iloc[0]!r}."
        )
    return np.asarray(column.cat.codes)


def make_cohort(path: str | Path, reading: Mapping[str, Any], split: Mapping[str, Any]) -> Cohort:
    """Read a file with the options `reading`, and split it by `split`'s keys."""
    time, group, seed = split["time"], split["group"], split["seed"]
    options: dict[str, Any] = {**reading, "aside": [n for n in (time, group) if n is not None]}
    options["categories"] = [*reading.get("categories", []), *[group] * (group is not None)]
    data = read_dataset(path, row_id=split["id"], **options)
    if data.y is None:
        raise InputError(f"{path}: the rows have no labels.")
    columns = (_complete(data.aside, split[key], key, path) for key in ("time", "group"))
    rows = Strata(data.y > 0, *columns)
    try:
        train, test = split_off_test(rows, split["test_share"], seed)
        tuning = train[
            capped_rows(rows.positive[train], split["max_rows"], _LEAST_TUNING_ROWS, seed)
        ]
        folds = validation_folds(rows.take(tuning), split["folds"], seed)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if unused := data.y.size - train.size - test.size:
        warn(f"{path}: left out {unused:,} early rows whose group also has test rows.")
    if len(folds) < split["folds"]:
        warn(f"{path}: using {len(folds)} folds; with more, one would lack a class.")
    groups = rows.take(test).group
    return Cohort(data.X, rows.positive, data.layout, train, test, tuning, folds, groups)


def write_cohort(
    cohort: Cohort, data_path: str | Path, split_path: str | Path, **about: Any
) -> None:
    """Store the rows, with categories as their codes, and the splits."""
    X, levels = cohort.X, {}
    if cohort.layout.columns:
        text = [name for name, kind in cohort.layout.columns.items() if kind == "text"]
        levels = {name: X[name].cat.categories.tolist() for name in text}
        X = X.copy(deep=False)
        for name in text:
            X[name] = X[name].cat.codes
        X = X.to_numpy(np.float64)
    about |= {"features": X.shape[1], "layout": asdict(cohort.layout), "levels": levels}
    write_dataset(Prepared(X, cohort.positive, about), data_path)
    parts = [(cohort.train, cohort.test), (cohort.tuning, cohort.test), *cohort.folds]
    groups = None if cohort.test_groups is None else cohort.test_groups.tolist()
    runs = [Run(0, index, *part) for index, part in enumerate(parts)]
    write_runs(runs, split_path, test_groups=groups)


def read_layout(data_path: str | Path) -> Layout:
    """The layout of a stored cohort, without its rows."""
    return Layout(**read_metadata(data_path)["about"]["layout"])


def read_cohort(data_path: str | Path, split_path: str | Path) -> Cohort:
    """The inverse of `write_cohort`."""
    data, layout = read_prepared(data_path), read_layout(data_path)
    X = data.X
    if layout.columns:
        X = pd.DataFrame(X, columns=list(layout.columns))
        for name, levels in data.about["levels"].items():
            X[name] = pd.Categorical.from_codes(X[name].astype(np.int64), levels)
        X = layout.noted(X)
    outer, tuning, *inner = read_runs(split_path)
    groups = read_metadata(split_path)["test_groups"]
    folds = [(run.train, run.test) for run in inner]
    groups = None if groups is None else np.array(groups)
    return Cohort(X, data.positive, layout, outer.train, outer.test, tuning.train, folds, groups)
