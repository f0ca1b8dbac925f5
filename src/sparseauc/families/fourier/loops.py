"""A float32 cosine that vectorises; libm's does not under numba."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel


@kernel
def cos_turns(turns: np.float32) -> np.float32:
    """cos(2π·turns), within 1e-6."""
    # cos(2πt) = sin(2πu) for u = 1/4 - |t - round(t)|, and |u| <= 1/4 suits Taylor's series.
    angle = np.float32(2 * np.pi) * (np.float32(0.25) - abs(turns - np.rint(turns)))
    square = angle * angle
    series = np.float32(1 / 362880) - square * np.float32(1 / 39916800)
    series = np.float32(-1 / 5040) + square * series
    series = np.float32(1 / 120) + square * series
    series = np.float32(-1 / 6) + square * series
    return angle + angle * square * series


@kernel
def cos_rows(turns: NDArray, phases: NDArray, amplitude: np.float32, out: NDArray) -> None:
    """Write amplitude·cos(2π(t + phases)) for each row t of `turns`."""
    for i in range(turns.shape[0]):
        for j in range(phases.size):
            out[i, j] = amplitude * cos_turns(turns[i, j] + phases[j])


@kernel
def cos_rows_rounded(
    turns: NDArray, phases: NDArray, factor: np.float32, offsets: NDArray, out: NDArray
) -> None:
    """Write factor·cos(2π(t + phases)) - offsets for each row t of `turns`, rounded to 8 bits."""
    for i in range(turns.shape[0]):
        for j in range(phases.size):
            value = np.rint(factor * cos_turns(turns[i, j] + phases[j]) - offsets[j])
            value = value if value < np.float32(127) else np.float32(127)
            out[i, j] = np.int32(value if value > np.float32(-127) else np.float32(-127))
