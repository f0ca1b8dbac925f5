"""Validation of k, ridge and bandwidth. Everything is learned again inside each fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.estimators.base import weighted_auc
from sparseauc.estimators.fitting import FixedFitter, Sample
from sparseauc.estimators.rankers import Ranker
from sparseauc.estimators.scaling import ColumnStats
from sparseauc.estimators.settings import Settings

_TIE = 1e-12


class Point(NamedTuple):
    """A candidate. None marks what the model does not have."""

    k: int | None
    ridge: float | None
    bandwidth: float | None


@dataclass
class Trials:
    """Validation AUC and scores of each point, by fold and target."""

    n_folds: int
    n_targets: int
    aucs: dict[Point, NDArray] = field(default_factory=dict)
    scores: dict[tuple[Point, int, int], NDArray] = field(default_factory=dict)

    def record(self, point: Point, fold: int, target: int, scores: NDArray, valid: Sample) -> None:
        """Judge one model's scores on the validation rows of its fold."""
        aucs = self.aucs.setdefault(point, np.full((self.n_folds, self.n_targets), np.nan))
        single = scores.astype(np.float32)  # so that rounding does not break ties
        aucs[fold, target] = weighted_auc(valid.targets[target], single, valid.weights)
        self.scores[point, fold, target] = single

    def mean(self, point: Point) -> float:
        """AUC over the folds and targets."""
        return float(self.aucs[point].mean())

    def best(self, among: Iterable[Point] | None = None) -> Point:
        """The point of highest AUC; on a tie the most strongly penalised, then the largest.

        A tie means that validation cannot tell the models apart, as when several rank a few rows
        perfectly, and then the one that averages over more features is the safer.
        """
        points = list(self.aucs if among is None else among)
        top = max(map(self.mean, points))
        tied = [point for point in points if self.mean(point) >= top - _TIE]
        return max(tied, key=lambda point: (point.ridge or 0, point.k or 0))

    def standard_error(self, point: Point, folds: Sequence[tuple[Sample, Sample]]) -> float:
        """Over the folds or, with only one, by Hanley and McNeil's (1982) formula."""
        if self.n_folds > 1:
            return float(self.aucs[point].mean(axis=1).std(ddof=1) / np.sqrt(self.n_folds))
        auc = self.aucs[point][0]
        up = np.array([positive.sum() for positive in folds[0][1].targets])
        down = folds[0][1].X.shape[0] - up
        shared = (up - 1) * (auc / (2 - auc) - auc**2) + (down - 1) * (2 / (1 + auc) - 1) * auc**2
        return float(np.sqrt(np.sum((auc * (1 - auc) + shared) / (up * down))) / auc.size)

    def _paired_error(self, a: Point, b: Point, folds: Sequence[tuple[Sample, Sample]]) -> float:
        """The standard error of the difference in AUC, by DeLong's (1988) method."""
        variance = 0.0
        for fold, target in np.ndindex(self.n_folds, self.n_targets):
            positive = folds[fold][1].targets[target]
            for side in (positive, ~positive):
                first, second = (_beaten(self.scores[p, fold, target], side) for p in (a, b))
                variance += np.var(first - second) / max(side.sum() - 1, 1)
        return float(np.sqrt(variance) / (self.n_folds * self.n_targets))

    def choice(self, folds: Sequence[tuple[Sample, Sample]]) -> Point:
        """The best point, unless linear terms come within two paired standard errors of it.

        Cosines are tried in many more forms, so on few rows their best is partly luck.
        """
        best = self.best()
        if linear := [point for point in self.aucs if point.bandwidth == np.inf]:
            rival = self.best(linear)
            if self.mean(best) - self.mean(rival) <= 2 * self._paired_error(best, rival, folds):
                return rival
        return best

    def smallest_within(self, margin: float, of: Point) -> Point:
        """The best point of the least k whose AUC is within `margin` of that of `of`."""
        floor = self.mean(of) - margin - _TIE
        close = [point for point in self.aucs if self.mean(point) >= floor]
        least = min(point.k or 0 for point in close)
        return self.best(point for point in close if (point.k or 0) == least)


def _beaten(scores: NDArray, side: NDArray) -> NDArray[np.float64]:
    """For each row of `side`, the share of the other rows that score lower."""
    others = np.sort(scores[~side])
    counts = [np.searchsorted(others, scores[side], edge) for edge in ("left", "right")]  # type: ignore[call-overload]
    return (counts[0] + counts[1]) / (2 * others.size)


def size_grid(largest: int, per_doubling: int) -> list[int]:
    """Sizes from 1 to `largest`, evenly spaced on a log scale."""
    steps = np.arange(int(np.log2(largest) * per_doubling) + 1) / per_doubling
    return sorted({*np.rint(2**steps).astype(int).tolist(), largest})


def _path_scores(rankers: list[Ranker], X: Any, n_jobs: int | None) -> list[NDArray]:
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
    folds: Sequence[tuple[Sample, Sample]],
    sizes: Sequence[int | None],
    ridges: Sequence[float | None],
    bandwidths: Sequence[float | None],
) -> Trials:
    """Try the whole grid on the linear or rbf kernel."""
    trials = Trials(len(folds), len(folds[0][0].targets))
    for fold, (train, valid) in enumerate(folds):
        stats = ColumnStats.of(train.X, train.weights)
        for bandwidth in bandwidths:
            fitter = FixedFitter(replace(settings, bandwidth=bandwidth or 1.0), train, stats)
            # A fold may lack a rare category, and so have fewer candidates than the whole.
            capped = [k and min(k, fitter.features.size) for k in sizes]
            for target, ridge in ((t, r) for t in range(trials.n_targets) for r in ridges):
                rankers = list(fitter.rankers(target, ridge, capped, len(ridges)))
                scores = _path_scores(rankers, valid.X, settings.n_jobs)
                for k, values in zip(sizes, scores, strict=True):
                    trials.record(Point(k, ridge, bandwidth), fold, target, values, valid)
    return trials
