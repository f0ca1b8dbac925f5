"""A few words among numbers or dates, such as "unknown" or "<0.1", which count as missing."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.numerals import Vocabulary, matches

MOSTLY = 0.9  # above this share of numbers, the other cells are no categories
MOST_WORDS = 20
_CODE = r"^\s*(0\d+|[A-Z]{1,3}-?\d+(\.\d+)?)\s*$"
_FEW_NUMBERS = 20  # no more distinct ones may as well be categories, such as 1, 2 and "3+"


def _are_few(words: Vocabulary, places: NDArray[np.intp]) -> bool:
    is_short = places.size <= 5 * MOST_WORDS  # each may have several spellings
    return is_short and len(set(words.word_keys(places))) <= MOST_WORDS


def words_among_numbers(words: Vocabulary, at: NDArray) -> NDArray[np.intp]:
    """The places in `words` of a column's words, if it is a column of numbers in spite of them.

    It is one if the words are few, and the numbers either fill nine tenths of its cells or are many
    and varied. Beside a cell such as 01234 or V57 they may all be codes.
    """
    if not words.is_word[at].any():
        return np.zeros(0, np.intp)
    counts = np.bincount(at, minlength=len(words.text))
    strays = np.flatnonzero((counts > 0) & words.is_word)
    numbers = np.flatnonzero((counts > 0) & words.is_filled & ~words.is_word)
    if not (strays.size and numbers.size and _are_few(words, strays)):
        return strays[:0]
    n_words, n_numbers = counts[strays].sum(), counts[numbers].sum()
    is_mostly = n_numbers > MOSTLY * (n_numbers + n_words) or n_numbers > n_words == 1
    is_varied = numbers.size > max(_FEW_NUMBERS, 3 * strays.size)
    has_code = matches(words.text.take(np.r_[numbers, strays]), _CODE).any()
    return strays if (is_mostly or is_varied) and not has_code else strays[:0]


def are_codes(words: Vocabulary, at: NDArray) -> bool:
    """Whether a column's numbers are codes, as 250.83 and 428 are beside V57 and E909.

    Most of its words must look like codes, and several different ones, since one may be a slip. Its
    numbers must repeat: measurements that do not would be of no use as categories.
    """
    counts = np.bincount(at, minlength=len(words.text))
    strays = np.flatnonzero((counts > 0) & words.is_word)
    numbers = counts[(counts > 0) & words.is_filled & ~words.is_word]
    n_codes = matches(words.text.take(strays), _CODE).sum()
    return bool(n_codes > max(1, strays.size / 2) and numbers.sum() >= 2 * numbers.size)


def words_among_dates(words: Vocabulary, at: NDArray) -> NDArray[np.intp]:
    """The places in `words` of a few cells without a digit, such as "never", among dates."""
    used = np.flatnonzero((np.bincount(at, minlength=len(words.text)) > 0) & words.is_filled)
    strays = used[~matches(words.text.take(used), r"\d")]
    return strays if _are_few(words, strays) else strays[:0]


def known_words(words: Vocabulary, keys: Collection[str]) -> NDArray[np.intp]:
    """The places in `words` of those that training had, whatever their case and spacing."""
    places = np.flatnonzero(~matches(words.text, r"^[+-]?\d*\.?\d*$"))
    return places[np.isin(words.word_keys(places), list(keys))]
