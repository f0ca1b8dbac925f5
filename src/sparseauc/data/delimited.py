"""Delimited text as people save it: find the delimiter, and split the lines into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError
from sparseauc.data.cells import Cells
from sparseauc.data.columns import match_name
from sparseauc.data.conversion import Converter, frame_of
from sparseauc.data.grid import SAMPLE_ROWS, Grid, Part, Row, trimmed
from sparseauc.data.numerals import matches
from sparseauc.data.text import Block

_DELIMITERS = "\t;|,"  # a tie goes to the earlier, as commas also occur inside numbers


def _rows(block: Block, more: Iterator[Block], delimiter: str, path: str | Path) -> Iterator[Row]:
    """The rows of a block that hold anything. A quoted cell may run on into `more` blocks.

    A space as delimiter stands for any run of blanks.
    """
    first = line = block[0]

    def lines() -> Iterator[str]:
        yield from io.StringIO(block[1] + "\n")
        while first + reader.line_num > line and (following := next(more, None)):
            yield from io.StringIO(following[1] + "\n")

    source = (" ".join(text.split()) for text in lines()) if delimiter == " " else lines()
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        cause = f"a quote is not closed at the end of its cell ({error})"
        if "field limit" in str(error):
            cause = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
            if first + reader.line_num > line + 1:
                cause += ", or its quote is not closed"
        raise InputError(f"{path}, line {line}: {cause}.") from error


def _head(blocks: Iterator[Block], delimiter: str, path: str | Path) -> Iterator[Row]:
    rows = (row for block in blocks for row in _rows(block, blocks, delimiter, path))
    return islice(rows, SAMPLE_ROWS)


def _agreement(text: str, delimiter: str) -> float:
    """The share of the first rows that `delimiter` splits into the usual number of cells."""
    if delimiter != " " and delimiter not in text:
        return 0.0
    widths: Counter[int] = Counter()
    with suppress(InputError):
        for _, cells in _head(iter([(1, text)]), delimiter, ""):
            widths[len(cells)] += 1
    usual = max((count for width, count in widths.items() if width > 1), default=0)
    return usual / max(1, widths.total())


def _find_delimiter(text: str) -> str:
    shares = {delimiter: _agreement(text, delimiter) for delimiter in _DELIMITERS}
    best = max(shares, key=shares.__getitem__)
    blanks = _agreement(text, " ")
    if blanks > shares[best] and (blanks == 1 or shares[best] < 0.4):
        return " "
    return best if shares[best] else ","


class Delimited:
    """A delimited file, read a block of lines at a time.

    Arrow splits the blocks in which every line is a plain row of data. The others go through the
    `csv` module, which can tell on what line a row starts and what is wrong with it.
    """

    def __init__(
        self, blocks: Iterable[Block], path: str | Path, header: bool | None, label: str | None
    ) -> None:
        blocks = iter(blocks)
        _, text = next(blocks, (1, ""))
        declared = re.match(r'"?sep=(.)"?(?=\n|$)', text)
        blocks = chain([(1, text[declared.end() :] if declared else text)], blocks)
        if text.startswith("```"):  # copied with its code fence
            blocks = ((line, re.sub("(?m)^```.*", "", block)) for line, block in blocks)
        seen: list[Block] = []  # not `tee`, which would go on holding dozens of blocks

        def from_the_top() -> Iterator[Block]:
            yield from seen
            for block in blocks:
                seen.append(block)
                yield block

        lines = (line for _, block in from_the_top() for line in io.StringIO(block + "\n"))
        start = "".join(islice(filter(str.strip, lines), 4 * SAMPLE_ROWS))
        if label and match_name(label, [start.partition("\n")[0].strip('"')]):
            self.delimiter = "\t"  # a lone column, whose cells may hold spaces or commas
        else:
            self.delimiter = declared[1] if declared else _find_delimiter(start)
        self.grid = Grid(list(_head(from_the_top(), self.delimiter, path)), path, header, label)
        self._blocks = chain(seen, blocks)
        self.positions: Sequence[int] = range(len(self.grid.names))  # to read; always with 0

    def parts(self) -> Iterator[Part]:
        """The columns at `positions`, some rows at a time."""
        for line, text in self._blocks:
            if (above := self.grid.first_line - line) > 0:
                *skipped, text = text.split("\n", above)
                if len(skipped) < above:
                    continue
                line += above
            if part := self._split_plainly(line, text):
                yield part
            else:
                rows = _rows((line, text), self._blocks, self.delimiter, self.grid.path)
                yield from self.grid.parts(rows, self.positions)
        self.grid.finish()

    def cells(self, part: Part | None) -> Cells:
        """One of the `parts` as a table."""
        return replace(self.grid.cells(part), has_semicolons=self.delimiter == ";")

    def _split_plainly(self, line: int, text: str) -> Part | None:
        if self.delimiter not in _DELIMITERS:
            return None
        content = (text + "\n").encode()
        ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
        if np.diff(ends, prepend=0).max() > csv.field_size_limit():
            return None

        def holds(pattern: str) -> bool:
            return bool(matches(pa.array([content], pa.large_binary()), pattern)[0])

        cell = rf'("([^"\n]|"")*"|[^"\n{self.delimiter}]*)'
        if '"' in text and not holds(rf"^({cell}[\n{self.delimiter}])*$"):
            return None
        names = [str(j) for j in range(len(self.grid.names))]
        wanted = [names[j] for j in self.positions]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(content),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(content) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(wanted, pa.large_string()), include_columns=wanted
                ),
            )
        except pa.ArrowInvalid:
            return None
        if table.num_rows != ends.size:
            return None
        flat = pa.concat_arrays(table.combine_chunks().to_batches()[0].columns)
        columns = trimmed(flat, self.positions)
        is_blank = rf'(^|\n)[\s"\x80-\xff{self.delimiter}]*\n'
        if all(column.null_count for column in columns.values()) and holds(is_blank):
            return None
        return (line + np.arange(ends.size), columns) if self.grid.is_all_data(columns[0]) else None


def read_delimited(path: str | Path, header: bool | None = None) -> Frame:
    """A table as a data frame of float64 and text columns. Without a header, they count from 1."""
    from sparseauc.data.sources import Source

    table = Source(Path(path), header).whole_table()
    frame = frame_of(Converter(dict.fromkeys(table.columns)).convert(table), table.lines.size)
    text = frame.select_dtypes("category").columns
    return frame.astype(dict.fromkeys(text, object)) if text.size else frame
