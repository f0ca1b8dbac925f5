"""The loops that fit tables: passes over the rows, and one term's posterior from its sums.

`sums` has a row per cell: Σ weight·(y - p) and Σ weight·p(1 - p), called g and h below.
"""

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel

_LARGEST_MOVE = 1.1  # of a log variance in one step: a factor of 3
_LARGEST_LOG_VARIANCE = 6.0
_SCREEN_VARIANCES = (0.003, 0.02, 0.15)


@kernel
def advance(
    odds: NDArray,
    y: NDArray,
    weights: NDArray,
    moved: NDArray,
    factors: NDArray,
    cells: NDArray,
    size: int,
) -> NDArray:
    """Multiply the odds by factors[moved], and return the sums over `cells` that follow.

    Keeping odds rather than log-odds leaves no exponential in the loop.
    """
    sums = np.zeros((size, 2))
    for i in range(odds.size):
        odds[i] = now = odds[i] * factors[moved[i]]
        q = 1 / (1 + now)
        p, cell = now * q, cells[i]
        sums[cell, 0] += weights[i] * (y[i] - p)
        sums[cell, 1] += weights[i] * p * q
    return sums


@kernel
def cell_sums(slopes: NDArray, first: NDArray, second: NDArray, width: int, size: int) -> NDArray:
    """The sums of the rows' (g, h) over the cells first·width + second. Width 0 is one axis."""
    sums = np.zeros((size, 2))
    for i in range(len(slopes)):
        cell = np.uint64(first[i] * width + second[i])
        sums[cell, 0] += slopes[i, 0]
        sums[cell, 1] += slopes[i, 1]
    return sums


@kernel
def normal_equations(basis: NDArray, sums: NDArray, table: NDArray) -> tuple:
    """Newton's equations for table = basis @ w, beside a free intercept.

    Returns the matrix, the right side, and (mean, shift): the intercept moves by shift - mean·w.
    """
    size, rank = basis.shape
    h = sums[:, 1].copy()
    total, b = h.sum() + 1e-300, sums[:, 0] + h * table
    mean = h @ basis / total
    rooted, right = np.empty((size, rank)), np.zeros(rank)
    for i in range(size):
        root = np.sqrt(h[i])
        for j in range(rank):
            centred = basis[i, j] - mean[j]
            rooted[i, j] = centred * root
            right[j] += centred * b[i]
    return rooted.T @ rooted, right, mean, b.sum() / total


@kernel
def _posterior(matrix: NDArray, right: NDArray, scales: NDArray) -> tuple:
    """With D = diag(scales) and M = I + D·matrix·D: M⁻¹D·right, diag(M⁻¹) and log det M."""
    rank = scales.size
    lower, pivots, log_det = np.zeros((rank, rank)), np.empty(rank), 0.0
    for i in range(rank):
        row = lower[i]
        for j in range(i + 1):
            other, known = lower[j], 0.0
            for k in range(j):
                known += row[k] * other[k]
            rest = matrix[i, j] * scales[i] * scales[j] - known
            if j < i:
                row[j] = rest * pivots[j]
            else:
                pivots[i] = 1 / np.sqrt(1 + max(rest, 0.0))
                log_det -= 2 * np.log(pivots[i])
    inverse, mean, variance = np.zeros((rank, rank)), np.zeros(rank), np.zeros(rank)
    for i in range(rank):
        row = inverse[i]
        for j in range(i):
            other, factor = inverse[j], -lower[i, j] * pivots[i]
            for k in range(min(rank, (j | 7) + 1)):  # whole vectors; the excess is zeros
                row[k] += factor * other[k]
        row[i], along = pivots[i], 0.0
        for k in range(i + 1):
            along += row[k] * scales[k] * right[k]
        for k in range(i + 1):
            mean[k] += along * row[k]
            variance[k] += row[k] * row[k]
    return mean, variance, log_det


@kernel
def _revised(log_variance: float, used: float, freedom: float, pull: float, to: float) -> float:
    """A scoring step on the evidence, under a normal prior of precision `pull` about `to`.

    The evidence is stationary where the prior's size that is `used` equals the degrees of
    `freedom`, as in Fellner's and Schall's update.
    """
    step = ((used - freedom) / 2 - pull * (log_variance - to)) / ((used + freedom) / 4 + pull)
    return min(log_variance + min(max(step, -_LARGEST_MOVE), _LARGEST_MOVE), _LARGEST_LOG_VARIANCE)


@kernel
def smooth_step(
    basis: NDArray,
    spectra: NDArray,
    log_variances: NDArray,
    usual: NDArray,
    pull: float,
    sums: NDArray,
    table: NDArray,
    repeats: int,
) -> tuple:
    """Newton's table when the basis' weights have the variances exp(log_variances) @ spectra.

    Revises `log_variances` after each of the `repeats`. Returns the table, the intercept's move,
    the log evidence, and the part of it that is the price of the table's complexity.
    """
    matrix, right, mean, shift = normal_equations(basis, sums, table)
    for _ in range(repeats):
        sizes = np.exp(log_variances)
        variances = sizes @ spectra + 1e-12
        scales = np.sqrt(variances)
        standard, uncertain, log_det = _posterior(matrix, right, scales)
        for c in range(sizes.size):
            used = freedom = 0.0
            for j in range(variances.size):
                share = sizes[c] * spectra[c, j] / variances[j]
                used += share * standard[j] ** 2
                freedom += share * max(1 - uncertain[j], 0.0)
            log_variances[c] = _revised(log_variances[c], used, freedom, pull, usual[c])
    w = standard * scales
    evidence, price = (w @ right - log_det) / 2, (standard @ standard + log_det) / 2
    return basis @ w, shift - mean @ w, evidence, price


@kernel
def level_step(
    log_variances: NDArray,
    usual: NDArray,
    pull: float,
    deflation: float,
    sums: NDArray,
    table: NDArray,
    repeats: int,
) -> tuple:
    """`smooth_step` for cells that are independent, with one variance.

    Other terms that fit the same rows closely shrink the squared residuals by `deflation`.
    """
    h = sums[:, 1].copy()
    b, new = sums[:, 0] + h * table, np.empty(table.size)
    for _ in range(repeats):
        variance, top, bottom = np.exp(log_variances[0]), 0.0, 1e-300
        for i in range(h.size):
            kept = 1 / (1 + variance * h[i])
            top += b[i] * kept
            bottom += h[i] * kept
        shift, used, freedom, fit = top / bottom, 0.0, 0.0, 0.0
        for i in range(h.size):
            kept, rest = 1 / (1 + variance * h[i]), b[i] - h[i] * shift
            new[i] = variance * rest * kept
            used += new[i] * rest * kept
            freedom += variance * h[i] * kept * (1 - h[i] * kept / bottom)
            fit += new[i] * rest
        log_variances[0] = _revised(log_variances[0], used / deflation, freedom, pull, usual[0])
    total = h.sum() + 1e-300
    log_det, product = np.log(bottom / total), 1.0
    for i in range(h.size):
        product *= 1 + variance * h[i]
        if product > 1e100:
            log_det, product = log_det + np.log(product), 1.0
    log_det += np.log(product)
    fit -= total * (shift - b.sum() / total) ** 2
    return new, shift, (fit - log_det) / 2, (used + log_det) / 2


@kernel
def move(table: NDArray, target: NDArray, shift: float, limit: float, by_cell: bool) -> tuple:
    """Move `table` toward `target` by at most `limit`. Returns the odds' factors and the shift."""
    step = target - table
    if by_cell:
        step, shift = np.minimum(np.maximum(step, -limit), limit), min(max(shift, -limit), limit)
    else:
        length = min(1.0, limit / (np.abs(step + shift).max() + 1e-300))
        step, shift = length * step, length * shift
    table += step
    return np.exp(step + shift), shift


@kernel
def rough_evidence(
    sums: NDArray, first: NDArray, first_sizes: NDArray, second: NDArray, second_sizes: NDArray
) -> float:
    """The log evidence for a table on the product of two bases, were the products orthogonal.

    It is averaged over a few sizes of the prior.
    """
    shape = len(first), len(second)
    g = first.T @ sums[:, 0].copy().reshape(shape) @ second
    h = (first * first).T @ sums[:, 1].copy().reshape(shape) @ (second * second)
    evidence = -1e300
    for size in _SCREEN_VARIANCES:
        twice = 0.0
        for i in range(first_sizes.size):
            product = 1.0
            for j in range(second_sizes.size):
                variance = size * first_sizes[i] * second_sizes[j]
                twice += g[i, j] ** 2 * variance / (1 + variance * h[i, j])
                product *= 1 + variance * h[i, j]
            twice -= np.log(product)
        evidence = np.logaddexp(evidence, twice / 2)
    return evidence - np.log(len(_SCREEN_VARIANCES))
