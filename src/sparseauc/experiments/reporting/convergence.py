"""Does a falling curve near its floor at a linear rate: by a constant factor a step?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

_NOISE = 1e-7  # float32 scores resolve no smaller change in the objective
_FEWEST_STEPS = 4


@dataclass(frozen=True)
class Descent:
    """A curve as a floor and an excess above it, with two fits to the excess.

    Attributes
    ----------
    floor : float
        The curve's mean over its last quarter.
    excess : ndarray
        The curve less its floor, until that first sinks below three times the last quarter's
        standard deviation.
    rate : float
        The factor by which a step shrinks the excess, from a straight line through its logarithm.
    geometric_r2, power_r2 : float
        The share of the logarithm's variance that this line explains, and that a power of the
        step's number, a sublinear rate, explains. With under four steps of excess, these and
        `rate` are NaN.
    """

    floor: float
    excess: NDArray[np.float64]
    rate: float
    geometric_r2: float
    power_r2: float

    @property
    def is_linear(self) -> bool:
        """Whether a constant factor below 1 explains 90% of the fall, and more than a power."""
        return self.rate < 1 and self.geometric_r2 >= max(0.9, self.power_r2)


def describe_descent(curve: ArrayLike) -> Descent:
    """Split a curve, given after steps 1, 2, …, into its floor and the approach to it."""
    values = np.asarray(curve, float)
    tail = values[-max(1, values.size // 4) :]
    excess = values - tail.mean()
    excess = excess[: np.argmin(excess > max(3 * tail.std(), _NOISE))]
    if excess.size < _FEWEST_STEPS:
        return Descent(tail.mean(), excess, np.nan, np.nan, np.nan)
    steps, logs = np.arange(1, excess.size + 1), np.log(excess)
    geometric, power = (np.corrcoef(x, logs)[0, 1] ** 2 for x in (steps, np.log(steps)))
    return Descent(tail.mean(), excess, np.exp(np.polyfit(steps, logs, 1)[0]), geometric, power)
