"""How much each feature of a compared model matters."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.model.ranker import Ranker
from sparseauc.solvers.boosting import shapley_values


def feature_importances(ranker: Ranker, matrix: Matrix) -> NDArray[np.float64]:
    """How far each feature's part of the score varies on encoded rows. The shares sum to 1."""
    values = ranker.features.transform(matrix, None, np.float64)
    if ranker.solver == "LightGBM":
        parts = shapley_values(ranker.auxiliary, values)[:, :-1]
    else:
        parts = values @ sparse.diags_array(ranker.weights)
    parts, n_rows = sparse.csr_array(parts), matrix.shape[0]  # a solver may keep a million words
    means, stored = parts.mean(axis=0), parts.indices
    sums = np.bincount(stored, np.abs(parts.data - means[stored]), means.size)
    sums = sums + np.abs(means) * (n_rows - np.bincount(stored, minlength=means.size))
    return sums / (sums.sum() or 1)
