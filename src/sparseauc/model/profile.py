"""How a model's inputs, scores and labels were distributed in training."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.columns import DATE
from sparseauc.model.features import require
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis

MOST_INPUTS = 512
# Closer together in the tails, where thresholds lie. Their number is part of the file format.
SCORE_QUANTILES = np.sin(np.linspace(0, np.pi / 2, 97)) ** 2
_MARGIN = 0.05  # of the range
_DATE_MARGIN = 5 * 365  # days: new rows are expected to be later than the old ones


def padded(rows: Sequence[NDArray], width: int, filler: float, dtype: type) -> NDArray:
    """Arrays of unequal lengths as the rows of one matrix."""
    matrix: NDArray = np.full((len(rows), width), filler, dtype)
    if rows:
        is_filled = np.arange(width) < np.array([row.size for row in rows])[:, None]
        matrix[is_filled] = np.concatenate(rows)
    return matrix


@dataclass(frozen=True)
class Profile:
    """A row of bins for each of m inputs, and then one for the raw score of each of k rankers.

    A profile from before model format 4 has only the first four attributes.

    Attributes
    ----------
    inputs : ndarray of shape (m,)
        Places in the model's `inputs`.
    cuts : ndarray of shape (m + k, n_cuts)
        Those of an `Axis`, and then infinity.
    counts : ndarray of shape (m + k, n_cuts + 2)
        Each bin's share of the weight, times the number of independent rows that would tell as
        much as training did; and then zeros.
    means : ndarray of shape (k, m + 1)
        The mean share of each input in the raw score, and then that score's mean.
    joined : ndarray of shape (m + k, n_cuts + 2)
        For each bin, the model's own bin that it lies in. Drift is judged on those. The finer
        bins serve to say what has happened.
    unseen : ndarray of shape (m,)
        The share of a category's values that the model will not know, on rows like training's.
    magnitudes : ndarray of shape (m, 5)
        The share of a number's values that are neither zero nor a code, the share of those that
        are negative, and the quartiles of their absolute values.
    quantiles : ndarray of shape (k, 3, n_scores)
        Increasing raw scores, the share of the weight above each, and the share at each.
    labels : ndarray of shape (k, 4)
        The rate of positives, the independent rows that it is as sure as, and the likeness within
        groups of the labels and of the rows' contributions to AUC.
    likeness : ndarray of shape (m + k,)
        The correlation within a group of lying in a bin.
    group_size : float
        The size of a row's group, on average. Copies of a row are a group.
    has_counts : bool
        Whether training was a table of counts, whose weights are numbers of observed rows.
    """

    shapes = {
        "inputs": "m",
        "cuts": "rc",
        "counts": "rb",
        "means": "ks",
        "joined": "rb",
        "unseen": "m",
        "magnitudes": "mf",
        "quantiles": "ktp",
        "labels": "kq",
        "likeness": "r",
    }

    inputs: NDArray[np.int64]
    cuts: NDArray[np.float64]
    counts: NDArray[np.float32]
    means: NDArray[np.float64]
    joined: NDArray[np.int16] | None = None
    unseen: NDArray[np.float64] | None = None
    magnitudes: NDArray[np.float64] | None = None
    quantiles: NDArray[np.float64] | None = None
    labels: NDArray[np.float64] | None = None
    likeness: NDArray[np.float64] | None = None
    group_size: float = 1.0
    has_counts: bool = False

    def __post_init__(self) -> None:
        m, (rows, width) = self.inputs.size, self.cuts.shape
        fits = self.counts.shape == (rows, width + 2) and self.means.shape == (rows - m, m + 1)
        is_sound = np.all(self.cuts[:, 1:] >= self.cuts[:, :-1]) and np.all(self.counts >= 0)
        require(fits and is_sound, "the counts of training do not match their bins")
        require(
            (self.joined is None or np.all(self.joined >= 0))
            and (self.magnitudes is None or self.magnitudes.shape[1] == 5)
            and (self.labels is None or self.labels.shape[1] == 4)
            and (self.quantiles is None or self.quantiles.shape[1:] == (3, SCORE_QUANTILES.size))
            and self.group_size >= 1,
            "the distributions of training are misshapen",
        )

    @classmethod
    def of(
        cls,
        inputs: NDArray,
        cuts: Sequence[NDArray],
        counts: Sequence[NDArray],
        means: NDArray,
    ) -> Self:
        """A profile from rows that differ in their numbers of bins."""
        width = max((row.size for row in cuts), default=0)
        all_cuts = padded(cuts, width, np.inf, np.float64)
        return cls(inputs, all_cuts, padded(counts, width + 2, 0, np.float32), means)

    def axis(self, at: int, schema: Schema) -> Axis:
        """The bins of row `at`. `schema` is that of the model's inputs alone."""
        j = int(self.inputs[at]) if at < self.inputs.size else -1
        return Axis(j, str(j) in schema.levels, self.cuts[at][np.isfinite(self.cuts[at])])

    def squares(self, weights: NDArray) -> NDArray:
        """What new rows' weights add to a variance: their squares, unless they too are counts."""
        return weights if self.has_counts and not np.any(weights % 1) else weights**2

    @cached_property
    def warned(self) -> set[tuple[int, str]]:
        """The inputs and changes that scoring has warned of in this process. It is not stored."""
        return set()


def outer_cuts(schema: Schema, j: int) -> list[float]:
    """Two cuts a little beyond the range that number j had in training, if that is known."""
    if schema.low is None or schema.high is None:
        return []
    low, high = float(schema.low[j]), float(schema.high[j])
    margin = _MARGIN * (high - low) + 1e-6 * abs(low) + 1e-30
    if schema.kind(j) == DATE:
        margin += _DATE_MARGIN
    cuts = [low - margin, high + margin]
    return cuts if all(map(math.isfinite, cuts)) else []


def range_profile(schema: Schema) -> Profile:
    """The profile of a model without counts: each input's missing values, range and levels."""
    inputs, cuts, counts = [], [], []
    for j in range(min(schema.n_columns, MOST_INPUTS)):
        missing = 0.0 if schema.gaps is None else schema.gaps[j]
        if str(j) in schema.levels:
            edges, shares = np.zeros(0), [1.0]
        elif (edges := np.array(outer_cuts(schema, j))).size:
            outside = 0.0 if schema.unseen is None else schema.unseen[j]
            shares = [outside / 2, 1 - outside, outside / 2]
        else:
            continue
        inputs.append(j)
        cuts.append(edges)
        counts.append(max(schema.n_rows, 1000) * np.r_[(1 - missing) * np.array(shares), missing])
    return Profile.of(np.array(inputs, np.int64), cuts, counts, np.zeros((0, len(inputs) + 1)))
