"""Holding any solver to a number of weights and a number of passes over the rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.problem import Problem


def is_linear(solver: type[Solver]) -> bool:
    """Whether a method's score is the product of a row and its weights."""
    return solver.scores is Solver.scores


def _largest(coef: NDArray, count: int) -> NDArray:
    kept = np.argsort(-np.abs(coef), kind="stable")[:count]
    result = np.zeros_like(coef)
    result[kept] = coef[kept]
    return result


@dataclass(frozen=True)
class Limited(Solver):
    """A solver that stops at its last output within `max_passes`, and keeps its largest weights."""

    solver: Solver
    max_weights: int | None = None
    max_passes: float | None = None

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        allowed = self.max_passes or math.inf
        for done, fit in enumerate(self.solver.iterate(problem, rng, parts)):
            if fit.epochs > allowed * (1 + 1e-3):  # a stage's length is rounded to whole rows
                if not done:
                    raise InputError(
                        f"{type(self.solver).__name__} reads the rows {fit.epochs:g} times before "
                        f"its first output, but `max_passes` is {allowed:g}."
                    )
                return
            is_too_large = np.count_nonzero(fit.coef) > (self.max_weights or math.inf)
            if self.max_weights and is_too_large and not fit.diverged:
                fit = replace(fit, coef=_largest(fit.coef, self.max_weights))
            yield fit

    def scores(self, fit: Fit, X: Matrix) -> NDArray[np.float64]:
        return self.solver.scores(fit, X)
