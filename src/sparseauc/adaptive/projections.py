"""The adaptive kernel at infinite bandwidth: linear terms, each of at most as many inputs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from sparseauc.adaptive.documents import by_rarity, linear_inputs, typical_length
from sparseauc.adaptive.terms import MAX_WIDTH
from sparseauc.covariances import from_rows
from sparseauc.estimators.scaling import Scaling
from sparseauc.newton import fit_logistic, log_loss
from sparseauc.threads import map_chunks, single_threaded_blas

_NEWTON_WIDTH = 200
_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Projections:
    """Feature j is the sum of directions·`linear_inputs` over the columns whose group is j."""

    scaling: Scaling
    groups: NDArray[np.int64]
    directions: NDArray[np.float64]
    length: float

    @property
    def size(self) -> int:
        """The number of features."""
        return int(self.groups.max()) + 1

    def take(self, chosen: NDArray) -> Self:
        """The features `chosen`, in that order."""
        places = np.full(self.size, -1)
        places[chosen] = np.arange(len(chosen))
        kept = np.flatnonzero(places[self.groups] >= 0)
        groups = places[self.groups[kept]]
        return type(self)(self.scaling.take(kept), groups, self.directions[kept], self.length)

    def names(self, columns: Any) -> list[str]:
        """A column's name, or such as "linear(age, dose)" for several."""
        members: list[list[str]] = [[] for _ in range(self.size)]
        for name, group in zip(self.scaling.names(columns), self.groups, strict=True):
            members[group].append(name)
        return [names[0] if len(names) == 1 else f"linear({', '.join(names)})" for names in members]

    def transform(self, X: Any, n_jobs: int | None = None, dtype: Any = np.float32) -> NDArray:
        """The features of dense or CSR rows."""
        mixing = sparse.csr_array((self.directions, (np.arange(self.groups.size), self.groups)))
        features = linear_inputs(self.scaling, self.length, X) @ mixing
        return np.ascontiguousarray(
            features.toarray() if sparse.issparse(features) else features, dtype
        )

    def scores(self, X: Any, weights: NDArray, n_jobs: int | None = None) -> NDArray[np.float64]:
        """features·weights."""
        coef = self.directions * weights[self.groups]
        if not self.length:
            return self.scaling.scores(X, coef, n_jobs)
        parts = map_chunks(
            lambda rows: linear_inputs(self.scaling, self.length, X[rows]) @ coef,
            X.shape[0],
            _CHUNK_ROWS,
            n_jobs,
        )
        return np.concatenate(parts)


def _logistic(X: Any, positive: NDArray, shares: NDArray, penalty: float) -> NDArray[np.float64]:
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
        self, scaling: Scaling, X: Any, positive: NDArray, weights: NDArray, dtype: Any
    ) -> None:
        self.length = typical_length(X, scaling, weights)
        if self.length:
            scaling = by_rarity(scaling, X, weights)
        matrix = linear_inputs(scaling, self.length, X, dtype)
        self.scaling, self.matrix, self.positive = scaling, matrix, positive
        self.shares = weights / weights.sum()
        self.separation = from_rows(matrix, positive, weights, 0)
        self.varying = np.flatnonzero(self._spread() > 0)

    def _spread(self) -> NDArray[np.float64]:
        return np.sqrt(self.separation.covariance.diagonal + self.separation.delta**2)

    def most_telling(self, count: int) -> NDArray[np.intp]:
        """The columns that alone best separate the classes."""
        variance = self.separation.covariance.diagonal + self.separation.mean_variance / 10
        return np.sort(np.argsort(-(self.separation.delta**2) / variance, kind="stable")[:count])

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
                ranked = np.argsort(-np.abs(coef) * spread[columns], kind="stable")
                columns = np.sort(columns[ranked[: _halved(columns.size, k)]])
                coef = self._fit(columns, ridge)
            ranked = np.argsort(-np.abs(coef) * spread[columns], kind="stable")
            groups = np.arange(columns.size) * min(k, columns.size) // columns.size
            weights = np.sqrt(np.bincount(groups, coef[ranked] ** 2))
            directions = coef[ranked] / np.maximum(weights[groups], 1e-300)
            scaling = self.scaling.take(columns[ranked])
            models.append((Projections(scaling, groups, directions, self.length), weights))
        return models[::-1]
