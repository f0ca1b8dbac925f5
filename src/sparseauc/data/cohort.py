"""A user's file, split so that the figure on its test rows is one that new rows will give."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Matrix, is_sparse
from sparseauc.core.errors import InputError, unknown_name, warn
from sparseauc.core.splits import Split, capped_rows
from sparseauc.data.columns import match_name
from sparseauc.data.holdout import Strata, split_off_test, validation_folds
from sparseauc.data.layout import Layout
from sparseauc.data.leaks import coded_matrix, copied_rows, group_codes, leaking_ids, likely_leaks
from sparseauc.data.patterns import patterns
from sparseauc.data.reading import Dataset, read_dataset

_LEAST_TUNING_ROWS = 500  # of each class, where the file has them
_LEAK_ROWS = 50_000


@dataclass(frozen=True)
class Roles:
    """The columns that are no inputs, and how to split the rows."""

    time: str | None = None
    group: str | None = None
    id: str | None = None
    weight: str | None = None
    shown: Sequence[str] = ()  # columns for the report that are no inputs
    kept: Sequence[str] = ()  # inputs that must not be taken for ids
    test_share: float = 0.2
    folds: int = 3
    seed: int = 0
    max_rows: int | None = None  # for tuning

    def reading(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """`read_dataset`'s options, with the columns of these roles set aside."""
        aside = [name for name in (self.time, self.group, self.weight) if name is not None]
        aside += self.shown
        text = [*options.get("categories", []), *[self.group] * (self.group is not None)]
        return {**options, "aside": aside, "categories": text, "row_id": self.id}


@dataclass(frozen=True)
class Cohort:
    """Rows and their roles. `folds` index into `tuning`, a subset of `train`.

    `weights` are counts of rows if `counts`. Each row stands for `copies` of the file's. If they
    were sampled from a larger file, that has the `population` of negatives and positives.
    """

    X: Matrix
    strata: Strata
    layout: Layout
    train: NDArray[np.int64]
    test: NDArray[np.int64]
    tuning: NDArray[np.int64]
    folds: list[Split]
    how: str = "at random"
    weights: NDArray | None = None
    counts: bool = False
    aside: Frame = None
    copies: NDArray | None = None
    population: NDArray | None = None
    origin: Callable[[NDArray], Any] | None = None  # of a sample: what a fit of some rows must know

    @property
    def positive(self) -> NDArray[np.bool_]:
        """Which rows are."""
        return self.strata.positive

    @property
    def test_groups(self) -> NDArray | None:
        """Those of the test rows, if there are groups."""
        return self.strata.take(self.test).group

    def rows(self, which: NDArray) -> tuple[Any, NDArray[np.bool_]]:
        """Features and labels of some rows."""
        X = (self.X.iloc if self.layout.columns else self.X)[which]
        if self.layout.indices and is_sparse(X):
            X.first_index = self.layout.indices[0]  # for the model to keep; slicing drops it
        return X, self.positive[which]

    def weights_of(self, which: NDArray) -> NDArray | None:
        """Those of some rows, if there are any."""
        return None if self.weights is None else self.weights[which]

    def fit(self, estimator: Any, which: NDArray) -> Any:
        """An estimator, fitted on some rows with the labels 1 and 0."""
        (X, positive), origin = self.rows(which), self.origin and self.origin(which)
        return estimator.fit_rows(X, positive.astype(np.int8), self.weights_of(which), None, origin)

    def copies_of(self, which: NDArray) -> NDArray | None:
        """How many of the file's rows each of some rows stands for, if that is not one."""
        return None if self.copies is None else self.copies[which]

    def holder(self, name: str) -> Frame:
        """The frame that has a column: that of the inputs, or that of the columns set aside."""
        for frame in (self.aside, self.X if self.layout.columns else None):
            if frame is not None and match_name(str(name), frame.columns):
                return frame
        raise InputError(unknown_name("column", name, self.layout.columns)[:600])

    def sizes(self, which: NDArray | slice = slice(None)) -> NDArray[np.int64]:
        """The number of negatives and of positives among some rows."""
        counts = self.weights[which] if self.counts and self.weights is not None else None
        return np.bincount(self.positive[which], counts, 2).astype(np.int64)

    def contents(self, path: str | Path) -> str:
        """A sentence on the file at `path`, and another if it was sampled."""
        sizes = self.sizes() if self.population is None else self.population
        text = (
            f"{path}: {sizes.sum():,} rows, {self.X.shape[1]:,} columns; {sizes[1]:,} are positive"
        )
        text += f" ({', '.join(self.layout.positive)})."
        if self.population is not None:
            text += (
                f" To bound the memory, {self.positive.size:,} rows with {self.positive.sum():,} "
                f"positives were sampled, and weighted to stand for all."
            )
        return text

    def summary(self, path: str | Path) -> str:
        """`contents`, and a sentence on how the rows were divided."""
        test, tuning, train = map(self.sizes, (self.test, self.tuning, self.train))
        return (
            f"{self.contents(path)} Split {self.how}: {test.sum():,} test rows with {test[1]:,} "
            f"positives, and {len(self.folds)} validation folds on {tuning.sum():,} of the "
            f"{train.sum():,} training rows."
        )


def role_values(aside: Frame, name: Any, key: str, path: str | Path) -> NDArray | None:
    """The `time`, `group` or `weight` column as numbers."""
    if name is None:
        return None
    column = aside[str(name)]
    if column.isna().any():
        row = column.isna().argmax() + 1
        raise InputError(f"{path}: the `{key}` column {name!r} is empty in data row {row}.")
    if key == "group":
        return np.asarray(column.cat.codes)
    if column.dtype == "category":
        held = "dates or numbers" if key == "time" else "numbers"
        raise InputError(
            f"{path}: the `{key}` column {name!r} must hold {held}; "
            f"it has text such as {column.iloc[0]!r}."
        )
    if key == "weight" and (column < 0).any():
        row = (column < 0).argmax() + 1
        raise InputError(f"{path}: the `weight` column {name!r} is negative in data row {row}.")
    return np.asarray(column)


def without_ids(data: Dataset, path: str | Path, roles: Roles) -> tuple[Dataset, str | None]:
    """The dataset with its ids set aside, and the name of the column that groups the rows."""
    if data.y is None:
        raise InputError(f"{path}: the rows have no labels.")
    if not data.layout.columns:
        return data, None
    ids = leaking_ids(data.X, data.y > 0, roles.kept)
    group = None if roles.group is None else str(roles.group)
    if (
        group is None
        and str(roles.id) in data.aside
        and data.aside[str(roles.id)].dropna().duplicated().any()
    ):
        group = str(roles.id)
    repeating = (name for name in ids if ids[name].kind == "entity")
    group = group or max(repeating, key=lambda name: ids[name].agreement, default=None)
    for name, found in ids.items():
        apart = ", and its rows stay on one side of each split" * (name == group)
        warn(
            f"{path}: {found.cause(name)}. It is no input{apart}. "
            f"To keep it, name it under `categories` or `required`."
        )
    if not ids:
        return data, group
    columns = {name: kind for name, kind in data.layout.columns.items() if name not in ids}
    aside = data.aside.assign(**{name: data.X[name] for name in ids})
    return Dataset(
        data.X[list(columns)], data.y, replace(data.layout, columns=columns), aside
    ), group


def _are_counts(X: Matrix, positive: NDArray, weights: NDArray | None) -> bool:
    """Whether the file is a table of counts: whole weights, on rows that come with both labels."""
    if weights is None or np.any(weights % 1) or np.all(weights == 1):
        return False
    alike = patterns(X)
    is_mixed = (np.bincount(alike, positive) > 0) & (np.bincount(alike, ~positive) > 0)
    return bool(4 * weights[is_mixed[alike]].sum() > weights.sum())


def divided(
    data: Dataset, path: str | Path, roles: Roles, group: str | None, test: NDArray | None = None
) -> Cohort:
    """Split a dataset from `without_ids`, unless it is known which rows are `test` rows."""
    assert data.y is not None
    X, aside, positive, matrix = data.X, data.aside, np.asarray(data.y > 0), coded_matrix(data.X)
    time, weights = (
        role_values(aside, getattr(roles, key), key, path) for key in ("time", "weight")
    )
    role_values(aside, roles.group, "group", path)
    groups = None if group is None else group_codes(aside[group])
    ways = [
        f"by {key} {name!r}"
        for key, name in (("time", roles.time), ("group", group))
        if name is not None
    ]
    counts = _are_counts(matrix, positive, weights)
    if (
        not (ways or counts or test is not None)
        and (groups := copied_rows(matrix, positive)) is not None
    ):
        ways = ["with equal rows kept together"]
    rows = np.arange(positive.size) if weights is None else np.flatnonzero(weights)
    if (
        weights is not None and counts and not ways and test is None
    ):  # split the counts, not the rows
        tested = np.random.default_rng(roles.seed).binomial(
            weights.astype(np.int64), roles.test_share
        )
        parts = np.r_[weights - tested, tested]
        rows, test = np.flatnonzero(parts) % positive.size, np.flatnonzero(parts) >= positive.size
        weights = parts[parts > 0]
    elif weights is not None:
        weights, test = weights[rows], None if test is None else test[rows]
    strata = Strata(positive, time, groups)
    if not np.array_equal(rows, np.arange(positive.size)):
        X, aside, strata = X.iloc[rows], aside.iloc[rows], strata.take(rows)
    try:
        split = None if test is None else (np.flatnonzero(~test), np.flatnonzero(test))
        train, held = split_off_test(strata, roles.test_share, roles.seed, split)
        if strata.group is not None:
            train = train[~np.isin(strata.group[train], strata.group[held])]
        tuning = train[
            capped_rows(strata.positive[train], roles.max_rows, _LEAST_TUNING_ROWS, roles.seed)
        ]
        folds = validation_folds(strata.take(tuning), roles.folds, roles.seed)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if unused := rows.size - train.size - held.size:
        warn(f"{path}: left out {unused:,} early rows whose group also has test rows.")
    if len(folds) < roles.folds:
        warn(f"{path}: using {len(folds)} folds; with more, one would lack a class.")
    some = train[capped_rows(strata.positive[train], _LEAK_ROWS, _LEAST_TUNING_ROWS, 0)]
    for name in (
        likely_leaks(X.iloc[some], strata.positive[some])[:5] if data.layout.columns else ()
    ):
        warn(
            f"{path}: column {name!r} alone all but gives the label, so it is a likely leak. "
            f"If it is known only after the outcome, list it under `drop`."
        )
    how = " and ".join(ways) or "at random"
    return Cohort(
        X,
        strata,
        data.layout,
        train,
        held,
        tuning,
        folds,
        how,
        weights,
        counts,
        aside,
        weights if counts else None,
    )


@contextmanager
def ids_untold() -> Iterator[None]:
    """Silence the reader's warning of row ids, which `without_ids` words with what it does."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*looks like a row id.*`drop`")
        yield


def make_cohort(path: str | Path, reading: Mapping[str, Any], roles: Roles) -> Cohort:
    """Read a whole file with the options `reading`, and split it."""
    with ids_untold():
        data = read_dataset(path, **roles.reading(reading))
    data, group = without_ids(data, path, roles)
    return divided(data, path, roles, group)
