"""The moment solver: forward selection on the pairwise square loss, with no step size.

With C = S+ + S-, the loss L(w) + λ‖w‖² = (1 - w·Δ)² + wᵀ(C + λI)w has the minimum 1/(1 + q) at
w = (C + λI)⁻¹Δ/(1 + q), where q = Δᵀ(C + λI)⁻¹Δ. Each step adds the feature that most raises q.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, MatrixLike
from sparseauc.core.limits import require_memory
from sparseauc.solvers.base import Fit, Solver, support_size
from sparseauc.solvers.linalg.covariances import Separation, from_rows, is_screened
from sparseauc.solvers.linalg.newton import fit_logistic
from sparseauc.solvers.linalg.selection import (
    ROUGH_BLOCKS,
    Blocks,
    FormedCovariance,
    forward_selection,
)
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
    """Forward selection of `k` features on the pairwise square loss.

    The objective is::

        minimise  L(w) + λ·‖w‖²   subject to  ‖w‖₀ ≤ k

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻.

    Each step adds the feature that lowers the objective most, and solves for the weights exactly.
    There is no step size to tune. The method is this package's own, and is the estimators' default.

    Parameters
    ----------
    k : int, optional
        The number of features to select. By default a quarter of them.
    ridge : float, default=1e-3
        The penalty λ, divided by the mean over the features of the two classes' summed variances.
    refit : bool, default=False
        Whether to replace the final weights with those of ridge logistic regression on the selected
        features.
    screen : bool, default=True
        Whether large data may be searched in blocks of steps, each among the 256 best candidates at
        its start. Otherwise every feature competes at every step.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import Greedy, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = Greedy(k=2).fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> np.flatnonzero(fit.coef).tolist()
    [1, 4]
    """

    k: int | None = None
    ridge: float = 1e-3
    refit: bool = False
    screen: bool = True

    def path(self, separation: Separation, rough: bool = False) -> GreedyPath:
        """Select the features, and keep the model of every size up to `k`.

        Parameters
        ----------
        separation : Separation
            The classes' means and covariances, from `from_rows` or `from_moments` in
            `sparseauc.solvers.linalg.covariances`.
        rough : bool, default=False
            Whether data that is screened takes larger blocks from fewer candidates, which halves
            the time. That serves for a model that is only validated and not kept.

        Returns
        -------
        GreedyPath
            The features in order of entry, with the weights and the loss at each size.
        """
        d = separation.delta.size
        k = support_size(self.k, d)
        require_memory(16 * k * k, f"A path of {k:,} features", "Lower k.")
        penalty = max(self.ridge, _LEAST_RIDGE) * separation.mean_variance
        blocks = None
        if self.screen and is_screened(separation.n_rows, d):
            blocks = ROUGH_BLOCKS if rough else Blocks()
        selection = forward_selection(separation.covariance, separation.delta, penalty, k, blocks)
        losses = 1 / (1 + selection.objective)
        return GreedyPath(selection.order, selection.solutions * losses[:, None], losses, penalty)

    def weights(
        self,
        path: GreedyPath,
        size: int,
        X: MatrixLike | None,
        positive: NDArray,
        weights: NDArray | None = None,
    ) -> NDArray[np.float64]:
        """Compute the weights of the first features of a path.

        Parameters
        ----------
        path : GreedyPath
            The result of `path`.
        size : int
            The number of features to use.
        X : ndarray, sparse matrix or None
            The training rows, with the path's features in its order. Only `refit` needs them.
        positive : ndarray of bool
            A mask of the positive rows.
        weights : ndarray of shape (n_samples,), optional
            The sample weights.

        Returns
        -------
        ndarray of shape (size,)
            The weights of the features, in order of entry.
        """
        if not self.refit:
            return path.coefs[size - 1, :size].copy()
        # At w = 0 the logistic loss has p(1 - p)/2 times the curvature S+ + S-.
        rate = np.average(positive, weights=weights)
        penalty = path.penalty * rate * (1 - rate) / 2
        columns: Matrix = X
        return fit_logistic(columns[:, :size], positive, weights, penalty)[0]

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        k = support_size(self.k, problem.d)
        separation = from_rows(problem.X, problem.positive, None, k)
        path = self.path(separation)
        chosen = problem.X[:, path.order] if self.refit else None
        coef = np.zeros(problem.d)
        coef[path.order] = self.weights(path, k, chosen, problem.positive)
        # The whole covariance takes one pass. The other routes take many, which are not counted.
        yield Fit(coef, epochs=1.0 if isinstance(separation.covariance, FormedCovariance) else 0.0)
