"""Stratified splits, as row numbers."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.errors import InputError

Split = tuple[NDArray[np.int64], NDArray[np.int64]]


def require_class_sizes(positive: NDArray, least: int, purpose: str) -> None:
    """Refuse labels with fewer than `least` rows of either class."""
    for kind, count in (("positive", positive.sum()), ("negative", (~positive).sum())):
        if count < least:
            raise InputError(f"{count} {kind} rows are too few for {purpose}, which needs {least}.")


def holdout(positive: NDArray, share: float, seed: int) -> Split:
    """Shuffled training and test rows; scikit-learn's stratified `train_test_split`."""
    from sklearn.model_selection import train_test_split

    require_class_sizes(positive, 2, "a held-out split")
    rows = np.arange(positive.size)
    train, test = train_test_split(rows, test_size=share, stratify=positive, random_state=seed)
    require_class_sizes(positive[test], 1, f"the held-out {share:.0%}")
    return train, test


def _by_class(positive: NDArray, seed: int) -> list[NDArray[np.int64]]:
    rng = np.random.default_rng(seed)
    return [rng.permutation(np.flatnonzero(members)) for members in (positive, ~positive)]


def folds(positive: NDArray, n_folds: int, seed: int) -> list[Split]:
    """Cross-validation splits. Dealt here, as importing scikit-learn would double a small job."""
    require_class_sizes(positive, n_folds, f"{n_folds}-fold cross-validation")
    fold = np.empty(positive.size, np.int64)
    fold[np.concatenate(_by_class(positive, seed))] = np.arange(positive.size) % n_folds
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(n_folds)]


def capped_rows(positive: NDArray, cap: int | None, least: int, seed: int) -> NDArray[np.int64]:
    """About `cap` rows at the class ratio, yet at least `least` of each class where it has them."""
    if cap is None or positive.size <= cap:
        return np.arange(positive.size)
    share = cap / positive.size
    kept = [rows[: max(least, round(share * rows.size))] for rows in _by_class(positive, seed)]
    return np.sort(np.concatenate(kept))
