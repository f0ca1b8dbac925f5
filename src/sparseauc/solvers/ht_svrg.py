"""HT-SVRG: Shen and Li, "A Tight Bound of Hard Thresholding" (2018), on the logistic loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import Fit, Solver, support_size
from sparseauc.solvers.loops.batches import weighted_sum
from sparseauc.solvers.loops.losses import logistic_slope
from sparseauc.solvers.loops.prefetch import prefetch_ahead
from sparseauc.solvers.loops.projections import FIRST_CUT, add, clip_norm, keep_largest
from sparseauc.solvers.loops.support import (
    Panel,
    scores_at,
    support_of,
    support_scores,
    support_step,
    write_back,
)
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import logistic_step


@kernel
def _slopes(scores: NDArray, positive: NDArray, intercept: float) -> NDArray:
    slopes = np.empty(scores.size)
    for i in range(scores.size):
        slopes[i] = logistic_slope(scores[i] + intercept, positive[i])
    return slopes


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
    drift: NDArray,
    copy: tuple,
) -> tuple[float, int]:
    """Take `_steps` until the support outgrows the panel. Return the intercept and how many."""
    support = support_of(w, drift, copy)
    mean_slope, score, size, at = slopes.mean(), np.empty(1, np.float32), support.panel.shape[1], 0
    while at < samples.size and size <= support.most_slots:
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
    """Hard thresholding with stochastic variance-reduced gradients, on the logistic loss.

    The objective, with labels y = ±1 and an intercept b that is not returned, is::

        minimise  mean of log(1 + exp(-y·(w·x + b)))   subject to  ‖w‖₀ ≤ k  and  ‖w‖₂ ≤ radius

    A stage takes as many steps as there are rows, and ends on its last iterate.

    Parameters
    ----------
    k : int, optional
        The largest number of nonzero weights. By default a quarter of the features.
    step : float, default=1.0
        The step size. It is divided by one plus the mean squared norm of the rows.
    stages : int, default=20
        The number of stages.
    radius : float, default=inf
        The bound on the l2 norm of the weights.

    References
    ----------
    Shen and Li, "A Tight Bound of Hard Thresholding", JMLR 2018.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import HTSVRG, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = HTSVRG(k=2).fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> np.flatnonzero(fit.coef).tolist()
    [1, 4]
    """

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
        panel = Panel(X, k, 1) if Panel.pays(X, k) else None
        for stage in range(1, self.stages + 1):
            samples = rng.integers(problem.n, size=problem.n)
            copy = panel.follow(w) if panel else None
            slopes = _slopes(scores_at(X, problem.n, w, copy), problem.positive, intercept)
            drift = (etas[0] / problem.n * weighted_sum(X, slopes, problem.d)).astype(np.float32)
            data, done = (X, problem.positive, slopes), 0
            if copy:
                intercept, done = _steps_on_support(
                    *data, samples, w, intercept, etas, radius, drift, copy
                )
            intercept = _steps(*data, samples[done:], w, intercept, etas, radius, drift, k)
            yield Fit(w / np.float32(unit), 2.0 * stage)
