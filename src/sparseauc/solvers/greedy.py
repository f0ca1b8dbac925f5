"""The moment solver: forward selection on the pairwise square loss, with no step size.

With C = S+ + S-, the loss L(w) + λ‖w‖² = (1 - w·Δ)² + wᵀ(C + λI)w has the minimum 1/(1 + q) at
w = (C + λI)⁻¹Δ/(1 + q), where q = Δᵀ(C + λI)⁻¹Δ. Each step adds the feature that most raises q.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.limits import require_memory
from sparseauc.solvers.base import Fit, Solver, support_size
from sparseauc.solvers.linalg.covariances import Separation, from_rows, is_screened
from sparseauc.solvers.linalg.newton import fit_logistic
from sparseauc.solvers.linalg.selection import forward_selection
from sparseauc.solvers.problem import Problem

# Gives a feature that separates the classes with no variance at all a finite weight.
_LEAST_RIDGE = 1e-12


@dataclass(frozen=True)
class GreedyPath:
    """The models of 1, 2, … k features. Row j of `coefs` weights `order[: j + 1]`."""

    order: NDArray[np.int64]  # (k,), features in order of entry
    coefs: NDArray[np.float64]  # (k, k), lower triangular
    losses: NDArray[np.float64]  # (k,), the penalised loss of each model
    penalty: float  # λ


@dataclass(frozen=True)
class Greedy(Solver):
    """Exactly `k` features. `ridge` is λ over the mean diagonal of S+ + S-.

    `refit` replaces the weights of the chosen features with those of ridge logistic regression.
    `screen` lets large data (`is_screened`) be searched in blocks, each among the 256 best
    candidates at its start. Otherwise every candidate competes at every step.
    """

    k: int | None = None
    ridge: float = 1e-3
    refit: bool = False
    screen: bool = True

    def path(self, separation: Separation) -> GreedyPath:
        """The whole path, from `covariances.from_rows` or `covariances.from_moments`."""
        d = separation.delta.size
        k = support_size(self.k, d)
        require_memory(16 * k * k, f"A path of {k:,} features", "Lower k.")
        penalty = max(self.ridge, _LEAST_RIDGE) * separation.mean_variance
        screen = self.screen and is_screened(separation.n_rows, d)
        selection = forward_selection(separation.covariance, separation.delta, penalty, k, screen)
        losses = 1 / (1 + selection.objective)
        return GreedyPath(selection.order, selection.solutions * losses[:, None], losses, penalty)

    def weights(
        self,
        path: GreedyPath,
        size: int,
        X: Matrix,
        positive: NDArray,
        weights: NDArray | None = None,
    ) -> NDArray[np.float64]:
        """Weights of the first `size` features. `X` holds the path's columns, in its order."""
        if not self.refit:
            return path.coefs[size - 1, :size].copy()
        # At w = 0 the logistic loss has p(1 - p)/2 times the curvature S+ + S-.
        rate = np.average(positive, weights=weights)
        penalty = path.penalty * rate * (1 - rate) / 2
        return fit_logistic(X[:, :size], positive, weights, penalty)[0]

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        k = support_size(self.k, problem.d)
        path = self.path(from_rows(problem.X, problem.positive, None, k))
        chosen = problem.X[:, path.order] if self.refit else None
        coef = np.zeros(problem.d)
        coef[path.order] = self.weights(path, k, chosen, problem.positive)
        yield Fit(coef, epochs=1.0)
