"""The candidate rules on one column: round thresholds, sets of levels, codes, missing values."""

from dataclasses import dataclass
from math import floor, log10

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.columns import DATE
from sparseauc.families.cards.features import AMONG, APART, MISSING, Rule
from sparseauc.families.tables.binning import number_bins
from sparseauc.families.tables.rows import Rows
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup
from sparseauc.model.wording import just_below

MOST_LEVELS = 100  # in one rule
_LATEST_DAY = 2_900_000  # in the year 9909


@dataclass(frozen=True)
class Options:
    """The candidates on one column.

    Attributes
    ----------
    cells : ndarray of shape (n_rows,)
    masks : ndarray of shape (n_cells, n_rules)
        The cells that each rule holds for.
    signs : ndarray of shape (n_rules,)
        The sign that a rule's points must have, or 0.
    places : ndarray of shape (n_rules,)
        The share of the rows below a rule's cut. NaN for a code or a gap.
    """

    cells: NDArray[np.intp]
    rules: list[Rule]
    masks: NDArray[np.bool_]
    signs: NDArray[np.int_]
    places: NDArray[np.float64]


def _cut_at(number: float, is_date: bool) -> float:
    """`x > number`, or `x >= number` where single precision would round it up past that."""
    return just_below(number) if is_date or float(np.float32(number)) > number else number


def round_cut(low: float, high: float, near: float, is_date: bool = False) -> float | None:
    """The cut from `low` up to `high` at the roundest number, or day.

    Examples
    --------
    >>> round_cut(58.2, 61.9, 59.873), round_cut(0.24, 0.27, 0.26), round_cut(0, 1, 0.5)
    (60.0, 0.25, 0.0)
    """
    if max(abs(low), abs(high)) > (_LATEST_DAY if is_date else 1e37) or low >= high:
        return None
    if is_date:
        day = np.datetime64(floor(near), "D")
        starts = (day.astype(f"M8[{unit}]") + np.arange(2) for unit in "YMD")
        scales = (dates.astype("M8[D]").astype(float).tolist() for dates in starts)
    else:
        first = floor(log10(high - low))  # at most one multiple of ten times this lies between
        steps = ((digit, power) for power in range(first, first - 4, -1) for digit in (10, 5))
        scales = (
            [float(f"{(floor(near / (d * 10.0**p)) + up) * d}e{p}") for up in (0, 1)]
            for d, p in steps
            if p > -300
        )
    for numbers in scales:
        for number in sorted(numbers, key=lambda x: abs(x - near)):
            if abs(number) < 1e38 and low <= (cut := _cut_at(number, is_date)) < high:
                return cut
    return None


def _number_axis(rows: Rows, j: int, values: NDArray, is_date: bool) -> Axis:
    if (bins := number_bins(values, rows, rows.constraints.specials[j])) is None:
        return Axis(j, False, np.zeros(0))
    # A cut may move from the middle of the bin below it to that of the bin above.
    medians = bins.medians.tolist()
    spans = zip(medians, medians[1:], bins.edges.tolist(), strict=False)
    cuts = {round_cut(*span, is_date) for span in spans} - {None}
    return Axis(j, False, np.array(sorted(cuts), np.float64), bins.specials)  # type: ignore[type-var]


def _level_order(
    schema: Schema, j: int, counts: NDArray, teacher: Lookup | None
) -> tuple[list[int], list[int]]:
    """The levels that may stand in a rule, from the low end and from the high end."""
    if (order := (schema.orders or {}).get(str(j))) is not None:
        codes = {level: code for code, level in enumerate(schema.levels[str(j)])}
        return (low := [codes[level] for level in order if level in codes]), low[::-1]
    present = np.flatnonzero(counts)
    effects = np.zeros(present.size) if teacher is None else teacher.at({j: present})
    if present.size <= MOST_LEVELS:
        return (low := present[np.argsort(effects, kind="stable")].tolist()), low[::-1]

    def side(ordered: NDArray) -> list[int]:
        best = np.argsort(-counts[present] * ordered * np.abs(ordered), kind="stable")[:MOST_LEVELS]
        return present[best[np.argsort(-ordered[best], kind="stable")]].tolist()

    return side(-effects), side(effects)


def options(rows: Rows, schema: Schema, j: int, teacher: Lookup | None, least: float) -> Options:
    """The rules on column j that leave the share `least` of the rows on each side."""
    values, sign = rows.column(j), int(rows.constraints.signs[j])
    sided_rules: list[
        tuple[Rule, int]
    ] = []  # with the side that each holds for: -1, 1, or 0 for neither
    if is_category := bool(rows.is_category[j]):
        known = values >= 0
        counts = np.bincount(values[known].astype(np.intp), rows.observed[known])
        sides = _level_order(schema, j, counts, teacher)
        axis = Axis(j, True, np.unique(np.concatenate(sides)).astype(np.float64))
        for side, order in zip((-1, 1), sides, strict=True):
            runs = (sorted(map(float, order[: n + 1])) for n in range(len(order)))
            sided_rules += [(Rule(j, True, AMONG, run), side) for run in runs]
    else:
        axis = _number_axis(rows, j, values, schema.kind(j) == DATE)
        codes = axis.specials.tolist()
        sided_rules += [(Rule(j, False, APART, codes, high=cut), -1) for cut in axis.cuts.tolist()]
        sided_rules += [(Rule(j, False, APART, codes, low=cut), 1) for cut in axis.cuts.tolist()]
        sided_rules += [(Rule(j, False, AMONG, [code]), 0) for code in codes]
    sided_rules.append((Rule(j, is_category, MISSING, []), 0))
    cells, ends = axis.bins(values), np.array([side for _, side in sided_rules])
    below = np.tri(axis.size, axis.cuts.size, -1) == 0
    above = ~below & (np.arange(axis.size) <= axis.cuts.size)[:, None]
    others = [rule.mask(axis) for rule, _ in sided_rules if rule.kind != APART]
    masks = np.column_stack(others if is_category else [below, above, *others])
    shares = np.bincount(cells, rows.population, axis.size) / rows.population.sum()
    inside, ordinary = shares @ masks, shares[: axis.cuts.size + 1].sum()
    outside = np.where(ends, ordinary, 1) - inside
    is_kept = np.minimum(inside, outside) >= max(least - 1e-12, 1e-12)
    if rows.is_neutral or shares[axis.cuts.size + 1 - is_category :].sum() == 0:
        # Rules cover the smaller side, so a missing value or a new level scores as most rows do.
        is_kept &= (ends == 0) | (inside < outside + 1e-9 * ends)
    is_kept[-1] &= not rows.is_neutral
    places = np.where(ends, np.where(ends < 0, inside, outside), np.nan)
    rules = [rule for (rule, _), kept in zip(sided_rules, is_kept, strict=True) if kept]
    return Options(cells, rules, masks[:, is_kept], sign * ends[is_kept], places[is_kept])
