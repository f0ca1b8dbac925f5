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
    """Stochastic proximal AUC maximisation with an l1 penalty.

    The objective is::

        minimise  p(1 - p)·L(w) + l1·‖w‖₁

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. p is the share of positive rows. The class means are computed first,
    and each step then reads one row.

    Parameters
    ----------
    step : float, default=1.0
        The ξ of the step sizes ξ/√t. It is divided by the mean squared norm of the rows.
    passes : int, default=15
        The number of passes over the rows.
    output : {"last", "mean"}, default="last"
        Whether to return the last iterate, or the mean of all the iterates.
    l1 : float, default=1e-4
        The strength of the l1 penalty.

    References
    ----------
    Natole, Ying and Lyu, "Stochastic Proximal Algorithms for AUC Maximization", ICML 2018.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import SPAML1, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = SPAML1().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    l1: float = 1e-4


@dataclass(frozen=True)
class SPAML2(_SPAM):
    """Stochastic proximal AUC maximisation with an l2 penalty.

    The objective is::

        minimise  p(1 - p)·L(w) + (l2/2)·‖w‖²

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. p is the share of positive rows. The class means are computed first,
    and each step then reads one row.

    Parameters
    ----------
    step : float, default=1.0
        The ξ of the step sizes ξ/√t. It is divided by the mean squared norm of the rows.
    passes : int, default=15
        The number of passes over the rows.
    output : {"last", "mean"}, default="last"
        Whether to return the last iterate, or the mean of all the iterates.
    l2 : float, default=1e-4
        The strength of the l2 penalty.

    References
    ----------
    Natole, Ying and Lyu, "Stochastic Proximal Algorithms for AUC Maximization", ICML 2018.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import SPAML2, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = SPAML2().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    l2: float = 1e-4


@dataclass(frozen=True)
class SPAMNet(SPAML1, SPAML2):
    """Stochastic proximal AUC maximisation with the elastic-net penalty.

    The objective is::

        minimise  p(1 - p)·L(w) + (l2/2)·‖w‖² + l1·‖w‖₁

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. p is the share of positive rows. The class means are computed first,
    and each step then reads one row.

    Parameters
    ----------
    step : float, default=1.0
        The ξ of the step sizes ξ/√t. It is divided by the mean squared norm of the rows.
    passes : int, default=15
        The number of passes over the rows.
    output : {"last", "mean"}, default="last"
        Whether to return the last iterate, or the mean of all the iterates.
    l2 : float, default=1e-4
        The strength of the l2 penalty.
    l1 : float, default=1e-4
        The strength of the l1 penalty.

    References
    ----------
    Natole, Ying and Lyu, "Stochastic Proximal Algorithms for AUC Maximization", ICML 2018.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import SPAMNet, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = SPAMNet().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """
