"""FTRL-AUC: Zhou, Ying and Skiena, "Online AUC Optimization for Sparse High-Dimensional
Datasets" (2020)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows
from sparseauc.solvers.base import State, StreamingSolver
from sparseauc.solvers.loops.losses import spam_slope
from sparseauc.solvers.loops.projections import clip
from sparseauc.solvers.problem import Problem


@kernel
def _weight(z: float, root: float, gamma: float, l1: float) -> float:
    return (clip(z, l1) - z) * gamma / (1 + root)


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    order: NDArray,
    z: NDArray,
    roots: NDArray,
    counts: NDArray,
    mean_scores: NDArray,
    gamma: float,
    l1: float,
) -> None:
    """`roots` is √N. A sparse row touches only its own columns; a zero entry changes nothing."""
    w = np.empty(z.size)
    for i in order:
        if isinstance(X, tuple):
            values, columns = X[0][X[2][i] : X[2][i + 1]], X[1][X[2][i] : X[2][i + 1]]
        else:
            values, columns = X[i], order[:0]
        score = 0.0
        for at in range(values.size):
            j = columns[at] if isinstance(X, tuple) else at
            w[at] = _weight(z[j], roots[j], gamma, l1)
            score += w[at] * values[at]
        label = 1 if positive[i] else 0
        counts[label] += 1
        mean_scores[label] += (score - mean_scores[label]) / counts[label]
        slope = spam_slope(
            score, mean_scores[1 - label], positive[i], counts[1] / (counts[0] + counts[1])
        )
        for at in range(values.size):
            j = columns[at] if isinstance(X, tuple) else at
            g = slope * values[at]
            root = np.sqrt(roots[j] * roots[j] + g * g)
            z[j] += g - w[at] * (root - roots[j]) / gamma
            roots[j] = root


@kernel
def _weights(z: NDArray, roots: NDArray, gamma: float, l1: float) -> NDArray:
    w = np.empty(z.size, np.float32)
    for j in range(z.size):
        w[j] = _weight(z[j], roots[j], gamma, l1)
    return w


@dataclass(frozen=True)
class FTRLAUC(StreamingSolver):
    """Follow-the-regularised-leader for AUC, made for wide sparse data.

    The objective is::

        minimise  p(1 - p)·L(w) + an l1 penalty on w

    L is the pairwise square loss: the mean of (1
    - w·x⁺ + w·x⁻)² over all pairs of a positive row x⁺ and a negative row x⁻. p is the share of
    positive rows.

    Each feature has its own step size, and the class means are replaced by running mean scores. A
    step therefore touches only the nonzero entries of its row.

    Parameters
    ----------
    passes : int, default=1
        The number of passes over the rows.
    step : float, default=0.1
        The step size γ. It is used as given, because the method adapts to each feature's scale.
    l1 : float, default=1e-3
        The strength of the l1 penalty, λ. It is compared with a sum of gradients, not their mean,
        so it is not on the scale of the other solvers' `l1`.

    References
    ----------
    Zhou, Ying and Skiena, "Online AUC Optimization for Sparse High-Dimensional Datasets", ICDM
    2020.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import FTRLAUC, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = FTRLAUC().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    step: float = 0.1
    l1: float = 1e-3

    def start(self, problem: Problem, seed: int) -> State:
        d = problem.d
        return {
            "z": np.zeros(d),
            "roots": np.zeros(d),
            "counts": np.zeros(2),
            "mean_scores": np.zeros(2),
        }

    def update(self, state: State, problem: Problem, order: NDArray[np.int64]) -> None:
        arrays = state["z"], state["roots"], state["counts"], state["mean_scores"]
        _steps(problem.rows, problem.positive, order, *arrays, float(self.step), float(self.l1))

    def weights(self, state: State) -> NDArray:
        return _weights(state["z"], state["roots"], float(self.step), float(self.l1))
