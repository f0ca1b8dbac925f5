"""A card: rules with whole points. Its tables follow from the rules, which alone are stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.families.tables.features import Tables
from sparseauc.model.features import Features, require
from sparseauc.model.formula import Formula, Reading, times
from sparseauc.model.tables import Axis, Lookup

AMONG, APART, MISSING = "among", "apart", "gap"
MOST_POINTS = 100_000  # of a rule, so that single precision holds every sum


@dataclass(frozen=True)
class Rule:
    """Points for the rows whose value in one column meets a condition.

    Attributes
    ----------
    kind : {"among", "apart", "gap"}
        The value is one of `values`; is none of them, with `low` < value <= `high`; or is missing.
    values : list of float
        Special numbers, or the codes of levels.
    also : list of float, optional
        Special numbers for which a range holds as well, wherever they lie.
    or_missing : bool
        Whether the rule holds for a missing value as well.
    """

    column: int
    is_category: bool
    kind: str
    values: list[float]
    low: float | None = None
    high: float | None = None
    points: int = 0
    also: list[float] | None = None
    or_missing: bool = False

    @property
    def named_values(self) -> list[float]:
        """Every special number or level that the rule mentions."""
        return [*self.values, *(self.also or ())]

    def covers(self, x: NDArray) -> NDArray[np.bool_]:
        """Which numbers lie between `low` and `high`."""
        above = x > (-np.inf if self.low is None else self.low)
        return above & (x <= (np.inf if self.high is None else self.high))

    def mask(self, axis: Axis) -> NDArray[np.bool_]:
        """The bins that it holds for, on an axis that has its cuts and values."""
        if self.kind == MISSING:
            return np.arange(axis.size) == axis.size - 1
        named = np.r_[axis.cuts, np.inf, axis.specials]
        is_value = np.ones(named.size, bool)
        is_value[: axis.cuts.size] = self.is_category  # a cut only names its bin
        is_listed = is_value & np.isin(named, self.values)
        holds = is_listed if self.kind == AMONG else self.covers(named) & ~is_listed
        if self.also:
            holds = holds | (is_value & np.isin(named, self.also))
        return np.append(holds, self.or_missing)

    def opposite(self) -> Self:
        """The rule that holds where this one does not, with the opposite points.

        It gives every row the same points but for a constant. A range must have one end only.
        """
        flipped = replace(self, points=-self.points, or_missing=not self.or_missing)
        if self.kind == MISSING:
            return replace(flipped, kind=APART, or_missing=False)
        if self.kind == AMONG:
            return replace(flipped, kind=APART)
        assert (self.low is None) != (self.high is None) and not self.also
        return replace(flipped, values=[], low=self.high, high=self.low, also=self.values or None)


def axis_of(rules: Sequence[Rule]) -> Axis:
    """The bins that the rules of one column tell apart."""
    named = [value for rule in rules for value in rule.named_values]
    values = np.unique(named).astype(np.float64)
    if rules[0].is_category:
        return Axis(rules[0].column, True, values)
    cuts = {cut for rule in rules for cut in (rule.low, rule.high) if cut is not None}
    return Axis(rules[0].column, False, np.array(sorted(cuts), np.float64), values)


@dataclass(frozen=True)
class Card(Features):
    """A feature for each input: the sum of the points of its rules that hold.

    Attributes
    ----------
    rules : list of Rule
    base : int, optional
        The points of every row, in the credit form. The ranker's weights are then -1, and else 1.
    anchor : float
        The total by which the credit form's scale is stated.
    counts : ndarray of shape (n_bins, 2), optional
        The training rows and positives in each bin of each input in turn.
    totals : ndarray of shape (n_totals, 3), optional
        Each total in training, with its rows and positives.
    """

    shapes = {"counts": "b2", "totals": "tc"}

    rules: list[Rule]
    base: int | None = None
    anchor: float = 0.0
    counts: NDArray[np.float64] | None = None
    totals: NDArray[np.float64] | None = None

    @cached_property
    def by_input(self) -> dict[int, list[Rule]]:
        """The rules of each column, in the order of the card."""
        by_column: dict[int, list[Rule]] = {}
        for rule in self.rules:
            by_column.setdefault(rule.column, []).append(rule)
        return by_column

    @cached_property
    def lookups(self) -> list[Lookup]:
        """The points in each bin of each input."""
        lookups, start = [], 0
        for rules in self.by_input.values():
            axis = axis_of(rules)
            points = np.array([r.points * r.mask(axis) for r in rules], np.float32).sum(axis=0)
            cells, start = slice(start, start + axis.size), start + axis.size
            stats = None if self.counts is None else np.c_[self.counts[cells], np.nan * points]
            lookups.append(Lookup((axis,), points, stats=stats))
        return lookups

    @cached_property
    def _tables(self) -> Tables:
        return Tables.of([lookup._replace(stats=None) for lookup in self.lookups])

    @property
    def size(self) -> int:
        return len(self.by_input)

    @property
    def n_tables(self) -> int:
        return self.size

    @property
    def direction(self) -> int:
        """1 if points rise with the risk, and -1 if they fall."""
        return 1 if self.base is None else -1

    def points(self) -> list[Lookup]:
        first, *others = self.lookups
        return [first._replace(values=first.values + (self.base or 0)), *others]

    def take(self, chosen: NDArray) -> Self:
        groups = list(self.by_input.values())
        rules = [rule for at in np.arange(self.size)[chosen] for rule in groups[at]]
        return replace(self, rules=rules, counts=None, totals=None)

    def names(self, columns: Sequence[str]) -> list[str]:
        return [columns[j] for j in self.by_input]

    def columns(self) -> NDArray[np.intp]:
        return np.array(sorted(self.by_input), np.intp)

    def rebased(self, places: NDArray[np.intp]) -> Self:
        return replace(self, rules=[replace(r, column=int(places[r.column])) for r in self.rules])

    def transform(
        self, X: Matrix, n_jobs: int | None = None, dtype: DTypeLike = np.float32
    ) -> NDArray:
        return self._tables.transform(X, n_jobs, dtype)

    def scores(self, X: Matrix, weights: NDArray, n_jobs: int | None = None) -> NDArray:
        return self._tables.scores(X, weights, n_jobs)

    def formula(self, weights: NDArray, read: Reading) -> Formula:
        terms, intercept = [], 0.0
        for lookup, weight in zip(self.lookups, weights, strict=True):
            values: NDArray = lookup.values.astype(np.float64)
            mean = np.average(values, weights=None if lookup.stats is None else lookup.stats[:, 0])
            terms.append(times(lookup._replace(values=values - mean), weight))
            intercept += float(weight * mean)
        return Formula(intercept, terms)

    def check(self, width: int) -> None:
        require(self.rules and abs(self.base or 0) <= 10 * MOST_POINTS, "the card is misshapen")
        for rule in self.rules:
            is_alike = rule.is_category == self.by_input[rule.column][0].is_category
            is_sound = rule.kind in (AMONG, APART, MISSING) and abs(rule.points) <= MOST_POINTS
            require(is_alike and is_sound and rule.column >= 0, "a rule is misshapen")
        self._tables.check(width)
        if self.counts is not None:
            is_whole = len(self.counts) == self._tables.values.size
            require(
                is_whole and np.all(self.counts >= 0), "the card's counts do not match its bins"
            )
        require(self.totals is None or self.totals.shape[1] == 3, "the card's totals are misshapen")
