"""Guess which features forward selection will take next, so one read of the rows serves them all.

Selection is rehearsed from its exact present state. Only the covariances among the leading
candidates come from a sample of the rows. A wrong guess costs time, never accuracy.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from sparseauc.selection import Progress

_POOL = 512
_ROWS_PER_CLASS = 2048
_CLOSE_SECOND = 0.9


def sampled_factor(X: NDArray, labels: NDArray, shares: NDArray, means: NDArray) -> NDArray:
    """Z, of shape (D, a few rows of each class), such that ZZᵀ ≈ S+ + S-."""
    parts = []
    for label in (0, 1):
        rows = np.flatnonzero(labels == label)
        count = min(_ROWS_PER_CLASS, len(X) // 16 + 1, rows.size)
        rows = rows[np.arange(count) * rows.size // count]
        part = X[rows].astype(np.float32, copy=False)
        part -= means[label].astype(np.float32)
        part *= np.sqrt(shares[rows] / shares[rows].sum()).astype(np.float32)[:, None]
        parts += [part[at : at + 32].T for at in range(0, count, 32)]
    out = np.empty((X.shape[1], sum(part.shape[1] for part in parts)), np.float32)
    return np.concatenate(parts, axis=1, out=out)


def forecast(
    progress: Progress, factor: NDArray, entered: NDArray, known: Mapping[int, NDArray], count: int
) -> list[int]:
    """About `count` features that are not `known`. `entered` holds the chosen ones' columns."""
    pool = np.argsort(-progress.gains, kind="stable")[:_POOL]
    pool = pool[progress.gains[pool] > 0]
    crossed = entered[:, pool]
    explained = (crossed.T @ progress.inverse.T @ progress.inverse).astype(np.float32)
    rest = factor[pool]
    rest -= explained @ factor[progress.chosen]
    residual, variance = progress.residual[pool], progress.variance[pool]
    estimated = np.einsum("ij,ij->i", rest, rest) + progress.penalty * (1 + (explained**2).sum(1))
    scales = np.sqrt(variance / np.maximum(estimated, 1e-300))

    def covariances(at: int) -> NDArray:
        """Of a candidate with the pool, given the chosen features."""
        if pool[at] in known:
            return known[pool[at]][pool] - explained[at] @ crossed
        sampled = rest @ rest[at] + progress.penalty * (explained @ explained[at])
        return sampled * scales * scales[at]

    wanted: dict[int, None] = {}
    rows = np.zeros((min(progress.remaining, 4 * count, pool.size), pool.size))
    for step in range(len(rows)):
        gains = np.divide(residual**2, variance, out=np.zeros(pool.size), where=variance > 0)
        leaders = np.argsort(-gains)[:2]
        for at in leaders[gains[leaders] > _CLOSE_SECOND * gains[leaders[0]]]:
            if pool[at] not in known:
                wanted[int(pool[at])] = None
        if len(wanted) >= count or gains[best := leaders[0]] == 0:
            break
        pivot = np.sqrt(variance[best])
        rows[step] = (covariances(best) - rows[:step, best] @ rows[:step]) / pivot
        residual -= rows[step] * residual[best] / pivot
        variance -= rows[step] ** 2
        variance[best] = 0
    return list(wanted)
