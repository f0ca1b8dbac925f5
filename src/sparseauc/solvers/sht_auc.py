"""SHT-AUC: Yang, Zhou, Lei and Ying, "Stochastic Hard Thresholding Algorithms for AUC
Maximization" (2020)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import Fit, support_size
from sparseauc.solvers.blocks import BlockSolver
from sparseauc.solvers.loops.projections import FIRST_CUT, add, dot, keep_largest
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import pairwise_step


@kernel
def _pass(
    X: Rows,
    positive: NDArray,
    means: NDArray,
    weights: NDArray,
    draw: tuple,
    w: NDArray,
    eta: float,
    k: int,
) -> None:
    order, bounds, drawn = draw
    gradient, mean_scores, along_means, cut = np.empty_like(w), np.empty(2), np.empty(2), FIRST_CUT
    for block in drawn:
        gradient[:] = 0
        mean_scores[0], mean_scores[1] = dot(means[0], w), dot(means[1], w)
        along_means[1] = 2 * (mean_scores[1] - mean_scores[0] - 1)
        along_means[0] = -along_means[1]
        size = bounds[block + 1] - bounds[block]
        for i in order[bounds[block] : bounds[block + 1]]:
            label = 1 if positive[i] else 0
            slope = 2 * weights[label] * (row_dot(X, i, w) - mean_scores[label]) / size
            row_add(X, i, slope, gradient)
            along_means[label] -= slope
        add(along_means[0], means[0], gradient)
        add(along_means[1], means[1], gradient)
        add(-eta, gradient, w)
        cut = keep_largest(w, k, cut)


@dataclass(frozen=True)
class SHTAUC(BlockSolver):
    """Stochastic hard thresholding for AUC maximisation.

    The objective is::

        minimise  L(w)   subject to  ‖w‖₀ ≤ k

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. With the class means known, L is a mean over single rows. The rows are
    cut into blocks once. Each step follows the gradient of a random block, and then keeps the `k`
    largest weights.

    Parameters
    ----------
    k : int, optional
        The largest number of nonzero weights. By default a quarter of the features.
    step : float, default=0.5
        The step size. It is multiplied by p(1 - p), where p is the share of positives, and divided
        by the mean squared norm of the rows.
    passes : int, default=15
        The number of passes over the rows.
    block : int, default=50
        The number of rows in a block.
    blocks : int, optional
        The number of blocks. If it is given, `block` is ignored.

    References
    ----------
    Yang, Zhou, Lei and Ying, "Stochastic Hard Thresholding Algorithms for AUC Maximization", 2020.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import SHTAUC, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = SHTAUC(k=2).fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> np.flatnonzero(fit.coef).tolist()
    [1, 4]
    """

    step: float = 0.5

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        k, eta = support_size(self.k, problem.d), pairwise_step(self.step, problem)
        data = problem.rows, problem.positive, problem.class_means, problem.class_weights
        w = np.zeros(problem.d, np.float32)
        for done, (order, bounds, drawn) in enumerate(self._draws(problem.n, rng)):
            steps = 0
            for part in np.array_split(drawn, min(parts, drawn.size)):
                _pass(*data, (order, bounds, part), w, eta, k)
                steps += part.size
                yield Fit(w.copy(), done + steps / drawn.size)
