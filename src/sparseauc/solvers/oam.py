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
            own, y = (1, 1.0) if positive[i - first] else (0, -1.0)
            counts[own] += 1
            slot = (
                counts[own] - 1 if counts[own] <= capacity else int(draws[i - first] * counts[own])
            )
            if slot < capacity:
                slots[own, slot] = i
            half_cost = cost * max(1.0, counts[1 - own] / capacity) / 2
            score, n_violated = row_dot(pool, i, w), 0
            for j in slots[1 - own, : min(counts[1 - own], capacity)]:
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
    """A passive-aggressive step for each row in a reservoir of the other class."""

    sequential: ClassVar[bool] = True

    cost: float = 0.01  # C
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
    """One gradient step on the hinge loss summed over the reservoir."""

    sequential = False
