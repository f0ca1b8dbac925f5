"""Draw candidate terms: some afresh, the rest around those already chosen."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.cosines.terms import MAX_WIDTH, Terms

_RADIANS = (0.5, 4.0)  # the range of an angle's standard deviation, at bandwidth 1
_FRESH_SHARE = 0.4


def _popularity(chosen: Terms, weights: NDArray, n_inputs: int) -> NDArray[np.float64]:
    """Each input's chance of being drawn: half even, half by how much the model leans on it."""
    slopes = np.abs(chosen.frequencies * weights[:, None])
    use = np.bincount(chosen.inputs.ravel(), slopes.ravel(), n_inputs) + 1e-12
    return (use / use.sum() + 1 / n_inputs) / 2


def _fresh(
    count: int, widths: NDArray, chances: NDArray, bandwidth: float, rng: np.random.Generator
) -> tuple[NDArray, NDArray]:
    inputs = rng.choice(chances.size, (count, MAX_WIDTH), p=chances)
    low, high = np.log(_RADIANS)
    radians = np.exp(rng.uniform(low, high, count)) / bandwidth
    frequencies = rng.standard_normal(inputs.shape) * (np.arange(MAX_WIDTH) < widths[:, None])
    lengths = np.linalg.norm(frequencies, axis=1)
    return inputs, frequencies * (radians / (2 * np.pi) / lengths)[:, None]


def _merged(inputs: NDArray, frequencies: NDArray) -> Terms:
    """Terms from any number of slots: repeats of an input add up, and the weakest are dropped."""
    order = np.argsort(inputs, axis=1, kind="stable")
    inputs, frequencies = (np.take_along_axis(a, order, 1) for a in (inputs, frequencies))
    for slot in range(1, inputs.shape[1]):
        repeats = inputs[:, slot] == inputs[:, slot - 1]
        frequencies[repeats, slot] += frequencies[repeats, slot - 1]
        frequencies[repeats, slot - 1] = 0
    order = np.argsort(-np.abs(frequencies), axis=1, kind="stable")[:, :MAX_WIDTH]
    inputs, frequencies = (np.take_along_axis(a, order, 1) for a in (inputs, frequencies))
    return Terms.packed(inputs, frequencies, np.zeros(len(inputs)))


def draw(
    count: int,
    n_inputs: int,
    chosen: Terms,
    weights: NDArray,
    bandwidth: float,
    rng: np.random.Generator,
) -> Terms:
    """`count` candidates of phase zero."""
    chances = _popularity(chosen, weights, n_inputs)
    n_fresh = int(_FRESH_SHARE * count) if chosen.size else count
    widths = rng.integers(1, MAX_WIDTH + 1, n_fresh)
    fresh = _merged(*_fresh(n_fresh, widths, chances, bandwidth, rng))
    if not chosen.size:
        return fresh
    # A product of cosines holds the sum and the difference of their frequencies. So a child adds
    # to its parent's frequency either another parent's or a fresh one of a few inputs.
    count -= n_fresh
    fitness = np.abs(weights) + 1e-12
    first, second = rng.choice(chosen.size, (2, count), p=fitness / fitness.sum())
    inputs, steps = _fresh(count, rng.integers(1, 4, count), chances, 2 * bandwidth, rng)
    crossed = rng.random((count, 1)) < 0.5
    signs = rng.choice([-1.0, 1.0], (count, 1))
    inputs = np.where(crossed, chosen.inputs[second], inputs)
    steps = np.where(crossed, signs * chosen.frequencies[second], steps)
    children = _merged(
        np.hstack([chosen.inputs[first], inputs]), np.hstack([chosen.frequencies[first], steps])
    )
    return fresh + children
