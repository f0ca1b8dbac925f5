"""How far a model's scores of its own training rows are from those that new rows will get."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.model.profile_bins import quantile_places

_QUANTILES = (np.arange(100) + 0.5) / 100
_NEGLIGIBLE_PSI = 0.01
_NARROWEST = 0.35  # the ratio of the spreads at which training's scores tell next to nothing


def _evenly(scores: NDArray, weights: NDArray) -> NDArray:
    """A hundred scores that stand for all of these."""
    order = np.argsort(scores)
    return scores[order[quantile_places(weights[order], _QUANTILES)]]


def flattery(scores: NDArray, positive: NDArray[np.bool_], weights: NDArray, auc: float) -> float:
    """A rough PSI between the training rows' scores and those of new rows from the same source.

    A model that overfits pushes the two classes of its training rows apart, so new rows' scores
    spread less. The classes are moved back together until they have the AUC of new rows, and the
    result is the PSI of two normal distributions with the spreads before and after.

    Parameters
    ----------
    scores, positive, weights : ndarray of shape (n_rows,)
        Those of the training rows.
    auc : float
        The AUC that the model is expected to have on new rows.

    Returns
    -------
    float
        Zero where the difference is negligible.
    """
    if positive.all() or not positive.any():
        return 0.0
    high, low = (_evenly(scores[rows], weights[rows]) for rows in (positive, ~positive))
    gaps = np.subtract.outer(high, low).ravel()
    at = int((1 - max(auc, 0.5)) * gaps.size)
    if (excess := np.partition(gaps, at)[at]) <= 0:
        return 0.0
    rate, within = np.average(positive, weights=weights), np.array([high.var(), low.var()])
    before, after = (
        within @ [rate, 1 - rate] + rate * (1 - rate) * (gaps.mean() - moved) ** 2
        for moved in (0, excess)
    )
    ratio = max(np.sqrt(after / before), _NARROWEST)
    return max(float((ratio - 1 / ratio) ** 2 / 2) - _NEGLIGIBLE_PSI, 0.0)
