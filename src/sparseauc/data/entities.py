"""Columns whose values repeat and name someone: a patient, a device or a shop."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.data.agreement import agreement, counted_codes, joint_codes, neighbour_agreement
from sparseauc.data.frames import Stored

LEAST_VALUES = 20
# Rows, as shares of the table, that show whether a column has many values. Steps of the golden
# ratio fall in with no period of a panel.
_GLANCE = np.arange(250) * 0.6180339887 % 1
_MANY_VALUES = 100
_MORE_THAN_BINS = 200  # values, which a table of a number cannot keep apart
_FEW_ROWS = 20  # of one value, on average
_LEAST_AGREEMENT, _STRONG_AGREEMENT, _PLAIN_AGREEMENT = 0.05, 0.5, 0.75
_MOST_PLACEHOLDERS = 3
_FAR_COMMONER = 3  # times the rows of the next commonest value
_LEAST_PLACEHOLDER_SHARE = 0.02  # of the rows; a rarer value may be one busy person
_SOME_ROWS, _MOST_ROWS, _NEARLY_ALL = 0.1, 0.75, 0.95


def mostly_repeat(codes: NDArray) -> bool:
    """Whether most rows share their code with another row."""
    sizes = np.bincount(codes)
    return bool(sizes[sizes > 1].sum() >= _MOST_ROWS * codes.size)


def are_whole(numbers: NDArray[np.float64]) -> bool:
    """Whether the numbers are all whole. Taking remainders would be many times slower."""
    return bool(np.all(np.isfinite(numbers) & (numbers == np.floor(numbers))))


def _fill_their_range(distinct: NDArray) -> bool:
    """Whether distinct numbers are whole, and include most whole numbers in their range."""
    return bool(np.ptp(distinct) < 2 * distinct.size and are_whole(distinct))


def _effective_count(sizes: NDArray) -> float:
    """The number of equally common values with which two rows would match as often."""
    return float(sizes.sum() ** 2 / np.sum(sizes.astype(np.float64) ** 2))


def _placeholders(sizes: NDArray) -> NDArray[np.intp]:
    """The places of values that name nobody, such as "guest" or 0, given the rows of each value.

    They are a few values, each far commoner than any of the many others.
    """
    least = max(_FEW_ROWS, _LEAST_PLACEHOLDER_SHARE * sizes.sum())
    if sizes.size < _MANY_VALUES / 2 or sizes.max() <= least:
        return np.zeros(0, np.intp)
    top = np.argpartition(-sizes, range(_MOST_PLACEHOLDERS + 1))[: _MOST_PLACEHOLDERS + 1]
    stands_out = sizes[top[:-1]] > np.maximum(_FAR_COMMONER * sizes[top[1:]], least)
    found = top[: np.flatnonzero(stands_out).max(initial=-1) + 1]
    return found if _effective_count(np.delete(sizes, found)) >= _MANY_VALUES / 2 else found[:0]


def _explained(values: NDArray, n_stretches: int) -> float:
    """The share of the variance of a sequence that lies between equally long stretches of it."""
    stretches, centred = np.arange(values.size) * n_stretches // values.size, values - values.mean()
    between = np.sum(np.bincount(stretches, centred) ** 2 / np.bincount(stretches))
    return float(between / (centred @ centred + 1e-9))


@dataclass(frozen=True)
class Repeating:
    """A column of many values, which repeat.

    Attributes
    ----------
    rows : ndarray of int
        The rows that have a value. The other arrays are of these rows.
    codes : ndarray of int
        Each row's value, as a place. Those of numbers are in increasing order.
    numbers : ndarray or None
        The distinct values, unless they are text.
    is_named : bool
        Whether the heading is one that ids have. It only settles what the rows leave open.
    """

    rows: NDArray[np.intp]
    codes: NDArray[np.intp]
    numbers: NDArray[np.float64] | None
    is_named: bool

    @classmethod
    def of(cls, values: Stored, is_named: bool) -> Self | None:
        """The description of a column, or None if its values are too few or repeat by chance."""
        is_categorical = isinstance(values, pd.Categorical)
        if values.dtype.kind in "bcmM" or (
            is_categorical and len(values.categories) < LEAST_VALUES
        ):
            return None
        stored = values.codes if is_categorical else values
        glance = stored.take((_GLANCE * len(values)).astype(np.intp))
        if (count := len(pd.unique(glance))) < LEAST_VALUES:
            return None
        is_numeric = values.dtype.kind in "iuf"
        if (
            isinstance(values, np.ndarray)
            and is_numeric
            and 2 * count > min(len(glance), len(values))
        ):
            # Most such columns hardly repeat, which sorting shows more quickly than hashing.
            filled = np.sort(values[np.isfinite(values)])
            distinct = filled[np.append(True, filled[1:] != filled[:-1])]
            repeated = 1 - distinct.size / filled.size
            may_be_id = is_named or _fill_their_range(distinct.astype(np.float64))
            if repeated < (_SOME_ROWS if may_be_id else _MOST_ROWS / 2):
                return None
        codes, distinct = counted_codes(values) or pd.factorize(values, sort=is_numeric)
        rows = np.flatnonzero(codes >= 0)
        numbers = np.asarray(distinct, np.float64) if is_numeric else None
        is_named = is_named and (numbers is None or are_whole(numbers))
        column = cls(rows, codes[rows], numbers, is_named)._without_placeholders()
        if column.effective_count < LEAST_VALUES:
            return None
        if numbers is None or is_named or mostly_repeat(column.codes):
            return column
        return column if column.may_count_people else None

    def _without_placeholders(self) -> Self:
        """The column with its placeholders as missing values."""
        if not (self.is_discrete and (places := _placeholders(self.sizes)).size):
            return self
        is_name = np.ones(self.sizes.size, bool)
        is_name[places] = False
        is_filled = is_name[self.codes]
        codes = (np.cumsum(is_name) - 1)[self.codes[is_filled]]
        numbers = None if self.numbers is None else self.numbers[is_name]
        return replace(self, rows=self.rows[is_filled], codes=codes, numbers=numbers)

    @cached_property
    def has_a_density(self) -> bool:
        """Whether nearby numbers are about equally common, as measurements are and ids are not."""
        logs = np.log(self.sizes)
        return self.numbers is not None and _explained(logs, min(20, logs.size // 5)) > 0.4

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """The number of rows of each value."""
        return np.bincount(self.codes)

    @cached_property
    def effective_count(self) -> float:
        """The number of equally common values with which two rows would match as often."""
        return _effective_count(self.sizes)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether the values are text or whole numbers."""
        return self.numbers is None or are_whole(self.numbers)

    @property
    def is_serial(self) -> bool:
        """Whether the values are whole numbers that fill their range, or rise down the rows."""
        if self.numbers is None or not self.is_discrete:
            return False
        return _fill_their_range(self.numbers) or bool(np.all(np.diff(self.codes) >= 0))

    @property
    def may_count_people(self) -> bool:
        """Whether the values are many whole numbers that fill their range evenly, with few rows."""
        if self.numbers is None or self.effective_count < _MORE_THAN_BINS:
            return False
        has_few_rows = 1 / (1 - _SOME_ROWS) <= self.sizes.mean() <= _FEW_ROWS
        return has_few_rows and _fill_their_range(self.numbers) and not self.has_a_density

    def groups(self, n_rows: int) -> NDArray[np.intp]:
        """A number for each of all the rows. One without a value is a group of its own."""
        groups = self.sizes.size + np.arange(n_rows)
        groups[self.rows] = self.codes
        return pd.factorize(groups)[0]

    def label_agreement(self, positive: NDArray, units: NDArray | None) -> float:
        """How far rows of one value share their label, beyond any trend of the numbers."""
        labels = positive[self.rows]
        correlation = agreement(self.codes, labels)
        if correlation > _LEAST_AGREEMENT and units is not None:
            correlation = min(correlation, agreement(self.codes, labels, units[self.rows]))
        if (
            correlation > _LEAST_AGREEMENT
            and self.numbers is not None
            and not self._counts_up(correlation)
        ):
            trend = max(neighbour_agreement(self.codes, labels), 0)
            correlation = correlation - trend if trend < 0.7 * correlation else 0.0
        return correlation if correlation > _LEAST_AGREEMENT else 0.0

    def _counts_up(self, label_agreement: float) -> bool:
        """Whether ids were given out in the order of the label, which looks like a trend."""
        if self.numbers is None or not self.is_discrete or label_agreement < _NEARLY_ALL:
            return False
        is_consecutive = np.all(np.diff(self.numbers) == 1) and np.all(np.diff(self.codes) >= 0)
        return self.is_named or bool(is_consecutive and self.numbers.size >= _MANY_VALUES)

    def is_measurement(self, positive: NDArray) -> bool:
        """Whether the values are a trait that happens to tell people apart, such as an income."""
        if self.numbers is None:
            return False
        if not self.is_discrete or self.has_a_density:
            return True
        return not (self.is_named or self.is_serial) and self._has_a_trend(positive)

    def _has_a_trend(self, positive: NDArray) -> bool:
        """Whether the rate differs between stretches of the numbers."""
        rates = np.bincount(self.codes, positive[self.rows]) / self.sizes
        return _explained(rates, 5) * rates.size > 18.5  # chi-squared at 0.1%, with 4 degrees

    def _fixes(self, values: Stored) -> bool:
        """Whether some column of measurements is constant within each value of this one."""
        if values.dtype.kind not in "iuf":
            return False
        other = pd.factorize(values[self.rows], use_na_sentinel=False)[0]
        if np.bincount(other).max() > other.size / 2 or other.max() < 10:
            return False
        changes = pd.unique(joint_codes(self.codes, other)).size - self.sizes.size
        return changes < (1 - _NEARLY_ALL) / 2 * (self.rows.size - self.sizes.size)

    def names_subjects(self, label_agreement: float, others: Iterable[Stored]) -> bool:
        """Whether the values identify the subjects of the rows, so that new rows have new values.

        Otherwise they are the levels of a category, which will return.
        """
        count, mean_size = self.effective_count, self.sizes.mean()
        if self.has_a_density or (count < _MANY_VALUES / 2 and mean_size > _FEW_ROWS):
            return False
        # People have about as many rows as each other. Some levels of a category are far commoner.
        is_even = self.sizes.var() < 1.5 * (mean_size - 1)
        bar = _STRONG_AGREEMENT if is_even else _PLAIN_AGREEMENT
        if label_agreement > bar and (count >= _MANY_VALUES or mean_size <= _FEW_ROWS):
            return True
        runs = 1 + np.count_nonzero(np.diff(self.codes))
        if self.is_discrete and runs - self.sizes.size < (self.rows.size - self.sizes.size) / 10:
            return True  # once its rows have ended, a value never returns
        if self.is_discrete and self.sizes.var() < (mean_size - 1) / 4:
            return True  # a panel: chance would deal the rows far less evenly
        if label_agreement < 2 * _LEAST_AGREEMENT:
            return False  # the remaining signs are weaker, and so is the leak
        if self.is_discrete and self.numbers is not None and count >= _MORE_THAN_BINS:
            return True
        if self.is_named and is_even and mean_size >= 2:
            return True
        return any(map(self._fixes, others))

    def counts_people(self, positive: NDArray, others: Iterable[Stored]) -> bool:
        """Whether the values are serial numbers of people, however little their labels agree.

        Each number then fixes another measurement, and its size says nothing of the label.
        """
        if not self.may_count_people or self._has_a_trend(positive):
            return False
        return any(map(self._fixes, others))

    def lies_within(self, groups: NDArray) -> bool:
        """Whether each value occurs in only one of the `groups`, so that new groups lack it."""
        return pd.unique(joint_codes(self.codes, groups[self.rows])).size == self.sizes.size
