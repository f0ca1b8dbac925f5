"""Reading and downloading the files of a catalogue entry, checked against what it promises."""

import io
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.delimited import read_delimited
from sparseauc.data.libsvm import read_libsvm
from sparseauc.data.text import read_bytes
from sparseauc.experiments.datasets.catalogue import Entry, addresses, cached_paths

_SHARE_TOLERANCE = 0.002  # papers round or cut their shares to three decimals


def _read_table(path: str, entry: Entry) -> tuple[NDArray, NDArray]:
    is_parquet = entry["format"] == "parquet"
    frame = pd.read_parquet(path) if is_parquet else read_delimited(path, entry.get("header"))

    def column(key: int | str) -> Any:
        if isinstance(key, int) and -frame.shape[1] <= key < frame.shape[1]:
            return frame.columns[key]
        if key not in frame.columns:
            raise InputError(f"{path}: {unknown_name('column', str(key), frame.columns[:30])}")
        return key

    label = column(entry.get("label", -1))
    values = frame.drop(columns=[label, *map(column, entry.get("drop", []))])
    if not all(map(pd.api.types.is_numeric_dtype, values.dtypes)):
        values = values.apply(pd.to_numeric, errors="coerce")
    X = values.to_numpy(np.float32, na_value=np.nan)
    bad = np.column_stack([~np.isfinite(X), frame[label].isna()])
    if bad.any():
        row, at = np.argwhere(bad)[0]
        name = [*values.columns, label][at]
        raise InputError(
            f"{path}: data row {row + 1}, column {name!r}: empty, NaN or not a number."
        )
    return X, frame[label].to_numpy()


def _read_matlab(path: str, entry: Entry) -> tuple[Any, NDArray]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        variables = loadmat(io.BytesIO(read_bytes(path)))
    except (
        MatReadError,
        NotImplementedError,
        OSError,
        ValueError,
        IndexError,
        zlib.error,
    ) as error:
        raise InputError(
            f"{path}: not a whole MATLAB file of version 7 or less ({error})."
        ) from error
    matrix, label = entry.get("matrix", "X"), entry.get("label", "Y")
    for name in (matrix, label):
        if name not in variables:
            known = [key for key in variables if not key.startswith("__")]
            raise InputError(f"{path}: {unknown_name('variable', str(name), known)}")
    X, labels = sparse.csr_array(variables[matrix], dtype=np.float32), np.ravel(variables[label])
    if labels.size != X.shape[0]:
        raise InputError(f"{path}: {matrix} has {X.shape[0]:,} rows for {labels.size:,} labels.")
    return X, labels


def _read_sparse(path: str, entry: Entry) -> tuple[Any, NDArray]:
    if entry["format"] == "matlab":
        return _read_matlab(path, entry)
    return read_libsvm(path, entry["features"])


def _read_rows(entry: Entry, paths: Sequence[str]) -> tuple[Any, NDArray]:
    if entry["format"] == "builtin":
        from sklearn import datasets

        return getattr(datasets, entry["loader"])(return_X_y=True)
    if entry["format"] in ("libsvm", "matlab"):
        parts = [_read_sparse(path, entry) for path in paths]
        X = sparse.vstack([part[0] for part in parts], format="csr")
        if not np.isfinite(X.data).all():
            row = np.searchsorted(X.indptr, np.argmin(np.isfinite(X.data)), side="right")
            raise InputError(f"{', '.join(paths)}: data row {row} holds NaN or infinity.")
        X = X if entry.get("sparse") else X.toarray()
    else:
        parts = [_read_table(path, entry) for path in paths]
        X = np.vstack([part[0] for part in parts])
    return X, np.concatenate([part[1] for part in parts])


def _positive_rows(labels: NDArray, rule: Any) -> NDArray[np.bool_]:
    classes = np.unique(labels)
    if rule == "even":  # classes numbered from 0 in sorted order
        return np.isin(labels, classes[::2])
    if rule == "random_half":
        return np.isin(labels, np.random.default_rng(0).permutation(classes)[: classes.size // 2])
    return np.isin(labels, rule)


def read_copy(entry: Entry, paths: Sequence[str]) -> tuple[Any, NDArray[np.bool_]]:
    """Rows and labels of one copy, after checking its shape and class counts."""
    X, labels = _read_rows(entry, paths)
    positive, where = _positive_rows(labels, entry["positive"]), ", ".join(paths)
    found = {"rows": X.shape[0], "features": X.shape[1], "positives": int(positive.sum())}
    if positive.all() or not positive.any():
        raise InputError(
            f"{where}: one class only, with `positive: {entry['positive']}` and the labels "
            f"{np.unique(labels)[:10].tolist()}."
        )
    for key, count in found.items():
        if entry.get(key) not in (None, count):
            raise InputError(
                f"{where}: {count:,} {key}, but the catalogue expects {entry[key]:,}. The file is "
                f"truncated or another edition: replace or delete it, or correct `{key}`."
            )
    stated = entry.get("positive_share")
    if stated is not None and abs(positive.mean() - stated) > _SHARE_TOLERANCE:
        raise InputError(
            f"{where}: {positive.mean():.1%} of the rows are positive, but the catalogue expects "
            f"{stated:.1%}. The file is another edition, or `positive` names the wrong labels."
        )
    if entry.get("sample") and entry["sample"] < positive.size:
        rows = np.sort(np.random.default_rng(0).choice(positive.size, entry["sample"], False))
        X, positive = X[rows], positive[rows]
    return X.astype(np.float32), positive


def download(
    entry: Entry, cache_dir: str | Path, retries: int = 2, pause: float = 1.0
) -> dict[str, str]:
    """Put an entry's upstream files in the cache, but only once they have proved whole.

    A file that is there already, as another entry's, is left untouched. Returns the SHA-256 of
    each file that was fetched, by the address that served it.
    """
    from sparseauc.experiments.downloads import download_first, unpack

    Path(cache_dir).mkdir(parents=True, exist_ok=True)
    targets, digests = cached_paths(entry, cache_dir), {}
    pins = entry.get("sha256") or [None] * len(targets)
    with tempfile.TemporaryDirectory(dir=cache_dir, prefix=".partial-") as scratch:
        paths = [target if target.is_file() else Path(scratch, target.name) for target in targets]
        for urls, path, pin in zip(addresses(entry), paths, pins, strict=True):
            if path not in targets:
                url, digest = download_first(urls, path, pin, retries, pause)
                digests[url] = digest
        try:
            if "member" in entry and digests:
                unpack(paths[0], entry["member"])
            read_copy(entry, list(map(str, paths)))
        except InputError as error:
            cause = str(error).replace(scratch + "/", "").rstrip(".")
            raise InputError(f"the download has the wrong content ({cause})") from error
        for path, target in zip(paths, targets, strict=True):
            if not target.is_file():  # a newer date would rerun every fit that read it
                path.replace(target)
    return digests
