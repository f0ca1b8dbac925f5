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
from sparseauc.kernels.rows import Rows
from sparseauc.solvers.loops.batches import all_scores, batch_scores
from sparseauc.solvers.loops.prefetch import prefetch_cell, prefetch_row
from sparseauc.solvers.loops.projections import clip_norm

_NARROWEST = 128  # narrower rows are read whole
_BLOCK = 128
_CACHED_BYTES = 2**26
_AHEAD = 4  # rows
_PREFETCHED_BYTES = 4096  # of a lone row
_ROUNDING = 1.00001  # widens the bound past float32's error
# Code that only kernels call, and that allocates nothing. Without numba's reference counting, a
# call does not touch the counter of each of the support's arrays.
inlined = register_jitable(fastmath=FASTMATH, error_model="numpy", _nrt=False, forceinline=True)


class Support(NamedTuple):
    """The nonzero weights. Slots below k are the panel's columns; later ones joined since."""

    panel: NDArray  # (n, k)
    peaks: NDArray[np.float32]  # (n,), each whole row's largest magnitude
    columns: NDArray[np.uint32]  # by slot, as are the next three
    weights: NDArray[np.float32]
    slot_drift: NDArray[np.float32]
    live: NDArray[np.float32]  # 1, or 0 once the column has left the support
    panel_slot: NDArray[np.int32]  # (D,), -1 for a column that the panel lacks
    outside: NDArray[np.float32]  # (D,), 1 for a column outside the support, else 0
    trial: NDArray[np.float32]  # (D,), scratch
    block_peaks: NDArray[np.int32]  # scratch
    drift: NDArray[np.float32]  # (D,), η times the full gradient, which every step subtracts
    largest_drift: float
    most_slots: int  # with more, whole rows are faster


class Panel:
    """A copy of k columns of `X` that follows the support from stage to stage."""

    def __init__(self, X: NDArray, k: int, rows_a_step: int) -> None:
        self.X, self._previous = X, np.zeros(X.shape[1], bool)
        # A joined column costs a step a miss for each of its rows, and more beyond the caches.
        miss_bytes = 16 if rows_a_step == 1 else 64 if X.nbytes < _CACHED_BYTES else 192
        self._most_joined = min(k, X.strides[0] // miss_bytes)
        self._columns = np.full(2 * k, X.shape[1], np.uint32)  # D stands for none
        self._values, self._peaks = np.empty((X.shape[0], k), X.dtype), _row_peaks(X)

    @staticmethod
    def pays(X: object, k: int) -> bool:
        """Whether `X` is dense, and wide enough beside k to be worth the copy."""
        return isinstance(X, np.ndarray) and X.shape[1] >= max(_NARROWEST, 2 * k)

    def follow(self, w: NDArray) -> tuple | None:
        """The last argument of `support_of`; None while w moves too fast for a copy to pay."""
        copy = self._values, self._peaks, self._columns, self._most_joined
        return copy if _follow(self.X, w, self._previous, copy) else None


def scores_at(X: Rows, n: int, w: NDArray, copy: tuple | None) -> NDArray[np.float32]:
    """X·w, from the copy if a panel has just followed w."""
    if copy is None:
        return all_scores(X, n, w)
    panel, _, columns, _ = copy
    return all_scores(panel, n, w[columns[: panel.shape[1]]])


@kernel
def _follow(X: NDArray, w: NDArray, previous: NDArray, copy: tuple) -> bool:
    """Give the slots of the columns that left the support to those that entered."""
    panel, _, columns, most_joined = copy
    k, absent, joined = panel.shape[1], np.zeros(w.size + 1, np.bool_), 0
    for j in range(w.size):
        absent[j] = w[j] != 0
        joined += absent[j] and not previous[j]
        previous[j] = absent[j]
    if absent.sum() != k or joined > 2 * most_joined:
        return False
    stale = np.flatnonzero(~absent[columns[:k]]).astype(np.uint32)
    absent[columns[:k]] = False
    new = np.flatnonzero(absent).astype(np.uint32)
    columns[stale] = new
    few = new.size < X.strides[0] // 256  # then the hardware sees no stream
    for i in range(X.shape[0] if new.size else 0):
        ahead = min(i + _AHEAD, X.shape[0] - 1)
        for at in range(new.size if few else 0):
            prefetch_cell(X, ahead, new[at])
            prefetch_cell(panel, ahead, stale[at])
        for at in range(new.size):
            panel[i, stale[at]] = X[i, new[at]]
    return True


@kernel
def support_of(w: NDArray, drift: NDArray, copy: tuple) -> Support:
    """The support of `w`, on a panel that has just followed it."""
    panel, peaks, columns, most_joined = copy
    k = panel.shape[1]
    weights, slot_drift = np.zeros(2 * k, np.float32), np.zeros(2 * k, np.float32)
    slots, outside = np.full(w.size, -1, np.int32), np.ones_like(w)
    for slot in range(k):
        j = columns[slot]
        weights[slot], slot_drift[slot], slots[j], outside[j] = w[j], drift[j], slot, 0
    by_slot = columns, weights, slot_drift, np.ones_like(weights)
    scratch = np.empty_like(w), np.empty(-(-w.size // _BLOCK), np.int32)
    largest = np.float64(np.int32(_peak_bits(drift)).view(np.float32))
    return Support(
        panel, peaks, *by_slot, slots, outside, *scratch, drift, largest, k + most_joined
    )


@inlined
def _magnitude_bits(value: float) -> np.int32:
    """Magnitudes order as these bit patterns do, with NaN on top."""
    return np.int32(np.float32(value).view(np.int32) & 0x7FFFFFFF)


@inlined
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


@inlined
def support_scores(
    X: NDArray, support: Support, size: int, rows: NDArray, coming: NDArray, out: NDArray
) -> None:
    """Scores of `rows`, from the first `size` slots. The rows `coming` start to load."""
    panel, w, columns = support.panel, support.weights, support.columns
    batch_scores(panel, rows, coming, w[: panel.shape[1]], out)
    if rows.size == 1:
        prefetch_row(panel, coming[0], _PREFETCHED_BYTES)
    for at in range(rows.size):
        total = np.float32(0)
        for slot in range(np.uint64(panel.shape[1]), np.uint64(size)):
            prefetch_cell(X, coming[at], columns[slot])
            total += np.float32(X[rows[at], columns[slot]]) * w[slot]
        out[at] += total


@inlined
def support_step(
    X: NDArray, support: Support, size: int, i: int, a: float, j: int, b: float, radius: float
) -> int:
    """w ← H_k(w - a·x_i - b·x_j - drift), then onto the ball. Returns the slots now in use."""
    panel, w, drift, live = support.panel, support.weights, support.slot_drift, support.live
    k, fa, fb = panel.shape[1], np.float32(a), np.float32(b)
    strong, squares = np.int32(0), np.float32(0)
    reach = abs(a) * support.peaks[i] + abs(b) * support.peaks[j] + support.largest_drift
    bound = np.float32(_ROUNDING * reach)
    for slot in range(k):
        move = fa * np.float32(panel[i, slot]) + fb * np.float32(panel[j, slot]) + drift[slot]
        w[slot] -= live[slot] * move
        strong = np.int32(strong + (abs(w[slot]) > bound))
        squares += w[slot] * w[slot]
    for slot in range(np.uint64(k), np.uint64(size)):
        column = support.columns[slot]
        w[slot] -= fa * np.float32(X[i, column]) + fb * np.float32(X[j, column]) + drift[slot]
        strong = np.int32(strong + (abs(w[slot]) > bound))
        squares += w[slot] * w[slot]
    if strong < k:
        trial, outside, whole = support.trial, support.outside, support.drift
        for column in range(whole.size):
            move = fa * np.float32(X[i, column]) + fb * np.float32(X[j, column]) + whole[column]
            trial[column] = -outside[column] * move
        size = _admit_largest(support, _release_weak(support, size, bound), k - strong)
    if strong < k or not squares <= radius * radius:
        clip_norm(w[:size], radius)
    return size


@inlined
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


@inlined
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


@inlined
def write_back(support: Support, size: int, w: NDArray) -> None:
    """Store the weights in the dense vector `w`."""
    for column in range(w.size):
        w[column] = 0
    for slot in range(size):
        w[support.columns[slot]] = support.weights[slot]
