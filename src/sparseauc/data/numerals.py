"""What distinct cells of text may mean: a missing value, a truth value, a number or a date."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray
from sparseauc.data.cells import chunks_of
from sparseauc.data.dates import DATE_SHAPE, DateReadings, read_dates

GAP = r"(?i)^(|\?|n/?a|<na>|nan|nat|null|\\N|#N/A|#[a-z/0]+[!?])$"
YES, NO = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")

# Missing values among numbers, such as SAS's .A to .Z. In a column of text, these are levels.
_NO_NUMBER = r"(?i)^(none|missing|n\.a\.|[-–—.]|--|\.[a-z_])$"
_EXPONENT = r"([eE][+-]?\d+)?$"
_NUMBER = {
    ".": r"^[+-]?((\d+|[1-9]\d{0,2}(,\d\d)*(,\d{3})+)(\.\d*)?|\.\d+|(?i:inf(inity)?))" + _EXPONENT,
    ",": r"^[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+|(?i:inf(inity)?))" + _EXPONENT,
}
_UNIT = r"^[-+−(]?[\d.,' ]*\d\)? *(?P<unit>[\pL°][\pL°/]{0,11}[23]?\.?)$"
_SPELLINGS = (
    (r"\s*[$€£¥₹%]\s*", ""),
    (r"[−–](\d)", r"-\1"),
    (r"^\(([\d.,' ]+)\)$", r"-\1"),
    (r"^([\d.,' ]+)-$", r"-\1"),
    (r"(\d)[ '’](\d{3})", r"\1\2"),
    (r"(\d)[ '’](\d{3})", r"\1\2"),  # matches cannot overlap, so one pass leaves every second gap
)


def matches(text: ArrowArray, pattern: str) -> NDArray[np.bool_]:
    """Which cells hold `pattern`."""
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))


def without(cells: ArrowArray, unwanted: NDArray[np.bool_]) -> ArrowArray:
    """The cells, with null in place of the `unwanted` ones."""
    # Not `if_else`, which garbles sliced strings in older versions of Arrow.
    return cells.take(pa.array(np.arange(len(cells)), mask=unwanted)) if unwanted.any() else cells


def _normalised(text: ArrowArray, form: Literal["NFC", "NFKC"]) -> ArrowArray:
    # Arrow's own utf8_normalize decomposes accents but does not compose them.
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    values = [cell and unicodedata.normalize(form, cell) for cell in text.to_pylist()]
    return pa.array(values, text.type)


def plain_numbers(cells: ArrowArray) -> NDArray[np.float64] | None:
    """The cells as floats, if each is spelt as a program would print it."""
    try:
        if len(cells) > 1000:
            cells[:100].cast(pa.float64(), safe=False)  # a cast that fails is slow
        return np.asarray(cells.cast(pa.float64(), safe=False))
    except pa.ArrowInvalid:
        return None


def unmistakable(value: object) -> str:
    """The text of a typed value. A float such as 1.234 gains a 0, or it might mean 1234."""
    text = str(value)
    is_doubtful = not isinstance(value, str) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text)
    return text + "0" if is_doubtful else text


def word_key(word: str) -> str:
    """A word among numbers, with its letter case and spacing normalised."""
    return " ".join(unicodedata.normalize("NFKC", word).lower().split())


def _folds_simply(word: str) -> bool:
    is_paired = all(one in (one.lower(), one.lower().upper()) for one in word)
    return is_paired and unicodedata.is_normalized("NFKC", word)


@dataclass(frozen=True)
class Vocabulary:
    """The distinct cells of some columns. Each meaning is worked out once, when first asked for."""

    text: ArrowArray

    @classmethod
    def of(cls, columns: Sequence[ArrowArray]) -> tuple["Vocabulary", list[NDArray]]:
        """The vocabulary of columns of text, and the place in it of each column's cells."""
        chunks = [chunk for column in columns for chunk in chunks_of(column)]
        joined = pa.chunked_array(chunks, pa.large_string()).combine_chunks()
        encoded = joined.dictionary_encode(null_encoding="encode")
        ends = np.cumsum([len(column) for column in columns])[:-1]
        return cls(encoded.dictionary.fill_null("")), np.split(np.asarray(encoded.indices), ends)

    @cached_property
    def levels(self) -> NDArray[np.object_]:
        """The cells as Python strings, with their accents composed."""
        return np.asarray(_normalised(self.text, "NFC").to_numpy(zero_copy_only=False))

    @cached_property
    def _trimmed(self) -> ArrowArray:
        return pc.utf8_trim_whitespace(_normalised(self.text, "NFKC"))

    @cached_property
    def is_gap(self) -> NDArray[np.bool_]:
        """Which cells stand for a missing value in any column."""
        return matches(self._trimmed, GAP)

    @cached_property
    def is_filled(self) -> NDArray[np.bool_]:
        """A mask of the cells that are not missing even among numbers, where a dash is missing."""
        return ~self.is_gap & ~matches(self._trimmed, _NO_NUMBER)

    def _truth(self, count: int) -> NDArray[np.float64]:
        yes, no = (matches(self._trimmed, f"(?i)^({'|'.join(w[:count])})$") for w in (YES, NO))
        return np.where(yes | no, yes, np.nan)

    @cached_property
    def truth(self) -> NDArray[np.float64]:
        """1 for "true", 0 for "false", and else NaN."""
        return self._truth(1)

    @cached_property
    def loose_truth(self) -> NDArray[np.float64]:
        """Like `truth`, but also of "yes", "N" and the like."""
        return self._truth(len(YES))

    @cached_property
    def may_be_number(self) -> NDArray[np.bool_]:
        """A quick test, which every number passes, even with a unit. Names such as "A12" fail."""
        return matches(self._trimmed, r"(?is)^([^a-z].*)?\d|^[^a-z]*inf")

    @cached_property
    def numbers(self) -> dict[str, NDArray[np.float64]]:
        """By decimal mark, the number that each cell spells, or NaN."""
        numerals = without(self._trimmed, ~matches(self._trimmed, r"\d|(?i:^[+-]?inf)"))
        if matches(numerals, r"[^\d.,eE+-]|-$").any():
            for pattern, replacement in _SPELLINGS:
                numerals = pc.replace_substring_regex(numerals, pattern, replacement)
        by_mark = {}
        for mark, thousands in (".,", ",."):
            digits = without(numerals, ~matches(numerals, _NUMBER[mark]))
            digits = pc.replace_substring(pc.replace_substring(digits, thousands, ""), mark, ".")
            by_mark[mark] = np.asarray(digits.cast(pa.float64(), safe=False))
        return by_mark

    @cached_property
    def has_comma(self) -> NDArray[np.bool_]:
        """Which cells have a comma between digits."""
        return matches(self.text, r"\d,\d")

    @cached_property
    def is_percent(self) -> NDArray[np.bool_]:
        """Which cells have a per cent sign."""
        return matches(self._trimmed, "%")

    @cached_property
    def ends_in_word(self) -> NDArray[np.bool_]:
        """A test that any cell with one of the `units` passes. Their pattern is slow to compile."""
        return matches(self._trimmed, r"^[-+−(]?[\d.,' ]*\d\)? *[^\d\s.,%)'+-][^\d\s]*[23]?\.?$")

    @cached_property
    def units(self) -> NDArray[np.object_]:
        """The word that follows each cell's number, such as "kg", in lower case, if any does."""
        suffixes = pc.struct_field(pc.extract_regex(self._trimmed, _UNIT), "unit").fill_null("")
        return pc.utf8_rtrim(pc.utf8_lower(suffixes), ".").to_numpy(zero_copy_only=False)

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        """Which cells are filled, but hold no number under either decimal mark."""
        return self.is_filled & np.isnan(self.numbers["."]) & np.isnan(self.numbers[","])

    def word_keys(self, places: NDArray[np.intp]) -> list[str]:
        """The `word_key` of the cells at some `places`."""
        return [word_key(cell) for cell in self.text.take(places).to_pylist()]

    def rare_spellings(self, places: NDArray[np.intp]) -> set[str]:
        """Those words at some `places` whose keys need Unicode's rules, which SQL does not have.

        Such a word has a full-width sign, say, or a letter whose capital does not lead back to it.
        """
        cells = set(self.text.take(places).to_pylist())
        return {cell.strip() for cell in cells if not _folds_simply(cell.strip())}

    def blanked(self, places: NDArray[np.intp]) -> "Vocabulary":
        """The same cells, with those at some `places` left empty."""
        if not places.size:
            return self
        unwanted = np.isin(np.arange(len(self.text)), places)
        return Vocabulary(without(self.text, unwanted).fill_null(""))

    def without_unit(self, unit: str) -> "Vocabulary":
        """The same cells, with those that end in `unit` as bare numbers."""
        bare = pc.replace_substring_regex(self._trimmed, r" *[\pL°/]+[\pL°/23]*\.?$", "")
        return Vocabulary(
            pa.array(np.where(self.units == unit, bare.to_pylist(), self.levels), pa.large_string())
        )

    @cached_property
    def is_date(self) -> NDArray[np.bool_]:
        """Which cells have the shape of a date."""
        return matches(self._trimmed, DATE_SHAPE)

    @cached_property
    def dates(self) -> DateReadings:
        """The readings of each cell as a date."""
        places = np.where(self.is_date, np.cumsum(self.is_date), 0)
        dated = self._trimmed.filter(self.is_date)
        readings = read_dates(pa.concat_arrays([pa.array([""], dated.type), dated]))
        return DateReadings._make(reading[places] for reading in readings)


def cell_kinds(cells: list[str]) -> NDArray[np.int8]:
    """For each cell, 1 if it is a number, -1 if it is text, and 0 if it is missing."""
    words = Vocabulary(pa.array(cells, pa.large_string()))
    is_number = ~np.isnan(words.numbers["."]) | ~np.isnan(words.numbers[","])
    return (2 * is_number - words.is_filled).astype(np.int8)
