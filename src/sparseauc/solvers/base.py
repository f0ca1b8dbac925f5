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
from typing import TYPE_CHECKING, Any, ClassVar, Literal, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import MatrixLike
from sparseauc.core.errors import InputError
from sparseauc.solvers.problem import Problem, linear_scores

if TYPE_CHECKING:
    from sparseauc.solvers.composition import Composition

State = dict[str, NDArray]


@dataclass(frozen=True)
class Fit:
    """A solver's output after some amount of work.

    Parameters
    ----------
    coef : ndarray of shape (n_features,)
        The weights.
    epochs : float, default=0.0
        The number of rows visited so far, divided by the number of training rows.
    oracle_calls : int, default=0
        The number of evaluations of one inner or outer function, or of its gradient, as the CSHT
        paper counts them. Only compositional solvers report it.
    auxiliary : dict of str to ndarray, optional
        Any other arrays that `Solver.scores` needs, such as the trees of a boosted model.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import Fit
    >>> Fit(np.array([0.5, 0.0])).diverged, Fit(np.array([np.nan, 0.0])).diverged
    (False, True)
    """

    coef: NDArray
    epochs: float = 0.0
    oracle_calls: int = 0
    auxiliary: State = field(default_factory=dict)

    @property
    def diverged(self) -> bool:
        """Whether the weights overflowed, or are about to."""
        return not (np.abs(self.coef) < 1e15).all()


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
    """The base class of all methods.

    A subclass is a frozen dataclass whose fields are its hyperparameters, and it defines `iterate`.
    Fields are checked when a solver is made: an `int` must be at least 1 and a `float` at least 0.

    Attributes
    ----------
    positive : tuple of str
        The `float` fields that must be above 0. A subclass may override this class attribute.
    budget : str or None
        The field, such as "passes", that successive halving may lower to shorten a trial fit.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> from sparseauc.solvers import Fit, Problem, Solver
    >>> @dataclass(frozen=True)
    ... class MeanDifference(Solver):
    ...     def iterate(self, problem, rng, parts=1):
    ...         yield Fit(problem.class_means[1] - problem.class_means[0])
    >>> MeanDifference().fit(Problem(np.array([[1.0], [3.0]]), [0, 1])).coef.tolist()
    [2.0]
    """

    positive: ClassVar[tuple[str, ...]] = ("step", "radius", "cost")
    budget: ClassVar[str | None] = None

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
        """Run the method, and yield its output after each pass or stage.

        Subclasses define this. Users call `fit` or `trace`, which check the problem first.

        Parameters
        ----------
        problem : Problem
            The training rows and their labels.
        rng : numpy.random.Generator
            The only source of randomness that the method may use.
        parts : int, default=1
            The number of checkpoints in each pass, for methods that can give several. It never
            changes the result.

        Yields
        ------
        Fit
            The output so far. Later steps must not change its arrays.
        """

    def trace(
        self, problem: "Problem | Composition", seed: int = 0, parts: int = 1
    ) -> Iterator[Fit]:
        """Run the method, and yield its output after each pass or stage.

        Parameters
        ----------
        problem : Problem or Composition
            The problem to solve. Only `CSHT`, `ASCPG`, `VRSCPG` and `CSAGA` take a `Composition`.
        seed : int, default=0
            The seed of the method's random draws.
        parts : int, default=1
            The number of checkpoints in each pass, for methods that can give several. It never
            changes the result.

        Yields
        ------
        Fit
            The output so far. The first one that has diverged is the last.
        """
        if not isinstance(problem, Problem):
            raise InputError(
                f"{type(self).__name__} takes a Problem(X, y); got a {type(problem).__name__}. "
                f"CSHT, ASC-PG, VRSC-PG and C-SAGA also take a Composition."
            )
        problem.require_both_classes()
        name, fits = type(self).__name__, self.iterate(problem, np.random.default_rng(seed), parts)
        if isinstance(fits, Fit):
            raise InputError(f"{name}.iterate returns its Fit. It must `yield` it.")
        for fit in fits:
            if np.ndim(fit.coef) != 1:
                raise InputError(
                    f"{name}.iterate gives weights of shape {np.shape(fit.coef)}. They must be a "
                    f"vector, with one for each feature."
                )
            yield fit
            if fit.diverged:
                return

    def fit(self, problem: "Problem | Composition", seed: int = 0) -> Fit:
        """Run the method to its end.

        Parameters
        ----------
        problem : Problem or Composition
            The problem to solve. Only `CSHT`, `ASCPG`, `VRSCPG` and `CSAGA` take a `Composition`.
        seed : int, default=0
            The seed of the method's random draws.

        Returns
        -------
        Fit
            The final output. Check its `diverged` before using the weights.
        """
        return deque(self.trace(problem, seed), maxlen=1)[0]

    def scores(self, fit: Fit, X: MatrixLike) -> NDArray[np.float64]:
        """Score rows with a fitted model.

        Parameters
        ----------
        fit : Fit
            An output of this solver.
        X : ndarray or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Scores that are higher for likely positives. For a linear method they are X·coef.
        """
        return linear_scores(X, fit.coef)


def passes_in_parts(
    n: int, passes: int, parts: int, rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.int64], int]]:
    """Yield pieces of freshly shuffled passes, each with the number of rows before it."""
    seen = 0
    for _ in range(passes):
        shuffled = rng.permutation(n)
        for order in np.array_split(shuffled, min(parts, n)) if parts > 1 else [shuffled]:
            yield order, seen
            seen += order.size


@dataclass(frozen=True)
class StreamingSolver(Solver):
    """The base class of methods that can learn from chunks of rows as they arrive.

    Such a method needs no statistics of the whole training set. A subclass defines `start` and
    `update`, and the estimators then offer `partial_fit` with it.

    Parameters
    ----------
    passes : int, default=1
        The number of passes over the rows.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import OPAUC, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> chunks = [Problem(rows, rows[:, 1] > 1) for rows in np.split(X, 2)]
    >>> solver = OPAUC()
    >>> state = solver.start(chunks[0], seed=0)
    >>> for chunk in chunks:
    ...     solver.update(state, chunk, np.arange(chunk.n))
    >>> int(solver.weights(state).argmax())
    1
    """

    budget = "passes"
    passes: int = 1

    @abstractmethod
    def start(self, problem: Problem, seed: int) -> State:
        """Make the state of a model that has seen no rows.

        Parameters
        ----------
        problem : Problem
            The first chunk. Only its number of features and the scale of its rows are used.
        seed : int
            The seed of the method's random draws.

        Returns
        -------
        dict of str to ndarray
            The state, as plain arrays that a model file can hold.
        """

    @abstractmethod
    def update(self, state: State, problem: Problem, order: NDArray[np.int64]) -> None:
        """Learn from one chunk, changing `state` in place.

        Parameters
        ----------
        state : dict of str to ndarray
            The state that `start` made.
        problem : Problem
            The chunk. Its rows may all be of one class.
        order : ndarray of int64
            The indices of the rows to visit, in order.
        """

    def weights(self, state: State) -> NDArray:
        """Read the current weights from a state.

        Parameters
        ----------
        state : dict of str to ndarray
            The state that `start` made.

        Returns
        -------
        ndarray of shape (n_features,)
            A copy, which later updates do not change.
        """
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
