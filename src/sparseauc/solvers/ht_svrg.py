"""HT-SVRG: Shen and Li, "A Tight Bound of Hard Thresholding" (2018), on the logistic loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.losses import (
    accumulate,
    logistic_slope,
)
from sparseauc.kernels.prefetch import prefetch_ahead
from sparseauc.kernels.projections import (
    FIRST_CUT,
    add,
    clip_norm,
    keep_largest,
)
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import (
    Fit,
    Solver,
    support_size,
)
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import logistic_step


@kernel
def _stage(
    X: Rows,
    positive: NDArray,
    samples: NDArray,
    w: NDArray,
    intercept: float,
    eta: float,
    k: int,
    radius: float,
) -> float:
    n = positive.size
    slopes, total, partial = np.empty(n), np.zeros(w.size), np.zeros_like(w)
    for i in range(n):
        slopes[i] = logistic_slope(row_dot(X, i, w) + intercept, positive[i])
        accumulate(X, i, n, slopes[i] / n, partial, total)
    gradient, mean_slope, cut = total.astype(np.float32), slopes.mean(), FIRST_CUT
    for at in range(samples.size):
        prefetch_ahead(X, samples, at)
        i = samples[at]
        change = logistic_slope(row_dot(X, i, w) + intercept, positive[i]) - slopes[i]
        row_add(X, i, -eta * change, w)
        add(-eta, gradient, w)
        intercept -= eta * (change + mean_slope)
        cut = keep_largest(w, k, cut)
        clip_norm(w, radius)
    return intercept


@dataclass(frozen=True)
class HTSVRG(Solver):
    """Stages of n steps, each keeping its last iterate. The intercept does not count in k."""

    budget = "stages"

    k: int | None = None
    step: float = 1.0
    stages: int = 20
    radius: float = np.inf

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        k, eta = support_size(self.k, problem.d), logistic_step(self.step, problem)
        w, intercept = np.zeros(problem.d, np.float32), 0.0
        for stage in range(1, self.stages + 1):
            samples = rng.integers(problem.n, size=problem.n)
            intercept = _stage(
                problem.rows, problem.positive, samples, w, intercept, eta, k, float(self.radius)
            )
            yield Fit(w.copy(), 2.0 * stage)
