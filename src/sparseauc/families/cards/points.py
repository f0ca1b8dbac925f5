"""From a card's rules to their whole points, on either scale."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import sigmoid
from sparseauc.core.errors import InputError
from sparseauc.families.cards.features import AMONG, APART, MISSING, MOST_POINTS, Card, Rule
from sparseauc.families.cards.selection import signed_solution
from sparseauc.model.calibration import Calibration
from sparseauc.model.ranker import Ranker
from sparseauc.model.tables import Lookup
from sparseauc.solvers.linalg.newton import fit_logistic, weighted_scatter

_RIDGE = 1e-6
_COARSE = 50  # points, beyond which plain rounding loses nothing
_SCALES = np.geomspace(0.6, 2, 16)  # of the one that gives the greatest rule `most` points


def _merged(holds: NDArray, targets: NDArray, weights: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """With the rows that meet the same rules as one."""
    keys = np.zeros(targets.size, np.int64)
    for start in range(0, holds.shape[1], 24):
        part = holds[:, start : start + 24]
        keys = pd.factorize((keys << 24) + part @ 2 ** np.arange(part.shape[1]))[0]
    sums, rows = np.bincount(keys, weights), np.zeros(keys.max() + 1, np.intp)
    rows[keys] = np.arange(keys.size)
    return holds[rows].astype(np.float64), np.bincount(keys, weights * targets) / sums, sums


def _best_rounding(
    rules: NDArray, up: NDArray, down: NDArray, shape: NDArray, signs: NDArray, most: int
) -> NDArray[np.int64]:
    """The whole points of best AUC near a multiple of `shape`. A row weighs in both classes."""
    up, down, room = up / up.sum(), down / down.sum(), most * shape.size

    def auc(totals: NDArray) -> float:
        below = np.bincount(totals, down)
        return round(float(np.bincount(totals, up) @ (np.cumsum(below) - below / 2)), 7)

    roundings = np.rint(np.outer(_SCALES, shape)).clip(-most, most).astype(np.int64)
    distinct = {rounding.tobytes(): rounding for rounding in roundings}.values()
    points = max(distinct, key=lambda rounding: auc(room + rounding @ rules))
    best, before = auc(totals := room + points @ rules), -1.0
    while best > before:
        before = best
        for at, step in product(range(points.size), (1, -1)):
            moved, is_sound = totals + step * rules[at], abs(new := points[at] + step) <= most
            if is_sound and new * signs[at] >= 0 and (moved_auc := auc(moved)) > best:
                best, totals, points[at] = moved_auc, moved, new
    return points


def whole_points(
    holds: NDArray, targets: NDArray, weights: NDArray, signs: NDArray, most: int
) -> NDArray[np.int64]:
    """The points, within ±`most`, that best fit `targets` for the rules in the columns `holds`."""
    X, targets, sums = _merged(holds, targets, weights)
    coef, intercept = fit_logistic(X, targets, sums, _RIDGE)
    p = sigmoid(X @ coef + intercept)
    gram = weighted_scatter(X, sums / sums.sum() * p * (1 - p) + 1e-300)[1]
    gram += _RIDGE * np.eye(coef.size)
    coef = signed_solution(gram, gram @ coef, signs)
    shape = most * coef / (np.abs(coef).max() or 1)
    points = np.rint(shape).astype(np.int64)
    if most <= _COARSE:
        points = _best_rounding(
            X.T.astype(np.int64), sums * targets, sums * (1 - targets), shape, signs, most
        )
    return points // (np.gcd.reduce(points) or 1)


def _counting_up(rules: list[Rule], most: int) -> list[Rule]:
    """The rules of one input, with each of negative points replaced by its opposite."""
    flipped = [rule.opposite() if rule.points < 0 else rule for rule in rules]
    missing_rule = next((rule for rule in rules if rule.kind == MISSING), None)
    if missing_rule is None:
        return flipped
    # Where a missing value has a rule already, that one rule carries all of its points.
    points = missing_rule.points + sum(rule.points for rule in flipped if rule.or_missing)
    if not 0 <= points <= most:
        return flipped
    others = [new for old, new in zip(rules, flipped, strict=True) if old is not missing_rule]
    others = [replace(rule, or_missing=False) for rule in others]
    return [*others, replace(missing_rule, points=points)] if points or not others else others


def counting_up(ranker: Ranker, most: int) -> Ranker:
    """A fitted card with the same risks and no more rules, in which no rule subtracts points.

    Points then count up from the safest bins, and a rule says so if a missing value adds risk.
    """
    assert isinstance(card := ranker.features, Card)
    raised = Card(
        [rule for input_rules in card.by_input.values() for rule in _counting_up(input_rules, most)]
    )
    pairs = zip(raised.lookups, card.lookups, strict=True)
    shift = sum(float(new.values[-1] - old.values[-1]) for new, old in pairs)
    calibration = ranker.calibration
    intercept = calibration.intercept - calibration.slope * shift
    return replace(ranker, features=raised, calibration=replace(calibration, intercept=intercept))


def _bins(table: Lookup, points: list[int]) -> list[Rule]:
    """A rule for each bin of one input. Levels or codes that have the same points share one."""
    j, is_category, cuts, specials = table.axes[0]
    named, (*filled, missing) = cuts.tolist(), points
    listed = (
        zip(named, filled, strict=False)
        if is_category
        else zip(specials.tolist(), filled[len(named) + 1 :], strict=True)
    )
    groups: dict[int, list[float]] = {}
    for code, value in listed:
        groups.setdefault(value, []).append(code)
    rules = [
        Rule(j, is_category, AMONG, groups[v], points=v) for v in sorted(groups, key=missing.__eq__)
    ]
    if is_category:
        rules.append(Rule(j, True, APART, named, points=filled[-1]))
    else:
        ends = zip([None, *named], [*named, None], filled, strict=False)
        rules[:0] = [Rule(j, False, APART, specials.tolist(), *end) for end in ends]
    return [*rules, Rule(j, is_category, MISSING, [], points=missing)]


def credit_ranker(card: Card, pdo: float, odds: float, prevalence: float = 0.5) -> Ranker:
    """The ranker of a card whose `anchor` stands for `odds` good to one bad."""
    assert card.base is not None
    slope = float(np.log(2) / pdo)
    intercept = slope * (card.anchor - card.base) - float(np.log(odds))
    return Ranker(card, -np.ones(card.size), Calibration(slope, intercept, prevalence))


def credit_scale(card: Card, calibration: Calibration) -> tuple[float, float]:
    """The `pdo` and `odds` of `credit_ranker`."""
    log_odds = calibration.slope * (card.anchor - (card.base or 0)) - calibration.intercept
    return float(np.log(2) / calibration.slope), float(np.exp(min(log_odds, 700)))


def in_credit_form(ranker: Ranker, pdo: float, anchor: float, odds: float) -> Ranker:
    """A calibrated card by input and bin, with points that fall as the risk rises."""
    assert isinstance(card := ranker.features, Card)
    factor, calibration = pdo / np.log(2), ranker.calibration
    scale = -factor * calibration.slope * card.direction
    points = [np.rint(scale * table.values.astype(np.float64)) for table in card.lookups]
    base = round(anchor - factor * (np.log(odds) + calibration.intercept))
    # Each input counts up from its riskiest bin, and the base makes up for that.
    base += int(sum(by_bin.min() for by_bin in points))
    points = [by_bin - by_bin.min() for by_bin in points]
    if max(abs(base) / 10, *(np.abs(by_bin).max() for by_bin in points)) > MOST_POINTS:
        raise InputError(f"`pdo` and `base` give over {MOST_POINTS:,} points. Lower them.")
    tables = zip(card.lookups, points, strict=True)
    rules = [rule for table, by_bin in tables for rule in _bins(table, by_bin.astype(int).tolist())]
    return credit_ranker(Card(rules, base, float(anchor)), pdo, odds, calibration.prevalence)
