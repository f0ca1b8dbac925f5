"""HSG-HT: Zhou, Yuan and Feng (2018), in the form that the SHT-AUC paper compares with."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparseauc.core.errors import InputError
from sparseauc.solvers.base import Fit, Solver, support_size
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import logistic_step
from sparseauc.solvers.stoiht import logistic_pass


@dataclass(frozen=True)
class HSGHT(Solver):
    """Hybrid stochastic gradient hard thresholding: the step of `StoIHT` on growing batches.

    The objective, with labels y = ±1 and an intercept b that is not returned, is::

        minimise  mean of log(1 + exp(-y·(w·x + b)))   subject to  ‖w‖₀ ≤ k

    This is the form that the SHT-AUC paper compares with: batches are consecutive rows, and their
    size starts again in each pass.

    Parameters
    ----------
    k : int, optional
        The largest number of nonzero weights. By default a quarter of the features.
    step : float, default=1.0
        The step size. It is divided by one plus the mean squared norm of the rows.
    passes : int, default=15
        The number of passes over the rows.
    first_batch : int, default=10
        The number of rows, τ, in the first batch of a pass.
    growth : float, default=1.033
        The factor ζ, at least 1, by which each batch is larger than the one before.

    References
    ----------
    Zhou, Yuan and Feng, "Efficient Stochastic Gradient Hard Thresholding", NeurIPS 2018.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import HSGHT, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = HSGHT(k=2).fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> np.flatnonzero(fit.coef).tolist()
    [1, 4]
    """

    budget = "passes"

    k: int | None = None
    step: float = 1.0
    passes: int = 15
    first_batch: int = 10
    growth: float = 1.033

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.growth < 1:
            raise InputError(f"HSGHT: `growth` must be at least 1; got {self.growth}.")

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        k, eta = support_size(self.k, problem.d), logistic_step(self.step, problem)
        bounds = [0]
        while bounds[-1] < problem.n:
            size = int(self.first_batch * self.growth ** (len(bounds) - 1))
            bounds.append(min(bounds[-1] + size, problem.n))
        draw = rng.permutation(problem.n), np.array(bounds), np.arange(len(bounds) - 1)
        w, intercept = np.zeros(problem.d, np.float32), np.zeros(1)
        for done in range(1, self.passes + 1):
            logistic_pass(problem.rows, problem.positive, draw, w, intercept, eta, k)
            yield Fit(w.copy(), done)
