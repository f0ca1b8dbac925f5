"""The loops that score tables. `Tables` states their arithmetic."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.model.loops import bin_values, count_below

_BLOCK = 256  # rows at a time, so that their bins stay in cache


@kernel
def _to_places(keys: NDArray, cells: NDArray, spare: NDArray) -> None:
    """Replace each cell by its place among `keys`, or by their number if it is not listed."""
    count_below(keys, cells, spare)
    for i in range(cells.size):
        is_listed = keys[np.uint64(min(spare[i], keys.size - 1))] == cells[i]
        cells[i] = spare[i] if is_listed else keys.size


@kernel
def look_up(X: NDArray, arrays: tuple, weights: NDArray, apart: bool, out: NDArray) -> None:
    """Add each table's weighted value to its own row of `out` if `apart`, and else to row 0."""
    source, is_category, cut_starts, cuts, axes, key_starts, keys, value_starts, values = arrays[:9]
    special_starts, specials = arrays[9:]
    bins = np.empty((source.size, _BLOCK), np.int64)
    column, cells, spare = np.empty(_BLOCK), np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    for start in range(0, X.shape[0], _BLOCK):
        rows = X[start : start + _BLOCK]
        n = rows.shape[0]
        for a in range(source.size):
            j = np.uint64(source[a])
            if a == 0 or source[a] != source[a - 1]:
                for i in range(n):
                    column[i] = rows[i, j]
            edges = cuts[cut_starts[a] : cut_starts[a + 1]]
            codes = specials[special_starts[a] : special_starts[a + 1]]
            bin_values(edges, codes, is_category[a], column[:n], bins[a])
        for t in range(len(axes)):
            first, b = bins[axes[t, 0]], axes[t, 1]
            second, width = bins[max(b, 0)], cut_starts[b + 1] - cut_starts[b] + 2
            width += special_starts[b + 1] - special_starts[b]
            for i in range(n):
                cells[i] = first[i] * width + second[i] if b >= 0 else first[i]
            if key_starts[t + 1] > key_starts[t]:
                _to_places(keys[key_starts[t] : key_starts[t + 1]], cells[:n], spare)
            table, weight = values[value_starts[t] : value_starts[t + 1]], weights[t]
            sums = out[t if apart else 0][start:]
            for i in range(n):
                column[i] = weight * table[np.uint64(cells[i])]
            for i in range(n):  # apart, so that the product is rounded as NumPy's twin rounds it
                sums[i] += column[i]
