"""FSAUC: Liu, Zhang, Chen, Wang and Yang (2018), in the form that the SHT-AUC paper runs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.loops.losses import saddle_gradients
from sparseauc.solvers.loops.projections import add, clip, clip_l1_norm, clip_norm
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import row_step


@kernel
def _stage(
    X: Rows,
    positive: NDArray,
    stream: NDArray,
    counts: NDArray,
    sums: NDArray,
    centre: NDArray,
    alpha_centre: float,
    eta: float,
    radius: float,
    rho: float,
    width: float,
) -> NDArray:
    """The mean of v = (w, a, b) over a stage that stays within `rho` of `centre`."""
    v, alpha, total = centre.copy(), alpha_centre, np.zeros(centre.size)
    w = v[:-2]
    for i in stream:
        label = 1 if positive[i] else 0
        counts[label] += 1
        row_add(X, i, 1.0, sums[label])
        p = counts[1] / (counts[0] + counts[1])
        slope, g_a, g_b, g_alpha = saddle_gradients(
            row_dot(X, i, w), positive[i], p, v[-2], v[-1], alpha
        )
        row_add(X, i, -eta / 2 * slope, w)
        clip_l1_norm(w, radius)
        v[-2], v[-1] = clip(v[-2] - eta / 2 * g_a, radius), clip(v[-1] - eta / 2 * g_b, radius)
        add(-1.0, centre, v)
        clip_norm(v, rho)
        add(1.0, centre, v)
        alpha = clip(alpha + eta / 2 * g_alpha, 2 * radius)
        alpha = alpha_centre + clip(alpha - alpha_centre, width)
        add(1.0, v, total)
    return (total / stream.size).astype(np.float32)


@dataclass(frozen=True)
class FSAUC(Solver):
    """Fast stochastic AUC maximisation, in stages that search shrinking neighbourhoods.

    The objective, in the saddle-point form of `SOLAM`, is::

        minimise  p(1 - p)·L(w)   subject to  ‖w‖₁ ≤ radius

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. p is the share of positive rows. This is the form of the method that
    the SHT-AUC paper compares with. Its output is a mean of iterates, and so is not sparse.

    Parameters
    ----------
    step : float, default=0.1
        The step size of the first stage. It is divided by the mean squared norm of the rows.
    radius : float, default=10.0
        The bound R on the l1 norm of the weights.
    passes : int, default=15
        The number of passes over the rows.

    References
    ----------
    Liu, Zhang, Chen, Wang and Yang, "Fast Stochastic AUC Maximization with O(1/n)-Convergence
    Rate", ICML 2018.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import FSAUC, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = FSAUC().fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the two largest weights
    [1, 4]
    """

    budget = "passes"

    step: float = 0.1
    radius: float = 10.0
    passes: int = 15

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        order, steps = rng.permutation(problem.n), self.passes * problem.n
        stages = max(1, int(0.5 * np.log2(2 * steps / np.log2(steps))) - 1)
        length, radius, eta = steps // stages, float(self.radius), row_step(self.step, problem)
        rho = 2 * np.sqrt(3) * radius
        width, beta, confidence = 2 * np.sqrt(2) * rho, 9.0, np.log(12 / 0.1)
        c = 2 + np.sqrt(2 * confidence)
        counts, sums = np.zeros(2), np.zeros((2, problem.d))
        v, alpha = np.zeros(problem.d + 2, np.float32), 0.0
        for stage in range(stages):
            stream = order[np.arange(stage * length, (stage + 1) * length) % problem.n]
            v = _stage(
                problem.rows,
                problem.positive,
                stream,
                counts,
                sums,
                v,
                alpha,
                eta,
                radius,
                rho,
                width,
            )
            yield Fit(v[:-2].copy(), (stage + 1) * length / problem.n)
            means = sums / np.maximum(counts, 1)[:, None]
            alpha, rho = float(v[:-2] @ (means[0] - means[1])), rho / 2
            rare = counts.min() / counts.sum() * length - np.sqrt(2 * length * confidence)
            width = next_beta = 1e7
            if rare > 0:
                width = 2 * np.sqrt(2) * rho + 12 * np.sqrt(2) * c * radius / np.sqrt(rare)
                next_beta = 9 + 288 * c**2 * length / rare
            eta, beta = eta * min(1, 0.5 * np.sqrt(next_beta / beta)), next_beta
