"""Dates and durations as days, from text, from typed columns and from bare numbers."""

import re
import time
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray
from sparseauc.data.columns import DURATION, Column

SECONDS_A_DAY = 86_400
_MICROS_A_DAY = SECONDS_A_DAY * 10**6
_MONTHS = pa.array("jan feb mar apr may jun jul aug sep oct nov dec".split())  # noqa: SIM905
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DATE_SHAPE = (
    rf"(?i)^{_WEEKDAY}(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}"
    rf"|\d\d?(st|nd|rd|th|\.)?[- /]?{_MONTH}[- /]?(\d\d){{1,2}}|\d{{4}}[- /]{_MONTH}[- /]\d\d?"
    rf"|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}|{_MONTH}[- /]?\d{{4}}|(19|20)\d\d-(0\d|1[0-2]))"
    r"((,? +|T|:)\d\d?(:\d\d|\.\d\d\.\d\d)[\w :.,+-]*)?$"
)
_PARTS = (
    rf"(?i)^{_WEEKDAY}(?P<a>\d+|[a-z]+)(?:st|nd|rd|th)?(?P<gap>[-/. ]*)(?P<b>\d+|[a-z]+)"
    r"(?:st|nd|rd|th)?[-/., ]*(?P<c>\d+)(?:(?:,? +|T|:)(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone>\d\d?):?(?P<zone_minute>[0-5]\d)?)?)?$"
)
_SERIAL_1970 = 25_569  # a spreadsheet's number for 1 January 1970
_YEAR = 365.25
_LATEST = 90 * _YEAR  # training dates beyond this are stand-ins for "never", such as 9999-12-31


class DateReadings(NamedTuple):
    """The days since 1970 that each text may mean; NaN where it cannot be read that way."""

    day_first: NDArray[np.float64]
    month_first: NDArray[np.float64]
    year_first: NDArray[np.float64]  # of those like 24-02-14 alone
    is_dotted: NDArray[np.bool_]
    lacks_century: NDArray[np.bool_]


def _day(year: NDArray, month: NDArray, day: NDArray) -> NDArray[np.float64]:
    """Days since 1970, or NaN if the calendar has no such day."""
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("M8[M]")
    first, after = (start.astype("M8[D]").astype(np.int64) for start in (months, months + 1))
    exists = (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= after - first)
    return np.where(exists, first + day - 1, np.nan)


def read_dates(text: ArrowArray) -> DateReadings:
    """Every reading of cells that have `DATE_SHAPE`. A time without a zone counts as UTC."""
    # A month stands for its first day.
    text = pc.replace_substring_regex(text, rf"(?i)^({_MONTH})[- /]?(\d{{4}})$", r"1 \1 \2")
    text = pc.replace_substring_regex(text, r"^(\d{4}-\d\d)$", r"\1-01")
    # Oracle writes the time with full stops.
    text = pc.replace_substring_regex(text, r"(\d[ T]+\d\d?)\.(\d\d)\.(\d\d)", r"\1:\2:\3")
    parts = pc.extract_regex(text, _PARTS)

    def part(name: str) -> ArrowArray:
        return pc.struct_field(parts, name).fill_null("")

    def number(name: str) -> NDArray[np.float64]:
        digits = pc.utf8_trim(part(name), "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
        return np.asarray(pc.utf8_lpad(pc.replace_substring(digits, ",", "."), 1, "0").cast("f8"))

    def month_named(name: str) -> NDArray[np.int64]:
        start = pc.ascii_lower(pc.utf8_slice_codeunits(part(name), 0, 3)).cast(pa.string())
        return np.asarray(pc.index_in(start, _MONTHS).fill_null(-1)) + 1

    def holds(name: str, word: str) -> NDArray[np.bool_]:
        return np.asarray(pc.starts_with(pc.ascii_lower(part(name)), word))

    def in_full(year: NDArray) -> NDArray:
        return year + np.where(year < 69, 2000, 1900)

    hour, is_late = number("hour"), holds("half", "p")
    hour = np.where((is_late | holds("half", "a")) & (hour <= 12), hour % 12 + 12 * is_late, hour)
    zone = (60 * number("zone") + number("zone_minute")) * np.where(holds("sign", "-"), -1, 1)
    clock = np.floor(1e6 * number("second") + 1e-4) + 6e7 * (60 * hour + number("minute") - zone)
    clock[hour > 23] = np.nan

    def moment(year: NDArray, month: NDArray, day: NDArray) -> NDArray[np.float64]:
        return (_day(year, month, day) * _MICROS_A_DAY + clock) / _MICROS_A_DAY

    month_leads, month_follows = month_named("a"), month_named("b")
    a, b, c = number("a") + month_leads, number("b") + month_follows, number("c")
    lengths = {name: np.asarray(pc.utf8_length(part(name))) for name in "ac"}
    year_leads = (lengths["a"] == 4) & (month_leads == 0)
    year = np.where(lengths["c"] == 2, in_full(c), c)
    by_day, by_month = moment(year, b, a), moment(year, a, b)
    is_plain = year_leads | (month_leads > 0) | (month_follows > 0)
    plain = np.where(year_leads, moment(a, b, c), np.where(month_leads, by_month, by_day))
    is_short = ~is_plain & (lengths["c"] == 2) & ~holds("gap", "/")
    return DateReadings(
        np.where(is_plain, plain, by_day),
        np.where(is_plain, plain, by_month),
        np.where(is_short & (lengths["a"] == 2), moment(in_full(a), b, c), np.nan),
        holds("gap", "."),
        (lengths["c"] == 2) & ~year_leads,
    )


def in_century(days: NDArray, known: Column | None) -> NDArray[np.float64]:
    """Dates whose years had two digits, moved to the century that training's range shows.

    Without a range they span as few years as they can, and most are at most ten years ahead.
    """
    dates = np.floor(days).astype(np.int64).astype("M8[D]")
    years = dates.astype("M8[Y]").astype(np.int64)
    if known and not np.isnan(known.low):
        middle = (known.low + min(known.high, _LATEST)) / 2 / _YEAR
        moved = years + 100 * np.rint((middle - years) / 100).astype(np.int64)
    else:
        seen = np.unique(years)
        first = seen[(np.diff(seen, append=seen[0] + 100).argmax() + 1) % seen.size]
        moved = first + (years - first) % 100
        moved -= 100 * int(
            np.ceil((np.median(moved) - time.time() / SECONDS_A_DAY / _YEAR - 10) / 100)
        )
    months = dates.astype("M8[M]")
    return days + ((months + 12 * (moved - years)).astype("M8[D]") - months.astype("M8[D]")).astype(
        np.int64
    )


def may_be_a_code(text: str) -> bool:
    """Whether a date could as well be a version or a bank's sort code."""
    return re.fullmatch(r"\d\d?[-.]\d\d?[-.]\d\d|\d{4}-\d\d", text) is not None


def typed_days(values: NDArray) -> NDArray[np.float64]:
    """NumPy's dates as days since 1970, and its durations as days."""
    micros = values.astype(f"{values.dtype.kind}8[us]")
    return np.where(np.isnat(micros), np.nan, micros.view(np.int64) / _MICROS_A_DAY)


def days_of_numbers(values: NDArray, known: Column) -> dict[str, NDArray[np.float64]]:
    """The readings of bare numbers in a column of dates or durations that lie near its range.

    Days, this package's own unit, come first. They may hold a few stand-ins such as 9999-12-31.
    """
    readings = {"days": values, "seconds": values / SECONDS_A_DAY}
    if known.kind == DURATION:
        margin = 3 * max(known.high - known.low, abs(known.high))
        low, high = known.low - margin, known.high + margin
    else:
        whole = np.clip(np.nan_to_num(values), 0, 1e8)
        packed = _day(whole // 10_000, whole // 100 % 100, whole % 100)
        readings |= {
            "milliseconds": values / (1000 * SECONDS_A_DAY),
            "a spreadsheet's days": values - _SERIAL_1970,
            "YYYYMMDD": np.where(np.isnan(values), np.nan, packed),
        }
        for unit in ("seconds", "milliseconds"):  # or any small number would be a moment of 1970
            readings[unit] = np.where(np.abs(values) < 1e8, np.inf, readings[unit])
        low, high = known.low - 20 * _YEAR, min(known.high, _LATEST) + 20 * _YEAR
    filled, near = ~np.isnan(values), {}
    for unit, days in readings.items():
        fits = (days >= low) & (days <= high)
        if unit == "days":
            fits |= (days == known.high) | (fits[filled].mean() > 0.9)
        if fits[filled].all():
            near[unit] = days
    return near


def days_in_unit(known: Column) -> int | None:
    """1 if the numbers of training look like days since 1970, 86,400 if like seconds."""
    for factor in (1, SECONDS_A_DAY):
        if known.low / factor > -70 * _YEAR and 10 * _YEAR < known.high / factor < _LATEST:
            return factor
    return None
