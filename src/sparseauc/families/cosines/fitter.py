"""Fit and validate the adaptive kernel, whose features are learned from the labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.errors import InputError
from sparseauc.core.limits import require_memory
from sparseauc.families.cosines.growth import Grower
from sparseauc.families.cosines.inputs import Inputs
from sparseauc.families.cosines.linear import LinearTerms
from sparseauc.families.cosines.terms import TermFeatures
from sparseauc.families.linear.documents import are_documents, commonest_of_required, word_features
from sparseauc.families.linear.fitter import LinearKernel
from sparseauc.families.linear.fixed import (
    feature_matrix,
    on_path,
    precision,
    refuse_weights,
    solve,
)
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.families.linear.warning import warn_of_strays
from sparseauc.families.tables import screening
from sparseauc.families.tables.fitter import TableFitter
from sparseauc.fitting.base import BUDGETS, SOLVING, Fitter
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import MAX_K, Candidate, Choices, Trials, size_grid
from sparseauc.fitting.settings import DEFAULT_K, Settings
from sparseauc.model.features import Features
from sparseauc.model.ranker import Ranker
from sparseauc.moments import class_moments
from sparseauc.solvers.greedy import Greedy
from sparseauc.solvers.linalg.covariances import from_moments

MAX_TERMS = 4096
MAX_COLUMNS = 320  # that the cosines draw on
_RIDGES = (0.0004, 0.0015, 0.006, 0.025, 0.1, 0.4)
_FIRST_RIDGE = 0.025
_LINEAR_RIDGES = (1e-6, 1e-5, 1e-4, 1e-3, 0.008, 0.04, 0.2, 1.0, 5.0, 25.0, 125.0, 625.0)
_FIRST_LINEAR_RIDGE = 1.0
_PATIENCE = 2  # rounds without a better validation AUC, once a model has `_PATIENT_FROM` terms
_PATIENT_FROM = 64


class AdaptiveFitter:
    """One training set and target, prepared once for every k, ridge and bandwidth."""

    def __init__(self, settings: Settings, sample: Sample, target: int) -> None:
        sample = replace(sample, targets=[sample.targets[target]])
        if not settings.is_greedy:
            refuse_weights(settings, sample)
        self.settings, self.sample, self.positive = settings, sample, sample.targets[0]
        self.weights = sample.row_weights
        self.stats = ColumnStats.of(sample.X, sample.weights)
        self.scaling = self.stats.scaling()

    @cached_property
    def linear(self) -> LinearTerms:
        """The linear terms' fitter, which also screens the columns of wide data."""
        X, scaling = self.sample.X, self.scaling
        if are_documents(self.sample):
            X, scaling = sparse.csr_array(X), word_features(self.sample, self.stats)
        dtype = (
            precision(X.shape[0], self.scaling.size) if isinstance(X, np.ndarray) else np.float64
        )
        if isinstance(X, np.ndarray):
            what = f"Linear terms on {X.shape[0]:,} rows of {X.shape[1]:,} columns"
            require_memory(8 * X.size, what, "Take a sample of the rows.")
        required = commonest_of_required(self.sample, scaling)
        return LinearTerms(scaling, X, self.positive, self.weights, dtype, required)

    @cached_property
    def _cosines(self) -> tuple[Inputs, Grower]:
        X, scaling, n_jobs = self.sample.X, self.scaling, self.settings.n_jobs
        if scaling.size > MAX_COLUMNS:
            scaling = scaling.take(self.linear.most_telling(MAX_COLUMNS))
        what = f"The adaptive kernel on {X.shape[0]:,} rows of {scaling.size} columns"
        require_memory(24 * X.shape[0] * scaling.size, what, "Take a sample of the rows.")
        inputs = Inputs.learn(scaling, X, self.weights)
        U = inputs.transform(X, n_jobs)
        required = np.flatnonzero(commonest_of_required(self.sample, inputs.scaling))
        return inputs, Grower(U, self.positive, self.weights, n_jobs, required)

    def models(
        self, sizes: Sequence[int], ridge: float, bandwidth: float
    ) -> Iterator[tuple[Features, NDArray]]:
        """Features and their logistic weights, for each of the increasing `sizes`."""
        if sizes[-1] > MAX_TERMS:
            raise InputError(f"k = {sizes[-1]:,}; the adaptive kernel's limit is {MAX_TERMS:,}.")
        if np.isinf(bandwidth):
            yield from self.linear.models(list(sizes), ridge)
            return
        inputs, grower = self._cosines
        for model in grower.grow(sizes, ridge, bandwidth, self.settings.seed):
            yield TermFeatures(inputs, model.terms), model.weights

    def ranker(self, features: Features, weights: NDArray, ridge: float, ordered: bool) -> Ranker:
        """The solver's model on learned features. `ordered` asks for greedy's path too."""
        settings, sample = replace(self.settings, k=features.size, ridge=ridge), self.sample
        if not settings.is_greedy:
            matrix = feature_matrix(features, sample.X, settings.n_jobs)
            return solve(settings, features, matrix, self.positive)
        is_logistic = settings.refit is not False
        if is_logistic and not ordered:
            return Ranker(features, weights)
        moments = class_moments(
            sample.X, self.positive, sample.weights, features.transform, settings.n_jobs
        )
        path = Greedy(features.size, ridge).path(from_moments(moments))
        return on_path(features, path, weights[path.order] if is_logistic else path.coefs[-1])


def fit_adaptive(settings: Settings, sample: Sample, target: int) -> Ranker:
    """One model with the given k, ridge and bandwidth."""
    fitter = AdaptiveFitter(settings, sample, target)
    # The default is what validation tends to choose: it falls as the rows get more.
    default = float(np.clip(np.sqrt(5 / sample.total), 0.006, 0.2))
    ridge = default if settings.ridge is None else settings.ridge
    (model,) = fitter.models([settings.k or DEFAULT_K], ridge, settings.bandwidth)
    return fitter.ranker(*model, ridge, ordered=True)


class _CosineTrials(Trials):
    def choice(self, folds: Sequence[Fold]) -> Candidate:
        """The best point, unless linear terms come within two paired standard errors of it.

        Cosines are tried in many more forms, so on few rows their best is partly luck.
        """
        best = self.best()
        if linear := [point for point in self.aucs if point.bandwidth == np.inf]:
            rival = self.best(linear)
            if self.mean(best) - self.mean(rival) <= 2 * self.delong_error(folds, best, rival):
                return rival
        return best


class _Search:
    def __init__(self, settings: Settings, folds: Sequence[Fold]) -> None:
        self.folds, self.settings, self.n_jobs = folds, settings, settings.n_jobs
        self.trials = _CosineTrials(len(folds), len(folds[0][0].targets))
        self.fitters = {
            (fold, target): AdaptiveFitter(settings, train, target)
            for fold, (train, _) in enumerate(folds)
            for target in range(self.trials.n_targets)
        }

    def run(self, ridge: float, bandwidth: float, sizes: Sequence[int]) -> float:
        """Grow every fold's model in step until growth stops paying. Returns the best AUC."""
        if np.isinf(bandwidth):
            width = max(fitter.linear.varying.size for fitter in self.fitters.values())
            sizes = sorted({min(k, max(width, 1)) for k in sizes})
        models = {at: fitter.models(sizes, ridge, bandwidth) for at, fitter in self.fitters.items()}
        aucs = []
        for k in self.settings.progress(sizes, f"ridge {ridge:g}"):
            point = Candidate(k, ridge, bandwidth)
            for (fold, target), fitter in self.fitters.items():
                valid = self.folds[fold][1]
                ranker = fitter.ranker(*next(models[fold, target]), ridge, ordered=False)
                self.trials.record(point, fold, target, ranker.scores(valid.X, self.n_jobs), valid)
            aucs.append(self.trials.mean(point))
            stalled = len(aucs) - 1 - np.argmax(aucs) >= _PATIENCE
            if stalled and k >= _PATIENT_FROM and np.isfinite(bandwidth):
                break
        return max(aucs)


def _climb(auc_of: Callable[[float], float], ridges: Sequence[float], first: float) -> float:
    """Walk from `first` toward weaker ridges while that pays, or else toward stronger ones."""
    at = ridges.index(first)
    best, best_auc = first, auc_of(first)
    for way in (ridges[at - 1 :: -1], ridges[at + 1 :]):
        for ridge in way:
            if (auc := auc_of(ridge)) <= best_auc:
                break
            best, best_auc = ridge, auc
        if best != first:
            break
    return best


def search_adaptive(
    settings: Settings,
    folds: Sequence[Fold],
    sizes: Sequence[int],
    ridges: Sequence[float] | None,
    bandwidths: Sequence[float],
) -> Trials:
    """Validate the given ridges, or find a good one, at each bandwidth."""
    search = _Search(settings, folds)
    for bandwidth in bandwidths:
        run = partial(search.run, bandwidth=bandwidth, sizes=sizes)
        if ridges is not None:
            for ridge in ridges:
                run(ridge)
        elif np.isinf(bandwidth):
            run(_climb(partial(run, sizes=sizes[-1:]), _LINEAR_RIDGES, _FIRST_LINEAR_RIDGE))
        else:
            _climb(run, _RIDGES, _FIRST_RIDGE)
    return search.trials


class AdaptiveKernel(Fitter):
    """Cosines of a few inputs each, or linear terms where those do as well."""

    takes = (*SOLVING, *BUDGETS, "bandwidth")
    freedom = 4.0

    def fit(self, settings: Settings, sample: Sample) -> list[Ranker]:
        return [fit_adaptive(settings, sample, target) for target in range(len(sample.targets))]

    def search(
        self, settings: Settings, sample: Sample, folds: list[Fold], choices: Choices
    ) -> Trials:
        grid = size_grid(choices.largest_k or MAX_K, 1)
        sizes = choices.sizes or grid[2:] or grid[-1:]  # a model starts with four terms
        bandwidths = choices.bandwidths or (1.0, np.inf)
        return search_adaptive(settings, folds, sizes, choices.ridges, bandwidths)

    def warn(self, settings: Settings, sample: Sample) -> None:
        if np.isinf(settings.bandwidth):
            warn_of_strays(sample)

    def input_order(self, settings: Settings, sample: Sample, target: int) -> list[int]:
        # The tables see bends and pairs, as cosines do, but only a few hundred columns.
        is_sparse = sparse.issparse(sample.X) and not sample.columns.levels
        if is_sparse or sample.columns.n_columns > screening.MAX_COLUMNS:
            return LinearKernel().input_order(settings, sample, target)
        return TableFitter(settings, sample.coded(), target).input_order()
