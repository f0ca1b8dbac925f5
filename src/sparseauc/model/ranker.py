"""A fitted model for one class: features, their weights, and the map from score to log-odds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.model.calibration import Calibration
from sparseauc.model.features import Features


@dataclass(frozen=True)
class Ranker:
    """score = features·weights, unless `auxiliary` holds a nonlinear solver's model."""

    shapes = {"weights": "k", "losses": "k"}

    features: Features
    weights: NDArray[np.float64]
    calibration: Calibration = Calibration()
    losses: NDArray[np.float64] | None = None  # greedy only: the loss as each feature entered
    path: NDArray[np.float64] | None = None  # greedy only: the weights as each feature entered
    solver: str | None = None  # who can read `auxiliary`
    solver_params: dict[str, Any] = field(default_factory=dict)
    auxiliary: dict[str, NDArray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.weights.shape != (self.features.size,):
            raise ValueError(f"{self.weights.size} weights for {self.features.size} features")

    def scores(self, X: Matrix, n_jobs: int | None = None) -> NDArray[np.float64]:
        """Raw scores of encoded rows."""
        if self.solver is None:
            return self.features.scores(X, self.weights, n_jobs)
        from sparseauc.solvers.base import Fit
        from sparseauc.solvers.registry import solver_class

        solver = solver_class(self.solver)(**self.solver_params)
        fit = Fit(self.weights, auxiliary=self.auxiliary)
        return solver.scores(fit, self.features.transform(X, n_jobs))

    def log_odds(self, X: Matrix, n_jobs: int | None = None) -> NDArray[np.float64]:
        """The calibrated scores of encoded rows."""
        return self.calibration.slope * self.scores(X, n_jobs) + self.calibration.intercept
