"""Sums over any number of new rows, in bounded memory, from which monitoring draws its findings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Matrix, dense, sigmoid
from sparseauc.data.columns import DATE
from sparseauc.data.labels import Labelled
from sparseauc.model.chance import FEWEST_GROUPS
from sparseauc.model.explanations import explain
from sparseauc.model.levels import UNSEEN, level_text
from sparseauc.model.magnitudes import Magnitudes
from sparseauc.model.measures import Ranked
from sparseauc.model.model import Coded, Model
from sparseauc.model.profile_bins import usages

_CHUNK_ROWS = 20_000
_CHUNK_CELLS = 2**22
_KEPT_LEVELS = 5000  # the commonest of a column's new levels, once there are twice as many
_BUCKETS = 2**18

# By the place of a category among the model's inputs: each row's place in a list of its values.
RawLevels = Mapping[int, tuple[NDArray, Sequence[object]]]


def _merged(first: Ranked | None, second: Ranked | None) -> Ranked | None:
    if first is None or second is None:
        return first or second
    return first + second


class Tally:
    """What monitoring needs to know of some rows, for one ranker of a model.

    Parameters
    ----------
    model : Model
    target : int
        The place of the ranker.
    threshold : float, optional
        The probability above which a row is an alert, if the model gives alerts.
    """

    def __init__(self, model: Model, target: int = 0, threshold: float | None = None) -> None:
        self.model, self.target, self.threshold = model, target, threshold
        self.drift, profile, schema = model.drift(), model.reference, model.narrowed.schema
        self.rows = 0
        # By weight, the sums of 1, the weight, the raw score, the risk, its square and the alerts.
        self.sums = np.zeros(6)
        self.is_explained = not np.isnan(profile.means[target : target + 1, :-1]).all()
        self.contributions = np.zeros(model.inputs.size)
        usage = usages(model)
        self.magnitudes = {
            j: Magnitudes(usage[j].specials)
            for j in profile.inputs.tolist()
            if str(j) not in schema.levels and schema.kind(j) != DATE
        }
        self.new_levels = {int(j): Counter[str]() for j in schema.levels}
        self.ranked: Ranked | None = None
        self.observed: Ranked | None = None  # the same rows, with each observation counted once
        self.labelled = 0
        self.unlabelled = Counter[str]()
        self._buckets: NDArray | None = None  # the rows of each group, by a hash of its name

    def add(
        self,
        X: Coded,
        positive: NDArray[np.bool_] | None = None,
        weights: NDArray | None = None,
        *,
        labelled: NDArray[np.bool_] | None = None,
        levels: RawLevels | None = None,
        groups: ArrayLike | None = None,
    ) -> NDArray[np.float64]:
        """Count some rows, and return their raw scores.

        Parameters
        ----------
        X : Coded
        positive : ndarray of bool, optional
            For each row that is `labelled`, whether it is positive.
        weights : ndarray of shape (n_rows,), optional
            How many rows of the population each row stands for.
        labelled : ndarray of bool, optional
            A mask of the rows that have a label. By default all have, if there is a `positive`.
        levels : mapping, optional
            The categories as they came, so that new levels can be named.
        groups : array-like of shape (n_rows,), optional
        """
        n_rows = X.values.shape[0]
        weights = np.ones(n_rows) if weights is None else weights
        scores = self.model.scores(X)[:, self.target].astype(np.float64)
        counted = np.flatnonzero(weights)
        step = int(np.clip(_CHUNK_CELLS // max(self.model.inputs.size, 1), 256, _CHUNK_ROWS))
        for start in range(0, counted.size, step):
            rows = counted[start : start + step]
            self._count(X.values[rows], scores[rows], weights[rows])
        self.rows += counted.size
        for j, (places, values) in (levels or {}).items():
            unknown = np.bincount(places[(X.values[:, j] == UNSEEN) & (weights > 0)])
            for at in np.flatnonzero(unknown).tolist():
                self.new_levels[j][level_text(values[at])] += int(unknown[at])
            self._forget_rare_levels(j)
        if groups is not None:
            self._count_groups(pd.Series(groups).iloc[counted])
        if positive is not None:
            known = slice(None) if labelled is None else labelled
            self._rank(scores[known], positive, weights[known])
        return scores

    def add_labelled(
        self, X: Coded, labels: Labelled | None, weights: NDArray | None, **others: Any
    ) -> NDArray[np.float64]:
        """`add`, for rows of which only some may have `labels`, whose places are the classes'."""
        if labels is None:
            return self.add(X, None, weights, **others)
        self.unlabelled += labels.left_out
        positive = np.asarray(labels.places == self.ranked_class)
        return self.add(X, positive, weights, labelled=labels.rows, **others)

    def _count(self, values: Matrix, scores: NDArray, weights: NDArray) -> None:
        model, inputs = self.model, self.drift.profile.inputs
        columns = np.asarray(dense(values[:, inputs]), np.float64, order="F").T
        for at, (j, column) in enumerate(zip(inputs.tolist(), columns, strict=True)):
            self.drift.count(at, column, weights)
            if j in self.magnitudes:
                self.magnitudes[j].add(column, weights)
        if model.profile is not None:
            self.drift.count(inputs.size + self.target, scores, weights)
        calibration = model.rankers[self.target].calibration
        risks = sigmoid(calibration.slope * scores + calibration.intercept)
        alerts = scores > calibration.cut(self.threshold)
        self.sums[:2] += weights.sum(), self.drift.profile.squares(weights).sum()
        self.sums[2:] += np.array([scores, risks, risks**2, alerts]) @ weights
        if self.is_explained:
            explanation = explain(model, Coded(values), self.target)
            places = np.searchsorted(model.inputs, explanation.columns)
            self.contributions[places] += weights @ explanation.contributions

    def _forget_rare_levels(self, j: int) -> None:
        if len(self.new_levels[j]) > 2 * _KEPT_LEVELS:
            self.new_levels[j] = Counter(dict(self.new_levels[j].most_common(_KEPT_LEVELS)))

    def _count_groups(self, groups: pd.Series) -> None:
        """A row without a group is one of its own, and so is left out here."""
        hashes = pd.util.hash_pandas_object(groups.dropna().astype(str), index=False).to_numpy()
        counts = np.bincount((hashes % _BUCKETS).astype(np.intp), minlength=_BUCKETS)
        self._buckets = counts if self._buckets is None else self._buckets + counts

    def _rank(self, scores: NDArray, positive: NDArray, weights: NDArray) -> None:
        if not weights.any():
            return
        calibration = self.model.rankers[self.target].calibration
        # Rounded, so that the memory does not grow with the rows.
        odds = np.round(calibration.slope * scores + calibration.intercept, 4)
        ranked = observed = Ranked.of(sigmoid(odds), positive, weights)
        if self.drift.profile.squares(weights) is weights:
            ranked = observed = replace(ranked, sums=ranked.sums[[0, 1, 0, 1, 4]])
        elif np.any(weights != 1):
            observed = Ranked.of(sigmoid(odds), positive, weights > 0)
        self.ranked, self.observed = _merged(self.ranked, ranked), _merged(self.observed, observed)
        self.labelled += int(np.count_nonzero(weights))

    def absorb(self, other: "Tally") -> None:
        """Count the rows of `other` too."""
        self.drift.absorb(other.drift)
        self.rows += other.rows
        self.labelled += other.labelled
        self.unlabelled += other.unlabelled
        self.sums = self.sums + other.sums
        self.contributions = self.contributions + other.contributions
        for j, magnitudes in self.magnitudes.items():
            magnitudes.absorb(other.magnitudes[j])
        for j, counts in other.new_levels.items():
            self.new_levels[j] += counts
            self._forget_rare_levels(j)
        self.ranked = _merged(self.ranked, other.ranked)
        self.observed = _merged(self.observed, other.observed)
        if other._buckets is not None:
            self._buckets = other._buckets + (0 if self._buckets is None else self._buckets)

    @property
    def ranked_class(self) -> int:
        """The place of the positive class among the model's classes."""
        return self.target if len(self.model.rankers) > 1 else 1

    @property
    def weight(self) -> float:
        """The sum of the rows' weights."""
        return float(self.sums[0])

    @property
    def effective_rows(self) -> float:
        """Kish's effective number of rows."""
        return float(self.sums[0] ** 2 / self.sums[1])

    @property
    def mean_score(self) -> float:
        """The mean raw score."""
        return float(self.sums[2] / self.sums[0])

    @property
    def mean_risk(self) -> float:
        """The mean probability."""
        return float(self.sums[3] / self.sums[0])

    @property
    def risk_variance(self) -> float:
        """The variance of the probabilities."""
        return float(max(self.sums[4] / self.sums[0] - self.mean_risk**2, 0))

    @property
    def alert_share(self) -> float:
        """The share of the rows that are alerts; NaN for a model that gives none."""
        return np.nan if self.threshold is None else float(self.sums[5] / self.sums[0])

    @property
    def group_size(self) -> float:
        """The size of a row's group, on average. Where no groups were given, that of training.

        As in training, the rows of a few sites count as independent, unless the model was
        trained on a sample of many groups.
        """
        trained = self.drift.profile.group_size
        if self._buckets is None:
            return trained
        if trained == 1 and np.count_nonzero(self._buckets) < FEWEST_GROUPS:
            return 1.0
        counts = self._buckets.astype(np.float64)
        pairs = counts @ (counts - 1) - counts.sum() ** 2 / _BUCKETS  # less those of equal hashes
        return float(1 + max(pairs, 0) / self.rows)
