"""Forward selection of linear features under constraints on the raw columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve, solve_triangular
from scipy.optimize import lsq_linear
from scipy.special import expit

from sparseauc.core.errors import InputError
from sparseauc.families.linear.fixed import FixedFitter, greedy
from sparseauc.model.ranker import Ranker
from sparseauc.moments import class_moments
from sparseauc.solvers.linalg.covariances import from_rows
from sparseauc.solvers.linalg.newton import log_loss, weighted_scatter

_POOL = 1536  # features whose whole covariance is formed; of more, those that separate best alone
_LEAST_RIDGE = 1e-6  # keeps the levels of a category, which sum to one, solvable


def _bounded(hessian: NDArray, slope: NDArray, signs: NDArray) -> NDArray[np.float64]:
    """The minimiser of wᵀHw/2 - slope·w among the w that have the given signs, or are zero."""
    free = solve(hessian, slope, assume_a="pos")
    if np.all(free * signs >= 0):
        return free
    root = cholesky(hessian)
    low, high = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    solution = lsq_linear(root, solve_triangular(root, slope, trans="T"), (low, high), "bvls").x
    return np.clip(solution, low, high)


def _bounded_logistic(
    X: NDArray, positive: NDArray, shares: NDArray, penalty: float, signs: NDArray
) -> NDArray[np.float64]:
    """Ridge logistic regression by Newton's steps, each of which keeps the signs."""
    X, signs = np.column_stack([np.ones(len(X)), X]), np.r_[0, signs]
    coef, ridge = np.zeros(signs.size), np.r_[1e-12, np.full(signs.size - 1, penalty)]

    def loss(trial: NDArray) -> float:
        return log_loss(X @ trial, positive, shares) + float(ridge @ trial**2) / 2

    for _ in range(50):
        probability = expit(X @ coef)
        curvature = shares * np.maximum(probability * (1 - probability), 1e-10)
        mean, hessian = weighted_scatter(X, curvature)
        hessian += curvature.sum() * np.outer(mean, mean)
        slope = hessian @ coef + shares * (positive - probability) @ X
        step = _bounded(hessian + np.diag(ridge), slope, signs) - coef
        before, coef = loss(coef), min((coef + step / 2**n for n in range(6)), key=loss)
        if loss(coef) > before * (1 - 1e-10):
            break
    return coef[1:]


class Pool:
    """One target's candidates: their covariance S+ + S- with the ridge on it, and their Δ."""

    def __init__(self, fitter: FixedFitter, target: int, ridge: float | None) -> None:
        sample, features, positive = fitter.sample, fitter.features, fitter.sample.targets[target]
        assert sample.constraints
        owners = sample.columns.owners()[features.base.source]
        whole = from_rows(fitter.matrix, positive, sample.weights, 0)
        solver = greedy(replace(fitter.settings, k=None, ridge=ridge), features, sample.total)
        self.penalty = max(solver.ridge, _LEAST_RIDGE) * whole.mean_variance
        alone = whole.delta**2 / (whole.covariance.diagonal + self.penalty)
        alone[~sample.constraints.affordable([])[owners]] = -1
        alone[sample.constraints.required[owners]] += alone.max() + 1
        self.places = np.sort(np.argsort(-alone, kind="stable")[:_POOL])
        self.owners, self.X = owners[self.places], fitter.matrix[:, self.places]
        moments = class_moments(self.X.astype(np.float64), positive, sample.weights)
        self.covariance = np.tensordot(1 / moments.counts, moments.scatters, 1)
        self.covariance[np.diag_indices(self.places.size)] += self.penalty
        self.delta, self.noise = moments.delta, float(np.mean(1 / moments.counts))
        is_flag = features.base.is_flag[self.places]
        self.signs = np.where(is_flag, 0, sample.constraints.signs[self.owners])
        self.left, self.residual = self.covariance.copy(), self.delta.copy()
        self.rows = float(moments.counts.sum())

    def enter(self, features: NDArray) -> None:
        """Project `features` out of `left` and `residual`, the covariance and Δ of the rest."""
        factors = solve(self.left[np.ix_(features, features)], self.left[features], assume_a="pos")
        self.residual = self.residual - self.residual[features] @ factors
        self.left = self.left - self.left[:, features] @ factors

    def gains(self) -> NDArray[np.float64]:
        """What each feature would add alone; nothing, if its weight would have the wrong sign."""
        gains = self.residual**2 / np.maximum(self.left.diagonal(), self.penalty)
        return np.where(self.residual * self.signs < 0, 0, gains)

    def joint_gain(self, features: NDArray) -> NDArray[np.float64]:
        """What `features` would add together to the separation, and their degrees of freedom."""
        inverse = np.linalg.inv(self.left[np.ix_(features, features)])
        gain = self.residual[features] @ inverse @ self.residual[features]
        return np.array([gain, features.size - self.penalty * np.trace(inverse)])

    def on_new_rows(self, separation: float, freedom: float) -> float:
        """The separation to expect on other rows, of a model that shows `separation` on these.

        Chance adds `noise` for each degree of freedom, and a covariance fitted to the same rows
        inflates the sum. What remains is real, but weights learned from noisy means miss some.
        """
        kept, chance = max(1 - freedom / self.rows, 0), self.noise * freedom
        real = kept * separation - chance
        return kept * real**2 / (real + chance) if real > 0 else real


class ConstrainedFitter(FixedFitter):
    """`greedy`, with a feature of each required column first and no weight of the wrong sign."""

    def rankers(
        self, target: int, ridge: float | None, sizes: Sequence[int | None], n_paths: int = 1
    ) -> Iterator[Ranker]:
        sample, pool, order = self.sample, Pool(self, target, ridge), []
        assert sample.constraints
        needed = np.flatnonzero(sample.constraints.required)
        counts = [replace(self.settings, k=k).size(self.features.size) for k in sizes]
        if counts[-1] < needed.size:
            raise InputError(f"k = {counts[-1]} cannot hold {needed.size} `required` columns.")
        is_open = np.ones(pool.places.size, bool)
        for step in range(min(counts[-1], is_open.size)):
            among = is_open & (pool.owners == needed[step]) if step < needed.size else is_open
            gains = np.where(among if among.any() else is_open, pool.gains(), -1)
            if step >= max(needed.size, 1) and gains.max() <= 0:
                break
            order.append(int(gains.argmax()))
            is_open[order[-1]] = False
            if gains.max() > 0:
                pool.enter(np.array(order[-1:]))
        for count in counts:
            chosen = np.array(order[: max(count, needed.size)])
            weights = self._weights(pool, chosen, sample.targets[target])
            kept = (weights != 0) | (np.arange(chosen.size) < max(needed.size, 1))
            yield Ranker(self.features.take(pool.places[chosen[kept]]), weights[kept])

    def _weights(self, pool: Pool, chosen: NDArray, positive: NDArray) -> NDArray[np.float64]:
        signs, delta = pool.signs[chosen], pool.delta[chosen]
        if not self.settings.refit:
            weights = _bounded(pool.covariance[np.ix_(chosen, chosen)], delta, signs)
            return weights / (1 + weights @ delta)
        X = pool.X[:, chosen] if isinstance(pool.X, np.ndarray) else pool.X[:, chosen].toarray()
        shares = np.ones(len(X)) if self.sample.weights is None else self.sample.weights
        shares = shares / shares.sum()
        penalty = pool.penalty * (shares @ positive) * (shares @ ~positive) / 2
        return _bounded_logistic(X, positive, shares, penalty, signs)
