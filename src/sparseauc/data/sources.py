"""The one reader: any file, folder or pattern as batches of cells. A whole file is their sum."""

import glob
import itertools
import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from sparseauc.core import limits
from sparseauc.core.errors import InputError
from sparseauc.core.limits import READ_LESS, too_large
from sparseauc.data.cells import Cells, joined
from sparseauc.data.delimited import Delimited
from sparseauc.data.libsvm import LibsvmRows, looks_like_libsvm, parse_libsvm
from sparseauc.data.parquet import is_parquet, parquet_batches, row_groups
from sparseauc.data.text import Block, stream_blocks
from sparseauc.data.workbooks import is_workbook, read_workbook

_BLOCK_BYTES = 1 << 20  # larger blocks are no faster, and the process grows with the file
_MEMORY_PER_CELL = 24  # beside the cell itself: its number, and the data frame's copies
_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".parquet", ".pq", ".xlsx", ".libsvm", ""}
_BEST_COMPRESSION = 50
_PIECE_ROWS = 1_000_000
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"

Piece = tuple[Path, range | None]
Choice = Callable[[Cells], Collection[str]]  # from a file's first cells, the columns to read


def _every(table: Cells) -> Collection[str]:
    return table.columns


def data_files(path: Path) -> list[Path]:
    """The file itself, the data files below a folder, or those that a pattern matches."""
    if path.is_dir():
        found = [
            file
            for file in path.rglob("*")
            if not any(part[0] in "._" for part in file.relative_to(path).parts)
            and {*map(str.lower, file.suffixes or [""])} & _DATA_SUFFIXES
        ]
        found = [file for file in found if file.suffix == ".parquet"] or found
    elif path.exists() or not re.search(r"[*?[]", str(path)):
        return [path]
    else:
        found = list(map(Path, glob.glob(str(path), recursive=True)))
    if not (files := sorted(file for file in found if file.is_file())):
        raise InputError(f"{path}: no data file is there.")
    return files


def _folder_values(file: Path) -> dict[str, str | None]:
    """The columns that folders such as region=north/ stand for."""
    pairs = (map(unquote, part.split("=", 1)) for part in file.parent.parts if "=" in part[1:])
    return {name: None if value in (_NO_VALUE, "") else value for name, value in pairs}


def _stored_type(values: list[str | None]) -> pa.DataType:
    """The type that a Parquet file would give such a column."""
    if not any(value and re.fullmatch(r"0\d+", value) for value in values):
        for kind in (pa.int64(), pa.float64(), pa.date32()):
            with suppress(pa.ArrowInvalid):
                return pa.array(values, pa.string()).cast(kind).type
    return pa.large_string()


def _refuse_other_formats(text: str, path: str | Path) -> None:
    """Name the format of a file that starts with `text`, if it is one that is not read."""
    expected = "Expected LIBSVM, delimited text, Parquet or .xlsx."
    if re.match(r"\s*(\{\s*\"|\[\s*[{\[]|<[?!a-zA-Z][^,;\t]*>\s*[<\n])", text):
        raise InputError(f"{path}: JSON, XML or HTML. {expected}")
    if re.match(r"(?i)(\s*%.*\n)*+\s*@relation\s", text):
        raise InputError(f"{path}: an ARFF file, which `scipy.io.arff` can read. {expected}")


@dataclass(frozen=True)
class Source:
    """Where rows come from. `heading`, a column's name, helps to find the header."""

    path: Path
    header: bool | None = None
    heading: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    @cached_property
    def files(self) -> list[Path]:
        """In the order in which they are read."""
        return data_files(self.path)

    @cached_property
    def form(self) -> str:
        """That of the first file, by its content: "workbook", "parquet", "libsvm" or "text"."""
        if is_workbook(first := self.files[0]):
            return "workbook"
        if is_parquet(first):
            return "parquet"
        _, start = next(self._blocks(first), (1, ""))
        _refuse_other_formats(start, first)
        if looks_like_libsvm(start) and len(self.files) > 1:
            raise InputError(f"{self.path}: LIBSVM files are read one at a time. Join them.")
        return "libsvm" if looks_like_libsvm(start) else "text"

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
    def _folder_types(self) -> dict[str, pa.DataType]:
        found = list(map(_folder_values, self.files))
        names = dict.fromkeys(itertools.chain(*found))
        if self.form != "parquet":
            return dict.fromkeys(names, pa.large_string())
        return {name: _stored_type([own.get(name) for own in found]) for name in names}

    def _with_folders(self, table: Cells) -> Cells:
        values = _folder_values(Path(table.path))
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
        wanted = choose(first := text.grid.cells(next(parts, None)))
        text.positions = [j for j, name in enumerate(text.grid.names) if j == 0 or name in wanted]
        yield first
        yield from map(text.grid.cells, parts)

    def batches_of(
        self, file: Path, choose: Choice = _every, groups: range | None = None
    ) -> Iterator[Cells]:
        """One file's cells, with at least the columns chosen; of Parquet, some row `groups`."""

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
            raise InputError(f"{self.path}: the file has no rows.")

    @cached_property
    def likely_rows(self) -> int:
        """The number of rows of Parquet; of text, a guess that compression makes too low."""
        if self.form == "parquet":
            return sum(sum(row_groups(file)) for file in self.files)
        if self.form == "workbook":
            return 0
        start = next(self._blocks(self.files[0]), (1, ""))[1].encode()
        size = sum(file.stat().st_size for file in self.files)
        return size * (start.count(b"\n") + 1) // (len(start) + 1)

    def count_rows(self) -> int:
        """The number of rows, which of text takes a pass over it."""
        if self.form == "parquet":
            return self.likely_rows
        batches = self.libsvm_batches() if self.form == "libsvm" else self.batches(lambda _: ())
        return sum(batch.lines.size for batch in batches)

    def is_longer(self, n_rows: int) -> bool:
        """Whether a table has more rows than that. Of text, no more are read."""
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
    sources = {name: table.find(name, "first file's") for name in first.columns}
    for name in table.without_blanks().columns.keys() - sources.values():
        raise InputError(f"{table.path}: has a column {name!r}, which {first.path} lacks.")
    return replace(table, columns={name: table.columns[own] for name, own in sources.items()})
