"""The map from a model's scores to log-odds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import sigmoid

SAME_RATE = 0.05  # rates whose log-odds differ by less are not worth telling apart
_MOST_STEPS = 50
_CLOSE = 1e-10  # a step's gain over the loss; Newton's last step then leaves about its square


@dataclass(frozen=True)
class Calibration:
    """log-odds = slope·score + intercept. The slope is positive, so the ranking is the score's."""

    slope: float = 1.0
    intercept: float = 0.0
    prevalence: float = 0.5

    @classmethod
    def platt(cls, scores: NDArray, positive: NDArray, weights: NDArray | None) -> Self:
        """Platt's (1999) fit, whose softened targets keep the slope finite on separable scores."""
        negatives, positives = np.bincount(positive, weights, minlength=2)
        prevalence = float(positives / (positives + negatives))
        if weights is not None and (least := weights.min()) < 1:
            negatives, positives = negatives / least, positives / least  # no row counts under 1
        targets = np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        # Rounding can put the mean of equal scores beside them, which would pass for a spread.
        centre = float(np.clip(np.average(scores, weights=weights), scores.min(), scores.max()))
        unit = float(np.sqrt(np.average((scores - centre) ** 2, weights=weights))) or 1.0
        slope, shift = _logistic_line((scores - centre) / unit, targets, weights)
        if slope < 1e-3:  # the scores rank no better than chance
            slope, shift = 1e-3, logit(prevalence)
        return cls(float(slope / unit), float(shift - slope * centre / unit), prevalence)

    @classmethod
    def gaussian(cls, counts: NDArray, means: NDArray, variance: float) -> Self:
        """The log-odds if both classes' scores are normal, with these means and one variance."""
        prevalence, gap = float(counts[1] / counts.sum()), float(means[1] - means[0])
        slope = gap / max(variance, (gap / 10) ** 2) if gap > 1e-100 else 1e-3
        return cls(slope, logit(prevalence) - slope * float(means.mean()), prevalence)

    def then(self, later: "Calibration") -> Self:
        """This map followed by a `later` one, which was fitted to its log-odds."""
        intercept = later.slope * self.intercept + later.intercept
        return replace(self, slope=later.slope * self.slope, intercept=intercept)

    def levelled(self, scores: NDArray, positive: NDArray, weights: NDArray | None) -> Self:
        """With the intercept at which the mean probability of these rows is their rate."""
        rate, intercept = np.average(positive, weights=weights), self.intercept
        for _ in range(30):
            risks = sigmoid(self.slope * scores + intercept)
            curvature = np.average(risks * (1 - risks), weights=weights) + 1e-15
            step = (rate - np.average(risks, weights=weights)) / curvature
            intercept += float(np.clip(step, -1, 1))
            if abs(step) < 1e-10:
                break
        return replace(self, intercept=intercept)

    def cut(self, threshold: float | None) -> float:
        """The score at which the probability is `threshold`, or else the prevalence."""
        return (logit(threshold or self.prevalence) - self.intercept) / self.slope


def _logistic_line(x: NDArray, targets: NDArray, weights: NDArray | None) -> tuple[float, float]:
    """The slope and intercept of a logistic regression on one standardised column, by Newton."""
    shares = np.full(x.size, 1 / x.size) if weights is None else weights / weights.sum()
    powers = np.array([shares, shares * x, shares * x * x])
    rate, moment = np.einsum("ij,j", powers[:2], targets).tolist()

    def at(slope: float, shift: float) -> tuple[float, NDArray]:
        """The loss, and the rows' probabilities."""
        odds = slope * x + shift
        softplus = np.maximum(odds, 0) + np.log(1 + np.exp(-np.abs(odds)))
        loss = float(np.einsum("j,j", shares, softplus)) - slope * moment - shift * rate
        return loss, np.exp(odds - softplus)

    slope, shift = 0.0, logit(rate)
    loss, risks = at(slope, shift)
    for _ in range(_MOST_STEPS):
        pull, tilt = (rate, moment) - np.einsum("ij,j", powers[:2], risks)
        total, first, second = np.einsum("ij,j", powers, np.maximum(risks * (1 - risks), 1e-10))
        descent = tilt - pull * first / total
        slope_step = descent / (second - first**2 / total + 1e-12)
        shift_step = (pull - first * slope_step) / total
        if slope_step * descent + pull**2 / total <= _CLOSE * loss:
            return slope + slope_step, shift + shift_step
        for halvings in range(20):
            trial = slope + slope_step / 2**halvings, shift + shift_step / 2**halvings
            if (outcome := at(*trial))[0] <= loss:
                break
        else:
            break
        (slope, shift), (loss, risks) = trial, outcome
    return slope, shift


def logit(probability: float) -> float:
    """The log-odds, as a plain float that a model file can hold."""
    return float(np.log(probability) - np.log1p(-probability))
