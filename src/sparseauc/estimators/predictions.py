"""Scores for a file of any length, read and written a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from sparseauc.core.artifacts import atomic_path
from sparseauc.core.errors import InputError
from sparseauc.deploy.tables import inert_table
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.model.batches import scoring_batches
from sparseauc.model.explanations import explain, names_by_position


def _named(places: np.ndarray, names: list[str]) -> pa.Array:
    return pa.array(names, pa.string()).take(pa.array(places, mask=places < 0))


def predictions(
    estimator: BaseSparseAUC,
    path: str | Path,
    row_id: str | None = None,
    reasons: int = 0,
    **spelling: Any,
) -> Iterator[pa.Table]:
    """Score a file, and yield the results batch by batch.

    Parameters
    ----------
    estimator : SparseAUCClassifier or SparseAUCClassifierCV
    path : str or Path
        Any file that `read_dataset` reads.
    row_id : str, optional
        A column to copy. By default the rows are numbered from 1, in a column `row`.
    reasons : int
        The number of columns `reason_1`, `reason_2`..., which name the inputs that raise a row's
        score most. They are null once no input is left that raises it.
    **spelling
        `read_dataset`'s `header`, `decimal`, `dayfirst`, `encoding` and `sheet`.

    Yields
    ------
    pyarrow.Table
        The id, `probability`, `alert` (1 or 0) and the reasons. With more than two classes: the
        id, `probability_<class>` for each, and the likeliest `class`.
    """
    model, threshold, done = estimator.model_, estimator.threshold_, 0
    labels, names = list(map(str, model.classes.tolist())), names_by_position(model)
    if (first := model.schema.first_index) is not None:
        names = {j: f"index {first + j}" for j in names}
    if reasons and threshold is None:
        raise InputError(f"reasons need two classes, and the model has {len(labels)}.")
    for batch in scoring_batches(model, path, row_id, **spelling):
        probabilities = model.probabilities(batch.X, estimator.n_jobs)
        if threshold is None:
            columns = {
                f"probability_{label}": p for label, p in zip(labels, probabilities.T, strict=True)
            }
            columns["class"] = _named(probabilities.argmax(axis=1), labels)
        else:
            columns = {"probability": probabilities[:, 1]}
            columns["alert"] = (probabilities[:, 1] > threshold).astype(np.int8)
        if reasons:
            found = explain(model, batch.X)
            inputs = [names[j] for j in found.columns]
            for rank, places in enumerate(found.reasons(reasons).T, 1):
                columns[f"reason_{rank}"] = _named(places, inputs)
        if row_id in columns:
            raise InputError(f"the id column cannot be named {row_id!r}, as a result is.")
        numbers = done + 1 + np.arange(len(probabilities))
        done += len(probabilities)
        yield pa.table(({"row": numbers} if row_id is None else {row_id: batch.ids}) | columns)


def write_csv(tables: Iterable[pa.Table], sink: BinaryIO | Path) -> None:
    """Write tables as one CSV, with an apostrophe before text that a spreadsheet would run."""
    _write(map(inert_table, tables), lambda schema: csv.CSVWriter(sink, schema))


def _write(tables: Iterable[pa.Table], opened: Callable[[pa.Schema], Any]) -> None:
    first = next(tables := iter(tables))
    with opened(first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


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
    return pq.ParquetWriter(path, schema, use_dictionary=schema.names[2:])
