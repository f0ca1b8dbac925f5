"""Batch class-balanced univariate losses: Kotłowski, Dembczyński and Hüllermeier (2011)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg

from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.linalg.newton import weighted_scatter
from sparseauc.solvers.logistic import NARROW, balanced_shares, logistic_weights
from sparseauc.solvers.problem import Problem


@dataclass(frozen=True)
class BatchUniLog(Solver):
    """The class-balanced logistic loss, minimised to convergence.

    The objective is::

        minimise  weighted mean of log(1 + exp(-y·w·x)) + (l2/2)·‖w‖²

    The loss is class-balanced: the positives together carry half of it, and the negatives the other
    half. The labels y are ±1.

    Parameters
    ----------
    l2 : float, default=1e-3
        The strength of the l2 penalty.
    intercept : bool, default=False
        Whether to fit an unpenalised intercept. It affects the weights, but is not returned.

    References
    ----------
    Kotłowski, Dembczyński and Hüllermeier, "Bipartite Ranking through Minimization of Univariate
    Loss", ICML 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import BatchUniLog, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = BatchUniLog().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    positive = ("l2",)

    l2: float = 1e-3
    intercept: bool = False

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        yield Fit(logistic_weights(problem, self.l2, balanced_shares(problem), self.intercept))


@dataclass(frozen=True)
class BatchUniSqu(BatchUniLog):
    """The class-balanced square loss, minimised by solving one linear system.

    The objective is::

        minimise  weighted mean of (1 - y·w·x)²/2 + (l2/2)·‖w‖²

    The loss is class-balanced: the positives together carry half of it, and the negatives the other
    half. The labels y are ±1.

    Parameters
    ----------
    l2 : float, default=1e-3
        The strength of the l2 penalty.
    intercept : bool, default=False
        Whether to fit an unpenalised intercept. It affects the weights, but is not returned.

    References
    ----------
    Kotłowski, Dembczyński and Hüllermeier, "Bipartite Ranking through Minimization of Univariate
    Loss", ICML 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import BatchUniSqu, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = BatchUniSqu().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        X, shares, d = problem.X.astype(np.float64), balanced_shares(problem), problem.d
        # The labels' weighted mean is zero, so an intercept only centres the rows.
        target = np.where(problem.positive, shares, -shares) @ X
        if d <= NARROW:
            mean, scatter = weighted_scatter(X, shares)
            scatter += self.l2 * np.eye(d) + (0 if self.intercept else np.outer(mean, mean))
            yield Fit(np.linalg.solve(scatter, target))
            return

        def product(w: NDArray) -> NDArray:
            scores = X @ w
            if self.intercept:
                scores = scores - shares @ scores
            return (shares * scores) @ X + self.l2 * w

        yield Fit(cg(LinearOperator((d, d), product, dtype=float), target, rtol=1e-8)[0])
