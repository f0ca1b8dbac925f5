"""Batch class-balanced univariate losses: Kotłowski, Dembczyński and Hüllermeier (2011)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge

from sparseauc.solvers.base import (
    Fit,
    Solver,
)
from sparseauc.solvers.logistic import logistic_weights
from sparseauc.solvers.problem import Problem


@dataclass(frozen=True)
class BatchUniLog(Solver):
    """The minimiser of the class-balanced logistic loss + (l2/2)‖w‖²."""

    positive = ("l2",)

    l2: float = 1e-3
    intercept: bool = False

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        yield Fit(
            logistic_weights(
                problem, self.l2, class_weight="balanced", fit_intercept=self.intercept
            )
        )


@dataclass(frozen=True)
class BatchUniSqu(BatchUniLog):
    """The same for the loss (1 - y·w·x)²/2."""

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        weights = problem.class_weights[problem.positive.astype(int)] / 2
        model = Ridge(alpha=self.l2 * problem.n, fit_intercept=self.intercept, tol=1e-8)
        model.fit(problem.X.astype(np.float64), np.where(problem.positive, 1.0, -1.0), weights)
        yield Fit(model.coef_)
