"""Checks, made before any work, that the outputs can be written and will destroy nothing."""

import os
import re
import tempfile
from argparse import Namespace
from pathlib import Path

from sparseauc.core.errors import InputError, cannot_write

_OURS = {
    "page": rb"Written by sparseauc",
    "export": rb'(?s)\A(SELECT\s.*AS ["`]probability|\x08.\x12\tsparseauc)',
}
_KINDS = {"fit": "model", "predict": "scores", "export": "export"}


def _is_earlier_output(path: Path, kind: str) -> bool:
    from sparseauc.data.forms import are_scores

    with open(path, "rb") as file:
        head = file.read(1 << 24 if kind in ("page", "export") else 1 << 16)
    if kind in _OURS:
        return re.search(_OURS[kind], head) is not None
    if not head.startswith(b"PAR1"):
        # Our CSV quotes every name. One that a spreadsheet has saved again is the user's.
        heading = head.partition(b"\n")[0].decode(errors="replace")
        return kind == "scores" and are_scores(re.findall(r'"([^"]*)"', heading))
    import pyarrow.parquet as pq

    try:
        schema = pq.read_schema(path)
    except (OSError, ValueError):
        return False
    if kind == "model":
        return b'"model_format"' in (schema.metadata or {}).get(b"sparseauc", b"")
    return are_scores(schema.names) and not schema.metadata


def _check_writable(path: Path) -> None:
    target = Path(os.path.realpath(path))
    try:
        folder = next(folder for folder in target.parents if folder.exists())
        os.rmdir(tempfile.mkdtemp(prefix=".partial-", dir=folder))
        if target.exists():
            open(target, "rb+").close()
    except OSError as error:
        raise cannot_write(path, error) from error


def check_files(options: Namespace) -> None:
    """Refuse files that are absent, that cannot be written, or that would be lost."""
    from sparseauc.data.folders import is_pattern, refuse_address

    read = [
        Path(path).expanduser()
        for name in ("model", "data", "wording", "from_card")
        if (path := getattr(options, name, None))
    ]
    for path in read:
        refuse_address(path)
        if not path.exists() and not is_pattern(path):
            raise InputError(f"{path}: no such file.")
    if hasattr(options, "model") and not read[0].is_file():
        raise InputError(f"{read[0]}: not a file.")
    if (against := getattr(options, "against", None)) and Path(against).expanduser().is_file():
        read.append(Path(against).expanduser())  # or else it names a column
    taken = [path.resolve() for path in read]
    for name, kind in (
        ("output", _KINDS.get(options.verb, "page")),
        ("report", "page"),
        ("card", "card"),
    ):
        if not getattr(options, name, None):
            continue
        path = Path(getattr(options, name))
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file, so it cannot be written.")
        if path.resolve() in taken:
            raise InputError(f"{path}: writing it would replace another file of this command.")
        _check_writable(path)
        if (
            path.exists()
            and path.stat().st_size
            and not (options.force or _is_earlier_output(path, kind))
        ):
            cause = "may hold your edits" if kind == "card" else "is no earlier output of this kind"
            raise InputError(
                f"{path}: exists, and {cause}. Name another file, or replace it with --force."
            )
        taken.append(path.resolve())
