"""The interface of every method. A solver is a frozen dataclass of its hyperparameters."""

import math
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from inspect import get_annotations
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.solvers.problem import Problem, linear_scores

State = dict[str, NDArray]


@dataclass(frozen=True)
class Fit:
    """A solver's output after some amount of work."""

    coef: NDArray
    epochs: float = 0.0  # rows visited, over n
    oracle_calls: int = 0  # as the CSHT paper counts them; compositional solvers only
    auxiliary: State = field(default_factory=dict)  # whatever else `Solver.scores` needs

    @property
    def diverged(self) -> bool:
        """Whether the weights overflowed, or are about to."""
        return not bool(np.all(np.abs(self.coef) < 1e15))


@cache
def _field_type(solver: type, name: str) -> Any:
    """A field's type, which `from __future__ import annotations` leaves as text."""
    owner = next(cls for cls in solver.__mro__ if name in get_annotations(cls))
    written = get_annotations(owner)[name]
    with suppress(NameError, KeyError):  # a name that only a type checker imports
        if isinstance(written, str):
            return eval(written, vars(sys.modules[owner.__module__]))
    return written


@dataclass(frozen=True)
class Solver(ABC):
    """Base of all methods. Numeric fields must be >= 0; integers and `positive` ones > 0."""

    positive: ClassVar[tuple[str, ...]] = ("step", "radius", "cost")
    budget: ClassVar[str | None] = None  # the field that successive halving shortens

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, wanted = getattr(self, spec.name), None
            kind = _field_type(type(self), spec.name)
            if get_origin(kind) is Literal and value not in get_args(kind):
                wanted = f"one of {get_args(kind)}"
            elif kind is bool and not isinstance(value, bool | np.bool_):
                wanted = "true or false"
            elif kind is int or (kind == int | None and value is not None):
                if not (isinstance(value, Integral) and int(value) >= 1):
                    wanted = "an integer >= 1"
            elif kind is float or (kind == float | None and value is not None):
                strict = spec.name in self.positive
                number = float(value) if isinstance(value, Real) else math.nan
                if not (number > 0 if strict else number >= 0):
                    wanted = "a number > 0" if strict else "a number >= 0"
            if wanted:
                name = type(self).__name__
                raise InputError(f"{name}: `{spec.name}` must be {wanted}; got {value!r}.")

    @abstractmethod
    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        """Yield the output after each pass or stage; online methods do so `parts` times a pass.

        `parts` never changes the result. A yielded `Fit` owns its arrays.
        """

    def trace(self, problem: Problem, seed: int = 0, parts: int = 1) -> Iterator[Fit]:
        """`iterate`, checked and seeded, stopping at the first diverged output."""
        if not isinstance(problem, Problem):
            raise InputError(
                f"{type(self).__name__} takes a Problem(X, y); got a {type(problem).__name__}. "
                f"CSHT, ASC-PG, VRSC-PG and C-SAGA also take a Composition."
            )
        problem.require_both_classes()
        for fit in self.iterate(problem, np.random.default_rng(seed), parts):
            yield fit
            if fit.diverged:
                return

    def fit(self, problem: Any, seed: int = 0) -> Fit:
        """Run to the end. Check `Fit.diverged` before using the result."""
        return deque(self.trace(problem, seed), maxlen=1)[0]

    def scores(self, fit: Fit, X: Matrix) -> NDArray[np.float64]:
        """Scores of new rows: X·coef, unless `fit.auxiliary` holds more of the model."""
        return linear_scores(X, fit.coef)


def passes_in_parts(
    n: int, passes: int, parts: int, rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.int64], int]]:
    """Yield pieces of freshly shuffled passes, each with the number of rows before it."""
    seen = 0
    for _ in range(passes):
        for order in np.array_split(rng.permutation(n), min(parts, n)):
            yield order, seen
            seen += order.size


@dataclass(frozen=True)
class StreamingSolver(Solver):
    """A method that needs no statistics in advance, and so can learn from chunks as they come."""

    budget = "passes"
    passes: int = 1

    @abstractmethod
    def start(self, problem: Problem, seed: int) -> State:
        """The initial state, as plain arrays. Only the width and row scale of `problem` count."""

    @abstractmethod
    def update(self, state: State, problem: Problem, order: NDArray[np.int64]) -> None:
        """Learn from the rows `order` of `problem`, which may all be of one class."""

    def weights(self, state: State) -> NDArray:
        """The model that `state` stands for."""
        return state["w"].copy()

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        state = self.start(problem, int(rng.integers(2**31)))
        for order, seen in passes_in_parts(problem.n, self.passes, parts, rng):
            self.update(state, problem, order)
            yield Fit(self.weights(state), (seen + order.size) / problem.n)


def support_size(k: int | None, d: int) -> int:
    """The number of weights to keep: `k`, or a quarter of them as in the CSHT paper."""
    if k is not None and k > d:
        raise InputError(f"k = {k} exceeds the number of features, D = {d}.")
    return max(1, d // 4) if k is None else int(k)
