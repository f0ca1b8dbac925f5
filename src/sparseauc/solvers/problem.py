"""A training set in the form that the solvers take, with its statistics computed once."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Matrix, MatrixLike
from sparseauc.core.errors import InputError
from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, as_rows, row_add, row_dot


@kernel
def _class_sums(X: Rows, positive: NDArray, sums: NDArray) -> None:
    for i in range(positive.size):
        row_add(X, i, 1.0, sums[1 if positive[i] else 0])


@kernel
def _dense_sums(X: NDArray, positive: NDArray, sums: NDArray) -> float:
    """The class sums and the sum of squares in one reading, 64 rows at a time in float32."""
    squares, partial = 0.0, np.zeros(sums.shape, np.float32)
    for start in range(0, positive.size, 64):
        for i in range(start, min(start + 64, positive.size)):
            squares += row_dot(X, i, X[i])
            row_add(X, i, 1.0, partial[1 if positive[i] else 0])
        for label in range(2):
            for j in range(sums.shape[1]):
                sums[label, j] += partial[label, j]
                partial[label, j] = 0
    return squares


@kernel
def _sum_of_squares(values: NDArray) -> float:
    total = 0.0
    for j in range(values.size):
        total += np.float64(values[j]) ** 2
    return total


@kernel
def _scores(X: Rows, coef: NDArray, out: NDArray) -> None:
    for i in range(out.size):
        out[i] = row_dot(X, i, coef)


def as_matrix(X: Matrix) -> Any:
    """`X` as a C-contiguous float32 array or a canonical float32 CSR matrix, copied if need be."""
    if not hasattr(X, "tocsr"):
        return np.ascontiguousarray(X, dtype=np.float32)
    X = X.tocsr().astype(np.float32, copy=False)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def linear_scores(X: Matrix, coef: NDArray) -> NDArray[np.float64]:
    """X·coef. Equal rows get equal scores wherever they lie, which BLAS does not promise."""
    X = as_matrix(X)
    if X.shape[1] != coef.size:
        raise InputError(f"X has {X.shape[1]} columns, but the model has {coef.size} weights.")
    out = np.empty(X.shape[0])
    _scores(as_rows(X), np.array(coef, np.float32), out)
    return out


class Problem:
    """Training rows and labels, in the form that the solvers take.

    In every array that is indexed by class, 0 is the negative class and 1 the positive.

    Parameters
    ----------
    X : ndarray or sparse matrix of shape (n_samples, n_features)
        Finite numbers. They are converted to float32, and the given matrix is never changed.
    y : array-like of shape (n_samples,)
        The labels. A row is positive where `y > 0`.

    Attributes
    ----------
    X : ndarray or CSR matrix of shape (n, d)
        The rows, as float32.
    positive : ndarray of bool, of shape (n,)
        A mask of the positive rows.
    n, d : int
        The numbers of rows and of features.
    p : float
        The share of positive rows.
    mean_square_norm : float
        The mean squared l2 norm of the rows, by which most solvers divide their step size.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import Problem
    >>> problem = Problem(np.array([[0.0], [2.0], [4.0], [9.0]]), [0, 0, 0, 1])
    >>> problem.p, problem.class_means.tolist()
    (0.25, [[2.0], [9.0]])
    """

    def __init__(self, X: MatrixLike, y: ArrayLike) -> None:
        self.X = as_matrix(X)
        self.positive: NDArray[np.bool_] = np.asarray(y) > 0
        if self.X.ndim != 2 or self.positive.shape != self.X.shape[:1] or 0 in self.X.shape:
            raise InputError(
                f"X must be a matrix with a row per label; got {self.X.shape} "
                f"for {self.positive.shape} labels."
            )
        self.n, self.d = self.X.shape
        self.is_sparse = not isinstance(self.X, np.ndarray)
        self.rows: Rows = as_rows(self.X)
        self.p = float(self.positive.mean())
        self._sums = np.zeros((2, 0 if self.is_sparse else self.d))
        if self.is_sparse:
            squares = _sum_of_squares(self.rows[0])
        else:
            squares = _dense_sums(self.rows, self.positive, self._sums)
        if not np.isfinite(squares):
            raise InputError("X contains NaN, infinity or a value too large for float32.")
        self.mean_square_norm: float = squares / self.n or 1.0

    @property
    def stored(self) -> tuple[Rows, float]:
        """The rows as they lie in memory, and the factor that turns them into features."""
        return self.rows, 1.0

    def take(self, chosen: NDArray) -> "Problem":
        """Make a problem from some of the rows.

        Parameters
        ----------
        chosen : ndarray of int or bool
            The indices of the rows, or a mask of them.

        Returns
        -------
        Problem
            The chosen rows and their labels.
        """
        return Problem(self.X[chosen], self.positive[chosen])

    def require_both_classes(self) -> None:
        """Raise `InputError` if the labels hold only one class, for which AUC is undefined."""
        if self.p in (0.0, 1.0):
            raise InputError("the labels hold one class; AUC needs positives and negatives.")

    @cached_property
    def class_means(self) -> NDArray[np.float32]:
        """The mean row of each class, in an array of shape (2, d)."""
        sums = self._sums
        if self.is_sparse:  # only on demand: FTRL-AUC must not pay for empty columns
            sums = np.zeros((2, self.d))
            _class_sums(self.rows, self.positive, sums)
        return (sums / np.bincount(self.positive, minlength=2)[:, None]).astype(np.float32)

    @property
    def class_weights(self) -> NDArray[np.float64]:
        """The weights 1/(1 - p) and 1/p, which give the two classes equal total weight."""
        return np.array([1 / (1 - self.p), 1 / self.p])


class RoundedProblem(Problem):
    """Dense features held as 8-bit multiples of `unit`, in a quarter of the memory.

    A solver that reads `stored` works on them as they are. `X` and `rows` are float32, as in any
    `Problem`, and are made on first use.
    """

    def __init__(self, multiples: NDArray[np.int8], unit: float, y: ArrayLike) -> None:
        self._multiples, self._unit = as_rows(multiples), unit
        self.positive = np.asarray(y) > 0
        self.n, self.d = multiples.shape
        self.is_sparse, self.p = False, float(self.positive.mean())
        sums = np.zeros((2, self.d))
        squares = _dense_sums(self._multiples, self.positive, sums)
        self._sums, self.mean_square_norm = sums * unit, squares * unit**2 / self.n or 1.0

    @cached_property
    def X(self) -> NDArray[np.float32]:
        """The features."""
        return self._multiples * np.float32(self._unit)

    @cached_property
    def rows(self) -> Rows:
        """The kernels' view of `X`."""
        return as_rows(self.X)

    @property
    def stored(self) -> tuple[Rows, float]:
        return self._multiples, self._unit

    def take(self, chosen: NDArray) -> "RoundedProblem":
        return RoundedProblem(self._multiples[chosen], self._unit, self.positive[chosen])


def spread(X: Matrix) -> float:
    """Root mean squared distance of the rows from their mean: the unit of `bandwidth`."""
    if isinstance(X, np.ndarray):
        variance = X.var(axis=0, dtype=np.float64).sum()
    else:
        X = X.astype(np.float64)
        variance = X.multiply(X).sum() / X.shape[0] - np.square(np.asarray(X.mean(axis=0))).sum()
    return float(np.sqrt(variance)) if variance > 0 else 1.0
