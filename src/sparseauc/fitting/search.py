"""Validation of k, ridge and bandwidth. Everything is learned again inside each fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.auc import weighted_auc
from sparseauc.core.intervals import influence, standard_error
from sparseauc.fitting.sample import Fold, Sample

MAX_K = 512
_TIE = 1e-12


class Candidate(NamedTuple):
    """One setting of the hyperparameters. None marks one that the model does not have."""

    k: int | None
    ridge: float | None
    bandwidth: float | None
    detail: tuple = ()  # whatever else its family must know to fit it
    inputs: int | None = None  # the number of raw columns, where a budget on those is validated

    @property
    def size(self) -> int:
        """What a smaller model has fewer of: raw columns if they are counted, or else features."""
        return self.inputs or self.k or 0


class Choices(NamedTuple):
    """The values that a user asks to have tried, in increasing order. None leaves them open."""

    largest_k: int | None = None
    sizes: list[int] | None = None
    ridges: list[float] | None = None
    bandwidths: list[float] | None = None


@dataclass
class Trials:
    """Validation AUC and scores of each point, by fold and target."""

    n_folds: int
    n_targets: int
    aucs: dict[Candidate, NDArray] = field(default_factory=dict)
    scores: dict[tuple[Candidate, int, int], NDArray] = field(default_factory=dict)

    def record(
        self, point: Candidate, fold: int, target: int, scores: NDArray, valid: Sample
    ) -> None:
        """Judge one model's scores on the validation rows of its fold."""
        aucs = self.aucs.setdefault(point, np.full((self.n_folds, self.n_targets), np.nan))
        single = scores.astype(np.float32)  # so that rounding does not break ties
        aucs[fold, target] = weighted_auc(valid.targets[target], single, valid.weights)
        self.scores[point, fold, target] = single

    def held_out(
        self, point: Candidate, target: int, folds: Sequence[Fold]
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray | None]:
        """The scores, labels and weights of every fold's validation rows."""
        scores = [self.scores[point, fold, target] for fold in range(len(folds))]
        positive = np.concatenate([valid.targets[target] for _, valid in folds])
        weights = np.concatenate([valid.row_weights for _, valid in folds])
        return (
            np.concatenate(scores, dtype=np.float64),
            positive,
            weights if np.any(weights != 1) else None,
        )

    def mean(self, point: Candidate) -> float:
        """AUC over the folds and targets."""
        return float(self.aucs[point].mean())

    def best(self, among: Iterable[Candidate] | None = None) -> Candidate:
        """The point of highest AUC; on a tie the most strongly penalised, then the largest.

        A tie means that validation cannot tell the models apart, as when several rank a few rows
        perfectly, and then the one that averages over more features is the safer.
        """
        points = list(self.aucs if among is None else among)
        top = max(map(self.mean, points))
        tied = [point for point in points if self.mean(point) >= top - _TIE]
        return max(tied, key=lambda point: (point.ridge or 0, point.size))

    def standard_error(self, point: Candidate, folds: Sequence[Fold]) -> float:
        """Over the folds or, with only one, by Hanley and McNeil's (1982) formula."""
        if self.n_folds > 1:
            return float(self.aucs[point].mean(axis=1).std(ddof=1) / np.sqrt(self.n_folds))
        auc = self.aucs[point][0]
        up = np.array([positive.sum() for positive in folds[0][1].targets])
        down = folds[0][1].X.shape[0] - up
        shared = (up - 1) * (auc / (2 - auc) - auc**2) + (down - 1) * (2 / (1 + auc) - 1) * auc**2
        return float(np.sqrt(np.sum((auc * (1 - auc) + shared) / (up * down))) / auc.size)

    def delong_error(
        self, folds: Sequence[Fold], a: Candidate, b: Candidate | None = None
    ) -> float:
        """The standard error of the mean AUC of `a`, or of its lead over `b`, from the rows."""
        gaps = []
        for fold, target in np.ndindex(self.n_folds, self.n_targets):
            positive = folds[fold][1].targets[target]
            rival = influence(positive, self.scores[b, fold, target]) if b else 0
            gaps.append(influence(positive, self.scores[a, fold, target]) - rival)
        # A lone positive shows no variance.
        return standard_error(np.nan_to_num(np.concatenate(gaps))) / len(gaps)

    def choice(self, folds: Sequence[Fold]) -> Candidate:
        """The point to fit: the best, unless the family knows better."""
        return self.best()

    def results(self, folds: Sequence[Fold]) -> dict[str, NDArray]:
        """Every point with its AUC and the standard error of that, as columns."""
        return {
            "k": np.array([point.k or 0 for point in self.aucs]),
            "ridge": np.array([point.ridge for point in self.aucs], float),
            "bandwidth": np.array([point.bandwidth for point in self.aucs], float),
            "auc": np.array([self.mean(point) for point in self.aucs]),
            "standard_error": np.array([self.standard_error(p, folds) for p in self.aucs]),
        }

    def smallest_within(self, margin: float, of: Candidate) -> Candidate:
        """The best point of the least size whose AUC is within `margin` of that of `of`."""
        floor = self.mean(of) - margin - _TIE
        close = [point for point in self.aucs if self.mean(point) >= floor]
        least = min(point.size for point in close)
        return self.best(point for point in close if point.size == least)


def size_grid(largest: int, per_doubling: int) -> list[int]:
    """Sizes from 1 to `largest`, evenly spaced on a log scale."""
    steps = np.arange(int(np.log2(largest) * per_doubling) + 1) / per_doubling
    return sorted({*np.rint(2**steps).astype(int).tolist(), largest})
