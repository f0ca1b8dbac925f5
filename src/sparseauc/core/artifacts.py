"""Parquet artifacts: written atomically, checksummed, versioned, with provenance."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sparseauc import __version__
from sparseauc.core.errors import ArtifactError, cannot_write

FORMAT_VERSION = 1
_KEY = b"sparseauc"
_LIBRARIES = ("numpy", "scipy", "numba", "pyarrow", "sklearn", "torch", "lightgbm")


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path, with the same name, that replaces `path` if the block succeeds.

    A file that is replaced keeps its mode and group, and a symbolic link stays one.
    """
    target = Path(os.path.realpath(path))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # In a folder that is the user's alone, nobody can open it before it has its mode.
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
            yield (partial := Path(folder, Path(path).name))
            with open(partial, "rb+") as written:
                os.fsync(written.fileno())
            if target.is_file():
                with suppress(PermissionError):
                    os.chown(partial, -1, target.stat().st_gid)
                    os.chown(partial, target.stat().st_uid, -1)
                shutil.copymode(target, partial)
            partial.replace(target)
    except (ArtifactError, BrokenPipeError):
        raise
    except OSError as error:
        raise cannot_write(path, error) from error


def write_text(text: str, path: str | Path) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_table(table: Any, path: str | Path, **metadata: Any) -> None:
    """Write an Arrow table, a data frame or a mapping of columns, with JSON `metadata`."""
    if isinstance(table, Mapping):
        table = pa.table(table)
    elif not isinstance(table, pa.Table):
        table = pa.Table.from_pandas(table, preserve_index=False)
    versions = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    versions |= {"sparseauc": __version__, "python": sys.version.split()[0]}
    header = json.dumps({"format": FORMAT_VERSION, "versions": versions, **metadata})
    with atomic_path(path) as partial:
        pq.write_table(
            table.replace_schema_metadata({_KEY: header}),
            partial,
            compression="zstd",
            write_statistics=False,  # they would repeat a small model's largest row four times
            write_page_checksum=True,
        )


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            header = (file.schema_arrow.metadata or {}).get(_KEY)
            if header is None:
                raise ArtifactError(f"{path}: a Parquet file, but not one that sparseauc wrote.")
            metadata = json.loads(header)
            if metadata["format"] > FORMAT_VERSION:
                raise ArtifactError(
                    f"{path}: format {metadata['format']} is newer than this release's "
                    f"({FORMAT_VERSION}). Upgrade sparseauc."
                )
            yield file, metadata
    except (ArtifactError, FileNotFoundError, PermissionError):
        raise
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise ArtifactError(
            f"{path}: damaged or not Parquet ({str(error).strip()}). If the workflow made it, "
            f"delete it and run again with this path as a further target."
        ) from error


def read_metadata(path: str | Path) -> dict[str, Any]:
    """The metadata that `write_table` stored, without reading the rows."""
    with _opened(path) as (_, metadata):
        return metadata


def read_table(path: str | Path) -> Any:
    """The Arrow table that `write_table` stored. Call `.to_pandas()` for a data frame."""
    with _opened(path) as (file, _):
        return file.read(use_threads=False)


def read_tables(paths: Iterable[str | Path]) -> Any:
    """The rows of several artifacts in one Arrow table; a column that one lacks is null there."""
    tables = [read_table(path) for path in paths]
    return pa.concat_tables(tables, promote_options="permissive") if tables else pa.table({})


def join_tables(paths: Sequence[str | Path], target: str | Path) -> None:
    """Write the rows of several artifacts as one, keeping each one's metadata."""
    write_table(read_tables(paths), target, sources=[read_metadata(path) for path in paths])
