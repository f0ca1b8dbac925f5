"""The lines of a card's file, and the cells that state its class, direction and scale.

What holds for the whole card stands in every line, as words. So it outlasts sorting, the loss of
any line, and a spreadsheet's wish to turn labels into numbers or truth values.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError
from sparseauc.data.cells import Cells
from sparseauc.data.columns import match_name
from sparseauc.data.sources import Source
from sparseauc.families.cards.features import MOST_POINTS
from sparseauc.families.cards.rule_text import doubtful_point, parse_set, set_text

BASE = "(base)"
SCALE = "everyone; {:.10g} points are {:.6g} good to 1 bad; {:.6g} more double those odds"

_NUMBER = r"(-?\d{1,12}(?:[.,]\d+)?(?:e[+-]\d\d)?)"
_SCALE = re.compile(_NUMBER.join(re.split(r"\{.*?\}", SCALE)), re.IGNORECASE)
_MEANING = re.compile(
    r"(?is)more points mean a (higher|lower) risk"
    r"(?: of (?:(.+?) in (\{.+\})|(.+) = (.+)|class (.+)))?"
)


class Line(NamedTuple):
    """One line of a card's file. Its `place` starts any message about it."""

    place: str
    input: str
    rule: str
    points: int
    meaning: str = ""
    distinct_from: str = ""
    as_missing: str = ""


class Meaning(NamedTuple):
    """What a card's points stand for.

    Attributes
    ----------
    direction : int
        1 if more points mean a higher risk, and -1 if they mean a lower one.
    label : str or None
        The name of the outcome, if that is known.
    positive : tuple of str
        The labels whose risk it is, if those are known.
    """

    direction: int
    label: str | None = None
    positive: tuple[str, ...] = ()

    def text(self) -> str:
        """Such as "More points mean a higher risk of BAD = 1"."""
        words = f"More points mean a {'higher' if self.direction > 0 else 'lower'} risk"
        if not self.positive:
            return words
        if len(self.positive) > 1 or re.search(r"[={}]", self.positive[0]):
            return f"{words} of {self.label or 'class'} in {set_text(self.positive)}"
        name = f"{self.label} =" if self.label else "class"
        return f"{words} of {name} {self.positive[0]}"


def parse_meaning(line: Line) -> Meaning:
    """What the cell `meaning` of a line states."""
    if not (match := _MEANING.fullmatch(line.meaning.replace("\xa0", " "))):
        example = Meaning(1, "died", ("yes",)).text()
        raise InputError(
            f"{line.place}: `meaning` must read like {example!r}; got {line.meaning[:80]!r}."
        )
    word, label_of_set, labels, label, one, bare = match.groups()
    direction = 1 if word.lower() == "higher" else -1
    if labels:
        name = None if label_of_set == "class" else label_of_set
        return Meaning(direction, name, parse_set(labels))
    return Meaning(direction, label, tuple(filter(None, [one, bare])))


def parse_scale(line: Line) -> tuple[float, float, float]:
    """Of the base line: the points that double the odds, and some points with their odds."""
    if match := _SCALE.fullmatch(" ".join(line.rule.split())):
        anchor, odds, pdo = (float(number.replace(",", ".")) for number in match.groups())
        if min(odds, pdo) > 0:
            return pdo, anchor, odds
    raise InputError(
        f"{line.place}: the base must state the scale, as in {SCALE.format(600, 50, 20)!r}."
    )


def _points(place: str, name: str, text: str) -> int:
    most = 10 * MOST_POINTS if name == BASE else MOST_POINTS
    whole = re.fullmatch(r"([+-]?\d{1,7})([.,]0{1,2})?", text.replace("−", "-"))
    if not whole or abs(int(whole[1])) > most:
        raise InputError(f"{place}: points must be a whole number within ±{most:,}; got {text!r}.")
    return int(whole[1])


def _texts(table: Cells, name: str | None) -> Sequence[str]:
    """A column's cells, without the quote by which `to_csv` keeps a formula from running."""
    if name is None:
        return [""] * table.lines.size
    cells = table.columns[name].cast(pa.string()).to_pylist()
    return [re.sub(r"^'(?= *[-=+@])", "", cell or "").strip() for cell in cells]


def read_lines(source: str | Path | Frame) -> list[Line]:
    """The lines of delimited text, a workbook or a data frame."""
    if isinstance(source, str | os.PathLike):
        table = Source(Path(source).expanduser(), True, "rule").whole_table()
    else:
        columns = {str(name): pa.array(series.astype("string")) for name, series in source.items()}
        table = Cells("the card", columns, 1 + np.arange(len(source)), is_text=False)
    needed = [table.find(key, "card's") for key in ("input", "rule", "points")]
    optional = [match_name(key, table.columns) for key in Line._field_defaults]
    lines = []
    texts = [_texts(table, name) for name in (*needed, *optional)]
    # A spreadsheet may change the case of a name. Where a rule repeats it, it is spelt right.
    spelt = {BASE} | {name for name, rule in zip(*texts[:2], strict=True) if name in rule}
    for row, (name, rule, points, *stated) in enumerate(zip(*texts, strict=True)):
        place, cells = table.place(row), [name, rule, points]
        if not any(cells):  # a rule that was cleared, or a remark in another column
            continue
        if not all(cells):
            raise InputError(f"{place}: the column {needed[cells.index('')]!r} is empty.")
        name = match_name(name, spelt) or name
        lines.append(Line(place, name, rule, _points(place, name, points), *stated))
    rules = [line for line in lines if line.input != BASE]
    if doubt := doubtful_point([(line.rule, line.input) for line in rules]):
        at, cause = doubt
        raise InputError(f"{rules[at].place}: {cause}.")
    return lines
