"""Wide, sparse rows such as documents: how to tell them, and how to weigh and choose words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.families.linear.fixed import FixedFitter
from sparseauc.families.linear.loops import count_sums
from sparseauc.families.linear.scaling import ColumnStats, Scaling
from sparseauc.families.linear.words import BY_COUNT, Words
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings
from sparseauc.kernels.rows import as_rows
from sparseauc.model.ranker import Ranker
from sparseauc.solvers.linalg.covariances import from_rows
from sparseauc.solvers.linalg.lasso import Point, SparseLogistic

_VOCABULARY = 1000
_PROBED_ROWS = 50
_LARGEST_COUNT = 8  # whole numbers that are typically larger are amounts, in a unit of their own
_USUAL_RARITY = 3.0  # that of a word in an eighth of the rows
_RARITY_POWER = 1.25


def _is_number(sample: Sample) -> NDArray[np.bool_]:
    """A mask of the encoded columns that are not a category's levels."""
    if not sample.columns.levels:
        return np.ones(sample.X.shape[1], bool)
    return sample.columns.level_counts()[sample.columns.owners()] == 0


def are_documents(sample: Sample) -> bool:
    """Whether the rows have many numeric columns, and are mostly zero and else mostly positive."""
    X = sample.X
    if np.count_nonzero(_is_number(sample)) < _VOCABULARY:
        return False
    if sparse.issparse(X):
        values, n_cells = X.data, X.shape[0] * X.shape[1]
    else:
        values = X[:: max(1, X.shape[0] // _PROBED_ROWS)]
        n_cells = values.size
    above, below = np.count_nonzero(values > 0), np.count_nonzero(values < 0)
    return bool(10 * (above + below) < n_cells and 10 * below < above)


def word_features(sample: Sample, stats: ColumnStats) -> Scaling:
    """The columns times a power of their inverse document frequency, with counts damped.

    Nothing depends on a row's length, so a model reads only its own words. Rows of zeros and ones
    have no counts to damp, and get a plain `Scaling`.
    """
    plain, X, width = stats.scaling(), sparse.csr_array(sample.X), stats.mean.size
    is_count = _is_number(sample) & (stats.nonzero < stats.present * (1 - 1e-9))
    is_count &= stats.mean * stats.present <= _LARGEST_COUNT * stats.nonzero
    is_odd, repeats, worth = count_sums(as_rows(X), sample.row_weights, BY_COUNT, width)
    is_count &= is_odd == 0
    frequency = (1 + stats.nonzero) / (1 + stats.present)
    rarity = ((1 - np.log(frequency)) / _USUAL_RARITY) ** _RARITY_POWER
    fill, centre, scale = plain.fill.copy(), plain.centre.copy(), plain.scale.copy()
    centre[:width][is_count], scale[:width][is_count] = 0, 1
    scale[:width] /= np.where(centre[:width] == 0, rarity, 1)
    if not repeats[is_count].any():
        return replace(plain, centre=centre, scale=scale)
    fill[:width][is_count] = worth[is_count] / stats.present[is_count]
    is_count = np.r_[is_count, np.zeros(plain.size - width, bool)]
    return Words(plain.source, plain.is_flag, fill, centre, scale, is_count)


def commonest_of_required(sample: Sample, scaling: Scaling) -> NDArray[np.bool_]:
    """A mask of the commonest feature of each required column."""
    marks = np.zeros(scaling.size, bool)
    if sample.constraints:
        owners = sample.columns.owners()[scaling.source]
        for column in np.flatnonzero(sample.constraints.required):
            features = np.flatnonzero((owners == column) & ~scaling.is_flag)
            marks[features[np.argsort(-scaling.fill[features], kind="stable")[:1]]] = True
    return marks


class DocumentFitter(FixedFitter):
    """Chooses words by the l1 path of the logistic loss, and gives them ridge logistic weights.

    By default the ridge is the l1 penalty at which they were chosen, so it needs no search.
    """

    features: Scaling

    def __init__(self, settings: Settings, sample: Sample, stats: ColumnStats) -> None:
        if sample.whole:  # the words are chosen and weighed on the sample alone
            stats = ColumnStats.of(sample.X, sample.weights)
        super().__init__(settings, sample, stats, word_features(sample, stats))

    @cached_property
    def matrix(self) -> Matrix:
        """The features of the training rows, by column and sparse even if the rows are not."""
        return self.features.transform(sparse.csr_array(self.sample.X), None, np.float64).tocsc()

    def _problem(self, target: int, weights: NDArray) -> SparseLogistic:
        sample, features, signs = self.sample, self.features, None
        if sample.constraints:
            signs = sample.constraints.signs[sample.columns.owners()[features.source]]
            signs = np.where(features.is_flag, 0, signs)
        required = commonest_of_required(sample, features)
        return SparseLogistic(self.matrix, sample.targets[target], weights, signs, required)

    def _penalty(self, target: int, weights: NDArray, ridge: float) -> float:
        """The penalty that `ridge` stands for, as in `Greedy.weights`."""
        positive = self.sample.targets[target]
        rate = np.average(positive, weights=weights)
        variance = from_rows(self.matrix, positive, weights, 0).mean_variance
        return float(max(ridge, 1e-8) * variance * rate * (1 - rate) / 2)

    def _points(
        self,
        target: int,
        weights: NDArray,
        ridge: float | None,
        sizes: Sequence[int | None],
        rough: bool = False,
    ) -> Iterator[Point]:
        counts = [replace(self.settings, k=k).size(self.features.size) for k in sizes]
        needed = self.sample.constraints.required.sum() if self.sample.constraints else 0
        if counts[-1] < needed:
            raise InputError(f"k = {counts[-1]} cannot hold {needed} `required` columns.")
        problem = self._problem(target, weights)
        penalty = None if ridge is None else self._penalty(target, weights, ridge)
        for point in problem.path(counts, rough):
            yield problem.refitted(point, penalty or point.penalty, rough)

    def rankers(
        self, target: int, ridge: float | None, sizes: Sequence[int | None], n_paths: int = 1
    ) -> Iterator[Ranker]:
        for point in self._points(target, self.sample.row_weights, ridge, sizes):
            yield Ranker(self.features.take(point.columns), point.weights)

    def scores_from(self, target: int, part: Sample) -> NDArray[np.float64]:
        weights = np.bincount(part.X[:, 0], part.row_weights, self.matrix.shape[0])
        ridge, k = self.settings.ridge, self.settings.k
        return next(self._points(target, weights, ridge, [k], rough=True)).scores
