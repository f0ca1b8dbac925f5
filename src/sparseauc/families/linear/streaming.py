"""What `partial_fit` keeps between chunks. No stream keeps rows, unless its solver does."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.families.linear.fixed import (
    feature_matrix,
    from_fit,
    precision,
    refuse_weights,
    solve_moments,
)
from sparseauc.families.linear.scaling import ColumnStats, Scaling
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings
from sparseauc.model.calibration import Calibration
from sparseauc.model.features import Features
from sparseauc.model.ranker import Ranker
from sparseauc.moments import ClassMoments, class_moments
from sparseauc.solvers.base import Fit, State, StreamingSolver, passes_in_parts
from sparseauc.solvers.problem import Problem, linear_scores


def _undecided(features: Features) -> Ranker:
    """The model of a stream that has not yet shown both classes."""
    return Ranker(features.take(np.arange(1)), np.zeros(1))


@dataclass(frozen=True)
class MomentStream:
    """`greedy`: merged moments of the features that the first chunk fixed."""

    features: Features
    stats: ColumnStats | None = None
    moments: list[ClassMoments] | None = None

    def extended(self, settings: Settings, sample: Sample, whole: bool = False) -> "MomentStream":
        """The stream after these rows."""
        dtype = precision(sample.X.shape[0], self.features.size)

        def transform(rows: Any) -> Any:
            return self.features.transform(rows, None, dtype)

        stats = ColumnStats.of(sample.X, sample.weights)
        moments = [
            class_moments(sample.X, positive, sample.weights, transform, settings.n_jobs)
            for positive in sample.targets
        ]
        if self.stats and self.moments:
            stats = self.stats + stats
            moments = [old + new for old, new in zip(self.moments, moments, strict=True)]
        return MomentStream(self.features, stats, moments)

    def rankers(self, settings: Settings) -> list[Ranker]:
        """The models so far. Linear features are rescaled as if all the rows had come at once."""
        assert self.stats and self.moments
        features, rescale = self.features, None
        if isinstance(features, Scaling):
            latest = np.where(features.is_flag, 1, self.stats.scales()[features.source])
            rescale = features.scale / latest
        return [
            solve_moments(settings, features, moments, rescale)
            if moments.counts.all()
            else _undecided(features)
            for moments in self.moments
        ]


@dataclass(frozen=True)
class Learner:
    """One online solver's state, and running sums from which its scores are calibrated."""

    state: State
    counts: NDArray[np.float64]  # (2,)
    sums: NDArray[np.float64]  # (2, D), of each class's features
    spread: NDArray[np.float64]  # the scores' squared deviations, and their total weight

    def learn(self, solver: StreamingSolver, problem: Problem, orders: list[NDArray]) -> None:
        """Update in place."""
        for order in orders:
            solver.update(self.state, problem, order)
        members = np.stack([~problem.positive, problem.positive]).astype(np.float32)
        self.counts[:] += members.sum(axis=1)
        self.sums[:] += members @ problem.X
        coef = solver.weights(self.state)
        if not Fit(coef).diverged:
            means = self.mean_scores(coef)[problem.positive.astype(np.intp)]
            squares = np.square(linear_scores(problem.X, coef) - means).sum()
            # Later chunks count for more: they were scored by weights more like the present ones.
            self.spread[:] += self.counts.sum() ** 2 * np.array([squares, problem.n])

    def mean_scores(self, coef: NDArray) -> NDArray[np.float64]:
        """Each class's mean score."""
        return self.sums @ coef / np.maximum(self.counts, 1)


@dataclass(frozen=True)
class SolverStream:
    """An online solver for each target, on the features that the first chunk fixed."""

    features: Features
    learners: list[Learner] | None = None

    def extended(self, settings: Settings, sample: Sample, whole: bool = False) -> "SolverStream":
        """The stream after one pass in the given order, or all the shuffled ones if `whole`."""
        refuse_weights(settings, sample)
        solver = settings.other_solver(self.features.size)
        matrix = feature_matrix(self.features, sample.X, settings.n_jobs)
        learners = deepcopy(self.learners) or []
        for target, positive in enumerate(sample.targets):
            problem, rng = Problem(matrix, positive), np.random.default_rng(settings.seed)
            if target == len(learners):
                state = solver.start(problem, int(rng.integers(2**31)))
                learners.append(Learner(state, np.zeros(2), np.zeros((2, problem.d)), np.zeros(2)))
            passes = passes_in_parts(problem.n, solver.passes, 1, rng)
            orders = [order for order, _ in passes] if whole else [np.arange(problem.n)]
            learners[target].learn(solver, problem, orders)
        return SolverStream(self.features, learners)

    def rankers(self, settings: Settings) -> list[Ranker]:
        """The models so far."""
        solver, rankers = settings.other_solver(self.features.size), []
        for learner in self.learners or []:
            coef = solver.weights(learner.state)
            ranker = from_fit(settings, solver, self.features, Fit(coef))
            if learner.counts.all():
                variance = float(learner.spread[0] / learner.spread[1])
                means = learner.mean_scores(coef)
                calibration = Calibration.gaussian(learner.counts, means, variance)
                ranker = replace(ranker, calibration=calibration)
            rankers.append(ranker)
        return rankers


Stream = MomentStream | SolverStream


def new_stream(settings: Settings, sample: Sample) -> Stream:
    """An empty stream whose scaling comes from `sample`."""
    features = settings.fixed_features(ColumnStats.of(sample.X, sample.weights))
    if settings.is_greedy:
        settings.size(features.size)
        return MomentStream(features)
    if not isinstance(settings.other_solver(features.size), StreamingSolver):
        raise InputError(f"solver {settings.solver!r} needs all the rows at once; call `fit`.")
    return SolverStream(features)
