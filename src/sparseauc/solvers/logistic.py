"""Plain l2-regularised logistic regression, as a control."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.problem import Problem


def logistic_weights(problem: Problem, l2: float, **options: Any) -> NDArray:
    """Minimise the mean logistic loss + (l2/2)‖w‖²."""
    narrow = problem.d <= 128
    model = LogisticRegression(
        solver="newton-cholesky" if narrow else "lbfgs", tol=1e-6, max_iter=300, **options
    )
    if "alpha" in model.get_params():  # it replaces C from scikit-learn 1.10
        model.set_params(alpha=l2 * problem.n)
    else:
        model.set_params(C=1 / (l2 * problem.n))
    X = problem.X.astype(np.float64) if narrow else problem.X
    return model.fit(X, problem.positive).coef_[0]


@dataclass(frozen=True)
class Logistic(Solver):
    """With an intercept and no class weights."""

    positive = ("l2",)

    l2: float = 1e-4

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        yield Fit(logistic_weights(problem, self.l2))
