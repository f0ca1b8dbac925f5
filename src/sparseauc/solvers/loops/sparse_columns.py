"""Products with the columns of a sparse matrix. `X` is (data, indices, indptr), CSC unless said."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel

LANES = 32


@kernel
def combine(X: tuple, features: NDArray, factors: NDArray, out: NDArray) -> None:
    """out = X[:, features] · factors."""
    data, indices, indptr = X
    out[:] = 0.0
    for t in range(features.size):
        for at in range(indptr[features[t]], indptr[features[t] + 1]):
            out[indices[at]] += factors[t] * data[at]


@kernel
def project(X: tuple, features: NDArray, vector: NDArray, out: NDArray) -> None:
    """out[features] = X[:, features]ᵀ · vector."""
    data, indices, indptr = X
    for feature in features:
        total = 0.0
        for at in range(indptr[feature], indptr[feature + 1]):
            total += data[at] * vector[indices[at]]
        out[feature] = total


@kernel
def project_all(X: tuple, places: NDArray, vector: NDArray, out: NDArray) -> None:
    """out[places] = Xᵀ · vector."""
    data, indices, indptr = X
    for t in range(places.size):
        total = 0.0
        for at in range(indptr[t], indptr[t + 1]):
            total += data[at] * vector[indices[at]]
        out[places[t]] = total


@kernel
def class_sums(X: tuple, labels: NDArray, shares: NDArray) -> NDArray[np.float64]:
    """Three rows: Σ share·x over the negatives, the same over the positives, and Σ share·x²."""
    data, indices, indptr = X
    sums = np.empty((3, indptr.size - 1))
    for j in range(indptr.size - 1):
        low = high = squares = 0.0
        for at in range(indptr[j], indptr[j + 1]):
            value, label = shares[indices[at]] * data[at], labels[indices[at]]
            low += (1 - label) * value
            high += label * value
            squares += value * data[at]
        sums[0, j], sums[1, j], sums[2, j] = low, high, squares
    return sums


@intrinsic
def _column_products(
    typing_context: Any, X: types.Tuple, j: types.Type, scores: types.Array, out: types.Array
) -> Any:
    """out = X[:, j]ᵀ·scores. numba would keep these `LANES` sums in memory, not in registers."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list) -> None:
        arrays = *cgutils.unpack_tuple(builder, arguments[0]), *arguments[2:]
        data, indices, indptr, table, target = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip((*X, scores, out), arrays, strict=True)
        )

        def item(array: ir.Value, at: ir.Value) -> ir.Value:
            return builder.load(builder.gep(array, [at]))

        lanes, one = ir.VectorType(context.get_data_type(scores.dtype), LANES), cgutils.intp_t(1)
        sums = cgutils.alloca_once_value(builder, lanes(None))
        ends = item(indptr, arguments[1]), item(indptr, builder.add(arguments[1], one))
        with cgutils.for_range_slice(builder, *ends, one) as (at, _):
            first = builder.mul(builder.zext(item(indices, at), one.type), one.type(LANES))
            row = builder.bitcast(builder.gep(table, [first]), lanes.as_pointer())
            value = builder.insert_element(lanes(None), item(data, at), cgutils.int32_t(0))
            value = builder.shuffle_vector(
                value, value, ir.VectorType(cgutils.int32_t, LANES)(None)
            )
            product = builder.fmul(value, builder.load(row, align=4), flags=["contract"])
            builder.store(builder.fadd(builder.load(sums), product, flags=["contract"]), sums)
        builder.store(builder.load(sums), builder.bitcast(target, lanes.as_pointer()), align=4)

    return types.void(X, types.intp, scores, out), emit


def empty_scores(n: int, dtype: np.dtype) -> NDArray:
    """Room for `LANES` scores of n rows. Rows across cache lines would read half as fast."""
    room = np.empty((n + 1) * LANES, dtype)
    return room[-room.ctypes.data % 64 // dtype.itemsize :][: n * LANES].reshape(n, LANES)


@kernel
def add_explained(X: tuple, scores: NDArray, steps: NDArray, out: NDArray) -> None:
    """For R = scoresᵀ·X, add stepsᵀR to out[0] and the column sums of R² to out[1].

    `scores` comes from `empty_scores`, in X's type.
    """
    products = np.empty(LANES, scores.dtype)
    for j in range(out.shape[1]):
        _column_products(X, j, scores, products)
        linear = square = scores.dtype.type(0)
        for lane in range(steps.size):
            linear += steps[lane] * products[lane]
            square += products[lane] * products[lane]
        out[0, j] += linear
        out[1, j] += square


@kernel
def add_products(X: tuple, shares: NDArray, first: int, out: NDArray) -> None:
    """Add the upper triangle of Xᵀ·diag(shares)·X, from column `first` on. X is sorted CSR."""
    data, indices, indptr = X
    for i in range(shares.size):
        later, stop = indptr[i], indptr[i + 1]
        while later < stop and indices[later] < first:
            later += np.uint64(1)
        for a in range(indptr[i], stop):
            value, row = shares[i] * data[a], indices[a]
            for b in range(max(a, later), stop):
                out[row, indices[b] - np.uint64(first)] += value * data[b]
