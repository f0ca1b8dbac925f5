"""C-SAGA: Zhang and Xiao, "A Composite Randomized Incremental Gradient Method" (2019).

The method has one outer function, so the sum over F_i is folded inside:
L = Φ(mean of K_j), K_j = c_j(h_j[y_j = +1], h_j[y_j = -1], h_j²),
Φ(a, b, r) = (1+b-a)² + r - a² - b².
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import (
    Fit,
    Solver,
)
from sparseauc.solvers.loops.projections import (
    elastic_prox,
)
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import pairwise_step


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    means: NDArray,
    weights: NDArray,
    batches: NDArray,
    table: tuple,
    w: NDArray,
    eta: float,
    l1: float,
) -> None:
    """`table` is each row's stored score, their class means, and the mean stored ∂(c·h²)."""
    stored, stored_means, stored_slope = table
    n, size = positive.size, batches.shape[1]
    change, mean_change = np.empty_like(w), np.empty(2)
    for batch in batches:
        change[:], mean_change[:] = 0, 0
        for j in batch:
            own, score = (1 if positive[j] else 0), row_dot(X, j, w)
            difference = weights[own] * (score - stored[j])
            mean_change[own] += difference
            row_add(X, j, 2 * difference, change)
            stored[j] = score
        b, a = stored_means + mean_change / size
        q = 2 * (1 + b - a)
        for j in range(w.size):
            through_means = (q - 2 * b) * means[0, j] - (q + 2 * a) * means[1, j]
            w[j] -= eta * (through_means + stored_slope[j] + change[j] / size)
            stored_slope[j] += change[j] / n
        stored_means += mean_change / n
        elastic_prox(w, eta * l1, 0.0)


@dataclass(frozen=True)
class CSAGA(Solver):
    """SAGA-style proximal steps on L + l1·‖w‖₁, with batches of n^(2/3) distinct rows."""

    budget = "passes"

    step: float = 1.0
    passes: int = 30
    l1: float = 1e-3

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        n, size = problem.n, math.ceil(problem.n ** (2 / 3) - 1e-9)
        data = problem.rows, problem.positive, problem.class_means, problem.class_weights
        table = np.zeros(n, np.float32), np.zeros(2), np.zeros(problem.d)
        eta, w = pairwise_step(self.step, problem), np.zeros(problem.d, np.float32)
        for done in range(1, self.passes + 1):
            batches = np.array([rng.choice(n, size, replace=False) for _ in range(n // size)])
            _steps(*data, batches, table, w, eta, float(self.l1))
            steps = done * len(batches)
            yield Fit(w.copy(), 1 + steps * size / n, 2 * n + steps * (2 * size + 1))
