"""From raw training rows and a grid point to a fitted, scoring model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.scaling import fit_scaling
from sparseauc.features import FourierMap, spread
from sparseauc.grids import Point
from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.problem import Problem, as_matrix
from sparseauc.solvers.registry import make_solver


@dataclass(frozen=True)
class Representation:
    """How raw rows become a solver's features: scaling, then Fourier features if there is a map."""

    scaling: Sequence[str] = ()
    fourier: FourierMap | None = None


class Design:
    """A representation fitted to training rows. `problem` holds their features."""

    def __init__(
        self,
        X: Any,
        positive: NDArray,
        representation: Representation,
        bandwidth: float | None = None,
    ) -> None:
        features, self._scale = fit_scaling(as_matrix(X), representation.scaling)
        self._fourier = representation.fourier
        if self._fourier is not None:
            self._sigma = (bandwidth or 1.0) * spread(features)
            features = self._fourier.transform(features, self._sigma)
            self._mean = np.zeros(features.shape[1], np.float32)
            if "center" in representation.scaling:
                # The pairwise loss ignores a shift, and centred rows allow larger steps.
                self._mean[:] = features.mean(axis=0, dtype=np.float64)
                features -= self._mean
        self.problem = Problem(features, positive)

    def transform(self, X: Any) -> Any:
        """The features of new rows."""
        features = self._scale(as_matrix(X))
        if self._fourier is not None:
            features = self._fourier.transform(features, self._sigma)
            features -= self._mean
        return features

    def scores(self, solver: Solver, fit: Fit, X: Any) -> NDArray[np.float64]:
        """Scores of new rows. A linear model computes only the Fourier features that it uses."""
        if self._fourier is None or type(solver).scores is not Solver.scores:
            return solver.scores(fit, self.transform(X))
        used = np.flatnonzero(fit.coef)
        if used.size == 0:
            return np.zeros(X.shape[0])
        features = self._fourier.transform(self._scale(as_matrix(X)), self._sigma, used)
        features -= self._mean[used]
        return solver.scores(Fit(fit.coef[used]), features)


def solver_for(method: str, point: Point, d: int, budget: float = 1.0) -> Solver:
    """The solver at a grid point for `d` features, with a share `budget` of its passes or stages.

    `bandwidth` belongs to the features. `k_share` gives k as a share of d, unless `k` is set.
    """
    params = {name: value for name, value in point.items() if name != "bandwidth"}
    if "k_share" in params:
        params.setdefault("k", max(1, int(params.pop("k_share") * d)))
    solver = make_solver(method, **params)
    if budget < 1 and solver.budget:
        params[solver.budget] = max(1, round(budget * getattr(solver, solver.budget)))
        solver = make_solver(method, **params)
    return solver
