"""The folds of an estimator: our own, or those that a user gives."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.core.splits import Split, folds

_FOLDS = 5


# By default, folds are used until they hold this many rows, and this many of the rarest class.
_ENOUGH_ROWS = 4000


_ENOUGH_RARE = 200


def _own_folds(n_folds: int, y: NDArray, groups: Any, seed: int) -> list[Split]:
    labels, counts = np.unique(y, return_counts=True)
    rarest, what = int(counts.min()), f"class {labels.tolist()[counts.argmin()]!r} has {{}} rows"
    if groups is not None:
        rarest = min(np.unique(groups[y == label]).size for label in labels)
        what = "a class lies in {} groups"
    if rarest < 2:
        raise InputError(f"{what.format(rarest)}, and validation needs at least 2.")
    if rarest < n_folds:
        warnings.warn(f"{what.format(rarest)}: using {rarest} folds, not {n_folds}.", stacklevel=6)
    return folds(y, min(n_folds, rarest), seed, groups)


def _first_that_suffice(parts: list[Split], y: NDArray) -> list[Split]:
    rarest = np.unique(y, return_counts=True)[1].min()
    share = max(_ENOUGH_ROWS / y.size, _ENOUGH_RARE / rarest)
    return parts[: int(np.ceil(share * len(parts)))]


def _checked(fold: Any, n_rows: int, kept: NDArray) -> Split:
    try:
        train, valid = (np.arange(n_rows)[np.asarray(rows)] for rows in fold)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"cv must give (train, validation) row numbers: {error}") from error
    if np.intersect1d(train, valid).size:
        raise InputError("cv puts a row in both the training and the validation part of a fold.")
    return train[kept[train]], valid[kept[valid]]


def _without_gaps(groups: Any) -> NDArray:
    import pandas as pd

    for at in np.flatnonzero(pd.Series(groups).isna())[:1]:
        raise InputError(f"groups has a gap at position {at}. Give that row a group of its own.")
    groups = np.asarray(groups)
    is_mixed = groups.dtype.kind == "O" and len(set(map(type, groups))) > 1
    return pd.factorize(groups)[0] if is_mixed else groups


def make_folds(
    cv: Any, table: Any, y: NDArray, weights: NDArray | None, groups: Any, seed: int
) -> list[Split]:
    """Row numbers for training and validation, without the rows of zero weight."""
    kept = np.ones(y.size, bool) if weights is None else weights > 0
    if groups is not None and np.shape(groups) != y.shape:
        raise InputError(f"groups has shape {np.shape(groups)}; expected {y.shape}.")
    if groups is not None:
        groups = _without_gaps(groups)
    if cv is None or isinstance(cv, Integral):
        rows = np.flatnonzero(kept)
        groups = None if groups is None else np.asarray(groups)[rows]
        own = _own_folds(int(cv or _FOLDS), y[rows], groups, seed)
        parts = [(rows[train], rows[valid]) for train, valid in own]
    else:
        given = cv.split(table, y, groups) if hasattr(cv, "split") else cv
        parts = [_checked(fold, y.size, kept) for fold in given]
        if not parts:
            raise InputError("cv gave no folds. A generator is used up by one fit: pass a list.")
    n_classes = np.unique(y[kept]).size
    usable = [f for f in parts if all(np.unique(y[rows]).size == n_classes for rows in f)]
    if not usable:
        raise InputError("no fold has every class in both its training and its validation rows.")
    if len(usable) < len(parts):
        message = f"using {len(usable)} of {len(parts)} folds: the others lack a class."
        warnings.warn(message, stacklevel=3)
    return _first_that_suffice(usable, y[kept]) if cv is None else usable
