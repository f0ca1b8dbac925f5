"""The kinds of data that pass between the layers."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray


class SparseMatrix(Protocol):
    """Any of SciPy's sparse matrices and sparse arrays."""

    @property
    def shape(self) -> Any: ...

    def tocsr(self) -> Any: ...


class DataFrameLike(Protocol):
    """A data frame of pandas, polars, Arrow or Dask."""

    @property
    def columns(self) -> Any: ...


# What public functions accept. As protocols, these import none of the libraries that they describe.
MatrixLike: TypeAlias = NDArray | SparseMatrix
TableLike: TypeAlias = ArrayLike | SparseMatrix | DataFrameLike
Label: TypeAlias = str | int | float | bool | np.generic

# For internal code, which tells the kinds apart at run time. SciPy and pandas ship no types.
Matrix: TypeAlias = Any  # a dense array or a CSR matrix, with a row per example
Frame: TypeAlias = Any  # a pandas data frame
Series: TypeAlias = Any  # a pandas series
Table: TypeAlias = Any  # raw columns: a `Matrix`, or a data frame of pandas, polars or Arrow
ArrowArray: TypeAlias = Any  # an Arrow array, chunked or not


def is_sparse(X: object) -> bool:
    """Whether `X` is one of SciPy's sparse matrices. The test does not import SciPy."""
    return hasattr(X, "tocsr")


def dense(X: Matrix) -> NDArray:
    """`X` as a dense array."""
    return X.toarray() if is_sparse(X) else X


def sigmoid(log_odds: NDArray) -> NDArray[np.float64]:
    """The probabilities of these log-odds. SciPy's `expit` would be slow to import."""
    return 1 / (1 + np.exp(-np.maximum(log_odds, -708)))


def is_dask(value: object) -> bool:
    """Whether `value` is one of Dask's collections."""
    return hasattr(type(value), "__dask_graph__")
