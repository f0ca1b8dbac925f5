"""What `partial_fit` keeps between chunks. No stream keeps rows, unless its solver does."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.linear.fixed import (
    feature_matrix,
    from_fit,
    precision,
    refuse_weights,
    solve_moments,
)
from sparseauc.families.linear.scaled import Candidates
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings
from sparseauc.model.calibration import Calibration
from sparseauc.model.checks import check_features, check_rows
from sparseauc.model.features import Features, require
from sparseauc.model.model import Model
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

    features: Candidates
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
        features, rescale = self.features, self.features.rescaling(self.stats)
        return [
            solve_moments(settings, features, moments, rescale)
            if moments.counts.all()
            else _undecided(features)
            for moments in self.moments
        ]

    def check(self, model: Model, settings: Settings) -> None:
        """Raise `ValueError` unless a file's stream fits its model."""
        check_features(self.features, model.schema.width)
        assert self.stats and self.moments
        d = self.features.size
        shapes = [(m.counts.shape, m.means.shape, m.scatters.shape) for m in self.moments]
        fits = shapes == [((2,), (2, d), (2, d, d))] * len(model.rankers)
        fits = fits and self.stats.mean.size == model.schema.width
        require(settings.is_greedy and fits, "the moments do not match the features")


@dataclass(frozen=True)
class Learner:
    """One online solver's state, and running sums from which its scores are calibrated."""

    shapes = {"counts": "2", "sums": "2d", "spread": "2"}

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

    def check(self, model: Model, settings: Settings) -> None:
        """Raise `ValueError` unless a file's stream fits its model."""
        check_features(self.features, model.schema.width)
        size, learners = self.features.size, self.learners or []
        solver = settings.other_solver(size)
        assert isinstance(solver, StreamingSolver)
        require(len(learners) == len(model.rankers), "a class lacks its solver")
        fresh = solver.start(Problem(np.ones((2, size), np.float32), np.array([False, True])), 0)
        for learner in learners:
            require(learner.sums.shape[1] == size, "a solver's sums do not match the features")
            _check_state(learner.state, fresh, size)


Stream = MomentStream | SolverStream


def _check_state(state: State, fresh: State, width: int) -> None:
    """Check an online solver's state against a new one. Only the rows that it keeps can grow."""
    require(state.keys() == fresh.keys(), "a solver's state lacks an array")
    for name, array in state.items():
        may_grow = not fresh[name].size and fresh[name].ndim == 1 or name.endswith("indptr")
        is_alike = array.shape == fresh[name].shape and array.dtype == fresh[name].dtype
        require(is_alike or (may_grow and array.ndim == 1), f"a solver's {name} is misshapen")
        require(np.isfinite(array).all(), f"a solver's {name} holds NaN or infinity")
    require(np.all(state.get("counts", 0) >= 0), "a solver's counts are negative")
    if "seen_indptr" in state:
        n_rows = check_rows(state, "seen_", width)
        require(state["seen_positive"].size == n_rows, "a solver's rows lack their labels")
        is_counted = np.array_equal(
            np.bincount(state["seen_positive"], minlength=2), state["counts"]
        )
        require(is_counted or state["scatter"].size, "a solver's rows do not match their counts")
    if "slots" in state:
        slots, n_rows = state["slots"], check_rows(state, "", width)
        is_due = np.arange(slots.shape[1]) < state["counts"][:, None]
        is_right = np.where(is_due, (slots >= 0) & (slots < n_rows), slots == -1)
        require(is_right.all(), "a solver's buffer points beyond its rows")
