"""A file to be scored, a batch of rows at a time, with the results of reading it whole."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray, Matrix
from sparseauc.core.errors import DataWarning, InputError
from sparseauc.core.limits import within_memory
from sparseauc.data.cells import Cells
from sparseauc.data.columns import match_name
from sparseauc.data.conversion import Converter, Values
from sparseauc.data.delimited import Delimited
from sparseauc.data.layout import Layout
from sparseauc.data.libsvm import LibsvmRows, looks_like_libsvm, parse_libsvm
from sparseauc.data.parquet import is_parquet, open_parquet, parquet_batches
from sparseauc.data.reading import refuse_other_formats
from sparseauc.data.text import Block, stream_blocks
from sparseauc.data.workbooks import is_workbook, read_workbook

_BLOCK_BYTES = 1 << 20  # larger blocks are no faster, and the process grows with the file
_BATCH_CELLS = 1 << 19


class TableBatch(NamedTuple):
    """Some rows of a table: the features in the layout's order, the ids, and the rows' lines."""

    features: dict[str, Values]
    ids: ArrowArray | None
    lines: NDArray[np.int64]


class SparseBatch(NamedTuple):
    """Some rows of a LIBSVM file."""

    X: Matrix
    lines: NDArray[np.int64]


@dataclass(frozen=True)
class FileBatches:
    """A file that has the features of `layout`. The other fields are those of `read_dataset`."""

    path: Path
    layout: Layout
    row_id: str | int | None = None
    header: bool | None = None
    encoding: str | None = None
    sheet: str | None = None

    def converted(
        self, decimal: str | None, dayfirst: bool | None
    ) -> Iterator[TableBatch | SparseBatch]:
        """The batches, in the order of the file."""
        with within_memory(f"{self.path}: reading a batch of rows", "Raise the limit."):
            if self._is_libsvm():
                yield from self._sparse()
                return
            converter = Converter(self.layout.known(), decimal, dayfirst, self._again)
            for cells, ids in self._tables():
                found = converter.convert(cells)
                yield TableBatch({name: one for name, (one, _) in found.items()}, ids, cells.lines)

    def _blocks(self) -> Iterator[Block]:
        return stream_blocks(self.path, self.encoding, _BLOCK_BYTES)

    def _is_libsvm(self) -> bool:
        if is_workbook(self.path) or is_parquet(self.path):
            return False
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            _, start = next(self._blocks(), (1, ""))
        refuse_other_formats(start, self.path)
        return looks_like_libsvm(start)

    def _libsvm_rows(self) -> Iterator[LibsvmRows]:
        for line, text in self._blocks():
            if any(row.partition("#")[0].strip() for row in text.splitlines()):
                yield parse_libsvm(text, self.path, line)

    def _sparse(self) -> Iterator[SparseBatch]:
        if self.row_id is not None:
            raise InputError(f"{self.path}: a LIBSVM file has no column {self.row_id!r}.")
        indices, ignored = self.layout.libsvm_indices(self._libsvm_rows(), self.path), 0
        for rows in self._libsvm_rows():
            X = rows.columns(*indices)
            ignored += rows.X.nnz - X.nnz
            yield SparseBatch(X, rows.lines)
        self.layout.warn_of_ignored(ignored, indices, self.path)

    def _again(self) -> Iterator[Cells]:
        batches = self._tables()
        while True:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                batch = next(batches, None)
            if batch is None:
                return
            yield batch[0]

    def _sources(self, table: Cells) -> tuple[dict[str, str], str | None]:
        """The file's names for the features, and for the ids."""
        ids = None if self.row_id is None else table.find(self.row_id, "id")
        label = self.layout.label and match_name(self.layout.label, table.columns)
        return self.layout.sources(table, {ids, label}), ids

    def _tables(self) -> Iterator[tuple[Cells, ArrowArray | None]]:
        """The cells with the features under the layout's names, and the ids."""
        if is_workbook(self.path):
            first = read_workbook(self.path, self.sheet, self.header, self.layout.heading)
            sources, ids = self._sources(first)
            tables: Iterator[Cells] = iter([first])
        elif is_parquet(self.path):
            sources, ids, tables = self._from_parquet()
        else:
            sources, ids, tables = self._from_text()
        for table in tables:
            features = {name: table.columns[source] for name, source in sources.items()}
            renamed = replace(table, columns={**table.columns, **features})
            yield renamed, None if ids is None else table.columns[ids]

    def _from_parquet(self) -> tuple[dict[str, str], str | None, Iterator[Cells]]:
        with open_parquet(self.path) as file:
            names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            if file.metadata.num_rows == 0:
                raise InputError(f"{self.path}: the file has no rows.")
        sources, ids = self._sources(Cells(self.path, dict.fromkeys(names), np.zeros(0, np.int64)))
        wanted = list({*sources.values(), ids or next(iter(sources.values()))})
        size = min(1 << 16, max(256, _BATCH_CELLS // len(wanted)))
        return sources, ids, parquet_batches(self.path, size, wanted)

    def _from_text(self) -> tuple[dict[str, str], str | None, Iterator[Cells]]:
        file = Delimited(self._blocks(), self.path, self.header, self.layout.heading)
        parts, grid = file.parts(), file.grid
        # The first batch has every column, since any of them may show the decimal mark.
        first = grid.cells([part] if (part := next(parts, None)) else [])
        sources, ids = self._sources(first)
        wanted = {*sources.values(), ids}
        file.positions = [j for j, name in enumerate(grid.names) if j == 0 or name in wanted]
        return sources, ids, chain([first], (grid.cells([p], keep_blank=True) for p in parts))
