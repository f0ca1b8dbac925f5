"""The generator of the SHT-AUC paper's synthetic study."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

FRESH_ROWS = 10_000


def shifted_gaussians(
    positive: NDArray, n_features: int, support: int, shift: float, seed: int
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """N(0, 1) rows whose positives are shifted on `support` random columns, and those columns."""
    rng = np.random.default_rng([seed, support, int(positive.sum())])
    X = rng.standard_normal((positive.size, n_features), dtype=np.float32)
    columns = np.sort(rng.choice(n_features, support, replace=False))
    X[np.ix_(positive, columns)] += shift
    return X, columns


@lru_cache(1)
def _fresh_noise(n_features: int) -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal((FRESH_ROWS, n_features), dtype=np.float32)


def fresh_gaussians(
    n_features: int, columns: Sequence[int], shift: float
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """New rows, of which half are positive and shifted on `columns`, and a mask of that half.

    The AUC does not depend on the class ratio, and equal classes measure it most precisely.
    """
    X = _fresh_noise(n_features).copy()
    X[: FRESH_ROWS // 2, columns] += shift
    return X, np.arange(FRESH_ROWS) < FRESH_ROWS // 2
