"""Plain l2-regularised logistic regression, as a control."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from sparseauc.solvers.base import (
    Fit,
    Solver,
)
from sparseauc.solvers.problem import Problem


def logistic_weights(problem: Problem, l2: float, **options: Any) -> NDArray:
    """Minimise the mean logistic loss + (l2/2)‖w‖²."""
    narrow = problem.d <= 128
    model = LogisticRegression(
        C=1 / (l2 * problem.n),
        solver="newton-cholesky" if narrow else "lbfgs",
        tol=1e-6,
        max_iter=300,
        **options,
    )
    X = problem.X.astype(np.float64) if narrow else problem.X
    return model.fit(X, problem.positive).coef_[0]


@dataclass(frozen=True)
class Logistic(Solver):
    """With an intercept and no class weights."""

    positive = ("l2",)

    l2: float = 1e-4

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        yield Fit(logistic_weights(problem, self.l2))
