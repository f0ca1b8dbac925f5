"""Ridge logistic regression on a few features, by Newton's method."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from sparseauc.core.arrays import Matrix
from sparseauc.core.threads import map_chunks, single_threaded_blas

_CHUNK_ROWS = 2048
_MAX_STEPS = 50


def log_loss(scores: NDArray, targets: NDArray, shares: NDArray) -> float:
    """Σ share·cross-entropy, for targets in [0, 1] and scores that are log-odds."""
    softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
    return float(np.sum(shares * (softplus - targets * scores)))


def weighted_scatter(
    X: Matrix, weights: NDArray, n_jobs: int | None = None
) -> tuple[NDArray, NDArray]:
    """The weighted mean of dense or CSR rows, and Σ weight·(x - mean)(x - mean)ᵀ."""
    mean = (weights / weights.sum()).astype(X.dtype) @ X
    roots = np.sqrt(weights).astype(X.dtype)[:, None]
    if not isinstance(X, np.ndarray):
        rooted = X.multiply(roots).astype(np.float64)
        return mean, (rooted.T @ rooted).toarray() - weights.sum() * np.outer(mean, mean)

    def part(rows: slice) -> NDArray:
        block = X[rows] - mean
        block *= roots[rows]
        return block.T @ block

    scatter = np.zeros((X.shape[1],) * 2)
    for product in map_chunks(part, len(X), max(_CHUNK_ROWS, len(X) // 16), n_jobs):
        scatter += product
    return mean, scatter


def fit_logistic(
    X: Matrix,
    targets: NDArray,
    weights: NDArray | None,
    penalty: float,
    start: tuple[NDArray, float] | None = None,
    n_jobs: int | None = None,
    free_intercept: bool = True,
) -> tuple[NDArray[np.float64], float]:
    """Weights and intercept that minimise the mean logistic loss + (penalty/2)·‖w‖².

    Without `free_intercept`, the intercept stays at its start.
    """
    shares = np.full(targets.size, 1 / targets.size) if weights is None else weights / weights.sum()
    tolerance = 1e-16 if X.dtype == np.float64 else 1e-6
    if not isinstance(X, np.ndarray):
        X = X.astype(np.float64)

    def evaluate(coef: NDArray, intercept: float) -> tuple[NDArray, float]:
        scores = (X @ coef.astype(X.dtype)).astype(np.float64) + intercept
        return scores, log_loss(scores, targets, shares) + penalty / 2 * float(coef @ coef)

    with single_threaded_blas():
        rate = shares @ targets
        coef, intercept = start or (np.zeros(X.shape[1]), float(np.log(rate / (1 - rate))))
        scores, loss = evaluate(coef, intercept)
        for _ in range(_MAX_STEPS):
            probability = expit(scores)
            errors = shares * (targets - probability)
            curvature = shares * np.maximum(probability * (1 - probability), 1e-10)
            # Centring by the curvature's weights takes the intercept out of the linear system.
            mean, hessian = weighted_scatter(X, curvature, n_jobs)
            pull = errors.sum()
            if not free_intercept:
                hessian += curvature.sum() * np.outer(mean, mean)
                mean, pull = np.zeros_like(mean), 0.0
            descent = errors.astype(X.dtype) @ X - pull * mean - penalty * coef
            hessian[np.diag_indices(coef.size)] *= 1 + 8 * np.finfo(X.dtype).eps
            hessian[np.diag_indices(coef.size)] += penalty + 1e-300
            step = np.linalg.solve(hessian, descent)
            shift = pull / curvature.sum() - float(step @ mean)
            expected = float(step @ descent) + pull**2 / curvature.sum()
            for length in 0.5 ** np.arange(20):
                trial = coef + length * step, intercept + length * shift
                new_scores, new_loss = evaluate(*trial)
                if new_loss <= loss * (1 + 1e-12):
                    break
            else:
                break
            (coef, intercept), scores, loss = trial, new_scores, new_loss
            if expected <= 100 * tolerance * loss:
                break
    return coef, float(intercept)
