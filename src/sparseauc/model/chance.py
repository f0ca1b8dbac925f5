"""How far two sets of rows differ, and how far chance alone would make them differ."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FEWEST_GROUPS = 20  # fewer are sites that will return, not a sample of many
_MEASURABLE = 0.02  # the share of the rows from which a bin's own variance can be estimated


def psi(trained: NDArray, observed: NDArray) -> float:
    """The population stability index of two sets of counts. An empty bin gets half a row."""
    used = (trained > 0) | (observed > 0)
    if not used.any():
        return 0.0
    before, after = (np.maximum(counts[used], 0.5) for counts in (trained, observed))
    before, after = before / before.sum(), after / after.sum()
    return float((after - before) @ np.log(after / before))


def psi_by_chance(trained: NDArray, observed: NDArray) -> float:
    """The mean `psi` of two samples of these sizes from one population."""
    n_bins = np.count_nonzero(trained + observed)
    return float((n_bins - 1) * (1 / max(trained.sum(), 1) + 1 / max(observed.sum(), 1)))


def surprise(share: ArrayLike, rows: float, other_share: ArrayLike, other_rows: float) -> NDArray:
    """The log likelihood ratio that a share differs between two samples of so many rows.

    Chance gives more than t less often than once in exp(t) times.
    """
    first, second = np.clip(share, 0, 1), np.clip(other_share, 0, 1)
    pooled = (rows * first + other_rows * second) / (rows + other_rows)

    def entropy(p: NDArray) -> NDArray:
        return -p * np.log(np.maximum(p, 1e-300)) - (1 - p) * np.log(np.maximum(1 - p, 1e-300))

    return (
        (rows + other_rows) * entropy(pooled) - rows * entropy(first) - other_rows * entropy(second)
    )


def odds_ratio(share: float, other_share: float) -> float:
    """How many times the greater share's odds are the lesser one's."""
    low, high = sorted(np.clip([share, other_share], 1e-12, 1 - 1e-12))
    return float(high * (1 - low) / (low * (1 - high)))


def _row_variances(weights: NDArray, squares: NDArray) -> tuple[NDArray, NDArray]:
    """Each bin's share, and the variance of that share if the rows are independent."""
    total = weights.sum(axis=-1, keepdims=True)
    shares, others = weights / total, squares.sum(axis=-1, keepdims=True) - squares
    return shares, ((1 - shares) ** 2 * squares + shares**2 * others) / total**2


def effective_rows(weights: NDArray, squares: NDArray) -> float:
    """How many rows without weights would give every bin's share as surely as these do.

    `weights` and `squares` hold each bin's sums of the weights and of their squares. The result is
    Kish's effective size, or less where the heavy rows gather in one bin.
    """
    return float(effective_rows_of_each(weights, squares)) if weights.any() else 0.0


def effective_rows_of_each(weights: NDArray, squares: NDArray) -> NDArray[np.float64]:
    """`effective_rows` of several histograms, whose bins are the last axis."""
    shares, variances = _row_variances(weights, squares)
    usable = (shares > _MEASURABLE) & (shares < 1 - _MEASURABLE)
    sizes = np.divide(shares * (1 - shares), variances, np.full(shares.shape, np.inf), where=usable)
    return np.minimum(sizes.min(axis=-1), weights.sum(axis=-1) ** 2 / squares.sum(axis=-1))


def group_size(groups: NDArray[np.intp]) -> float:
    """The size of a row's group, on average over the rows."""
    sizes = np.bincount(groups)
    return float(sizes @ sizes / sizes.sum())


def likeness(errors: NDArray, groups: NDArray[np.intp]) -> float:
    """The correlation, within a group, of the rows' contributions to the error of an estimate."""
    size, independent = group_size(groups), errors @ errors
    if size == 1 or not independent > 0:
        return 0.0
    sums = np.bincount(groups, errors)
    return float(np.clip((sums @ sums / independent - 1) / (size - 1), 0, 1))


class Grouped:
    """Weighted rows in groups. Only the rows that share a group can show any `likeness`.

    Attributes
    ----------
    size : float
        Their `group_size`.
    rows : ndarray of int
        The rows that share their group with another.
    """

    def __init__(self, groups: NDArray[np.intp], weights: NDArray) -> None:
        self.size, self.rows = group_size(groups), np.flatnonzero(np.bincount(groups)[groups] > 1)
        self._groups = np.unique(groups[self.rows], return_inverse=True)[1]
        self._weights = weights[self.rows]
        totals = np.bincount(self._groups, self._weights)
        self._n_groups = totals.size
        self._with_others = self._weights * (totals[self._groups] - self._weights)

    def pairs(self, bins: NDArray[np.intp], n_bins: int) -> tuple[NDArray, NDArray]:
        """Each bin's sums of the products of two weights in one group, given the `bins` of `rows`.

        The first is over the pairs that lie in the bin, and the second over those that start in it.
        """
        cells = bins * self._n_groups + self._groups
        alike = np.bincount(cells, self._weights).take(cells) - self._weights
        return np.bincount(bins, self._weights * alike, n_bins), np.bincount(
            bins, self._with_others, n_bins
        )

    def bin_likeness(
        self, weights: NDArray, squares: NDArray, inside: NDArray, starting: NDArray
    ) -> NDArray[np.float64]:
        """The greatest `likeness` of any bin's share. It is 1 where no bin can show it.

        Each argument has a row for each histogram and a column for each bin. They are the sums of
        all the rows' weights, those of their squares, and the two results of `pairs`.
        """
        shares, variances = _row_variances(weights, squares)
        usable = (shares > _MEASURABLE / 10) & (shares < 1)
        products = inside - 2 * shares * starting + shares**2 * self._with_others.sum()
        most = (self.size - 1) * variances * weights.sum(axis=1, keepdims=True) ** 2
        by_bin = np.divide(products, most, np.zeros(most.shape), where=usable & (most > 0))
        return np.where(usable.any(axis=1), by_bin.max(axis=1).clip(0, 1), 1.0)


def design_effect(likeness: float, size: float) -> float:
    """How many rows, in groups of that size, tell as much as one independent row."""
    return 1 + (size - 1) * likeness
