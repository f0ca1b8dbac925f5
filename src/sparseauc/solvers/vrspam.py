"""VRSPAM: Dan and Sahoo, "Variance Reduced Stochastic Proximal Algorithm for AUC Maximization"."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.loops.batches import weighted_sum
from sparseauc.solvers.loops.losses import spam_slope
from sparseauc.solvers.loops.prefetch import prefetch_ahead
from sparseauc.solvers.loops.projections import add, dot, elastic_prox
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.spam import spam_steps
from sparseauc.solvers.steps import row_step


@kernel
def row_slopes(
    X: Rows, positive: NDArray, means: NDArray, p: float, w: NDArray
) -> tuple[NDArray, NDArray]:
    """Each row's gradient G as a multiple of that row, and the mean gradient."""
    slopes = np.empty(positive.size)
    negative_mean, positive_mean = dot(means[0], w), dot(means[1], w)
    for i in range(slopes.size):
        opposite = negative_mean if positive[i] else positive_mean
        slopes[i] = spam_slope(row_dot(X, i, w), opposite, positive[i], p)
    return slopes, (weighted_sum(X, slopes, w.size) / slopes.size).astype(np.float32)


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    means: NDArray,
    p: float,
    snapshot: tuple,
    samples: NDArray,
    w: NDArray,
    eta: float,
    l1: float,
    l2: float,
) -> None:
    slopes, gradient = snapshot
    for at in range(samples.size):
        prefetch_ahead(X, samples, at)
        i = samples[at]
        opposite = row_dot(means, 0 if positive[i] else 1, w)
        change = spam_slope(row_dot(X, i, w), opposite, positive[i], p) - slopes[i]
        row_add(X, i, -eta * change, w)
        add(-eta, gradient, w)
        elastic_prox(w, eta * l1, eta * l2)


@dataclass(frozen=True)
class VRSPAML2(Solver):
    """Variance-reduced stochastic proximal AUC maximisation with an l2 penalty.

    The objective is::

        minimise  p(1 - p)·L(w) + (l2/2)·‖w‖²

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. p is the share of positive rows. Each stage computes the exact
    gradient at a reference point, and then takes as many steps as there are rows.

    Parameters
    ----------
    step : float, default=0.1
        The constant step size η. It is divided by the mean squared norm of the rows.
    stages : int, default=7
        The number of stages.
    l2 : float, default=1e-4
        The strength of the l2 penalty.
    warm_start : bool, default=True
        Whether to start from the result of one pass of SPAM, or else from zero.

    References
    ----------
    Dan and Sahoo, "Variance Reduced Stochastic Proximal Algorithm for AUC Maximization".

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import VRSPAML2, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = VRSPAML2().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    budget = "stages"

    step: float = 0.1
    stages: int = 7
    l2: float = 1e-4
    warm_start: bool = True

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        n, w = problem.n, np.zeros(problem.d, np.float32)
        data = problem.rows, problem.positive, problem.class_means, problem.p
        settings = row_step(self.step, problem), float(getattr(self, "l1", 0)), float(self.l2)
        visited = 0
        if self.warm_start:
            spam_steps(*data, rng.permutation(n), 0, w, np.zeros(0), *settings)
            visited = n
            yield Fit(w.copy(), 1.0)
        for _ in range(self.stages):
            reference, snapshot = w.copy(), row_slopes(*data, w)
            visited += n
            for samples in np.array_split(rng.integers(n, size=n), min(parts, n)):
                _steps(*data, snapshot, samples, w, *settings)
                visited += samples.size
                yield Fit(w.copy(), visited / n, auxiliary={"reference": reference})


@dataclass(frozen=True)
class VRSPAMNet(VRSPAML2):
    """Variance-reduced stochastic proximal AUC maximisation with the elastic-net penalty.

    The objective is::

        minimise  p(1 - p)·L(w) + (l2/2)·‖w‖² + l1·‖w‖₁

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. p is the share of positive rows. Each stage computes the exact
    gradient at a reference point, and then takes as many steps as there are rows.

    Parameters
    ----------
    step : float, default=0.1
        The constant step size η. It is divided by the mean squared norm of the rows.
    stages : int, default=7
        The number of stages.
    l2 : float, default=1e-4
        The strength of the l2 penalty.
    warm_start : bool, default=True
        Whether to start from the result of one pass of SPAM, or else from zero.
    l1 : float, default=1e-4
        The strength of the l1 penalty.

    References
    ----------
    Dan and Sahoo, "Variance Reduced Stochastic Proximal Algorithm for AUC Maximization".

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import VRSPAMNet, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = VRSPAMNet().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    l1: float = 1e-4


def update_variance(problem: Problem, fit: Fit) -> float:
    """E‖v - Ev‖² of the next update direction: VRSPAM's if `fit` has a reference, else SPAM's."""
    data = problem.rows, problem.positive, problem.class_means, problem.p
    slopes, mean = row_slopes(*data, fit.coef.astype(np.float32))
    if "reference" in fit.auxiliary:
        reference_slopes, reference_mean = row_slopes(*data, fit.auxiliary["reference"])
        slopes, mean = slopes - reference_slopes, mean - reference_mean
    X = problem.X
    squares = np.asarray((X.multiply(X) if problem.is_sparse else X * X).sum(axis=1)).ravel()
    return max(0.0, float(np.mean(slopes**2 * squares) - mean @ mean))
