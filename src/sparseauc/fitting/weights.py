"""What weights and repeated rows mean for the evidence.

A weight says how many rows of the population a row stands for, and so does a row's number of
copies. Neither says how many rows were observed, which is what decides how much detail a model
can afford. `observations` answers that question, and nothing else in the package does.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.data.patterns import SORTED_CELLS, patterns
from sparseauc.fitting.sample import Sample

_MIXED_SHARE = 0.25  # of a class, in rows whose inputs also occur under another label
_FULL_SHARE = 0.75  # the same of its distinct rows, in a table that lists most combinations
_SINGLES_SHARE = 0.1  # of the rows of any other table of counts
_MOST_REPEATS = 1.1  # the mean number of times that a table of counts lists a row
_FEW_PATTERNS, _MANY_REPEATS = 64, 10  # so few distinct inputs must recur, whatever the labels
_MOST_COPIES = 0.95  # a row that repeats more than this quantile of its class is a common one
_WORTH_MERGING = 0.25  # the mean logarithm of the repeats of a class's distinct rows
_MOST_PIECES = 2_000_000


def is_whole(weights: NDArray | None) -> bool:
    """Whether the weights are all whole numbers."""
    return weights is None or not np.any(weights % 1)


class EqualRows:
    """The sets of rows that have the same inputs, label and group.

    Attributes
    ----------
    first : ndarray of shape (n_sets,)
        The first row of each set. The sets of a small matrix are sorted by their values.
    places : ndarray of shape (n_rows,)
        The set of each row.
    sizes, labels, inputs : ndarray of shape (n_sets,)
        Each set's number of rows, its class, and a number that it shares with the sets that
        differ from it only in their class.
    """

    def __init__(self, X: Matrix, y: NDArray, groups: NDArray | None = None) -> None:
        inputs, labels = patterns(X), np.unique(y, return_inverse=True)[1]
        if groups is not None:
            inputs = np.unique(inputs * (groups.max() + 1) + groups, return_inverse=True)[1]
        self.n_classes = int(labels.max()) + 1
        keys = inputs * self.n_classes + labels
        sizes = np.bincount(keys)
        self.places, self.sizes = (np.cumsum(sizes > 0) - 1)[keys], sizes[sizes > 0]
        self.first = np.full(self.sizes.size, keys.size)
        np.minimum.at(self.first, self.places, np.arange(keys.size))
        self.inputs, self.labels = inputs[self.first], labels[self.first]
        self._is_mixed = np.bincount(self.inputs)[self.inputs] > 1

    def sums(self, values: NDArray) -> NDArray[np.float64]:
        """The sum of the rows' `values` in each set."""
        return np.asarray(np.bincount(self.places, values), np.float64)

    def _mixed_shares(self, amounts: NDArray) -> NDArray[np.float64]:
        """The share of each class's `amounts` whose inputs also occur under another label."""
        mixed = np.bincount(self.labels, amounts * self._is_mixed)
        return mixed / np.bincount(self.labels, amounts)

    def are_counted_by(self, weights: NDArray | None) -> bool:
        """Whether the rows are a table of counts, as `is_table_of_counts` describes it."""
        if weights is None or not is_whole(weights) or not self._is_mixed.any():
            return False
        if self.sizes[self._is_mixed].mean() > _MOST_REPEATS:
            return False
        # Where each class has one weight, its rows were thinned and not counted.
        if not any(np.ptp(weights[self.first[self.labels == c]]) for c in range(self.n_classes)):
            return False
        if self._mixed_shares(np.ones(self.sizes.size)).max() >= _FULL_SHARE:
            return True
        # A table that leaves many combinations out has seen many others just once.
        has_singles = np.mean(weights == 1) >= _SINGLES_SHARE
        return bool(has_singles and self._mixed_shares(self.sums(weights)).max() > _MIXED_SHARE)

    def _recur_by_chance(self, label: int) -> bool:
        """Whether the inputs are so coarse that separate rows of this class are often equal."""
        members, n_patterns = self.labels == label, self.inputs.max() + 1
        if n_patterns <= _FEW_PATTERNS and self.places.size >= _MANY_REPEATS * n_patterns:
            return True
        if members.all():
            return False
        if np.isin(self.inputs[~members], self.inputs[members]).mean() >= 0.5:
            return True
        is_often_mixed = self._mixed_shares(self.sizes)[label] > _MIXED_SHARE
        return bool(is_often_mixed and np.median(self.sizes[members]) <= 2)

    def observations(self, weights: NDArray | None) -> NDArray[np.float64]:
        """The number of separately observed rows that each row holds."""
        if weights is not None and self.are_counted_by(weights):
            return weights
        if self.first.size == self.places.size:
            return np.ones(self.places.size)
        weights = np.ones(self.places.size) if weights is None else weights / weights.max()
        totals = self.sums(weights)
        held = totals**2 / self.sums(weights**2)  # Kish's effective number of rows
        for label in range(self.n_classes):
            if not self._recur_by_chance(label):
                members = self.labels == label
                copies = np.quantile(held[members], _MOST_COPIES, method="higher")
                held[members] = np.maximum(held[members] / copies, 1)
        return held[self.places] * weights / totals[self.places]

    def merged(self, sample: Sample) -> tuple[Sample, NDArray[np.intp]]:
        """`sample` with each set as one row, and the places that those rows had.

        A few rows then give the same model in any order, and a weight of two gives that of a
        repeated row. A large sample stays as it is if its rows hardly repeat and have no groups.
        """
        repeats = np.bincount(self.labels, np.log(self.sizes)) / np.bincount(self.labels)
        least = _WORTH_MERGING if sample.groups is None else 0
        if np.prod(sample.X.shape) > SORTED_CELLS and repeats.max() <= least:
            return sample, np.arange(self.places.size)
        distinct = replace(
            sample,
            X=sample.X[self.first],
            targets=[positive[self.first] for positive in sample.targets],
            weights=unless_ones(self.sums(sample.row_weights)),
            observed=unless_ones(self.sums(sample.observations)),
            groups=None if sample.groups is None else sample.groups[self.first],
        )
        return distinct, self.first


def unless_ones(values: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """`values` without their rounding errors, or None if they are all 1."""
    if np.all(values == 1):
        return None
    whole = np.rint(values)
    if np.allclose(values, whole, rtol=1e-9, atol=0):
        return whole if np.any(whole != 1) else None
    return values


def is_table_of_counts(X: Matrix, y: NDArray, weights: NDArray | None) -> bool:
    """Whether each row sums up the observed rows that share its inputs and its label.

    Such a table has whole weights, hardly repeats a row, and lists the same inputs under several
    labels. It is a short way to write those rows, and holds all their evidence.

    Parameters
    ----------
    X : ndarray or CSR matrix of shape (n_rows, n_columns)
        The inputs as numbers.
    y : ndarray of shape (n_rows,)
    weights : ndarray of shape (n_rows,) or None

    Returns
    -------
    bool
    """
    return weights is not None and is_whole(weights) and EqualRows(X, y).are_counted_by(weights)


def observations(X: Matrix, y: NDArray, weights: NDArray | None) -> NDArray[np.float64]:
    """The number of separately observed rows that each row holds.

    That is 1, whatever the row's weight, with two exceptions. Copies of one row share a single
    observation, unless the inputs are so coarse that equal rows arise by chance. A row of a table
    of counts holds its count.

    Parameters
    ----------
    X : ndarray or CSR matrix of shape (n_rows, n_columns)
        The inputs as numbers.
    y : ndarray of shape (n_rows,)
    weights : ndarray of shape (n_rows,) or None
        All above zero.

    Returns
    -------
    ndarray of shape (n_rows,)

    Examples
    --------
    >>> X, y = np.array([[0.1], [0.2], [0.3], [0.3]]), np.array([0, 0, 1, 1])
    >>> observations(X, y, np.array([10.0, 10.0, 1.0, 1.0])).tolist()
    [1.0, 1.0, 0.5, 0.5]
    """
    return EqualRows(X, y).observations(weights)


def pieces(observed: NDArray) -> NDArray[np.intp]:
    """Into how many rows to split each row: one for each observation, within bounded memory."""
    counts = np.ceil(np.rint(observed) * min(1, _MOST_PIECES / observed.sum()))
    return np.maximum(counts, 1).astype(np.intp)


def _trimmed(weights: NDArray, observed: NDArray) -> NDArray[np.float64]:
    """Weights of which no few outweigh the rest, by the bound of Ionides (2008)."""
    return np.minimum(weights, observed * weights.sum() / np.sqrt(observed.sum()))


def unit_weight(y: NDArray, weights: NDArray, observed: NDArray) -> float:
    """The weight that carries as much evidence as one observed row.

    It is the scatter of the weighted residuals about the classes' rates, over the scatter that
    so many separate rows would have.
    """
    if np.all(weights == 1) and np.all(observed == 1):
        return 1.0
    labels = np.unique(y, return_inverse=True)[1]
    weights, scale = weights / weights.max(), float(weights.max())
    totals = np.bincount(labels, weights)
    squared_residuals = (1 - totals / totals.sum())[labels] ** 2 + 1e-12
    for label in range(totals.size):
        members = labels == label
        weights[members] = _trimmed(weights[members], observed[members])
    unit = scale * (squared_residuals @ (weights**2 / observed)) / (squared_residuals @ weights)
    return float(f"{unit:.12g}")


def evidence_weights(sample: Sample, target: int) -> tuple[NDArray[np.float64], float]:
    """Weights under which each class counts for its effective number of observed rows.

    Weights that are constant within each class thus give the unweighted fit, and only move its
    intercept.

    Parameters
    ----------
    sample : Sample
    target : int
        Which of the sample's targets says what rows are positive.

    Returns
    -------
    weights : ndarray of shape (n_rows,)
    shift : float
        What to add to log-odds that were fitted under `weights` to get those of the population.
    """
    if sample.is_drawn or (sample.weights is None and sample.observed is None):
        return sample.row_weights, 0.0
    weights, positive, units = sample.row_weights.copy(), sample.targets[target], []
    for members in (~positive, positive):
        observed, total = sample.observations[members], weights[members].sum()
        trimmed = _trimmed(weights[members], observed)
        weights[members] = trimmed * (trimmed.sum() / (trimmed**2 / observed).sum())
        units.append(total / weights[members].sum())
    tidy = unless_ones(weights)
    return np.ones(weights.size) if tidy is None else tidy, float(np.log(units[1] / units[0]))
