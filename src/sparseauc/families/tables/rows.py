"""The training rows of the additive kernel, read a column at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.fitting.constraints import Constraints
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings


@dataclass(frozen=True)
class Rows:
    """A coded matrix (dense or CSC) with labels and weights, and what is asked of the tables."""

    X: Matrix
    is_category: NDArray[np.bool_]
    positive: NDArray[np.bool_]
    weights: NDArray[np.float64]
    is_weighted: bool
    constraints: Constraints
    settings: Settings

    @classmethod
    def of(cls, settings: Settings, sample: Sample, target: int) -> Self:
        """The rows of a sample, for one of its targets."""
        X, schema = sample.X, sample.columns
        weights = sample.row_weights
        return cls(
            sparse.csc_array(X) if sparse.issparse(X) else X,
            schema.level_counts() > 0,
            sample.targets[target],
            weights,
            bool(np.any(weights != 1)),
            sample.constraints or Constraints.of(schema),
            settings,
        )

    @property
    def is_neutral(self) -> bool:
        """Whether a gap must have no effect."""
        return self.settings.gaps == "neutral"

    @cached_property
    def own_weights(self) -> NDArray | float:
        """How much of its weight is a row itself: one, unless the weights are no counts."""
        return self.weights if np.any(self.weights % 1) else 1.0

    def column(self, j: int) -> NDArray[np.float64]:
        """The values of column j."""
        if not sparse.issparse(self.X):
            return np.array(self.X[:, j], np.float64)
        values, stored = np.zeros(self.X.shape[0]), slice(*self.X.indptr[j : j + 2])
        values[self.X.indices[stored]] = self.X.data[stored]
        return values
