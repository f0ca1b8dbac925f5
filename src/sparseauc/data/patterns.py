"""Finding the rows of a matrix that are equal."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, dense, is_sparse

SORTED_CELLS = 2**14


def scrambled(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A hash of each number."""
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def _bits(values: NDArray, columns: NDArray | int) -> NDArray[np.uint64]:
    plain = np.where(np.isnan(values), np.inf, values).astype(np.float64) + 0.0
    return scrambled(scrambled(plain.view(np.uint64)) * np.uint64(2 * np.int64(columns) + 1))


def patterns(X: Matrix) -> NDArray[np.intp]:
    """A number for each row, the same for equal rows. Those of a small matrix sort the rows."""
    if X.shape[0] * X.shape[1] <= SORTED_CELLS:
        keys = np.where(np.isnan(values := dense(X)), np.inf, values) + 0.0
        return np.unique(keys, return_inverse=True, axis=0)[1].ravel()
    if is_sparse(X):
        sums = np.r_[np.uint64(0), np.cumsum(_bits(X.data, X.indices))]
        return pd.factorize(np.diff(sums[X.indptr]))[0]
    hashes, rows = np.zeros(len(X), np.uint64), np.arange(len(X))
    for j in range(X.shape[1]):
        hashes[rows] += _bits(X[rows, j], j)
        if j & (j + 1) == 0:  # rows that differ already need no further columns
            rows = rows[pd.Series(hashes[rows]).duplicated(keep=False).to_numpy()]
            hashes[rows] = scrambled(hashes[rows])
            if not rows.size:
                break
    return pd.factorize(hashes)[0]
