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
    shares = weights / weights.sum()
    spread = (1 - shares) ** 2 * squares + shares**2 * (squares.sum() - squares)
    return shares, spread / weights.sum() ** 2


def effective_rows(weights: NDArray, squares: NDArray) -> float:
    """How many rows without weights would give every bin's share as surely as these do.

    `weights` and `squares` hold each bin's sums of the weights and of their squares. The result is
    Kish's effective size, or less where the heavy rows gather in one bin.
    """
    if not weights.any():
        return 0.0
    shares, variances = _row_variances(weights, squares)
    usable = (shares > _MEASURABLE) & (shares < 1 - _MEASURABLE)
    sizes = shares[usable] * (1 - shares[usable]) / variances[usable]
    return float(sizes.min(initial=weights.sum() ** 2 / squares.sum()))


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


def bin_likeness(bins: NDArray, weights: NDArray, groups: NDArray[np.intp]) -> float:
    """The greatest `likeness` of any bin's share. It is 1 where no bin can show it."""
    shares = np.bincount(bins, weights) / weights.sum()
    usable = np.flatnonzero((shares > _MEASURABLE / 10) & (shares < 1))
    by_bin = [likeness(weights * ((bins == at) - shares[at]), groups) for at in usable]
    return max(by_bin, default=1.0)


def design_effect(likeness: float, size: float) -> float:
    """How many rows, in groups of that size, tell as much as one independent row."""
    return 1 + (size - 1) * likeness
