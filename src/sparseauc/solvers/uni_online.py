"""Online class-balanced univariate losses: Kotłowski, Dembczyński and Hüllermeier (2011).

That paper gives the losses but no online algorithm; this is one proximal step per row.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import State, StreamingSolver
from sparseauc.solvers.loops.projections import scale
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import logistic_step, row_step


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    order: NDArray,
    w: NDArray,
    counts: NDArray,
    shift: NDArray,
    eta: float,
    l2: float,
    exponential: bool,
    intercept: bool,
) -> None:
    for i in order:
        own, y = (1, 1.0) if positive[i] else (0, -1.0)
        counts[own] += 1
        margin = y * (row_dot(X, i, w) + shift[0])
        pull = np.exp(min(-margin, 30.0)) if exponential else 1 / (1 + np.exp(margin))
        move = eta * (counts[0] + counts[1]) / (2 * counts[own]) * pull * y
        row_add(X, i, move, w)
        scale(w, 1 / (1 + eta * l2))
        if intercept:
            shift[0] += move


@dataclass(frozen=True)
class OnlineUniLog(StreamingSolver):
    """The logistic loss."""

    exponential: ClassVar[bool] = False

    step: float = 0.1
    l2: float = 1e-3
    intercept: bool = False

    def start(self, problem: Problem, seed: int) -> State:
        eta = (logistic_step if self.intercept else row_step)(self.step, problem)
        w = np.zeros(problem.d, np.float32)
        return {"w": w, "counts": np.zeros(2), "shift": np.zeros(1), "eta": np.array([eta])}

    def update(self, state: State, problem: Problem, order: NDArray[np.int64]) -> None:
        arrays = state["w"], state["counts"], state["shift"]
        settings = state["eta"][0], float(self.l2), self.exponential, self.intercept
        _steps(problem.rows, problem.positive, order, *arrays, *settings)


@dataclass(frozen=True)
class OnlineUniExp(OnlineUniLog):
    """The exponential loss."""

    exponential = True
    step: float = 0.02
