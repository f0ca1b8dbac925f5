"""Users' Parquet files, in batches of rows."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sparseauc.core.errors import InputError
from sparseauc.data.cells import Cells
from sparseauc.data.text import read_bytes, read_head

_MAGIC = b"PAR1"
_BATCH_CELLS = 1 << 19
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
    options = {
        "buffer_size": _READ_BUFFER,
        "pre_buffer": False,
        "page_checksum_verification": True,
        "coerce_int96_timestamp_unit": "us",  # nanoseconds overflow after the year 2262
    }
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


def parquet_batches(
    path: str | Path, choose: Callable[[Cells], Collection[str]], groups: range | None = None
) -> Iterator[Cells]:
    """The columns that `choose` takes of those named, in all the row groups or only `groups`."""
    with open_parquet(path) as file:
        # pandas' unnamed index is no column.
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        wanted = choose(Cells(path, dict.fromkeys(names), np.zeros(0, np.int64), is_text=False))
        names = [name for name in names if name in wanted] or names[:1]
        size = min(1 << 16, max(256, _BATCH_CELLS // max(len(names), 1)))
        seen = sum(file.metadata.row_group(at).num_rows for at in range(groups[0] if groups else 0))
        for batch in file.iter_batches(size, groups and list(groups), names, use_threads=False):
            columns = {name: _plain(batch[name]) for name in names}
            yield Cells(path, columns, seen + 1 + np.arange(batch.num_rows), is_text=False)
            seen += batch.num_rows


def row_groups(path: str | Path) -> list[int]:
    """The number of rows in each row group."""
    with open_parquet(path) as file:
        return [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
