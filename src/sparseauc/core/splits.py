"""Dealing rows into folds, by class and by group."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError

Split = tuple[NDArray[np.int64], NDArray[np.int64]]


def require_class_sizes(positive: NDArray, least: int, purpose: str) -> None:
    """Refuse labels with fewer than `least` rows of either class."""
    for kind, count in (("positive", positive.sum()), ("negative", (~positive).sum())):
        if count < least:
            raise InputError(f"{count} {kind} rows are too few for {purpose}, which needs {least}.")


def _by_class(labels: NDArray, seed: int) -> list[NDArray[np.int64]]:
    rng = np.random.default_rng(seed)
    return [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)[::-1]]


def folds(positive: NDArray, n_folds: int, seed: int, group: NDArray | None = None) -> list[Split]:
    """Stratified cross-validation splits of rows of any classes, each group within one fold.

    They are dealt here, as importing scikit-learn would double a small job.
    """
    if positive.dtype == bool:
        require_class_sizes(positive, n_folds, f"{n_folds}-fold cross-validation")
    if group is None:
        fold = np.empty(positive.size, np.int64)
        fold[np.concatenate(_by_class(positive, seed))] = np.arange(positive.size) % n_folds
    else:
        fold = deal_groups(positive, group, np.ones(n_folds), seed)
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(n_folds)]


def capped_rows(positive: NDArray, cap: int | None, least: int, seed: int) -> NDArray[np.int64]:
    """About `cap` rows at the class ratio, yet at least `least` of each class where it has them."""
    if cap is None or positive.size <= cap:
        return np.arange(positive.size)
    share = cap / positive.size
    kept = [rows[: max(least, round(share * rows.size))] for rows in _by_class(positive, seed)]
    return np.sort(np.concatenate(kept))


def deal_groups(labels: NDArray, group: NDArray, shares: NDArray, seed: int) -> NDArray:
    """Assign each row to a part. Each group, largest first, joins the part that needs it most.

    scikit-learn's StratifiedGroupKFold has no unequal parts and takes minutes on 100,000 groups.
    """
    codes = np.unique(group, return_inverse=True)[1]
    sizes = np.column_stack([np.bincount(codes, labels == label) for label in np.unique(labels)])
    sizes = sizes / sizes.sum(axis=0)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    filled, part = np.zeros((shares.size, sizes.shape[1])), np.empty(len(sizes), np.int64)
    order = shuffled[np.argsort(-sizes.max(axis=1)[shuffled], kind="stable")]
    parts = list(filled)  # views of its rows, which are quicker to add to
    for index, size, half in zip(order.tolist(), sizes[order], sizes[order] / 2, strict=True):
        part[index] = neediest = ((filled + half).dot(size) / shares).argmin()
        parts[neediest] += size
    return part[codes]
