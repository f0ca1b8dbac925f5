"""What a reviewer must not miss, as sentences."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from sparseauc.model.measures import Estimate, Ranked, probability_text

if TYPE_CHECKING:
    from sparseauc.deploy.review import Review

_FEW_POSITIVES = 30
_AUC_FALL = 0.02


_MISCALIBRATED = 1.25  # times the observed rate, or a part of it


def auc_finding(
    auc: Estimate, held_out: Mapping[str, float] | None, name: str = "held-out"
) -> str | None:
    """The words for an AUC that is well below a held-out one, and by no chance."""
    if not held_out or not (gap := held_out["auc"] - auc.value) > _AUC_FALL:
        return None
    if gap <= np.hypot(auc.high - auc.value, held_out["auc"] - held_out["auc_low"]):
        return None
    return f"AUC is {auc.text()}, well below the {name} {held_out['auc']:.3f}"


def calibration_finding(rows: Ranked) -> str | None:
    """The words for rows whose mean probability is far from their rate, and by no chance."""
    predicted, observed = rows.predicted(), rows.rate()
    ratio = (predicted + 1e-12) / (observed.value + 1e-12)
    is_near = 1 / _MISCALIBRATED < ratio < _MISCALIBRATED and abs(predicted - observed.value) < 0.1
    if is_near or observed.low <= predicted <= observed.high:
        return None
    return f"predicted at {predicted:.1%} and observed at {observed.text('.1%')}"


def at_most(count: int, found: list[str], what: str) -> list[str]:
    """The first `count` findings, and where the others are."""
    return found[:count] + [f"{len(found) - count} more findings stand among the {what}."] * (
        len(found) > count
    )


def findings(review: "Review", shifts: list[str]) -> list[str]:
    """Those on all the rows, and then some of the `shifts` from training."""
    whole, found = review.whole, list(review.cautions)
    if review.positive is not None:
        auc, positives = whole.auc(review.auc), int(review.positive.sum())
        if fall := auc_finding(auc, review.model.held_out, "validation AUC of"):
            found.append(f"{fall}.")
        if auc.low <= 0.5:
            found.append(
                f"AUC is {auc.text()}: these rows do not show that the model ranks at all."
            )
        elif auc.value >= 0.995:
            found.append(
                f"AUC is {auc.value:.3f}. Check that no input is known only after the outcome."
            )
        for rows, name in (
            (whole.deciles()[0], "The top decile"),
            (whole, "The rate of positives"),
        ):
            if off := calibration_finding(rows):
                found.append(f"{name} is {off}.")
        if positives < _FEW_POSITIVES and not review.counts:
            found.append(f"Only {positives} of these rows are positive, so every measure is rough.")
    if not review.alerts.any():
        found.append(f"No row lies above the threshold of {probability_text(review.threshold)}.")
    if review.chosen is not None:
        shares = review.chosen.reindex(review.model.input_names)
        if unsteady := [f"{name} ({share:.0%})" for name, share in shares.items() if share < 0.5]:
            found.append(
                f"Under half of the refits on other samples choose {', '.join(unsteady[:8])}."
            )
    return found + at_most(4, shifts, "inputs' stability")
