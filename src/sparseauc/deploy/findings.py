"""What a reviewer must not miss, as sentences."""

from collections.abc import Mapping

import numpy as np

from sparseauc.data.columns import match_name
from sparseauc.deploy.review import Review
from sparseauc.model.measures import Estimate, Ranked, probability_text

_FEW_POSITIVES = 30
_FEW_GROUPS = 10
_FEW_ROWS = 30  # for a finding on a segment
_AMONG_MANY = 1.5  # about three standard errors, since a page may hold dozens of segments
_AUC_FALL = 0.02
_MISCALIBRATED = 1.25  # times the observed rate or a slope of 1, or a part of them


def auc_finding(
    auc: Estimate, held_out: Mapping[str, float] | None, name: str = "held-out"
) -> str | None:
    """A sentence if the AUC is well below the held-out one, and significantly so."""
    if not held_out or not (fall := held_out["auc"] - auc.value) > _AUC_FALL:
        return None
    if fall <= np.hypot(auc.high - auc.value, held_out["auc"] - held_out["auc_low"]):
        return None
    return f"AUC is {auc.text()}, well below the {name} {held_out['auc']:.3f}"


def calibration_finding(rows: Ranked, strictness: float = 1.0) -> str | None:
    """A sentence if the mean risk is far from the observed rate, and significantly so.

    The probability must lie `strictness` times as far from the rate as the end of its interval.
    """
    predicted, observed = rows.predicted(), rows.rate()
    ratio = (predicted + 1e-12) / (observed.value + 1e-12)
    is_near = 1 / _MISCALIBRATED < ratio < _MISCALIBRATED and abs(predicted - observed.value) < 0.1
    drawn_in = observed.value + (predicted - observed.value) / strictness
    if is_near or observed.low <= drawn_in <= observed.high:
        return None
    return f"predicted at {predicted:.1%} and observed at {observed.text('.1%')}"


def _slope_finding(rows: Ranked) -> str | None:
    slope = rows.calibration_slope()
    if slope.value < 1 / _MISCALIBRATED and slope.high < 1:
        return f"The calibration slope is {slope.text('z.2f')}: the risks are too extreme."
    if slope.value > _MISCALIBRATED and slope.low > 1:
        return f"The calibration slope is {slope.text('.2f')}: the risks are too close together."
    return None


def _shares_fault(rows: Ranked, whole: Ranked) -> bool:
    """Whether some rows are miscalibrated just as all the rows are, which has its own finding."""
    if calibration_finding(whole) is None:
        return False
    observed, expected = rows.rate(), rows.predicted() * whole.rate().value / whole.predicted()
    return observed.low <= expected <= observed.high


def segment_findings(review: Review, where: str, rows: Ranked) -> list[str]:
    """The faults of calibration and ranking in some of the rows, which `where` names."""
    if review.positive is None or rows.rows.sum() ** 2 < _FEW_ROWS * rows.sums[2:4].sum():
        return []
    sentences, auc = [], rows.auc()
    if (off := calibration_finding(rows, _AMONG_MANY)) and not _shares_fault(rows, review.whole):
        sentences.append(f"Where {where}, the rate is {off}.")
    # Rows that are alike are harder to rank, which is no fault if the model knows it.
    is_short = auc.value + _AMONG_MANY * (auc.high - auc.value) < rows.expected_auc()
    if is_short and (fall := auc_finding(auc, review.whole.summary(review.auc), "overall")):
        sentences.append(f"Where {where}, {fall}.")
    return sentences


def at_most(count: int, sentences: list[str], where: str) -> list[str]:
    """The first `count` findings, and under which heading to look for the others."""
    if len(sentences) <= count + 1:
        return sentences
    return [
        *sentences[:count],
        f'{len(sentences) - count} more like these can be seen under "{where}".',
    ]


def _measure_findings(review: Review, positives: int) -> list[str]:
    whole, sentences = review.whole, []
    auc = whole.auc(review.auc)
    reference = review.model.held_out if len(review.model.rankers) == 1 else None
    if fall := auc_finding(auc, reference, "reference AUC of"):
        sentences.append(f"{fall}.")
    if review.groups is not None and 1 < (count := np.unique(review.groups).size) < _FEW_GROUPS:
        sentences.append(
            f"These rows are in only {count} groups, which say little about other groups, so the "
            f"intervals are wide. To measure these groups themselves, take them as segments."
        )
    if auc.low <= 0.5:
        sentences.append(
            f"AUC is {auc.text()}: these rows do not show that the model ranks at all."
        )
    elif auc.value >= 0.995:
        sentences.append(
            f"AUC is {auc.value:.3f}. Check that no input is known only after the outcome."
        )
    for rows, name in ((whole.deciles()[0], "The top decile"), (whole, "The rate of positives")):
        if off := calibration_finding(rows):
            sentences.append(f"{name} is {off}.")
    if off := _slope_finding(whole):
        sentences.append(off)
    if positives < _FEW_POSITIVES:
        sentences.append(f"The positives here are few ({positives}), so every measure is rough.")
    return sentences


def findings(review: Review) -> list[str]:
    """The cautions, and then the findings on all the rows together."""
    sentences = list(review.cautions)
    if review.unlabelled:
        sentences.append(f"{review.unlabelled}. They are left out of all but the stability check.")
    if review.positive is not None:
        sentences += _measure_findings(review, int(review.positive.sum()))
    if review.threshold is not None and not review.alerts.any():
        sentences.append(
            f"No row lies above the threshold of {probability_text(review.threshold)}."
        )
    if review.chosen is not None:
        shares = review.chosen.reindex(review.model.input_names)
        if unsteady := [f"{name} ({share:.0%})" for name, share in shares.items() if share < 0.5]:
            sentences.append(
                f"Under half of the refits on other samples choose {', '.join(unsteady[:8])}."
            )
    return sentences


def checked(review: Review) -> str:
    """A sentence on what the findings cover, and one on what they could not."""
    done, undone = [], []
    if review.positive is None:
        undone.append("ranking and calibration, which need labels of both classes")
    else:
        done += ["ranking", "calibration"]
        if review.model.held_out is None or len(review.model.rankers) > 1:
            undone.append("a fall in AUC, since the model stores none for this class")
    if review.model.profile is None:
        undone.append("shifts within training's ranges, since the model lacks its counts")
    else:
        done.append("stability against training")
    if review.positive is not None:
        done += [f"the segments of {name}" for name in review.by]
    done += [f"the groups of {name}" for name in review.protected]
    for name in review.model.roles.protected or ():
        if match_name(name, list(review.protected)) is None:
            undone.append(f"the groups of {name}, a protected column that was not given")
    if review.against is not None and review.positive is not None:
        done.append(f"the ranking against {review.against[0]}")
    sentences = [f"Checked: {', '.join(done)}."] if done else []
    if undone:
        sentences.append(f"Not checked: {'; '.join(undone)}.")
    return " ".join(sentences)
