"""The papers' scaling and features of raw training rows, and the solver at a grid point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.experiments.grids import Grid, Point
from sparseauc.experiments.limited import Limited, is_linear
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.kernels.rows import as_rows
from sparseauc.solvers.base import Fit, Solver, support_size
from sparseauc.solvers.loops.batches import weighted_sum
from sparseauc.solvers.problem import Problem, RoundedProblem, as_matrix, spread
from sparseauc.solvers.registry import make_solver, parameter_names, solver_class

Transform = Callable[[Any], Any]


@dataclass(frozen=True)
class Representation:
    """How raw rows become a solver's features: scaling, then Fourier features if there is a map.

    `rounded` holds the training rows' Fourier features in 8 bits, if they are centred.
    """

    scaling: Sequence[str] = ()
    fourier: FourierMap | None = None
    rounded: bool = False


class Design:
    """A representation fitted to training rows. `problem` holds their features."""

    def __init__(
        self,
        X: Matrix,
        positive: NDArray,
        representation: Representation,
        bandwidth: float | None = None,
    ) -> None:
        features, self._scale = fit_scaling(as_matrix(X), representation.scaling)
        self._fourier = representation.fourier
        if self._fourier is None:
            self.problem = Problem(features, positive)
            return
        self._sigma = (bandwidth or 1.0) * spread(features)
        # The pairwise loss ignores a shift, and centred rows allow larger steps.
        is_centred = "center" in representation.scaling
        if representation.rounded and is_centred:
            multiples, unit, self._mean = self._fourier.rounded(features, self._sigma)
            self.problem = RoundedProblem(multiples, unit, positive)
            return
        features = self._fourier.transform(features, self._sigma)
        self._mean = np.zeros(features.shape[1], np.float32)
        if is_centred:
            sums = weighted_sum(as_rows(features), np.ones(len(features)), self._mean.size)
            self._mean[:] = sums / len(features)
            features -= self._mean
        self.problem = Problem(features, positive)

    def transform(self, X: Matrix) -> Any:
        """The features of new rows."""
        features = self._scale(as_matrix(X))
        if self._fourier is not None:
            features = self._fourier.transform(features, self._sigma)
            features -= self._mean
        return features

    def scores(self, solver: Solver, fit: Fit, X: Matrix) -> NDArray[np.float64]:
        """Scores of new rows. A linear model computes only the Fourier features that it uses."""
        if self._fourier is None or not is_linear(type(solver)):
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
    `max_weights` and `max_passes` hold any method to those limits: they set its `k` and `passes`
    where it has them, and otherwise cut its weights and its run short. `calls` gives CSHT as many
    stages as that many oracle calls a row pay for, so that its batches compete at one cost.
    """
    params = {name: value for name, value in point.items() if name != "bandwidth"}
    max_weights, max_passes = params.pop("max_weights", None), params.pop("max_passes", None)
    if max_weights and not is_linear(solver_class(method)):
        raise InputError(f"`max_weights` needs a linear model, which {method} is not.")
    if max_weights and "k" in parameter_names(method):
        params["k"] = min(max_weights, d)
    if max_passes and "passes" in parameter_names(method):
        params["passes"] = max_passes
    if "k_share" in params:
        params.setdefault("k", max(1, int(params.pop("k_share") * d)))
    if calls := params.pop("calls", None):
        if not hasattr(solver_class(method), "calls_per_stage"):
            raise InputError(f"`calls` needs a method with `calls_per_stage`, unlike {method}.")
        cost = make_solver(method, **params).calls_per_stage  # type: ignore[attr-defined]
        params["stages"] = max(1, int(calls / cost))
    solver = make_solver(method, **params)
    if budget < 1 and solver.budget:
        params[solver.budget] = max(1, round(budget * getattr(solver, solver.budget)))
        solver = make_solver(method, **params)
    return Limited(solver, max_weights, max_passes) if max_weights or max_passes else solver


def _unit_rows(X: Matrix) -> Any:
    if isinstance(X, np.ndarray):
        norms = np.linalg.norm(X, axis=1, keepdims=True)
        return X / np.where(norms > 0, norms, 1)
    X = X.copy()
    norms = np.sqrt(np.asarray(X.multiply(X).sum(axis=1)).ravel())
    X.data /= np.repeat(np.where(norms > 0, norms, 1), np.diff(X.indptr))
    return X


def _affine(step: str, X: NDArray) -> Transform:
    if step == "minmax":
        low, high = X.min(axis=0), X.max(axis=0)
        shift, width = (low + high) / 2, (high - low) / 2
    else:
        shift = X.mean(axis=0, dtype=np.float64)
        width = X.std(axis=0, dtype=np.float64) if step == "standard" else np.ones_like(shift)
    # A column that is constant in training carries nothing: zero it in new rows too.
    factor = np.divide(1, width, out=np.zeros_like(width), where=width > 0).astype(np.float32)
    offset = shift.astype(np.float32)
    return lambda rows: (rows - offset) * factor


def fit_scaling(X: Matrix, steps: Sequence[str]) -> tuple[Any, Transform]:
    """The scaled training rows, and the function that scales new rows alike.

    Steps apply in order: `minmax` (to [-1, 1]), `standard`, `center`, `unit` (rows of norm 1).
    """
    transforms: list[Transform] = []
    for step in steps:
        if step != "unit" and not isinstance(X, np.ndarray):
            raise InputError(f"scaling {step!r} would make sparse data dense; use [unit] or [].")
        transforms.append(_unit_rows if step == "unit" else _affine(step, X))
        X = transforms[-1](X)

    def apply(rows: Any) -> Any:
        for transform in transforms:
            rows = transform(rows)
        return rows

    return X, apply


def check_grid(method: str, grid: Grid, d: int) -> None:
    """Build the method's solver for `d` features at every value of every axis."""
    for name in {"bandwidth", "k_share", "max_weights", "max_passes", "calls"} & grid.keys():
        if not all(isinstance(value, Real) and float(value) > 0 for value in grid[name]):
            raise InputError(f"`{name}` must hold numbers > 0; got {grid[name]}.")
    for name in (name for name, axis in grid.items() if not axis):
        raise InputError(f"`{name}` has no values.")
    first = {name: axis[0] for name, axis in grid.items()}
    varied = [first | {name: value} for name, axis in grid.items() for value in axis]
    for point in [first, *varied]:
        support_size(getattr(solver_for(method, point, d), "k", None), d)
