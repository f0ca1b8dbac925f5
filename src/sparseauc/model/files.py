"""Model files: Parquet whose first row is a JSON tree and whose other rows are its arrays."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparseauc.core.errors import ArtifactError, InputError
from sparseauc.estimators.model_checks import check_fields
from sparseauc.model.renamed import part_class

MODEL_FORMAT = 2
# What a file's content can raise as it is taken apart and checked.
FAULTS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)

_PIECE_BYTES = 2**28  # Parquet pages hold under 2 GB


def _store(array: np.ndarray, rows: list[bytes]) -> dict[str, Any]:
    if array.dtype.kind not in "biuf":
        return {"labels": array.tolist(), "dtype": array.dtype.str}
    little = array.astype(array.dtype.newbyteorder("<"), copy=False)
    data, first = little.tobytes(), len(rows)
    rows += [data[at : at + _PIECE_BYTES] for at in range(0, len(data), _PIECE_BYTES)]
    return {"array": [first, len(rows)], "dtype": little.dtype.str, "shape": array.shape}


def _pack(value: Any, rows: list[bytes]) -> Any:
    """`value` as JSON, with its numeric arrays appended to `rows`."""
    if isinstance(value, np.ndarray):
        return _store(value, rows)
    if is_dataclass(value):
        members = {spec.name: _pack(getattr(value, spec.name), rows) for spec in fields(value)}
        return {"part": type(value).__name__, "fields": members}
    if isinstance(value, dict):
        return {"dict": {key: _pack(member, rows) for key, member in value.items()}}
    if isinstance(value, list | tuple | range):
        return [_pack(member, rows) for member in value]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(node: Any, rows: list[bytes]) -> Any:
    if isinstance(node, list):
        return [_unpack(member, rows) for member in node]
    if not isinstance(node, dict):
        return node
    if "labels" in node:
        return np.array(node["labels"], node["dtype"])
    if "array" in node:
        flat = np.frombuffer(b"".join(rows[slice(*node["array"])]), node["dtype"])
        return flat.astype(flat.dtype.newbyteorder("=")).reshape(node["shape"])
    if "dict" in node:
        return {key: _unpack(member, rows) for key, member in node["dict"].items()}
    part = part_class(node["part"])
    members = {name: _unpack(member, rows) for name, member in node["fields"].items()}
    check_fields(part, members)
    return part(**members)


def write_model(content: dict[str, Any], path: str | Path) -> None:
    """Write atomically."""
    import pyarrow as pa

    from sparseauc.core.artifacts import write_table

    rows: list[bytes] = [b""]
    try:
        rows[0] = json.dumps(_pack(content, rows), separators=(",", ":")).encode()
    except TypeError as error:
        raise InputError(f"{path}: a label or parameter cannot be saved: {error}.") from error
    write_table({"data": pa.array(rows, pa.large_binary())}, path, model_format=MODEL_FORMAT)


def read_model(path: str | Path) -> dict[str, Any]:
    """What `write_model` was given."""
    from sparseauc.core.artifacts import read_metadata, read_table

    version = read_metadata(path).get("model_format")
    if not isinstance(version, int):
        raise ArtifactError(f"{path}: a sparseauc table, but not a saved model.")
    if version > MODEL_FORMAT:
        raise ArtifactError(
            f"{path}: model format {version} is newer than this release's ({MODEL_FORMAT}). "
            f"Upgrade sparseauc."
        )
    try:
        rows = read_table(path)["data"].to_pylist()
        return _unpack(json.loads(rows[0]), rows)
    except FAULTS as error:
        raise ArtifactError(f"{path}: not a valid model: {error}") from error
