"""The risks of a card whose points are given."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from sparseauc.core.arrays import sigmoid
from sparseauc.core.errors import InputError, warn
from sparseauc.families.cards.features import Card
from sparseauc.families.cards.points import credit_ranker
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.weights import pieces
from sparseauc.model.calibration import Calibration
from sparseauc.model.measures import Estimate, Ranked
from sparseauc.model.ranker import Ranker

_SLOPE_LEEWAY = 1.1  # the ratio of two slopes that is not worth a word
_CERTAIN = 40.0  # log-odds at which a risk rounds to 1


class Outcomes(NamedTuple):
    """Labelled rows, one for each observation, with a card's scores, which rise with the risk."""

    scores: NDArray[np.float64]
    positive: NDArray[np.bool_]
    weights: NDArray[np.float64] | None = None
    groups: NDArray | None = None

    @classmethod
    def of(cls, ranker: Ranker, sample: Sample) -> Self:
        """The rows of a sample, in which equal rows may have been merged."""
        sizes = pieces(sample.observations)
        rows = np.repeat(np.arange(sizes.size), sizes)
        groups = None if sample.groups is None else sample.groups[rows]
        weights = (sample.row_weights / sizes)[rows]
        return cls(ranker.scores(sample.X)[rows], sample.targets[0][rows], weights, groups)

    def ranked(self, calibration: Calibration) -> Ranked:
        """The rows by the risk that a calibration gives them."""
        risks = sigmoid(calibration.slope * self.scores + calibration.intercept)
        return Ranked.of(risks, self.positive, self.weights, groups=self.groups)

    def auc(self) -> Estimate:
        """The AUC of the scores."""
        return Ranked.of(self.scores, self.positive, self.weights, groups=self.groups).auc()


def refuse_backwards(card: Card, outcomes: Outcomes, label: object) -> None:
    """Refuse points that run the wrong way for the class `label`. They would all get one risk."""
    if not (auc := outcomes.auc()).high < 0.5:
        return
    expected, actual = ("higher", "lower") if card.base is None else ("lower", "higher")
    causes = "If the card is about the other class, name that with `pos_label` (--positive)."
    if card.base is None:
        causes += " If it is a credit card, put back its line (base)."
    raise InputError(
        f"the card's points run backwards: more should mean a {expected} risk of class {label}, "
        f"but in these rows they mean a {actual} one (AUC {auc.value:.3f}). {causes}"
    )


def _on_scale(card: Card, outcomes: Outcomes, pdo: float, anchor: float, odds: float) -> Ranker:
    """A credit card on the given scale, with the base that makes its mean risk the rows' rate."""
    scores, positive, weights, _ = outcomes
    slope, rate = np.log(2) / pdo, float(np.average(positive, weights=weights))

    def excess(intercept: float) -> float:
        return np.average(sigmoid(slope * scores + intercept), weights=weights) - rate

    intercept = brentq(excess, -slope * scores.max() - _CERTAIN, -slope * scores.min() + _CERTAIN)
    base = round(anchor - (intercept + np.log(odds)) / slope)
    ranker = credit_ranker(replace(card, base=base, anchor=anchor), pdo, odds, rate)
    fitted = outcomes.ranked(ranker.calibration).calibration_slope()
    if fitted.low > _SLOPE_LEEWAY or (fitted.value > 0 and fitted.high < 1 / _SLOPE_LEEWAY):
        warn(
            f"the card's scale says that {pdo:g} points double the odds, but in these rows it "
            f"takes {pdo / fitted.value:.3g}, so risks far from the mean are off. Let the scale "
            f"follow the points, without `keep_scale` (--keep-scale), or `refit` them."
        )
    return ranker


def with_risks(
    ranker: Ranker, outcomes: Outcomes, label: object, scale: tuple[float, float, float] | None
) -> Ranker:
    """A card with risks of the class `label` that fit these rows. Its rules keep their points.

    Given a `scale`, as `in_credit_form` takes it, only the base moves.
    """
    assert isinstance(card := ranker.features, Card)
    refuse_backwards(card, outcomes, label)
    if outcomes.auc().value <= 0.5:
        warn("the card's totals rank these rows no better than chance.")
    if scale:
        return _on_scale(card, outcomes, *scale)
    calibration = Calibration.platt(outcomes.scores, outcomes.positive, outcomes.weights)
    return replace(ranker, calibration=calibration)
