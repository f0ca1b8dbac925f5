"""Tell the time of an event, which must be no input, from a date such as a birth date.

Every new row's time lies past the range of training, so a model would give them all the effect
of its last few days. Risks and alert budgets would then follow whatever those days were like.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Table
from sparseauc.data.columns import DATE, IGNORED, NUMBER
from sparseauc.model.schema import Schema, is_frame

_LEAST_ROWS, _LEAST_DATES = 50, 3
_LATE_SHARE = 0.2  # of the rows, which stand in for new ones
_LONGEST_RECORD = 15 * 365  # days; dates that spread wider are births, hirings and the like
_IN_ORDER = 0.99  # the rank correlation of a date with the place of its row
_CUTS = (0.4, 0.6, 0.8)  # the shares of the rows that are taken for the past, in turn
_RECENT_SHARE = 0.2  # of the past
_LEAST_GAIN = 3.0  # in log likelihood


def _leaves_its_range(values: NDArray, time: NDArray) -> bool:
    """Whether most of the latest rows lie beyond the values of the earlier ones."""
    present = ~np.isnan(values)
    values, time = values[present], time[present]
    if values.size < _LEAST_ROWS or np.ptp(time) == 0:
        return False
    is_late = time >= max(np.quantile(time, 1 - _LATE_SHARE), time[time > time.min()].min())
    low, high = np.quantile(values[~is_late], [0.005, 0.995])
    if low == high:
        return False  # a flag that came into use is no clock
    return bool(max(np.mean(values[is_late] > high), np.mean(values[is_late] < low)) > 0.5)


def _is_in_order(days: NDArray) -> bool:
    """Whether the rows are sorted by these dates, or nearly, in either direction."""
    ranks = np.searchsorted(np.sort(days), days)
    turns = np.sign(np.diff(days))
    is_monotone = abs(turns.sum()) == np.count_nonzero(turns)
    return is_monotone or abs(np.corrcoef(ranks, np.arange(days.size))[0, 1]) > _IN_ORDER


def _carries_forward(days: NDArray, positive: NDArray) -> bool:
    """Whether the rate at the latest dates foretells later ones better than the mean rate does."""
    labels, gains = positive[np.argsort(days, kind="stable")], []
    for cut in _CUTS:
        past, future = np.split(labels, [int(cut * labels.size)])
        recent = past[-int(_RECENT_SHARE * past.size) :]
        mean, latest = ((rows.sum() + 0.5) / (rows.size + 1) for rows in (past, recent))
        gains.append(
            future.sum() * np.log(latest / mean)
            + (~future).sum() * np.log((1 - latest) / (1 - mean))
        )
    return bool(np.median(gains) > _LEAST_GAIN)


def _clock(dates: dict[int, NDArray], positive: NDArray) -> int | None:
    """Which of the date columns tells when each row arose, if any does."""
    dates = {
        j: days
        for j, days in dates.items()
        if np.isnan(days).mean() < 0.1 and np.unique(days[~np.isnan(days)]).size >= _LEAST_DATES
    }
    if not dates or positive.size < _LEAST_ROWS:
        return None
    recent = {j: d for j, d in dates.items() if np.nanmax(d) - np.nanmin(d) < _LONGEST_RECORD}
    latest = max(dates, key=lambda j: np.nanmedian(dates[j]))
    for j in (latest, *recent):
        if _is_in_order(dates[j][~np.isnan(dates[j])]):
            return j
    if latest not in recent:
        return None
    present = ~np.isnan(dates[latest])
    days = dates[latest][present]
    has_hours = np.unique(np.round(days % 1, 4)).size > 2  # a time zone gives two at most
    return latest if has_hours or not _carries_forward(days, positive[present]) else None


def event_times(
    table: Table, schema: Schema, positive: NDArray, time: NDArray | None, kept: Collection[int]
) -> list[int]:
    """The columns whose values on new rows will lie past those of training.

    Given the rows' `time`, these are the dates and numbers that leave their earlier range in the
    latest fifth of the rows. Without it, a date column may stand in for the time: one by which the
    rows are sorted, or else the latest, if it spans under 15 years and either has times of day or
    has no effect that holds on later rows.

    Parameters
    ----------
    table : array, sparse matrix or data frame
        Only a data frame can have such columns.
    schema : Schema
        Of `table`.
    positive : ndarray of bool, of shape (n_rows,)
    time : ndarray of shape (n_rows,) or None
    kept : collection of int
        The places of columns that must stay inputs.

    Returns
    -------
    list of int
        The places of the columns. They are never all the inputs that are left.
    """
    if not is_frame(table) or (time is None and not schema.of_kind(DATE).any()):
        return []
    kinds = (DATE,) if time is None else (DATE, NUMBER)
    places = [j for j in range(schema.n_columns) if schema.kind(j) in kinds]

    def values(j: int) -> NDArray[np.float64]:
        return schema.take(np.array([j])).values(table, [j])[:, 0]

    clock = None
    if time is None:
        if (clock := _clock({j: values(j) for j in places}, positive)) is None:
            return []
        time = values(clock)
    timed = ~np.isnan(time)
    clocks = [
        j
        for j in places
        if j not in kept and (j == clock or _leaves_its_range(values(j)[timed], time[timed]))
    ]
    return clocks if len(clocks) < np.count_nonzero(~schema.of_kind(IGNORED)) else []
