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
    """The minimiser of the class-balanced logistic loss + (l2/2)‖w‖²."""

    positive = ("l2",)

    l2: float = 1e-3
    intercept: bool = False

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        yield Fit(logistic_weights(problem, self.l2, balanced_shares(problem), self.intercept))


@dataclass(frozen=True)
class BatchUniSqu(BatchUniLog):
    """The same for the loss (1 - y·w·x)²/2."""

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
            return (shares * (scores - self.intercept * (shares @ scores))) @ X + self.l2 * w

        yield Fit(cg(LinearOperator((d, d), product, dtype=float), target, rtol=1e-8)[0])
