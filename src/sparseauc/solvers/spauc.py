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
        own = 1 if positive[i] else 0
        counts[own] += 1
        scale(means[own], 1 - 1 / counts[own])
        row_add(X, i, 1 / counts[own], means[own])
        t = counts[0] + counts[1]
        p, eta = counts[1] / t, 2 * unit / (decay * t + 1)
        low, high = dot(means[0], w), dot(means[1], w)
        # The gradient is spread·(x - its class's mean) + gap·(m+ - m-).
        spread = 2 * (1 - p if own else p) * (row_dot(X, i, w) - (high if own else low))
        gap = 2 * p * (1 - p) * (high - low - 1)
        row_add(X, i, -eta * spread, w)
        add(eta * (gap if own else gap + spread), means[0], w)
        add(eta * (spread - gap if own else -gap), means[1], w)
        elastic_prox(w, eta * l1, eta * l2)


@dataclass(frozen=True)
class SPAUC(StreamingSolver):
    """Proximal steps on p(1-p)L + l1·‖w‖₁ + (l2/2)‖w‖², with running class means.

    It returns the last iterate.

    Parameters
    ----------
    passes : int, default=15
        Passes over the rows.
    decay : float, default=0.1
        The paper's μ. Step t has the size 2/(μt + 1), over the rows' mean squared norm.
    l1, l2 : float, default=0
        The penalties.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> int(SPAUC().fit(Problem(X, X[:, 1] > 1)).coef.argmax())
    1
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
