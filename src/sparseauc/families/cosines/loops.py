"""The loops of the adaptive features. Inputs lie one to a row, so each loop runs along samples.

Term j is cos(2π(phases[j] + Σ frequencies[j, s]·U[inputs[j, s]])), summed over s < widths[j].
"""

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.fourier.loops import cos_turns
from sparseauc.kernels.jit import kernel

BLOCK = 256  # samples at a time, so that a block of every input stays in cache
PADDED = BLOCK + 16  # rows a power of two apart would compete for the same cache sets
_QUARTER = np.float32(0.25)
_TURN = np.float32(2 * np.pi)


@kernel
def warp(values: NDArray, knots: NDArray, levels: NDArray, out: NDArray) -> None:
    """out[j] = np.interp(values[:, j], knots[j], levels[j]), as a sum of ramps with no branch."""
    column, slopes = np.empty(values.shape[0], np.float32), np.empty(knots.shape[1], np.float32)
    for j in range(knots.shape[0]):
        # Dividing in the loop below would let its vector and scalar forms round differently, and
        # a row's score would depend on its place in the batch.
        for at in range(knots.shape[1] - 1):
            slopes[at] = (levels[j, at + 1] - levels[j, at]) / (knots[j, at + 1] - knots[j, at])
        row = out[j]
        for i in range(column.size):
            column[i] = values[i, j]
            row[i] = levels[j, 0]
        for at in range(knots.shape[1] - 1):
            low, high, slope = knots[j, at], knots[j, at + 1], slopes[at]
            if high > low:
                for i in range(column.size):
                    value = column[i] if column[i] > low else low
                    row[i] += slope * ((value if value < high else high) - low)


@kernel
def _five(block: NDArray, inputs: NDArray, j: int, slot: int) -> tuple:
    """Five of term j's inputs. An unused slot repeats an input, with zero frequency."""
    return (
        block[inputs[j, slot]],
        block[inputs[j, slot + 1]],
        block[inputs[j, slot + 2]],
        block[inputs[j, slot + 3]],
        block[inputs[j, slot + 4]],
    )


@kernel
def _angles(block: NDArray, terms: tuple, j: int, out: NDArray) -> None:
    """Term j's angles, in turns."""
    inputs, frequencies, phases, widths = terms
    phase = phases[j]
    for i in range(BLOCK):
        out[i] = phase
    for s in range(0, widths[j], 5):
        a, b, c, d, e = _five(block, inputs, j, s)
        f = frequencies[j, s:]
        fa, fb, fc, fd, fe = f[0], f[1], f[2], f[3], f[4]
        for i in range(BLOCK):
            out[i] += fa * a[i] + fb * b[i] + fc * c[i] + fd * d[i] + fe * e[i]


@kernel
def _load(U: NDArray, start: int, block: NDArray) -> int:
    """Copy the samples from `start` on into `block`, and return how many there were."""
    count = min(BLOCK, U.shape[1] - start)
    for j in range(U.shape[0]):
        row = U[j, start:]
        for i in range(count):
            block[j, i] = row[i]
    return count


@kernel
def term_values(U: NDArray, terms: tuple, out: NDArray) -> None:
    """out[j, i] = term j of sample i."""
    block, angles = np.zeros((U.shape[0], PADDED), np.float32), np.empty(BLOCK, np.float32)
    for start in range(0, U.shape[1], BLOCK):
        count = _load(U, start, block)
        for j in range(out.shape[0]):
            _angles(block, terms, j, angles)
            row = out[j, start:]
            for i in range(count):
                row[i] = cos_turns(angles[i])


@kernel
def term_sums(U: NDArray, terms: tuple, weights: NDArray, out: NDArray) -> None:
    """out[i] = Σ weights[j]·term j of sample i."""
    block, angles = np.zeros((U.shape[0], PADDED), np.float32), np.empty(BLOCK, np.float32)
    sums = np.empty(BLOCK, np.float32)
    for start in range(0, U.shape[1], BLOCK):
        count = _load(U, start, block)
        sums[:] = 0
        for j in range(weights.size):
            _angles(block, terms, j, angles)
            weight = weights[j]
            for i in range(BLOCK):
                sums[i] += weight * cos_turns(angles[i])
        for i in range(count):
            out[start + i] = sums[i]


@kernel
def correlations(U: NDArray, terms: tuple, residuals: NDArray) -> NDArray:
    """Σ residual·cos and Σ residual·sin of each term's angle: shape (terms, 2)."""
    block, angles = np.zeros((U.shape[0], PADDED), np.float32), np.empty(BLOCK, np.float32)
    out, part = np.zeros((terms[2].size, 2)), np.empty(BLOCK, np.float32)
    for start in range(0, U.shape[1], BLOCK):
        count = _load(U, start, block)
        part[:] = 0
        part[:count] = residuals[start : start + count]
        for j in range(out.shape[0]):
            _angles(block, terms, j, angles)
            cosines = sines = np.float32(0)
            for i in range(BLOCK):
                cosines += part[i] * cos_turns(angles[i])
                sines += part[i] * cos_turns(angles[i] - _QUARTER)
            out[j, 0] += cosines
            out[j, 1] += sines
    return out


@kernel
def batch_gradient(
    samples: NDArray,
    rows: NDArray,
    targets: NDArray,
    shares: NDArray,
    terms: tuple,
    weights: NDArray,
    intercept: float,
    scratch: tuple,
    gradient: NDArray,
) -> float:
    """The gradient of Σ share·logistic loss over the BLOCK `rows` of `samples` (one to a row).

    Row j of `gradient` is for term j's frequencies, then its phase, then its weight. Returns the
    intercept's. `scratch` holds arrays of shape (inputs, PADDED) and (terms, BLOCK).
    """
    block, angles = scratch
    inputs, widths = terms[0], terms[3]
    for i in range(0, BLOCK, 8):  # eight rows at once keep several reads from memory in flight
        for j in range(block.shape[0]):
            for at in range(8):
                block[j, i + at] = samples[np.uint64(rows[i + at]), j]
    errors, pulls = np.full(BLOCK, intercept, np.float32), np.empty(BLOCK, np.float32)
    for j in range(weights.size):
        row, weight = angles[j], weights[j]
        _angles(block, terms, j, row)
        for i in range(BLOCK):
            errors[i] += weight * cos_turns(row[i])
    for i in range(BLOCK):
        odds = min(max(errors[i], -30.0), 30.0)  # beyond that, products would be subnormal
        errors[i] = shares[rows[i]] * (1 / (1 + np.exp(-odds)) - targets[rows[i]])
    for j in range(weights.size):
        row, factor = angles[j], -_TURN * weights[j]
        on_weight = on_phase = np.float32(0)
        for i in range(BLOCK):
            on_weight += errors[i] * cos_turns(row[i])
            pulls[i] = errors[i] * cos_turns(row[i] - _QUARTER)
            on_phase += pulls[i]
        gradient[j, -1], gradient[j, -2] = on_weight, factor * on_phase
        for s in range(0, widths[j], 5):
            a, b, c, d, e = _five(block, inputs, j, s)
            ga = gb = gc = gd = ge = np.float32(0)
            for i in range(BLOCK):
                pull = pulls[i]
                ga, gb, gc = ga + pull * a[i], gb + pull * b[i], gc + pull * c[i]
                gd, ge = gd + pull * d[i], ge + pull * e[i]
            for at, total in enumerate((ga, gb, gc, gd, ge)):
                gradient[j, s + at] = factor * total if s + at < widths[j] else 0
    return errors.sum()


@kernel
def adam_step(
    values: NDArray, gradient: NDArray, decay: NDArray, averages: NDArray, rates: NDArray
) -> None:
    """A step of Adam (Kingma and Ba, 2015) on gradient + decay·values. All arrays are flat."""
    first, second = averages[0], averages[1]
    for j in range(values.size):
        slope = gradient[j] + decay[j] * values[j]
        mean = np.float32(0.9) * first[j] + np.float32(0.1) * slope
        second[j] = (
            np.float32(0.99) * second[j] + np.float32(0.01) * slope * slope + np.float32(1e-20)
        )
        value = values[j] - rates[j] * mean / np.sqrt(second[j])
        # What decays to nothing is flushed, since subnormal numbers are slow.
        first[j] = mean if abs(mean) > np.float32(1e-15) else np.float32(0)
        values[j] = value if abs(value) > np.float32(1e-12) else np.float32(0)
