"""Wide, sparse rows, weighted as in text retrieval."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.families.linear.scaling import Scaling

_VOCABULARY = 1000
_LARGEST_COUNT = 32  # whole numbers that are typically larger are amounts, in a unit of their own


def _row_lengths(X: Matrix) -> NDArray[np.float64]:
    """How many columns of each row are not zero."""
    if not sparse.issparse(X):
        return np.count_nonzero(X, axis=1).astype(np.float64)
    return np.diff(np.r_[0, np.cumsum(X.data != 0)][X.indptr]).astype(np.float64)


def typical_length(X: Matrix, scaling: Scaling, weights: NDArray) -> float:
    """The mean number of non-zeros in a row if the rows are like documents, and else 0."""
    length = float(np.average(_row_lengths(X), weights=weights))
    return length if scaling.size >= _VOCABULARY and length < scaling.size / 10 else 0.0


def by_rarity(scaling: Scaling, X: Matrix, weights: NDArray) -> Scaling:
    """The scaling under which `linear_inputs` weights a word by its inverse document frequency.

    Columns of counts share the unit 1, so that a word that comes in bursts keeps its weight.
    """
    values = scaling.transform(sparse.csr_array(X), None, np.float64)
    columns, raw = values.indices, values.data * scaling.scale[values.indices]
    frequency = np.bincount(columns, np.repeat(weights, np.diff(values.indptr)), scaling.size)
    rarity = 1 + np.log((1 + weights.sum()) / (1 + frequency))
    rarity /= np.average(rarity, weights=frequency) if frequency.any() else 1
    is_whole = np.bincount(columns, np.abs(raw - np.rint(raw)) > 1e-6, scaling.size) == 0
    unit = np.where(is_whole & (scaling.scale <= _LARGEST_COUNT), 1, scaling.scale)
    return replace(scaling, scale=np.where(scaling.centre == 0, unit / rarity**2, scaling.scale))


def linear_inputs(scaling: Scaling, length: float, X: Matrix, dtype: DTypeLike = np.float64) -> Any:
    """The scaled columns, with the counts of document-like rows damped.

    A word's repeats add little, and a long row counts for no more than a short one: x becomes
    √(x·`length`/the row's non-zeros). Full columns stay as they are.
    """
    values = scaling.transform(X, None, dtype)
    if not length:
        return values
    values = sparse.csr_array(values)
    factors = np.repeat(length / np.maximum(_row_lengths(X), 1), np.diff(values.indptr))
    damped = np.sign(values.data) * np.sqrt(np.abs(values.data) * factors)
    values.data = np.where(scaling.centre[values.indices] == 0, damped, values.data).astype(dtype)
    return values
