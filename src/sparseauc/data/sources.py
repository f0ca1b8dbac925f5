"""Read any file, folder or pattern as batches of cells. A whole file is its batches joined."""

import itertools
import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from sparseauc.core import limits
from sparseauc.core.errors import InputError, NoRowsError, warn
from sparseauc.core.limits import READ_LESS, too_large
from sparseauc.data.cells import Cells, joined
from sparseauc.data.columns import match_name
from sparseauc.data.delimited import Delimited
from sparseauc.data.folders import data_files, folder_values, named_files, top_folder
from sparseauc.data.forms import Form, form_of, own_output
from sparseauc.data.libsvm import LibsvmRows, parse_libsvm
from sparseauc.data.parquet import parquet_batches, row_groups
from sparseauc.data.text import Block, stream_blocks
from sparseauc.data.workbooks import read_workbook

_BLOCK_BYTES = 1 << 20  # larger blocks are no faster, and the process grows with the file
_MEMORY_PER_CELL = 24  # beside the cell itself: its number, and the data frame's copies
_BEST_COMPRESSION = 50
_PIECE_ROWS = 1_000_000

Piece = tuple[Path, range | None]
Choice = Callable[[Cells], Collection[str]]  # from a file's first cells, the columns to read


def _every(table: Cells) -> Collection[str]:
    return table.columns


def _stored_type(values: list[str | None]) -> pa.DataType:
    """The type that a Parquet file would give such a column."""
    if not any(value and re.fullmatch(r"0\d+", value) for value in values):
        for kind in (pa.int64(), pa.float64(), pa.date32()):
            with suppress(pa.ArrowInvalid):
                return pa.array(values, pa.string()).cast(kind).type
    return pa.large_string()


@dataclass(frozen=True)
class Source:
    """Where rows come from.

    Attributes
    ----------
    path : Path
        A file, a folder or a pattern.
    header, encoding, sheet
        As in `read_dataset`.
    heading : str, optional
        A column's name, which helps to find the header.
    needed : collection of str
        Columns that may come from the folders in `path` itself, such as region=north/.
    """

    path: Path
    header: bool | None = None
    heading: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    needed: Collection[str] = ()

    @cached_property
    def _forms(self) -> dict[Path, Form]:
        """The format of each file that holds rows of the table."""
        forms = {file: form_of(file, self.encoding) for file in data_files(self.path)}
        if len(forms) > 1:
            outputs = {file: own_output(file, form, self.encoding) for file, form in forms.items()}
            kept = [file for file in forms if forms[file] != "empty" and outputs[file] != "model"]
            scores = [file for file in kept if outputs[file]]
            if 0 < len(scores) < len(kept):
                warn(f"{self.path}: skipped the scores in {named_files(scores)}.")
                kept = [file for file in kept if not outputs[file]]
            forms = {file: forms[file] for file in kept}
        if set(forms.values()) <= {"empty"}:
            raise NoRowsError(f"{self.path}: the file has no rows.")
        by_form = {
            form: [f for f in forms if forms[f] == form] for form in sorted({*forms.values()})
        }
        if len(by_form) > 1:
            listed = "; ".join(f"{form}: {named_files(files)}" for form, files in by_form.items())
            raise InputError(
                f"{self.path}: the files differ in format ({listed}). Save them all in one, or "
                f"name those to read with a pattern such as '*.csv'."
            )
        if "libsvm" in by_form and len(forms) > 1:
            raise InputError(f"{self.path}: LIBSVM files are read one at a time. Join them.")
        return forms

    @cached_property
    def files(self) -> list[Path]:
        """The files that hold the rows, in the order in which they are read."""
        return list(self._forms)

    @property
    def form(self) -> Form:
        """The format that all the files have: "workbook", "parquet", "libsvm" or "text"."""
        return self._forms[self.files[0]]

    def _blocks(self, file: Path) -> Iterator[Block]:
        return stream_blocks(file, self.encoding, _BLOCK_BYTES)

    def libsvm_batches(self) -> Iterator[LibsvmRows]:
        """The rows of a LIBSVM file, some at a time."""
        for line, text in self._blocks(self.files[0]):
            if any(row.partition("#")[0].strip() for row in text.splitlines()):
                yield parse_libsvm([(line, text)], self.path)

    def whole_libsvm(self) -> LibsvmRows:
        """All the rows of a LIBSVM file."""
        return parse_libsvm(self._blocks(self.files[0]), self.path)

    @cached_property
    def _folder_values(self) -> dict[Path, dict[str, str | None]]:
        top = top_folder(self.path)
        return {file: folder_values(file, top, self.needed) for file in self.files}

    @cached_property
    def _folder_types(self) -> dict[str, pa.DataType]:
        by_file = list(self._folder_values.values())
        names = dict.fromkeys(itertools.chain(*by_file))
        if self.form != "parquet":
            return dict.fromkeys(names, pa.large_string())
        return {name: _stored_type([values.get(name) for values in by_file]) for name in names}

    def _with_folders(self, table: Cells) -> Cells:
        values = self._folder_values[Path(table.path)]
        extra = {
            name: pa.repeat(pa.scalar(values.get(name), pa.string()).cast(kind), table.lines.size)
            for name, kind in self._folder_types.items()
            if name not in table.columns
        }
        return replace(table, columns={**table.columns, **extra}) if extra else table

    def _text(self, file: Path, choose: Choice) -> Iterator[Cells]:
        text = Delimited(self._blocks(file), file, self.header, self.heading)
        parts = text.parts()
        # The first batch has every column, since any of them may show the decimal mark.
        wanted = choose(first := text.cells(next(parts, None)))
        text.positions = [j for j, name in enumerate(text.grid.names) if j == 0 or name in wanted]
        yield first
        yield from map(text.cells, parts)

    def batches_of(
        self, file: Path, choose: Choice = _every, groups: range | None = None
    ) -> Iterator[Cells]:
        """One file's cells, with at least the columns chosen; of Parquet, some row `groups`."""
        try:
            yield from self._batches_of(file, choose, groups)
        except NoRowsError:
            if len(self.files) == 1:
                raise

    def _batches_of(self, file: Path, choose: Choice, groups: range | None) -> Iterator[Cells]:
        def chosen(first: Cells) -> Collection[str]:
            return choose(self._with_folders(first))

        if self.form == "parquet":
            return map(self._with_folders, parquet_batches(file, chosen, groups))
        if self.form == "text":
            return map(self._with_folders, self._text(file, chosen))
        tables = list(read_workbook(file, self.sheet, self.header, self.heading))
        chosen(table := joined(tables, file))
        columns = {name: column.combine_chunks() for name, column in table.columns.items()}
        return iter([self._with_folders(replace(table, columns=columns, is_workbook=True))])

    def batches(self, choose: Choice = _every) -> Iterator[Cells]:
        """The cells of every file in turn."""
        is_empty = True
        for file in self.files:
            for table in self.batches_of(file, choose):
                is_empty = False
                yield table
        if is_empty:
            what = "the file has no rows" if len(self.files) == 1 else "no file has any rows"
            raise NoRowsError(f"{self.path}: {what}.")

    @cached_property
    def likely_rows(self) -> int:
        """The number of rows. For text it is an estimate, which compression makes too low."""
        if self.form == "parquet":
            return sum(sum(row_groups(file)) for file in self.files)
        if self.form == "workbook":
            return 0
        largest = max(self.files, key=lambda file: file.stat().st_size)
        start = next(self._blocks(largest), (1, ""))[1].encode()
        size = sum(file.stat().st_size for file in self.files)
        return size * (start.count(b"\n") + 1) // (len(start) + 1)

    def count_rows(self) -> int:
        """The exact number of rows. For text, this reads the whole file."""
        if self.form == "parquet":
            return self.likely_rows
        batches = self.libsvm_batches() if self.form == "libsvm" else self.batches(lambda _: ())
        return sum(batch.lines.size for batch in batches)

    def is_longer(self, n_rows: int) -> bool:
        """Whether the table has more than this many rows. Text is read only that far."""
        if self.form != "text" or self.likely_rows * _BEST_COMPRESSION < n_rows:
            return self.form == "parquet" and self.likely_rows > n_rows
        with warnings.catch_warnings(action="ignore"):  # reading the rows gives them
            sizes = (batch.lines.size for batch in self.batches(lambda _: ()))
            return any(count > n_rows for count in itertools.accumulate(sizes))

    def pieces(self) -> list[Piece]:
        """Parts that can be read apart: each file, or runs of a Parquet file's row groups."""
        if self.form != "parquet":
            return [(file, None) for file in self.files]
        pieces: list[Piece] = []
        for file in self.files:
            start = n_rows = 0
            for at, size in enumerate(sizes := row_groups(file), 1):
                if (n_rows := n_rows + size) >= _PIECE_ROWS or (n_rows and at == len(sizes)):
                    pieces.append((file, range(start, at)))
                    start, n_rows = at, 0
        return pieces

    def whole_table(self) -> Cells:
        """All the cells, unless they would not fit in memory."""
        tables: list[Cells] = []
        limit, n_bytes, n_rows = 1e6 * limits.usable_memory_mb(), 0, 0
        for table in self.batches():
            tables.append(aligned(table, tables[0]) if tables else table)
            n_bytes += sum(c.nbytes + _MEMORY_PER_CELL * len(c) for c in table.columns.values())
            n_rows += table.lines.size
            if (needed := n_bytes * max(1, self.likely_rows / n_rows)) > limit:
                what = "it" if self.likely_rows > n_rows else "only its first part"
                raise too_large(f"{self.path}: reading {what}", needed, limit, READ_LESS)
        return joined(tables, self.path).without_blanks()


def aligned(table: Cells, first: Cells) -> Cells:
    """`table` with the columns of `first`, which it may spell in another case or order."""
    if table.path == first.path:
        return table
    for one, other in ((table, first), (first, table)):
        if one.unnamed >= one.columns.keys() and other.columns.keys() - other.unnamed:
            raise InputError(f"{one.path}: has no header, but {other.path} has one. Add it.")
    sources = {}
    for name in first.columns:
        if (own := match_name(name, table.columns)) is None:
            raise InputError(f"{table.path}: lacks the column {name!r}, which {first.path} has.")
        sources[name] = own
    if extra := table.without_blanks().columns.keys() - sources.values():
        raise InputError(f"{table.path}: has a column {min(extra)!r}, which {first.path} lacks.")
    return replace(table, columns={name: table.columns[source] for name, source in sources.items()})
