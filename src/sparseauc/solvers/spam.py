"""SPAM: Natole, Ying and Lyu, "Stochastic Proximal Algorithms for AUC Maximization" (2018)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import Fit, Solver, passes_in_parts
from sparseauc.solvers.loops.losses import spam_slope
from sparseauc.solvers.loops.prefetch import prefetch_ahead
from sparseauc.solvers.loops.projections import elastic_prox
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import row_step


@kernel
def spam_steps(
    X: Rows,
    positive: NDArray,
    means: NDArray,
    p: float,
    order: NDArray,
    t: int,
    w: NDArray,
    total: NDArray,
    xi: float,
    l1: float,
    l2: float,
) -> None:
    """Proximal steps ξ/√t after `t` earlier ones. The iterates add up in `total`, unless empty."""
    for at in range(order.size):
        prefetch_ahead(X, order, at)
        i = order[at]
        t += 1
        eta = xi / np.sqrt(t)
        opposite = row_dot(means, 0 if positive[i] else 1, w)
        row_add(X, i, -eta * spam_slope(row_dot(X, i, w), opposite, positive[i], p), w)
        elastic_prox(w, eta * l1, eta * l2)
        for j in range(total.size):
            total[j] += w[j]


@dataclass(frozen=True)
class _SPAM(Solver):
    """Minimises p(1-p)L + l1·‖w‖₁ + (l2/2)‖w‖²; a subclass declares the penalties that it has."""

    budget = "passes"

    step: float = 1.0
    passes: int = 15
    output: Literal["last", "mean"] = "last"

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        data = problem.rows, problem.positive, problem.class_means, problem.p
        penalties = float(getattr(self, "l1", 0)), float(getattr(self, "l2", 0))
        w = np.zeros(problem.d, np.float32)
        total = np.zeros(problem.d if self.output == "mean" else 0)
        for order, seen in passes_in_parts(problem.n, self.passes, parts, rng):
            spam_steps(*data, order, seen, w, total, row_step(self.step, problem), *penalties)
            steps = seen + order.size
            yield Fit(total / steps if total.size else w.copy(), steps / problem.n)


@dataclass(frozen=True)
class SPAML1(_SPAM):
    """SPAM with an l1 penalty."""

    l1: float = 1e-4


@dataclass(frozen=True)
class SPAML2(_SPAM):
    """SPAM with an l2 penalty."""

    l2: float = 1e-4


@dataclass(frozen=True)
class SPAMNet(SPAML1, SPAML2):
    """SPAM with the elastic net."""
