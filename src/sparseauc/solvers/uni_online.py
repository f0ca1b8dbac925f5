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
        label, y = (1, 1.0) if positive[i] else (0, -1.0)
        counts[label] += 1
        margin = y * (row_dot(X, i, w) + shift[0])
        pull = np.exp(min(-margin, 30.0)) if exponential else 1 / (1 + np.exp(margin))
        move = eta * (counts[0] + counts[1]) / (2 * counts[label]) * pull * y
        row_add(X, i, move, w)
        scale(w, 1 / (1 + eta * l2))
        if intercept:
            shift[0] += move


@dataclass(frozen=True)
class OnlineUniLog(StreamingSolver):
    """The class-balanced logistic loss, minimised online.

    The objective is::

        minimise  weighted mean of log(1 + exp(-y·w·x)) + (l2/2)·‖w‖²

    The loss is class-balanced: the positives together carry half of it, and the negatives the other
    half. The labels y are ±1. The paper gives the loss but no online algorithm. This one takes a
    proximal step for each row, and weights it by the class counts so far.

    Parameters
    ----------
    passes : int, default=1
        The number of passes over the rows.
    step : float, default=0.1
        The constant step size. It is divided by the mean squared norm of the rows, plus one with an
        intercept.
    l2 : float, default=1e-3
        The strength of the l2 penalty.
    intercept : bool, default=False
        Whether to fit an unpenalised intercept. It affects the weights, but is not returned.

    References
    ----------
    Kotłowski, Dembczyński and Hüllermeier, "Bipartite Ranking through Minimization of Univariate
    Loss", ICML 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import OnlineUniLog, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = OnlineUniLog().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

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
    """The class-balanced exponential loss, minimised online.

    The objective is::

        minimise  weighted mean of exp(-y·w·x) + (l2/2)·‖w‖²

    The loss is class-balanced: the positives together carry half of it, and the negatives the other
    half. The labels y are ±1. The paper gives the loss but no online algorithm. This one takes a
    proximal step for each row, and weights it by the class counts so far.

    Parameters
    ----------
    passes : int, default=1
        The number of passes over the rows.
    step : float, default=0.02
        The constant step size. It is divided by the mean squared norm of the rows, plus one with an
        intercept.
    l2 : float, default=1e-3
        The strength of the l2 penalty.
    intercept : bool, default=False
        Whether to fit an unpenalised intercept. It affects the weights, but is not returned.

    References
    ----------
    Kotłowski, Dembczyński and Hüllermeier, "Bipartite Ranking through Minimization of Univariate
    Loss", ICML 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import OnlineUniExp, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = OnlineUniExp().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    exponential = True
    step: float = 0.02
