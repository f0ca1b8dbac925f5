"""Values far from all the others of their column: typing slips, and stand-ins such as -9999."""

import numpy as np
from numpy.typing import NDArray

_TAIL = 0.1  # the most that may stray on either side
_GAP = 2  # of the width of all that lies within
_INFLATION = 3  # of the variance


def bulk_range(column: NDArray, weights: NDArray | None = None) -> tuple[float, float] | None:
    """The range of a column without its strays, if it has some that make up most of its variance.

    A stray lies beyond a wide gap, so the long tail of an amount has none. NaN is ignored.
    """
    filled = ~np.isnan(column)
    if weights is None:
        values, mass = np.unique(column[filled].astype(np.float64), return_counts=True)
    else:
        values, places = np.unique(column[filled].astype(np.float64), return_inverse=True)
        mass = np.bincount(places, weights[filled])
    return bulk_of(values, mass)


def bulk_of(values: NDArray[np.float64], mass: NDArray) -> tuple[float, float] | None:
    """`bulk_range`, given a column's distinct `values` in order and the weight of each."""
    if values.size < 3:
        return None
    total = mass.sum()
    first, last = (mass.cumsum() / total).searchsorted([_TAIL + 1e-9, 1 - _TAIL - 1e-9]).tolist()
    if first == last:
        return None
    steps = values[1:] - values[:-1]
    above = (steps[last:] > _GAP * (values[last:-1] - values[first])).nonzero()[0]
    below = (steps[:first] > _GAP * (values[last] - values[1 : first + 1])).nonzero()[0]
    if not (above.size or below.size):
        return None
    low = values[below.max(initial=-1) + 1]
    high = values[last + above.min(initial=len(steps) - last)]

    def variance(kept: NDArray) -> float:
        return float(((kept - (kept * mass).sum() / total) ** 2 * mass).sum() / total)

    with np.errstate(over="ignore"):
        is_inflated = variance(values) > _INFLATION * variance(np.clip(values, low, high))
    return (float(low), float(high)) if is_inflated else None
