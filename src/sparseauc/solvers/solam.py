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
    """Stochastic online AUC maximisation, by primal-dual steps on a saddle-point problem.

    The problem is equivalent to::

        minimise  p(1 - p)·L(w) + (l2/2)·‖w‖²   subject to  ‖w‖₂ ≤ radius

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. p is the share of positive rows. The run starts from zero, and returns
    the mean of the iterates weighted by their step sizes.

    Parameters
    ----------
    passes : int, default=15
        The number of passes over the rows.
    step : float, default=1.0
        The ξ of the step sizes ξ/√t. It is divided by the mean squared norm of the rows.
    radius : float, default=10.0
        The bound R on the l2 norm of the weights.
    l2 : float, default=0.0
        The strength of the l2 penalty. The original method has none; the VRSPAM paper adds it.

    References
    ----------
    Ying, Wen and Lyu, "Stochastic Online AUC Maximization", NeurIPS 2016.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import SOLAM, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = SOLAM().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    passes: int = 15
    step: float = 1.0
    radius: float = 10.0
    l2: float = 0.0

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
