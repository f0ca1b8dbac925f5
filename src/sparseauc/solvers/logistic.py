"""l2-regularised logistic regression, plain and class-balanced, as controls."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.linalg.newton import fit_logistic, log_loss
from sparseauc.solvers.problem import Problem

NARROW = 128  # features; up to here, forming the Hessian is the faster way


def balanced_shares(problem: Problem) -> NDArray:
    """Each row's share of a loss of which each class carries half."""
    return problem.class_weights[problem.positive.astype(int)] / (2 * problem.n)


def logistic_weights(problem: Problem, l2: float, shares: NDArray, intercept: bool) -> NDArray:
    """Minimise Σ share·logistic loss + (l2/2)‖w‖², by Newton's method or by L-BFGS."""
    X, y = problem.X, problem.positive.astype(np.float64)
    if problem.d <= NARROW:
        zero = np.zeros(problem.d), 0.0
        return fit_logistic(X.astype(np.float64), y, shares, l2, zero, None, intercept)[0]
    from scipy.optimize import minimize

    def objective(point: NDArray) -> tuple[float, NDArray]:
        w, scores = point[1:], X @ point[1:].astype(np.float32) + point[:1]
        errors = shares * (expit(scores) - y)
        intercept_slope = errors.sum() if intercept else 0.0
        gradient = np.r_[intercept_slope, errors.astype(np.float32) @ X + l2 * w]
        return log_loss(scores, y, shares) + l2 / 2 * w @ w, gradient

    options = {"maxiter": 300, "gtol": 1e-6, "ftol": 1e-14}
    start = np.zeros(1 + problem.d)
    return minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x[1:]


@dataclass(frozen=True)
class Logistic(Solver):
    """Logistic regression with an l2 penalty, as a control.

    The objective, with labels y = ±1 and an intercept b that is not returned, is::

        minimise  mean of log(1 + exp(-y·(w·x + b))) + (l2/2)·‖w‖²

    Parameters
    ----------
    l2 : float, default=1e-4
        The strength of the l2 penalty.

    References
    ----------
    Zhou and Skiena, "Does It Pay to Optimize AUC?", arXiv 2306.01528, for the comparison with AUC
    solvers.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import Logistic, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = Logistic().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    positive = ("l2",)

    l2: float = 1e-4

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        yield Fit(logistic_weights(problem, self.l2, np.full(problem.n, 1 / problem.n), True))


@dataclass(frozen=True)
class BalancedLogistic(Logistic):
    """`Logistic` with the two classes weighted equally.

    The objective, with an intercept b that is not returned, is::

        minimise  weighted mean of log(1 + exp(-y·(w·x + b))) + (l2/2)·‖w‖²

    The loss is class-balanced: the positives together carry half of it, and the negatives the other
    half. The labels y are ±1.

    Parameters
    ----------
    l2 : float, default=1e-4
        The strength of the l2 penalty.

    References
    ----------
    Zhou and Skiena, "Does It Pay to Optimize AUC?", arXiv 2306.01528, for the comparison with AUC
    solvers.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import BalancedLogistic, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = BalancedLogistic().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        yield Fit(logistic_weights(problem, self.l2, balanced_shares(problem), True))
