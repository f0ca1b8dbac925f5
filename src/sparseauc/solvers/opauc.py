"""OPAUC: Gao, Jin, Zhu and Zhou, "One-Pass AUC Optimization" (2013)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows
from sparseauc.solvers.base import State, StreamingSolver
from sparseauc.solvers.loops.pair_gradient import announce_rows, empty_statistics, pair_gradient
from sparseauc.solvers.loops.projections import add
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import row_step


@kernel
def _steps(
    X: Rows, positive: NDArray, order: NDArray, statistics: tuple, w: NDArray, eta: float, l2: float
) -> None:
    scratch, gradient = np.empty_like(w), np.empty_like(w)
    for i in order:
        if pair_gradient(X, i, positive[i], statistics, l2, w, scratch, gradient):
            add(-eta, gradient, w)


@dataclass(frozen=True)
class OPAUC(StreamingSolver):
    """One-pass AUC optimisation, from the running mean and covariance of each class.

    The objective is::

        minimise  L(w)/2 + (l2/2)·‖w‖²

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. Each row takes one gradient step against all the earlier rows of the
    other class.

    Parameters
    ----------
    passes : int, default=1
        The number of passes over the rows.
    step : float, default=0.03
        The constant step size η. It is divided by the mean squared norm of the rows.
    l2 : float, default=1e-3
        The strength of the l2 penalty.

    References
    ----------
    Gao, Jin, Zhu and Zhou, "One-Pass AUC Optimization", ICML 2013.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import OPAUC, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = OPAUC().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    step: float = 0.03
    l2: float = 1e-3

    def start(self, problem: Problem, seed: int) -> State:
        eta = np.array([row_step(self.step, problem)])
        return {"w": np.zeros(problem.d, np.float32), "eta": eta, **empty_statistics(problem.d)}

    def update(self, state: State, problem: Problem, order: NDArray[np.int64]) -> None:
        statistics = announce_rows(state, problem.X, problem.positive, order)
        _steps(
            problem.rows,
            problem.positive,
            order,
            statistics,
            state["w"],
            state["eta"][0],
            float(self.l2),
        )
