"""The spellings that Python takes for each level, as tables that an export can look up.

Databases and ONNX cannot normalise Unicode. A value that would need it gets no score.
"""

import re
from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

from sparseauc.data.numerals import GAP, NO, YES
from sparseauc.model.levels import UNSEEN, Levels, folded, numeral

SPACES = " \t\n\r\xa0"
# Combining accents, rare spaces, ligatures, and wide or narrow forms of letters, as a class.
UNNORMALISED = "[\u0300-\u036f\u2000-\u200a\u202f\u3000\u3099\u309a\ufb00-\ufb06\uff01-\uff9f]"
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Spellings(NamedTuple):
    """How a value finds its code. It tries `exact`, the marks of a missing value, then the others.

    Attributes
    ----------
    exact : dict
        By the value's own text.
    words : dict
        By its text in lower case, with single spaces and without a final full stop.
    numbers : dict
        By the number that it spells.
    unnormalised : list of str
        The levels that have a character of `UNNORMALISED`. Any other such value gets no score.
    """

    exact: dict[str, int]
    words: dict[str, int]
    numbers: dict[Decimal, int]
    unnormalised: list[str]


def _lowered(text: str) -> str:
    """`folded`, as far as an export can follow it."""
    words = " ".join(text.lower().split()).removesuffix(".")
    return words.replace("ß", "ss").replace("ς", "σ")


def spellings_of(levels: list[str], listed: Collection[float]) -> Spellings:
    """The spellings of the levels whose codes are `listed`. The others count as unseen."""
    matcher, unseen = Levels(levels), int(UNSEEN)
    codes = {level: code if code in listed else unseen for code, level in enumerate(levels)}
    words: dict[str, int] = {}
    numbers: dict[Decimal, int] = {}
    for text in (*levels, *YES, *NO):
        if len(meant := matcher.candidates(text)) == 1 and codes[meant[0]] != unseen:
            keys = [folded(text), _lowered(text)]
            if _DAY.fullmatch(keys[0]):
                keys.append(f"{keys[0]} 00:00:00")
            words |= dict.fromkeys(keys, codes[meant[0]])
        if (number := numeral(folded(text))) is not None:
            meant = matcher.of_number(number)
            if len(meant) == 1 and codes[meant[0]] != unseen:
                numbers[number] = codes[meant[0]]
    return Spellings(
        {
            text: code
            for text, code in codes.items()
            if code != unseen or re.match(GAP, text.strip())
        },
        words,
        numbers,
        [level for level in levels if re.search(UNNORMALISED, level)],
    )


def digits_of(number: Decimal) -> tuple[str, str]:
    """The digits before and after the decimal mark, without leading or trailing zeros."""
    whole, _, fraction = f"{number.copy_abs():f}".partition(".")
    return whole.lstrip("0"), fraction.rstrip("0")
