"""Users' names and levels, made short enough for a picture and still told apart."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from os.path import commonprefix


@cache
def _letter_width(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw%@…":
        return 1.7
    if letter in " .,:;!|'()-fijlrtI":
        return 0.65
    return 1.2 if letter.isupper() else 1.05


def text_width(text: str) -> float:
    """The width of the longest line, in average letters. The reader's font is not known."""
    return max(sum(map(_letter_width, line)) for line in text.split("\n"))


def _head(text: str, width: float) -> str:
    """As much of the start of a text as fits."""
    for end, letter in enumerate(text):
        if (width := width - _letter_width(letter)) < 0:
            return text[:end]
    return text


def _shortened(text: str, width: float, others: Sequence[str]) -> str:
    """The start of a text, and the place where it parts from the most similar of the `others`."""
    if text_width(text) <= width:
        return text
    start = _head(text, width - 2)
    shared = max((len(commonprefix([text, other])) for other in others if other != text), default=0)
    if shared < len(start):
        return f"{start}…"
    start = _head(text, width * 0.4)
    room = width - text_width(start) - 2
    end = _head(text[::-1], room)[::-1]
    if len(text) - len(end) <= shared:
        return f"{start}…{end}"
    return f"{start}…{_head(text[max(shared - 2, 0) :], room - 2)}…"


def short_labels(texts: Sequence[str], width: float) -> list[str]:
    """Labels of at most about `width` letters, on one line, that differ wherever the texts do.

    Examples
    --------
    >>> short_labels(["balance_of_all_cards_3_months", "balance_of_all_cards_6_months", "age"], 20)
    ['balance_…_3_months', 'balance_…_6_months', 'age']
    """
    plain = [" ".join("".join(c if c.isprintable() else " " for c in t).split()) for t in texts]
    labels = [_shortened(text, width, plain) for text in plain]
    counts, seen = Counter(labels), Counter[str]()
    for at, label in enumerate(labels):
        if counts[label] > 1:
            seen[label] += 1
            labels[at] = f"{label} #{seen[label]}"
    return labels
