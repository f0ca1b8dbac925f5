"""Cut a column into bins."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.tables.dependence import likeness
from sparseauc.families.tables.rows import Rows
from sparseauc.model.specials import special_values
from sparseauc.model.tables import Axis, Lookup
from sparseauc.model.wording import rounding_edge

MAX_BINS = 56
# Bins are spread over a blend of the negatives, the positives and the distinct values, so that
# a rare class's range, and the tail of a column of mostly zeros, both get their share.
_POSITIVES_SHARE = 0.25
_DISTINCT_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells of a table, with each training row's cell and each cell's observed rows."""

    axes: tuple[Axis, ...]
    cells: NDArray[np.uint16]
    counts: NDArray
    keys: NDArray[np.int64] | None = None  # as in `Lookup`
    likeness: float = 0.0  # of the cells of two rows of one group

    @classmethod
    def on(cls, axis: Axis, values: NDArray, rows: Rows) -> Self:
        """The grid of one column, given its `values`."""
        bins = axis.bins(values)
        grid = cls((axis,), bins.astype(np.uint16), np.bincount(bins, rows.observed, axis.size))
        if rows.groups is None:
            return grid
        alike = likeness(rows.groups, bins, rows.observed, is_ordered=not axis.is_category)
        return replace(grid, likeness=alike)

    def design_effect(self, excess: float) -> float:
        """How many rows tell as much of this table as one independent row."""
        return 1 + self.likeness * excess

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.counts.size

    @property
    def columns(self) -> set[int]:
        """The input columns that are read."""
        return {axis.column for axis in self.axes}

    def lookup(self, values: NDArray, stats: NDArray | None = None) -> Lookup:
        """The table of these `values`, stored in full where that takes less room than keys."""
        if self.keys is None:
            return Lookup(self.axes, values, stats=stats)
        if (size := self.axes[0].size * self.axes[1].size) > 3 * self.keys.size:
            return Lookup(self.axes, values, self.keys, stats)
        places = np.full(size, self.keys.size)
        places[self.keys] = np.arange(self.keys.size)
        return Lookup(self.axes, values[places], stats=None if stats is None else stats[places])


@dataclass(frozen=True)
class NumberBins:
    """The bins of a numeric column, apart from its special values and missing values."""

    edges: NDArray[np.float64]
    specials: NDArray[np.float64]
    shares: NDArray[np.float64]  # of the rows, with the positives weighted up
    medians: NDArray[np.float64]
    is_spike: NDArray[np.bool_]  # whether the bin holds one value


def even_cuts(mass: NDArray, count: int) -> NDArray[np.intp]:
    """The cut points that divide the items into at most `count` runs of about equal mass.

    A heavy item counts for about one run, so that the others are not starved.
    """
    if mass.size <= count:
        return np.arange(mass.size - 1)
    for _ in range(3):
        mass = np.minimum(mass, mass.sum() / count)
    middles = (np.cumsum(mass) - mass / 2) * (count / mass.sum())
    return np.flatnonzero(np.diff((middles + 1e-7).astype(np.intp)))


def _between(low: NDArray, high: NDArray) -> NDArray[np.float64]:
    """Short decimals near the middles."""
    half = high / 2 - low / 2
    places = np.floor(np.log10(np.maximum(half, 1e-300)))
    unit, middle = 10.0 ** np.abs(places), low + half
    with np.errstate(over="ignore"):  # dividing by a power of ten is exact; its inverse is not
        edges = np.where(places < 0, np.rint(middle * unit) / unit, np.rint(middle / unit) * unit)
    return np.where((low <= edges) & (edges < high), edges, low)


def _past_rounding(edges: NDArray, below: NDArray, above: NDArray) -> NDArray[np.float64]:
    """Edges that no number crosses as it is rounded to single precision, where there is room."""
    with np.errstate(over="ignore", invalid="ignore"):
        moved = rounding_edge(edges)
    return np.where((below <= moved) & (moved < above), moved, edges)


def number_bins(values: NDArray, rows: Rows, declared: NDArray | None = None) -> NumberBins | None:
    """The bins of a column's `values`, or None if they are all missing."""
    present = ~np.isnan(values)
    order = np.argsort(values)[: present.sum()] if rows.is_merged else None
    ordered = np.sort(values[present]) if order is None else values[order]
    if not ordered.size:
        return None
    lasts = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
    distinct, is_up = ordered[lasts], present & rows.positive
    if order is not None:
        firsts, weights = np.append(0, lasts[:-1] + 1), rows.observed[order]
        counts, up = (
            np.add.reduceat(amounts, firsts) for amounts in (weights, weights * is_up[order])
        )
    else:
        counts = np.diff(lasts, prepend=-1)
        up = np.bincount(np.searchsorted(distinct, np.sort(values[is_up])), minlength=lasts.size)
    specials = special_values(distinct, counts, declared)
    if specials.size:
        is_ordinary = Axis(0, False, np.zeros(0), specials).bins(distinct) == 0
        distinct, counts, up = distinct[is_ordinary], counts[is_ordinary], up[is_ordinary]
    if not distinct.size:
        return NumberBins(distinct, specials, np.ones(1), np.ones(1), np.zeros(1, bool))
    down = np.maximum(counts - up, 0)
    mass = down * ((1 - _POSITIVES_SHARE) / (down.sum() or 1))
    mass += up * (_POSITIVES_SHARE / (up.sum() or 1))
    cuts = even_cuts((1 - _DISTINCT_SHARE) * mass + _DISTINCT_SHARE / mass.size, MAX_BINS)
    starts, ends = np.append(0, cuts + 1), np.append(cuts, mass.size - 1)
    cumulative = np.cumsum(counts)
    middles = np.searchsorted(cumulative, cumulative[ends] - np.add.reduceat(counts, starts) / 2)
    edges = _between(distinct[cuts], distinct[cuts + 1])
    if np.any(distinct != np.floor(distinct)) or np.abs(distinct).max() > 2**24:
        edges = _past_rounding(edges, distinct[cuts], distinct[cuts + 1])
    shares = np.add.reduceat(mass, starts) / mass.sum()
    return NumberBins(edges, specials, shares, distinct[middles], starts == ends)
