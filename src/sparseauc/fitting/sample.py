"""The rows that a fitter learns from, and the constraints on their columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.fitting.constraints import Constraints
from sparseauc.model.schema import Schema


class Origin(NamedTuple):
    """What is known of the rows that a weighted sample was drawn from.

    Attributes
    ----------
    unit : float
        The weight that tells as much as one row.
    total : callable, optional
        Given a schema and a function of encoded rows, their places among `labels` and their
        weights, the sum of its results over all the rows.
    """

    unit: float
    total: Callable[..., Any] | None
    labels: Sequence[Any] = (0, 1)

    def whole(self, schema: Schema, classes: NDArray, measure: Callable[..., Any]) -> Any:
        """`Sample.whole`, for a fit of these columns and classes."""
        assert self.total is not None
        labels = np.array(self.labels, classes.dtype)
        return self.total(schema, lambda X, at, w: measure(X, targets_of(labels[at], classes), w))


@dataclass(frozen=True)
class Sample:
    """Encoded rows, a boolean label vector for each ranker, and positive weights or None.

    Without a `schema`, every column of `X` is a raw column of numbers. The `weights` are in
    proportion to the population, in the unit that tells as much as one row. `observed` is the
    number of separately observed rows that each row holds, if that is not 1. Rows that share a
    code in `groups` are not independent. `is_drawn` marks our own sample of a larger table, whose
    weights already measure its evidence. `has_time` marks rows that are validated on later ones.
    """

    X: Matrix
    targets: list[NDArray[np.bool_]]
    weights: NDArray[np.float64] | None
    schema: Schema | None = None
    constraints: Constraints | None = None
    # If the rows were drawn from more: given a function of encoded rows, their targets and their
    # weights, the sum of its results over all of those.
    whole: Callable[[Callable[[Matrix, list[NDArray], NDArray], Any]], Any] | None = None
    observed: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None
    is_drawn: bool = False
    has_time: bool = False

    @property
    def total(self) -> float:
        """The number of rows, counted by weight."""
        return float(self.X.shape[0] if self.weights is None else self.weights.sum())

    @property
    def row_weights(self) -> NDArray[np.float64]:
        """`weights`, or ones."""
        return np.ones(self.X.shape[0]) if self.weights is None else self.weights

    @property
    def observations(self) -> NDArray[np.float64]:
        """`observed`, or ones."""
        return np.ones(self.X.shape[0]) if self.observed is None else self.observed

    @property
    def columns(self) -> Schema:
        """The raw columns behind `X`."""
        return self.schema or Schema(self.X.shape[1], None, {})

    def narrowed(self, inputs: NDArray[np.intp]) -> tuple[Self, NDArray[np.intp]]:
        """Only the raw columns `inputs`, in increasing order, and their places in `X`."""
        places = np.flatnonzero(np.isin(self.columns.owners(), inputs))
        X = self.X[:, places]
        if sparse.issparse(X) and self.columns.levels and places.size <= 256:
            X = X.toarray()  # only the categories that are gone made it sparse
        constraints = self.constraints and self.constraints.take(inputs)
        schema = self.columns.take(inputs)
        return replace(self, X=X, schema=schema, constraints=constraints, whole=None), places

    def coded(self) -> Self:
        """The sample with each category as one column of codes. Other levels become missing."""
        schema = self.columns
        if schema.coded or not schema.levels:
            return self
        owners, is_category = schema.owners(), schema.level_counts() > 0
        ranks = 1.0 + np.arange(owners.size) - np.searchsorted(owners, owners)
        shape = owners.size, schema.n_columns
        X = self.X @ sparse.csr_array((ranks, (np.arange(owners.size), owners)), shape)
        X = X.toarray() if sparse.issparse(X) else np.ascontiguousarray(X)
        X[:, is_category] = np.where(X[:, is_category] > 0, X[:, is_category] - 1, np.nan)
        return replace(self, X=X, schema=replace(schema, coded=True))


Fold = tuple[Sample, Sample]  # to train on, and to validate on


def targets_of(y: NDArray, classes: NDArray) -> list[NDArray[np.bool_]]:
    """The positives of each ranker: the last class of two, or else each class in turn."""
    targets = [y == label for label in classes]
    if not (known := np.any(targets, axis=0)).all():
        raise InputError(f"y holds {y[~known].tolist()[0]!r}, not one of {classes.tolist()}.")
    return targets[1:] if classes.size == 2 else targets
