"""The range of each column of a matrix, and its share of missing values, in one quick pass."""

import numpy as np
from numpy.typing import NDArray

_SAMPLE_CELLS = 2**18
_BLOCK_CELLS = 2**14


def column_ranges(values: NDArray) -> NDArray[np.float64]:
    """Each column's least and greatest value, and its share of missing values."""
    n, width = values.shape
    some = np.isnan(values[:: max(1, n // max(50, _SAMPLE_CELLS // width)) | 1])
    gaps = some.mean(axis=0) if some.any() else np.zeros(width)
    if not values.flags.c_contiguous or width == 1 or n * width <= _BLOCK_CELLS:
        return np.array([np.fmin.reduce(values), np.fmax.reduce(values), gaps], np.float64)
    # NumPy is slow along the columns of narrow rows, so whole blocks of rows meet each other.
    step = max(1, min(n, _BLOCK_CELLS // width))
    low, high = values[-step:].copy(), values[-step:].copy()
    for at in range(0, n - step, step):
        np.fmin(low, values[at : at + step], out=low)
        np.fmax(high, values[at : at + step], out=high)
    return np.array([np.fmin.reduce(low), np.fmax.reduce(high), gaps], np.float64)
