"""Gradients that several methods share. Class 0 is negative and class 1 positive."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.loops.batches import weighted_sum
from sparseauc.solvers.loops.projections import add, dot


@kernel
def saddle_gradients(
    score: float, positive: bool, p: float, a: float, b: float, alpha: float
) -> tuple[float, float, float, float]:
    """SOLAM's gradients in w (as a multiple of x), a, b and α."""
    pull = 2 * p * (1 - p) * alpha
    if positive:
        c = 2 * (1 - p)
        return c * (score - a - 1 - alpha), -c * (score - a), 0.0, -c * score - pull
    c = 2 * p
    return c * (score - b + 1 + alpha), 0.0, -c * (score - b), c * score - pull


@kernel
def spam_slope(score: float, opposite_mean: float, positive: bool, p: float) -> float:
    """SPAM's gradient as a multiple of x, given the other class's mean score."""
    if positive:
        return 2 * (1 - p) * (score - opposite_mean - 1)
    return 2 * p * (score - opposite_mean + 1)


@kernel
def logistic_slope(score: float, positive: bool) -> float:
    """Derivative of ln(1 + exp(-y·score)) in the score."""
    y = 1.0 if positive else -1.0
    return -y / (1 + np.exp(y * score))


@kernel
def pairwise_loss(scores: NDArray, positive: NDArray) -> float:
    """L, the mean of (1 - (s₊ - s₋))² over all pairs of a positive and a negative."""
    sums = np.zeros((2, 3))
    for i in range(scores.size):
        label, score = np.uint8(positive[i]), np.float64(scores[i]) - scores[0]
        sums[label, 0] += 1
        sums[label, 1] += score
        sums[label, 2] += score * score
    low, high = sums[0, 1] / sums[0, 0], sums[1, 1] / sums[1, 0]
    squares = sums[0, 2] / sums[0, 0] + sums[1, 2] / sums[1, 0]
    return (1 - high + low) ** 2 + squares - low * low - high * high


@kernel
def pairwise_snapshot(
    X: Rows, positive: NDArray, means: NDArray, weights: NDArray, w: NDArray, scores: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """The `scores` at w, the class mean scores and ∇L."""
    mean_scores = np.array([np.float64(dot(means[0], w)), np.float64(dot(means[1], w))])
    factors = np.empty(scores.size)
    for i in range(scores.size):
        label = np.uint8(positive[i])
        factors[i] = 2 * weights[label] * (scores[i] - mean_scores[label]) / scores.size
    total = weighted_sum(X, factors, w.size) if w.any() else np.zeros(w.size)
    q = 2 * (1 + mean_scores[0] - mean_scores[1])
    add(q, means[0], total)
    add(-q, means[1], total)
    return scores, mean_scores, total.astype(np.float32)


@kernel
def logistic_block_step(
    X: Rows, positive: NDArray, block: NDArray, w: NDArray, intercept: NDArray, eta: float
) -> None:
    """One gradient step on the mean logistic loss of the rows `block`."""
    before, shift = w.copy(), intercept[0]
    for i in block:
        move = -eta / block.size * logistic_slope(row_dot(X, i, before) + shift, positive[i])
        row_add(X, i, move, w)
        intercept[0] += move
