"""A file of any length as batches of rows for a model to score, in bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray, Matrix
from sparseauc.data.batches import FileBatches, SparseBatch
from sparseauc.data.conversion import Text, Values
from sparseauc.data.sources import Source
from sparseauc.model.drift import Drift
from sparseauc.model.model import Coded, Model


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a file.

    Attributes
    ----------
    X : Coded, or CSR matrix for LIBSVM
        For any scoring method of the model or its estimator.
    ids : Arrow array or None
        The column `row_id`: exactly the file's text or, from Parquet, in its own type.
    lines : ndarray of int64
        The line of the file, or the row of a Parquet file, on which each row starts.
    values : dict
        By name, the columns that the model reads. `columns` is easier to use.
    """

    X: Coded | Matrix
    ids: ArrowArray | None
    lines: NDArray[np.int64]
    values: dict[str, Values]

    @property
    def columns(self) -> dict[str, NDArray[np.float64] | ArrowArray]:
        """By name, each column that the model reads: float64, or Arrow text for a category."""
        return {
            name: pa.array([level or None for level in one.levels], pa.string()).take(one.codes)
            if isinstance(one, Text)
            else one
            for name, one in self.values.items()
        }


def scoring_batches(
    model: Model,
    path: str | Path,
    row_id: str | int | None = None,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Iterator[Batch]:
    """The rows that `read_dataset(path, like=model)` would give, a few megabytes at a time.

    Only the columns that the model reads are converted. If the file plainly differs from training,
    one warning follows the last batch. A workbook is read whole.

    Parameters
    ----------
    model : Model
        An estimator's `model_`.
    path : str or Path
    row_id : str, optional
        A column to return as `Batch.ids`. The file must have it.
    header, decimal, dayfirst, encoding, sheet
        As in `read_dataset`.

    Raises
    ------
    InputError
        With the file, the line and the cause, once the batch that holds the fault is reached.
    """
    source = Source(Path(path).expanduser(), header, model.layout.heading, encoding, sheet)
    file = FileBatches(source, model.layout, () if row_id is None else [row_id], decimal, dayfirst)
    schema = model.narrowed.schema
    drift = Drift(schema, model.input_names)
    for batch in file:
        if isinstance(batch, SparseBatch):
            yield Batch(batch.X, None, batch.lines, {})
            continue
        values = np.empty((batch.lines.size, schema.n_columns), order="F")
        for j, column in enumerate(batch.features.values()):
            if isinstance(column, Text):
                used = np.flatnonzero(np.bincount(column.codes))
                codes = np.empty(used[-1] + 1)
                codes[used] = schema.codes(j, column.levels[used], drift.doubts)[:-1]
                values[:, j] = codes[column.codes]
            else:
                values[:, j] = np.nan if schema.kind(j) == "empty" else column
        drift.add(values)
        yield Batch(Coded(values), batch.kept.columns.get(str(row_id)), batch.lines, batch.features)
    drift.warn()
