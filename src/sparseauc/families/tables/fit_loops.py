"""The loops that fit tables: passes over the rows, and one term's posterior from its sums.

`sums` has a row per cell: Σ weight·(y - p) and Σ weight·p(1 - p), called g and h below.

Every first fit waits for these loops to compile, and numba compiles each NumPy function and array
expression in a kernel as a program of its own. So Python allocates, and plain loops fill.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import helper, kernel

_LARGEST_MOVE = 1.1  # of a log variance in one step: a factor of 3
_LARGEST_LOG_VARIANCE = 6.0
_SCREEN_VARIANCES = np.array([0.003, 0.02, 0.15])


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
    _advance(odds, y, weights, moved, factors, cells, sums)
    return sums


@kernel
def _advance(
    odds: NDArray,
    y: NDArray,
    weights: NDArray,
    moved: NDArray,
    factors: NDArray,
    cells: NDArray,
    sums: NDArray,
) -> None:
    for i in range(odds.size):
        odds[i] = now = odds[i] * factors[moved[i]]
        q = 1 / (1 + now)
        p, cell = now * q, cells[i]
        sums[cell, 0] += weights[i] * (y[i] - p)
        sums[cell, 1] += weights[i] * p * q


def cell_sums(slopes: NDArray, first: NDArray, second: NDArray, width: int, size: int) -> NDArray:
    """The sums of the rows' (g, h) over the cells first·width + second. Width 0 is one axis."""
    sums = np.zeros((size, 2))
    _add_slopes(slopes, first, second, width, sums)
    return sums


@kernel
def _add_slopes(
    slopes: NDArray, first: NDArray, second: NDArray, width: int, sums: NDArray
) -> None:
    for i in range(len(slopes)):
        cell = np.uint64(first[i] * width + second[i])
        sums[cell, 0] += slopes[i, 0]
        sums[cell, 1] += slopes[i, 1]


def normal_equations(basis: NDArray, sums: NDArray, table: NDArray) -> tuple:
    """Newton's equations for table = basis @ w, beside a free intercept.

    Returns the matrix, the right side, and (mean, shift): the intercept moves by shift - mean·w.
    """
    rooted, right, mean = np.empty(basis.shape), np.zeros(basis.shape[1]), np.zeros(basis.shape[1])
    shift = _centre_basis(basis, sums, table, rooted, right, mean)
    return rooted.T.dot(rooted), right, mean, shift


@kernel
def _centre_basis(
    basis: NDArray, sums: NDArray, table: NDArray, rooted: NDArray, right: NDArray, mean: NDArray
) -> float:
    """Fill `mean` and `right`, and `rooted` with √h·(basis - mean). Returns the shift."""
    total, b_total = 1e-300, 0.0
    for i in range(table.size):
        total += sums[i, 1]
    for i in range(table.size):
        share = sums[i, 1] / total
        for j in range(mean.size):
            mean[j] += share * basis[i, j]
    for i in range(table.size):
        root, b = np.sqrt(sums[i, 1]), sums[i, 0] + sums[i, 1] * table[i]
        b_total += b
        for j in range(mean.size):
            centred = basis[i, j] - mean[j]
            rooted[i, j] = centred * root
            right[j] += centred * b
    return b_total / total


@kernel
def _posterior(
    matrix: NDArray,
    right: NDArray,
    spectra: NDArray,
    log_variances: NDArray,
    factors: NDArray,
    posterior: NDArray,
) -> float:
    """Fill `posterior`, which is zero, and return log det M. `factors` is room for two matrices.

    With the prior's standard deviations on the diagonal of D, and M = I + D·matrix·D, the rows of
    `found` are the diagonal of D, M⁻¹D·right and the diagonal of M⁻¹.
    """
    scales, mean, variance, rank = posterior[0], posterior[1], posterior[2], right.size
    for c in range(log_variances.size):
        size = np.exp(log_variances[c])
        for j in range(rank):
            scales[j] += size * spectra[c, j]
    log_det = 0.0
    for i in range(rank):
        scales[i] = np.sqrt(scales[i] + 1e-12)
        row, inverse_row, pivot = factors[0, i], factors[1, i], 0.0
        for j in range(i + 1):
            other, known = factors[0, j], 0.0
            for k in range(j):
                known += row[k] * other[k]
            rest = matrix[i, j] * scales[i] * scales[j] - known
            if j < i:
                row[j] = rest * factors[1, j, j]
            else:
                pivot = 1 / np.sqrt(1 + (0.0 if rest < 0 else rest))
        log_det -= 2 * np.log(pivot)
        for j in range(i):
            other, factor = factors[1, j], -row[j] * pivot
            whole = (j | 7) + 1  # whole vectors; the excess is zeros
            for k in range(whole if whole < rank else rank):
                inverse_row[k] += factor * other[k]
        inverse_row[i], along = pivot, 0.0
        for k in range(i + 1):
            along += inverse_row[k] * scales[k] * right[k]
        for k in range(i + 1):
            mean[k] += along * inverse_row[k]
            variance[k] += inverse_row[k] * inverse_row[k]
    return log_det


@helper
def _revised(log_variance: float, used: float, freedom: float, pull: float, to: float) -> float:
    """A scoring step on the evidence, under a normal prior of precision `pull` about `to`.

    The evidence is stationary where the prior's size that is `used` equals the degrees of
    `freedom`, as in Fellner's and Schall's update.
    """
    step = ((used - freedom) / 2 - pull * (log_variance - to)) / ((used + freedom) / 4 + pull)
    return min(log_variance + min(max(step, -_LARGEST_MOVE), _LARGEST_MOVE), _LARGEST_LOG_VARIANCE)


@kernel
def _revise_all(
    spectra: NDArray, log_variances: NDArray, usual: NDArray, pull: float, posterior: NDArray
) -> None:
    """Take a step on each of `log_variances`, given what `_posterior` has found."""
    for c in range(log_variances.size):
        size, used, freedom = np.exp(log_variances[c]), 0.0, 0.0
        for j in range(spectra.shape[1]):
            share = size * spectra[c, j] / (posterior[0, j] * posterior[0, j])
            used += share * posterior[1, j] * posterior[1, j]
            freedom += share * max(1 - posterior[2, j], 0.0)
        log_variances[c] = _revised(log_variances[c], used, freedom, pull, usual[c])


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
        factors, posterior = np.zeros((2, *matrix.shape)), np.zeros((3, right.size))
        log_det = _posterior(matrix, right, spectra, log_variances, factors, posterior)
        _revise_all(spectra, log_variances, usual, pull, posterior)
    standard = posterior[1]
    w = standard * posterior[0]
    evidence, price = (w.dot(right) - log_det) / 2, (standard.dot(standard) + log_det) / 2
    return basis.dot(w), shift - mean.dot(w), evidence, price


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
    return new, *_fit_levels(log_variances, usual[0], pull, deflation, h, b, repeats, new)


@kernel
def _fit_levels(
    log_variances: NDArray,
    usual: float,
    pull: float,
    deflation: float,
    h: NDArray,
    b: NDArray,
    repeats: int,
    new: NDArray,
) -> tuple:
    """Fill the table `new`, and return the rest of `level_step`'s results."""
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
        log_variances[0] = _revised(log_variances[0], used / deflation, freedom, pull, usual)
    total, b_total, log_det, product = 1e-300, 0.0, 0.0, 1.0
    for i in range(h.size):
        total += h[i]
        b_total += b[i]
        product *= 1 + variance * h[i]
        if product > 1e100:
            log_det, product = log_det + np.log(product), 1.0
    log_det += np.log(product) + np.log(bottom / total)
    fit -= total * (shift - b_total / total) ** 2
    return shift, (fit - log_det) / 2, (used + log_det) / 2


def move(table: NDArray, target: NDArray, shift: float, limit: float, by_cell: bool) -> tuple:
    """Move `table` toward `target` by at most `limit`. Returns the odds' factors and the shift."""
    factors = np.empty(table.size)
    return factors, _move(table, target, shift, limit, by_cell, factors)


@kernel
def _move(
    table: NDArray, target: NDArray, shift: float, limit: float, by_cell: bool, factors: NDArray
) -> float:
    longest = limit
    if by_cell:
        shift = min(max(shift, -limit), limit)
    else:
        for i in range(table.size):
            longest = max(longest, abs(target[i] - table[i] + shift))
    length = limit / longest
    for i in range(table.size):
        step = length * (target[i] - table[i])
        if by_cell:
            step = min(max(step, -limit), limit)
        table[i] += step
        factors[i] = np.exp(step + length * shift)
    return length * shift


def rough_evidence(
    sums: NDArray, first: NDArray, first_sizes: NDArray, second: NDArray, second_sizes: NDArray
) -> float:
    """The log evidence for a table on the product of two bases, were the products orthogonal.

    It is averaged over a few sizes of the prior.
    """
    halves = np.zeros((2, first_sizes.size, len(second)))
    logs = np.zeros(_SCREEN_VARIANCES.size)
    _log_evidences(sums, first, first_sizes, second, second_sizes, _SCREEN_VARIANCES, halves, logs)
    largest = max(listed := logs.tolist())
    return largest + math.log(sum(math.exp(log - largest) for log in listed) / logs.size)


@kernel
def _log_evidences(
    sums: NDArray,
    first: NDArray,
    first_sizes: NDArray,
    second: NDArray,
    second_sizes: NDArray,
    sizes: NDArray,
    halves: NDArray,
    logs: NDArray,
) -> None:
    """Fill `logs` for each of the prior's `sizes`. `halves` gets g and h on the first basis."""
    width = len(second)
    for a in range(len(first)):
        for i in range(first_sizes.size):
            for b in range(width):
                halves[0, i, b] += first[a, i] * sums[a * width + b, 0]
                halves[1, i, b] += first[a, i] * first[a, i] * sums[a * width + b, 1]
    for i in range(first_sizes.size):
        for j in range(second_sizes.size):
            g, h = 0.0, 0.0
            for b in range(width):
                g += halves[0, i, b] * second[b, j]
                h += halves[1, i, b] * second[b, j] * second[b, j]
            for at in range(sizes.size):
                variance = sizes[at] * first_sizes[i] * second_sizes[j]
                logs[at] += (g * g * variance / (1 + variance * h) - np.log(1 + variance * h)) / 2
