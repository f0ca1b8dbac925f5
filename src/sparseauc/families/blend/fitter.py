"""The auto kernel: the additive tables, averaged with adaptive cosines as far as that pays.

The two are fitted apart, so their errors differ and the mean of their log-odds beats either.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit

from sparseauc.core.errors import InputError
from sparseauc.core.limits import require_memory
from sparseauc.core.threads import single_threaded_blas
from sparseauc.families.blend.encoders import encoders
from sparseauc.families.blend.features import Blend, as_numbers
from sparseauc.families.cosines.fitter import MAX_COLUMNS, MAX_TERMS
from sparseauc.families.cosines.growth import Grower
from sparseauc.families.cosines.inputs import Inputs
from sparseauc.families.cosines.polish import TermModel
from sparseauc.families.cosines.terms import TermFeatures
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.families.tables.backfit import Backfit, judge
from sparseauc.families.tables.features import Tables
from sparseauc.families.tables.fitter import AdditiveKernel, TableFitter
from sparseauc.families.tables.singles import Single
from sparseauc.fitting.base import BUDGETS, Fitted
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import MAX_K, Candidate, Choices, Trials
from sparseauc.fitting.settings import Settings
from sparseauc.model.calibration import Calibration
from sparseauc.model.ranker import Ranker

_SHARES = (0.2, 0.35, 0.5, 0.7, 0.85, 0.97)
_FIRST_COUNT = 64
_PRIOR_WEIGHT = 50
_RIDGE_RANGE = (0.0004, 1.0)
_RIDGE_STEP = 4
_TELLING_GAIN = 0.03  # of the loss: cosines that save this much are worth a wider search
_DOUBLING_GAIN = 0.01  # of the loss: the least that twice as many must save for growth to go on


class _Mix(NamedTuple):
    """The detail of a candidate."""

    tables: int | None = None  # the bound on them, if there is one
    cosines: int = 0  # how many are grown at a time,
    share: float = 0.0  # and their share of the log-odds


class _QuickGrower(Grower):
    """Fewer and cheaper rounds, since the tables hold what the first few terms would find."""

    first_terms, least_drawn = 32, 2048


@dataclass(frozen=True)
class _Readings:
    """How the cosines read the columns, and their grower on the training rows."""

    numbers: NDArray[np.int64]
    encoders: Tables
    inputs: Inputs
    grower: Grower

    def block(self, sample: Sample) -> NDArray[np.float32]:
        """The cosines' inputs for new rows."""
        return self.inputs.transform(as_numbers(sample.X, self.numbers, self.encoders))


class _Blender:
    """One training set and target: its tables, and cosines grown on request."""

    def __init__(
        self, settings: Settings, sample: Sample, target: int, k: int | None, counted: bool = False
    ) -> None:
        self.sample = replace(sample, targets=[sample.targets[target]])
        self.settings, self.fitter = settings, TableFitter(settings, self.sample, 0)
        self.fit = self.fitter.fit(k)
        self.tables = self.fitter.ranker(self.fit, counted)
        # A monotone column stays out of the cosines, which could not keep its direction.
        self.free = [s for s in self.fitter.singles if not self.fitter.constraints.signs[s.column]]

    def with_tables(self, k: int | None) -> Ranker:
        """The tables alone, cut down to at most `k`."""
        if k is None or k >= self.tables.features.size:
            return self.tables
        self.fitter.shrink(fit := self.fit.copy(), k)
        return self.fitter.ranker(fit)

    def ridge(self) -> float:
        """A ridge in proportion to the noise over the signal that the tables found."""
        rows, rate = self.fitter.rows, self.tables.calibration.prevalence
        scores = self.tables.scores(self.sample.X, self.settings.n_jobs)  # centred
        information = rows.population @ scores**2 * rate * (1 - rate)
        return float(np.clip(_PRIOR_WEIGHT / (information + 1e-9), *_RIDGE_RANGE))

    def _most_telling(self) -> list[Single]:
        if len(self.free) <= MAX_COLUMNS:
            return self.free
        slopes = (empty := Backfit(self.fitter.rows)).slopes()
        return sorted(self.free, key=lambda one: -judge(one.copy().terms, slopes, empty.excess))[
            :MAX_COLUMNS
        ]

    @cached_property
    def readings(self) -> _Readings:
        rows, n_jobs, singles = self.fitter.rows, self.settings.n_jobs, self._most_telling()
        numbers = np.array([s.column for s in singles if s.shares is not None], np.int64)
        with single_threaded_blas():
            tables, self_effects = encoders(rows, [one for one in singles if one.shares is None])
        what = f"The auto kernel on {len(self_effects):,} rows of {len(singles)} columns"
        n_bytes = 40 * len(self_effects) * (numbers.size + tables.size)
        require_memory(n_bytes, what, 'Take a sample of the rows, or use kernel="additive".')
        values = as_numbers(self.sample.X, numbers, tables)
        inputs = Inputs.learn(
            ColumnStats.of(values, rows.population).scaling(), values, rows.population
        )
        # An effect is on the right scale already; its ranks would magnify chance differences.
        source = inputs.scaling.source
        is_rank = np.r_[False, source[1:] == source[:-1]] & (source >= numbers.size)
        inputs = inputs.take(np.flatnonzero(~is_rank))
        values[:, numbers.size :] -= self_effects
        grower = _QuickGrower(
            inputs.transform(values, n_jobs), rows.positive, rows.population, n_jobs
        )
        return _Readings(numbers, tables, inputs, grower)

    def cosines(
        self, counts: Sequence[int], ridge: float, bandwidth: float, run: int = 0
    ) -> Iterator[TermModel]:
        """Models of each of the increasing `counts` of cosines."""
        return self.readings.grower.grow(counts, ridge, bandwidth, self.settings.seed + run)

    def blend(self, models: Sequence[TermModel], share: float) -> Ranker:
        """The tables, with a `share` of the log-odds going to the mean of `models`."""
        read, tables = self.readings, self.tables
        assert isinstance(tables.features, Tables)
        cosines = TermFeatures(read.inputs, reduce(add, (model.terms for model in models)))
        features = Blend(tables.features, read.numbers, read.encoders, cosines)
        parts = (share / len(models) * model.weights for model in models)
        weights = np.concatenate([(1 - share) * tables.weights, *parts])
        intercept = (1 - share) * tables.calibration.intercept
        intercept += share * float(np.mean([model.intercept for model in models]))
        calibration = replace(tables.calibration, intercept=intercept)
        return Ranker(features.take(np.arange(features.size)), weights, calibration)


def _runs(count: int, tables: int | None) -> int:
    """How many sets of `count` cosines to average: one, if the size is bounded."""
    return 1 if tables is not None else 3 if count <= _FIRST_COUNT else 2


class _BlendTrials(Trials):
    """Judges by the calibrated logistic loss, which is steadier than AUC on few positives."""

    def __init__(self, folds: list[Fold]) -> None:
        super().__init__(len(folds), len(folds[0][0].targets))
        self.folds = folds
        self.losses: dict[Candidate, float] = {}

    def loss(self, point: Candidate) -> float:
        """The mean over the validation rows, summed over the targets."""
        if point not in self.losses:
            total = 0.0
            for target in range(self.n_targets):
                scores, positive, weights = self.held_out(point, target, self.folds)
                fitted = Calibration.platt(scores, positive, weights)
                margins = np.where(positive, 1, -1) * (fitted.slope * scores + fitted.intercept)
                total -= np.average(log_expit(margins), weights=weights)
            self.losses[point] = float(np.float32(total))  # so that rounding breaks no tie
        return self.losses[point]

    def best(self, among: Iterable[Candidate] | None = None) -> Candidate:
        return min(self.aucs if among is None else among, key=self.loss)

    def results(self, folds: Sequence[Fold]) -> dict[str, NDArray]:
        shares = np.array([_Mix(*point.detail).share for point in self.aucs])
        return super().results(folds) | {"cosine_share": shares}


class _Search:
    """Validation of blends of at most `k` features."""

    def __init__(
        self, settings: Settings, folds: list[Fold], k: int | None, trials: _BlendTrials
    ) -> None:
        self.settings, self.folds, self.k, self.trials = settings, folds, k, trials
        places = np.ndindex(trials.n_folds, trials.n_targets)
        self.blenders = {(f, t): _Blender(settings, folds[f][0], t, k) for f, t in places}
        self.n_tables = max(blender.tables.features.size for blender in self.blenders.values())
        self.blocks: dict[tuple[int, int], NDArray] = {}
        self.table_scores: dict[int | None, dict[tuple[int, int], NDArray]] = {}
        self.alone = Candidate(self.n_tables, None, None, _Mix(k))
        for (fold, target), scores in self._table_scores(k).items():
            trials.record(self.alone, fold, target, scores, folds[fold][1])

    def _table_scores(self, k: int | None) -> dict[tuple[int, int], NDArray]:
        """The tables' log-odds on each fold's validation rows."""
        if k not in self.table_scores:
            self.table_scores[k] = {
                at: blender.with_tables(k).log_odds(self.folds[at[0]][1].X, self.settings.n_jobs)
                for at, blender in self.blenders.items()
            }
        return self.table_scores[k]

    def counts(self) -> list[int]:
        """The numbers of cosines to try. Under a bound, the tables keep a quarter of it."""
        if not all(blender.free for blender in self.blenders.values()):
            return []
        most = MAX_K
        if self.k is not None:
            required = len(self.blenders[0, 0].fitter.required)
            most = min(self.k - max(min(self.n_tables, self.k // 4), required, 1), MAX_TERMS)
        doublings = [_FIRST_COUNT << n for n in range(MAX_TERMS.bit_length())]
        return [count for count in doublings if count < most] + ([most] if most > 0 else [])

    def run(self, ridge: float, bandwidth: float) -> Candidate:
        """Grow every fold's cosines in step until growth stops paying. Returns the best blend."""
        counts, best = self.counts(), []
        grown = {at: one.cosines(counts, ridge, bandwidth) for at, one in self.blenders.items()}
        for count in self.settings.progress(counts, f"cosines at ridge {ridge:.2g}"):
            tables = self.k and self.k - count
            size = min(self.n_tables, tables or self.n_tables) + count * _runs(count, tables)
            points = [Candidate(size, ridge, bandwidth, _Mix(tables, count, s)) for s in _SHARES]
            for at, first in self._table_scores(tables).items():
                valid, model = self.folds[at[0]][1], next(grown[at])
                if at not in self.blocks:
                    self.blocks[at] = self.blenders[at].readings.block(valid)
                second = model.terms.sums(self.blocks[at], model.weights) + model.intercept
                for point, share in zip(points, _SHARES, strict=True):
                    self.trials.record(point, *at, first + share * (second - first), valid)
            best.append(self.trials.best(points))
            before, now = [0.0, *map(self.gain, best)][-2:]
            if now < max(_TELLING_GAIN, before + _DOUBLING_GAIN):
                break
        return self.trials.best(best)

    def gain(self, point: Candidate) -> float:
        """The share of the tables' validation loss that `point` saves."""
        return 1 - self.trials.loss(point) / self.trials.loss(self.alone)

    def climb(self, bandwidth: float) -> None:
        """Start from the ridge that the tables suggest. Weaken it while the cosines underfit."""
        ridge = float(f"{np.mean([blender.ridge() for blender in self.blenders.values()]):.2g}")
        best = self.run(ridge, bandwidth)
        while (mix := _Mix(*best.detail)).cosines == self.counts()[-1] and mix.share > 0.5:
            if ridge <= _RIDGE_RANGE[0]:
                return
            ridge = max(ridge / _RIDGE_STEP, _RIDGE_RANGE[0])
            if self.gain(trial := self.run(ridge, bandwidth)) <= self.gain(best):
                return
            best = trial


class AutoKernel(AdditiveKernel):
    """Tables and cosines, in the proportion that validation finds best."""

    takes = (*BUDGETS, "monotonic_cst", "special_values", "pairs", "ridge", "bandwidth")
    needs_validation = True

    def fit(self, settings: Settings, sample: Sample) -> list[Ranker]:
        if not (mix := _Mix(*settings.detail)).cosines:
            return super().fit(settings, sample)
        assert settings.ridge is not None
        rankers, runs = [], range(_runs(mix.cosines, settings.k))
        for target in range(len(sample.targets)):
            blender = _Blender(settings, sample, target, settings.k, counted=True)
            shape = [mix.cosines], settings.ridge, settings.bandwidth
            models = [next(blender.cosines(*shape, run)) for run in runs if blender.free]
            rankers.append(blender.blend(models, mix.share) if models else blender.tables)
        return rankers

    def fit_left_out(self, settings: Settings, sample: Sample) -> list[Fitted]:
        """This kernel is always validated, and needs no such log-odds."""
        return [Fitted(ranker) for ranker in self.fit(settings, sample)]

    def search(
        self, settings: Settings, sample: Sample, folds: list[Fold], choices: Choices
    ) -> Trials:
        if np.inf in (choices.bandwidths or ()):
            raise InputError("kernel='auto' needs a finite `bandwidth`.")
        trials = _BlendTrials(folds)
        bounds: Sequence[int | None] = choices.sizes or [choices.largest_k]
        for k in bounds:
            search = _Search(settings, folds, k, trials)
            for bandwidth in (choices.bandwidths or [1.0]) if search.counts() else []:
                for ridge in choices.ridges or []:
                    search.run(ridge, bandwidth)
                if not choices.ridges:
                    search.climb(bandwidth)
        return trials
