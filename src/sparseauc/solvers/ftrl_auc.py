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
        own = 1 if positive[i] else 0
        counts[own] += 1
        mean_scores[own] += (score - mean_scores[own]) / counts[own]
        slope = spam_slope(
            score, mean_scores[1 - own], positive[i], counts[1] / (counts[0] + counts[1])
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
    """Follow-the-regularised-leader with a step per coordinate and running mean scores."""

    step: float = 0.1  # γ, absolute: the method adapts to each column's scale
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
