"""Logistic regression on k of many sparse columns: an l1 path chooses them, and a ridge fits them.

The steps are those of glmnet (Friedman, Hastie and Tibshirani, 2010): coordinate descent on
Newton's quadratic model, over only the columns that can be non-zero.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from sparseauc.core.arrays import Matrix
from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import as_rows
from sparseauc.solvers.linalg.newton import log_loss

_SHRINK = 0.75  # of the l1 penalty, from one point of the path to the next
_POINTS = 24  # so the last has a thousandth of the first's penalty
_L2_SHARE = 0.1  # beside the l1 penalty, so that of two alike columns both can enter
_SWEEPS = 3  # over the columns, for each of Newton's steps
_PATH_TOLERANCE = 1e-2  # a step's gain over the loss; the path only has to order the columns
_TOLERANCE = 1e-4
_MOST_STEPS = 50


@kernel
def _descend(
    columns: tuple,
    active: NDArray,
    l1: NDArray,
    l2: float,
    signs: NDArray,
    curvature: NDArray,
    errors: NDArray,
    w: NDArray,
) -> None:
    """Sweep the intercept and the `active` columns, whose weights, l1 and signs are given.

    `errors` holds minus the model's gradient in each row's score, and follows the changes of `w`.
    """
    data, rows, starts = columns
    for _ in range(_SWEEPS):
        pull = total = 0.0
        for i in range(errors.size):
            pull += errors[i]
            total += curvature[i]
        for i in range(errors.size):
            errors[i] -= pull / total * curvature[i]
        for at in range(active.size):
            start, stop, slope, bend = starts[active[at]], starts[active[at] + 1], 0.0, 0.0
            for entry in range(start, stop):
                slope += data[entry] * errors[rows[entry]]
                bend += data[entry] * data[entry] * curvature[rows[entry]]
            free = slope + bend * w[at]
            new = 0.0
            if abs(free) > l1[at] and free * signs[at] >= 0:
                new = (free - l1[at] if free > 0 else free + l1[at]) / (bend + l2)
            change, w[at] = new - w[at], new
            if change != 0:
                for entry in range(start, stop):
                    errors[rows[entry]] -= change * data[entry] * curvature[rows[entry]]


class Point(NamedTuple):
    """A model on the path."""

    columns: NDArray[np.intp]
    weights: NDArray[np.float64]  # of those columns
    scores: NDArray[np.float64]  # the log-odds of the training rows
    penalty: float  # the l1 penalty at which the columns were chosen


class SparseLogistic:
    """One training set, for the mean logistic loss with a free intercept.

    Parameters
    ----------
    X : sparse matrix of shape (n_rows, n_columns)
    positive : ndarray of bool, shape (n_rows,)
    weights : ndarray of shape (n_rows,)
    signs : ndarray of shape (n_columns,), optional
        1 for a weight that must not be negative, -1 for one that must not be positive, else 0.
    required : ndarray of bool, shape (n_columns,), optional
        Columns that are chosen first.
    """

    def __init__(
        self,
        X: Matrix,
        positive: NDArray[np.bool_],
        weights: NDArray[np.float64],
        signs: NDArray | None = None,
        required: NDArray[np.bool_] | None = None,
    ) -> None:
        self._by_column = X.tocsc()
        self._columns, self._transposed = as_rows(self._by_column), X.T
        self._targets, self._shares = positive.astype(np.float64), weights / weights.sum()
        self._signs = np.zeros(X.shape[1]) if signs is None else signs.astype(np.float64)
        self._required = np.zeros(X.shape[1], bool) if required is None else required

    def _pulls(self, scores: NDArray) -> NDArray[np.float64]:
        """How fast each column would lower the loss, moving in a direction that it may take."""
        slopes = self._transposed @ (self._shares * (self._targets - expit(scores)))
        return np.where(slopes * self._signs < 0, 0, np.abs(slopes))

    def _minimised(self, start: Point, l1: float, l2: float, tolerance: float) -> Point:
        """The minimum of the loss + l1·‖w‖₁ + l2·‖w‖²/2 over the columns of `start`."""
        active, w, scores, _ = start
        l1_of, signs = np.where(self._required[active], 0, l1), self._signs[active]

        def objective(w: NDArray, scores: NDArray) -> float:
            penalty = l1_of @ np.abs(w) + l2 / 2 * (w @ w)
            return log_loss(scores, self._targets, self._shares) + float(penalty)

        loss = objective(w, scores)
        for _ in range(_MOST_STEPS):
            risks = expit(scores)
            curvature = self._shares * np.maximum(risks * (1 - risks), 1e-5)
            errors = self._shares * (self._targets - risks)
            left, new = errors.copy(), w.copy()
            _descend(self._columns, active, l1_of, l2, signs, curvature, left, new)
            step, shift = new - w, (errors - left) / curvature
            for length in 0.5 ** np.arange(20):
                trial = w + length * step, scores + length * shift
                if (gain := loss - objective(*trial)) >= 0:
                    break
            else:
                break
            (w, scores), loss = trial, loss - gain
            if gain <= tolerance * loss:
                break
        return Point(active, w, scores, start.penalty)

    def _largest(self, point: Point, pulls: NDArray, size: int) -> Point:
        """`point` on `size` columns: those that move the scores most, then the next to enter."""
        w = np.zeros(pulls.size)
        w[point.columns] = point.weights
        used = self._by_column[:, point.columns]
        effects = np.abs(point.weights) * np.sqrt(used.power(2).T @ self._shares)
        merits = pulls / (pulls.max() or 1) - 2  # below every column that is in use
        merits[point.columns[effects > 0]] = effects[effects > 0]
        merits[self._required] = np.inf
        merits = merits.astype(np.float32)  # so that rounding does not break ties
        best = np.flatnonzero(merits >= np.partition(merits, -size)[-size])
        chosen = best[np.argsort(-merits[best], kind="stable")[:size]]
        dropped = used @ np.where(np.isin(point.columns, chosen), 0, point.weights)
        return Point(chosen, w[chosen], point.scores - dropped, point.penalty)

    def path(self, sizes: Sequence[int]) -> Iterator[Point]:
        """A model for each of the increasing `sizes`, with its most influential columns first.

        They come from the first point of the path that has as many. The points do not depend on
        `sizes`.
        """
        rate = self._shares @ self._targets
        scores = np.full(self._targets.size, np.log(rate / (1 - rate)))
        pulls, w = self._pulls(scores), np.zeros(self._signs.size)
        point, points = Point(np.zeros(0, np.intp), np.zeros(0), scores, pulls.max() + 1e-12), 0
        for size in sizes:
            while np.count_nonzero(point.weights) < size and points < _POINTS:
                l1, points = _SHRINK * point.penalty, points + 1
                active = np.flatnonzero((pulls > l1) | (w != 0) | self._required)
                start = Point(active, w[active], point.scores, l1)
                point = self._minimised(start, l1, _L2_SHARE * l1, _PATH_TOLERANCE)
                w[active], pulls = point.weights, self._pulls(point.scores)
            yield self._largest(point, pulls, size)

    def refitted(self, point: Point, l2: float) -> NDArray[np.float64]:
        """The weights of a point's columns under the penalty l2·‖w‖²/2 alone."""
        return self._minimised(point, 0.0, l2, _TOLERANCE).weights
