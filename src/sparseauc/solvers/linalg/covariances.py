"""S+ + S-, the sum of the class covariances, by the cheapest route for the data's shape."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.core.threads import map_chunks
from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import as_rows
from sparseauc.moments import ClassMoments, class_moments
from sparseauc.solvers.linalg.selection import CachedColumns, Covariance, FormedCovariance
from sparseauc.solvers.loops.sparse_columns import (
    LANES,
    add_explained,
    add_products,
    class_sums,
    combine,
    empty_scores,
    project,
    project_all,
)

_CHUNK_ROWS = 1024
_FAR_FROM_ZERO = 30.0


@dataclass(frozen=True)
class Separation:
    """The statistics of two classes on which the pairwise square loss depends."""

    covariance: Covariance  # S+ + S-
    delta: NDArray[np.float64]  # Δ
    n_rows: float  # counted by weight

    @property
    def mean_variance(self) -> float:
        """The unit of `ridge`: the mean of the diagonal of S+ + S-, constant features aside."""
        diagonal = self.covariance.diagonal
        varying = diagonal[diagonal > 1e-20 * diagonal.max()]
        return float(varying.mean()) if varying.size and varying.max() > 1e-24 else 1.0


@kernel
def _shifted_sums(X: NDArray, labels: NDArray, shares: NDArray, origin: NDArray) -> NDArray:
    """Weighted sums of x - origin and of its square, by class: shape (2, 2, D)."""
    sums = np.zeros((2, 2, origin.size))
    for i in range(labels.size):
        first, second, share = sums[0, labels[i]], sums[1, labels[i]], shares[i]
        for j in range(origin.size):
            gap = X[i, j] - origin[j]
            first[j] += share * gap
            second[j] += share * gap * gap
    return sums


@kernel
def _gather(
    X: NDArray, labels: NDArray, factors: NDArray, features: NDArray, means: NDArray, out: NDArray
) -> None:
    """out[i] = factors[i]·(X[i, features] - the means of row i's class)."""
    for i in range(labels.size):
        for j in range(features.size):
            out[i, j] = X[i, features[j]]
        label, factor = labels[i], factors[i]
        for j in range(features.size):
            out[i, j] = factor * (out[i, j] - means[label, j])


class DenseColumns(CachedColumns):
    """Columns from dense rows. Those about to enter together are computed together."""

    def __init__(self, X: NDArray, labels: NDArray, shares: NDArray, n_jobs: int | None) -> None:
        self.labels, self.shares, self.n_jobs = labels, shares, n_jobs
        origin = X[0].astype(np.float64)
        first, second = sum(  # type: ignore[misc]
            map_chunks(
                lambda rows: _shifted_sums(as_rows(X[rows]), labels[rows], shares[rows], origin),
                len(X),
                8 * _CHUNK_ROWS,
                n_jobs,
            )
        )
        self.diagonal = np.maximum(second - first**2, 0).sum(axis=0)
        self.delta = first[1] - first[0]
        self.X, self.means = X, origin + first
        if np.any((np.abs(origin) > _FAR_FROM_ZERO * np.sqrt(self.diagonal)) & (self.diagonal > 0)):
            self.X, self.means = X - X[0], first  # or the products would cancel to noise
        self.known: dict[int, NDArray] = {}

    def _gathered(self, rows: slice, features: NDArray, factors: NDArray) -> NDArray:
        out = np.empty((rows.stop - rows.start, features.size), self.X.dtype)
        means = np.ascontiguousarray(self.means[:, features])
        part = as_rows(self.X[rows]), self.labels[rows], factors[rows]
        _gather(*part, features.astype(np.uint64), means, out)
        return out

    def _summed(self, product: Callable[[slice], NDArray]) -> NDArray[np.float64]:
        chunk = max(_CHUNK_ROWS, len(self.X) // 16)
        first, *others = map_chunks(product, len(self.X), chunk, self.n_jobs)
        return sum(others, first.astype(np.float64))

    def columns(self, features: NDArray) -> NDArray[np.float64]:
        """C[features, :], in one read of the rows."""
        return self._summed(lambda at: self._gathered(at, features, self.shares).T @ self.X[at])

    def column(self, feature: int, coming: list[int]) -> NDArray:
        if feature not in self.known and coming:
            wanted = [feature, *coming]
            self.known = dict(zip(wanted, self.columns(np.array(wanted)), strict=True))
        if feature in self.known:
            return self.known[feature]
        centred = self.X[:, feature] - self.means[self.labels, feature]
        return (centred * self.shares).astype(self.X.dtype) @ self.X

    def square(self, pool: NDArray) -> NDArray:
        roots = np.sqrt(self.shares)

        def product(rows: slice) -> NDArray:
            block = self._gathered(rows, pool, roots)
            return block.T @ block

        return self._summed(product)


class SparseProducts(Covariance):
    """Products with C straight from sparse rows, one read of the non-zeros each."""

    def __init__(self, X: Matrix, labels: NDArray, shares: NDArray) -> None:
        self.labels, self.shares = labels, shares
        self.X = X = X.tocsc().astype(np.result_type(X.dtype, np.float32), copy=False)
        self.by_column = as_rows(X)
        self.combined, self.product = np.empty(X.shape[0]), np.zeros(X.shape[1])
        sums = class_sums(self.by_column, labels, shares)
        self.means, squares = sums[:2], sums[2]
        variance = squares - np.square(self.means).sum(axis=0)
        self.diagonal = np.where(variance <= 1e-13 * squares, 0.0, variance)
        self.delta = self.means[1] - self.means[0]

    @cached_property
    def by_length(self) -> tuple[tuple, NDArray]:
        """The columns by length, so that the processor predicts their ends, and their places."""
        lengths = np.minimum(np.diff(self.X.indptr), 255).astype(np.uint8)
        places = np.argsort(lengths, kind="stable")[np.count_nonzero(lengths == 0) :]
        return as_rows(self.X[:, places]), places.astype(np.uint32)

    def _centred(self, features: NDArray, factors: NDArray) -> NDArray[np.float64]:
        combine(self.by_column, features, factors, self.combined)
        self.combined -= (self.means[:, features] @ factors).take(self.labels)
        self.combined *= self.shares
        return self.combined

    def cross(self, chosen: NDArray, coming: list[int]) -> NDArray[np.float64]:
        vector = self._centred(chosen[-1:], np.ones(1))
        project(self.by_column, chosen[:-1], vector, self.product)
        return self.product[chosen[:-1]]

    def times(self, chosen: NDArray, vector: NDArray) -> NDArray[np.float64]:
        project_all(*self.by_length, self._centred(chosen, vector), self.product)
        return self.product

    def around(self, chosen: NDArray, pool: NDArray) -> tuple[NDArray, NDArray]:
        both = np.r_[chosen, pool]
        products = -self.means[:, both].T @ self.means[:, pool]
        add_products(as_rows(self.X[:, both].tocsr()), self.shares, chosen.size, products)
        square = np.triu(products[chosen.size :])
        return products[: chosen.size], square + np.triu(square, 1).T

    def explained(self, chosen: NDArray, vectors: NDArray, steps: NDArray) -> NDArray:
        out, columns, dtype = np.zeros((2, self.diagonal.size)), self.X[:, chosen], self.X.dtype
        scores = empty_scores(self.labels.size, dtype)
        for first in range(0, steps.size, LANES):
            count = min(LANES, steps.size - first)
            factors, own_steps = np.zeros((chosen.size, LANES)), np.zeros(LANES, dtype)
            factors[:, :count], own_steps[:count] = vectors[first:][:count].T, steps[first:][:count]
            means = (self.means[:, chosen] @ factors).astype(dtype)
            np.subtract(columns @ factors.astype(dtype), means[self.labels], out=scores)
            scores *= self.shares.astype(dtype)[:, None]
            add_explained(self.by_column, scores, own_steps, out)
        return out


class Rescaled(CachedColumns):
    """The covariance after multiplying each feature by its factor."""

    def __init__(self, plain: CachedColumns, factors: NDArray) -> None:
        self.plain, self.factors = plain, factors
        self.diagonal = plain.diagonal * factors**2

    def column(self, feature: int, coming: list[int]) -> NDArray:
        return self.factors[feature] * self.factors * self.plain.column(feature, coming)

    def square(self, pool: NDArray) -> NDArray:
        return np.outer(self.factors[pool], self.factors[pool]) * self.plain.square(pool)


def _require_both_classes(counts: NDArray) -> None:
    if not np.all(counts > 0):
        raise InputError("the rows hold one class; AUC needs positives and negatives.")


def from_moments(moments: ClassMoments) -> Separation:
    """The separation that merged moments describe."""
    _require_both_classes(moments.counts)
    return Separation(
        FormedCovariance(moments.scatters, 1 / moments.counts), moments.delta, moments.counts.sum()
    )


def is_screened(n_rows: float, d: int) -> bool:
    """Whether data is so large that reading it once for each feature would dominate."""
    return d >= 1024 and n_rows * d >= 2_000_000


def whole_matrix_is_cheaper(n: int, d: int, n_columns: int) -> bool:
    """Whether `syrk` on n × d dense rows beats computing `n_columns` columns of its result."""
    # Against its half a product per column, a column that enters costs one product and its share
    # of the screening, or alone a read of the rows that takes as long as ten products.
    return d <= min(n, 8192, (7 if is_screened(n, d) else 16) * n_columns)


def from_rows(
    X: Matrix, positive: NDArray, weights: NDArray | None, n_columns: int, n_jobs: int | None = None
) -> Separation:
    """The separation of dense or CSR rows, for a caller who will read about `n_columns` columns."""
    if isinstance(X, np.ndarray) and whole_matrix_is_cheaper(*X.shape, n_columns):  # type: ignore[call-arg]
        return from_moments(class_moments(X, positive, weights, n_jobs=n_jobs))
    labels = positive.astype(np.intp)
    counts = np.bincount(labels, weights, minlength=2)
    _require_both_classes(counts)
    shares = (1.0 if weights is None else weights) / counts[labels]
    route: DenseColumns | SparseProducts
    if isinstance(X, np.ndarray):
        route = DenseColumns(np.ascontiguousarray(X), labels, shares, n_jobs)
    else:
        route = SparseProducts(X, labels, shares)
    return Separation(route, route.delta, counts.sum())
