"""Write batches of results as one CSV or Parquet file."""

from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from sparseauc.core.artifacts import atomic_path
from sparseauc.core.errors import InputError
from sparseauc.deploy.tables import inert_table


def write_csv(tables: Iterable[pa.Table], sink: BinaryIO | Path) -> None:
    """Write tables as one CSV, with an apostrophe before text that a spreadsheet would run."""
    _write(map(inert_table, tables), lambda schema: csv.CSVWriter(sink, schema))


def _write(tables: Iterable[pa.Table], opened: Callable[[pa.Schema], Any]) -> None:
    first = next(tables := iter(tables))
    with opened(first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def write_predictions(tables: Iterable[pa.Table], path: str | Path) -> None:
    """Write what `predictions` yields to a .csv or .parquet file, atomically."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"{path}: the name must end in .csv or .parquet.")
    with atomic_path(path) as partial:
        if suffix == ".csv":
            write_csv(tables, partial)
        else:
            _write(tables, lambda schema: _parquet_writer(partial, schema))


def _parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """Ids and probabilities hardly repeat, and a dictionary of them would take most of the time."""
    repeating = [one.name for one in list(schema)[1:] if not pa.types.is_floating(one.type)]
    return pq.ParquetWriter(path, schema, use_dictionary=repeating)
