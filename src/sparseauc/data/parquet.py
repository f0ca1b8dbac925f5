"""Users' Parquet files, whole or in batches of rows."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sparseauc.core.errors import InputError
from sparseauc.core.limits import require_room
from sparseauc.data.cells import Cells
from sparseauc.data.text import read_bytes, read_head

_MAGIC = b"PAR1"
_MEMORY_PER_CELL = 24  # the stored value, its float64 copy and the data frame's
_READ_BUFFER = 1 << 16  # per column; unbuffered, Arrow loads a whole row group


def is_parquet(path: str | Path) -> bool:
    """Whether the content, after any decompression, starts as Parquet does."""
    head = read_head(path, 5)
    return head.startswith(_MAGIC) and head[4:] in (b"", b"\x15")


@contextmanager
def open_parquet(path: str | Path) -> Iterator[Any]:
    """A `ParquetFile` whose faults surface as `InputError`."""
    if not is_parquet(path):
        raise InputError(f"{path}: not a Parquet file.")
    with open(path, "rb") as stream:
        source = path if stream.read(4) == _MAGIC else pa.BufferReader(read_bytes(path))
    options = {"buffer_size": _READ_BUFFER, "pre_buffer": False, "page_checksum_verification": True}
    try:
        with pq.ParquetFile(source, **options) as file:
            for name, count in Counter(file.schema_arrow.names).items():
                if count > 1:
                    raise InputError(f"{path}: {count} columns are named {name!r}.")
            yield file
    except MemoryError:
        raise
    except (OSError, pa.ArrowException) as error:
        cause = str(error).strip()
        raise InputError(f"{path}: truncated or damaged ({cause}). Get a new copy.") from error


def _plain(column: Any) -> Any:
    """One type for all kinds of text and for an empty column, and no dictionaries."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    is_text = column.type in (pa.string(), pa.string_view(), pa.null())
    return column.cast(pa.large_string()) if is_text else column


def _cells(table: Any, path: str | Path, rows_before: int = 0) -> Cells:
    columns = {
        name: _plain(column)
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not name.startswith("__index_level_")  # pandas' unnamed index
    }
    return Cells(path, columns, rows_before + 1 + np.arange(table.num_rows), is_text=False)


def read_parquet(path: str | Path) -> Cells:
    """All rows of a file."""
    with open_parquet(path) as file:
        if file.metadata.num_rows == 0:
            raise InputError(f"{path}: the file has no rows.")
        require_room(path, _MEMORY_PER_CELL * file.metadata.num_rows * file.metadata.num_columns)
        return _cells(file.read(use_threads=False), path)


def parquet_batches(
    path: str | Path, size: int, columns: list[str] | None = None
) -> Generator[Cells, None, None]:
    """The rows of a file, at most `size` at a time: all their `columns`, or those named."""
    with open_parquet(path) as file:
        seen = 0
        for batch in file.iter_batches(size, columns=columns, use_threads=False):
            yield _cells(pa.Table.from_batches([batch]), path, seen)
            seen += batch.num_rows
