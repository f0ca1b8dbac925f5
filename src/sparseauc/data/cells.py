"""A table as a file holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray
from sparseauc.core.errors import CellError, InputError, unknown_name
from sparseauc.data.columns import match_name


def _shortened(message: str) -> str:
    return message if len(message) <= 600 else f"{message[:600]}..."


@dataclass(frozen=True)
class Cells:
    """Arrow columns by name, with the place of each row in the file."""

    path: str | Path
    columns: Mapping[str, ArrowArray]
    lines: NDArray[np.int64]
    is_text: bool = True  # False for Parquet, whose columns have their types already
    is_workbook: bool = False
    has_semicolons: bool = False  # between its cells, as is usual where decimals have commas
    unnamed: frozenset[str] = frozenset()  # columns whose names are only their positions
    files: tuple[tuple[int, str | Path], ...] = ()  # of joined tables: each one's first row

    def place(self, row: int) -> str:
        """The file and the line of a row, to start a message with."""
        path = next((path for first, path in reversed(self.files) if first <= row), self.path)
        return f"{path}, {'line' if self.is_text else 'row'} {self.lines[row]}"

    def without_blanks(self) -> Self:
        """The table without the columns that have neither a name nor a value."""
        blank = {name for name in self.unnamed if self.columns[name].null_count == self.lines.size}
        return replace(self, columns={n: c for n, c in self.columns.items() if n not in blank})

    def take(self, rows: NDArray) -> Self:
        """A copy of some rows, in increasing order."""
        files = tuple((int(np.searchsorted(rows, first)), path) for first, path in self.files)
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows], files=files)

    def find(self, name: str | int, role: str) -> str:
        """The column that a user means by `name`. -1 is the last one."""
        column = match_name(str(name), self.columns)
        if column is None and name == -1:
            return list(self.columns)[-1]
        if column is None:
            message = unknown_name(f"{role} column", str(name), self.columns)
            raise InputError(f"{self.path}: {_shortened(message)}")
        return column

    def find_input(self, name: str) -> str:
        """The column that holds the model's input `name`."""
        column = match_name(name, self.columns)
        if column is None:
            message = (
                f"the file lacks column {name!r}, which the training data had. "
                f"Its columns are: {', '.join(self.columns)}."
            )
            raise InputError(f"{self.path}: {_shortened(message)}")
        return column

    def refuse(self, name: str, wrong: Any, cause: str, advice: str = "") -> None:
        """Raise an error about the first cell of a column that is marked `wrong`, if any is."""
        if (wrong := np.asarray(wrong)).any():
            row = int(wrong.argmax())
            value = self.columns[name][row].as_py()
            shown = "" if value is None else str(value)[:60]
            place, cause = self.place(row), f"{shown!r} {cause}"
            message = f"{place}, column {name!r}: {cause}."
            raise CellError(f"{message} {advice}." if advice else message, place, name, cause)


def chunks_of(column: ArrowArray) -> list[ArrowArray]:
    """The chunks of a column, or the column itself if it has none."""
    return column.chunks if isinstance(column, pa.ChunkedArray) else [column]


def joined(tables: Sequence[Cells], path: str | Path) -> Cells:
    """The rows of tables that have the same columns, one after another."""
    columns = {}
    for name in tables[0].columns:
        parts = [table.columns[name] for table in tables]
        if len({part.type for part in parts}) == 1:
            columns[name] = pa.chunked_array(
                [chunk for part in parts for chunk in chunks_of(part)],
                parts[0].type,
            )
            continue
        typed = [pa.table({name: p if p.null_count < len(p) else pa.nulls(len(p))}) for p in parts]
        try:
            columns[name] = pa.concat_tables(typed, promote_options="permissive")[name]
        except pa.ArrowException as error:
            raise InputError(f"{path}: the files differ in a column's type ({error}).") from error
    firsts = np.cumsum([0, *(table.lines.size for table in tables)]).tolist()
    files = tuple(
        (first + row, file)
        for first, table in zip(firsts, tables, strict=False)
        for row, file in table.files or [(0, table.path)]
    )
    lines = np.concatenate([table.lines for table in tables])
    return replace(tables[0], path=path, columns=columns, lines=lines, files=files)
