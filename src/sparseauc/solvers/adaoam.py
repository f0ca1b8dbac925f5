"""AdaOAM and SAdaOAM: Ding, Zhao, Hoi and Ong, "Adaptive Subgradient Methods for Online AUC
Maximization"."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows
from sparseauc.solvers.base import Solver, State, StreamingSolver
from sparseauc.solvers.loops.pair_gradient import announce_rows, empty_statistics, pair_gradient
from sparseauc.solvers.loops.projections import dot
from sparseauc.solvers.problem import Problem


@kernel
def _project(w: NDArray, H: NDArray, radius: float) -> None:
    """The nearest point of the l2 ball in the metric H: w ← Hw/(H + ν), for the least ν ≥ 0."""
    if not dot(w, w) > radius * radius:
        return
    nu = 0.0
    for _ in range(100):  # Newton on 1/‖w(ν)‖, which is concave: ν rises to the root
        square = slope = 0.0
        for j in range(w.size):
            inverse = 1 / (H[j] + nu)
            term = (H[j] * inverse * w[j]) ** 2
            square += term
            slope += term * inverse
        excess = np.sqrt(square) / radius - 1
        if not excess > 1e-7:
            break
        nu += excess * square / slope
    for j in range(w.size):
        w[j] *= H[j] / (H[j] + nu)


@kernel
def _steps(
    X: Rows,
    positive: NDArray,
    order: NDArray,
    statistics: tuple,
    w: NDArray,
    squares: NDArray,
    eta: np.float32,
    delta: np.float32,
    l1: np.float32,
    l2: float,
    radius: float,
) -> None:
    H, gradient = np.empty_like(w), np.empty_like(w)
    for i in order:
        if not pair_gradient(X, i, positive[i], statistics, l2, w, H, gradient):
            continue
        for j in range(w.size):
            squares[j] += gradient[j] * gradient[j]
            H[j] = delta + np.sqrt(squares[j])
            rate = eta / H[j]
            value, cut = w[j] - rate * gradient[j], rate * l1
            w[j] = np.float32(0) if abs(value) <= cut else value - np.copysign(cut, value)
        if radius < np.inf:
            _project(w, H, radius)


@dataclass(frozen=True)
class AdaOAM(StreamingSolver):
    """Online AUC maximisation with an adaptive step for each feature.

    The objective is::

        minimise  L(w)/2 + (l2/2)·‖w‖²   subject to  ‖w‖₂ ≤ 1/√l2

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. Each row gives the gradient of `OPAUC`, which is applied with
    AdaGrad's step sizes.

    Parameters
    ----------
    passes : int, default=1
        The number of passes over the rows.
    step : float, default=0.25
        The step size η. It is used as given, because the method adapts to each feature's scale.
    l2 : float, default=1e-3
        The strength of the l2 penalty, λ. With 0, the norm of the weights is not bounded.
    delta : float, default=1e-8
        A small number δ, added to the denominator of each step size to keep it finite.

    References
    ----------
    Ding, Zhao, Hoi and Ong, "Adaptive Subgradient Methods for Online AUC Maximization", Algorithm
    1.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import AdaOAM, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = AdaOAM().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    positive = (*Solver.positive, "delta")

    step: float = 0.25
    l2: float = 1e-3
    delta: float = 1e-8

    def _l1_and_radius(self) -> tuple[float, float]:
        return 0.0, self.l2**-0.5 if self.l2 else np.inf

    def start(self, problem: Problem, seed: int) -> State:
        w = np.zeros(problem.d, np.float32)
        return {"w": w, "squares": w.copy(), **empty_statistics(problem.d)}

    def update(self, state: State, problem: Problem, order: NDArray[np.int64]) -> None:
        statistics = announce_rows(state, problem.X, problem.positive, order)
        l1, radius = self._l1_and_radius()
        settings = *np.array([self.step, self.delta, l1], np.float32), float(self.l2), radius
        _steps(
            problem.rows,
            problem.positive,
            order,
            statistics,
            state["w"],
            state["squares"],
            *settings,
        )


@dataclass(frozen=True)
class SAdaOAM(AdaOAM):
    """The sparse variant of `AdaOAM`, with an l1 penalty in place of the bound on the norm.

    The objective is::

        minimise  L(w)/2 + (l2/2)·‖w‖² + l1·‖w‖₁

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻.

    Parameters
    ----------
    passes : int, default=1
        The number of passes over the rows.
    step : float, default=0.25
        The step size η. It is used as given, because the method adapts to each feature's scale.
    l2 : float, default=1e-6
        The strength of the l2 penalty.
    delta : float, default=1e-8
        A small number δ, added to the denominator of each step size to keep it finite.
    l1 : float, default=1e-4
        The strength of the l1 penalty, θ.

    References
    ----------
    Ding, Zhao, Hoi and Ong, "Adaptive Subgradient Methods for Online AUC Maximization", Algorithm
    2.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import SAdaOAM, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = SAdaOAM().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    l2: float = 1e-6
    l1: float = 1e-4

    def _l1_and_radius(self) -> tuple[float, float]:
        return self.l1, np.inf
