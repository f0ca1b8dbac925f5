"""The sampling error of an AUC, and of any other sum over rows that may have weights and groups."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Spread(NamedTuple):
    """A standard error, and the degrees of freedom with which it is known."""

    error: float
    freedom: float = math.inf

    @classmethod
    def of_classes(cls, variances: NDArray, sizes: NDArray) -> Self:
        """The spread of a sum over independent classes, with Welch's degrees of freedom."""
        total = float(variances.sum())
        if not total > 0:
            return cls(math.sqrt(total))
        shares = variances / total
        return cls(math.sqrt(total), float(1 / np.sum(shares**2 / np.maximum(sizes - 1, 1))))

    def in_groups(self, influences: NDArray, positive: NDArray, groups: NDArray) -> Self:
        """This spread of independent rows, widened as far as the rows of a group vary together.

        The `influences` of each group are summed first (Obuchowski, 1997). A group counts by the
        share of the variance that its positive and negative rows should have, so a few large ones
        leave few degrees of freedom. One group alone shows nothing about others, and its rows
        then count as independent.
        """
        codes, counted = np.unique(groups, return_inverse=True)[1], influences != 0
        sizes = np.maximum(np.bincount(positive, counted, 2), 1)
        typical = np.bincount(positive, influences**2, 2) / sizes
        variances = np.bincount(codes, counted * typical[positive.astype(np.intp)])
        if np.count_nonzero(variances) < 2 or not self.error > 0:
            return self
        count = max(effective_size(variances), 2)
        error = float(np.linalg.norm(np.bincount(codes, influences)))
        error *= math.sqrt(count / (count - 1))
        return type(self)(max(error, self.error), min(count - 1, self.freedom))

    @property
    def reach(self) -> float:
        """Half the width of a 95% interval, by Student's t."""
        from scipy.special import stdtrit  # scoring imports this module, and must start quickly

        return float(stdtrit(min(self.freedom, 1e12), 0.975) * self.error)


def effective_size(weights: NDArray) -> float:
    """Kish's (1965) number of equal rows that say as much as rows with these weights."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _share_below(values: NDArray, others: NDArray, weights: NDArray | None) -> NDArray[np.float64]:
    """For each value, the share of the `others` below it, with half of those that equal it."""
    if weights is None:
        ordered, below = np.sort(others), np.arange(others.size + 1)
    else:
        order = np.argsort(others)
        ordered, below = others[order], np.r_[0, np.cumsum(weights[order])]
    left, right = ordered.searchsorted(values, "left"), ordered.searchsorted(values, "right")
    return (below[left] + below[right]) / (2 * below[-1])


def influence(
    positive: NDArray[np.bool_], scores: NDArray, weights: NDArray | None = None
) -> NDArray[np.float64]:
    """Each row's contribution to the error of the AUC (DeLong, DeLong and Clarke-Pearson, 1988)."""
    out = np.empty(scores.size)
    for members, sign in ((positive, 1), (~positive, -1)):
        if weights is None:
            placements = _share_below(scores[members], scores[~members], None)
            n = placements.size
            errors = (placements - placements.mean()) / math.sqrt(n * (n - 1) or math.nan)
        else:
            placements = _share_below(scores[members], scores[~members], weights[~members])
            shares = weights[members] / weights[members].sum()
            size = effective_size(shares)
            errors = shares * (placements - shares @ placements)
            errors *= math.sqrt(size / (size - 1)) if size > 1 else math.nan
        out[members] = sign * errors
    return out


def standard_error(influences: NDArray, group: NDArray | None = None) -> float:
    """From each row's `influence`. Rows of a group are summed first (Obuchowski, 1997)."""
    if group is None:
        return float(np.linalg.norm(influences))
    sums = np.bincount(np.unique(group, return_inverse=True)[1], influences)
    return float(np.linalg.norm(sums)) * math.sqrt(sums.size / (sums.size - 1 or math.nan))


def gap_interval(
    positive: NDArray[np.bool_],
    scores: NDArray,
    reference: NDArray,
    group: NDArray | None = None,
    weights: NDArray | None = None,
) -> tuple[float, float]:
    """A paired 95% interval for the AUC of `scores` minus that of `reference`."""
    each = np.ones(scores.size) if weights is None else weights
    placements = [
        _share_below(values[positive], values[~positive], each[~positive])
        for values in (scores, reference)
    ]
    difference = float(np.average(placements[0] - placements[1], weights=each[positive]))
    errors = influence(positive, scores, weights) - influence(positive, reference, weights)
    sizes = np.array([effective_size(each[~positive]), effective_size(each[positive])])
    spread = Spread.of_classes(np.bincount(positive, errors**2, 2), sizes)
    if group is not None:
        spread = spread.in_groups(errors, positive, group)
    return max(difference - spread.reach, -1.0), min(difference + spread.reach, 1.0)
