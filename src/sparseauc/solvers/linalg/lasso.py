"""Logistic regression on k of many sparse columns: an l1 path chooses them, and a ridge fits them.

The steps are those of glmnet (Friedman, Hastie and Tibshirani, 2010): coordinate descent on
Newton's quadratic model, over only the columns that can be non-zero.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import as_rows
from sparseauc.solvers.loops.sparse_columns import combine

_SHRINK = 0.75  # of the l1 penalty, from one point of the path to the next
_POINTS = 24  # so the last has a thousandth of the first's penalty
_L2_SHARE = 0.1  # beside the l1 penalty, so that of two alike columns both can enter
_SWEEPS = 3  # over the columns, for each of Newton's steps
_PATH_TOLERANCE = 1e-2  # a step's gain over the loss; the path only has to order the columns
_TOLERANCE = 1e-4
_MOST_STEPS = 50
_MOST_HALVINGS = 20


@kernel
def _loss(scores: NDArray, targets: NDArray, shares: NDArray, errors: NDArray) -> float:
    """Σ share·cross-entropy. `errors` gets each row's target less its probability."""
    loss = 0.0
    for i in range(scores.size):
        odds = math.exp(-abs(scores[i]))
        errors[i] = targets[i] - (1.0 if scores[i] > 0 else odds) / (1 + odds)
        softplus = (scores[i] if scores[i] > 0 else 0.0) + math.log(1 + odds)
        loss += shares[i] * (softplus - targets[i] * scores[i])
    return loss


@kernel
def _lengths(columns: tuple, active: NDArray, shares: NDArray) -> NDArray[np.float64]:
    """The root mean square of each of the `active` columns."""
    data, rows, starts = columns
    lengths = np.zeros(active.size)
    for at in range(active.size):
        for entry in range(starts[active[at]], starts[active[at] + 1]):
            lengths[at] += shares[rows[entry]] * data[entry] ** 2
        lengths[at] = math.sqrt(lengths[at])
    return lengths


@kernel
def _descend(
    columns: tuple,
    active: NDArray,
    l1: NDArray,
    l2: float,
    signs: NDArray,
    shares: NDArray,
    errors: NDArray,
    w: NDArray,
    shift: NDArray,
) -> None:
    """Sweep the intercept and the `active` columns, whose weights, l1 and signs are given.

    `w` is changed in place, and `shift` gets the change in each row's score.
    """
    data, rows, starts = columns
    curvature, gaps = np.empty(shift.size), np.empty(shift.size)  # gaps: to the model's minimum
    for i in range(shift.size):
        variance = max(abs(errors[i]) * (1 - abs(errors[i])), 1e-5)
        curvature[i] = shares[i] * variance
        shift[i] = gaps[i] = errors[i] / variance
    for _ in range(_SWEEPS):
        pull = total = 0.0
        for i in range(gaps.size):
            pull += curvature[i] * gaps[i]
            total += curvature[i]
        for i in range(gaps.size):
            gaps[i] -= pull / total
        for at in range(active.size):
            start, stop, slope, bend = starts[active[at]], starts[active[at] + 1], 0.0, 0.0
            for entry in range(start, stop):
                weighted = data[entry] * curvature[rows[entry]]
                slope += weighted * gaps[rows[entry]]
                bend += weighted * data[entry]
            free = slope + bend * w[at]
            new = 0.0
            if abs(free) > l1[at] and free * signs[at] >= 0:
                new = (free - l1[at] if free > 0 else free + l1[at]) / (bend + l2)
            change, w[at] = new - w[at], new
            if change != 0:
                for entry in range(start, stop):
                    gaps[rows[entry]] -= change * data[entry]
    for i in range(shift.size):
        shift[i] -= gaps[i]


class Point(NamedTuple):
    """A model on the path."""

    columns: NDArray[np.intp]
    weights: NDArray[np.float64]  # of those columns
    scores: NDArray[np.float64]  # the log-odds of the training rows
    penalty: float  # the l1 penalty at which the columns were chosen
    errors: NDArray[np.float64]  # the rows' labels less their probabilities
    loss: float  # without the penalty


class SparseLogistic:
    """One training set, for the mean logistic loss with a free intercept.

    Parameters
    ----------
    X : sparse matrix of shape (n_rows, n_columns)
        A CSC matrix is not copied.
    positive : ndarray of bool, shape (n_rows,)
    weights : ndarray of shape (n_rows,)
        A row of zero weight has no say in a model, but gets its score.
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
        self._columns, self._transposed = as_rows(self._by_column), self._by_column.T
        self._targets, self._shares = positive.astype(np.float64), weights / weights.sum()
        self._signs = np.zeros(X.shape[1]) if signs is None else signs.astype(np.float64)
        self._signed = np.flatnonzero(self._signs != 0)
        self._required = np.zeros(X.shape[1], bool) if required is None else required

    def _point(self, columns: NDArray, weights: NDArray, scores: NDArray, penalty: float) -> Point:
        errors = np.empty(scores.size)
        loss = _loss(scores, self._targets, self._shares, errors)
        return Point(columns, weights, scores, penalty, errors, loss)

    def _pulls(self, point: Point) -> NDArray[np.float64]:
        """How fast each column would lower the loss, moving in a direction that it may take."""
        slopes = self._transposed @ (self._shares * point.errors)
        slopes[self._signed] *= slopes[self._signed] * self._signs[self._signed] > 0
        return np.abs(slopes, out=slopes)

    def _minimised(self, point: Point, l1: float, l2: float, tolerance: float) -> Point:
        """The minimum of the loss + l1·‖w‖₁ + l2·‖w‖²/2 over the columns of `point`."""
        active = point.columns
        l1_of, signs = np.where(self._required[active], 0, l1), self._signs[active]

        def objective(at: Point) -> float:
            return at.loss + float(l1_of @ np.abs(at.weights) + l2 / 2 * (at.weights @ at.weights))

        value = objective(point)
        for _ in range(_MOST_STEPS):
            weights, shift = point.weights.copy(), np.empty(point.scores.size)
            _descend(
                self._columns, active, l1_of, l2, signs, self._shares, point.errors, weights, shift
            )
            for _ in range(_MOST_HALVINGS):
                trial = self._point(active, weights, point.scores + shift, point.penalty)
                if (gain := value - objective(trial)) >= 0:
                    break
                weights, shift = (point.weights + weights) / 2, shift / 2
            else:
                break
            point, value = trial, value - gain
            if gain <= tolerance * value:
                break
        return point

    def _largest(self, point: Point, pulls: NDArray, size: int) -> Point:
        """`point` on `size` columns: those that move the scores most, then the next to enter."""
        w = np.zeros(pulls.size)
        w[point.columns] = point.weights
        effects = np.abs(point.weights) * _lengths(self._columns, point.columns, self._shares)
        merits = pulls / (pulls.max() or 1) - 2  # below every column that is in use
        merits[point.columns[effects > 0]] = effects[effects > 0]
        merits[self._required] = np.inf
        merits = merits.astype(np.float32)  # so that rounding does not break ties
        best = np.flatnonzero(merits >= np.partition(merits, -size)[-size])
        chosen = best[np.argsort(-merits[best], kind="stable")[:size]]
        kept, w[chosen] = w[chosen], 0
        dropped, lost = point.columns[w[point.columns] != 0], np.empty(point.scores.size)
        combine(self._columns, dropped, w[dropped], lost)
        return self._point(chosen, kept, point.scores - lost, point.penalty)

    def path(self, sizes: Sequence[int], rough: bool = False) -> Iterator[Point]:
        """A model for each of the increasing `sizes`, with its most influential columns first.

        They come from the first point of the path that has as many. The points do not depend on
        `sizes`, except that a `rough` path skips those at which too few columns could enter.
        """
        rate = self._shares @ self._targets
        scores = np.full(self._targets.size, np.log(rate / (1 - rate)))
        point = self._point(np.zeros(0, np.intp), np.zeros(0), scores, np.inf)
        pulls = self._pulls(point)
        point = point._replace(penalty=pulls.max() + 1e-12)
        penalties = list(point.penalty * _SHRINK ** np.arange(_POINTS, 0, -1))
        for size in sizes:
            while np.count_nonzero(point.weights) < size and penalties:
                l1, used = penalties.pop(), point.weights != 0
                is_active = (pulls > l1) | self._required
                is_active[point.columns[used]] = True
                if rough and penalties and np.count_nonzero(is_active) < size:
                    continue
                active = np.flatnonzero(is_active)
                weights = np.zeros(active.size)
                weights[np.searchsorted(active, point.columns[used])] = point.weights[used]
                start = point._replace(columns=active, weights=weights, penalty=l1)
                point = self._minimised(start, l1, _L2_SHARE * l1, _PATH_TOLERANCE)
                pulls = self._pulls(point)
            yield self._largest(point, pulls, size)

    def refitted(self, point: Point, l2: float, rough: bool = False) -> Point:
        """The model of a point's columns under the penalty l2·‖w‖²/2 alone."""
        return self._minimised(point, 0.0, l2, _PATH_TOLERANCE if rough else _TOLERANCE)
