"""C-SAGA: Zhang and Xiao, "A Composite Randomized Incremental Gradient Method" (2019).

The method has one outer function. For a `Composition` that is the mean of all F_i. For AUC the sum
over F_i is folded inside:
L = Φ(mean of K_j), K_j = c_j(h_j[y_j = +1], h_j[y_j = -1], h_j²),
Φ(a, b, r) = (1+b-a)² + r - a² - b².
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import Fit
from sparseauc.solvers.composition import Composition, CompositionalSolver, soft_threshold
from sparseauc.solvers.loops.projections import elastic_prox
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
            label, score = (1 if positive[j] else 0), row_dot(X, j, w)
            difference = weights[label] * (score - stored[j])
            mean_change[label] += difference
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


def _batch_size(n: int) -> int:
    return math.ceil(n ** (2 / 3) - 1e-9)


@dataclass(frozen=True)
class CSAGA(CompositionalSolver):
    """Compositional SAGA: proximal steps corrected by a stored value for each row.

    The objective is::

        minimise  L(w) + l1·‖w‖₁

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. The method also takes any `Composition`, whose objective then replaces
    L.

    Each step draws n^(2/3) distinct rows of the n. The paper has a single outer function, so for
    AUC the mean over the outer functions is moved inside, which leaves L unchanged.

    Parameters
    ----------
    step : float, default=1.0
        The step size η. For AUC it is multiplied by p(1 - p), where p is the share of positives,
        and divided by the mean squared norm of the rows.
    passes : int, default=30
        The number of passes over the rows.
    l1 : float, default=1e-3
        The strength of the l1 penalty.

    References
    ----------
    Zhang and Xiao, "A Composite Randomized Incremental Gradient Method", ICML 2019.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import CSAGA, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = CSAGA().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    budget = "passes"

    step: float = 1.0
    passes: int = 30
    l1: float = 1e-3

    def compose(self, problem: Composition, rng: np.random.Generator) -> Iterator[Fit]:
        n, size = problem.n_inner, _batch_size(problem.n_inner)
        # The table of Jacobians is kept as the points at which each row was last visited.
        w, visited, steps = problem.first_point(), np.zeros(n, np.int64), 0
        points, stored = {0: w}, problem.G(w)

        def at_stored(function: Callable[..., NDArray], rows: NDArray, *more: NDArray) -> NDArray:
            groups = {when: rows[visited[rows] == when] for when in np.unique(visited[rows])}
            parts = (
                members.size * function(points[when], *more, members)
                for when, members in groups.items()
            )
            return sum(parts, np.zeros(1)) / rows.size

        for _ in range(self.passes):
            for _ in range(n // size):
                rows, steps = rng.choice(n, size, replace=False), steps + 1
                change = problem.G(w, rows) - at_stored(problem.G, rows)
                v = problem.dF(stored + change)
                gradient = at_stored(problem.dG, np.arange(n), v) - at_stored(problem.dG, rows, v)
                gradient += problem.dG(w, v, rows)
                stored += change * size / n
                visited[rows], points[steps] = steps, w
                w = soft_threshold(w - self.step * gradient, self.step * self.l1)
            points = {when: points[when] for when in np.unique(visited)}
            yield Fit(w.copy(), 1 + steps * size / n, 2 * n + steps * (2 * size + problem.n_outer))

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        n, size = problem.n, _batch_size(problem.n)
        data = problem.rows, problem.positive, problem.class_means, problem.class_weights
        table = np.zeros(n, np.float32), np.zeros(2), np.zeros(problem.d)
        eta, w = pairwise_step(self.step, problem), np.zeros(problem.d, np.float32)
        for done in range(1, self.passes + 1):
            batches = np.array([rng.choice(n, size, replace=False) for _ in range(n // size)])
            _steps(*data, batches, table, w, eta, float(self.l1))
            steps = done * len(batches)
            yield Fit(w.copy(), 1 + steps * size / n, 2 * n + steps * (2 * size + 1))
