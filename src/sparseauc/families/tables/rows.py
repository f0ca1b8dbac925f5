"""The training rows of the additive kernel, read a column at a time."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix


def as_counts(weights: NDArray | None, n_rows: int) -> NDArray[np.float64]:
    """How many rows each row stands for, which decides how much detail the data can support.

    Whole weights are counts already. Others are only relative, so they are scaled to add up to
    Kish's effective sample size.
    """
    if weights is None:
        return np.ones(n_rows)
    weights = np.array(weights, np.float64)
    if np.all(weights == np.rint(weights)):
        return weights
    weights /= weights.max()
    return weights * (weights.sum() / np.sum(weights**2))


@dataclass(frozen=True)
class Rows:
    """A coded matrix (dense or CSC) with its labels and positive weights."""

    X: Matrix
    is_category: NDArray[np.bool_]
    positive: NDArray[np.bool_]
    weights: NDArray[np.float64]
    is_weighted: bool

    @classmethod
    def of(cls, X: Matrix, n_levels: NDArray, positive: NDArray, weights: NDArray | None) -> Self:
        """Rows from a dense or CSR matrix. A column of no levels holds numbers."""
        counts = as_counts(weights, X.shape[0])
        X = sparse.csc_array(X) if sparse.issparse(X) else X
        return cls(X, np.asarray(n_levels) > 0, positive, counts, bool(np.any(counts != 1)))

    def column(self, j: int) -> NDArray[np.float64]:
        """The values of column j."""
        if not sparse.issparse(self.X):
            return np.array(self.X[:, j], np.float64)
        values, stored = np.zeros(self.X.shape[0]), slice(*self.X.indptr[j : j + 2])
        values[self.X.indices[stored]] = self.X.data[stored]
        return values
