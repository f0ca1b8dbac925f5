"""List the files of a folder or a pattern, each once. An error names any file that prevents it."""

import glob
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from sparseauc.core.errors import InputError, warn

_WILDCARD = re.compile(r"[*?[]")
_ADDRESS = re.compile(r"(?i)[a-z][a-z\d+.-]+:/")  # `Path` has made one slash of the two
_DATA_SUFFIXES = r"(?i)(\.(csv|tsv|txt|parquet|pq|xlsx|libsvm|gz|bz2|xz|zst|zip))+$"
_NO_TABLE = re.compile(
    r"(?i)^(readme|licen[cs]e|thumbs\.db$|desktop\.ini$)|\.(md|rst|html?|pdf|docx?|pptx?|png|jpe?g"
    r"|svg|ya?ml|toml|py|r|sh|ipynb|sql|onnx|crc|md5|sha\d+)$"
)
_UNFINISHED = re.compile(r"(?i)(\.(bak|old|orig|tmp|part|partial|crdownload)|~)$")
# What Spark, Hadoop, macOS and Excel leave beside the data.
_HOUSEKEEPING = re.compile(r"\.|~\$|(_temporary|_spark_metadata|__MACOSX|__pycache__)$")
_TABLE_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_NAMED_FILES = 3


def named_files(files: Sequence[Path]) -> str:
    """Some files for a message, with a count of the rest."""
    names = ", ".join(map(str, files[:_NAMED_FILES]))
    rest = len(files) - _NAMED_FILES
    return f"{names} and {rest:,} more" if rest > 0 else names


def refuse_address(path: str | Path) -> None:
    """Refuse an address such as s3://bucket/key, and say how to reach it."""
    if _ADDRESS.match(text := Path(path).as_posix()) and not Path(text.split("/")[0]).exists():
        address = text.replace(":/", "://", 1)
        raise InputError(
            f"{address}: only local files are read. Copy it here, or in Python pass the frame "
            f"from Dask's `read_parquet` or `read_csv` to the estimator."
        )


def is_pattern(path: Path) -> bool:
    """Whether a path has wildcards, and is not the name of a file."""
    return bool(_WILDCARD.search(str(path))) and not path.exists()


def top_folder(path: Path) -> Path:
    """The folder that holds all that a file, a folder or a pattern stands for."""
    if is_pattern(path):
        return Path(*takewhile(lambda part: not _WILDCARD.search(part), path.parts))
    return path if path.is_dir() else path.parent


def folder_values(file: Path, top: Path, needed: Collection[str] = ()) -> dict[str, str | None]:
    """The columns that a file's folders, such as region=north/, stand for.

    Those down to `top` are the same for all the rows, and count only if they are `needed`.
    """
    values = {}
    for depth, part in enumerate(file.parent.parts):
        if "=" in part[1:]:
            name, value = map(unquote, part.split("=", 1))
            if depth >= len(top.parts) or name in needed:
                values[name] = None if value in (_NO_VALUE, "") else value
    return values


def _refuse_table_formats(folders: Iterable[Path]) -> None:
    """Refuse a table format that keeps deleted files, which only its log can identify."""
    for folder in folders:
        for log, name in _TABLE_LOGS.items():
            if any(folder.glob(log)):
                raise InputError(
                    f"{folder}: holds a table in the {name} format, whose files may include "
                    f"deleted rows. Export its current rows as plain Parquet, or in Python read it "
                    f"with the format's own library and pass the frame to the estimator."
                )


def _is_housekeeping(part: str) -> bool:
    return _HOUSEKEEPING.match(part) is not None


def _files_below(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """`path` if it is a file, and else all the files in it. Links are followed."""
    if not path.exists():
        raise InputError(f"{path}: a link to {path.readlink()}, which is not there.")
    if not path.is_dir():
        yield path
        return
    if (real := path.resolve()) in above:
        raise InputError(f"{path}: a link to a folder that holds it. Remove the link.")
    _refuse_table_formats([path])
    try:
        entries = sorted(path.iterdir())
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}.") from error
    for entry in entries:
        if not _is_housekeeping(entry.name):
            yield from _files_below(entry, (*above, real))


def _refuse_repeats(files: Sequence[Path]) -> None:
    """Refuse a file that a link reaches again, or that is there in two formats."""
    first: dict[Path, Path] = {}
    for file in files:
        if _UNFINISHED.search(file.name):
            raise InputError(f"{file}: looks like a backup or an unfinished file. Move it away.")
        stem = re.sub(_DATA_SUFFIXES, "", file.name)
        for key in (file.resolve(), file.parent.resolve() / stem):
            if first.setdefault(key, file) != file:
                raise InputError(
                    f"{first[key]} and {file} seem to hold the same rows, which would be read "
                    f"twice. Move one away, or name the files with a pattern such as '*.csv'."
                )


def data_files(path: Path) -> list[Path]:
    """The file itself, the files below a folder, or those that a pattern matches, in order.

    Hidden files, notes and pictures are passed over. So are names that start with an underscore,
    as in Spark, with a warning if they look like data.
    """
    refuse_address(path)
    if not (path.is_dir() or is_pattern(path)):
        return [path]
    top = top_folder(path)
    asked = path.parts[len(top.parts) :]

    def parts(file: Path) -> tuple[str, ...]:
        """Those below `top`, unless the pattern itself asks for hidden names."""
        return () if any(part[0] in "._" for part in asked) else file.parts[len(top.parts) :]

    matched = list(map(Path, glob.glob(str(path), recursive=True))) if asked else [path]
    matched = [match for match in matched if not any(map(_is_housekeeping, parts(match)))]
    _refuse_table_formats(sorted({up for match in matched for up in match.absolute().parents}))
    files, skipped = [], []
    for file in sorted({file for match in matched for file in _files_below(match)}):
        if _NO_TABLE.search(file.name):
            continue
        if not any(part.startswith("_") and "=" not in part for part in parts(file)):
            files.append(file)
        elif re.search(_DATA_SUFFIXES, file.name):
            skipped.append(file)
    if skipped:
        warn(f"{path}: skipped {named_files(skipped)}, since a name starts with an underscore.")
    if not files:
        raise InputError(f"{path}: no data file is there.")
    _refuse_repeats(files)
    return files
