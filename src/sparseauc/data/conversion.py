"""The conversion of a table's cells to numbers, dates or categories."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray, Frame
from sparseauc.core.errors import CategoriesWarning, InputError, MissingValuesWarning, warn
from sparseauc.data import dates
from sparseauc.data.cells import Cells
from sparseauc.data.columns import (
    BOOLEAN,
    CATEGORY,
    DATE,
    DAY_FIRST,
    DAYS,
    DURATION,
    EMPTY,
    MONTH_FIRST,
    NUMBER,
    SECONDS,
    SHARE,
    Column,
)
from sparseauc.data.numerals import Vocabulary, matches, plain_numbers
from sparseauc.data.thousands import may_have_thousands, shows_thousands
from sparseauc.data.words import (
    MOSTLY,
    are_codes,
    known_words,
    words_among_dates,
    words_among_numbers,
)

_GROUP_CELLS = 1 << 18  # short columns share a vocabulary, as each call of Arrow has a fixed cost
_HEAD_ROWS = 1000
_NO_PLACES = np.zeros(0, np.intp)
_FEW_CODES = 20  # such as 4th to 20th, which are no measurements


class Text(NamedTuple):
    """A categorical column. Each cell is `levels[code]`, and an empty level is a missing value."""

    codes: NDArray
    levels: NDArray[np.object_]


Values = NDArray[np.float64] | Text
Found = tuple[Values, Column]


def _shown_marks(table: Cells, names: Collection[str], commas_only: bool) -> set[str] | None:
    """The decimal marks of the first cells that can be read in one way only.

    With `commas_only`, None if no comma stands between digits.
    """
    heads = [table.columns[name] for name in names]
    if table.lines.size > _HEAD_ROWS:
        heads = [cells[:_HEAD_ROWS] for cells in heads]
    words, _ = Vocabulary.of(heads)
    if commas_only and not words.has_comma.any():
        return None
    point, comma = (~np.isnan(words.numbers[mark]) for mark in ".,")
    return {mark for mark, alone in ((".", point & ~comma), (",", comma & ~point)) if alone.any()}


@dataclass
class Converter:
    """Turns the cells of one file, whole or batch after batch, into numbers and categories.

    Attributes
    ----------
    known : mapping
        For each column to convert, what training saw in it, or None to infer that.
    decimal, dayfirst
        The user's word on cells that can be read in two ways.
    later : callable, optional
        Gives the file's batches again, to look ahead when the first ones leave a doubt.
    """

    known: Mapping[str, Column | None]
    decimal: str | None = None
    dayfirst: bool | None = None
    later: Callable[[], Iterable[Cells]] | None = None
    takes_days: bool = False  # whether a number that may be days since 1970 is that for certain
    _marks: dict[str, str | None] = field(default_factory=dict)  # for cells such as 1.234
    _settled: dict[str, str] = field(default_factory=dict)  # spellings of the batches so far
    _is_mixed: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"`decimal` must be '.' or ','; got {self.decimal!r}.")

    def convert(self, table: Cells) -> dict[str, Found]:
        """The values of each column, and the kind of column that they show it to be.

        Missing cells become NaN, true and false 1 and 0, and dates the days since 1970 (UTC).
        """
        self.table = table
        self._marks = self._marks or self._likely_marks()
        converted = {name: self._unparsed(name, known) for name, known in self.known.items()}
        spelt = [name for name in converted if converted[name] is None]
        step = max(1, _GROUP_CELLS // max(1, table.lines.size))
        for group in (spelt[at : at + step] for at in range(0, len(spelt), step)):
            words, codes = Vocabulary.of([_as_text(table.columns[name]) for name in group])
            converted |= {n: self._parsed(n, words, at) for n, at in zip(group, codes, strict=True)}
        return {name: self._as_trained(name, *pair) for name, pair in converted.items() if pair}

    def _likely_marks(self) -> dict[str, str | None]:
        """The user's decimal mark, or else that of the file's other cells, or else training's."""
        usual = {name: known and known.spelling for name, known in self.known.items()}
        usual = {name: mark if mark in (".", ",") else None for name, mark in usual.items()}
        if self.decimal or not self.table.is_text or {".", ","} <= set(usual.values()):
            return {name: self.decimal or mark for name, mark in usual.items()}
        numeric = [n for n, known in self.known.items() if not known or known.kind != CATEGORY]
        shown = _shown_marks(self.table, numeric, commas_only="," not in usual.values())
        if shown and len(shown) == 1:
            return dict.fromkeys(usual, shown.pop())
        self._is_mixed = bool(shown)
        if not any(self.known[name] for name in numeric):
            return dict.fromkeys(usual, "." if shown is None else None)
        # A column that is not read may hold anything, so it can only raise a doubt.
        others = [name for name in self.table.columns if name not in self.known]
        hint = _shown_marks(self.table, others, "," not in usual.values()) or set()
        is_at_odds = {name: len(hint) == 1 and (m or ".") not in hint for name, m in usual.items()}
        return {name: "?" if is_at_odds[name] else mark for name, mark in usual.items()}

    def _is_open(self, name: str) -> bool:
        """Whether the user, training and the earlier batches have all left a column's mark open."""
        known = self.known[name]
        return not (self.decimal or (known and known.spelling) or name in self._settled)

    @cached_property
    def _file_marks(self) -> set[str]:
        """The decimal marks that the file's first rows show, in a cell or by a whole column."""
        names = [name for name, known in self.known.items() if not known or known.kind != CATEGORY]
        if shown := _shown_marks(self.table, names, commas_only=False):
            return shown
        words, places = Vocabulary.of([self.table.columns[name][:_HEAD_ROWS] for name in names])
        by_point, by_comma = words.numbers["."], words.numbers[","]
        return {"," for at in places if shows_thousands(by_point[at], by_comma[at])}

    def _mark_of_points(self, name: str, readings: dict[str, NDArray]) -> str:
        """The decimal mark of a column whose every point is like that of 1.701; "?" if in doubt."""
        if self._file_marks == {"."}:
            return "."
        if self._file_marks == {","} or shows_thousands(readings["."], readings[","]):
            return ","
        known, least = self.known[name], np.abs(readings[","][_differ(readings)]).min()
        may_be_thousands = not known or least <= max(known.high, -known.low)
        return "?" if self.table.has_semicolons and may_be_thousands else "."

    def _unparsed(self, name: str, known: Column | None) -> Found | None:
        """Convert a typed or plainly spelt column. Return None if its text needs parsing."""
        cells = self.table.columns[name]
        stored = cells.type
        if not _is_plain(stored):
            raise InputError(
                f"{self.table.path}: column {name!r} has type {stored}, which is not a number, "
                f"a date or text. List it under `drop`."
            )
        if known and known.kind == CATEGORY:
            return None
        if pa.types.is_temporal(stored):
            days = dates.typed_days(np.asarray(cells))
            return days, Column(DURATION if pa.types.is_duration(stored) else DATE)
        if not pa.types.is_large_string(stored):
            kind = BOOLEAN if pa.types.is_boolean(stored) else NUMBER
            return np.asarray(cells.cast(pa.float64(), safe=False)), Column(kind)
        mark = self._settled.get(name, self._marks[name])
        if mark in (",", "?") or not (known or self.table.is_text):
            return None
        numbers = plain_numbers(cells)
        if numbers is None:
            return None
        if self._is_open(name) and may_have_thousands(cells, numbers, self.table.has_semicolons):
            return None
        if self.later and np.any(numbers != np.rint(numbers), where=np.isfinite(numbers)):
            self._settled[name] = "."
        return numbers, Column(NUMBER, "." if self.decimal or self._is_mixed else None)

    def _parsed(self, name: str, words: Vocabulary, at: NDArray) -> Found:
        known = self.known[name]
        kind = known and known.kind
        if kind == CATEGORY:
            return Text(at, words.levels), Column(CATEGORY)
        if not (known or self.table.is_text) and not _are_measurements(words, at):
            return Text(at, words.levels), Column(CATEGORY)
        if known and known.words:
            words, at = _narrowed(words, at)
            words = words.blanked(known_words(words, known.words))
        filled = ~words.is_gap[at]
        truth = (words.loose_truth if kind == BOOLEAN else words.truth)[at]
        if filled.any() and not np.isnan(truth[filled]).any():
            return truth, Column(BOOLEAN)
        filled = words.is_filled[at]
        is_date = words.is_date[at]
        is_dated = is_date.sum() > (0 if kind == DATE else MOSTLY * filled.sum())
        if is_dated and kind in (None, DATE, DAYS, SECONDS):
            strays = _NO_PLACES if known else words_among_dates(words, at)
            if days := self._days(name, words.blanked(strays), at):
                return days[0], self._with_words(name, days[1], words, at, strays)
        as_text = Text(np.where(words.is_gap[at], -1, at), words.levels), Column(CATEGORY)
        if not known and filled.any() and not words.may_be_number[at].any():
            return as_text
        if kind == DURATION and np.isnan(words.numbers["."][at][filled]).all():
            spans = pd.to_timedelta(words.levels[at], errors="coerce").to_numpy()
            self.table.refuse(name, filled & np.isnat(spans), "is not a duration such as '2 days'")
            return dates.typed_days(spans), Column(DURATION)
        if unit := self._unit(name, words, at):
            words = words.without_unit(unit)
        strays = _NO_PLACES if known else words_among_numbers(words, at)
        is_stray = np.isin(at, strays) if strays.size else np.zeros(at.size, bool)
        if numbers := self._numbers(name, words, at, is_stray):
            values, description = numbers[0], self._with_words(name, numbers[1], words, at, strays)
            if unit or not words.is_percent[at].any():
                return values, description._replace(unit=unit)
            unit = self._percent_unit(known, values[words.is_percent[at]])
            shares = words.is_percent[at] & (unit == SHARE)
            return np.where(shares, np.round(values / 100, 15), values), description._replace(
                unit=unit
            )
        return as_text

    def _with_words(
        self, name: str, column: Column, words: Vocabulary, at: NDArray, strays: NDArray[np.intp]
    ) -> Column:
        """`column`, remembering the words at the places `strays`. A warning names them."""
        if not strays.size:
            return column
        keys, is_stray = sorted(set(words.word_keys(strays))), np.isin(at, strays)
        message = (
            f"{self.table.place(int(is_stray.argmax()))}: column {name!r} holds {column.kind}s, so "
            f"{', '.join(repr(key[:40]) for key in keys)} (in {is_stray.sum():,} of {at.size:,} "
            f"rows) will count as missing."
        )
        warn(MissingValuesWarning(message, name, keys))
        return column._replace(words=sorted({*keys, *words.rare_spellings(strays)}))

    def _unit(self, name: str, words: Vocabulary, at: NDArray) -> str | None:
        """Training's unit, or else the word that follows every number of the column."""
        if known := self.known[name]:
            return None if known.unit in ("%", SHARE) else known.unit
        if not words.ends_in_word[at].any():
            return None
        used = np.flatnonzero((np.bincount(at, minlength=len(words.text)) > 0) & words.is_filled)
        used = used[matches(words.text.take(used), r"^[^<>≤≥]*\d")]  # the others are words
        if not used.size or not re.match(r".?[\d.,\s]*\d\)?\s*[^\d\s.,%]", words.levels[used[0]]):
            return None
        is_plain = re.search(r"\d[.,]\d|\d\s\D", "|".join(words.levels[used[:20]]))
        if not (words.ends_in_word[used].all() and (is_plain or used.size > _FEW_CODES)):
            return None
        unit, *others = set(words.units[used])
        return unit if unit and (is_plain or len(unit) > 1) and not others else None

    def _percent_unit(self, known: Column | None, values: NDArray) -> str:
        """Whether 12% is 12, as in text, or 0.12, as in a workbook: as training had it."""
        if known and known.unit in ("%", SHARE):
            return known.unit
        if known and known.high > known.low:
            margin = (known.high - known.low) / 2
            fits = [
                np.all(np.abs(x - known.low - margin) <= 2 * margin) for x in (values, values / 100)
            ]
            if fits[0] != fits[1] or (fits[0] and known.high > 5):
                return "%" if fits[0] else SHARE
        return SHARE if self.table.is_workbook else "%"

    def _numbers(
        self, name: str, words: Vocabulary, at: NDArray, is_stray: NDArray[np.bool_]
    ) -> tuple[NDArray, Column] | None:
        known, filled = self.known[name], words.is_filled[at] & ~is_stray
        readings = {mark: numbers[at] for mark, numbers in words.numbers.items()}
        is_word = filled & words.is_word[at]
        count = int(is_word.sum())
        share = 1 - count / max(1, filled.sum())
        if known and known.kind == EMPTY:
            filled = filled & ~is_word
        elif known:
            what = {DATE: "a date", BOOLEAN: "true or false"}.get(known.kind, "a number")
            self.table.refuse(name, is_word, f"is not {what}, as the cells of training were")
        elif count and are_codes(words, at):
            return None
        elif count and share > MOSTLY:
            advice = "Correct it, or list the column under `categories` or `drop`"
            self.table.refuse(name, is_word, "is not a number", advice)
        elif count:
            if share > 0.5:
                place = self.table.place(int(is_word.argmax()))
                cause = f"{place}: text among the numbers of {name!r}"
                warn(CategoriesWarning(f"{cause}, which is read as categories.", name, cause))
            return None
        is_doubtful = _differ(readings)
        mark = self._spelling(name, readings, lambda later: later.numbers)
        has_only_points = self.table.is_text and not words.has_comma[at].any()
        is_open = self._is_open(name) and self._marks[name] in (None, ".")
        if is_open and has_only_points and is_doubtful.any():
            self._marks[name] = self._mark_of_points(name, readings)
        if mark is None and self._marks[name] in (None, "?"):
            doubted = is_doubtful & (words.has_comma[at] | (self._marks[name] == "?"))
            advice = "Set `decimal` to ',' or '.'"
            self.table.refuse(name, doubted, "may hold decimals or thousands", advice)
        mark = mark or ("," if self._marks[name] == "," else ".")
        if is_doubtful.any():
            self._settled[name] = mark
        wrong = filled & np.isnan(readings[mark])
        self._refuse_mixture(name, readings, "has the decimal mark {!r}")
        self.table.refuse(name, wrong, f"lacks the column's decimal mark, {mark!r}")
        is_notable = mark == "," or self.decimal or self._is_mixed or words.has_comma[at].any()
        return readings[mark], Column(NUMBER, mark if is_notable else None)

    def _refuse_mixture(self, name: str, readings: dict[str, NDArray], words: str) -> None:
        """Refuse a column that needs both of two spellings, and name a cell of each.

        `words` describes a cell, with "{}" in place of its spelling.
        """
        (one, first), (other, second) = readings.items()
        needs = {one: np.isnan(second) > np.isnan(first), other: np.isnan(first) > np.isnan(second)}
        if not all(rows.any() for rows in needs.values()):
            return
        earlier, later = sorted(needs, key=lambda spelling: needs[spelling].argmax())
        row = int(needs[earlier].argmax())
        example = f"{self.table.columns[name][row].as_py()!r} ({self.table.place(row)})"
        cause = f"{words.format(later)}, but {example} {words.format(earlier)}"
        self.table.refuse(name, needs[later], cause, "Write them all in one way")

    def _spelling(
        self,
        name: str,
        readings: dict[str, NDArray],
        readings_of: Callable[[Vocabulary], dict[str, NDArray]],
    ) -> str | None:
        """The one of two spellings that reads more of the column, in this batch or another."""

        def evidence() -> Iterator[dict[str, NDArray]]:
            yield readings
            if self.later and _differ(readings).any():
                for cells in self.later():
                    words, (at,) = Vocabulary.of([cells.columns[name]])
                    yield {key: values[at] for key, values in readings_of(words).items()}

        if self._settled.get(name) not in readings:
            for batch in evidence():
                failures = {key: np.isnan(values).sum() for key, values in batch.items()}
                if len(set(failures.values())) > 1:
                    self._settled[name] = min(failures, key=failures.__getitem__)
                    break
        return self._settled[name] if self._settled.get(name) in readings else None

    def _days(self, name: str, words: Vocabulary, at: NDArray) -> Found | None:
        known, filled = self.known[name], words.is_filled[at]
        readings = {order: days[at] for order, days in _by_order(words).items()}
        first = words.levels[at[words.is_date[at].argmax()]]
        read = max(np.isfinite(days).sum() for days in readings.values())
        if not known and dates.may_be_a_code(first) and read <= MOSTLY * filled.sum():
            return None
        if self.dayfirst is None:
            self._refuse_mixture(name, readings, "has the {}")
            order = self._spelling(name, readings, _by_order)
        else:
            order = DAY_FIRST if self.dayfirst else MONTH_FIRST
        if order is None and known and known.spelling in readings:
            order = known.spelling
        if order is None and words.dates.is_dotted[at].any():
            order = DAY_FIRST
        days = readings[order or DAY_FIRST]
        if known and known.kind == DATE and (filled & ~words.is_date[at]).any():
            bare = self._of_numbers(name, words.numbers["."][at], known)
            days = np.where(words.is_date[at], days, bare)
        self.table.refuse(name, filled & np.isnan(days), f"is not a date written like {first!r}")
        if order is None:
            cause = "may start with the day or the month"
            self.table.refuse(name, _differ(readings), cause, "Set `dayfirst` to true or false")
        if self.dayfirst is None and not (known and known.spelling):
            by_year = words.dates.year_first[at][filled]
            if np.unique(by_year).size > 5 and 3 * np.ptp(by_year) < np.ptp(days[filled]):
                advice = "Write that in full, or else set `dayfirst`"
                self.table.refuse(name, filled, "may start with the year", advice)
        if (is_short := words.dates.lacks_century[at] & ~np.isnan(days)).any():
            assumed, days[is_short] = days[is_short], dates.in_century(days[is_short], known)
            is_ahead = days[is_short] > time.time() / dates.SECONDS_A_DAY
            if not known and (np.any(assumed != days[is_short]) or is_ahead.mean() > 0.1):
                span = (np.datetime64(int(end(days[is_short])), "D") for end in (np.min, np.max))
                warn(
                    f"{self.table.path}: column {name!r} has years of two digits, and was read "
                    f"as {' to '.join(map(str, span))}. If that is wrong, write the years in full."
                )
        return days, Column(DATE, order)

    def _of_numbers(self, name: str, values: NDArray, known: Column) -> NDArray[np.float64]:
        """Read plain numbers in a column that held dates or durations in training."""
        filled = ~np.isnan(values)
        if not filled.any() or np.isnan(known.low):
            return values
        near = dates.days_of_numbers(values, known)
        if len(near) == 1 or ("days" in near and (self.takes_days or known.kind == DURATION)):
            return next(iter(near.values()))
        doubt = f"may count {' or '.join(near)}" if near else "is near none of them in any unit"
        cause = f"stands where training had {known.kind}s, and {doubt}. Give a {known.kind}"
        self.table.refuse(name, filled, cause)
        return values

    def _as_trained(self, name: str, values: Values, in_file: Column) -> Found:
        """The values in the unit that the column had in training."""
        if isinstance(values, Text):
            return values, in_file
        self.table.refuse(name, np.isinf(values), "is infinite. Give a number or leave it empty")
        known, is_time = self.known[name], in_file.kind in (DATE, DURATION)
        if known is None:
            return values, Column(EMPTY) if np.isnan(values).all() else in_file
        if known.kind in (in_file.kind, DAYS, EMPTY):
            return values, in_file
        if known.kind == SECONDS:
            return values * dates.SECONDS_A_DAY if is_time else values, Column()
        if known.kind in (DATE, DURATION) and in_file.kind == NUMBER:
            return self._of_numbers(name, values, known), known
        if known.kind == NUMBER and in_file.kind == DATE and (factor := dates.days_in_unit(known)):
            unit = "days" if factor == 1 else "seconds"
            warn(f"column {name!r} held numbers in training: its dates count in {unit} since 1970.")
            return values * factor, known
        if is_time or known.kind in (DATE, DURATION):
            cause = f"is a {in_file.kind}, but training had {known.kind}s here"
            self.table.refuse(name, ~np.isnan(values), cause)
        return values, known


def _as_text(cells: ArrowArray) -> ArrowArray:
    """A cast has a fixed cost, even to the type that the cells have."""
    return cells if pa.types.is_large_string(cells.type) else cells.cast(pa.large_string())


def _narrowed(words: Vocabulary, at: NDArray) -> tuple[Vocabulary, NDArray]:
    """The vocabulary of one column alone, and the places of its cells in that."""
    used, places = np.unique(at, return_inverse=True)
    return Vocabulary(words.text.take(used)), places


def _are_measurements(words: Vocabulary, at: NDArray) -> bool:
    """Whether a column that is typed as text is many different numbers, with a few words."""
    return np.unique(at).size > 2 * _FEW_CODES and words_among_numbers(words, at).size > 0


def _by_order(words: Vocabulary) -> dict[str, NDArray]:
    return {DAY_FIRST: words.dates.day_first, MONTH_FIRST: words.dates.month_first}


def _differ(readings: dict[str, NDArray]) -> NDArray[np.bool_]:
    """A mask of the cells that can be read in both ways, with different results."""
    one, other = readings.values()
    return (one < other) | (one > other)


def _is_plain(stored: pa.DataType) -> bool:
    if stored == pa.large_string() or pa.types.is_decimal(stored):
        return True
    is_odd = pa.types.is_time(stored) or pa.types.is_interval(stored)
    return pa.types.is_primitive(stored) and not is_odd


def frame_of(converted: Mapping[str, Found], n_rows: int) -> Frame:
    """Converted columns as a data frame of float64 and categories."""
    dtype_of = cache(lambda levels: pd.CategoricalDtype(pd.Index(levels, dtype=str)))

    def categorical(text: Text) -> pd.Categorical:
        used = np.flatnonzero(np.bincount(text.codes + 1)[1:])
        levels = sorted(set(text.levels[used]) - {""})
        places = {level: place for place, level in enumerate(levels)}
        codes = np.full(used.max(initial=0) + 2, -1, np.int32)
        codes[used] = [places.get(level, -1) for level in text.levels[used]]
        return pd.Categorical.from_codes(
            codes[text.codes], dtype=dtype_of(tuple(levels)), validate=False
        )

    columns = {n: categorical(v) if isinstance(v, Text) else v for n, (v, _) in converted.items()}
    return pd.DataFrame(columns, index=pd.RangeIndex(n_rows))
