"""What every kernel's features offer."""

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparseauc.core.arrays import Matrix


class Features(Protocol):
    """Maps the encoded columns to features. Each kernel has one such class, of plain arrays."""

    @property
    def size(self) -> int:
        """The number of features."""

    def take(self, chosen: NDArray) -> Self:
        """The features `chosen`, in that order."""

    def names(self, columns: Sequence[str]) -> list[str]:
        """A name for each feature, given those of the encoded columns."""

    def columns(self) -> NDArray[np.intp] | None:
        """The encoded columns that the features read, in increasing order; None for all."""

    def rebased(self, places: NDArray[np.intp]) -> Self:
        """The same features, reading column `places[j]` where they read column j."""

    def transform(
        self, X: Matrix, n_jobs: int | None = None, dtype: DTypeLike = np.float32
    ) -> Matrix:
        """The features of encoded rows, of shape (n_rows, size)."""

    def scores(self, X: Matrix, weights: NDArray, n_jobs: int | None = None) -> NDArray:
        """features·weights."""
