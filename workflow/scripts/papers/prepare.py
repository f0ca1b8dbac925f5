"""Turn a dataset's source files into one checked Parquet artifact."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.digests import file_digest
from sparseauc.core.errors import InputError
from sparseauc.experiments.datasets.prepared import Prepared, write_dataset
from sparseauc.experiments.jobs import Job, run


def read_markers(path: str, n_features: int) -> dict[str, Any]:
    from sparseauc.data.delimited import read_delimited

    frame = read_delimited(path, header=True)
    if "column_index" not in frame or not frame["column_index"].isin(range(n_features)).all():
        raise InputError(
            f"{path}: needs a column `column_index` with values from 0 to {n_features - 1}."
        )
    names = frame.get("description", frame["column_index"]).astype(str)
    return {"support": frame["column_index"].astype(int).tolist(), "markers": names.tolist()}


def rows_digest(X: Matrix, positive: NDArray) -> str:
    """The same for the same rows in the same order, however their file was written."""
    parts = (
        [] if X is None else [X] if isinstance(X, np.ndarray) else [X.data, X.indices.astype(int)]
    )
    digest = hashlib.sha256(positive.tobytes())
    for part in parts:
        digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()[:16]


def main(job: Job) -> None:
    entry, files = job.params.entry, list(job.input.files)
    about = {
        "dataset": job.wildcards.dataset,
        "features": entry["features"],
        "note": entry.get("note", ""),
    }
    if entry["format"] == "synthetic":
        X, positive = None, np.arange(entry["rows"]) < entry["positives"]
        about |= {"generator": entry["generator"], "density": 1.0}
    else:
        from sparseauc.experiments.datasets.sources import read_copy

        X, positive = read_copy(entry, files)
        about["density"] = float((X != 0).sum() / np.prod(X.shape))
    if job.input.markers:
        about |= read_markers(str(job.input.markers), entry["features"])
    about |= {
        "rows": positive.size,
        "positives": int(positive.sum()),
        "sparse": bool(entry.get("sparse")),
        "digest": rows_digest(X, positive),
    }
    about["copy"] = {path.rpartition("/")[2]: file_digest(path) for path in files}
    write_dataset(Prepared(X, positive, about), job.output[0])


run(main, globals())
