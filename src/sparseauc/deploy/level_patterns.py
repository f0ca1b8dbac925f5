"""Regular expressions by which an ONNX graph finds the level that a value means."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from sparseauc.data.numerals import GAP
from sparseauc.deploy.spellings import SPACES, UNNORMALISED, Spellings, digits_of

_SPACE = f"[{SPACES}]"
_PER_PATTERN = 500  # RE2 limits the size of a compiled pattern

MISSING_PATTERN = f"(?i){_SPACE}*{GAP.removeprefix('(?i)^').removesuffix('$')}{_SPACE}*"
UNNORMALISED_PATTERN = f"(?s).*{UNNORMALISED}.*"


def _of_words(key: str) -> str:
    words = (re.escape(word).replace("ss", "(?:ss|ß)") for word in key.split(" "))
    return f"{_SPACE}+".join(words) + (r"\." if key.endswith(".") else r"\.?")


def _of_number(number: Decimal) -> str:
    whole, fraction = digits_of(number)
    sign = "[+-]?" if number == 0 else "-" if number < 0 else r"\+?"
    decimals = f"[.,]{fraction}0*" if fraction else "(?:[.,]0*)?"
    return rf"{sign}0*{whole or '0'}{decimals}\.?"


def bit_patterns(spellings: Spellings) -> Iterator[tuple[int, list[str]]]:
    """Each power of two, with patterns for the values whose code plus one holds that power.

    A graph thus tells a thousand levels apart with ten matches.
    """
    spelt = [(_of_words(key), code) for key, code in spellings.words.items()]
    spelt += [(_of_number(number), code) for number, code in spellings.numbers.items()]
    by_power = defaultdict(list)
    for pattern, code in spelt:
        for bit in range((code + 1).bit_length()):
            if (code + 1) >> bit & 1:
                by_power[2**bit].append(pattern)
    for power, patterns in sorted(by_power.items()):
        runs = (patterns[at : at + _PER_PATTERN] for at in range(0, len(patterns), _PER_PATTERN))
        yield power, [f"(?i){_SPACE}*(?:{'|'.join(run)}){_SPACE}*" for run in runs]
