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
    """Constant steps on L/2 + (l2/2)‖w‖², against the other class's running mean and covariance."""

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
