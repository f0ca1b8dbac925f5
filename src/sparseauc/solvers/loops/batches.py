"""Several rows at once. Six dense rows in one loop keep far more loads in flight than one does."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot

GROUP = 6
_FLUSH_EVERY = 40 * GROUP  # rows summed in float32 before they join the float64 total


@kernel
def batch_scores(X: Rows, batch: NDArray, w: NDArray, out: NDArray) -> None:
    """Scores of the rows `batch`."""
    done = 0
    if not isinstance(X, tuple):
        done = batch.size - batch.size % GROUP
        for at in range(0, done, GROUP):
            a, b, c = batch[at], batch[at + 1], batch[at + 2]
            d, e, f = batch[at + 3], batch[at + 4], batch[at + 5]
            sa = sb = sc = sd = se = sf = np.float32(0)
            for j in range(w.size):
                sa += np.float32(X[a, j]) * w[j]
                sb += np.float32(X[b, j]) * w[j]
                sc += np.float32(X[c, j]) * w[j]
                sd += np.float32(X[d, j]) * w[j]
                se += np.float32(X[e, j]) * w[j]
                sf += np.float32(X[f, j]) * w[j]
            out[at], out[at + 1], out[at + 2] = sa, sb, sc
            out[at + 3], out[at + 4], out[at + 5] = sd, se, sf
    for at in range(done, batch.size):
        out[at] = row_dot(X, batch[at], w)


@kernel
def sweep_order(n: int) -> NDArray:
    """All rows, such that consecutive groups advance along `GROUP` long runs of memory."""
    order, run = np.arange(n), n // GROUP
    for at in range(run * GROUP):
        order[at] = at % GROUP * run + at // GROUP
    return order


@kernel
def accumulate_group(
    X: Rows, order: NDArray, at: int, factors: NDArray, partial: NDArray, total: NDArray
) -> None:
    """Add the group of rows from `order[at]` on, times `factors`, to `total` by way of `partial`.

    Call it for each group in turn. `factors` and `partial` are float32.
    """
    done, count = 0, min(GROUP, order.size - at)
    if not isinstance(X, tuple):  # noqa: SIM102  (numba prunes only a bare test of the type)
        if count == GROUP:
            done, a, b, c = GROUP, order[at], order[at + 1], order[at + 2]
            d, e, f = order[at + 3], order[at + 4], order[at + 5]
            fa, fb, fc = factors[0], factors[1], factors[2]
            fd, fe, ff = factors[3], factors[4], factors[5]
            for j in range(partial.size):
                partial[j] += (
                    fa * np.float32(X[a, j])
                    + fb * np.float32(X[b, j])
                    + fc * np.float32(X[c, j])
                    + fd * np.float32(X[d, j])
                    + fe * np.float32(X[e, j])
                    + ff * np.float32(X[f, j])
                )
    for place in range(done, count):
        row_add(X, order[at + place], factors[place], partial)
    if (at + GROUP) % _FLUSH_EVERY == 0 or at + GROUP >= order.size:
        for j in range(total.size):
            total[j] += partial[j]
            partial[j] = 0
