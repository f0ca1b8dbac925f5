"""What the linear and rbf kernels share: candidates that need no labels, for any solver."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.families.linear.fixed import FixedFitter
from sparseauc.families.linear.scaled import Candidates
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.families.linear.streaming import MomentStream, SolverStream, Stream
from sparseauc.families.linear.warning import warn_of_strays
from sparseauc.fitting.base import Fitted, Fitter
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import MAX_K, Candidate, Choices, Trials, size_grid
from sparseauc.fitting.settings import Settings
from sparseauc.model.ranker import Ranker
from sparseauc.solvers.base import StreamingSolver
from sparseauc.solvers.registry import method_names, parameter_names, solver_class

_KEPT_MOMENTS = 256  # features, whose moments take 1 MB
# With fewer rows, a scale that has seen the validation rows makes a fold's model too sure.
_SHARING_ROWS = 1000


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
    prepared: Callable[[Settings, Sample, ColumnStats], FixedFitter],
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
    def features(self, settings: Settings, stats: ColumnStats) -> Candidates:
        """The candidates for rows with these statistics."""

    def candidates(self, settings: Settings, sample: Sample) -> int:
        """The number of features to choose from."""
        return self.features(settings, ColumnStats.of(sample.X, sample.weights)).size

    def fixed(self, settings: Settings) -> Self:
        return self

    def warn(self, settings: Settings, sample: Sample) -> None:
        warn_of_strays(sample)

    def new_stream(self, settings: Settings, sample: Sample) -> Stream:
        """An empty stream whose scaling comes from `sample`."""
        features = self.features(settings, ColumnStats.of(sample.X, sample.weights))
        if settings.is_greedy:
            settings.size(features.size)
            return MomentStream(features)
        if not isinstance(settings.other_solver(features.size), StreamingSolver):
            raise InputError(f"solver {settings.solver!r} needs all the rows at once; call `fit`.")
        return SolverStream(features)

    def prepared(self, settings: Settings, sample: Sample, stats: ColumnStats) -> FixedFitter:
        """The candidates of a training set."""
        return FixedFitter(settings, sample, stats, self.features(settings, stats))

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

    def keeps_stream(self, settings: Settings, sample: Sample) -> bool:
        width = settings.n_components if "n_components" in self.takes else sample.X.shape[1]
        is_small = width <= _KEPT_MOMENTS and len(sample.targets) * width**2 <= 2**20
        return (
            not sample.whole
            and self.streams(settings.solver, settings.refit)
            and (is_small or not settings.is_greedy)
        )

    def fit(self, settings: Settings, sample: Sample) -> list[Ranker]:
        return [fit.ranker for fit in self.fit_left_out(settings, sample)]

    def fit_left_out(self, settings: Settings, sample: Sample) -> list[Fitted]:
        if sample.whole:
            stats = sample.whole(lambda X, _, weights: ColumnStats.of(X, weights))
        else:
            stats = ColumnStats.of(sample.X, sample.weights)
        fitter = self.prepared(settings, sample, stats)
        targets = range(len(sample.targets))
        if not settings.is_greedy or sample.X.shape[0] < _SHARING_ROWS:
            return [Fitted(fitter.ranker(target)) for target in targets]
        return [Fitted(fitter.ranker(t), None, partial(fitter.scores_from, t)) for t in targets]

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
