"""ASC-PG: Wang, Liu and Fang, "Accelerating Stochastic Composition Optimization" (2017)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import Fit
from sparseauc.solvers.composition import Composition, CompositionalSolver, soft_threshold
from sparseauc.solvers.loops.projections import elastic_prox
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import pairwise_step


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    weights: NDArray,
    samples: NDArray,
    t: int,
    w: NDArray,
    mean_scores: NDArray,
    eta: float,
    l1: float,
) -> None:
    """The first block of G is w itself, and its running estimate always equals w."""
    for sample in samples:
        i, j, probe = sample[0], sample[1], sample[2]
        t += 1
        beta = 1 / np.sqrt(t)
        class_i, class_j = (1 if positive[i] else 0), (1 if positive[j] else 0)
        e = 2 * weights[class_i] * (row_dot(X, i, w) - mean_scores[class_i])
        q = 2 * (1 + mean_scores[0] - mean_scores[1])
        along_j = -weights[class_j] * ((q if class_j else -q) + (e if class_i == class_j else 0.0))
        before = row_dot(X, probe, w)
        row_add(X, i, -eta * beta * e, w)
        row_add(X, j, -eta * beta * along_j, w)
        elastic_prox(w, eta * beta * l1, 0.0)
        extrapolated = before + (row_dot(X, probe, w) - before) / beta
        class_probe = 1 if positive[probe] else 0
        mean_scores *= 1 - beta
        mean_scores[class_probe] += beta * weights[class_probe] * extrapolated


@dataclass(frozen=True)
class ASCPG(CompositionalSolver):
    """Accelerated stochastic compositional proximal gradient.

    The objective is::

        minimise  L(w) + l1·‖w‖₁

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. The method also takes any `Composition`, whose objective then replaces
    L.

    Step t has the size η/√t, and updates a running estimate of the inner means at the rate 1/√t.
    The paper allows other powers of t.

    Parameters
    ----------
    step : float, default=0.5
        The step size η. For AUC it is multiplied by p(1 - p), where p is the share of positives,
        and divided by the mean squared norm of the rows.
    passes : int, default=15
        The number of passes over the rows.
    l1 : float, default=1e-3
        The strength of the l1 penalty.

    References
    ----------
    Wang, Liu and Fang, "Accelerating Stochastic Composition Optimization", JMLR 2017.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import ASCPG, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = ASCPG().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    budget = "passes"

    step: float = 0.5
    passes: int = 15
    l1: float = 1e-3

    def compose(self, problem: Composition, rng: np.random.Generator) -> Iterator[Fit]:
        n, t, w = problem.n, 0, problem.first_point()
        estimate, counts = problem.G(w), [problem.n_outer, problem.n_inner, problem.n_inner]
        for _ in range(self.passes):
            for i, j, probe in rng.integers(counts, size=(n, 3))[:, :, None]:
                t += 1
                beta, before = t**-0.5, w
                eta = self.step * beta
                gradient = problem.dG(w, problem.dF(estimate, i), j)
                w = soft_threshold(w - eta * gradient, eta * self.l1)
                estimate += beta * (problem.G(before + (w - before) / beta, probe) - estimate)
            yield Fit(w.copy(), 3 * t / n, problem.n_inner + 3 * t)

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        n, t, eta = problem.n, 0, pairwise_step(self.step, problem)
        w, mean_scores = np.zeros(problem.d, np.float32), np.zeros(2)
        data = problem.rows, problem.positive, problem.class_weights
        for _ in range(self.passes):
            for samples in np.array_split(rng.integers(n, size=(n, 3)), min(parts, n)):
                _steps(*data, samples, t, w, mean_scores, eta, float(self.l1))
                t += len(samples)
                yield Fit(w.copy(), 3 * t / n, n + 3 * t)  # G(0) costs n calls
