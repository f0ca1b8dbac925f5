"""Finding the rows of a matrix that are equal."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, dense, is_sparse

SORTED_CELLS = 2**14
_FIRST_COLUMNS = 8


def scrambled(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A hash of each number."""
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def _plain_bits(values: NDArray) -> NDArray[np.uint64]:
    """Equal numbers as equal bits: all missing values are alike, and so are 0 and -0."""
    return (np.fmin(values, np.inf, dtype=np.float64) + 0.0).view(np.uint64)


def _bits(values: NDArray, columns: NDArray) -> NDArray[np.uint64]:
    return scrambled(scrambled(_plain_bits(values)) * np.uint64(2 * np.int64(columns) + 1))


def patterns(X: Matrix) -> NDArray[np.intp]:
    """A number for each row, the same for equal rows. Those of a small matrix sort the rows."""
    if X.shape[0] * X.shape[1] <= SORTED_CELLS:
        keys = np.where(np.isnan(values := dense(X)), np.inf, values) + 0.0
        return np.unique(keys, return_inverse=True, axis=0)[1].ravel()
    if is_sparse(X):
        sums = np.r_[np.uint64(0), np.cumsum(_bits(X.data, X.indices))]
        return pd.factorize(np.diff(sums[X.indptr]))[0]
    numbers, rows, codes = np.arange(len(X)), np.arange(len(X)), np.zeros(len(X), np.intp)
    start, end = 0, _FIRST_COLUMNS
    while rows.size and start < X.shape[1]:  # rows that differ already need no further columns
        hashes = scrambled(codes.astype(np.uint64))
        for values in (X[:, start:end] if rows.size == len(X) else X[rows, start:end]).T:
            hashes = scrambled(hashes + _plain_bits(values))
        codes = pd.factorize(hashes)[0]
        repeats = np.bincount(codes)[codes] > 1
        rows, codes, start, end = rows[repeats], codes[repeats], end, 2 * end
    if not rows.size:
        return numbers
    numbers[rows] = len(X) + codes
    return pd.factorize(numbers)[0]
