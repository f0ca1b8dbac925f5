"""The report's tables of what each threshold, budget or cut in points does."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.deploy.review import Review
from sparseauc.model.measures import Estimate, Ranked, probability_text
from sparseauc.model.wording import count_text, number_text

_BUDGETS = (0.01, 0.02, 0.05, 0.1, 0.2)
_ROUND_RISKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
_MOST_CUTS = 30  # in points

Rows = list[dict[str, str]]


class Rule(NamedTuple):
    """A way to raise alerts."""

    name: str
    alerts: NDArray[np.bool_]
    cut: str  # the probability that they exceed, in enough digits to give exactly these alerts
    budget: float | None = None


def _cut_text(near: float, probabilities: NDArray, alerts: NDArray[np.bool_]) -> str:
    """`near` in the fewest digits that still divide the alerts from the other rows."""
    for digits in range(3, 18):
        text = probability_text(near, digits)
        if np.array_equal(probabilities > float(text), alerts):
            return text
    return probability_text(near)  # over folds, each fit had a threshold of its own


def _budget_rule(review: Review, budget: float) -> Rule:
    # Probabilities that differ by rounding alone are ties, as on a card.
    highest_quiet = review.whole.budget_cut(budget) * (1 + 1e-12)
    alerts = review.probabilities > highest_quiet
    middle = (highest_quiet + review.probabilities[alerts].min(initial=1.0)) / 2
    cut = _cut_text(min(middle, 1.0), review.probabilities, alerts) if alerts.any() else ""
    return Rule(f"Top {budget:.0%}", alerts, cut, budget)


def _rules(review: Review) -> list[Rule]:
    """The model's own rule, and then one for each budget."""
    if review.threshold is None:
        model_rule = Rule("The likeliest class", review.alerts, "")
    else:
        cut = _cut_text(review.threshold, review.probabilities, review.alerts)
        model_rule = Rule("The model's threshold", review.alerts, cut)
    return [model_rule, *(_budget_rule(review, budget) for budget in _BUDGETS)]


def _direction(review: Review) -> int:
    """1 if a card's points rise with the risk, and -1 if they fall."""
    return review.model.rankers[0].features.direction  # type: ignore[attr-defined]


def _points_text(review: Review, alerts: NDArray[np.bool_]) -> str:
    if review.points is None or not alerts.any():
        return ""
    totals = review.points[alerts]
    return f"{totals.min()} or more" if _direction(review) > 0 else f"{totals.max()} or fewer"


def _rule_cells(review: Review, rule: Rule) -> dict[str, str]:
    cells = {"Rule": rule.name}
    if review.points is not None:
        cells["Points"] = _points_text(review, rule.alerts)
    return cells | {"Probability above": rule.cut}


def _percent(estimate: Estimate) -> str:
    return "" if np.isnan(estimate.value) else estimate.text(".1%")


def _amount_text(share: float, total: float) -> str:
    return f"{number_text(share * total)} ({share:.1%})" if total > 0 else ""


def alert_rows(review: Review) -> Rows:
    """For the model's threshold and each budget: the alerts, and what they catch."""
    rows, total = [], review.whole.sums[4].sum()
    for rule in _rules(review):
        flagged = review.ranked(scores=rule.alerts.astype(float))
        raised, row = flagged.above(0.5), _rule_cells(review, rule)
        share = raised.rows.sum() / flagged.rows.sum()
        row["Alerts"] = f"{count_text(raised.rows.sum())} ({share:.1%})"
        if review.positive is not None:
            precision = flagged.precision(0.5)
            row["Precision"], row["Recall"] = _percent(precision), _percent(flagged.recall(0.5))
            row["Lift"] = f"{precision.value / flagged.rate().value:.1f}" if share else ""
        if review.positive is not None and review.value is not None:
            row["Value caught"] = _amount_text(raised.sums[4].sum() / (total or 1), total)
            by_value = review.ranked(scores=review.probabilities * np.nan_to_num(review.value))
            caught = by_value.caught(rule.budget or share, 4)
            row["If ranked by expected value"] = _amount_text(caught, total)
        rows.append(row)
    return rows


def decision_rows(review: Review) -> Rows:
    """The measures of a diagnostic test, for each rule that alerts and at some round risks."""
    rules = [rule for rule in _rules(review) if rule.budget is None or rule.alerts.any()]
    for risk in _ROUND_RISKS:
        if 0 < (alerts := review.probabilities > risk).sum() < alerts.size:
            rules.append(Rule(f"A risk of {risk:.0%}", alerts, probability_text(risk)))
    rows = []
    for rule in sorted(rules, key=lambda rule: -float(rule.cut or 1)):
        flagged = review.ranked(scores=rule.alerts.astype(float))
        row = _rule_cells(review, rule) | {
            "Sensitivity": _percent(flagged.recall(0.5)),
            "Specificity": _percent(flagged.specificity(0.5)),
            "Positive predictive value": _percent(flagged.precision(0.5)),
            "Negative predictive value": _percent(flagged.negative_predictive_value(0.5)),
            "Net benefit": "",
            "Of alerting on all": "",
        }
        if rule.cut and (risk := float(rule.cut)) < 1:
            row["Net benefit"] = flagged.net_benefit(0.5, risk).text("z.4f")
            row["Of alerting on all"] = f"{flagged.net_benefit(-1, risk).value:z.4f}"
        rows.append(row)
    return rows


def _point_cuts(totals: NDArray[np.int64], ranked: Ranked) -> NDArray[np.int64]:
    """Each total but the greatest or, of many, round ones across all but the extreme rows."""
    distinct = np.unique(totals)[:-1]
    if distinct.size <= _MOST_CUTS:
        return distinct
    low, high = ranked.budget_cut(0.995), ranked.budget_cut(0.005)
    steps = (first * 10**power for power in range(10) for first in (1, 2, 5))
    step = next(step for step in steps if (high - low) / step < _MOST_CUTS)
    return np.arange(-(-low // step) * step, high + 1, step).astype(np.int64)


def point_rows(review: Review) -> Rows:
    """At each cut in a card's points, the share of the rows that pass and their rate."""
    if review.points is None:
        return []
    direction = _direction(review)
    ranked, rows = review.ranked(scores=direction * review.points), []
    for cut in _point_cuts(direction * review.points, ranked).tolist():
        passed = ranked.not_above(cut)
        row = {"Passed": f"{cut} points or fewer" if direction > 0 else f"{-cut} points or more"}
        share = passed.rows.sum() / ranked.rows.sum()
        row["Rows passed"] = f"{count_text(passed.rows.sum())} ({share:.1%})"
        if review.positive is not None:
            row["Their rate"] = _percent(passed.rate())
            row["Rate of the others"] = _percent(ranked.precision(cut))
            row["Positives stopped"] = _percent(ranked.recall(cut))
        rows.append(row)
    return rows
