"""The bins in which an input is counted: the model's own, so that drift is what moves a score."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.columns import DATE
from sparseauc.model.description import describe, obstacle
from sparseauc.model.formula import columns_of
from sparseauc.model.model import Model
from sparseauc.model.profile import outer_cuts
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup

_QUANTILES = np.r_[0.02, np.arange(1, 10) / 10, 0.98]
_FEW_CUTS = 12
_MOST_LEVELS = 24
_COMMON_LEVEL = 0.01  # among more levels, the share from which one is counted apart
_COMMON_VALUE = 0.1  # the share from which one number is counted apart


@dataclass
class Usage:
    """How a model reads one input: through `tables` and, if `is_smooth`, as a number too."""

    tables: list[Lookup] = field(default_factory=list)
    is_smooth: bool = False

    def axes(self, j: int) -> list[Axis]:
        """The axes of the tables on input j."""
        return [axis for table in self.tables for axis in table.axes if axis.column == j]

    def specials(self, j: int) -> NDArray[np.float64]:
        """The numbers of input j that the model takes as codes."""
        return np.unique(np.concatenate([np.zeros(0), *(axis.specials for axis in self.axes(j))]))

    def kinds(self, j: int, values: NDArray) -> NDArray[np.intp]:
        """A number for each of some `values`, the same for those that the model scores alike."""
        if self.is_smooth or not self.tables:
            return np.arange(values.size)
        marks = [
            table.at({j: values}) if len(table.axes) == 1 else axis.bins(values)
            for table in self.tables
            for axis in table.axes
            if axis.column == j
        ]
        return np.unique(np.column_stack(marks), axis=0, return_inverse=True)[1].ravel()


def usages(model: Model) -> dict[int, Usage]:
    """How the model reads each input, by its place among the model's `inputs`."""
    narrowed = model.narrowed
    if any(obstacle(ranker) or ranker.features.is_wide for ranker in narrowed.rankers):
        return defaultdict(lambda: Usage(is_smooth=True))
    found: dict[int, Usage] = defaultdict(Usage)
    for ranker in narrowed.rankers:
        formula = describe(narrowed.schema, ranker)
        for signal in (*formula.terms, *formula.signals):
            for j in set(columns_of(signal)):
                if isinstance(signal, Lookup):
                    found[j].tables.append(signal)
                else:
                    found[j].is_smooth = True
    return found


class Bins(NamedTuple):
    """The bins of an `axis`, and for each the model's own bin that it is `joined` into."""

    axis: Axis
    joined: NDArray[np.intp]


def distinct_shares(values: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """The distinct values that are not missing, in order, and their shares of the weight."""
    is_present = ~np.isnan(values)
    distinct, places = np.unique(values[is_present], return_inverse=True)
    sums = np.bincount(places, weights[is_present], distinct.size)
    return distinct, sums / (sums.sum() or 1)


def quantile_places(shares: NDArray, quantiles: NDArray) -> NDArray[np.intp]:
    """The places, among ordered values with these `shares`, of some quantiles."""
    cumulative = np.cumsum(shares)
    return np.searchsorted(cumulative, quantiles * cumulative[-1]).clip(max=shares.size - 1)


def _wanted_places(shares: NDArray) -> NDArray[np.intp]:
    """After which values to cut: on both sides of each common one, and at the others' quantiles."""
    if shares.size <= _FEW_CUTS + 1:
        return np.arange(max(shares.size - 1, 0))
    common = np.flatnonzero(shares >= _COMMON_VALUE)
    others = quantile_places(np.where(shares >= _COMMON_VALUE, 0, shares), _QUANTILES)
    places = np.unique(np.r_[common - 1, common, others])
    return places[(places >= 0) & (places < shares.size - 1)]


def _cuts_between(distinct: NDArray, places: NDArray) -> NDArray[np.float64]:
    """A short number midway after each of some values, so that a slight change moves no row."""
    reach, cuts = distinct.size // 200, []
    for at in places.tolist():
        low, high = distinct[at], distinct[at + 1]
        if high - low <= 1e-5 * abs(low):
            continue  # they may differ by rounding alone
        nearby = distinct[min(at + 1 + reach, distinct.size - 1)] - distinct[max(at - reach, 0)]
        cuts.append(round(float(low / 2 + high / 2), -int(np.floor(np.log10(nearby / 4)))))
    return np.unique(np.array(cuts, np.float64))


def _table_cuts(usage: Usage, j: int, wanted: NDArray) -> NDArray[np.float64]:
    """The cuts across which the model's score changes; of many, the next after each `wanted`."""
    cuts = np.unique(np.concatenate([axis.cuts for axis in usage.axes(j)]))
    if cuts.size:
        kinds = usage.kinds(j, np.append(cuts, cuts[-1] + 1 + abs(cuts[-1])))
        cuts = cuts[kinds[:-1] != kinds[1:]]
    if cuts.size <= _FEW_CUTS:
        return cuts
    return cuts[np.unique(np.searchsorted(cuts, wanted).clip(max=cuts.size - 1))]


def number_bins(schema: Schema, j: int, usage: Usage, distinct: NDArray, shares: NDArray) -> Bins:
    """The model's bins of a number, split to count zero, codes and common values apart."""
    outer = outer_cuts(schema, j)
    if schema.kind(j) == DATE or not distinct.size:
        return Bins(Axis(j, False, outer), np.arange(outer.size + 2))
    specials, places = usage.specials(j), _wanted_places(shares)
    is_smooth = usage.is_smooth or not usage.tables
    if is_smooth:
        own = np.union1d(_cuts_between(distinct, places), outer)
    else:
        own = _table_cuts(usage, j, distinct[places])
    named = distinct if distinct.size <= 3 else distinct[shares >= _COMMON_VALUE]
    named = np.unique(np.r_[named, specials, 0.0])
    # Wide enough for a copy in single precision, and for a cut at the edge of such copies.
    lows, highs = (named + side * (2.5e-7 * np.abs(named) + 1e-40) for side in (-1, 1))
    cuts = np.r_[own, outer]
    cuts = np.r_[cuts[~((cuts[:, None] >= lows) & (cuts[:, None] <= highs)).any(1)], lows, highs]
    if outer.size:
        cuts = cuts[(cuts >= outer[0]) & (cuts <= outer[1])]
    axis = Axis(j, False, np.unique(cuts))
    inside = np.append(axis.cuts, np.inf)  # a value in each bin
    is_within = np.isin(highs, axis.cuts)
    inside[np.searchsorted(axis.cuts, highs[is_within])] = named[is_within]
    inside[np.isin(inside, lows)] = np.nextafter(inside[np.isin(inside, lows)], -np.inf)
    return Bins(axis, Axis(j, False, own, specials).bins(np.append(inside, np.nan)))


def category_bins(j: int, usage: Usage, distinct: NDArray, shares: NDArray) -> Bins:
    """A bin for each common level. Those that the model scores alike are joined."""
    codes, shares = distinct[distinct >= 0], shares[distinct >= 0]
    if codes.size > _MOST_LEVELS:
        commonest = np.argsort(-shares, kind="stable")[:_MOST_LEVELS]
        codes = np.sort(codes[commonest[shares[commonest] >= _COMMON_LEVEL]])
    kinds = usage.kinds(j, np.append(codes, -1.0))
    return Bins(Axis(j, True, codes), np.append(kinds, kinds.max() + 1))


def score_bins(distinct: NDArray, shares: NDArray) -> Bins:
    """About a tenth of the scores in each bin."""
    axis = Axis(-1, False, _cuts_between(distinct, _wanted_places(shares)))
    return Bins(axis, np.arange(axis.size))
