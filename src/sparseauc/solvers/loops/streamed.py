"""Dot products of six dense rows, while the next six stream in from memory.

A loop that asks for the next rows line by line keeps the memory busy during the arithmetic. LLVM
vectorises no loop that holds a prefetch, so this one is written in vectors. They are LLVM's own,
which it fits to any processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sparseauc.solvers.loops.prefetch import LINE, emit_prefetch

GROUP = 6  # rows, whose sums fit the registers of AVX2
LANES = 16

_FLOAT = ir.FloatType()
_FLOATS = ir.VectorType(_FLOAT, LANES)
_FUSED = ["contract", "reassoc"]


def _load_lanes(builder: Any, start: Any, column: Any) -> Any:
    """`LANES` values from `start[column]` on, as float32."""
    kind = ir.VectorType(start.type.pointee, LANES)
    place = builder.bitcast(builder.gep(start, [column]), kind.as_pointer())
    values = builder.load(place, align=1)
    return values if kind == _FLOATS else builder.sitofp(values, _FLOATS)


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    X, rows, coming, w, out = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments, strict=True)
    )
    size = w.nitems
    whole, width = size.type, builder.extract_value(X.shape, 1)
    a_line = LINE * 8 // signature.args[0].dtype.bitwidth

    def start_of(numbers: Any, place: Any) -> Any:
        row = builder.load(builder.gep(numbers.data, [place]))
        return builder.gep(X.data, [builder.mul(row, width)])

    def add_products(column: Any, weights: Any) -> None:
        for start, total in zip(starts, totals, strict=True):
            product = builder.fmul(_load_lanes(builder, start, column), weights, flags=_FUSED)
            builder.store(builder.fadd(builder.load(total), product, flags=_FUSED), total)

    places = [whole(place) for place in range(GROUP)]
    starts = [start_of(rows, place) for place in places]
    later = [start_of(coming, place) for place in places]
    totals = [cgutils.alloca_once_value(builder, _FLOATS([0.0] * LANES)) for _ in places]
    in_lines = builder.and_(size, whole(-a_line))
    in_vectors = builder.and_(size, whole(-LANES))
    last = builder.sub(size, whole(LANES))

    with cgutils.for_range_slice(builder, whole(0), in_lines, whole(a_line)) as (line, _):
        for start in later:
            emit_prefetch(builder, builder.gep(start, [line]))
        for offset in range(0, a_line, LANES):
            column = builder.add(line, whole(offset))
            add_products(column, _load_lanes(builder, w.data, column))
    for start in later:
        for column in (in_lines, size):
            emit_prefetch(builder, builder.gep(start, [column]))
    with cgutils.for_range_slice(builder, in_lines, in_vectors, whole(LANES)) as (column, _):
        add_products(column, _load_lanes(builder, w.data, column))

    # The last vector ends with the row. Its lanes that are counted already get no weight.
    numbers = ir.VectorType(whole, LANES)
    counted = builder.insert_element(numbers(None), builder.sub(in_vectors, last), whole(0))
    counted = builder.shuffle_vector(counted, counted, ir.VectorType(ir.IntType(32), LANES)(None))
    is_new = builder.icmp_signed(">=", numbers(list(range(LANES))), counted)
    add_products(last, builder.select(is_new, _load_lanes(builder, w.data, last), _FLOATS(None)))

    kind = ir.FunctionType(_FLOAT, [_FLOAT, _FLOATS])
    name = f"llvm.vector.reduce.fadd.v{LANES}f32"
    add_lanes = cgutils.get_or_insert_function(builder.module, kind, name)
    for place, total in zip(places, totals, strict=True):
        score = builder.call(add_lanes, [_FLOAT(0), builder.load(total)], fastmath=_FUSED)
        builder.store(score, builder.gep(out.data, [place]))


@intrinsic
def group_scores(typing_context: Any, X: Any, rows: Any, coming: Any, w: Any, out: Any) -> Any:
    """out[:GROUP] = X[rows[:GROUP]] @ w, while the first `GROUP` rows of `coming` load.

    `X` holds float32 or int8, and `w` at least `LANES` weights. No bounds are checked.
    """
    arrays = X, rows, coming, w, out
    dtypes = [array.dtype for array in arrays[1:]]
    if (
        all(isinstance(array, types.Array) and array.layout == "C" for array in arrays)
        and X.dtype in (types.float32, types.int8)
        and dtypes == [types.intp, types.intp, types.float32, types.float32]
    ):
        return types.void(*arrays), _emit
    return None
