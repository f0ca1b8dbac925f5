"""HSG-HT: Zhou, Yuan and Feng (2018), in the form that the SHT-AUC paper compares with."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparseauc.core.errors import InputError
from sparseauc.solvers.base import Fit, Solver, support_size
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import logistic_step
from sparseauc.solvers.stoiht import logistic_pass


@dataclass(frozen=True)
class HSGHT(Solver):
    """StoIHT's step on consecutive batches that grow through each pass."""

    budget = "passes"

    k: int | None = None
    step: float = 1.0
    passes: int = 15
    first_batch: int = 10  # τ
    growth: float = 1.033  # ζ

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.growth < 1:
            raise InputError(f"HSGHT: `growth` must be at least 1; got {self.growth}.")

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        k, eta = support_size(self.k, problem.d), logistic_step(self.step, problem)
        bounds = [0]
        while bounds[-1] < problem.n:
            size = int(self.first_batch * self.growth ** (len(bounds) - 1))
            bounds.append(min(bounds[-1] + size, problem.n))
        draw = rng.permutation(problem.n), np.array(bounds), np.arange(len(bounds) - 1)
        w, intercept = np.zeros(problem.d, np.float32), np.zeros(1)
        for done in range(1, self.passes + 1):
            logistic_pass(problem.rows, problem.positive, draw, w, intercept, eta, k)
            yield Fit(w.copy(), done)
