"""SOLAM: Ying, Wen and Lyu, "Stochastic Online AUC Maximization" (2016)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import State, StreamingSolver
from sparseauc.solvers.loops.losses import saddle_gradients
from sparseauc.solvers.loops.prefetch import prefetch_ahead
from sparseauc.solvers.loops.projections import clip, clip_norm, scale
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import row_step


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    order: NDArray,
    w: NDArray,
    average: NDArray,
    scalars: NDArray,
    xi: float,
    radius: float,
    bound: float,
    l2: float,
) -> None:
    t, positives, a, b, alpha, step_sum = scalars
    for at in range(order.size):
        prefetch_ahead(X, order, at)
        i = order[at]
        t += 1
        positives += positive[i]
        gamma = xi / np.sqrt(t)
        slope, g_a, g_b, g_alpha = saddle_gradients(
            row_dot(X, i, w), positive[i], positives / t, a, b, alpha
        )
        step_sum += gamma
        share = gamma / step_sum
        for j in range(w.size):
            average[j] += share * (w[j] - average[j])
        if l2:
            scale(w, 1 - gamma * l2)
        row_add(X, i, -gamma * slope, w)
        clip_norm(w, radius)
        a, b = clip(a - gamma * g_a, bound), clip(b - gamma * g_b, bound)
        alpha = clip(alpha + gamma * g_alpha, 2 * bound)
    scalars[:] = t, positives, a, b, alpha, step_sum


@dataclass(frozen=True)
class SOLAM(StreamingSolver):
    """Primal-dual steps ξ/√t on the saddle form, from zero; returns the weighted average."""

    passes: int = 15
    step: float = 1.0
    radius: float = 10.0
    l2: float = 0.0  # the VRSPAM paper's variant

    def start(self, problem: Problem, seed: int) -> State:
        X = problem.X
        squares = X.multiply(X).sum(axis=1) if problem.is_sparse else np.einsum("ij,ij->i", X, X)
        return {
            "w": np.zeros(problem.d, np.float32),
            "average": np.zeros(problem.d),
            "scalars": np.zeros(6),
            "scale": np.array([row_step(self.step, problem), np.sqrt(squares.max())]),
        }

    def update(self, state: State, problem: Problem, order: NDArray[np.int64]) -> None:
        xi, largest_norm = state["scale"]
        arrays = state["w"], state["average"], state["scalars"]
        bounds = float(self.radius), self.radius * largest_norm
        _steps(problem.rows, problem.positive, order, *arrays, xi, *bounds, float(self.l2))

    def weights(self, state: State) -> NDArray:
        return state["average"].copy()
