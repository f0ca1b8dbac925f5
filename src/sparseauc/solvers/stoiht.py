"""StoIHT: Nguyen, Needell and Woolf (2017), on the logistic loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows
from sparseauc.solvers.base import Fit, support_size
from sparseauc.solvers.blocks import BlockSolver
from sparseauc.solvers.loops.losses import logistic_block_step
from sparseauc.solvers.loops.projections import FIRST_CUT, keep_largest
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import logistic_step


@kernel
def logistic_pass(
    X: Rows, positive: NDArray, draw: tuple, w: NDArray, intercept: NDArray, eta: float, k: int
) -> None:
    """A thresholded step on each drawn block. The intercept does not count in k."""
    order, bounds, drawn = draw
    cut = FIRST_CUT
    for block in drawn:
        logistic_block_step(
            X, positive, order[bounds[block] : bounds[block + 1]], w, intercept, eta
        )
        cut = keep_largest(w, k, cut)


@dataclass(frozen=True)
class StoIHT(BlockSolver):
    """Block gradient steps with hard thresholding."""

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        k, eta = support_size(self.k, problem.d), logistic_step(self.step, problem)
        w, intercept = np.zeros(problem.d, np.float32), np.zeros(1)
        for done, draw in enumerate(self.draws(problem.n, rng), 1):
            logistic_pass(problem.rows, problem.positive, draw, w, intercept, eta, k)
            yield Fit(w.copy(), done)
