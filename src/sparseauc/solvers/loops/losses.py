"""Gradients that several methods share. Class 0 is negative and class 1 positive."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.loops.batches import GROUP, accumulate_group, batch_scores, sweep_order
from sparseauc.solvers.loops.projections import add, dot

_FLUSH_EVERY = 256  # rows summed in float32 before they join the float64 total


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
def accumulate(X: Rows, i: int, n: int, factor: float, partial: NDArray, total: NDArray) -> None:
    """Add factor·x_i to `total` by way of `partial`, for i = 0 … n-1 in turn."""
    row_add(X, i, factor, partial)
    if i % _FLUSH_EVERY == _FLUSH_EVERY - 1 or i == n - 1:
        for j in range(total.size):
            total[j] += partial[j]
            partial[j] = 0


@kernel
def pairwise_snapshot(
    X: Rows, positive: NDArray, means: NDArray, weights: NDArray, w: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Every score, the class mean scores and ∇L at w, reading each row once."""
    n = positive.size
    mean_scores = np.array([np.float64(dot(means[0], w)), np.float64(dot(means[1], w))])
    scores, total, partial = np.empty(n, np.float32), np.zeros(w.size), np.zeros_like(w)
    order, factors = sweep_order(n), np.empty(GROUP, np.float32)
    for at in range(0, n, GROUP):
        batch_scores(X, order[at : at + GROUP], w, factors)
        for place in range(min(GROUP, n - at)):
            i = order[at + place]
            own, scores[i] = (1 if positive[i] else 0), factors[place]
            factors[place] = 2 * weights[own] * (scores[i] - mean_scores[own]) / n
        accumulate_group(X, order, at, factors, partial, total)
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
