"""Columns that alone all but give the label."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.auc import roc_auc
from sparseauc.core.splits import capped_rows
from sparseauc.evaluation.rows import Rows, coded_matrix
from sparseauc.model.schema import is_frame

_LEAKY_AUC = 0.99
_LEAST_ROWS, _MOST_ROWS = 10, 50_000
_ROWS_PER_LEVEL = 3
_FOLDS = 10


def _level_rates(places: NDArray, positive: NDArray, fold: NDArray) -> NDArray[np.float64]:
    """The rate of each row's level in the other folds, so that no row vouches for itself."""
    cells, size = places * _FOLDS + fold, (places.max() + 1) * _FOLDS
    ups, counts = (
        np.bincount(cells, amounts, size).reshape(-1, _FOLDS) for amounts in (positive, None)
    )
    other_ups, others = (sums.sum(axis=1)[places] - sums[places, fold] for sums in (ups, counts))
    return np.where(others > 0, other_ups / np.maximum(others, 1), positive.mean())


def likely_leaks(rows: Rows, train: NDArray) -> list[str]:
    """The inputs that tell the classes apart, by their order or by their levels, in `train`."""
    if not is_frame(rows.X):
        return []
    some = rows.take(train[capped_rows(rows.positive[train], _MOST_ROWS, 500, 0)])
    positive, groups = some.positive, some.strata.group
    if some.strata.independent() < _LEAST_ROWS:
        return []
    units = some.numbers if groups is None else groups
    fold = np.random.default_rng(0).integers(_FOLDS, size=units.max() + 1)[units]
    leaks = []
    matrix = np.nan_to_num(coded_matrix(some.X), nan=-np.inf)
    for name, values in zip(map(str, some.X.columns), matrix.T, strict=True):
        auc = 0.5 + abs(roc_auc(positive, values) - 0.5)
        distinct, places = np.unique(values, return_inverse=True)
        if distinct.size * _ROWS_PER_LEVEL <= values.size:
            auc = max(auc, roc_auc(positive, _level_rates(places, positive, fold)))
        if auc >= _LEAKY_AUC:
            leaks.append(name)
    return leaks
