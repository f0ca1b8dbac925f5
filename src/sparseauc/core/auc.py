"""Ranking metrics."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.errors import InputError
from sparseauc.kernels.jit import kernel


@kernel
def _doubled_wins(positives: NDArray, negatives: NDArray) -> int:
    """Twice the number of pairs in order, plus the tied pairs. Both inputs are sorted."""
    below = not_above = total = 0
    for score in positives:
        while below < negatives.size and negatives[below] < score:
            below += 1
        not_above = max(not_above, below)
        while not_above < negatives.size and negatives[not_above] <= score:
            not_above += 1
        total += below + not_above
    return total


def roc_auc(y: ArrayLike, scores: ArrayLike) -> float:
    """Compute the area under the ROC curve exactly, counting a tied pair as 1/2.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        Two values, of which the greater marks the positives: 0/1, -1/+1 or booleans.
    scores : array-like of shape (n_samples,)
        Numbers that are higher for likely positives.

    Returns
    -------
    float
        The share of the pairs of a positive and a negative row in which the positive scores higher.

    Raises
    ------
    InputError
        If `y` does not hold two classes, or a score is NaN.

    Examples
    --------
    >>> from sparseauc import roc_auc
    >>> roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8])
    0.875
    """
    y, scores = np.asarray(y), np.asarray(scores)
    if scores.dtype not in (np.float32, np.float64):
        scores = scores.astype(np.float64)
    if y.ndim != 1 or y.shape != scores.shape:
        raise InputError(f"AUC needs one score per label; got {scores.shape} for {y.shape}.")
    if y.dtype.kind not in "biuf" or y.size == 0:
        raise InputError("AUC needs numeric or boolean labels; pass `y == positive_label`.")
    is_positive = y == y.max()
    positives, negatives = scores[is_positive], scores[~is_positive]
    if negatives.size == 0 or np.count_nonzero(y == y.min()) != negatives.size:
        raise InputError(f"AUC needs two classes; the labels hold {np.unique(y).size}.")
    positives.sort()
    negatives.sort()
    if np.isnan(positives[-1]) or np.isnan(negatives[-1]):
        raise InputError("AUC is undefined: the scores contain NaN.")
    return _doubled_wins(positives, negatives) / (2 * positives.size * negatives.size)


def weighted_auc(positive: NDArray, scores: NDArray, weights: NDArray | None) -> float:
    """AUC in which a pair counts as the product of its rows' weights."""
    if weights is None:
        return roc_auc(positive, scores)
    ranks = np.unique(scores, return_inverse=True)[1]
    up, down = (np.bincount(ranks, weights * side) for side in (positive, ~positive))
    if not (up.any() and down.any()):
        raise InputError("AUC needs two classes; the labels hold 1.")
    return float(up @ (np.cumsum(down) - down / 2) / (up.sum() * down.sum()))
