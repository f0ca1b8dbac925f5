"""A fitted model for one class: features, their weights, and the map from score to log-odds."""

from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.newton import fit_logistic
from sparseauc.solvers.base import Fit, State
from sparseauc.solvers.registry import solver_class


class Features(Protocol):
    """Maps the encoded columns to features. Each kernel has one such class."""

    @property
    def size(self) -> int: ...
    def take(self, chosen: NDArray) -> Self: ...
    def names(self, columns: Any) -> list[str]: ...
    def transform(self, X: Any, n_jobs: int | None = None, dtype: Any = np.float32) -> Any: ...
    def scores(self, X: Any, weights: NDArray, n_jobs: int | None = None) -> NDArray: ...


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
        centre = float(np.average(scores, weights=weights))
        unit = float(np.sqrt(np.average((scores - centre) ** 2, weights=weights))) or 1.0
        (slope,), shift = fit_logistic((scores[:, None] - centre) / unit, targets, weights, 1e-12)
        if slope < 1e-3:  # the scores rank no better than chance
            slope, shift = 1e-3, logit(prevalence)
        return cls(float(slope / unit), float(shift - slope * centre / unit), prevalence)

    @classmethod
    def gaussian(cls, counts: NDArray, means: NDArray, variance: float) -> Self:
        """The log-odds if both classes' scores are normal, with these means and one variance."""
        prevalence, gap = float(counts[1] / counts.sum()), float(means[1] - means[0])
        slope = gap / max(variance, (gap / 10) ** 2) if gap > 1e-100 else 1e-3
        return cls(slope, logit(prevalence) - slope * float(means.mean()), prevalence)

    def cut(self, threshold: float | None) -> float:
        """The score at which the probability is `threshold`, or else the prevalence."""
        return (logit(threshold or self.prevalence) - self.intercept) / self.slope


def logit(probability: float) -> float:
    """The log-odds."""
    return float(np.log(probability / (1 - probability)))


@dataclass(frozen=True)
class Ranker:
    """score = features·weights, unless `auxiliary` holds a nonlinear solver's model."""

    features: Features
    weights: NDArray[np.float64]
    calibration: Calibration = Calibration()
    losses: NDArray[np.float64] | None = None  # greedy only: the loss as each feature entered
    path: NDArray[np.float64] | None = None  # greedy only: the weights as each feature entered
    solver: str | None = None  # who can read `auxiliary`
    solver_params: dict[str, Any] = field(default_factory=dict)
    auxiliary: State = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.weights.shape != (self.features.size,):
            raise ValueError(f"{self.weights.size} weights for {self.features.size} features")

    def scores(self, X: Any, n_jobs: int | None = None) -> NDArray[np.float64]:
        """Raw scores of encoded rows."""
        if self.solver is None:
            return self.features.scores(X, self.weights, n_jobs)
        solver = solver_class(self.solver)(**self.solver_params)
        fit = Fit(self.weights, auxiliary=self.auxiliary)
        return solver.scores(fit, self.features.transform(X, n_jobs))
