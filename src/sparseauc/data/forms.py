"""What a file holds, by its content: rows in some format, nothing, or this package's own output."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from sparseauc.core.errors import InputError
from sparseauc.data.libsvm import looks_like_libsvm
from sparseauc.data.parquet import is_parquet, open_parquet
from sparseauc.data.text import stream_blocks
from sparseauc.data.workbooks import is_workbook

Form = Literal["workbook", "parquet", "libsvm", "text", "empty"]

_START_BYTES = 1 << 16


def _start(file: Path, encoding: str | None) -> str:
    """The first lines of a text file that are not blank."""
    blocks = stream_blocks(file, encoding, _START_BYTES)
    return next((text for _, text in blocks if text.strip()), "")


def form_of(file: Path, encoding: str | None) -> Form:
    """The format of a file. One that is known but not read is refused by its name."""
    if is_workbook(file):
        return "workbook"
    if is_parquet(file):
        return "parquet"
    start, expected = _start(file, encoding), "Expected LIBSVM, delimited text, Parquet or .xlsx."
    if re.match(r"\s*(\{\s*\"|\[\s*[{\[]|<[?!a-zA-Z][^,;\t]*>\s*[<\n])", start):
        raise InputError(f"{file}: JSON, XML or HTML. {expected}")
    if re.match(r"(?i)(\s*%.*\n)*+\s*@relation\s", start):
        raise InputError(f"{file}: an ARFF file, which `scipy.io.arff` can read. {expected}")
    if not start and file.suffix.lower() in (".parquet", ".pq", ".xlsx"):
        raise InputError(f"{file}: truncated or damaged (it is empty). Get a new copy.")
    if not start:
        return "empty"
    return "libsvm" if looks_like_libsvm(start) else "text"


def are_scores(names: Collection[str]) -> bool:
    """Whether these are the columns that `sparseauc predict` writes."""
    if {"probability", "alert"} <= set(names):
        return True
    return "class" in names and sum(name.startswith("probability_") for name in names) > 2


def own_output(file: Path, form: Form, encoding: str | None) -> Literal["model", "scores"] | None:
    """What this package wrote into a file, if it did."""
    if form == "parquet":
        with open_parquet(file) as opened:
            schema = opened.schema_arrow
        if b'"model_format"' in (schema.metadata or {}).get(b"sparseauc", b""):
            return "model"
        return "scores" if are_scores(schema.names) and not schema.metadata else None
    if form == "text":  # our CSV quotes every name
        heading = _start(file, encoding).partition("\n")[0]
        return "scores" if are_scores(re.findall(r'"([^"]*)"', heading)) else None
    return None
