"""Asking for a row before it is needed. Rows come in random order, so the CPU cannot guess them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows

LINE = 64  # bytes
_MOST_BYTES = 4096  # past this, the hardware has picked up the stream


def emit_prefetch(builder: Any, address: Any) -> None:
    """Write the instruction that starts loading the line at a pointer."""
    pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
    # A read of data, to be kept in every cache level. It cannot fault.
    builder.call(hint, [builder.bitcast(address, pointer), word(0), word(3), word(1)])


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit_prefetch(builder, builder.inttoptr(arguments[0], ir.IntType(8).as_pointer()))

    return types.void(types.intp), emit


@kernel
def prefetch_row(X: NDArray, i: int, most_bytes: int) -> None:
    """Start loading the head of a dense row."""
    start = types.intp(X.ctypes.data) + i * X.strides[0]
    for offset in range(0, min(X.strides[0] + LINE, most_bytes), LINE):
        _prefetch(start + offset)


@kernel
def prefetch_cell(X: NDArray, i: int, j: int) -> None:
    """Start loading X[i, j]."""
    _prefetch(types.intp(X.ctypes.data) + i * X.strides[0] + j * X.strides[1])


@kernel
def prefetch_ahead(X: Rows, order: NDArray, at: int) -> None:
    """Start loading the dense row that comes two steps after `order[at]`."""
    if not isinstance(X, tuple):
        prefetch_row(X, order[min(at + 2, order.size - 1)], _MOST_BYTES)
