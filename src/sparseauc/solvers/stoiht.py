"""StoIHT: Nguyen, Needell and Woolf (2017), on the logistic loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows
from sparseauc.solvers.base import Fit, support_size
from sparseauc.solvers.blocks import BlockSolver
from sparseauc.solvers.loops.losses import logistic_block_step
from sparseauc.solvers.loops.projections import FIRST_CUT, keep_largest
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import logistic_step


@kernel
def logistic_pass(
    X: Rows, positive: NDArray, draw: tuple, w: NDArray, intercept: NDArray, eta: float, k: int
) -> None:
    """A thresholded step on each drawn block. The intercept does not count in k."""
    order, bounds, drawn = draw
    cut = FIRST_CUT
    for block in drawn:
        logistic_block_step(
            X, positive, order[bounds[block] : bounds[block + 1]], w, intercept, eta
        )
        cut = keep_largest(w, k, cut)


@dataclass(frozen=True)
class StoIHT(BlockSolver):
    """Stochastic iterative hard thresholding, on the logistic loss.

    The objective, with labels y = ±1 and an intercept b that is not returned, is::

        minimise  mean of log(1 + exp(-y·(w·x + b)))   subject to  ‖w‖₀ ≤ k

    The rows are cut into blocks once. Each step follows the gradient of a random block, and then
    keeps the `k` largest weights.

    Parameters
    ----------
    k : int, optional
        The largest number of nonzero weights. By default a quarter of the features.
    step : float, default=1.0
        The step size. It is divided by one plus the mean squared norm of the rows.
    passes : int, default=15
        The number of passes over the rows.
    block : int, default=50
        The number of rows in a block.
    blocks : int, optional
        The number of blocks. If it is given, `block` is ignored.

    References
    ----------
    Nguyen, Needell and Woolf, "Linear Convergence of Stochastic Iterative Greedy Algorithms with
    Sparse Constraints", IEEE Transactions on Information Theory, 2017.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import StoIHT, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = StoIHT(k=2).fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> np.flatnonzero(fit.coef).tolist()
    [1, 4]
    """

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        k, eta = support_size(self.k, problem.d), logistic_step(self.step, problem)
        w, intercept = np.zeros(problem.d, np.float32), np.zeros(1)
        for done, draw in enumerate(self._draws(problem.n, rng), 1):
            logistic_pass(problem.rows, problem.positive, draw, w, intercept, eta, k)
            yield Fit(w.copy(), done)
