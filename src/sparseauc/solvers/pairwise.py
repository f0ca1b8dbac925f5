"""The exact minimiser of the pairwise square loss, as a control."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg

from sparseauc.moments import class_moments
from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.problem import Problem

_WIDEST_MATRIX = 512  # features; beyond it, products with the rows are the faster way


def _from_moments(problem: Problem, ridge: float) -> NDArray:
    moments = class_moments(problem.X.astype(np.float64), problem.positive, n_jobs=1)
    delta = moments.delta
    curvature = np.tensordot(1 / moments.counts, moments.scatters, 1) + np.outer(delta, delta)
    return np.linalg.solve(curvature + ridge * np.eye(problem.d), delta)


def _from_products(problem: Problem, ridge: float) -> NDArray[np.float64]:
    X, labels = problem.X.astype(np.float64), problem.positive.astype(np.intp)
    shares = problem.class_weights[labels] / problem.n
    delta = np.where(problem.positive, shares, -shares) @ X

    def product(w: NDArray) -> NDArray:
        scores = X @ w
        centred = scores - np.bincount(labels, shares * scores)[labels]
        return (shares * centred) @ X + (delta @ w) * delta + ridge * w

    return cg(LinearOperator((problem.d, problem.d), product, dtype=float), delta, rtol=1e-8)[0]


@dataclass(frozen=True)
class ExactPairwise(Solver):
    """The exact minimiser of the pairwise square loss, as a control.

    The objective is::

        minimise  L(w) + (l2/2)·‖w‖²

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. It is quadratic, so one linear system gives the solution that the
    stochastic solvers of L approach.

    Parameters
    ----------
    l2 : float, default=1e-3
        The strength of the l2 penalty.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import ExactPairwise, Problem
    >>> ExactPairwise(l2=2).fit(Problem(np.array([[0.0], [1.0]]), [0, 1])).coef
    array([0.5])
    """

    positive = ("l2",)

    l2: float = 1e-3

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        solve = _from_moments if problem.d <= _WIDEST_MATRIX else _from_products
        yield Fit(solve(problem, self.l2 / 2))
