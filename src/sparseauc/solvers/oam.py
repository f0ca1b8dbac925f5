"""OAM: Zhao, Hoi, Jin and Yang, "Online AUC Maximization" (2011)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, as_rows, row_add, row_dot
from sparseauc.solvers.base import State, StreamingSolver
from sparseauc.solvers.problem import Problem, as_matrix


@kernel
def _steps(
    pool: Rows,
    first: int,
    positive: NDArray,
    draws: NDArray,
    slots: NDArray,
    counts: NDArray,
    w: NDArray,
    cost: float,
    sequential: bool,
) -> None:
    """`pool` is the buffered rows and then, from `first`, the stream. `slots` point into it."""
    capacity = slots.shape[1]
    x, squares, violated = (
        np.zeros_like(w),
        np.empty(first + positive.size),
        np.empty(capacity, np.int64),
    )
    for i in range(squares.size):
        row_add(pool, i, 1.0, x)
        squares[i] = row_dot(pool, i, x)
        if i >= first:
            label, y = (1, 1.0) if positive[i - first] else (0, -1.0)
            counts[label] += 1
            slot = (
                counts[label] - 1
                if counts[label] <= capacity
                else int(draws[i - first] * counts[label])
            )
            if slot < capacity:
                slots[label, slot] = i
            half_cost = cost * max(1.0, counts[1 - label] / capacity) / 2
            score, n_violated = row_dot(pool, i, w), 0
            for j in slots[1 - label, : min(counts[1 - label], capacity)]:
                loss = 1 - y * (score - row_dot(pool, j, w))
                if not sequential and loss >= 0:
                    violated[n_violated] = j
                    n_violated += 1
                elif sequential and loss > 0:
                    distance = squares[i] + squares[j] - 2 * row_dot(pool, j, x)
                    if distance > 1e-7 * squares[i]:  # equal rows with opposite labels give u = 0
                        move = y * min(half_cost, loss / distance)
                        row_add(pool, i, move, w)
                        row_add(pool, j, -move, w)
                        score = row_dot(pool, i, w)
            for j in violated[:n_violated]:
                row_add(pool, j, -y * half_cost, w)
            row_add(pool, i, y * half_cost * n_violated, w)
        row_add(pool, i, -1.0, x)


@dataclass(frozen=True)
class OAMSeq(StreamingSolver):
    """Online AUC maximisation with sequential updates.

    The objective, over all pairs of a positive row x⁺ and a negative row x⁻, is::

        minimise  ‖w‖²/2 + cost · sum of max(0, 1 - w·x⁺ + w·x⁻)

    A random sample of each class, its buffer, stands in for the past rows. A new row takes one
    passive-aggressive step against each row in the other class's buffer.

    Parameters
    ----------
    passes : int, default=1
        The number of passes over the rows.
    cost : float, default=0.01
        The weight C of the loss.
    buffer : int, default=100
        The number of rows kept of each class.

    References
    ----------
    Zhao, Hoi, Jin and Yang, "Online AUC Maximization", ICML 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import OAMSeq, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = OAMSeq().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    sequential: ClassVar[bool] = True

    cost: float = 0.01
    buffer: int = 100

    def start(self, problem: Problem, seed: int) -> State:
        return {
            "w": np.zeros(problem.d, np.float32),
            "seed": np.array([seed]),
            "counts": np.zeros(2, np.int64),
            "slots": np.full((2, self.buffer), -1),
            "data": np.zeros(0, np.float32),
            "indices": np.zeros(0, np.int32),
            "indptr": np.zeros(1, np.int32),
        }

    def update(self, state: State, problem: Problem, order: NDArray[np.int64]) -> None:
        first, slots, counts = state["indptr"].size - 1, state["slots"], state["counts"]
        kept = csr_array((state["data"], state["indices"], state["indptr"]), (first, problem.d))
        new = problem.X[order]
        pool = as_matrix(
            vstack([kept, new]) if problem.is_sparse else np.vstack([kept.toarray(), new])
        )
        # Row t always gets draw t, however the stream is cut into chunks.
        bits = np.random.PCG64(int(state["seed"][0])).advance(int(counts.sum()))
        stream = (
            as_rows(pool),
            first,
            problem.positive[order],
            np.random.Generator(bits).random(order.size),
        )
        _steps(*stream, slots, counts, state["w"], float(self.cost), self.sequential)
        filled = slots >= 0
        kept = csr_array(pool[slots[filled]])
        slots[filled] = np.arange(kept.shape[0])
        state.update(data=kept.data, indices=kept.indices, indptr=kept.indptr)


@dataclass(frozen=True)
class OAMGra(OAMSeq):
    """Online AUC maximisation with gradient updates.

    The objective, over all pairs of a positive row x⁺ and a negative row x⁻, is::

        minimise  ‖w‖²/2 + cost · sum of max(0, 1 - w·x⁺ + w·x⁻)

    A random sample of each class, its buffer, stands in for the past rows. A new row takes one
    gradient step on its loss summed over the other class's buffer.

    Parameters
    ----------
    passes : int, default=1
        The number of passes over the rows.
    cost : float, default=0.01
        The weight C of the loss.
    buffer : int, default=100
        The number of rows kept of each class.

    References
    ----------
    Zhao, Hoi, Jin and Yang, "Online AUC Maximization", ICML 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import OAMGra, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = OAMGra().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    sequential = False
