"""Fit the adaptive kernel's linear terms: ridge logistic regression on a few columns each."""

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit

from sparseauc.core.arrays import Matrix
from sparseauc.core.threads import single_threaded_blas
from sparseauc.families.cosines.projections import Projections
from sparseauc.families.cosines.terms import MAX_WIDTH
from sparseauc.families.linear.scaling import Scaling
from sparseauc.solvers.linalg.covariances import from_rows
from sparseauc.solvers.linalg.newton import fit_logistic, log_loss

_NEWTON_WIDTH = 200


def _logistic(X: Matrix, positive: NDArray, shares: NDArray, penalty: float) -> NDArray[np.float64]:
    """Ridge logistic regression of any width."""
    if X.shape[1] <= _NEWTON_WIDTH:
        return fit_logistic(X, positive, shares, penalty)[0]
    mean = shares.astype(X.dtype) @ X
    unit = 1 / (shares @ positive * (shares @ ~positive))  # so that one tolerance fits rare classes

    def objective(values: NDArray) -> tuple[float, NDArray]:
        coef = values[1:]
        scores = X @ coef.astype(X.dtype) + (values[0] - mean @ coef)
        errors = shares * (expit(scores) - positive)
        slope = errors.astype(X.dtype) @ X - errors.sum() * mean + penalty * coef
        loss = log_loss(scores, positive, shares) + penalty / 2 * float(coef @ coef)
        return unit * loss, unit * np.r_[errors.sum(), slope]

    options = {"maxiter": 200, "ftol": 1e-6}
    with single_threaded_blas():
        start = np.zeros(X.shape[1] + 1)
        return minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x[1:]


def _halved(n_columns: int, k: int) -> int:
    """The next smaller number of columns on the way to those of `k` terms."""
    power = 2 ** int(np.ceil(np.log2(n_columns / MAX_WIDTH)) - 1)
    return MAX_WIDTH * max(k, min(power, 512))


class LinearTerms:
    """Ridge logistic regression, held to the inputs that k terms can read."""

    def __init__(
        self,
        scaling: Scaling,
        X: Matrix,
        positive: NDArray,
        weights: NDArray,
        dtype: DTypeLike,
        required: NDArray[np.bool_],
    ) -> None:
        self.priority = np.where(required, np.inf, 0)
        matrix = scaling.transform(X, None, dtype)
        self.scaling, self.matrix, self.positive = scaling, matrix, positive
        self.shares = weights / weights.sum()
        self.separation = from_rows(matrix, positive, weights, 0)
        self.varying = np.flatnonzero(self._spread() + self.priority > 0)

    def _spread(self) -> NDArray[np.float64]:
        return np.sqrt(self.separation.covariance.diagonal + self.separation.delta**2)

    def most_telling(self, count: int) -> NDArray[np.intp]:
        """The columns that alone best separate the classes."""
        variance = self.separation.covariance.diagonal + self.separation.mean_variance / 10
        alone = self.separation.delta**2 / variance + self.priority
        return np.sort(np.argsort(-alone, kind="stable")[:count])

    def _fit(self, columns: NDArray, ridge: float) -> NDArray[np.float64]:
        rate = self.shares @ self.positive
        penalty = max(ridge, 1e-8) * self.separation.mean_variance * rate * (1 - rate) / 2
        matrix = self.matrix if columns.size == self.scaling.size else self.matrix[:, columns]
        return _logistic(matrix, self.positive, self.shares, penalty)

    def models(self, sizes: list[int], ridge: float) -> list[tuple[Projections, NDArray]]:
        """Features and weights for each size, or for as many terms as there are columns."""
        spread, columns = self._spread(), self.varying if self.varying.size else np.arange(1)
        coef, models = self._fit(columns, ridge), []
        for k in reversed(sizes):
            while columns.size > k * MAX_WIDTH:  # by halves, so that a size alone is as on a path
                ranked = np.argsort(
                    -np.abs(coef) * spread[columns] - self.priority[columns], kind="stable"
                )
                columns = np.sort(columns[ranked[: _halved(columns.size, k)]])
                coef = self._fit(columns, ridge)
            ranked = np.argsort(
                -np.abs(coef) * spread[columns] - self.priority[columns], kind="stable"
            )
            groups = np.arange(columns.size) * min(k, columns.size) // columns.size
            weights = np.sqrt(np.bincount(groups, coef[ranked] ** 2))
            directions = coef[ranked] / np.maximum(weights[groups], 1e-300)
            scaling = self.scaling.take(columns[ranked])
            models.append((Projections(scaling, groups, directions, 0.0), weights))
        return models[::-1]
