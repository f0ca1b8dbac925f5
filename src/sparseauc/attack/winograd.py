"""A frozen 3 x 3 convolution with a quarter of the multiplications, for CPUs.

Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks" (2016), F(4 x 4, 3 x 3).
Each 6 x 6 patch of the input is transformed, multiplied by the transformed filters in 36 matrix
products, and transformed back into 4 x 4 outputs. Arrays here are (image, row, column, channel).
"""

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.solvers.loops.prefetch import LINE, emit_prefetch

Floats = NDArray[np.float32]

_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_ROWS, LANES = 4, 16  # the patches and output channels whose sums stay in registers
_WIDE = 64  # the output channels with AVX-512, whose registers hold four times as much
_2, _4, _5, _8 = map(np.float32, (2, 4, 5, 8))


@kernel
def _spread(d: Floats, out: Floats) -> None:
    """The paper's B' times the six rows of `d`."""
    for c in range(d.shape[1]):
        d0, d1, d2, d3, d4, d5 = d[0, c], d[1, c], d[2, c], d[3, c], d[4, c], d[5, c]
        out[0, c] = _4 * d0 - _5 * d2 + d4
        out[1, c] = (d4 - _4 * d2) + (d3 - _4 * d1)
        out[2, c] = (d4 - _4 * d2) - (d3 - _4 * d1)
        out[3, c] = (d4 - d2) + _2 * (d3 - d1)
        out[4, c] = (d4 - d2) - _2 * (d3 - d1)
        out[5, c] = _4 * d1 - _5 * d3 + d5


@kernel
def _gather(m: Floats, out: Floats) -> None:
    """The paper's A' times the six rows of `m`."""
    for c in range(m.shape[1]):
        m0, m1, m2, m3, m4, m5 = m[0, c], m[1, c], m[2, c], m[3, c], m[4, c], m[5, c]
        out[0, c] = m0 + (m1 + m2) + (m3 + m4)
        out[1, c] = (m1 - m2) + _2 * (m3 - m4)
        out[2, c] = (m1 + m2) + _4 * (m3 + m4)
        out[3, c] = (m1 - m2) + _8 * (m3 - m4) + m5


@kernel
def _to_patches(maps: Floats, patches: Floats) -> None:
    """Fill `patches`, of shape (patch, 6, 6, channel). Beyond the edge the maps are zero."""
    images, height, width, channels = maps.shape
    padded = np.zeros((6, (width + 3) // 4 * 4 + 2, channels), np.float32)
    half = np.empty_like(padded)
    patch = 0
    for image in range(images):
        for top in range(0, height, 4):
            for i in range(6):
                row = padded[i].reshape(-1)[channels : (width + 1) * channels]
                if 0 <= top + i - 1 < height:
                    source = maps[image, top + i - 1].reshape(-1)
                    for c in range(len(row)):
                        row[c] = source[c]
                else:
                    row[:] = 0
            _spread(padded.reshape(6, -1), half.reshape(6, -1))
            for left in range(0, width, 4):
                for i in range(6):
                    _spread(half[i, left : left + 6], patches[patch, i])
                patch += 1


@kernel
def _from_patches(patches: Floats, bias: Floats, maps: Floats) -> None:
    images, height, width, channels = maps.shape
    half, block = np.empty((4, 6, channels), np.float32), np.empty((4, channels), np.float32)
    patch = 0
    for image in range(images):
        for top in range(0, height, 4):
            for left in range(0, width, 4):
                _gather(patches[patch].reshape(6, -1), half.reshape(4, -1))
                for i in range(min(4, height - top)):
                    _gather(half[i], block)
                    for j in range(min(4, width - left)):
                        out = maps[image, top + i, left + j]
                        for c in range(channels):
                            out[c] = block[j, c] + bias[c]
                patch += 1


def _block_product(lanes: int) -> Any:
    """A function for out[:4, :lanes] = left[:4, :depth] @ right[:depth, :lanes], by addresses.

    BLAS would repack the filters at every call, which costs more than a small batch's products.
    Meanwhile `depth` pieces of memory, from `ahead` on and `pace` bytes apart, go into the cache.
    Strides are in bytes.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        left, left_stride, right, depth, out, out_stride, ahead, pace = arguments
        number, vector, whole = ir.FloatType(), ir.VectorType(ir.FloatType(), lanes), ir.IntType(32)
        first = ir.Constant(ir.VectorType(whole, lanes), None)

        def row(address: ir.Value, stride: ir.Value, i: ir.Value, kind: ir.Type) -> ir.Value:
            return builder.inttoptr(builder.add(address, builder.mul(stride, i)), kind.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(_ROWS)]
        with cgutils.for_range(builder, depth) as loop:
            emit_prefetch(builder, row(ahead, pace, loop.index, number))
            filters = builder.load(row(right, depth.type(4 * lanes), loop.index, vector), align=4)
            for i, total in enumerate(sums):
                values = row(left, left_stride, depth.type(i), number)
                value = builder.load(builder.gep(values, [loop.index]))
                lane = builder.insert_element(vector(None), value, whole(0))
                spread = builder.shuffle_vector(lane, lane, first)
                product = builder.fmul(spread, filters, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for i, total in enumerate(sums):
            builder.store(builder.load(total), row(out, out_stride, depth.type(i), vector), align=4)

    def typed(
        context: Any,
        left: Any,
        left_stride: Any,
        right: Any,
        depth: Any,
        out: Any,
        out_stride: Any,
        ahead: Any,
        pace: Any,
    ) -> Any:
        return types.void(*[types.int64] * 8), generate

    return intrinsic(typed)


_narrow_product, _wide_product = _block_product(LANES), _block_product(_WIDE)


@kernel
def convolve(maps: Floats, filters: Floats, bias: Floats, out: Floats) -> None:
    """Fill `out` with the convolution of `maps`, padded by one. `filters` come from `pack`."""
    images, height, width, channels = maps.shape
    each, lanes = ((height + 3) // 4) * ((width + 3) // 4), filters.shape[3]
    group = min(images, max(1, 64 // each))  # images whose patches stay in the cache together
    room = (group * each + _ROWS - 1) // _ROWS * _ROWS
    before = np.zeros((room, 6, 6, channels), np.float32)
    after = np.empty((room, 6, 6, out.shape[3]), np.float32)
    for first in range(0, images, group):
        _to_patches(maps[first : first + group], before)
        rounds = (min(group, images - first) * each + _ROWS - 1) // _ROWS
        # The filters are too many for the cache. A block's rounds share the fetching of the next.
        pace = min(LINE, 4 * lanes // rounds + 1)
        for place in range(36):
            left, products = before[0, place // 6, place % 6], after[0, place // 6, place % 6]
            for block in range(filters.shape[1]):
                right = filters[place, block].ctypes.data
                for turn in range(rounds):
                    arguments = (
                        left.ctypes.data + _ROWS * turn * before.strides[0],
                        before.strides[0],
                        right,
                        channels,
                        products[lanes * block :].ctypes.data + _ROWS * turn * after.strides[0],
                        after.strides[0],
                        right + filters.strides[1] + turn * channels * pace,
                        pace,
                    )
                    if lanes == _WIDE:
                        _wide_product(*arguments)
                    else:
                        _narrow_product(*arguments)
        _from_patches(after, bias, out[first : first + group])


def pack(weight: Floats) -> Floats:
    """Transform filters of shape (out, in, 3, 3) and lay them out as (36, block, in, lane)."""
    outputs, inputs = weight.shape[:2]
    wide = outputs % _WIDE == 0 and get_host_cpu_features().get("avx512f", False)
    lanes = _WIDE if wide else LANES
    blocks = weight.reshape(-1, lanes, inputs, 9).transpose(3, 0, 2, 1).reshape(9, -1)
    # torch starts an array on a cache line, so that no vector straddles two.
    packed = torch.empty(36, blocks.shape[1], dtype=torch.float32).numpy()
    np.matmul(np.kron(_G, _G).astype(np.float32), blocks, out=packed)
    return packed.reshape(36, -1, inputs, lanes)
