"""Faster stand-ins for a frozen network's convolutions, in float32 on one CPU thread.

They compute the same functions and input gradients as the layers they replace, up to rounding.
"""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sparseauc.attack import winograd
from sparseauc.attack.winograd import Floats
from sparseauc.kernels.jit import kernel


def _array(maps: Tensor) -> Floats:
    """The maps as (image, row, column, channel); no copy if their channels already come last."""
    return maps.detach().permute(0, 2, 3, 1).contiguous().numpy()


class _Affine(torch.autograd.Function):
    """Saves no activation: a frozen convolution's input gradient depends on none."""

    @staticmethod
    def forward(ctx: Any, maps: Tensor, layer: "_Frozen") -> Tensor:
        ctx.layer, ctx.shape = layer, maps.shape
        return layer.convolve(maps)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.adjoint(gradient, ctx.shape), None


class _Frozen(nn.Module):
    def __init__(self, original: nn.Conv2d) -> None:
        super().__init__()
        self.original = original

    def convolve(self, maps: Tensor) -> Tensor:
        return self.original(maps)

    def adjoint(self, gradient: Tensor, shape: torch.Size) -> Tensor:
        raise NotImplementedError

    def forward(self, maps: Tensor) -> Tensor:
        return _Affine.apply(maps, self)


def _winograd(maps: Tensor, filters: Floats, bias: Tensor | None) -> Tensor:
    channels = filters.shape[1] * filters.shape[3]
    out = torch.empty((len(maps), channels, *maps.shape[2:]), memory_format=torch.channels_last)
    offsets = torch.zeros(channels) if bias is None else bias
    winograd.convolve(_array(maps), filters, offsets.numpy(), _array(out))
    return out


class Winograd(_Frozen):
    """A 3 x 3 convolution of stride 1, whose input gradient is another one."""

    @cached_property
    def _there(self) -> Floats:
        return winograd.pack(self.original.weight.numpy())

    @cached_property
    def _back(self) -> Floats:
        return winograd.pack(self.original.weight.flip(2, 3).transpose(0, 1).numpy())

    def convolve(self, maps: Tensor) -> Tensor:
        return _winograd(maps, self._there, self.original.bias)

    def adjoint(self, gradient: Tensor, shape: torch.Size) -> Tensor:
        return _winograd(gradient, self._back, None)


@kernel
def _scatter(gradient: Floats, filters: Floats, size: int, stride: int, out: Floats) -> None:
    """Add each nonzero gradient times its filter to `out`, of shape (image, row, column x 3)."""
    images, height, width, channels = gradient.shape
    patch, live = np.empty(filters.shape[1], np.float32), np.empty(channels, np.uint32)
    for image in range(images):
        for y in range(height):
            for x in range(width):
                here, count = gradient[image, y, x], 0
                for c in range(channels):  # no branch: the zeros fall at random
                    live[count] = c
                    count += here[c] != 0
                patch[:] = 0
                for c in live[:count]:
                    value, own = here[c], filters[c]
                    for e in range(len(patch)):
                        patch[e] += value * own[e]
                for i in range(size):
                    row, part = out[image, stride * y + i, 3 * stride * x :], patch[3 * size * i :]
                    for e in range(3 * size):
                        row[e] += part[e]


class Stem(_Frozen):
    """The strided convolution that reads the colours.

    Max pooling and ReLU leave most of its output's gradient zero, and those entries are skipped.
    """

    @cached_property
    def _filters(self) -> Floats:
        flat = self.original.weight.permute(0, 2, 3, 1).flatten(1)
        return nn.functional.pad(flat, (0, -flat.shape[1] % 32)).contiguous().numpy()

    def adjoint(self, gradient: Tensor, shape: torch.Size) -> Tensor:
        layer, (images, _, height, width) = self.original, shape
        size, stride, pad = layer.kernel_size[0], layer.stride[0], int(layer.padding[0])
        out = torch.zeros(images, height + 2 * pad, width + 2 * pad, 3)
        _scatter(_array(gradient), self._filters, size, stride, out.flatten(2).numpy())
        return out[:, pad : pad + height, pad : pad + width].permute(0, 3, 1, 2)


def _stand_in(layer: nn.Conv2d) -> type[_Frozen] | None:
    plain = layer.groups == 1 and layer.dilation == (1, 1) and layer.padding_mode == "zeros"
    geometry = layer.kernel_size, layer.stride, layer.padding
    if not plain or isinstance(layer.padding, str) or any(a != b for a, b in geometry):
        return None
    if layer.in_channels == 3 and 1 < layer.stride[0] < layer.kernel_size[0]:
        return Stem
    whole_blocks = layer.in_channels % winograd.LANES == layer.out_channels % winograd.LANES == 0
    return Winograd if whole_blocks and geometry == ((3, 3), (1, 1), (1, 1)) else None


def accelerate(model: nn.Module) -> None:
    """Replace, in place, every convolution of a frozen model that has a faster stand-in."""
    for name, layer in list(model.named_modules()):
        if type(layer) is nn.Conv2d and (kind := _stand_in(layer)):
            model.set_submodule(name, kind(layer))
