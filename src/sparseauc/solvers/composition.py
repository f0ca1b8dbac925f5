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
    """A problem whose objective is a mean of functions of another mean.

    The objective is the CSHT paper's equation (3)::

        f(w) = (1/n_outer) Σᵢ Fᵢ((1/n_inner) Σⱼ Gⱼ(w))

    `CSHT`, `ASCPG`, `VRSCPG` and `CSAGA` minimise it. Each function below takes `rows`, an array
    of indices that may repeat, and all but `outer` return a vector.

    Parameters
    ----------
    size : int
        The length of w.
    n_inner : int
        The number of inner functions Gⱼ.
    n_outer : int
        The number of outer functions Fᵢ.
    inner : callable
        `inner(w, rows)` is the mean of Gⱼ(w) over `rows`.
    pullback : callable
        `pullback(w, rows, v)` is the mean of ∂Gⱼ(w)ᵀv.
    outer_gradient : callable
        `outer_gradient(g, rows)` is the mean of ∇Fᵢ(g).
    outer : callable, optional
        `outer(g, rows)` is the mean of Fᵢ(g), a number. Only `objective` needs it.
    start : array-like of shape (size,), optional
        The first w. By default it is zero.

    Examples
    --------
    Find the point with one nonzero entry that is nearest to the mean of some targets:

    >>> import numpy as np
    >>> from sparseauc.solvers import CSHT, Composition
    >>> targets = np.array([[0.0, 2.0], [1.0, 4.0]])
    >>> problem = Composition(
    ...     size=2,
    ...     n_inner=2,
    ...     n_outer=1,
    ...     inner=lambda w, rows: w - targets[rows].mean(axis=0),
    ...     pullback=lambda w, rows, v: v,
    ...     outer_gradient=lambda g, rows: 2 * g,
    ... )
    >>> CSHT(k=1, output="last").fit(problem).coef.round(2).tolist()
    [0.0, 3.0]
    """

    size: int
    n_inner: int
    n_outer: int
    inner: Callable[[NDArray, NDArray], ArrayLike]
    pullback: Callable[[NDArray, NDArray, NDArray], ArrayLike]
    outer_gradient: Callable[[NDArray, NDArray], ArrayLike]
    outer: Callable[[NDArray, NDArray], float] | None = None
    start: ArrayLike | None = None

    def __post_init__(self) -> None:
        for name in ("size", "n_inner", "n_outer"):
            if not (isinstance(value := getattr(self, name), Integral) and int(value) >= 1):
                raise InputError(f"Composition: `{name}` must be an integer >= 1; got {value!r}.")
        for name in ("inner", "pullback", "outer_gradient"):
            if not callable(getattr(self, name)):
                raise InputError(f"Composition: `{name}` must be a function.")
        if self.outer is not None and not callable(self.outer):
            raise InputError("Composition: `outer` must be a function.")
        first = self.first_point()
        if first.shape != (self.size,) or not np.isfinite(first).all():
            raise InputError(f"Composition: `start` must hold {self.size} finite numbers.")

    def first_point(self) -> NDArray[np.float64]:
        """Make the point at which a solver starts.

        Returns
        -------
        ndarray of shape (size,)
            A copy of `start`, or zeros.
        """
        return np.zeros(self.size) if self.start is None else np.array(self.start, np.float64)

    @property
    def n(self) -> int:
        """The number of steps in a pass: the greater of `n_inner` and `n_outer`."""
        return max(self.n_inner, self.n_outer)

    @cached_property
    def _inner_size(self) -> int:
        shape = np.shape(self.inner(self.first_point(), np.zeros(1, np.int64)))
        if len(shape) != 1:
            raise InputError(
                f"Composition: `inner` returned the shape {shape} for one row; it must be a "
                f"vector, the mean over `rows`."
            )
        return shape[0]

    def G(self, w: NDArray, rows: NDArray | None = None) -> NDArray:
        """Call `inner`, and check the shape of its result.

        Parameters
        ----------
        w : ndarray of shape (size,)
            The point at which to evaluate.
        rows : ndarray of int, optional
            The indices of the terms to average. By default all of them.

        Returns
        -------
        ndarray
            The mean of Gⱼ(w) over `rows`.
        """
        value = self.inner(w, np.arange(self.n_inner) if rows is None else rows)
        return _vector("inner", value, self._inner_size, "as for one row: the mean over `rows`")

    def dG(self, w: NDArray, v: NDArray, rows: NDArray | None = None) -> NDArray:
        """Call `pullback`, and check the shape of its result.

        Parameters
        ----------
        w : ndarray of shape (size,)
            The point at which to evaluate.
        v : ndarray
            A vector of the shape that `inner` returns.
        rows : ndarray of int, optional
            The indices of the terms to average. By default all of them.

        Returns
        -------
        ndarray of shape (size,)
            The mean of ∂Gⱼ(w)ᵀv over `rows`.
        """
        value = self.pullback(w, np.arange(self.n_inner) if rows is None else rows, v)
        return _vector("pullback", value, self.size, "the shape of w")

    def dF(self, g: NDArray, rows: NDArray | None = None) -> NDArray:
        """Call `outer_gradient`, and check the shape of its result.

        Parameters
        ----------
        g : ndarray
            A vector of the shape that `inner` returns.
        rows : ndarray of int, optional
            The indices of the terms to average. By default all of them.

        Returns
        -------
        ndarray
            The mean of ∇Fᵢ(g) over `rows`.
        """
        value = self.outer_gradient(g, np.arange(self.n_outer) if rows is None else rows)
        return _vector("outer_gradient", value, self._inner_size, "the shape of `inner`'s result")

    def objective(self, w: ArrayLike) -> float:
        """Compute the objective, by which fits can be compared. It needs `outer`.

        Parameters
        ----------
        w : array-like of shape (size,)
            The point at which to evaluate.

        Returns
        -------
        float
            The value f(w).
        """
        if self.outer is None:
            raise InputError("Composition: `objective` needs the function `outer`.")
        return float(self.outer(self.G(np.asarray(w, np.float64)), np.arange(self.n_outer)))

    def gradient(self, w: NDArray) -> NDArray:
        """Compute the exact gradient of the objective.

        Parameters
        ----------
        w : ndarray of shape (size,)
            The point at which to evaluate.

        Returns
        -------
        ndarray of shape (size,)
            The gradient ∇f(w).
        """
        return self.dG(w, self.dF(self.G(w)))


def soft_threshold(w: NDArray, cut: float) -> NDArray:
    """The proximal map of cut·‖w‖₁."""
    return w - np.clip(w, -cut, cut)


@dataclass(frozen=True)
class CompositionalSolver(Solver):
    """A method written for any `Composition`, with a compiled twin, `iterate`, for AUC."""

    @abstractmethod
    def compose(self, problem: Composition, rng: np.random.Generator) -> Iterator[Fit]:
        """Run the method on a `Composition`, and yield its output after each pass or stage.

        The field `step` is then the paper's η, unscaled. Users call `fit` or `trace`.

        Parameters
        ----------
        problem : Composition
            The problem to solve.
        rng : numpy.random.Generator
            The only source of randomness that the method may use.

        Yields
        ------
        Fit
            The output so far.
        """

    def trace(self, problem: Problem | Composition, seed: int = 0, parts: int = 1) -> Iterator[Fit]:
        """Run the method, and yield its output after each pass or stage.

        Parameters
        ----------
        problem : Problem or Composition
            The problem to solve.
        seed : int, default=0
            The seed of the method's random draws.
        parts : int, default=1
            The number of checkpoints in each pass, for methods that can give several. It never
            changes the result.

        Yields
        ------
        Fit
            The output so far.

        Raises
        ------
        InputError
            If the method diverges on a `Composition`, which has no loss that would show it.
        """
        if not isinstance(problem, Composition):
            yield from super().trace(problem, seed, parts)
            return
        slope = np.linalg.norm(problem.gradient(problem.first_point()))
        if not np.isfinite(slope):
            raise InputError("Composition: the gradient at the start holds NaN or infinity.")
        fits, method = self.compose(problem, np.random.default_rng(seed)), type(self).__name__
        while True:
            with np.errstate(all="ignore"):  # an overflow is reported below
                fit = next(fits, None)
            if fit is None:
                break
            if fit.diverged:
                raise InputError(f"{method} diverged: the weights overflowed. Lower `step`.")
            yield (last := fit)
        if slope and not (end := np.linalg.norm(problem.gradient(last.coef))) <= _BLOWN_UP * slope:
            raise InputError(
                f"{method} diverged: the gradient's norm grew from {slope:.2g} to {end:.2g}. "
                f"Lower `step`."
            )
