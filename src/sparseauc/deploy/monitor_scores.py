"""Monitoring's check of the score: its bins, the mean risk and the share of alerts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import sigmoid
from sparseauc.deploy.tally import Tally
from sparseauc.model.chance import design_effect, odds_ratio, surprise
from sparseauc.model.shifts import (
    NOTABLE_PSI,
    Change,
    Direction,
    Severity,
    Shift,
    direction_of,
    percent,
)

_SURPRISE = 6.5  # chance exceeds it about once in 3,000 batches
_NOTABLE_ODDS = 1.25
_LARGE_ODDS = 1.75


class Scores(NamedTuple):
    """The mean risk, its variance and the share of alerts of some rows. What is unknown is NaN."""

    mean_risk: float = np.nan
    variance: float = np.nan
    alerts: float = np.nan


def _share_above(quantiles: NDArray, cut: float) -> float:
    """The share of training's scores above a cut. Between two stored ones, they lie evenly."""
    scores, above, at = quantiles
    upper = int(np.searchsorted(scores, cut, "right"))
    if upper in (0, scores.size):
        return float(upper == 0)
    ends = [above[upper - 1], above[upper] + at[upper]]
    return float(np.interp(cut, scores[upper - 1 : upper + 1], ends))


def training_scores(tally: Tally) -> Scores:
    """The `Scores` of the training rows, under the model's present calibration and threshold."""
    if (stored := tally.drift.profile.quantiles) is None:
        return Scores()
    calibration = tally.model.rankers[tally.target].calibration
    scores, above, at = quantiles = np.unique(stored[tally.target], axis=1)
    between = np.maximum(above[:-1] - above[1:] - at[1:], 0)
    points, shares = np.r_[scores, scores[:-1] / 2 + scores[1:] / 2], np.r_[at, between]
    risks = sigmoid(calibration.slope * points + calibration.intercept)
    mean = float(np.average(risks, weights=shares))
    variance = float(np.average((risks - mean) ** 2, weights=shares))
    if tally.threshold is None:
        return Scores(mean, variance)
    return Scores(mean, variance, _share_above(quantiles, calibration.cut(tally.threshold)))


def score_shift(tally: Tally) -> Shift | None:
    """The score against its bins of training, if the model has them."""
    profile = tally.model.profile
    if profile is None or not profile.counts[at := profile.inputs.size + tally.target].any():
        return None
    return tally.drift.shift(at, _SURPRISE, tally.group_size)


def _grade(share: float, usual: float, sizes: NDArray, least: float) -> Severity | None:
    """The severity of a change whose odds ratio is at `least` so much, in samples of two sizes."""
    if np.isnan(usual) or (ratio := odds_ratio(share, usual)) < least:
        return None
    if surprise(share, sizes[0], usual, sizes[1]) <= _SURPRISE:
        return None
    return "major" if ratio >= _LARGE_ODDS else "minor"


def _course(value: float, usual: float) -> str:
    if np.isnan(usual):
        return f"is {percent(value)}"
    if percent(value) == percent(usual):
        return f"stays at {percent(value)}"
    verb = "risen" if value > usual else "fallen"
    return f"has {verb} from {percent(usual)} to {percent(value)}"


def score_change(tally: Tally, shift: Shift, log_odds_shift: float) -> Change | None:
    """The finding that the scores have moved. Its two figures are the mean risks."""
    trained, risk, alerts = training_scores(tally), tally.mean_risk, tally.alert_share
    sizes = np.array([shift.found.sum(), shift.trained.sum()])
    # A mean of risks is as sure as a share among so many times more rows.
    widest = max(risk, trained.mean_risk, key=lambda mean: mean * (1 - mean))
    gain = widest * (1 - widest) / max(tally.risk_variance, trained.variance, 1e-12)
    # A rare level's effect was fitted on its own few rows, so their scores are a rough guide.
    unseen = tally.drift.profile.unseen
    rare = 0.0 if unseen is None else float(unseen.max(initial=0))
    of_risk = _grade(risk, trained.mean_risk, sizes * gain, _NOTABLE_ODDS * (1 + rare))
    of_alerts = _grade(alerts, trained.alerts, sizes, _NOTABLE_ODDS * (1 + rare))
    moved = shift.moved() if shift.psi >= NOTABLE_PSI + rare / 4 else None
    grades = [grade for grade in (of_risk, of_alerts, moved and moved.severity) if grade]
    if not grades:
        return None
    direction: Direction | None = None
    if of_alerts and not of_risk:
        direction = direction_of(alerts, trained.alerts)
    elif np.isnan(trained.mean_risk):
        direction = direction_of(log_odds_shift, 0)
    elif odds_ratio(risk, trained.mean_risk) >= 1.05:
        direction = direction_of(risk, trained.mean_risk)
    courses = f"the mean risk {_course(risk, trained.mean_risk)}"
    if tally.threshold is not None:
        courses += f", and the share of alerts {_course(alerts, trained.alerts)}"
    figures = f"{courses} (PSI {shift.psi:.2f}; {percent(shift.rows_moved)} of rows moved)"
    severity: Severity = "major" if "major" in grades else "minor"
    state = f"has moved {direction}:" if direction else "has changed its spread:"
    return Change("score", severity, direction, risk, trained.mean_risk, state, figures)


def score_line(tally: Tally) -> str:
    """The mean risk and the alerts, beside training's."""
    trained = training_scores(tally)

    def beside(value: float, usual: float) -> str:
        return f"{value:.2%}" + ("" if np.isnan(usual) else f" (training, {usual:.2%})")

    line = f"Mean risk {beside(tally.mean_risk, trained.mean_risk)}"
    if tally.threshold is None:
        return line
    return f"{line}; alerts {beside(tally.alert_share, trained.alerts)}"


def independent_rows(tally: Tally) -> float:
    """How many independent rows would show the score's distribution as surely as these."""
    profile = tally.drift.profile
    likeness = 1 if profile.likeness is None else profile.likeness[-1]
    return tally.effective_rows / design_effect(likeness, tally.group_size)
