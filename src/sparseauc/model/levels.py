"""The levels of a category: which get a feature, and which one a value means."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.data.frames import Stored, value_counts
from sparseauc.data.numerals import GAP, NO, YES

MAX_LEVELS = 1000
MAX_CODES = 2**15
DENSE_LEVELS = 256
_FEW_LEVELS = 20
UNSEEN = -1.0

_NUMERAL = re.compile(r"[+-]?\d{1,40}([.,]\d{0,40})?")
_TRUTHS = dict.fromkeys(YES, "yes") | dict.fromkeys(NO, "no")
_GAP = re.compile(GAP)


def level_text(value: object) -> str:
    """A category's text. 3 and 3.0 are one, since a missing cell turns integers into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def count_levels(values: Stored) -> Counter[str]:
    """How many rows have each level. Empty text is a missing value, as it is in a file."""
    distinct, sizes = value_counts(values)
    counts: dict[str, int] = {}
    for value, count in zip(distinct, sizes.tolist(), strict=True):
        is_text = type(value) is str
        if (is_text or pd.isna(value) is not True) and (
            text := value if is_text else level_text(value)
        ).strip():
            counts[text] = counts.get(text, 0) + count
    return Counter(counts)


def kept_levels(counts: Mapping[str, int], coded: bool) -> list[str]:
    """The levels that get a feature or a code: the most frequent ones, in alphabetical order.

    Among many, or if most rows have their own, one that is seen once may identify its row.
    """
    singles = sum(count == 1 for count in counts.values())
    least = 2 if len(counts) > _FEW_LEVELS or 2 * singles > sum(counts.values()) > 4 else 1
    kept = sorted(level for level, count in counts.items() if count >= least)
    if len(kept) > (most := MAX_CODES if coded else MAX_LEVELS):
        kept = sorted(sorted(kept, key=counts.__getitem__, reverse=True)[:most])
    return kept


def folded(text: str) -> str:
    """A level with its case and spacing normalised, and any final full stop removed."""
    if text.isascii() and text.isalnum():
        return text.lower()
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return " ".join(words).removesuffix(" 00:00:00").removesuffix(".")


def numeral(words: str) -> Decimal | None:
    """The number that a `folded` level spells, if it spells one."""
    return Decimal(words.replace(",", ".")) if _NUMERAL.fullmatch(words) else None


def _keys(text: str) -> tuple[str, Decimal | None, str | None]:
    """What spellings of one level share: the words, the number, or the truth value."""
    number = numeral(words := folded(text))
    word = str(int(number == 1)) if number is not None and number in (0, 1) else words
    return words, number, _TRUTHS.get(word)


class Levels:
    """Finds the level that a value means.

    In turn: the level of the same text; missing, if the text is a mark such as "NA"; the one level
    that differs only in case, spacing or a final full stop; the one of the same number; the one of
    the same truth value, if the levels hold both a yes and a no.

    Examples
    --------
    >>> levels = Levels(["01234", "Oslo"])
    >>> [levels.code(value) for value in ("OSLO ", "Oslo.", 1234.0, "Rome", "n/a")]
    [1.0, 1.0, 0.0, -1.0, nan]
    """

    def __init__(self, levels: list[str]) -> None:
        self._places = {level: place for place, level in enumerate(levels)}

    @cached_property
    def _alike(self) -> list[dict[object, list[str]]]:
        groups: list[dict[object, list[str]]] = [defaultdict(list) for _ in range(3)]
        for level in self._places:
            for group, key in zip(groups, _keys(level), strict=True):
                if key is not None:
                    group[key].append(level)
        counts_on = len(groups[1]) > 2  # 0, 1, 2 are no truth values
        return groups[:2] if len(groups[2]) < 2 or counts_on else groups

    def candidates(self, text: str) -> list[str]:
        """The levels that `text` may be another spelling of."""
        for group, key in zip(self._alike, _keys(text), strict=False):
            if matches := group.get(key):
                return matches
        return []

    def of_number(self, number: Decimal) -> list[str]:
        """The levels that a value may mean which spells this number, but as no level does."""
        matches = self._alike[1].get(number, [])
        if not matches and number in (0, 1) and len(self._alike) > 2:
            return self._alike[2].get(_TRUTHS[str(int(number))], [])
        return matches

    def code(self, value: object, doubts: dict[str, list[str]] | None = None) -> float:
        """The index of a value's level: NaN if it is missing, and -1 if no single level matches.

        A value that fits several levels goes into `doubts`.
        """
        if not isinstance(value, str) and pd.isna(value) is True:
            return np.nan
        if (text := value if type(value) is str else level_text(value)) in self._places:
            return float(self._places[text])
        if _GAP.match(text.strip()):
            return np.nan
        if len(matches := self.candidates(text)) > 1 and doubts is not None:
            doubts.setdefault(text, matches)
        return float(self._places[matches[0]]) if len(matches) == 1 else UNSEEN

    def codes(self, values: Iterable[object], doubts: dict[str, list[str]]) -> NDArray[np.float64]:
        """The code of each value, and then NaN."""
        return np.array([*(self.code(value, doubts) for value in values), np.nan])
