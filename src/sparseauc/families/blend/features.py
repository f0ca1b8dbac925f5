"""Tables together with adaptive cosines: the features of `kernel="auto"`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparseauc.core.arrays import Matrix, dense
from sparseauc.core.threads import map_chunks
from sparseauc.families.cosines.terms import TermFeatures
from sparseauc.families.tables.features import Tables
from sparseauc.model.features import Features, require
from sparseauc.model.formula import Formula, Reading

_CHUNK_ROWS = 4096


def as_numbers(X: Matrix, numbers: NDArray, encoders: Tables) -> NDArray[np.float64]:
    """What the cosines read: the columns `numbers` of coded rows, then the `encoders`' values."""
    plain = dense(X[:, numbers])
    return np.hstack([plain, encoders.transform(X)], dtype=np.float64)


@dataclass(frozen=True)
class Blend(Features):
    """The `tables`, and after them the `cosines` of `as_numbers(X, numbers, encoders)`.

    Attributes
    ----------
    tables : Tables
    numbers : ndarray of int64
        The numeric input columns that the cosines read as they are.
    encoders : Tables
        Tables of one category each, through which the cosines read it.
    cosines : TermFeatures
    """

    tables: Tables
    numbers: NDArray[np.int64]
    encoders: Tables
    cosines: TermFeatures

    def __post_init__(self) -> None:
        if self.numbers.ndim != 1 or self.numbers.dtype.kind != "i" or np.any(self.numbers < 0):
            raise ValueError("the cosines' columns are not a list of positions")
        self.cosines.check(self.numbers.size + self.encoders.size)

    @property
    def size(self) -> int:
        """The number of tables and cosines."""
        return self.tables.size + self.cosines.size

    def take(self, chosen: NDArray) -> Self:
        """The features `chosen`, tables first and at least one cosine, with only what they read."""
        is_table = chosen < self.tables.size
        if is_table.all() or np.any(is_table[1:] > is_table[:-1]):
            raise ValueError("a blend needs a cosine, and its tables come first")
        cosines = self.cosines.take(chosen[~is_table] - self.tables.size)
        read, count = cosines.columns(), self.numbers.size
        return type(self)(
            self.tables.take(chosen[is_table]),
            self.numbers[read[read < count]],
            self.encoders.take(read[read >= count] - count),
            cosines.rebased(np.searchsorted(read, np.arange(count + self.encoders.size))),
        )

    def columns(self) -> NDArray[np.int64]:
        """The input columns that are read, sorted."""
        return np.unique(np.r_[self.tables.columns(), self.numbers, self.encoders.columns()])

    def rebased(self, places: NDArray) -> Self:
        """The same features, reading column `places[j]` instead of j."""
        return replace(
            self,
            tables=self.tables.rebased(places),
            numbers=np.asarray(places, np.int64)[self.numbers],
            encoders=self.encoders.rebased(places),
        )

    def names(self, columns: Sequence[str]) -> list[str]:
        """Such as "age", "age × dose" and "cos(age, dose, ward)"."""
        read = [str(columns[j]) for j in self.numbers] + self.encoders.names(columns)
        return self.tables.names(columns) + self.cosines.names(read)

    def transform(
        self, X: Matrix, n_jobs: int | None = None, dtype: DTypeLike = np.float32
    ) -> NDArray:
        """The features of dense or CSR rows."""
        waves = self.cosines.transform(as_numbers(X, self.numbers, self.encoders), n_jobs, dtype)
        return np.hstack([self.tables.transform(X, n_jobs, dtype), waves])

    def scores(self, X: Matrix, weights: NDArray, n_jobs: int | None = None) -> NDArray[np.float64]:
        """features·weights, without storing the features."""
        first, last = np.split(weights, [self.tables.size])
        parts = map_chunks(
            lambda rows: self.cosines.scores(
                as_numbers(X[rows], self.numbers, self.encoders), last
            ),
            X.shape[0],
            _CHUNK_ROWS,
            n_jobs,
        )
        return self.tables.scores(X, first, n_jobs) + np.concatenate(parts)

    def check(self, width: int) -> None:
        require(np.all(self.columns() < width), f"a feature reads beyond the {width} columns")

    def formula(self, weights: NDArray, read: Reading) -> Formula:
        first, last = np.split(weights, [self.tables.size])
        encoded = map(self.encoders.lookup, range(self.encoders.size))
        cosines = self.cosines.formula(last, [*self.numbers.tolist(), *encoded].__getitem__)
        return replace(cosines, terms=self.tables.formula(first, read).terms)

    @property
    def n_tables(self) -> int:
        return self.tables.size
