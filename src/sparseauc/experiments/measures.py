"""The measures of a ranking that every run records, and for which an experiment can tune."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.auc import roc_auc

MAX_FALSE_POSITIVE_RATE = 0.1

Measure = Callable[[NDArray[np.bool_], NDArray], float]


def _counts(positive: NDArray[np.bool_], scores: NDArray) -> tuple[NDArray, NDArray]:
    """The positives and the negatives at each distinct score, from the highest score down."""
    places = np.unique(-scores, return_inverse=True)[1]
    return np.bincount(places, positive), np.bincount(places, ~positive)


def partial_auc(positive: NDArray[np.bool_], scores: NDArray) -> float:
    """The area under the ROC curve up to a false positive rate of 0.1.

    It is rescaled as McClish (1989) proposes, so that chance gives 0.5 and a perfect ranking 1.
    """
    limit = MAX_FALSE_POSITIVE_RATE
    true_rate, false_rate = (
        np.r_[0, np.cumsum(counts) / counts.sum()] for counts in _counts(positive, scores)
    )
    stop = np.searchsorted(false_rate, limit, side="right")
    crossing = slice(stop - 1, stop + 1)
    heights = np.r_[true_rate[:stop], np.interp(limit, false_rate[crossing], true_rate[crossing])]
    area = np.diff(np.r_[false_rate[:stop], limit]) @ (heights[1:] + heights[:-1]) / 2
    chance = limit**2 / 2
    return float(1 + (area - chance) / (limit - chance)) / 2


def average_precision(positive: NDArray[np.bool_], scores: NDArray) -> float:
    """The mean, over the positives, of the precision among the rows scored at least as high."""
    positives, negatives = _counts(positive, scores)
    precisions = np.cumsum(positives) / np.cumsum(positives + negatives)
    return float(positives @ precisions / positives.sum())


RANKING_MEASURES: dict[str, Measure] = {
    "auc": roc_auc,
    "partial_auc": partial_auc,
    "average_precision": average_precision,
}
