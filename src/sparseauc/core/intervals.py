"""DeLong's standard error of an AUC, and an interval for the gap between two."""

import math

import numpy as np
from numpy.typing import NDArray

_Z_95 = 1.959964


def _share_below(values: NDArray, others: NDArray) -> NDArray[np.float64]:
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (
        2 * ordered.size
    )


def influence(positive: NDArray[np.bool_], scores: NDArray) -> NDArray[np.float64]:
    """Each row's contribution to the error of the AUC (DeLong, DeLong and Clarke-Pearson, 1988)."""
    out = np.empty(scores.size)
    for members, sign in ((positive, 1), (~positive, -1)):
        placements = sign * _share_below(scores[members], scores[~members])
        n = placements.size
        out[members] = (placements - placements.mean()) / math.sqrt(n * (n - 1) or math.nan)
    return out


def standard_error(influences: NDArray, group: NDArray | None = None) -> float:
    """From each row's `influence`. Rows of a group are summed first (Obuchowski, 1997)."""
    if group is None:
        return float(np.linalg.norm(influences))
    sums = np.bincount(np.unique(group, return_inverse=True)[1], influences)
    return float(np.linalg.norm(sums)) * math.sqrt(sums.size / (sums.size - 1 or math.nan))


def gap_interval(
    positive: NDArray[np.bool_], scores: NDArray, reference: NDArray, group: NDArray | None = None
) -> tuple[float, float]:
    """A paired 95% interval for the AUC of `scores` minus that of `reference`."""
    from sparseauc.core.auc import roc_auc  # the rest needs no compiler

    gap = roc_auc(positive, scores) - roc_auc(positive, reference)
    error = standard_error(influence(positive, scores) - influence(positive, reference), group)
    return gap - _Z_95 * error, gap + _Z_95 * error
