"""VRSC-PG: Huo, Gu, Liu and Huang, "Accelerated Method for Stochastic Composition Optimization
with Nonsmooth Regularization" (2018)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import Fit
from sparseauc.solvers.composition import Composition, CompositionalSolver, soft_threshold
from sparseauc.solvers.loops.batches import all_scores
from sparseauc.solvers.loops.losses import pairwise_snapshot
from sparseauc.solvers.loops.projections import add, elastic_prox
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import pairwise_step


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    means: NDArray,
    weights: NDArray,
    snapshot: tuple,
    samples: NDArray,
    w: NDArray,
    eta: float,
    l1: float,
) -> None:
    """`samples[t]` is the batches A and I. With a linear score the Jacobian is constant, so the
    batch B that estimates it has no effect and is not drawn."""
    scores, _, gradient = snapshot
    size = samples.shape[2]
    drift, along_means, slopes = np.empty(2), np.empty(2), np.empty(size)
    for sample in samples:
        drift[:] = 0
        for j in sample[0]:
            label = 1 if positive[j] else 0
            drift[label] += weights[label] * (row_dot(X, j, w) - scores[j]) / size
        along_means[0] = 2 * (drift[0] - drift[1])
        along_means[1] = -along_means[0]
        for at, i in enumerate(sample[1]):
            label = 1 if positive[i] else 0
            slopes[at] = 2 * weights[label] * (row_dot(X, i, w) - scores[i] - drift[label]) / size
            along_means[label] -= slopes[at]
        for at, i in enumerate(sample[1]):
            row_add(X, i, -eta * slopes[at], w)
        for label in range(2):
            row_add(means, label, -eta * along_means[label], w)
        add(-eta, gradient, w)
        elastic_prox(w, eta * l1, 0.0)


@dataclass(frozen=True)
class VRSCPG(CompositionalSolver):
    """Variance-reduced stochastic compositional proximal gradient.

    The objective is::

        minimise  L(w) + l1·‖w‖₁

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. The method also takes any `Composition`, whose objective then replaces
    L.

    Each stage computes the exact gradient at a reference point. It then takes n/`batch` proximal
    steps, where n is the number of rows.

    Parameters
    ----------
    step : float, default=0.25
        The step size η. For AUC it is multiplied by p(1 - p), where p is the share of positives,
        and divided by the mean squared norm of the rows.
    stages : int, default=20
        The number of stages.
    batch : int, default=5
        The number of rows in each of a step's batches.
    l1 : float, default=1e-3
        The strength of the l1 penalty.

    References
    ----------
    Huo, Gu, Liu and Huang, "Accelerated Method for Stochastic Composition Optimization with
    Nonsmooth Regularization", AAAI 2018.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import VRSCPG, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = VRSCPG().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    budget = "stages"

    step: float = 0.25
    stages: int = 20
    batch: int = 5
    l1: float = 1e-3

    def compose(self, problem: Composition, rng: np.random.Generator) -> Iterator[Fit]:
        n, m = problem.n, max(1, problem.n // self.batch)
        calls = 2 * problem.n_inner + problem.n_outer + 6 * self.batch * m
        G, dG, dF, w = problem.G, problem.dG, problem.dF, problem.first_point()
        (for_jacobians,) = rng.spawn(1)  # so that the other batches are those of `iterate`
        for stage in range(1, self.stages + 1):
            reference, known = w, G(w)
            gradient = dG(w, dF(known))
            counts = [[problem.n_inner], [problem.n_outer]]
            for rows, outer in rng.integers(counts, size=(m, 2, self.batch)):
                more = for_jacobians.integers(problem.n_inner, size=self.batch)
                v = dF(known + G(w, rows) - G(reference, rows), outer)
                # The stored Jacobian is applied by a pullback over all rows, and never formed.
                change = dG(reference, v - dF(known, outer))
                change += dG(w, v, more) - dG(reference, v, more)
                w = soft_threshold(w - self.step * (gradient + change), self.step * self.l1)
            yield Fit(w.copy(), stage * (1 + 2 * m * self.batch / n), stage * calls)

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        n, m = problem.n, max(1, problem.n // self.batch)
        data = problem.rows, problem.positive, problem.class_means, problem.class_weights
        eta, w = pairwise_step(self.step, problem), np.zeros(problem.d, np.float32)
        for stage in range(1, self.stages + 1):
            samples = rng.integers(n, size=(m, 2, self.batch))
            snapshot = pairwise_snapshot(*data, w, all_scores(problem.rows, n, w))
            _steps(*data, snapshot, samples, w, eta, float(self.l1))
            yield Fit(
                w.copy(), stage * (1 + 2 * m * self.batch / n), stage * (3 * n + 6 * self.batch * m)
            )
