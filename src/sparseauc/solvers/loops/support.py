"""Hard-thresholded steps that read only the support's columns of dense rows.

After a few stages the support of w barely moves. A `Panel` holds its columns side by side, so a
score reads k values of a row, not D. A step can give a weight outside the support no more than a
bound that is known beforehand. While every weight inside exceeds it, H_k keeps the support, and the
other columns need not be read at all. The iterates are those of the plain step, up to rounding.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from sparseauc.kernels.jit import FASTMATH, kernel
from sparseauc.solvers.loops.batches import batch_scores
from sparseauc.solvers.loops.prefetch import prefetch_cell, prefetch_row
from sparseauc.solvers.loops.projections import clip_norm

_NARROWEST = 128  # narrower rows are read whole
_BLOCK = 128
_PREFETCHED_BYTES = 4096  # a step
_ROUNDING = 1.00001  # widens the bound past float32's error
# Code that only kernels call, and that allocates nothing. Without numba's reference counting, a
# call does not touch the counter of each of the support's arrays.
_part = register_jitable(fastmath=FASTMATH, error_model="numpy", _nrt=False)


class Support(NamedTuple):
    """The nonzero weights. Slots below k are the panel's columns; later ones joined since."""

    panel: NDArray  # (n, k)
    peaks: NDArray[np.float32]  # (n,), each whole row's largest magnitude
    drift: NDArray[np.float32]  # (D,), η times the full gradient, which every step subtracts
    largest_drift: float
    columns: NDArray[np.uint32]  # by slot, as are the next three
    weights: NDArray[np.float32]
    slot_drift: NDArray[np.float32]
    live: NDArray[np.float32]  # 1, or 0 once the column has left the support
    panel_slot: NDArray[np.int32]  # (D,), -1 for a column that the panel lacks
    outside: NDArray[np.float32]  # (D,), 1 for a column outside the support, else 0
    trial: NDArray[np.float32]  # (D,), scratch
    block_peaks: NDArray[np.int32]  # scratch


class Panel:
    """A copy of k columns of `X` that follows the support from stage to stage."""

    def __init__(self, X: NDArray, k: int) -> None:
        self.X, self.k = X, k
        self._columns = np.full(2 * k, X.shape[1], np.uint32)  # D stands for none
        self._values = np.empty((X.shape[0], k), X.dtype)
        self._peaks = _row_peaks(X)
        self._previous = np.zeros(X.shape[1], bool)

    @staticmethod
    def pays(X: object, k: int) -> bool:
        """Whether `X` is dense, and wide enough beside k to be worth the copy."""
        return isinstance(X, np.ndarray) and X.shape[1] >= max(_NARROWEST, 2 * k)

    def support(self, w: NDArray, drift: NDArray) -> Support | None:
        """The support of `w`, or None while it moves too fast for a copy to be of use."""
        k, inside = self.k, w != 0
        joined, self._previous = np.count_nonzero(inside > self._previous), inside
        if np.count_nonzero(inside) != k or joined > 2 * _most_joined(self.X):
            return None
        held, absent = self._columns[:k], np.concatenate([inside, [False]])
        stale = np.flatnonzero(~absent[held]).astype(np.uint32)
        if stale.size:
            absent[held] = False
            held[stale] = np.flatnonzero(absent)
            _copy_columns(self.X, held[stale], stale, self._values)
        slot = np.full(w.size, -1, np.int32)
        slot[held] = np.arange(k)
        return Support(
            panel=self._values,
            peaks=self._peaks,
            drift=drift,
            largest_drift=float(np.abs(drift).max()),
            columns=self._columns,
            weights=w.take(self._columns, mode="clip"),
            slot_drift=drift.take(self._columns, mode="clip"),
            live=np.ones(2 * k, np.float32),
            panel_slot=slot,
            outside=(~inside).astype(np.float32),
            trial=np.empty_like(w),
            block_peaks=np.empty(-(-w.size // _BLOCK), np.int32),
        )


@_part
def _magnitude_bits(value: float) -> np.int32:
    """Magnitudes order as these bit patterns do, with NaN on top."""
    return np.int32(np.float32(value).view(np.int32) & 0x7FFFFFFF)


@_part
def _peak_bits(values: NDArray) -> np.int32:
    peak = np.int32(0)
    for j in range(values.size):
        peak = max(peak, _magnitude_bits(values[j]))
    return peak


@kernel
def _row_peaks(X: NDArray) -> NDArray:
    bits = np.empty(X.shape[0], np.int32)
    for i in range(bits.size):
        bits[i] = _peak_bits(X[i])
    return bits.view(np.float32)


@kernel
def _copy_columns(X: NDArray, columns: NDArray, slots: NDArray, panel: NDArray) -> None:
    for i in range(X.shape[0]):
        for at in range(slots.size):
            panel[i, slots[at]] = X[i, columns[at]]


@_part
def _most_joined(X: NDArray) -> int:
    """Fetching this many cells of a row costs about as much as reading all of it."""
    return X.strides[0] // 96


@_part
def is_crowded(X: NDArray, support: Support, size: int) -> bool:
    """Whether so many columns have joined that whole rows would be faster."""
    return size - support.panel.shape[1] > _most_joined(X)


@_part
def support_scores(
    X: NDArray, support: Support, size: int, rows: NDArray, coming: NDArray, out: NDArray
) -> None:
    """Scores of `rows`, from the first `size` slots. The rows `coming` start to load."""
    panel, w, columns = support.panel, support.weights, support.columns
    batch_scores(panel, rows, w[: panel.shape[1]], out)
    for at in range(rows.size):
        total = np.float32(0)
        prefetch_row(panel, coming[at], _PREFETCHED_BYTES // rows.size)
        for slot in range(np.uint64(panel.shape[1]), np.uint64(size)):
            prefetch_cell(X, coming[at], columns[slot])
            total += np.float32(X[rows[at], columns[slot]]) * w[slot]
        out[at] += total


@_part
def support_step(
    X: NDArray, support: Support, size: int, i: int, a: float, j: int, b: float, radius: float
) -> int:
    """w ← H_k(w - a·x_i - b·x_j - drift), then onto the ball. Returns the slots now in use."""
    panel, w, drift, live = support.panel, support.weights, support.slot_drift, support.live
    k, fa, fb, strong = panel.shape[1], np.float32(a), np.float32(b), np.int32(0)
    reach = abs(a) * support.peaks[i] + abs(b) * support.peaks[j] + support.largest_drift
    bound = np.float32(_ROUNDING * reach)
    for slot in range(k):
        move = fa * np.float32(panel[i, slot]) + fb * np.float32(panel[j, slot]) + drift[slot]
        w[slot] -= live[slot] * move
        strong = np.int32(strong + (abs(w[slot]) > bound))
    for slot in range(k, size):
        column = support.columns[slot]
        w[slot] -= fa * np.float32(X[i, column]) + fb * np.float32(X[j, column]) + drift[slot]
        strong = np.int32(strong + (abs(w[slot]) > bound))
    if strong < k:
        trial, outside, whole = support.trial, support.outside, support.drift
        for column in range(whole.size):
            move = fa * np.float32(X[i, column]) + fb * np.float32(X[j, column]) + whole[column]
            trial[column] = -outside[column] * move
        size = _admit_largest(support, _release_weak(support, size, bound), k - strong)
    clip_norm(w[:size], radius)
    return size


@_part
def _release_weak(support: Support, size: int, bound: np.float32) -> int:
    """Move the weights within `bound` to `trial`, and return the slots still in use."""
    w, live, columns, k = support.weights, support.live, support.columns, support.panel.shape[1]
    for start in range((size - 1) // 32 * 32, -1, -32):
        stop, weak = min(start + 32, size), np.float32(0)
        for slot in range(np.uint64(start), np.uint64(stop)):
            weak += np.float32(0) if abs(w[slot]) > bound else live[slot]
        if weak == 0:
            continue
        for slot in range(stop - 1, start - 1, -1):
            if live[slot] and not abs(w[slot]) > bound:
                support.trial[columns[slot]], support.outside[columns[slot]] = w[slot], 1
                if slot < k:
                    w[slot] = live[slot] = 0
                else:
                    size -= 1
                    w[slot], columns[slot] = w[size], columns[size]
                    support.slot_drift[slot] = support.slot_drift[size]
    return size


@_part
def _admit_largest(support: Support, size: int, places: int) -> int:
    """Give the free places to the largest of `trial`, ties going to the lower index."""
    trial, peaks = support.trial, support.block_peaks
    for block in range(peaks.size):
        peaks[block] = _peak_bits(trial[block * _BLOCK : (block + 1) * _BLOCK])
    for _ in range(places):
        block = 0
        for other in range(peaks.size):
            block = other if peaks[other] > peaks[block] else block
        if peaks[block] == 0:
            break
        column = block * _BLOCK
        while _magnitude_bits(trial[column]) != peaks[block]:
            column += 1
        slot = support.panel_slot[column]
        if slot < 0:
            slot, size = size, size + 1
            support.columns[slot], support.slot_drift[slot] = column, support.drift[column]
        support.weights[slot], support.live[slot] = trial[column], 1
        support.outside[column] = trial[column] = 0
        peaks[block] = _peak_bits(trial[block * _BLOCK : (block + 1) * _BLOCK])
    return size


@_part
def write_back(support: Support, size: int, w: NDArray) -> None:
    """Store the weights in the dense vector `w`."""
    for column in range(w.size):
        w[column] = 0
    for slot in range(size):
        w[support.columns[slot]] = support.weights[slot]
