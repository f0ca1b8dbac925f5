"""The folds of an estimator: our own, or those that a user gives."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Table
from sparseauc.core.errors import InputError, warn
from sparseauc.core.splits import Split, folds

_FOLDS = 5
# By default, folds are used until they hold this many rows, and this many of the rarest class.
_ENOUGH_ROWS = 4000
_ENOUGH_RARE = 200


def _own_folds(n_folds: int, y: NDArray, groups: NDArray | None, seed: int) -> list[Split]:
    """Stratified folds that keep groups whole. They are fewer where a class could not fill them."""
    labels, counts = np.unique(y, return_counts=True)
    if groups is not None:
        counts = np.array([np.unique(groups[y == label]).size for label in labels])
    rarest, unit = int(counts.min()), "row" if groups is None else "group"
    cause = f"class {labels.tolist()[counts.argmin()]!r} has {rarest} {unit}"
    if rarest < 2:
        raise InputError(f"{cause}, and validation needs at least 2.")
    if rarest < n_folds:
        warn(f"{cause}s: using {rarest} folds, not {n_folds}.")
    return folds(y, min(n_folds, rarest), seed, groups)


def _forward_folds(n_folds: int, y: NDArray, time: NDArray) -> list[Split]:
    """The latest fold first. Each trains on the rows before it, and equal times stay together.

    The earlier half of the rows only ever trains. Where a fold would lack a class there are
    fewer, longer folds, or none.
    """
    ordered, n_classes = np.sort(time), np.unique(y).size
    for count in range(n_folds, 0, -1):
        starts = np.unique(ordered[np.linspace(y.size / 2, y.size, count + 1)[:-1].astype(int)])
        starts = starts[starts > ordered[0]]
        periods = np.searchsorted(starts, time, "right")
        splits = [
            (np.flatnonzero(periods < period), np.flatnonzero(periods == period))
            for period in range(starts.size, 0, -1)
        ]
        if all(np.unique(y[rows]).size == n_classes for split in splits for rows in split):
            return splits
    return []


def _without_shared_groups(splits: list[Split], y: NDArray, groups: NDArray) -> list[Split]:
    """Forward folds that train on no group which they validate on.

    In a panel, where the same groups return at every time, too few rows would be left, and the
    result is empty.
    """
    apart = [(train[~np.isin(groups[train], groups[valid])], valid) for train, valid in splits]
    for (train, _), (kept, _) in zip(splits, apart, strict=True):
        if 2 * kept.size < train.size or np.unique(y[kept]).size < np.unique(y).size:
            return []
    return apart


def _dealt(
    n_folds: int, y: NDArray, groups: NDArray | None, time: NDArray | None, seed: int
) -> list[Split]:
    """Forward in time where that is possible, and else at random, keeping groups whole."""
    splits = [] if time is None else _forward_folds(n_folds, y, time)
    if splits and groups is not None:
        splits = _without_shared_groups(splits, y, groups)
    return splits or _own_folds(n_folds, y, groups, seed)


def _first_that_suffice(parts: list[Split], y: NDArray, groups: NDArray | None) -> list[Split]:
    """The first folds that validate on enough rows. A group counts as one row of each class."""
    members = np.arange(y.size) if groups is None else groups
    rarest = min(np.unique(members[y == label]).size for label in np.unique(y))
    share = max(_ENOUGH_ROWS / y.size, _ENOUGH_RARE / rarest)
    validated = sum(valid.size for _, valid in parts) / y.size
    return parts[: int(np.ceil(share / validated * len(parts)))]


def _checked(fold: Any, n_rows: int, kept: NDArray) -> Split:
    try:
        train, valid = (np.arange(n_rows)[np.asarray(rows)] for rows in fold)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"cv must give (train, validation) row numbers: {error}") from error
    if np.intersect1d(train, valid).size:
        raise InputError("cv puts a row in both the training and the validation part of a fold.")
    return train[kept[train]], valid[kept[valid]]


def _one_a_row(name: str, values: ArrayLike, n_rows: int, advice: str) -> pd.Series:
    if np.shape(values) != (n_rows,):
        raise InputError(f"{name} has shape {np.shape(values)}; expected ({n_rows},).")
    column = pd.Series(values)
    if (missing := column.isna().to_numpy()).any():
        raise InputError(f"{name} has a missing value at position {missing.argmax()}. {advice}")
    return column


def as_groups(groups: ArrayLike | None, n_rows: int) -> NDArray | None:
    """The group of each row, checked, in a form that can be sorted."""
    if groups is None:
        return None
    values = _one_a_row("groups", groups, n_rows, "Give that row a group of its own.").to_numpy()
    is_mixed = values.dtype.kind == "O" and len(set(map(type, values))) > 1
    return pd.factorize(values)[0] if is_mixed else values


def as_time(time: ArrayLike | None, n_rows: int) -> NDArray[np.intp] | None:
    """The place of each row's time among the distinct times, from the earliest."""
    if time is None:
        return None
    column = _one_a_row("time", time, n_rows, "Leave that row out, or give it a time.")
    return pd.factorize(column, sort=True)[0]


def make_folds(
    cv: Any,
    table: Table | None,
    y: NDArray,
    weights: NDArray | None,
    groups: ArrayLike | None,
    seed: int,
    time: ArrayLike | None = None,
    may_stop: bool = False,
) -> list[Split]:
    """Deal the rows into validation folds, leaving out those of zero weight.

    Parameters
    ----------
    cv : None, int, splitter or list of (train, validation) row numbers
        None gives five folds, or the first few of them where the rows are many.
    table : array, sparse matrix or data frame, or None
        The rows, which only a splitter reads.
    y : ndarray of shape (n_rows,)
    weights : ndarray of shape (n_rows,) or None
    groups : array-like of shape (n_rows,) or None
        In our own folds, no group has rows on both sides.
    seed : int
    time : array-like of shape (n_rows,), optional
        Our own folds then validate on later rows than they train on, where that is possible.
    may_stop : bool, default=False
        Whether any `cv` gives only its first few folds where the rows are many.

    Returns
    -------
    list of (train, validation) row numbers
        Both parts of each hold every class.
    """
    kept = np.ones(y.size, bool) if weights is None else weights > 0
    rows, groups, time = np.flatnonzero(kept), as_groups(groups, y.size), as_time(time, y.size)
    kept_groups = None if groups is None else groups[rows]
    if cv is None or isinstance(cv, Integral):
        kept_time = None if time is None else time[rows]
        dealt = _dealt(int(cv or _FOLDS), y[rows], kept_groups, kept_time, seed)
        parts = [(rows[train], rows[valid]) for train, valid in dealt]
    else:
        given = cv.split(table, y, groups) if hasattr(cv, "split") else cv
        parts = [_checked(fold, y.size, kept) for fold in given]
        if not parts:
            raise InputError("cv gave no folds. A generator is used up by one fit: pass a list.")
    n_classes = np.unique(y[kept]).size
    usable = [f for f in parts if all(np.unique(y[part]).size == n_classes for part in f)]
    if not usable:
        raise InputError("no fold has every class in both its training and its validation rows.")
    if len(usable) < len(parts):
        warn(f"using {len(usable)} of {len(parts)} folds: the others lack a class.")
    return _first_that_suffice(usable, y[kept], kept_groups) if cv is None or may_stop else usable
