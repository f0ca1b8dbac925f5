"""A user's rows made ready for any family: encoded, weighted, and split into folds on request."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Table
from sparseauc.data.patterns import SORTED_CELLS
from sparseauc.fitting.constraints import Constraints
from sparseauc.fitting.folds import make_folds
from sparseauc.fitting.sample import Fold, Origin, Sample, targets_of
from sparseauc.fitting.weights import EqualRows, pieces, unit_weight, unless_ones
from sparseauc.model.roles import Roles
from sparseauc.model.schema import Schema, take_rows

_LEAST_ROWS = 6
_FEW_SHARED = 0.05

_Part = tuple[NDArray, NDArray, NDArray]  # places of rows, their weights and their observations


class Rows(NamedTuple):
    """What one fit is given, checked.

    Attributes
    ----------
    table : array, CSR matrix or data frame
    y : ndarray of shape (n_rows,)
    weights : ndarray of shape (n_rows,), optional
        How many rows of the population each row stands for. Some may be zero.
    groups, time : ndarray of shape (n_rows,), optional
    origin : Origin, optional
        Given if the rows are our own sample of a larger table.
    roles : Roles
        The names that `y`, `weights`, `groups` and `time` came with.
    identified : bool
        Whether the caller has already taken out the ids and put them into `groups`.
    kept : collection of str
        Columns that stay inputs, even if they look like ids or timestamps.
    """

    table: Any
    y: NDArray
    weights: NDArray[np.float64] | None = None
    groups: NDArray | None = None
    time: NDArray[np.intp] | None = None
    origin: Origin | None = None
    roles: Roles = Roles()
    identified: bool = False
    kept: Collection[str] = ()

    def take(self, places: NDArray[np.intp]) -> "Rows":
        """The rows at these places."""
        weights = None if self.weights is None else self.weights[places]
        groups = None if self.groups is None else self.groups[places]
        time = None if self.time is None else self.time[places]
        table, y = take_rows(self.table, places), self.y[places]
        return self._replace(table=table, y=y, weights=weights, groups=groups, time=time)

    @property
    def counted(self) -> NDArray[np.intp]:
        """The places of the rows whose weight is not zero."""
        return np.arange(self.y.size) if self.weights is None else np.flatnonzero(self.weights)

    def with_weight(self) -> "Rows":
        """The rows whose weight is not zero."""
        return self if self.weights is None or self.weights.all() else self.take(self.counted)


def _encoded(rows: Rows, classes: NDArray, schema: Schema, asked: Constraints | None) -> Sample:
    """The rows as a sample that has no weights yet."""
    X, targets = schema.apply(rows.table), targets_of(rows.y, classes)
    is_drawn, has_time = rows.origin is not None, rows.time is not None
    return Sample(
        X, targets, None, schema, asked, groups=rows.groups, is_drawn=is_drawn, has_time=has_time
    )


def _without_lone_groups(sample: Sample) -> Sample:
    """Where no two rows share a group, the rows are independent."""
    if sample.groups is None or np.bincount(sample.groups).max() > 1:
        return sample
    return sample if sample.is_drawn else replace(sample, groups=None)


@dataclass(frozen=True)
class Training:
    """The rows as given, and the `sample` that a family fits.

    Attributes
    ----------
    given : Rows
        Rows of zero weight included, and with the groups as integer codes.
    classes : ndarray
        Of two, the positive is last.
    sample : Sample
        Equal rows may be merged in it.
    rows : ndarray
        The place among those `given` of each of the sample's rows.
    holders : ndarray
        For each of the rows `given` that has weight, the row of the sample that holds it.
    observed : ndarray
        For each of the rows `given`, the number of separately observed rows that it holds.
    merges : bool
        False for a solver that takes no weights.
    may_repeat : bool
        False if no two rows are equal, or can become so in a fold that lacks a category's level.
    """

    given: Rows
    classes: NDArray
    sample: Sample
    rows: NDArray[np.intp]
    holders: NDArray[np.intp]
    observed: NDArray[np.float64]
    merges: bool
    may_repeat: bool

    @classmethod
    def of(
        cls,
        given: Rows,
        classes: NDArray,
        schema: Schema,
        constraints: Constraints | None = None,
        merges: bool = True,
    ) -> Self:
        """Encode the rows that have weight, whose `schema` this is, and measure their evidence."""
        if given.groups is not None:
            given = given._replace(groups=np.unique(given.groups, return_inverse=True)[1])
        places, kept, observed = given.counted, given.with_weight(), np.ones(given.y.size)
        sample = replace(_encoded(kept, classes, schema, constraints), weights=kept.weights)
        holders, may_repeat = np.zeros(given.y.size, np.intp), True
        holders[places] = np.arange(places.size)
        if merges:
            equal = EqualRows(sample.X, kept.y, sample.groups)
            may_repeat = bool(schema.levels) or equal.first.size < places.size
            if given.origin is None:
                observed[places] = equal.observations(kept.weights)
            sample, first = equal.merged(replace(sample, observed=unless_ones(observed[places])))
            if first is equal.first:
                holders[places] = equal.places
            places, weights = places[first], sample.row_weights
            if given.origin is None:
                unit = unit_weight(given.y[places], weights, sample.observations)
            else:
                unit = given.origin.unit
            schema = replace(schema, weight_unit=unit)
            sample = replace(sample, weights=unless_ones(weights / unit), schema=schema)
        sample = _without_lone_groups(sample)
        return cls(given, classes, sample, places, holders, observed, merges, may_repeat)

    @property
    def can_validate(self) -> bool:
        """Whether each class has rows enough, in groups enough, to deal into folds."""
        groups, observed = self.sample.groups, self.sample.observed
        for positive in self.sample.targets:
            if np.bincount(positive, observed, 2).min() < _LEAST_ROWS:
                return False
            if groups is not None and min(np.ptp(groups[positive]), np.ptp(groups[~positive])) == 0:
                return False
        return True

    @property
    def is_independent(self) -> bool:
        """Whether the rows have no time, and hardly any of a class shares its group."""
        if self.given.time is not None:
            return False
        if (groups := self.sample.groups) is None:
            return True
        is_shared = np.bincount(groups)[groups] > 1
        classes = (rows for positive in self.sample.targets for rows in (positive, ~positive))
        return all(is_shared[rows].mean() <= _FEW_SHARED for rows in classes)

    def raw(self, rows: NDArray | slice) -> Table:
        """Some of the sample's rows, as they were given."""
        return take_rows(self.given.table, self.rows[rows])

    def folds(self, cv: Any, seed: int) -> list[Fold]:
        """The folds of `make_folds`, each encoded as its training rows alone say."""
        return [self._fold(*parts) for parts in self._dealt(cv, seed, False)]

    def folds_of_places(self, n_folds: int, seed: int) -> list[Fold]:
        """Folds whose only column is each row's place in `sample`, so that nothing is encoded.

        Where the rows are many, only the first folds are given.
        """
        return [
            (self._of_places(*self._merged(*train)), self._of_places(*valid))
            for train, valid in self._dealt(n_folds, seed, True)
        ]

    def _merged(self, rows: NDArray, weights: NDArray, observed: NDArray) -> _Part:
        """A part with the rows as one that are one in `sample`."""
        held, at = np.unique(self.holders[rows], return_inverse=True)
        return self.rows[held], np.bincount(at, weights), np.bincount(at, observed)

    def _of_places(self, rows: NDArray, weights: NDArray, observed: NDArray) -> Sample:
        sample, places = self.sample, self.holders[rows]
        return replace(
            sample,
            X=places[:, None],
            targets=[positive[places] for positive in sample.targets],
            weights=unless_ones(weights),
            observed=unless_ones(observed),
            groups=None if sample.groups is None else sample.groups[places],
            whole=None,
        )

    def _dealt(self, cv: Any, seed: int, may_stop: bool) -> list[tuple[_Part, _Part]]:
        is_plain = self.sample.groups is None and self.given.time is None
        if is_plain and (cv is None or isinstance(cv, Integral)):
            return self._dealt_observations(cv, seed, may_stop)
        given = self.given
        weights = np.ones(given.y.size) if given.weights is None else given.weights
        weights = weights / self.sample.columns.weight_unit
        splits = make_folds(
            cv, given.table, given.y, weights, given.groups, seed, given.time, may_stop
        )

        def part(rows: NDArray) -> _Part:
            return rows, weights[rows], self.observed[rows]

        return [(part(train), part(valid)) for train, valid in splits]

    def _dealt_observations(
        self, cv: int | Integral | None, seed: int, may_stop: bool
    ) -> list[tuple[_Part, _Part]]:
        """The observations that one row holds go to several folds, and its copies to one."""
        weights, observed = self.sample.row_weights, self.sample.observations
        sizes = pieces(observed)
        owners = np.repeat(np.arange(sizes.size), sizes)

        def part(dealt: NDArray) -> _Part:
            rows, counts = np.unique(owners[dealt], return_counts=True)
            shares = counts / sizes[rows]
            return self.rows[rows], shares * weights[rows], shares * observed[rows]

        labels = self.given.y[self.rows[owners]]
        splits = make_folds(cv, None, labels, None, None, seed, may_stop=may_stop)
        return [(part(train), part(valid)) for train, valid in splits]

    def _fold(self, *parts: _Part) -> Fold:
        taken = [self.given.take(places) for places, _, _ in parts]
        schema = self.sample.columns.for_rows(taken[0].table)
        train, valid = (
            replace(
                _encoded(rows, self.classes, schema, self.sample.constraints),
                weights=unless_ones(weights),
                observed=unless_ones(observed),
            )
            for rows, (_, weights, observed) in zip(taken, parts, strict=True)
        )
        if self.merges and (self.may_repeat or np.prod(train.X.shape) <= SORTED_CELLS):
            train = EqualRows(train.X, taken[0].y, train.groups).merged(train)[0]
        return _without_lone_groups(train), valid
