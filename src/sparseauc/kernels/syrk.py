"""Gram matrices by BLAS `syrk`, in a form that threads can run side by side.

SciPy's Python wrapper holds the GIL, and NumPy's `A.T @ A` spends a tenth of its time on
mirroring the triangle, which a sum of many Gram matrices needs only once.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel

_TILE = 32


@cache
def _routine(name: str) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_blas", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 10)(address)


def lower_gram(rows: NDArray, out: NDArray) -> None:
    """Write the lower triangle of rowsᵀ·rows to `out`, a C-contiguous float32 or float64 matrix."""
    rows = np.ascontiguousarray(rows, out.dtype)
    if out.shape != (rows.shape[1],) * 2 or not out.flags.c_contiguous:
        raise ValueError(f"cannot write the Gram matrix of {rows.shape} to {out.shape}")
    name, real = {"f": ("ssyrk", ctypes.c_float), "d": ("dsyrk", ctypes.c_double)}[out.dtype.char]
    n, d = (ctypes.byref(ctypes.c_int(size)) for size in rows.shape)
    one, zero = ctypes.byref(real(1)), ctypes.byref(real(0))
    # Fortran sees both arrays transposed, so its upper triangle of A·Aᵀ is our lower one.
    _routine(name)(b"U", b"N", d, n, one, rows.ctypes.data, d, zero, out.ctypes.data, d)


@kernel
def add_lower(total: NDArray, part: NDArray) -> None:
    """total += part, on the lower triangle."""
    for i in range(total.shape[0]):
        for j in range(i + 1):
            total[i, j] += part[i, j]


@kernel
def mirror_lower(matrix: NDArray) -> None:
    """Copy the lower triangle onto the upper one."""
    size = matrix.shape[0]
    for top in range(0, size, _TILE):
        for left in range(top, size, _TILE):
            for i in range(top, min(top + _TILE, size)):
                for j in range(max(left, i + 1), min(left + _TILE, size)):
                    matrix[i, j] = matrix[j, i]
