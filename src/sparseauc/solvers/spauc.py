"""SPAUC: Lei and Ying, "Stochastic Proximal AUC Maximization" (arXiv 1906.06053)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import State, StreamingSolver
from sparseauc.solvers.loops.prefetch import prefetch_ahead
from sparseauc.solvers.loops.projections import add, dot, elastic_prox, scale
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import row_step


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    order: NDArray,
    w: NDArray,
    counts: NDArray,
    means: NDArray,
    unit: float,
    decay: float,
    l1: float,
    l2: float,
) -> None:
    for at in range(order.size):
        prefetch_ahead(X, order, at)
        i = order[at]
        label = 1 if positive[i] else 0
        counts[label] += 1
        scale(means[label], 1 - 1 / counts[label])
        row_add(X, i, 1 / counts[label], means[label])
        t = counts[0] + counts[1]
        p, eta = counts[1] / t, 2 * unit / (decay * t + 1)
        low, high = dot(means[0], w), dot(means[1], w)
        # The gradient is spread·(x - its class's mean) + separation·(m+ - m-).
        spread = 2 * (1 - p if label else p) * (row_dot(X, i, w) - (high if label else low))
        separation = 2 * p * (1 - p) * (high - low - 1)
        row_add(X, i, -eta * spread, w)
        add(eta * (separation if label else separation + spread), means[0], w)
        add(eta * (spread - separation if label else -separation), means[1], w)
        elastic_prox(w, eta * l1, eta * l2)


@dataclass(frozen=True)
class SPAUC(StreamingSolver):
    """Stochastic proximal AUC maximisation with running class means.

    The objective is::

        minimise  p(1 - p)·L(w) + (l2/2)·‖w‖² + l1·‖w‖₁

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. p is the share of positive rows. Unlike SPAM, the method needs no
    statistics in advance. It returns the last iterate.

    Parameters
    ----------
    passes : int, default=15
        The number of passes over the rows.
    decay : float, default=0.1
        The paper's μ. Step t has the size 2/(μt + 1), divided by the mean squared norm of the rows.
    l1 : float, default=0.0
        The strength of the l1 penalty.
    l2 : float, default=0.0
        The strength of the l2 penalty.

    References
    ----------
    Lei and Ying, "Stochastic Proximal AUC Maximization", arXiv 1906.06053.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import SPAUC, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = SPAUC().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    passes: int = 15
    decay: float = 0.1
    l1: float = 0.0
    l2: float = 0.0

    def start(self, problem: Problem, seed: int) -> State:
        return {
            "w": np.zeros(problem.d, np.float32),
            "counts": np.zeros(2),
            "means": np.zeros((2, problem.d), np.float32),
            "unit": np.array([row_step(1.0, problem)]),
        }

    def update(self, state: State, problem: Problem, order: NDArray[np.int64]) -> None:
        arrays = state["w"], state["counts"], state["means"]
        settings = state["unit"][0], float(self.decay), float(self.l1), float(self.l2)
        _steps(problem.rows, problem.positive, order, *arrays, *settings)
