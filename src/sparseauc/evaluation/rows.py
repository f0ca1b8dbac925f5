"""A user's rows, with their ids, groups, times and weights."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Matrix, Table
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import match_name
from sparseauc.data.identity import Identity, identify
from sparseauc.data.layout import Layout
from sparseauc.evaluation.holdout import Strata
from sparseauc.fitting.sample import Origin
from sparseauc.fitting.weights import is_table_of_counts, is_whole, pieces
from sparseauc.model.roles import Roles
from sparseauc.model.schema import is_frame, take_rows


class Sampled(NamedTuple):
    """What is known of the larger source that some rows were drawn from.

    Attributes
    ----------
    population : ndarray of shape (2,)
        Its number of negative and of positive rows.
    origin : callable
        Given the row numbers of a fit, what that fit must know of the source.
    is_test : ndarray of bool, optional
        The rows that were set aside before the sample was drawn.
    """

    population: NDArray[np.int64]
    origin: Callable[[NDArray], Origin]
    is_test: NDArray[np.bool_] | None = None


@dataclass(frozen=True)
class Rows:
    """Labelled rows, apart from the columns that are no inputs.

    Attributes
    ----------
    X : data frame, array or CSR matrix
        The inputs.
    strata : Strata
    labels : Layout or ndarray
        The layout of the file that the rows came from, or else the negative and positive label.
    positions : ndarray of int
        Where each row stood among those that were given.
    roles : Roles
    weights : ndarray, optional
        How many rows of the population each row stands for.
    aside : DataFrame, optional
        Ids, protected columns and others that are no inputs.
    source : str
        The name of the file, if there is one.
    kept : collection of str
        Inputs that must not be taken for ids, or for the time of the event.
    identity : Identity
        What was found out about ids and copies.
    are_counts : bool
        Whether the rows spell out a table of counts, whose lines are their `positions`.
    sampled : Sampled, optional
    """

    X: Table
    strata: Strata
    labels: Layout | NDArray
    positions: NDArray[np.intp]
    roles: Roles = Roles()
    weights: NDArray[np.float64] | None = None
    aside: Frame = None
    source: str = ""
    kept: Collection[str] = ()
    identity: Identity = field(default_factory=Identity)
    are_counts: bool = False
    sampled: Sampled | None = None

    @property
    def positive(self) -> NDArray[np.bool_]:
        """A mask of the positive rows."""
        return self.strata.positive

    @property
    def numbers(self) -> NDArray[np.intp]:
        """The row numbers of all the rows."""
        return np.arange(self.positive.size)

    @property
    def prefix(self) -> str:
        """What a message about these rows starts with."""
        return f"{self.source}: " if self.source else ""

    def inputs(self, which: NDArray) -> Table:
        """The inputs of some rows."""
        return take_rows(self.X, which)

    def take(self, which: NDArray) -> Self:
        """Some of the rows. They no longer know of any larger source."""
        return replace(
            self,
            X=self.inputs(which),
            strata=self.strata.take(which),
            positions=self.positions[which],
            weights=None if self.weights is None else self.weights[which],
            aside=None if self.aside is None else self.aside.iloc[which],
            sampled=None,
        )

    def holder(self, name: str) -> Frame:
        """The frame that contains a column: the columns set aside, or the inputs."""
        frames = [frame for frame in (self.aside, self.X) if is_frame(frame)]
        for frame in frames:
            if match_name(str(name), list(map(str, frame.columns))):
                return frame
        known = [column for frame in frames for column in frame.columns]
        raise InputError(self.prefix + unknown_name("column", name, known)[:600])

    def sizes(self, which: NDArray | slice = slice(None)) -> NDArray[np.int64]:
        """The number of negative and of positive rows that were observed, among some rows."""
        counts = self.weights[which] if self.are_counts and self.weights is not None else None
        return np.bincount(self.positive[which], counts, 2).astype(np.int64)

    def with_ids_aside(self, kept: Collection[str]) -> Self:
        """The rows under the policy for ids and copies. No column named in `kept` is an id."""
        names = list(map(str, self.X.columns)) if is_frame(self.X) else []
        places = {j for j, name in enumerate(names) if match_name(name, kept)}
        identity = identify(self.X, self.positive, self.strata.group, places)
        strata = replace(self.strata, group=identity.groups)
        rows = replace(self, strata=strata, kept=kept, identity=identity)
        if not identity.left_out:
            return rows
        ids = identity.left_out.values()
        roles = replace(
            self.roles,
            id=self.roles.id or next((one.name for one in ids if not one.repeats), None),
            group=self.roles.group or next((o.name for o in ids if o.name in identity.keys), None),
        )
        aside = pd.DataFrame(index=self.X.index) if self.aside is None else self.aside.copy(False)
        for j, id_column in identity.left_out.items():
            aside[id_column.name] = self.X.iloc[:, j].array
        labels, inputs = self.labels, [j for j in range(len(names)) if j not in identity.left_out]
        if isinstance(labels, Layout):
            labels = replace(labels, columns={names[j]: labels.columns[names[j]] for j in inputs})
        return replace(rows, X=self.X.iloc[:, inputs], labels=labels, roles=roles, aside=aside)

    def spelt_out(self) -> Self:
        """A table of counts as the rows that it counts, so that a split divides each count."""
        counts = self.weights
        if counts is None or self.sampled is not None or not is_whole(counts):
            return self
        if not is_table_of_counts(coded_matrix(self.X), self.positive, counts):
            return self
        lines = np.repeat(self.numbers, parts := pieces(counts))
        nth = np.arange(lines.size) - np.repeat(np.cumsum(parts) - parts, parts)
        weights = (counts // parts)[lines] + (nth < (counts % parts)[lines])
        return replace(self.take(lines), weights=weights, are_counts=True)

    def counted_again(self) -> Self:
        """The inverse of `spelt_out`, for rows that were taken from its result."""
        if not self.are_counts:
            return self
        _, first, lines = np.unique(self.positions, return_index=True, return_inverse=True)
        weights = np.bincount(lines, self.weights).astype(np.float64)
        return replace(self.take(first), weights=weights)


def _numbers(column: Any) -> NDArray:
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    codes = pd.factorize(column, sort=column.dtype.kind in "mM")[0]
    return np.where(codes < 0, np.nan, codes)


def coded_matrix(X: Table) -> Matrix:
    """Rows as numbers, with any other values as codes."""
    if not is_frame(X):
        return X
    return np.column_stack([_numbers(X.iloc[:, j]) for j in range(X.shape[1])])
