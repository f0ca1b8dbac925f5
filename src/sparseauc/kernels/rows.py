"""Row access for kernels, so that one kernel serves dense and sparse data.

`Rows` is a C-contiguous float32 or int8 matrix, or a CSR matrix's (data, indices, indptr).
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.kernels.jit import FASTMATH

Rows = Any


def as_rows(X: Matrix) -> Rows:
    """The kernels' view of a float32 matrix. It is read-only, so each kernel compiles once."""
    if isinstance(X, np.ndarray):
        return _read_only(X)
    indices, indptr = X.indices.astype(np.uint32), X.indptr.astype(np.uint64)
    return _read_only(X.data), indices, indptr


def _read_only(array: NDArray) -> NDArray:
    view = array.view(np.ndarray)
    view.flags.writeable = False
    return view


def row_dot(X: Rows, i: int, vector: NDArray) -> float:
    """x_i · vector."""
    raise TypeError("row_dot can only be called from a kernel")


def row_add(X: Rows, i: int, factor: float, vector: NDArray) -> None:
    """vector += factor · x_i."""
    raise TypeError("row_add can only be called from a kernel")


@overload(row_dot, jit_options={"fastmath": FASTMATH}, strict=False)
def _row_dot(X: Matrix, i: Any, vector: Any) -> Any:
    def dense(X: Matrix, i: Any, vector: Any) -> Any:
        total = np.float32(0)
        for j in range(vector.size):
            total += np.float32(X[i, j]) * np.float32(vector[j])
        return total

    def sparse(X: Matrix, i: Any, vector: Any) -> Any:
        data, indices, indptr = X
        total = np.float32(0)
        for at in range(indptr[i], indptr[i + 1]):
            total += data[at] * vector[indices[at]]
        return total

    return dense if isinstance(X, types.Array) else sparse


@overload(row_add, jit_options={"fastmath": FASTMATH}, strict=False)
def _row_add(X: Matrix, i: Any, factor: Any, vector: Any) -> Any:
    def dense(X: Matrix, i: Any, factor: Any, vector: Any) -> Any:
        single = np.float32(factor)
        for j in range(vector.size):
            vector[j] += single * np.float32(X[i, j])

    def sparse(X: Matrix, i: Any, factor: Any, vector: Any) -> Any:
        data, indices, indptr = X
        single = np.float32(factor)
        for at in range(indptr[i], indptr[i + 1]):
            vector[indices[at]] += single * data[at]

    return dense if isinstance(X, types.Array) else sparse
