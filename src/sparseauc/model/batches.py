"""A file of any length as batches of rows for a model to score, in bounded memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray, Matrix
from sparseauc.data.batches import FileBatches, SparseBatch
from sparseauc.data.cells import Cells
from sparseauc.data.columns import EMPTY, Column, match_name
from sparseauc.data.conversion import Text, Values
from sparseauc.data.sources import Piece, Source
from sparseauc.model.drift import Drift
from sparseauc.model.model import Coded, Model
from sparseauc.model.schema import Doubts, Schema

_DRIFT_ROWS = 2000  # of each batch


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
    kept : Cells
        The columns that were asked for beside those, as the file has them.
    amount : ndarray or None
        One of them as numbers.
    """

    X: Coded | Matrix
    ids: ArrowArray | None
    lines: NDArray[np.int64]
    values: dict[str, Values]
    kept: Cells
    amount: NDArray[np.float64] | None = None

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
    keep: Sequence[str] = (),
    amount: str | None = None,
    piece: Piece | None = None,
    drift: Drift | None = None,
) -> Iterator[Batch]:
    """Read a file of any length in batches that a model can score.

    The rows are those of `read_dataset(path, like=model)`, a few megabytes at a time. Only the
    columns that the model reads are converted. If the file clearly differs from training, one
    warning follows the last batch. A workbook is read whole.

    Parameters
    ----------
    model : Model
        The `model_` of a fitted estimator.
    path : str or Path
        Any file that `read_dataset` reads.
    row_id : str or int, optional
        A column to return as `Batch.ids`. The file must have it.
    header : bool, optional
        Whether the first row holds the column names. By default this is inferred.
    decimal : {".", ","}, optional
        The decimal mark, for a file in which numbers such as "1,234" are ambiguous.
    dayfirst : bool, optional
        Whether a date such as "01/02/2024" starts with the day, for a file that does not show it.
    encoding : str, optional
        The encoding of a text file, such as "cp1251". By default it must be Unicode.
    sheet : str, optional
        The name of the sheet to read from a workbook. By default the first.
    keep : sequence of str, default=()
        Further columns to return, unconverted, in `Batch.kept`.
    amount : str, optional
        A column to return as numbers in `Batch.amount`.
    piece : Piece, optional
        Read only this part of the file, so that several threads can share the work.
    drift : Drift, optional
        An object in which to count the rows. The caller then gives any warning of drift.

    Yields
    ------
    Batch
        Consecutive rows. Pass its `X` to any scoring method; `lines` holds their line numbers.

    Raises
    ------
    InputError
        When a batch cannot be read. The message names the file, the line and the cause.

    Examples
    --------
    >>> import pandas as pd
    >>> from sparseauc import SparseAUCClassifier, scoring_batches
    >>> X = pd.DataFrame({"age": [30, 40, 60, 70]})
    >>> model = SparseAUCClassifier(kernel="linear").fit(X, [0, 0, 1, 1])
    >>> X.to_csv("new.csv", index=False)
    >>> [model.predict(batch.X).tolist() for batch in scoring_batches(model.model_, "new.csv")]
    [[0, 0, 1, 1]]
    """
    kept = [name for name in (row_id, amount, *keep) if name is not None]
    needed = {*model.layout.columns, *map(str, kept)}
    source = Source(Path(path).expanduser(), header, model.layout.heading, encoding, sheet, needed)
    known = match_name(str(amount), model.layout.numbers)
    amounts = {} if amount is None or known else {amount: Column()}
    file = FileBatches(source, model.layout, kept, decimal, dayfirst, amounts)
    schema = model.narrowed.schema
    given, drift = drift, drift or model.drift()
    for batch in file.tables(piece) if piece else file:
        if isinstance(batch, SparseBatch):
            yield Batch(batch.X, None, batch.lines, {}, batch.kept)
            continue
        values = coded_values(schema, batch.features, drift.doubts)
        drift.add(values[:: max(1, len(values) // _DRIFT_ROWS) | 1])
        ids = batch.kept.columns.get(str(row_id))
        worth = (batch.amounts | batch.features).get(known or str(amount))
        yield Batch(
            Coded(values),
            ids,
            batch.lines,
            batch.features,
            batch.kept,
            None if amount is None else np.asarray(worth),
        )
    if given is None:
        drift.warn()


def coded_values(
    schema: Schema, features: Mapping[str, Values], doubts: Doubts
) -> NDArray[np.float64]:
    """A batch's converted columns, in the order of `schema`, as its `values`."""
    first = next(iter(features.values()))
    values = np.empty(
        (len(first.codes if isinstance(first, Text) else first), schema.n_columns), order="F"
    )
    for j, column in enumerate(features.values()):
        if schema.kind(j) == EMPTY:
            values[:, j] = np.nan
        elif isinstance(column, Text):
            used = np.flatnonzero(np.bincount(column.codes))
            codes = np.empty(used[-1] + 1)
            codes[used] = schema.codes(j, column.levels[used], doubts)[:-1]
            values[:, j] = codes[column.codes]
        else:
            values[:, j] = column
    return schema.without_codes(values)
