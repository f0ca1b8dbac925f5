"""Several rows at once. Six dense rows in one loop keep far more loads in flight than one does."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.loops.streamed import GROUP, LANES, group_scores

_FLUSH_EVERY = 40 * GROUP  # rows summed in float32 before they join the float64 total


@kernel
def batch_scores(X: Rows, batch: NDArray, coming: NDArray, w: NDArray, out: NDArray) -> None:
    """Scores of the rows `batch`. The next batch, `coming`, is as long and starts to load."""
    done = 0
    if not isinstance(X, tuple):
        done = batch.size - batch.size % GROUP if w.size >= LANES else 0
        for at in range(0, done, GROUP):
            following = batch[at + GROUP :] if at + GROUP < done else coming[:GROUP]
            group_scores(X, batch[at:], following, w, out[at:])
    for at in range(done, batch.size):
        out[at] = row_dot(X, batch[at], w)


@kernel
def _sweep_order(n: int) -> NDArray:
    """All rows, such that consecutive groups advance along `GROUP` long runs of memory."""
    order, run = np.arange(n), n // GROUP
    for at in range(run):
        for place in range(GROUP):
            order[at * GROUP + place] = place * run + at
    return order


@kernel
def all_scores(X: Rows, n: int, w: NDArray) -> NDArray:
    """X·w for n rows, in float32."""
    order, swept, scores = _sweep_order(n), np.zeros(n, np.float32), np.empty(n, np.float32)
    if w.any():
        batch_scores(X, order, order, w, swept)
    for at in range(n):
        scores[order[at]] = swept[at]
    return scores


@kernel
def weighted_sum(X: Rows, factors: NDArray, d: int) -> NDArray:
    """factorsᵀX for rows of d features, in float64."""
    order, total, partial = _sweep_order(factors.size), np.zeros(d), np.zeros(d, np.float32)
    for at in range(0, order.size, GROUP):
        done, count = 0, min(GROUP, order.size - at)
        if not isinstance(X, tuple):  # noqa: SIM102  (numba prunes only a bare test of the type)
            if count == GROUP:
                done, a, b, c = GROUP, order[at], order[at + 1], order[at + 2]
                e, f, g = order[at + 3], order[at + 4], order[at + 5]
                fa, fb, fc = np.float32(factors[a]), np.float32(factors[b]), np.float32(factors[c])
                fe, ff, fg = np.float32(factors[e]), np.float32(factors[f]), np.float32(factors[g])
                for j in range(d):
                    partial[j] += (
                        fa * np.float32(X[a, j])
                        + fb * np.float32(X[b, j])
                        + fc * np.float32(X[c, j])
                        + fe * np.float32(X[e, j])
                        + ff * np.float32(X[f, j])
                        + fg * np.float32(X[g, j])
                    )
        for place in range(at + done, at + count):
            row_add(X, order[place], factors[order[place]], partial)
        if (at + GROUP) % _FLUSH_EVERY == 0 or at + GROUP >= order.size:
            for j in range(d):
                total[j] += partial[j]
                partial[j] = 0
    return total
