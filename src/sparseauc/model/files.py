"""Model files: Parquet whose first row is a JSON tree and whose other rows are its arrays."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.core.errors import ArtifactError, InputError
from sparseauc.data.parquet import is_parquet
from sparseauc.model.checks import check_fields, check_model
from sparseauc.model.model import Model
from sparseauc.model.renamed import RETIRED, part_class

MODEL_FORMAT = 4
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

_FORMAT_1 = ("_encoding", "classes_", "_rankers")
_PIECE_BYTES = 2**28  # Parquet pages hold under 2 GB


def _store(array: np.ndarray, rows: list[bytes]) -> dict[str, Any]:
    if array.dtype.kind not in "biuf":
        return {"labels": array.tolist(), "dtype": array.dtype.str}
    little = array.astype(array.dtype.newbyteorder("<"), copy=False)
    data, first = little.tobytes(), len(rows)
    rows += [data[at : at + _PIECE_BYTES] for at in range(0, len(data), _PIECE_BYTES)]
    return {"array": [first, len(rows)], "dtype": little.dtype.str, "shape": array.shape}


def pack(value: Any, rows: list[bytes]) -> Any:
    """`value` as JSON, with its numeric arrays appended to `rows`."""
    if isinstance(value, np.ndarray):
        return _store(value, rows)
    if is_dataclass(value):
        members = {spec.name: pack(getattr(value, spec.name), rows) for spec in fields(value)}
        return {"part": type(value).__name__, "fields": members}
    if isinstance(value, dict):
        return {"dict": {key: pack(member, rows) for key, member in value.items()}}
    if isinstance(value, list | tuple | range):
        return [pack(member, rows) for member in value]
    return value.item() if isinstance(value, np.generic) else value


def unpack(node: Any, rows: list[bytes]) -> Any:
    if isinstance(node, list):
        return [unpack(member, rows) for member in node]
    if not isinstance(node, dict):
        return node
    if "labels" in node:
        return np.array(node["labels"], node["dtype"])
    if "array" in node:
        flat = np.frombuffer(b"".join(rows[slice(*node["array"])]), node["dtype"])
        return flat.astype(flat.dtype.newbyteorder("=")).reshape(node["shape"])
    if "dict" in node:
        return {key: unpack(member, rows) for key, member in node["dict"].items()}
    part = part_class(node["part"])
    stored = (field for field in node["fields"].items() if (node["part"], field[0]) not in RETIRED)
    members = {name: unpack(member, rows) for name, member in stored}
    check_fields(part, members)
    return part(**members)


def write_model(content: dict[str, Any], path: str | Path) -> None:
    """Write atomically."""
    rows: list[bytes] = [b""]
    try:
        rows[0] = json.dumps(pack(content, rows), separators=(",", ":")).encode()
    except TypeError as error:
        raise InputError(f"{path}: a label or parameter cannot be saved: {error}.") from error
    write_table({"data": pa.array(rows, pa.large_binary())}, path, model_format=MODEL_FORMAT)


def read_model(path: str | Path, only: Collection[str] | None = None) -> dict[str, Any]:
    """What `write_model` was given, with all the "fitted" attributes or `only` some."""
    if Path(path).is_file() and not is_parquet(path) and Path(path).stat().st_size:
        raise ArtifactError(
            f"{path}: not a saved model. If it is a card, make a model of it first: "
            f"sparseauc fit DATA --from-card {path} -o model.parquet"
        )
    version = read_metadata(path).get("model_format")
    if not isinstance(version, int):
        raise ArtifactError(f"{path}: a sparseauc table, but not a saved model.")
    if version > MODEL_FORMAT:
        raise ArtifactError(
            f"{path}: model format {version} is newer than this release's ({MODEL_FORMAT}). "
            f"Upgrade sparseauc."
        )
    with refusing_faults(path):
        rows = read_table(path)["data"].to_pylist()
        tree = json.loads(rows[0])
        if only is not None:
            fitted = tree["dict"]["fitted"]
            fitted["dict"] = {k: v for k, v in fitted["dict"].items() if k in (*only, *_FORMAT_1)}
        return unpack(tree, rows)


def with_model(state: dict[str, Any]) -> dict[str, Any]:
    """An estimator's attributes, with the three of format 1 joined as `model_`."""
    if "_rankers" in state:
        state["model_"] = Model(*map(state.pop, _FORMAT_1))
    return state


@contextmanager
def refusing_faults(path: str | Path) -> Iterator[None]:
    """Turn any error from unpacking or checking a file's content into an `ArtifactError`."""
    try:
        yield
    except FAULTS as error:
        raise ArtifactError(f"{path}: not a valid model: {error}") from error


def read_scorer(path: str | Path) -> tuple[Model, float | None]:
    """A file's model and its threshold, without the estimator and so without scikit-learn."""
    content = read_model(path, ["model_"])
    with refusing_faults(path):
        check_model(model := with_model(content["fitted"])["model_"])
        return model, model.threshold(content["params"]["threshold"])
