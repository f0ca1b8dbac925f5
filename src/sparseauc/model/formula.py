"""A model's arithmetic as plain data, from raw columns to log-odds.

Explanations, plots, SQL and ONNX all read this one description. It sees each raw column as floats:
a number as it is, a category as the code of its level (-1 if unseen), and NaN if it is missing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.model.tables import Lookup

Values = Mapping[int, NDArray[np.float64]]  # by the position of the raw column


class Line(NamedTuple):
    """slope·(x - mean) of a numeric column, and 0 for a missing value."""

    column: int
    mean: float
    slope: float


class Curve(NamedTuple):
    """A piecewise-linear map of a numeric column, flat outside its `knots` and `gap` if missing.

    It acts on (x - centre)/scale rounded to single precision, as the kernels do.
    """

    column: int
    centre: float
    scale: float
    knots: NDArray[np.float64]
    levels: NDArray[np.float64]
    gap: float


Signal = Line | Curve | Lookup


# An encoded column: the position of a numeric raw column, or a table over raw columns.
Reading = Callable[[int], int | Lookup]


def columns_of(signal: Signal) -> tuple[int, ...]:
    """The one or two raw columns that `signal` reads."""
    if isinstance(signal, Lookup):
        return tuple(axis.column for axis in signal.axes)
    return (signal.column,)


def evaluate(signal: Signal, values: Values) -> NDArray[np.floating]:
    """The signal of each row."""
    if isinstance(signal, Lookup):
        return signal.at(values)
    x = values[signal.column]
    if isinstance(signal, Line):
        return np.where(np.isnan(x), 0, signal.slope * (x - signal.mean))
    scaled = np.clip((x - signal.centre) / signal.scale, signal.knots[0], signal.knots[-1])
    levels = np.interp(scaled.astype(np.float32), signal.knots, signal.levels)
    return np.where(np.isnan(x), signal.gap, levels)


@dataclass(frozen=True)
class Formula:
    """log-odds = intercept + Σ terms + Σ amplitudes·cos(phases + frequencies·signals).

    Every term and signal is zero on average over the training rows, except that the flag of a
    missing value is zero where the value is present.

    Attributes
    ----------
    intercept : float
    terms : list of Line, Curve or Lookup
        In log-odds. The `column` of each, or of its axes, is the position of a raw column.
    signals : list of Line, Curve or Lookup
        What the cosines read.
    frequencies : sparse array of shape (n_cosines, n_signals)
    phases, amplitudes : ndarray of shape (n_cosines,)
        Angles are in radians.
    """

    intercept: float = 0.0
    terms: list[Signal] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    frequencies: Matrix = field(default_factory=lambda: scipy.sparse.csr_array((0, 0)))
    phases: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    amplitudes: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

    @property
    def baseline(self) -> float:
        """The log-odds where every term and signal is zero."""
        return self.intercept + float(self.amplitudes @ np.cos(self.phases))

    def columns(self) -> list[int]:
        """The raw columns that are read, in increasing order."""
        return sorted({j for signal in (*self.terms, *self.signals) for j in columns_of(signal)})


def times(signal: Signal, weight: float) -> Signal:
    if isinstance(signal, Lookup):
        values: NDArray = weight * signal.values.astype(np.float64)
        stats = None if signal.stats is None else signal.stats * [1, 1, abs(weight)]
        return signal._replace(values=values, stats=stats)
    assert isinstance(signal, Line)
    return signal._replace(slope=float(weight * signal.slope))
