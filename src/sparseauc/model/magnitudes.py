"""The size of a column's numbers, which shows a change of unit that the model's bins may hide."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sparseauc.model.chance import surprise
from sparseauc.model.profile import padded
from sparseauc.model.profile_bins import quantile_places
from sparseauc.model.profile_values import Held
from sparseauc.model.shifts import Change, Shift, direction_of
from sparseauc.model.wording import number_text

_QUARTILES = np.array([0.25, 0.5, 0.75])
_SHORT = 32  # distinct values
_STEPS = 32  # of the histogram, in each doubling
_DOUBLINGS = 50  # on either side of 1
_NOTABLE_FACTOR = 1.5
_LARGE_FACTOR = 1.9


def _roughly(number: float) -> str:
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.0f}" if rounded >= 1000 else number_text(rounded)


def _is_amount(values: NDArray, specials: list[float]) -> NDArray[np.bool_]:
    is_amount = np.abs(values) > 0
    for code in specials:
        is_amount &= values != code
    return is_amount


def _of_short_columns(columns: Sequence[Held]) -> NDArray[np.float64]:
    """`_of_column` of many columns at once. They have no special values, and none is negative."""
    distinct = padded([held.distinct for held in columns], _SHORT, 0, np.float64)
    shares = padded([held.shares for held in columns], _SHORT, 0, np.float64)
    cumulative = (shares * (distinct != 0)).cumsum(axis=1)
    totals = cumulative[:, -1:]
    places = (cumulative[:, None, :] < (_QUARTILES * totals)[:, :, None]).sum(axis=2)
    return np.hstack([totals, np.zeros_like(totals), np.take_along_axis(distinct, places, 1)])


def _of_column(distinct: NDArray, shares: NDArray, specials: list[float]) -> list[float]:
    is_amount = _is_amount(distinct, specials) if specials else distinct != 0
    if not is_amount.all():
        distinct, shares = distinct[is_amount], shares[is_amount]
    if not (total := shares.sum()):
        return [0.0] * 5
    negative = 0.0
    if distinct[0] < 0:
        negative = shares[: distinct.searchsorted(0)].sum() / total
        order = (distinct := np.abs(distinct)).argsort(kind="stable")
        places = order.take(quantile_places(shares.take(order), _QUARTILES))
    else:
        places = quantile_places(shares, _QUARTILES)
    return [total, negative, *distinct.take(places).tolist()]


class TrainingMagnitudes:
    """Gathers `Profile.magnitudes`. Short columns, as those of words, are measured together."""

    def __init__(self, n_inputs: int) -> None:
        self._rows = np.zeros((n_inputs, 5))
        self._short: dict[int, Held] = {}

    def add(self, at: int, held: Held, specials: list[float]) -> None:
        """Measure the numbers of input `at`, apart from its `specials`."""
        if 0 < held.distinct.size <= _SHORT and not specials and held.distinct[0] >= 0:
            self._short[at] = held
        else:
            self._rows[at] = _of_column(held.distinct, held.shares, specials)

    def finished(self) -> NDArray[np.float64]:
        """A row for each input. That of a category is all zeros."""
        if self._short:
            self._rows[list(self._short)] = _of_short_columns(list(self._short.values()))
        return self._rows


class Magnitudes:
    """A histogram of the absolute values of one column, without zeros and `specials`."""

    def __init__(self, specials: list[float]) -> None:
        self.specials = specials
        self.weights = np.zeros(2 * _DOUBLINGS * _STEPS + 1)
        self.present = self.negative = 0.0
        self.low, self.high = np.inf, -np.inf  # of all the values

    def add(self, values: NDArray, weights: NDArray) -> None:
        """Count some values."""
        self.low = float(np.fmin.reduce(values, initial=self.low))
        self.high = float(np.fmax.reduce(values, initial=self.high))
        self.present += weights[~np.isnan(values)].sum()
        is_amount = _is_amount(values, self.specials)
        values, weights = values[is_amount], weights[is_amount]
        self.negative += weights[values < 0].sum()
        doublings = np.log2(np.abs(values)).clip(-_DOUBLINGS, _DOUBLINGS) + _DOUBLINGS
        steps = np.rint(doublings * _STEPS).astype(np.intp)
        self.weights += np.bincount(steps, weights, self.weights.size)

    def absorb(self, other: "Magnitudes") -> None:
        """Count the values of `other` too."""
        self.weights = self.weights + other.weights
        self.present += other.present
        self.negative += other.negative
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)

    def rescaled(self, trained: NDArray, shift: Shift) -> Change | None:
        """The finding that the numbers are those of training times one factor.

        `trained` is the column's row of `Profile.magnitudes`.
        """
        (share, negative), usual, total = trained[:2], trained[2:], self.weights.sum()
        if not (share and total) or abs(self.negative / total - negative) > 0.15:
            return None
        sizes = 2.0 ** (np.arange(self.weights.size) / _STEPS - _DOUBLINGS)
        quartiles = sizes[quantile_places(self.weights, _QUARTILES)]
        logs = np.log(quartiles / usual)
        factor = float(np.exp(abs(logs[1])))
        if factor < _NOTABLE_FACTOR or np.ptp(logs) > abs(logs[1]) / 2:
            return None
        # At most half of training's amounts lay beyond their median, on either side.
        is_beyond = np.sign(logs[1]) * np.log2(sizes / usual[1]) > 1 / _STEPS
        n_found = shift.found[:-1].sum() * total / self.present
        n_trained = shift.trained[:-1].sum() * share
        if surprise(self.weights[is_beyond].sum() / total, n_found, 0.5, n_trained) <= shift.bar:
            return None
        median, before = float(quartiles[1]), float(usual[1])
        times, now, then = (_roughly(number) for number in (factor, median, before))
        aside = " without zeros" if share < 0.99 or total < 0.99 * self.present else ""
        return Change(
            "rescaled",
            "major" if factor >= _LARGE_FACTOR else "minor",
            direction_of(median, before),
            median,
            before,
            f"is about {times} times {'larger' if median > before else 'smaller'}",
            f"than in training: its median size{aside} is {now}, against {then}",
        )
