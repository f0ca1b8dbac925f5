"""Rows of text as people lay them out: find the header, and keep the rows of the table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray
from sparseauc.core.errors import InputError, NoRowsError, warn
from sparseauc.data.cells import Cells
from sparseauc.data.columns import match_name
from sparseauc.data.numerals import cell_kinds, matches, without

Row = tuple[int, list[str]]  # the line on which it starts, and its cells
Part = tuple[NDArray[np.int64], dict[int, ArrowArray]]  # some rows' lines, and columns by position

SAMPLE_ROWS = 60
_CHUNK_CELLS = 1 << 19
_IN_PLACE_OF_A_NUMBER = r"(?i)[<>≤≥]=? ?[-+]?[.,]?\d|(unknown|never|pending|refused|not .+)$"
_TOTALS = r"(?i)^((grand )?totals?|sum|summe|gesamt):?$"


def _usual_width(sample: list[list[str]]) -> int:
    counts = Counter(map(len, sample))
    # Among equally common widths the first wins, so that the header sets the standard.
    return max(counts, key=lambda width: (width > 1, counts[width]))


def _kinds(sample: list[list[str]], width: int) -> NDArray[np.int8]:
    """The `cell_kinds` of the sample. In a wide table, only the outer columns are examined."""
    padded = [(cells + [""] * width)[:width] for cells in sample]
    outer = [cells[:50] + cells[50:][-50:] for cells in padded]
    return cell_kinds(list(chain.from_iterable(outer))).reshape(len(sample), -1)


def _counts_up(cells: list[str]) -> bool:
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    return len(numbers) > 1 and bool(np.all(np.diff(numbers) == 1))


def _is_data(sample: list[list[str]], at: int) -> bool:
    """Whether a row of words has one that stands for a number, or that later rows share.

    A row of units has neither.
    """
    if any(re.match(_IN_PLACE_OF_A_NUMBER, cell) for cell in sample[at]):
        return True
    columns = zip(sample[at], *sample[at + 1 :], strict=False)
    return any(cell[:1].isalpha() and later.count(cell) > 1 for cell, *later in columns)


def _find_header(
    sample: list[list[str]], width: int, header: bool | None, label: str | None
) -> tuple[int | None, int]:
    """The positions in `sample` of the header, if there is one, and of the first row of data."""
    kinds = _kinds(sample, width)
    numeric = kinds[len(sample) // 2 :].sum(axis=0) > 0
    words, numbers = ((kinds[:, numeric] == kind).sum(axis=1) for kind in (-1, 1))
    is_full = [2 * sum(map(bool, cells)) > width for cells in sample]
    is_heading = [
        words[i] > 0 and (words[i] >= numbers[i] or _counts_up(cells))
        for i, cells in enumerate(sample)
    ]
    # A title is short of cells and holds text; anything else may be data and is never skipped.
    has_text = (kinds == -1).any(axis=1)
    is_title = has_text & [len(row) != width or (width > 2 and not any(row[1:])) for row in sample]
    top = next((i for i in range(len(sample)) if not is_title[i]), 0)
    if header is False:
        return None, top
    start = next((i for i in range(top, len(sample)) if is_full[i] and not is_heading[i]), top + 1)
    above = range(min(start + 1, len(sample)))
    is_name = label is not None and cell_kinds([label])[0] != 1
    candidates = [i for i in above if is_name and match_name(str(label), sample[i])]
    candidates = candidates or [i for i in above if is_heading[i] and is_full[i]]
    if candidates:
        at = max(candidates, key=lambda i: len(set(sample[i]) - {""}))
        is_units = (numbers == 0) & ((words > 0) | ~kinds.any(axis=1))
        below = range(at + 1, len(sample))
        return at, next((i for i in below if not is_units[i] or _is_data(sample, i)), len(sample))
    at = min(start, len(sample) - 1)
    if header or _stands_out(sample[at], sample[at + 1 :], numeric.any()):
        return at, at + 1
    return None, top


def _stands_out(first: list[str], rest: list[list[str]], has_numbers: bool) -> bool:
    """Whether a row is a header although no column of numbers shows it."""
    columns = list(zip(*rest, strict=False))
    if not has_numbers:
        return not any(cell in column for cell, column in zip(first, columns, strict=False))
    return _counts_up(first) and any(
        cell[:1].isalpha() and cell not in column and len(set(column)) == 2
        for cell, column in zip(first, columns, strict=False)
    )


def _names(heading: Row, body: list[list[str]], width: int, path: str | Path) -> list[str]:
    line, cells = heading
    names = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]
    if len(names) == width - 1 and all(len(row) == width for row in body):
        if not any(row[-1] for row in body):
            names.append("")
        elif [row[0] for row in body] == [str(i + 1) for i in range(len(body))]:
            names.insert(0, "")  # R leaves its row numbers unnamed
    while len(names) > width and not names[-1]:
        names.pop()
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InputError(f"{path}, line {line}: {count} columns are named {name!r}.")
    return names


def trimmed(flat: ArrowArray, positions: Sequence[int]) -> dict[int, ArrowArray]:
    """Columns that lie end to end, as trimmed text that is null where empty."""
    flat, n = pc.utf8_trim_whitespace(flat), len(flat) // len(positions)
    flat = without(flat, np.asarray(pc.equal(flat, "")))
    return {j: flat.slice(at * n, n) for at, j in enumerate(positions)}


class Grid:
    """The table among the rows of a file, found from the first `SAMPLE_ROWS` of them.

    A `label` helps to find the header. Columns without a name get their position, from "1".
    """

    def __init__(
        self, head: list[Row], path: str | Path, header: bool | None, label: str | None
    ) -> None:
        if not head:
            raise NoRowsError(f"{path}: the file has no rows.")
        sample = [list(map(str.strip, cells)) for _, cells in head]
        width = _usual_width(sample)
        at, start = _find_header(sample, width, header, label)
        given = [""] * width if at is None else _names(head[at], sample[start:], width, path)
        if start == len(head):
            raise NoRowsError(f"{path}: the file has a header but no rows.")
        if skipped := [str(line) for i, (line, _) in enumerate(head[:start]) if i != at]:
            warn(f"{path}: skipped the text above the data, on line {', '.join(skipped)}.")
        self.path, self.first_line, self._given = path, head[start][0], set(given)
        self.names = [
            name or (f"unnamed {position}" if str(position) in self._given else str(position))
            for position, name in enumerate(given, 1)
        ]
        self._heading = None if at is None else head[at][1]
        self._totals: Row | None = None  # held back, in case it is the last row
        self._totals_are_ordinary = False

    def is_all_data(self, first_column: ArrowArray) -> bool:
        """Whether rows that start with these cells can skip `parts`: none is a header or totals."""
        starts = first_column.fill_null("")
        if self._heading and pc.any(pc.equal(starts, self._heading[0].strip())).as_py():
            return False
        return self._totals_are_ordinary or not (self._totals or matches(starts, _TOTALS).any())

    def _data(self, rows: Iterable[Row]) -> Iterator[Row]:
        is_totals = re.compile(_TOTALS).match
        for row in rows:
            if row[1] == self._heading:  # files that were joined repeat their header
                continue
            if self._totals:
                yield self._totals
                self._totals, self._totals_are_ordinary = None, True
            if not self._totals_are_ordinary and is_totals(row[1][0].strip()):
                self._totals = row
            else:
                yield row

    def _checked(self, row: Row) -> list[str]:
        (line, cells), width = row, len(self.names)
        if len(cells) < width or (len(cells) > width and any(map(str.strip, cells[width:]))):
            cause = "Is it cut short?" if len(cells) < width else "Does a cell lack its quotes?"
            raise InputError(
                f"{self.path}, line {line}: the table has {width} columns, "
                f"but this row has {len(cells)}. {cause}"
            )
        return cells[:width]

    def parts(self, rows: Iterable[Row], positions: Sequence[int]) -> Iterator[Part]:
        """The columns at `positions` of those of `rows` that are data, some rows at a time."""
        data, width = ((row[0], self._checked(row)) for row in self._data(rows)), len(self.names)
        while chunk := list(islice(data, max(1, _CHUNK_CELLS // width))):
            flat = pa.array(list(chain.from_iterable(row for _, row in chunk)), pa.large_string())
            order = np.add.outer(positions, width * np.arange(len(chunk))).ravel()
            yield np.array([line for line, _ in chunk]), trimmed(flat.take(order), positions)

    def finish(self) -> None:
        """Call this after the last row."""
        if self._totals:
            warn(f"{self.path}, line {self._totals[0]}: skipped a row of totals.")

    def cells(self, part: Part | None) -> Cells:
        """A part as a table."""
        if part is None:
            raise NoRowsError(f"{self.path}: the file has a header but no rows.")
        columns = {self.names[j]: column for j, column in part[1].items()}
        return Cells(self.path, columns, part[0], unnamed=frozenset(columns.keys() - self._given))
