"""Statistics and scaling of raw columns, in which NaN is a missing value."""

import math

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel


@kernel
def dense_sums(X: NDArray, weights: NDArray) -> NDArray[np.float64]:
    """Six rows: an origin; the weight of present, missing and non-zero values; Σ gap and Σ gap².

    Gaps are measured from a column's first value, so a constant column has exactly no variance.
    """
    sums = np.zeros((6, X.shape[1]))
    origin, present, missing = sums[0], sums[1], sums[2]
    nonzero, first, second = sums[3], sums[4], sums[5]
    for j in range(origin.size):
        for i in range(weights.size):
            if not np.isnan(X[i, j]):
                origin[j] = X[i, j]
                break
    for i in range(weights.size):
        weight = weights[i]
        for j in range(origin.size):
            gap = 0.0 if np.isnan(X[i, j]) else X[i, j] - origin[j]
            first[j] += weight * gap
            second[j] += weight * gap * gap
        for j in range(origin.size):
            absent = weight if np.isnan(X[i, j]) else 0.0
            present[j] += weight - absent
            missing[j] += absent
            nonzero[j] += weight if abs(X[i, j]) > 0 else 0.0
    return sums


@kernel
def sparse_sums(X: tuple, weights: NDArray, width: int) -> NDArray[np.float64]:
    """Three rows, from CSR arrays: the weight of missing and of non-zero values, and Σ x."""
    data, indices, indptr = X
    sums = np.zeros((3, width))
    for i in range(weights.size):
        for at in range(indptr[i], indptr[i + 1]):
            if np.isnan(data[at]):
                sums[0, indices[at]] += weights[i]
            elif data[at] != 0:
                sums[1, indices[at]] += weights[i]
                sums[2, indices[at]] += weights[i] * data[at]
    return sums


@kernel
def sparse_squares(X: tuple, weights: NDArray, mean: NDArray) -> NDArray[np.float64]:
    """Σ (x - mean)² over the non-zero values, from CSR arrays."""
    data, indices, indptr = X
    squares = np.zeros(mean.size)
    for i in range(weights.size):
        for at in range(indptr[i], indptr[i + 1]):
            if abs(data[at]) > 0:
                squares[indices[at]] += weights[i] * (data[at] - mean[indices[at]]) ** 2
    return squares


@kernel
def scale_rows(
    X: NDArray,
    source: NDArray,
    is_flag: NDArray,
    fill: NDArray,
    centre: NDArray,
    scale: NDArray,
    out: NDArray,
) -> None:
    """out = (X[:, source] - centre)/scale, with `fill` for a gap and 0 for a flag's value."""
    values = np.empty(source.size)
    for i in range(out.shape[0]):
        for j in range(source.size):
            values[j] = X[i, source[j]]
        for j in range(source.size):
            value, gap = 0.0 if is_flag[j] else values[j], fill[j]
            out[i, j] = ((gap if np.isnan(values[j]) else value) - centre[j]) / scale[j]


@kernel
def scale_entries(
    values: NDArray, columns: NDArray, is_flag: NDArray, fill: NDArray, scale: NDArray
) -> None:
    """`scale_rows` without the centring, in place on a sparse matrix's stored values."""
    for at in range(values.size):
        j = np.uint64(columns[at])
        value = fill[j] if np.isnan(values[at]) else 0.0 if is_flag[j] else values[at]
        values[at] = value / scale[j]


@kernel
def count_sums(X: tuple, weights: NDArray, by_count: NDArray, width: int) -> NDArray[np.float64]:
    """Three rows, from CSR arrays: how many values are no counts, how many exceed 1, and Σ worth.

    `by_count` gives the worth of each count, and its last entry that of any larger one.
    """
    data, indices, indptr = X
    sums = np.zeros((3, width))
    for i in range(weights.size):
        for at in range(indptr[i], indptr[i + 1]):
            value, j = data[at], indices[at]
            if value < 0 or np.floor(value) < value:
                sums[0, j] += 1
            elif value > 0:
                sums[1, j] += value > 1
                sums[2, j] += weights[i] * by_count[int(min(value, by_count.size - 1))]
    return sums


@kernel
def damp_entries(values: NDArray, columns: NDArray, is_count: NDArray, by_count: NDArray) -> None:
    """`words.damped`, in place on a sparse matrix's stored values in the columns of counts."""
    for at in range(values.size):
        if is_count[np.uint64(columns[at])] and not np.isnan(values[at]):
            values[at] = by_count[math.ceil(min(max(values[at], 0), by_count.size - 1))]
