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
        own = 1 if positive[i] else 0
        counts[own] += 1
        row_add(X, i, 1.0, sums[own])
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
    """SOLAM's saddle problem in an l1 ball, solved in stages within shrinking neighbourhoods."""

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
