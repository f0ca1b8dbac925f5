"""The kinds of data that pass between the layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# SciPy and pandas ship no types, so a checker can make no more of these than of `Any`.
Matrix: TypeAlias = Any  # a dense array or a CSR matrix, with a row per example
Frame: TypeAlias = Any  # a pandas data frame
Series: TypeAlias = Any  # a pandas series
Table: TypeAlias = Any  # raw columns: a `Matrix`, or a data frame of pandas, polars or Arrow
ArrowArray: TypeAlias = Any  # an Arrow array, chunked or not


def is_sparse(X: object) -> bool:
    """Whether `X` is one of SciPy's sparse matrices, at no cost of importing them."""
    return hasattr(X, "tocsr")


def dense(X: Matrix) -> NDArray:
    """`X` as an array."""
    return X.toarray() if is_sparse(X) else X


def sigmoid(log_odds: NDArray) -> NDArray[np.float64]:
    """The probabilities. Importing SciPy's would take longer than scoring a small file."""
    return 1 / (1 + np.exp(-np.maximum(log_odds, -708)))


def is_dask(value: object) -> bool:
    """Whether it is one of Dask's collections."""
    return hasattr(type(value), "__dask_graph__")
