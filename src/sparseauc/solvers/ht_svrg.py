"""HT-SVRG: Shen and Li, "A Tight Bound of Hard Thresholding" (2018), on the logistic loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import Fit, Solver, support_size
from sparseauc.solvers.loops.batches import GROUP, accumulate_group, batch_scores, sweep_order
from sparseauc.solvers.loops.losses import logistic_slope
from sparseauc.solvers.loops.prefetch import prefetch_ahead
from sparseauc.solvers.loops.projections import FIRST_CUT, add, clip_norm, keep_largest
from sparseauc.solvers.loops.support import (
    Panel,
    Support,
    is_crowded,
    support_scores,
    support_step,
    write_back,
)
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import logistic_step

_PARTS = 2  # of a stage; the panel catches up with the support before each


@kernel
def _snapshot(X: Rows, positive: NDArray, w: NDArray, intercept: float) -> tuple[NDArray, NDArray]:
    """Each row's slope, and the full gradient."""
    n = positive.size
    slopes, total, partial = np.empty(n), np.zeros(w.size), np.zeros_like(w)
    order, factors = sweep_order(n), np.empty(GROUP, np.float32)
    for at in range(0, n, GROUP):
        batch_scores(X, order[at : at + GROUP], w, factors)
        for place in range(min(GROUP, n - at)):
            i = order[at + place]
            slopes[i] = logistic_slope(factors[place] + intercept, positive[i])
            factors[place] = slopes[i] / n
        accumulate_group(X, order, at, factors, partial, total)
    return slopes, total.astype(np.float32)


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    slopes: NDArray,
    samples: NDArray,
    w: NDArray,
    intercept: float,
    etas: tuple[float, float],
    radius: float,
    drift: NDArray,
    k: int,
) -> float:
    """A step per sample, with `etas` for the weights and the intercept, which is returned."""
    mean_slope, cut = slopes.mean(), FIRST_CUT
    for at in range(samples.size):
        prefetch_ahead(X, samples, at)
        i = samples[at]
        change = logistic_slope(row_dot(X, i, w) + intercept, positive[i]) - slopes[i]
        row_add(X, i, -etas[0] * change, w)
        add(-1.0, drift, w)
        intercept -= etas[1] * (change + mean_slope)
        cut = keep_largest(w, k, cut)
        clip_norm(w, radius)
    return intercept


@kernel
def _steps_on_support(
    X: NDArray,
    positive: NDArray,
    slopes: NDArray,
    samples: NDArray,
    w: NDArray,
    intercept: float,
    etas: tuple[float, float],
    radius: float,
    support: Support,
) -> tuple[float, int]:
    """`_steps` for as long as the panel serves. Also returns the steps taken."""
    mean_slope, score, size, at = slopes.mean(), np.empty(1, np.float32), support.panel.shape[1], 0
    while at < samples.size and not is_crowded(X, support, size):
        i, ahead = samples[at], min(at + 1, samples.size - 1)
        support_scores(X, support, size, samples[at : at + 1], samples[ahead:], score)
        change = logistic_slope(score[0] + intercept, positive[i]) - slopes[i]
        size = support_step(X, support, size, i, etas[0] * change, i, 0.0, radius)
        intercept -= etas[1] * (change + mean_slope)
        at += 1
    write_back(support, size, w)
    return intercept, at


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
        X, unit = problem.stored
        # `w` weighs the stored values, which are the features over `unit`.
        w, intercept = np.zeros(problem.d, np.float32), 0.0
        etas, radius = (eta * unit**2, eta), self.radius * unit
        panel = Panel(X, k) if Panel.pays(X, k) else None
        for stage in range(1, self.stages + 1):
            samples = rng.integers(problem.n, size=problem.n)
            slopes, gradient = _snapshot(X, problem.positive, w, intercept)
            data, drift = (X, problem.positive, slopes), np.float32(etas[0]) * gradient
            for part in np.array_split(samples, _PARTS):
                done = 0
                if panel and (support := panel.support(w, drift)):
                    intercept, done = _steps_on_support(
                        *data, part, w, intercept, etas, radius, support
                    )
                intercept = _steps(*data, part[done:], w, intercept, etas, radius, drift, k)
            yield Fit(w / np.float32(unit), 2.0 * stage)
