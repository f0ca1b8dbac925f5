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
    values, places = np.unique(column[filled].astype(np.float64), return_inverse=True)
    if values.size < 3:
        return None
    mass = np.bincount(places, None if weights is None else weights[filled])
    first, last = np.searchsorted(np.cumsum(mass) / mass.sum(), [_TAIL + 1e-9, 1 - _TAIL - 1e-9])
    if first == last:
        return None
    steps = np.diff(values)
    above = np.flatnonzero(steps[last:] > _GAP * (values[last:-1] - values[first]))
    below = np.flatnonzero(steps[:first] > _GAP * (values[last] - values[1 : first + 1]))
    low = values[below.max(initial=-1) + 1]
    high = values[last + above.min(initial=len(steps) - last)]

    def variance(kept: NDArray) -> float:
        return float(np.average((kept - np.average(kept, weights=mass)) ** 2, weights=mass))

    with np.errstate(over="ignore"):
        is_inflated = variance(values) > _INFLATION * variance(np.clip(values, low, high))
    return (float(low), float(high)) if is_inflated else None
