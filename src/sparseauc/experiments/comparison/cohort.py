"""The stored form of a user's file, split for a comparison, and the rows that tune a method."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Table
from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.core.splits import Split, capped_rows
from sparseauc.data.layout import Layout
from sparseauc.data.sparse_rows import indexed_from
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.evaluation.cohort import Cohort, Plan
from sparseauc.evaluation.holdout import Strata
from sparseauc.evaluation.measuring import validation_folds
from sparseauc.evaluation.rows import Rows
from sparseauc.experiments.datasets.prepared import Prepared, read_prepared, write_dataset
from sparseauc.model.roles import Roles

LEAST_ROWS = 500  # of each class, where rows are capped
_UNUSED, _TRAIN, _TEST = range(3)


@dataclass(frozen=True)
class Tuning:
    """The rows of one fit, which every method tunes on by the same folds.

    Attributes
    ----------
    source : Rows
    train, tuned : ndarray of int
        Row numbers in `source`. The rows that tune are all of the training rows, or some.
    folds : list of (train, validation)
        Places in `tuned`.
    """

    source: Rows
    train: NDArray[np.intp]
    tuned: NDArray[np.intp]
    folds: list[Split]

    @classmethod
    def of(cls, rows: Rows, train: NDArray, n_folds: int, max_rows: int | None, seed: int) -> Self:
        """Deal about `max_rows` of the rows `train` into folds, as `evaluate` would."""
        tuned = train[capped_rows(rows.positive[train], max_rows, LEAST_ROWS, seed)]
        return cls(rows, train, tuned, validation_folds(rows.take(tuned), n_folds, seed))

    @property
    def positive(self) -> NDArray[np.bool_]:
        """A mask of the positive rows of `source`."""
        return self.source.positive

    def rows(self, which: NDArray) -> tuple[Table, NDArray[np.bool_]]:
        """The inputs and the labels of some rows."""
        return self.source.inputs(which), self.positive[which]

    def fit(self, model: BaseSparseAUC, which: NDArray) -> BaseSparseAUC:
        """An estimator, fitted on some rows with the labels 1 and 0."""
        (X, positive), strata = self.rows(which), self.source.strata.take(which)
        y = positive.astype(np.int8)
        return model._fit_rows(
            X, y, None, strata.group, time=strata.time, identified=True, kept=self.source.kept
        )


def write_cohort(
    cohort: Cohort, data_path: str | Path, split_path: str | Path, **about: Any
) -> None:
    """Store the rows, with categories as their codes, and each row's side of each split."""
    rows, levels = cohort.rows, {}
    X, layout = rows.X, rows.labels
    assert isinstance(layout, Layout)
    if layout.columns:
        levels = {name: X[name].cat.categories.tolist() for name in layout.categories}
        X = X.assign(**{name: X[name].cat.codes for name in levels}).to_numpy(np.float64)
    about |= {"features": X.shape[1], "layout": asdict(layout), "levels": levels}
    write_dataset(Prepared(X, rows.positive, about), data_path)
    columns = {"time": rows.strata.time, "group": rows.strata.group}
    for repeat, deal in enumerate(cohort.deals):
        for fold, (train, test) in enumerate(deal):
            sides = columns[f"{repeat}.{fold}"] = np.full(rows.positive.size, _UNUSED, np.int8)
            sides[train], sides[test] = _TRAIN, _TEST
    write_table(
        {name: values for name, values in columns.items() if values is not None},
        split_path,
        folds=list(map(len, cohort.deals)),
        roles=asdict(rows.roles),
        plan=asdict(cohort.plan),
    )


def read_layout(data_path: str | Path) -> Layout:
    """The layout of a stored cohort, without its rows."""
    return Layout(**read_metadata(data_path)["about"]["layout"])


def read_cohort(data_path: str | Path, split_path: str | Path) -> Cohort:
    """The inverse of `write_cohort`, but for the columns that were set aside."""
    data, layout = read_prepared(data_path), read_layout(data_path)
    if layout.columns:
        X = pd.DataFrame(data.X, columns=list(layout.columns))
        for name, levels in data.about["levels"].items():
            X[name] = pd.Categorical.from_codes(X[name].astype(np.int64), levels)
        X = layout.noted(X)
    else:
        X = indexed_from(layout.indices[0], data.X)
    table, about = read_table(split_path), read_metadata(split_path)
    columns = {name: table[name].to_numpy() for name in table.column_names}

    def split(sides: NDArray) -> Split:
        return np.flatnonzero(sides == _TRAIN), np.flatnonzero(sides == _TEST)

    deals = [
        [split(columns[f"{repeat}.{fold}"]) for fold in range(count)]
        for repeat, count in enumerate(about["folds"])
    ]
    strata = Strata(data.positive, columns.get("time"), columns.get("group"))
    roles, plan = Roles(**about["roles"]), Plan(**about["plan"])
    rows = Rows(X, strata, layout, np.arange(data.positive.size), roles, kept=plan.kept)
    return Cohort(rows, deals, plan)
