"""SVM-perf for the ROC area: Joachims, "A Support Vector Method for Multivariate Performance
Measures" (2005), by cutting planes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add
from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.problem import Problem, linear_scores


@kernel
def _weighted_sum(X: Rows, factors: NDArray, out: NDArray) -> None:
    for i in range(factors.size):
        row_add(X, i, factors[i], out)


def most_violated_plane(problem: Problem, w: NDArray) -> tuple[NDArray, float]:
    """(g, l) such that the mean pairwise hinge is l - g·w at w, and no less anywhere else."""
    scores, positive = linear_scores(problem.X, w), problem.positive
    high, low = scores[positive], scores[~positive] + 1
    violations = np.empty(problem.n)
    violations[positive] = low.size - np.searchsorted(np.sort(low), high, side="right")
    violations[~positive] = -np.searchsorted(np.sort(high), low, side="left")
    normal, pairs = np.zeros(problem.d), high.size * low.size
    _weighted_sum(problem.rows, violations, normal)
    return normal / pairs, violations[positive].sum() / pairs


@kernel
def _solve_dual(gram: NDArray, gains: NDArray, weights: NDArray, tolerance: float) -> None:
    """Move weight from the worst used plane to the best until their gains l - Ka agree."""
    for _ in range(20_000):
        best = worst = int(np.argmax(gains))
        for c in range(gains.size):
            if weights[c] > 0 and gains[c] < gains[worst]:
                worst = c
        advantage = gains[best] - gains[worst]
        if advantage < tolerance:
            return
        curvature = max(gram[best, best] + gram[worst, worst] - 2 * gram[best, worst], 1e-12)
        moved = min(weights[worst], advantage / curvature)
        weights[best] += moved
        weights[worst] -= moved
        for c in range(gains.size):
            gains[c] -= moved * (gram[best, c] - gram[worst, c])


@dataclass(frozen=True)
class SVMPerf(Solver):
    """A linear SVM for the area under the ROC curve, solved by cutting planes.

    The objective, over all pairs of a positive row x⁺ and a negative row x⁻, is::

        minimise  ‖w‖²/2 + cost · mean of max(0, 1 - w·x⁺ + w·x⁻)

    Parameters
    ----------
    cost : float, default=100.0
        The weight C of the loss. It is 100 times the parameter `c` of the original SVM-perf
        program.
    tolerance : float, default=1e-3
        Stop when the duality gap is below `cost` times this.
    rounds : int, default=300
        The largest number of cutting planes.

    References
    ----------
    Joachims, "A Support Vector Method for Multivariate Performance Measures", ICML 2005.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import SVMPerf, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = SVMPerf().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    positive = (*Solver.positive, "tolerance")

    cost: float = 100.0
    tolerance: float = 1e-3
    rounds: int = 300

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        size = self.rounds + 1  # plane 0 is g = 0, l = 0 and holds the unused weight
        normals, offsets = np.zeros((size, problem.d)), np.zeros(size)
        gram, weights = np.zeros((size, size)), np.zeros(size)
        weights[0] = self.cost
        w = best = np.zeros(problem.d)
        lowest = np.inf
        for new in range(1, size):
            normals[new], offsets[new] = most_violated_plane(problem, w)
            primal = w @ w / 2 + self.cost * (offsets[new] - normals[new] @ w)
            if primal < lowest:  # the primal value is not monotone
                best, lowest = w, primal
            if primal - (weights @ offsets - w @ w / 2) <= self.cost * self.tolerance:
                break
            used = slice(new + 1)
            gram[new, used] = gram[used, new] = normals[used] @ normals[new]
            _solve_dual(gram, offsets[used] - normals[used] @ w, weights[used], self.tolerance / 10)
            w = weights[used] @ normals[used]
        yield Fit(best, new)
