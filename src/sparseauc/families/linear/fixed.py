"""Fit rankers on features that are fixed before any label is seen."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.core.limits import require_memory
from sparseauc.families.linear.scaled import Candidates
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings
from sparseauc.model.calibration import Calibration
from sparseauc.model.features import Features
from sparseauc.model.ranker import Ranker
from sparseauc.moments import ClassMoments, class_moments
from sparseauc.solvers.base import Fit
from sparseauc.solvers.greedy import Greedy, GreedyPath
from sparseauc.solvers.linalg.covariances import (
    Rescaled,
    Separation,
    from_moments,
    from_rows,
    whole_matrix_is_cheaper,
)
from sparseauc.solvers.linalg.selection import CachedColumns
from sparseauc.solvers.problem import Problem

_DOUBLE_PRECISION_CELLS = 2**21
_MATRIX_BYTES = 2**30


def precision(n_rows: int, n_features: int) -> Any:
    """float64 where its cost goes unnoticed, else float32."""
    return np.float64 if n_rows * n_features <= _DOUBLE_PRECISION_CELLS else np.float32


def feature_matrix(
    features: Features, X: Matrix, n_jobs: int | None, dtype: DTypeLike = np.float32
) -> Any:
    """All the features of all the rows, if there is room."""
    if isinstance(X, np.ndarray) or getattr(features, "is_dense", False):
        what = f"{features.size:,} features of {X.shape[0]:,} rows"
        require_memory(4 * X.shape[0] * features.size, what, "Use partial_fit on chunks of rows.")
    return features.transform(X, n_jobs, dtype)


def from_fit(settings: Settings, solver: Any, features: Features, fit: Fit) -> Ranker:
    """The ranker that a solver's output stands for, with its largest weights first."""
    if fit.diverged:
        raise InputError(f"{settings.solver} diverged. Lower `step` in solver_params.")
    coef = np.asarray(fit.coef, np.float64)
    if fit.auxiliary:
        params = asdict(solver)
        return Ranker(
            features, coef, solver=settings.solver, solver_params=params, auxiliary=fit.auxiliary
        )
    kept = np.argsort(-np.abs(coef), kind="stable")[: max(np.count_nonzero(coef), 1)]
    return Ranker(features.take(kept), coef[kept])


def greedy(settings: Settings, features: Candidates, n_rows: float) -> Greedy:
    """The moment solver. Its default ridge grows as the rows per feature get fewer."""
    k, ridge = settings.size(features.size), settings.ridge
    ridge = np.clip(features.default_ridge(k, n_rows), 1e-6, 10) if ridge is None else ridge
    return Greedy(k, float(ridge), bool(settings.refit), **settings.solver_params)


def refuse_weights(settings: Settings, sample: Sample) -> None:
    """Only the moment solver can weight rows."""
    if sample.weights is not None and np.ptp(sample.weights) > 0:
        raise InputError(f"solver {settings.solver!r} takes no sample_weight; 'greedy' does.")


def solve(settings: Settings, features: Features, matrix: Matrix, positive: NDArray) -> Ranker:
    """Run a solver other than `greedy` on the matrix of `features`."""
    solver = settings.other_solver(features.size)
    fit = solver.fit(Problem(matrix, positive), settings.seed)
    return from_fit(settings, solver, features, fit)


def on_path(features: Features, path: GreedyPath, weights: NDArray) -> Ranker:
    """The ranker that gives `weights` to the first features of `path`."""
    size = weights.size
    chosen = features.take(path.order[:size])
    return Ranker(chosen, weights, losses=path.losses[:size], path=path.coefs[:size, :size])


def solve_moments(
    settings: Settings, features: Candidates, moments: ClassMoments, rescale: NDArray | None = None
) -> Ranker:
    """`greedy` from moments alone. The ridge acts on the features times `rescale`, if given."""
    if not settings.is_greedy or settings.refit:
        raise InputError("only solver='greedy' without `refit` can be fitted from moments.")
    if moments.delta.size != features.size:
        raise InputError(f"moments of {moments.delta.size} features do not fit {features.size}.")
    solver = greedy(settings, features, moments.counts.sum())
    path = solver.path(from_moments(moments if rescale is None else moments.rescaled(rescale)))
    if rescale is not None:
        path = replace(path, coefs=path.coefs * rescale[path.order])
    weights, order = path.coefs[-1].copy(), path.order
    scatter = moments.scatters[:, order[:, None], order].sum(axis=0)
    variance = float(weights @ scatter @ weights / moments.counts.sum())
    calibration = Calibration.gaussian(moments.counts, moments.means[:, order] @ weights, variance)
    return replace(on_path(features, path, weights), calibration=calibration)


class FixedFitter:
    """The candidates of one training set, shared by every k, ridge and class."""

    def __init__(
        self, settings: Settings, sample: Sample, stats: ColumnStats, features: Candidates
    ) -> None:
        self.settings, self.sample, self.stats, self.features = settings, sample, stats, features
        self.dtype = precision(sample.X.shape[0], self.features.size)
        self._separations: dict[int, Separation] = {}
        self._is_rough = False

    @cached_property
    def matrix(self) -> Any:
        """The features of the training rows."""
        dtype = self.dtype if self.settings.is_greedy else np.float32
        return feature_matrix(self.features, self.sample.X, self.settings.n_jobs, dtype)

    def separate(self, positive: NDArray, n_columns: int) -> Separation:
        """The classes' covariance and mean difference. About `n_columns` columns will be read."""
        X, weights, n_jobs = self.sample.X, self.sample.weights, self.settings.n_jobs
        n, d = X.shape[0], self.features.size
        is_dense = isinstance(X, np.ndarray) or self.features.is_dense
        factors = self.features.factors(X, self.stats) if self.dtype == np.float32 else None
        if factors is not None and not whole_matrix_is_cheaper(n, d, n_columns):
            raw = from_rows(X, positive, weights, n_columns, n_jobs)
            assert isinstance(raw.covariance, CachedColumns)
            return Separation(Rescaled(raw.covariance, factors), factors * raw.delta, raw.n_rows)
        too_large = 4 * n * d > max(_MATRIX_BYTES, 20 * d * d)
        if is_dense and (too_large or whole_matrix_is_cheaper(n, d, n_columns)):
            moments = class_moments(
                X,
                positive,
                weights,
                lambda rows: self.features.transform(rows, 1, self.dtype),
                n_jobs,
            )
            return from_moments(moments)
        return from_rows(self.matrix, positive, weights, n_columns, n_jobs)

    def _of_whole(self, target: int) -> Separation:
        """The exact moments of all the rows that the sample was drawn from."""
        assert self.sample.whole is not None
        transform = partial(self.features.transform, n_jobs=1, dtype=self.dtype)
        n_jobs = self.settings.n_jobs
        return from_moments(
            self.sample.whole(lambda X, y, w: class_moments(X, y[target], w, transform, n_jobs))
        )

    def rankers(
        self, target: int, ridge: float | None, sizes: Sequence[int | None], n_paths: int = 1
    ) -> Iterator[Ranker]:
        """A ranker for each of the increasing `sizes`. `n_paths` ridges will be tried in all."""
        positive, sample = self.sample.targets[target], self.sample
        if not self.settings.is_greedy:
            refuse_weights(self.settings, sample)
            for k in sizes:
                yield solve(replace(self.settings, k=k), self.features, self.matrix, positive)
            return
        settings = replace(self.settings, k=sizes[-1], ridge=ridge)
        n_rows = (
            float(self.stats.present[0] + self.stats.missing[0]) if sample.whole else sample.total
        )
        solver, k = greedy(settings, self.features, n_rows), settings.size(self.features.size)
        if target not in self._separations:
            separation = (
                self._of_whole(target) if sample.whole else self.separate(positive, k * n_paths)
            )
            self._separations = {target: separation}
        path, chosen = solver.path(self._separations[target], self._is_rough), None
        if solver.refit:
            chosen = feature_matrix(
                self.features.take(path.order), sample.X, settings.n_jobs, self.dtype
            )
        for size in sizes:
            weights = solver.weights(path, size or k, chosen, positive, sample.weights)
            yield on_path(self.features, path, weights)

    def ranker(self, target: int) -> Ranker:
        """The ranker that the settings ask for."""
        return next(self.rankers(target, self.settings.ridge, [self.settings.k]))

    def scores_from(self, target: int, part: Sample) -> NDArray[np.float64]:
        """The scores of all the rows, by a model that is chosen and fitted on a `part` alone.

        The candidates serve again, as they owe nothing to the labels. The only column of `part`
        holds the places of its rows.
        """
        X, places = self.sample.X, part.X[:, 0]
        fitter = type(self)(self.settings, replace(part, X=X[places]), self.stats, self.features)
        fitter._is_rough = True
        if self.features.is_dense and "matrix" in vars(self):
            fitter.matrix = self.matrix[places]
        return fitter.ranker(target).scores(X, self.settings.n_jobs)
