"""The one-pass gradient of OPAUC, AdaOAM and SAdaOAM, and the class statistics behind it.

Narrow data keeps a scatter matrix per class. Wide data keeps the rows seen, sparse, and
multiplies by Xᵀ(Xw), which is exact too and never forms a d × d matrix.
"""

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.loops.projections import add, dot

WIDEST_MATRIX = 1024


def empty_statistics(d: int) -> dict[str, NDArray]:
    """Statistics of no rows."""
    side = d if d <= WIDEST_MATRIX else 0
    return {
        "counts": np.zeros(2, np.int64),
        "means": np.zeros((2, d), np.float32),
        "scatter": np.zeros((2, side, side), np.float32),
        "seen_data": np.zeros(0, np.float32),
        "seen_indices": np.zeros(0, np.uint32),
        "seen_indptr": np.zeros(1, np.uint64),
        "seen_positive": np.zeros(0, np.bool_),
    }


def announce_rows(state: dict[str, NDArray], X: Matrix, positive: NDArray, order: NDArray) -> tuple:
    """Store the coming rows if the data is wide, and return the kernels' view of `state`."""
    if state["scatter"].size == 0:
        from scipy.sparse import csr_array

        rows = csr_array(X[order])
        ends = rows.indptr[1:].astype(np.uint64) + state["seen_indptr"][-1]
        new = {
            "data": rows.data,
            "indices": rows.indices,
            "indptr": ends,
            "positive": positive[order],
        }
        for name, values in new.items():
            old = state[f"seen_{name}"]
            state[f"seen_{name}"] = np.concatenate([old, values.astype(old.dtype)])
    seen = state["seen_data"], state["seen_indices"], state["seen_indptr"]
    return state["counts"], state["means"], state["scatter"], seen, state["seen_positive"]


@kernel
def pair_gradient(
    X: Rows,
    i: int,
    positive: bool,
    statistics: tuple,
    l2: float,
    w: NDArray,
    u: NDArray,
    g: NDArray,
) -> bool:
    """Count row i in its class and put its gradient in `g`; False until both classes are seen.

    g = λw + (w·u - y)u + S w, with u = x - m; m and S belong to the opposite class.
    """
    counts, means, scatter, seen, seen_positive = statistics
    label, other = (1, 0) if positive else (0, 1)
    counts[label] += 1
    for j in range(u.size):
        u[j] = -means[label, j]
    row_add(X, i, 1.0, u)
    add(1 / counts[label], u, means[label])
    for r in range(scatter.shape[1]):
        factor = np.float32(u[r] * (1 - 1 / counts[label]))
        for j in range(u.size):
            scatter[label, r, j] += factor * u[j]
    if counts[other] == 0:
        return False

    mean_score = dot(means[other], w)
    slope = row_dot(X, i, w) - mean_score - (1.0 if positive else -1.0)
    ridge, against = np.float32(l2), np.float32(slope)
    for j in range(g.size):
        g[j] = ridge * w[j] - against * means[other, j]
    row_add(X, i, slope, g)
    if scatter.size:
        for r in range(g.size):
            factor = np.float32(w[r] / counts[other])
            for j in range(g.size):
                g[j] += factor * scatter[other, r, j]
    else:
        for r in range(counts[0] + counts[1]):
            if seen_positive[r] != positive:
                row_add(seen, r, (row_dot(seen, r, w) - mean_score) / counts[other], g)
    return True
