"""The bins in which an input is counted: the model's own, so that drift is what moves a score."""

import math
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.columns import DATE
from sparseauc.model.description import describe, obstacle
from sparseauc.model.levels import UNSEEN
from sparseauc.model.model import Model
from sparseauc.model.profile import outer_cuts
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup

_QUANTILES = np.r_[0.02, np.arange(1, 10) / 10, 0.98]
_FEW_CUTS = 12
_MOST_LEVELS = 24
_COMMON_LEVEL = 0.01  # among more levels, the share from which one is counted apart
_COMMON_VALUE = 0.1  # the share from which one number is counted apart

Numbers = tuple[float, ...]


@dataclass
class Usage:
    """How a model reads one input.

    Attributes
    ----------
    axes : list of Axis
        Those of the tables that read it.
    values : list
        For each of `axes`, the table's value in each bin; None for the table of a pair.
    is_smooth : bool
        Whether the model also reads it as a number. Without any `axes`, that is taken to be so.
    specials : list of float
        The numbers that the model takes as codes, in order.
    """

    axes: list[Axis] = field(default_factory=list)
    values: list[NDArray | None] = field(default_factory=list)
    is_smooth: bool = False
    specials: list[float] = field(default_factory=list)

    def marks(self, values: NDArray) -> list[tuple]:
        """A mark for each of some values, the same for those that the model scores alike."""
        if self.is_smooth or not self.axes:
            return [(value,) for value in values.tolist()]
        marks = []
        for axis, by_bin in zip(self.axes, self.values, strict=True):
            bins = axis.bins(values)
            marks.append((bins if by_bin is None else by_bin[bins]).tolist())
        return list(zip(*marks, strict=True))


def usages(model: Model) -> dict[int, Usage]:
    """How the model reads each input, by its place among the model's `inputs`."""
    narrowed = model.narrowed
    by_input: dict[int, Usage] = defaultdict(Usage)
    if any(obstacle(ranker) or ranker.features.is_wide for ranker in narrowed.rankers):
        return by_input
    for ranker in narrowed.rankers:
        formula = describe(narrowed.schema, ranker)
        for signal in (*formula.terms, *formula.signals):
            if not isinstance(signal, Lookup):
                by_input[signal.column].is_smooth = True
                continue
            is_plain = len(signal.axes) == 1 and not signal.keys.size
            for axis in signal.axes:
                usage = by_input[axis.column]
                usage.axes.append(axis)
                usage.values.append(signal.values if is_plain else None)
                if axis.specials.size:
                    usage.specials = sorted({*usage.specials, *axis.specials.tolist()})
    return by_input


class Bins(NamedTuple):
    """The bins of an `axis`, and for each the model's own bin that it is `joined` into."""

    axis: Axis
    joined: NDArray[np.intp]


def quantile_places(shares: NDArray, quantiles: NDArray) -> NDArray[np.intp]:
    """The places, among ordered values with these `shares`, of some quantiles."""
    cumulative = shares.cumsum()
    return cumulative.searchsorted(quantiles * cumulative[-1])


def _wanted_places(shares: NDArray) -> list[int]:
    """After which values to cut: on both sides of each common one, and at the others' quantiles."""
    if shares.size <= _FEW_CUTS + 1:
        return list(range(shares.size - 1))
    is_common = shares >= _COMMON_VALUE
    common = is_common.nonzero()[0].tolist()
    places = set(quantile_places(shares * ~is_common if common else shares, _QUANTILES).tolist())
    for at in common:
        places |= {at - 1, at}
    return sorted(places - {-1, shares.size - 1})


def _cuts_between(distinct: NDArray, shares: NDArray) -> list[float]:
    """A short number midway after each wanted value, so that a slight change moves no row."""
    reach, cuts, value = distinct.size // 200, set(), distinct.item
    for at in _wanted_places(shares):
        low, high = value(at), value(at + 1)
        if high - low <= 1e-5 * abs(low) + 1e-30:
            continue  # they may differ by rounding alone
        nearby = value(min(at + 1 + reach, distinct.size - 1)) / 4 - value(max(at - reach, 0)) / 4
        cuts.add(round(low / 2 + high / 2, -math.floor(math.log10(nearby))))
    return sorted(cuts)


def _table_cuts(usage: Usage, distinct: NDArray, shares: NDArray) -> list[float]:
    """The cuts across which the score changes; of many, the next after each wanted value."""
    axis, by_bin = usage.axes[0], usage.values[0]
    if len(usage.axes) == 1 and by_bin is not None and not axis.specials.size:
        cuts, marks = axis.cuts.tolist(), by_bin.tolist()
    else:
        cuts = sorted({cut for axis in usage.axes for cut in axis.cuts.tolist()})
        marks = usage.marks(np.array([*cuts, math.inf]))
    cuts = [cut for at, cut in enumerate(cuts) if marks[at] != marks[at + 1]]
    if len(cuts) <= _FEW_CUTS:
        return cuts
    wanted = distinct[_wanted_places(shares)].tolist()
    return sorted({cuts[min(bisect_left(cuts, value), len(cuts) - 1)] for value in wanted})


def number_bins(schema: Schema, j: int, usage: Usage, distinct: NDArray, shares: NDArray) -> Bins:
    """The model's bins of a number, split to count zero, codes and common values apart."""
    outer = outer_cuts(schema, j)
    if schema.kind(j) == DATE or not distinct.size:
        return Bins(Axis(j, False, np.array(outer)), np.arange(len(outer) + 2))
    if usage.is_smooth or not usage.axes:
        model_cuts = sorted([*_cuts_between(distinct, shares), *outer])
    else:
        model_cuts = _table_cuts(usage, distinct, shares)
    common = distinct if distinct.size <= 3 else distinct[shares >= _COMMON_VALUE]
    cuts, joined = _split(*map(tuple, (model_cuts, outer, common.tolist(), usage.specials)))
    return Bins(Axis(j, False, cuts), joined)


@lru_cache(64)  # the hundreds of words in a model of documents have a few cases between them
def _split(
    model_cuts: Numbers, outer: Numbers, common: Numbers, specials: Numbers
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Finer cuts than the model's, and the model's bin for each of their bins."""
    inside = {cut: cut for cut in (*model_cuts, *outer)}  # by its upper cut, a value in each bin
    for value in {*common, *specials, 0.0}:
        # Wide enough for a copy in single precision, and for a cut at the edge of such copies.
        low, high = (value + side * (2.5e-7 * abs(value) + 1e-40) for side in (-1, 1))
        for cut in [cut for cut in inside if low <= cut <= high]:
            del inside[cut]
        inside |= {low: low, high: value}
    cuts = sorted(cut for cut in inside if not outer or outer[0] <= cut <= outer[1])
    members = np.array([*map(inside.get, cuts), math.inf, math.nan])
    return np.array(cuts), Axis(-1, False, np.array(model_cuts), np.array(specials)).bins(members)


def category_bins(j: int, usage: Usage, distinct: NDArray, shares: NDArray) -> Bins:
    """A bin for each common level. Those that the model scores alike are joined."""
    codes, shares = distinct[distinct >= 0], shares[distinct >= 0]
    if codes.size > _MOST_LEVELS:
        commonest = np.argsort(-shares, kind="stable")[:_MOST_LEVELS]
        codes = np.sort(codes[commonest[shares[commonest] >= _COMMON_LEVEL]])
    marks = usage.marks(np.append(codes, UNSEEN))
    return Bins(Axis(j, True, codes), np.array([*map(marks.index, marks), len(marks)]))


def score_bins(distinct: NDArray, shares: NDArray) -> Bins:
    """About a tenth of the scores in each bin."""
    axis = Axis(-1, False, np.array(_cuts_between(distinct, shares)))
    return Bins(axis, np.arange(axis.size))
