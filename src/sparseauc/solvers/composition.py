"""Any problem of the CSHT paper's form (3), and the base of the methods that solve one."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.errors import InputError
from sparseauc.solvers.base import Fit, Solver
from sparseauc.solvers.problem import Problem

_BLOWN_UP = 1e3  # times the gradient's norm at the start


def _vector(name: str, value: ArrayLike, size: int, reason: str) -> NDArray[np.float64]:
    vector = np.array(value, np.float64)  # a copy: the function may reuse its buffer
    if vector.shape != (size,):
        raise InputError(
            f"Composition: `{name}` returned the shape {vector.shape}; it must be ({size},), "
            f"{reason}."
        )
    return vector


@dataclass(frozen=True)
class Composition:
    """Minimise f(w) = (1/n_outer) Σᵢ Fᵢ((1/n_inner) Σⱼ Gⱼ(w)), starting from w = 0.

    `rows` is an array of indices, which may repeat. Each function returns a vector.

    Parameters
    ----------
    size : int
        The length of w.
    n_inner, n_outer : int
        The numbers of functions Gⱼ and Fᵢ.
    inner : callable
        `inner(w, rows)` is the mean of Gⱼ(w) over `rows`.
    pullback : callable
        `pullback(w, rows, v)` is the mean of ∂Gⱼ(w)ᵀv.
    outer_gradient : callable
        `outer_gradient(g, rows)` is the mean of ∇Fᵢ(g).
    """

    size: int
    n_inner: int
    n_outer: int
    inner: Callable[[NDArray, NDArray], ArrayLike]
    pullback: Callable[[NDArray, NDArray, NDArray], ArrayLike]
    outer_gradient: Callable[[NDArray, NDArray], ArrayLike]

    def __post_init__(self) -> None:
        for name in ("size", "n_inner", "n_outer"):
            if not (isinstance(value := getattr(self, name), Integral) and int(value) >= 1):
                raise InputError(f"Composition: `{name}` must be an integer >= 1; got {value!r}.")
        for name in ("inner", "pullback", "outer_gradient"):
            if not callable(getattr(self, name)):
                raise InputError(f"Composition: `{name}` must be a function.")

    @property
    def n(self) -> int:
        """The length of a pass."""
        return max(self.n_inner, self.n_outer)

    @cached_property
    def _inner_size(self) -> int:
        shape = np.shape(self.inner(np.zeros(self.size), np.zeros(1, np.int64)))
        if len(shape) != 1:
            raise InputError(
                f"Composition: `inner` returned the shape {shape} for one row; it must be a "
                f"vector, the mean over `rows`."
            )
        return shape[0]

    def G(self, w: NDArray, rows: NDArray | None = None) -> NDArray:
        """`inner`, checked. By default over all rows, as are the next two."""
        value = self.inner(w, np.arange(self.n_inner) if rows is None else rows)
        return _vector("inner", value, self._inner_size, "as for one row: the mean over `rows`")

    def dG(self, w: NDArray, v: NDArray, rows: NDArray | None = None) -> NDArray:
        """`pullback`, checked."""
        value = self.pullback(w, np.arange(self.n_inner) if rows is None else rows, v)
        return _vector("pullback", value, self.size, "the shape of w")

    def dF(self, g: NDArray, rows: NDArray | None = None) -> NDArray:
        """`outer_gradient`, checked."""
        value = self.outer_gradient(g, np.arange(self.n_outer) if rows is None else rows)
        return _vector("outer_gradient", value, self._inner_size, "the shape of `inner`'s result")

    def gradient(self, w: NDArray) -> NDArray:
        """∇f(w)."""
        return self.dG(w, self.dF(self.G(w)))


def soft_threshold(w: NDArray, cut: float) -> NDArray:
    """The proximal map of cut·‖w‖₁."""
    return w - np.clip(w, -cut, cut)


@dataclass(frozen=True)
class CompositionalSolver(Solver):
    """A method written for any `Composition`, with a compiled twin, `iterate`, for AUC."""

    @abstractmethod
    def compose(self, problem: Composition, rng: np.random.Generator) -> Iterator[Fit]:
        """Yield the output after each pass or stage. `step` is the paper's η, unscaled."""

    def trace(self, problem: Problem | Composition, seed: int = 0, parts: int = 1) -> Iterator[Fit]:
        """On a `Composition`, divergence is an error, since no loss is at hand to show it."""
        if not isinstance(problem, Composition):
            yield from super().trace(problem, seed, parts)
            return
        slope = np.linalg.norm(problem.gradient(np.zeros(problem.size)))
        if not np.isfinite(slope):
            raise InputError("Composition: the gradient at w = 0 holds NaN or infinity.")
        fits, failed = self.compose(problem, np.random.default_rng(seed)), type(self).__name__
        while True:
            with np.errstate(all="ignore"):  # an overflow is reported below
                fit = next(fits, None)
            if fit is None:
                break
            if fit.diverged:
                raise InputError(f"{failed} diverged: the weights overflowed. Lower `step`.")
            yield (last := fit)
        if slope and not (end := np.linalg.norm(problem.gradient(last.coef))) <= _BLOWN_UP * slope:
            raise InputError(
                f"{failed} diverged: the gradient's norm grew from {slope:.2g} to {end:.2g}. "
                f"Lower `step`."
            )
