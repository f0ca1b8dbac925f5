"""Projections and proximal maps, in place on float32 vectors."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel

_MAGNITUDE = 0x7FFFFFFF
FIRST_CUT = 1


@kernel
def dot(a: NDArray, b: NDArray) -> np.float32:
    """a · b."""
    total = np.float32(0)
    for j in range(a.size):
        total += a[j] * b[j]
    return total


@kernel
def add(factor: float, source: NDArray, target: NDArray) -> None:
    """target += factor · source."""
    single = np.float32(factor)
    for j in range(target.size):
        target[j] += single * source[j]


@kernel
def scale(w: NDArray, factor: float) -> None:
    """w *= factor."""
    single = np.float32(factor)
    for j in range(w.size):
        w[j] *= single


@kernel
def _count_from(bits: NDArray, cut: int) -> np.int32:
    count, below = np.int32(0), np.int32(cut - 1)
    for j in range(bits.size):
        # The casts keep the lanes 32 bits wide; numba would widen them.
        count = np.int32(count + (np.int32(bits[j] & _MAGNITUDE) > below))
    return count


@kernel
def keep_largest(w: NDArray, k: int, cut: int) -> int:
    """H_k: zero all but the k largest magnitudes, ties going to the lower index.

    Magnitudes order as their bit patterns do, with NaN on top, so divergence is never hidden.
    The search for a pattern that exactly k entries reach starts at `cut`, which is `FIRST_CUT` or
    the value that the previous call returned: between steps it barely moves.
    """
    if k >= w.size:
        return cut
    bits = w.view(np.int32)
    low, high, n_high = 0, _MAGNITUDE + 1, 0  # more than k entries reach `low`, fewer reach `high`
    stride, n_low = 1 << 19, bits.size
    while high - low > 1:
        count = _count_from(bits, cut)
        if count == k:
            # LLVM cannot tell that `kept` is all ones. If it could, it would skip the entries that
            # stay by a masked store, which is several times slower on AMD's processors.
            below, kept = np.int32(cut - 1), np.int32(~(k >> 40))
            for j in range(bits.size):
                bits[j] &= kept if np.int32(bits[j] & _MAGNITUDE) > below else np.int32(0)
            return cut
        if count > k:
            low, n_low, cut = cut, count, cut + stride
        else:
            high, n_high, cut = cut, count, cut - stride
        stride = min(4 * stride, _MAGNITUDE)
        if not low < cut < high:
            share = 0.5
            if low > 0 and high <= _MAGNITUDE:  # between two counts, they fall about evenly
                share = min(max((n_low - k) / (n_low - n_high), 0.125), 0.875)
            cut = low + max(1, int(share * (high - low)))
    ties_left = k - n_high
    for j in range(bits.size):
        magnitude = bits[j] & _MAGNITUDE
        if magnitude == low and ties_left > 0:
            ties_left -= 1
        elif magnitude <= low:
            bits[j] = 0
    return max(low, FIRST_CUT)


@kernel
def clip_norm(w: NDArray, radius: float) -> None:
    """Project onto the l2 ball. An overflowed norm gives NaN, not a silent zero."""
    if radius < np.inf:
        norm = np.sqrt(dot(w, w))
        if norm > radius:
            scale(w, radius / norm if norm < np.inf else np.nan)


@kernel
def elastic_prox(w: NDArray, l1: float, l2: float) -> None:
    """w ← soft(w, l1) / (1 + l2)."""
    cut, factor = np.float32(l1), np.float32(1 / (1 + l2))
    for j in range(w.size):
        value = w[j]
        clipped = cut if value > cut else value
        clipped = -cut if clipped < -cut else clipped
        # Every entry is multiplied. One that stayed as it is would bring in a masked store.
        w[j] = (value - clipped if abs(value) < np.inf else value) * factor


@kernel
def clip_l1_norm(w: NDArray, radius: float) -> None:
    """Project onto the l1 ball by Michelot's iteration, which needs no sort."""
    threshold, previous = np.float32(0), w.size + 1
    while True:
        excess, count = np.float32(0), np.int32(0)
        for j in range(w.size):
            over = abs(w[j]) - threshold
            excess += over if over > 0 else np.float32(0)
            count = np.int32(count + (over > 0))
        if not excess > radius or count >= previous:
            break
        threshold, previous = np.float32(threshold + (excess - radius) / count), int(count)
    if threshold > 0:
        elastic_prox(w, threshold, 0.0)


@kernel
def clip(value: float, bound: float) -> float:
    """Project a number onto [-bound, bound]."""
    return min(max(value, -bound), bound)
