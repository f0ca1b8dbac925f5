"""The compiled loops that find each value's bin."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel

_FEW = 64  # cuts, up to which comparing with them all beats bisection


@kernel
def count_below(cuts: NDArray, values: NDArray, out: NDArray) -> None:
    """out = np.searchsorted(cuts, values), but 0 for NaN. No branch depends on the values."""
    n = values.size
    for i in range(n):
        out[i] = 0
    if cuts.size <= _FEW:
        fours = cuts.size - cuts.size % 4
        for at in range(0, fours, 4):
            a, b, c, d = cuts[at], cuts[at + 1], cuts[at + 2], cuts[at + 3]
            for i in range(n):
                x = values[i]
                out[i] += np.int64(x > a) + np.int64(x > b) + np.int64(x > c) + np.int64(x > d)
        for at in range(fours, cuts.size):
            a = cuts[at]
            for i in range(n):
                out[i] += values[i] > a
        return
    left = cuts.size
    while left > 1:
        half = left // 2
        for i in range(n):
            out[i] += half * (values[i] > cuts[np.uint64(out[i] + half - 1)])
        left -= half
    for i in range(n):
        out[i] += values[i] > cuts[np.uint64(out[i])]


@kernel
def bin_values(
    cuts: NDArray, specials: NDArray, is_category: bool, values: NDArray, out: NDArray
) -> None:
    """The bins of `values` on one axis."""
    count_below(cuts, values, out)
    size = cuts.size
    if is_category and size:
        for i in range(values.size):
            out[i] = out[i] if cuts[np.uint64(min(out[i], size - 1))] == values[i] else size
    for at in range(specials.size):
        code, leeway = specials[at], 2 * abs(np.float32(specials[at]) - specials[at])
        for i in range(values.size):
            out[i] = size + 1 + at if abs(values[i] - code) <= leeway else out[i]
    for i in range(values.size):
        out[i] = out[i] if values[i] == values[i] else size + 1 + specials.size
