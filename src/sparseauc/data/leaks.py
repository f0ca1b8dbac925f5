"""What would make a held-out figure better than new rows will give: ids, copies and leaks."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Matrix, is_sparse
from sparseauc.data.columns import match_name
from sparseauc.data.patterns import patterns
from sparseauc.data.row_ids import Id, agreement, dated_columns, id_columns

_LEAST_AGREEMENT = 0.1  # of the rows of a named id,
_PLAIN_AGREEMENT = 0.5  # and of those that share any other text or all their values
_LARGEST_ENTITY = 20  # rows on average, beyond which text is a category
_LEAKY_AUC = 0.99
_FEW_LEVELS = 50


def leaking_ids(X: Frame, positive: NDArray, kept: Collection[str]) -> dict[str, Id]:
    """The columns that are ids and no inputs, by name; but never all, nor any of those `kept`."""
    exempt = dated_columns(X) | {j for j, name in enumerate(X.columns) if match_name(name, kept)}
    ids = {
        str(X.columns[j]): found
        for j, found in id_columns(X, positive, exempt).items()
        if found.kind != "entity"
        or (found.is_named and found.agreement > _LEAST_AGREEMENT)
        or (found.agreement > _PLAIN_AGREEMENT and found.size <= _LARGEST_ENTITY)
    }
    return ids if len(ids) < X.shape[1] else {}


def group_codes(column: Any) -> NDArray[np.intp]:
    """A number for each value, and one of its own for each gap."""
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def coded_matrix(X: Matrix) -> Matrix:
    """A dataset's rows as numbers, with categories as their codes."""
    if is_sparse(X):
        return X
    columns = (X[name] for name in X.columns)
    return np.array([c.cat.codes if c.dtype == "category" else c for c in columns], float).T


def copied_rows(X: Matrix, positive: NDArray) -> NDArray[np.intp] | None:
    """A number for each set of equal rows, if many rows are copies, label and all."""
    alike = patterns(X)
    sizes = np.bincount(alike)
    is_common = (
        np.count_nonzero(sizes > 1) > max(20, sizes.size / 10)
        and np.median(sizes) <= _LARGEST_ENTITY
    )
    return alike if is_common and agreement(alike, positive) > _PLAIN_AGREEMENT else None


def likely_leaks(X: Frame, positive: NDArray) -> list[str]:
    """The columns that alone tell the classes apart all but perfectly."""
    from sparseauc.core.auc import roc_auc

    if min(positive.sum(), (~positive).sum()) < 10:
        return []
    leaks = []
    for name, values in zip(X.columns, np.nan_to_num(coded_matrix(X), nan=-np.inf).T, strict=True):
        if np.unique(values[:1000]).size <= _FEW_LEVELS:
            distinct, places = np.unique(values, return_inverse=True)
            if distinct.size <= min(_FEW_LEVELS, positive.size / 10):
                values = (np.bincount(places, positive) / np.bincount(places))[places]
        if abs(roc_auc(positive, values) - 0.5) >= _LEAKY_AUC - 0.5:
            leaks.append(name)
    return leaks
