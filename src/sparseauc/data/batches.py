"""A file to be scored, a batch of rows at a time, with the results of reading it whole."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import DataWarning, InputError
from sparseauc.core.limits import within_memory
from sparseauc.data.cells import Cells
from sparseauc.data.columns import Column, match_name
from sparseauc.data.conversion import Converter, Values
from sparseauc.data.layout import Layout
from sparseauc.data.sources import Piece, Source


class TableBatch(NamedTuple):
    """Some rows of a table: the features in the layout's order, other columns, and the lines."""

    features: dict[str, Values]
    kept: Cells
    lines: NDArray[np.int64]
    amounts: dict[str, Values]


class SparseBatch(NamedTuple):
    """Some rows of a LIBSVM file."""

    X: Matrix
    kept: Cells
    lines: NDArray[np.int64]


@dataclass(frozen=True)
class FileBatches:
    """A source that has the features of `layout`, and the columns `keep`, left as they are."""

    source: Source
    layout: Layout
    keep: Sequence[str | int] = ()
    decimal: str | None = None
    dayfirst: bool | None = None
    amounts: Mapping[str, Column] = field(default_factory=dict)  # those of `keep` to convert too

    def __iter__(self) -> Iterator[TableBatch | SparseBatch]:
        with within_memory(f"{self.source.path}: reading a batch of rows", "Raise the limit."):
            yield from self._sparse() if self.source.form == "libsvm" else self.tables()

    def _sparse(self) -> Iterator[SparseBatch]:
        path = self.source.path
        if names := [name for name in self.keep if name != "label"]:
            raise InputError(f"{path}: a LIBSVM file has no column {names[0]!r}.")
        indices, ignored = self.layout.libsvm_indices(self.source.libsvm_batches(), path), 0
        for rows in self.source.libsvm_batches():
            X = rows.columns(*indices)
            ignored += rows.X.nnz - X.nnz
            yield SparseBatch(X, Cells(path, {"label": rows.labels}, rows.lines), rows.lines)
        self.layout.warn_of_ignored(ignored, indices, path)

    def tables(self, piece: Piece | None = None) -> Iterator[TableBatch]:
        """The batches of every file, or of one `piece`: a file, and any row groups of it."""
        converter = Converter(
            self.layout.known(), self.decimal, self.dayfirst, partial(self._again, 0)
        )
        others = Converter(self.amounts, self.decimal, self.dayfirst, partial(self._again, 1))
        for cells, kept in self._cells(piece):
            features, amounts = (
                {name: values for name, (values, _) in reader.convert(table).items()}
                if reader.known
                else {}
                for reader, table in ((converter, cells), (others, kept))
            )
            yield TableBatch(features, kept, cells.lines, amounts)

    def _again(self, side: int) -> Iterator[Cells]:
        batches = self._cells(None)
        while True:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                batch = next(batches, None)
            if batch is None:
                return
            yield batch[side]

    def _cells(self, piece: Piece | None) -> Iterator[tuple[Cells, Cells]]:
        """The cells with the features under the layout's names, and the columns to keep."""
        sources: dict[str, str] = {}
        kept: dict[str, str] = {}

        def choose(first: Cells) -> set[str]:
            first = first.without_blanks()
            kept.update({str(name): first.find(name, "named") for name in self.keep})
            label = self.layout.label and match_name(self.layout.label, first.columns)
            sources.update(self.layout.sources(first, {label, *kept.values()}))
            return {*sources.values(), *kept.values()}

        source = self.source
        for table in (
            source.batches_of(piece[0], choose, piece[1]) if piece else source.batches(choose)
        ):
            features = {name: table.columns[source_name] for name, source_name in sources.items()}
            others = {name: table.columns[source_name] for name, source_name in kept.items()}
            yield (
                replace(table, columns={**table.columns, **features}),
                replace(table, columns=others),
            )
