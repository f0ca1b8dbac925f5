"""l1-regularised logistic regression with at most k weights, as a control.

Each penalty is solved by proximal Newton steps on the features that can be nonzero, as in
Friedman, Hastie and Tibshirani, "Regularization Paths for Generalized Linear Models" (2010).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from sparseauc.kernels.jit import kernel
from sparseauc.solvers.base import Fit, Solver, support_size
from sparseauc.solvers.linalg.newton import log_loss, weighted_scatter
from sparseauc.solvers.logistic import balanced_shares
from sparseauc.solvers.problem import Problem

_BISECTIONS = 8
_MOST_STEPS, _MOST_SWEEPS = 50, 500
_TOLERANCE = 1e-4  # of a step's gain, over the loss; the next step would gain far less


@kernel
def _minimise_quadratic(hessian: NDArray, descent: NDArray, l1: float, w: NDArray) -> None:
    """Coordinate descent on a quadratic plus l1·‖w‖₁, in place. `descent` follows `w`."""
    first = 0.0
    for sweep in range(_MOST_SWEEPS):
        gain = 0.0
        for j in range(w.size):
            free = descent[j] + hessian[j, j] * w[j]
            new = 0.0
            if abs(free) > l1 and hessian[j, j] > 0:
                new = (free - l1 if free > 0 else free + l1) / hessian[j, j]
            change, w[j] = new - w[j], new
            if change != 0:
                gain += hessian[j, j] * change * change
                for other in range(w.size):
                    descent[other] -= change * hessian[j, other]
        if sweep == 0:
            first = gain
        if gain <= 1e-6 * first:
            return


class _Point(NamedTuple):
    """A model on the path."""

    l1: float
    w: NDArray[np.float64]
    scores: NDArray[np.float64]  # of the training rows, with the intercept


class _Path:
    """The minimisers of Σ share·logistic loss + l1·‖w‖₁, with a free intercept."""

    def __init__(self, problem: Problem, shares: NDArray, k: int) -> None:
        self.X = problem.X.tocsc() if problem.is_sparse else np.asfortranarray(problem.X)
        self.targets, self.shares, self.k = problem.positive.astype(np.float64), shares, k
        rate = shares @ self.targets
        pulls = (shares * (self.targets - rate)) @ self.X
        scores = np.full(problem.n, np.log(rate / (1 - rate)))
        self.start = _Point(float(np.abs(pulls).max()), np.zeros(problem.d), scores)

    def _objective(self, point: _Point) -> float:
        return log_loss(point.scores, self.targets, self.shares) + point.l1 * np.abs(point.w).sum()

    def _newton_target(self, point: _Point) -> _Point:
        """The minimiser of the loss's quadratic model at `point`, with at most k new features."""
        risks = expit(point.scores)
        errors = self.shares * (self.targets - risks)
        curvature = self.shares * np.maximum(risks * (1 - risks), 1e-8)
        pulls = errors.astype(np.float32) @ self.X
        entering = np.flatnonzero((np.abs(pulls) > point.l1) & (point.w == 0))
        entering = entering[np.argsort(-np.abs(pulls[entering]), kind="stable")[: self.k + 1]]
        active = np.r_[np.flatnonzero(point.w), entering]
        columns, w = self.X[:, active], point.w.copy()
        # Centring by the curvature's weights takes the intercept out of the model.
        mean, hessian = weighted_scatter(columns, curvature, n_jobs=1)
        moved = w[active]
        _minimise_quadratic(hessian, pulls[active] - errors.sum() * mean, point.l1, moved)
        step, w[active] = moved - w[active], moved
        shift = errors.sum() / curvature.sum() - step @ mean
        return _Point(point.l1, w, point.scores + columns @ step.astype(np.float32) + shift)

    def at(self, l1: float, near: _Point) -> _Point:
        """The minimiser for a penalty, found from a point near it."""
        point = near._replace(l1=l1)
        loss = self._objective(point)
        for _ in range(_MOST_STEPS):
            trial = self._newton_target(point)
            for _ in range(20):
                if (gain := loss - self._objective(trial)) >= 0:
                    break
                trial = _Point(l1, (point.w + trial.w) / 2, (point.scores + trial.scores) / 2)
            else:
                break
            point, loss = trial, loss - gain
            if gain <= _TOLERANCE * loss:
                break
        return point


@dataclass(frozen=True)
class L1Logistic(Solver):
    """Logistic regression with an l1 penalty that leaves at most `k` nonzero weights.

    The objective, with labels y = ±1 and an intercept b that is not returned, is::

        minimise  mean of log(1 + exp(-y·(w·x + b))) + λ·‖w‖₁

    The penalty λ is halved until it reaches `l1_share`. If more than `k` weights become nonzero
    before that, bisection finds a penalty that leaves `k`, or as close to `k` as it can.

    Parameters
    ----------
    k : int, optional
        The largest number of nonzero weights. By default a quarter of the features.
    l1_share : float, default=1e-4
        The smallest penalty to try, as a share of the one at which the first weight becomes
        nonzero.

    References
    ----------
    Friedman, Hastie and Tibshirani, "Regularization Paths for Generalized Linear Models via
    Coordinate Descent", 2010.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import L1Logistic, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = L1Logistic(k=2).fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> np.flatnonzero(fit.coef).tolist()
    [1, 4]
    """

    positive = ("l1_share",)

    k: int | None = None
    l1_share: float = 1e-4

    def _shares(self, problem: Problem) -> NDArray:
        return np.full(problem.n, 1 / problem.n)

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        k = support_size(self.k, problem.d)
        path = _Path(problem, self._shares(problem), k)
        best, least = path.start, self.l1_share * path.start.l1
        too_small = None  # a penalty that leaves more than k weights
        while best.l1 > least and too_small is None:
            point = path.at(max(best.l1 / 2, least), best)
            if np.count_nonzero(point.w) > k:
                too_small = point.l1
            else:
                best = point
        for _ in range(_BISECTIONS):
            if too_small is None or np.count_nonzero(best.w) == k:
                break
            point = path.at((best.l1 * too_small) ** 0.5, best)
            if np.count_nonzero(point.w) > k:
                too_small = point.l1
            else:
                best = point
        yield Fit(best.w)


@dataclass(frozen=True)
class BalancedL1Logistic(L1Logistic):
    """`L1Logistic` with the two classes weighted equally.

    The objective, with an intercept b that is not returned, is::

        minimise  weighted mean of log(1 + exp(-y·(w·x + b))) + λ·‖w‖₁

    The loss is class-balanced: the positives together carry half of it, and the negatives the other
    half. The labels y are ±1.

    Parameters
    ----------
    k : int, optional
        The largest number of nonzero weights. By default a quarter of the features.
    l1_share : float, default=1e-4
        The smallest penalty to try, as a share of the one at which the first weight becomes
        nonzero.

    References
    ----------
    Friedman, Hastie and Tibshirani, "Regularization Paths for Generalized Linear Models via
    Coordinate Descent", 2010.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import BalancedL1Logistic, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = BalancedL1Logistic(k=2).fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> np.flatnonzero(fit.coef).tolist()
    [1, 4]
    """

    def _shares(self, problem: Problem) -> NDArray:
        return balanced_shares(problem)
