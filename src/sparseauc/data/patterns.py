"""Finding the rows of a matrix that are equal."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, dense, is_sparse

SORTED_CELLS = 2**14
_FACTORS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_FIRST_COLUMNS = 8
_BLOCK_CELLS = 2**19


def scrambled(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A hash of each number."""
    for factor in _FACTORS:
        bits = (bits ^ (bits >> np.uint64(31))) * factor
    return bits ^ (bits >> np.uint64(31))


def _plain_bits(values: NDArray) -> NDArray[np.uint64]:
    """Equal numbers as equal bits: all missing values are alike, and so are 0 and -0."""
    numbers = np.fmin(values, np.inf, dtype=np.float64)
    numbers += 0.0
    return numbers.view(np.uint64)


def hashed_columns(codes: NDArray[np.intp], columns: Iterable[NDArray]) -> NDArray[np.uint64]:
    """A hash of each row's code and of its numbers in some `columns`."""
    hashes = scrambled(codes.astype(np.uint64))
    spare = np.empty_like(hashes)
    for values in columns:
        hashes += _plain_bits(values) if values.dtype.kind == "f" else values.astype(np.uint64)
        for factor in _FACTORS:
            hashes ^= np.right_shift(hashes, np.uint64(31), out=spare)
            hashes *= factor
    return hashes


def _hashed(X: Matrix) -> NDArray[np.uint64]:
    """A hash of each row of a CSR matrix. Stored zeros add nothing to it."""
    factors = (2 * X.indices.astype(np.int64) + 1).view(np.uint64)
    sums = np.zeros(X.data.size + 1, np.uint64)
    np.cumsum(scrambled(scrambled(_plain_bits(X.data)) * factors), out=sums[1:])
    return np.diff(sums[X.indptr])


def repeated(rows: NDArray, keys: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows that share their key with another row, and a code for each one's key."""
    codes, distinct = pd.factorize(keys)
    if distinct.size == rows.size:
        return rows[:0], codes[:0]
    repeats = np.bincount(codes)[codes] > 1
    return rows[repeats], codes[repeats]


def numbered(n_rows: int, rows: NDArray, codes: NDArray) -> NDArray[np.intp]:
    """Number all the rows in order of appearance, given the `codes` of those that repeat."""
    numbers = np.arange(n_rows)
    if not rows.size:
        return numbers
    numbers[rows] = n_rows + codes
    return pd.factorize(numbers)[0]


def _repeated_sparse(X: Matrix) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """One product with a vector tells most rows apart, so that few need hashing."""
    X = X if X.has_sorted_indices else X.sorted_indices()  # so that equal rows round alike
    direction = (np.arange(1, X.shape[1] + 1) * 0.6180339887 % 1).astype(X.dtype)
    rows, _ = repeated(np.arange(X.shape[0]), _plain_bits(X @ direction))
    return repeated(rows, _hashed(X[rows])) if rows.size else (rows, rows)


def _differing(block: NDArray, codes: NDArray) -> NDArray[np.intp]:
    """The columns in which rows of one code may differ."""
    leaders = np.empty(codes.max() + 1, np.intp)
    leaders[codes] = np.arange(codes.size)
    return np.flatnonzero((block != block[leaders[codes]]).any(axis=0))


def _repeated_dense(X: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows that differ already need no further columns, and equal cells need no hashing."""
    rows, codes, start = np.arange(len(X)), np.zeros(len(X), np.intp), 0
    while rows.size and start < X.shape[1]:
        end = start + max(_FIRST_COLUMNS, min(start, _BLOCK_CELLS // rows.size))
        block = X[:, start:end] if rows.size == len(X) else X[rows, start:end]
        columns = _differing(block, codes) if start else np.arange(block.shape[1])
        if columns.size:
            rows, codes = repeated(rows, hashed_columns(codes, (block[:, j] for j in columns)))
        start = end
    return rows, codes


def patterns(X: Matrix) -> NDArray[np.intp]:
    """A number for each row, the same for equal rows. Those of a small matrix sort the rows."""
    if X.shape[0] * X.shape[1] <= SORTED_CELLS:
        keys = np.where(np.isnan(values := dense(X)), np.inf, values) + 0.0
        return np.unique(keys, return_inverse=True, axis=0)[1].ravel()
    return numbered(X.shape[0], *(_repeated_sparse(X) if is_sparse(X) else _repeated_dense(X)))
