"""Fit rankers on features that are fixed before any label is seen."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.core.limits import require_memory
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.fitting.base import Fitter
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import MAX_K, Candidate, Choices, Trials, size_grid
from sparseauc.fitting.settings import Settings
from sparseauc.model.calibration import Calibration
from sparseauc.model.features import Features
from sparseauc.model.ranker import Ranker
from sparseauc.moments import ClassMoments, class_moments
from sparseauc.solvers.base import Fit, StreamingSolver
from sparseauc.solvers.greedy import GreedyPath
from sparseauc.solvers.linalg.covariances import (
    Rescaled,
    Separation,
    from_moments,
    from_rows,
    whole_matrix_is_cheaper,
)
from sparseauc.solvers.linalg.selection import CachedColumns
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.registry import method_names, parameter_names, solver_class

_DOUBLE_PRECISION_CELLS = 2**21
_MATRIX_BYTES = 2**30


def precision(n_rows: int, n_features: int) -> Any:
    """float64 where its cost goes unnoticed, else float32."""
    return np.float64 if n_rows * n_features <= _DOUBLE_PRECISION_CELLS else np.float32


def feature_matrix(
    features: Features, X: Matrix, n_jobs: int | None, dtype: DTypeLike = np.float32
) -> Any:
    """All the features of all the rows, if there is room."""
    if isinstance(X, np.ndarray) or hasattr(features, "frequencies"):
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
    settings: Settings, features: Features, moments: ClassMoments, rescale: NDArray | None = None
) -> Ranker:
    """`greedy` from moments alone. The ridge acts on the features times `rescale`, if given."""
    if not settings.is_greedy or settings.refit:
        raise InputError("only solver='greedy' without `refit` can be fitted from moments.")
    if moments.delta.size != features.size:
        raise InputError(f"moments of {moments.delta.size} features do not fit {features.size}.")
    solver = settings.greedy(moments.counts.sum(), features.size)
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

    def __init__(self, settings: Settings, sample: Sample, stats: ColumnStats) -> None:
        self.settings, self.sample, self.stats = settings, sample, stats
        self.features = settings.fixed_features(stats)
        self.dtype = precision(sample.X.shape[0], self.features.size)
        self._separations: dict[int, Separation] = {}

    @cached_property
    def matrix(self) -> Any:
        """The features of the training rows."""
        dtype = self.dtype if self.settings.is_greedy else np.float32
        return feature_matrix(self.features, self.sample.X, self.settings.n_jobs, dtype)

    def _is_fit_to_read(self) -> bool:
        """Whether products of the raw columns are as good as those of a scaled float32 copy."""
        X, stats = self.sample.X, self.stats
        if self.settings.kernel != "linear" or not isinstance(X, np.ndarray) or stats.missing.any():
            return False
        scales = stats.scales()
        is_tame = (np.abs(stats.mean) <= 4 * scales) & (np.abs(np.log10(scales)) < 6)
        return bool(X.dtype == self.dtype == np.float32 and X.flags.c_contiguous and is_tame.all())

    def _separate(self, positive: NDArray, n_columns: int) -> Separation:
        X, weights, n_jobs = self.sample.X, self.sample.weights, self.settings.n_jobs
        n, d = X.shape[0], self.features.size
        is_dense = isinstance(X, np.ndarray) or self.settings.kernel == "rbf"
        if self._is_fit_to_read() and not whole_matrix_is_cheaper(n, d, n_columns):
            raw, factors = (
                from_rows(X, positive, weights, n_columns, n_jobs),
                1 / self.stats.scales(),
            )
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
        solver, k = (
            settings.greedy(sample.total, self.features.size),
            settings.size(self.features.size),
        )
        if target not in self._separations:
            self._separations = {target: self._separate(positive, k * n_paths)}
        path, chosen = solver.path(self._separations[target]), None
        if solver.refit:
            chosen = feature_matrix(
                self.features.take(path.order), sample.X, settings.n_jobs, self.dtype
            )
        for size in sizes:
            weights = solver.weights(path, size or k, chosen, positive, sample.weights)
            yield on_path(self.features, path, weights)


def calibrated(ranker: Ranker, sample: Sample, target: int, n_jobs: int | None) -> Ranker:
    """`ranker` with Platt's calibration on the rows of `sample`."""
    scores = ranker.scores(sample.X, n_jobs)
    calibration = Calibration.platt(scores, sample.targets[target], sample.weights)
    return replace(ranker, calibration=calibration)


def _path_scores(rankers: list[Ranker], X: Matrix, n_jobs: int | None) -> list[NDArray]:
    """Scores of rankers. Those on one greedy path share the features of the last."""
    if rankers[-1].losses is None:
        return [ranker.scores(X, n_jobs) for ranker in rankers]
    size = rankers[-1].weights.size
    weights = np.column_stack([np.pad(r.weights, (0, size - r.weights.size)) for r in rankers])
    parts = [
        rankers[-1].features.transform(X[at : at + 8192], n_jobs, np.float64) @ weights
        for at in range(0, X.shape[0], 8192)
    ]
    return list(np.vstack(parts).T)


def search_fixed(
    settings: Settings,
    folds: Sequence[Fold],
    sizes: Sequence[int | None],
    ridges: Sequence[float | None],
    bandwidths: Sequence[float | None],
    prepared: Callable[[Settings, Sample, ColumnStats], FixedFitter] = FixedFitter,
) -> Trials:
    """Try the whole grid on the linear or rbf kernel."""
    trials = Trials(len(folds), len(folds[0][0].targets))
    for fold, (train, valid) in enumerate(settings.progress(folds, "folds")):
        stats = ColumnStats.of(train.X, train.weights)
        for bandwidth in bandwidths:
            fitter = prepared(replace(settings, bandwidth=bandwidth or 1.0), train, stats)
            # A fold may lack a rare category, and so have fewer candidates than the whole.
            capped = [k and min(k, fitter.features.size) for k in sizes]
            for target, ridge in ((t, r) for t in range(trials.n_targets) for r in ridges):
                rankers = list(fitter.rankers(target, ridge, capped, len(ridges)))
                scores = _path_scores(rankers, valid.X, settings.n_jobs)
                for k, values in zip(sizes, scores, strict=True):
                    trials.record(Candidate(k, ridge, bandwidth), fold, target, values, valid)
    return trials


class FixedKernel(Fitter):
    """A kernel whose candidates need no labels, so that any solver can choose among them."""

    ridges: ClassVar[Sequence[float]]  # that validation tries
    bandwidths: ClassVar[Sequence[float]] = ()

    @abstractmethod
    def candidates(self, settings: Settings, sample: Sample) -> int:
        """The number of features to choose from."""

    def prepared(self, settings: Settings, sample: Sample, stats: ColumnStats) -> FixedFitter:
        """The candidates of a training set."""
        return FixedFitter(settings, sample, stats)

    def check(self, settings: Settings) -> None:
        if np.isinf(settings.bandwidth):
            raise InputError('only kernel="adaptive" takes an infinite bandwidth.')
        if settings.k is not None and not settings.has_k:
            raise InputError(
                f"solver {settings.solver!r} cannot hold a model to k features. Leave k unset, or "
                f"use 'greedy' or a hard-thresholding method such as 'CSHT'."
            )
        if not settings.is_greedy and (settings.ridge is not None or settings.refit):
            raise InputError(
                f"`ridge` and `refit` belong to 'greedy'. Set {settings.solver!r}'s parameters "
                f"in solver_params: {', '.join(parameter_names(settings.solver))}."
            )

    def streams(self, solver: str, refit: bool | None) -> bool:
        if solver == "greedy":
            return not refit
        return solver in method_names() and issubclass(solver_class(solver), StreamingSolver)

    def fit(self, settings: Settings, sample: Sample) -> list[Ranker]:
        fitter = self.prepared(settings, sample, ColumnStats.of(sample.X, sample.weights))
        targets = range(len(sample.targets))
        return [next(fitter.rankers(target, settings.ridge, [settings.k])) for target in targets]

    def settled(self, settings: Settings, sample: Sample, candidate: Candidate) -> Settings:
        if candidate.k and sample.constraints:  # a budget may have left fewer candidates than k
            candidate = candidate._replace(k=min(candidate.k, self.candidates(settings, sample)))
        return super().settled(settings, sample, candidate)

    def search(
        self, settings: Settings, sample: Sample, folds: list[Fold], choices: Choices
    ) -> Trials:
        largest = choices.sizes[-1] if choices.sizes else choices.largest_k
        self.check(
            replace(
                settings,
                k=largest,
                ridge=choices.ridges[0] if choices.ridges else None,
                bandwidth=choices.bandwidths[-1] if choices.bandwidths and self.bandwidths else 1,
            )
        )
        sizes: Sequence[int | None] = choices.sizes or [None]
        if settings.has_k and not choices.sizes:
            is_cheap = settings.is_greedy and not settings.refit
            limit = min(largest or MAX_K, self.candidates(settings, sample))
            sizes = size_grid(limit, 4 if is_cheap else 1)
        elif choices.sizes and not sample.constraints:
            replace(settings, k=largest).size(self.candidates(settings, sample))
        unset: Sequence[float | None] = [None]
        ridges = choices.ridges or (self.ridges if settings.is_greedy else unset)
        bandwidths = (choices.bandwidths or self.bandwidths) if self.bandwidths else unset
        return search_fixed(settings, folds, sizes, ridges, bandwidths, self.prepared)
