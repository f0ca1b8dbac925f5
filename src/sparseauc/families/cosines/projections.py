"""The adaptive kernel at infinite bandwidth: linear terms, each of at most as many inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.core.threads import map_chunks
from sparseauc.families.linear.scaled import Scaled
from sparseauc.families.linear.scaling import Scaling
from sparseauc.model.features import require
from sparseauc.model.formula import Formula, Reading

_CHUNK_ROWS = 4096


def _row_lengths(X: Matrix) -> NDArray[np.float64]:
    """How many columns of each row are not zero."""
    if not sparse.issparse(X):
        return np.count_nonzero(X, axis=1).astype(np.float64)
    return np.diff(np.r_[0, np.cumsum(X.data != 0)][X.indptr]).astype(np.float64)


def linear_inputs(scaling: Scaling, length: float, X: Matrix) -> Matrix:
    """The scaled columns. Only stored models of documents have a `length`, which damps them.

    A word's repeats add little, and a long row counts for no more than a short one: x becomes
    √(x·`length`/the row's non-zeros). Full columns stay as they are.
    """
    values = scaling.transform(X, None, np.float64)
    if not length:
        return values
    values = sparse.csr_array(values)
    factors = np.repeat(length / np.maximum(_row_lengths(X), 1), np.diff(values.indptr))
    damped = np.sign(values.data) * np.sqrt(np.abs(values.data) * factors)
    values.data = np.where(scaling.centre[values.indices] == 0, damped, values.data)
    return values


@dataclass(frozen=True)
class Projections(Scaled):
    """Feature j is the sum of directions·`linear_inputs` over the columns whose group is j."""

    shapes = {"groups": "d", "directions": "d"}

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

    def columns(self) -> NDArray[np.intp] | None:
        """The columns that the features read; None if the length of a row counts them all."""
        return None if self.length else self.scaling.columns()

    def rebased(self, places: NDArray[np.intp]) -> Self:
        """The same features, reading column `places[j]` where they read column j."""
        return replace(self, scaling=self.scaling.rebased(places))

    def names(self, columns: Sequence[str]) -> list[str]:
        """A column's name, or such as "linear(age, dose)" for several."""
        members: list[list[str]] = [[] for _ in range(self.size)]
        for name, group in zip(self.scaling.names(columns), self.groups, strict=True):
            members[group].append(name)
        return [names[0] if len(names) == 1 else f"linear({', '.join(names)})" for names in members]

    def transform(
        self, X: Matrix, n_jobs: int | None = None, dtype: DTypeLike = np.float32
    ) -> NDArray:
        """The features of dense or CSR rows."""
        mixing = sparse.csr_array((self.directions, (np.arange(self.groups.size), self.groups)))
        features = linear_inputs(self.scaling, self.length, X) @ mixing
        return np.ascontiguousarray(
            features.toarray() if sparse.issparse(features) else features, dtype
        )

    def scores(self, X: Matrix, weights: NDArray, n_jobs: int | None = None) -> NDArray[np.float64]:
        """features·weights."""
        coef = self.linear(weights)
        if not self.length:
            return self.scaling.scores(X, coef, n_jobs)
        parts = map_chunks(
            lambda rows: linear_inputs(self.scaling, self.length, X[rows]) @ coef,
            X.shape[0],
            _CHUNK_ROWS,
            n_jobs,
        )
        return np.concatenate(parts)

    @property
    def base(self) -> Scaling:
        return self.scaling

    @property
    def obstacle(self) -> str | None:
        cause = (
            "this model of documents weighs each word by the length of its row, over all columns. "
            "Fit it again to get one that does not."
        )
        return cause if self.length else None

    def linear(self, weights: NDArray) -> NDArray:
        return self.directions * weights[self.groups]

    def linear_inputs(self, X: Matrix) -> Matrix:
        return linear_inputs(self.scaling, self.length, X)

    def linear_origin(self) -> NDArray:
        """A word that is absent contributes nothing."""
        return np.zeros(self.scaling.size) if self.length else self.scaling.scaled_means()

    def check(self, width: int) -> None:
        is_gapless = np.array_equal(
            np.unique(self.groups), np.arange(self.groups.size)[: self.size]
        )
        require(is_gapless and self.length >= 0, "the linear terms are out of range")
        self.scaling.check(width)

    def formula(self, weights: NDArray, read: Reading) -> Formula:
        return self.scaling.formula(self.linear(weights), read)
