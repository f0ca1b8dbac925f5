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
from sparseauc.fitting.weights import evidence_weights

_MANY_GROUPS = 20


@dataclass(frozen=True)
class Rows:
    """A coded matrix (dense or CSC) with its labels, and what is asked of the tables.

    Attributes
    ----------
    weights : ndarray
        The evidence of each row, as `evidence_weights` measures it. The tables are fitted by these.
    shift : float
        What to add to the intercept of that fit, for the log-odds of the population.
    population : ndarray
        Weights in proportion to the population, for rates and shares.
    observed : ndarray
        The number of separately observed rows that each row holds. Bins count these.
    groups : ndarray or None
        Rows that share a code are not independent.
    """

    X: Matrix
    is_category: NDArray[np.bool_]
    positive: NDArray[np.bool_]
    weights: NDArray[np.float64]
    shift: float
    population: NDArray[np.float64]
    observed: NDArray[np.float64]
    groups: NDArray[np.intp] | None
    constraints: Constraints
    settings: Settings

    @classmethod
    def of(cls, settings: Settings, sample: Sample, target: int) -> Self:
        """The rows of a sample, for one of its targets."""
        X, schema = sample.X, sample.columns
        return cls(
            sparse.csc_array(X) if sparse.issparse(X) else X,
            schema.level_counts() > 0,
            sample.targets[target],
            *evidence_weights(sample, target),
            sample.row_weights,
            sample.observations,
            sample.groups,
            sample.constraints or Constraints.of(schema),
            settings,
        )

    @property
    def is_neutral(self) -> bool:
        """Whether a missing value must have no effect."""
        return self.settings.gaps == "neutral"

    @cached_property
    def is_merged(self) -> bool:
        """Whether any row holds more or less than one observation."""
        return bool(np.any(self.observed != 1))

    @cached_property
    def _has_many_groups(self) -> bool:
        return self.groups is not None and np.unique(self.groups).size >= _MANY_GROUPS

    def occurrences(self, cells: NDArray, size: int) -> tuple[NDArray, NDArray | float]:
        """How often each of `size` cells occurs, and how much of that each row accounts for.

        The rows of a group count once together, unless the groups are a few large sites.
        """
        if self.groups is None or not self._has_many_groups:
            row_counts = np.minimum(self.observed, 1) if self.is_merged else 1.0
            return np.bincount(cells, self.observed, size), row_counts
        return np.bincount(np.unique(self.groups * size + cells) % size, minlength=size), 1.0

    def column(self, j: int) -> NDArray[np.float64]:
        """The values of column j."""
        if not sparse.issparse(self.X):
            return np.array(self.X[:, j], np.float64)
        values, stored = np.zeros(self.X.shape[0]), slice(*self.X.indptr[j : j + 2])
        values[self.X.indices[stored]] = self.X.data[stored]
        return values
