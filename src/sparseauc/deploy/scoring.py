"""Scores for a file of any length, a batch at a time, and the queue of its best rows."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.errors import DataWarning, InputError
from sparseauc.data.sources import Piece, Source
from sparseauc.deploy.reasons import Reasons, Wording
from sparseauc.model.batches import Batch, scoring_batches
from sparseauc.model.drift import Drift
from sparseauc.model.model import Coded, Model

_SPARE_ROWS = 1 << 16  # that a queue holds beyond its own before it is sorted and cut


@dataclass(frozen=True)
class Scorer:
    """The options of `sparseauc.predictions`, with the model and its threshold."""

    model: Model
    threshold: float | None
    row_id: str | None = None
    reasons: int = 0
    wording: Wording = None
    keep: Sequence[str] = ()
    value: str | None = None
    top: float | None = None
    n_jobs: int | None = None
    spelling: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.threshold is None and (self.top is not None or self.value is not None):
            raise InputError(
                f"`top` and `value` need two classes, and the model has {self.model.classes.size}."
            )
        if self.top is not None and not (
            isinstance(self.top, Real)
            and (0 < self.top < 1 or (self.top >= 1 and self.top % 1 == 0))
        ):
            raise InputError(f"`top` is a number of rows, or a share below 1; got {self.top!r}.")
        if self.wording is not None and not self.reasons:
            raise InputError("`wording` gives the text of the reasons, so it needs `reasons`.")

    def _results(self, X: Coded, probabilities: NDArray, amount: NDArray | None) -> dict[str, Any]:
        if self.threshold is None:
            labels = list(map(str, self.model.classes.tolist()))
            columns = {
                f"probability_{label}": p for label, p in zip(labels, probabilities.T, strict=True)
            }
            return columns | {"class": pa.array(labels).take(probabilities.argmax(axis=1))}
        columns = {"probability": (risks := probabilities[:, 1])}
        columns["alert"] = (risks > self.threshold).astype(np.int8)
        if self.model.rankers[0].features.points():
            columns["points"] = self.model.points(X)
        if amount is not None:
            columns["expected_value"] = pa.array(risks * amount, from_pandas=True)
        return columns

    def _table(
        self, batch: Batch, done: int, rows: Any, probabilities: NDArray, reasons: Reasons | None
    ) -> pa.Table:
        """The results of some `rows` of a batch, which follows `done` others."""
        X = (
            Coded(batch.X.values[rows])
            if isinstance(batch.X, Coded)
            else self.model.read(batch.X[rows])
        )
        amount = None if batch.amount is None else batch.amount[rows]
        results = self._results(X, probabilities[rows], amount)
        places = np.arange(batch.lines.size)[rows]
        if reasons:
            levels = {name: column.take(places) for name, column in batch.columns.items()}
            results |= reasons.of(X, levels)
        copied = {"row": done + 1 + places} if self.row_id is None else {}
        names = self.keep if self.row_id is None else [self.row_id, *self.keep]
        for name in dict.fromkeys(names):
            if name in results or name in copied:
                raise InputError(
                    f"the column {name!r} cannot be copied, since an output column has that name."
                )
            column = batch.kept.columns[str(name)]
            copied[str(name)] = column if places.size == len(column) else column.take(places)
        return pa.table(copied | results)

    def _source(self, path: str | Path) -> Source:
        file_options: dict[str, Any] = {
            key: self.spelling.get(key) for key in ("header", "encoding", "sheet")
        }
        return Source(Path(path).expanduser(), heading=self.model.layout.heading, **file_options)

    def _queue(self, path: str | Path) -> "_Queue | None":
        if self.top is None or self.top >= 1:
            return None if self.top is None else _Queue(int(self.top))
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # scoring gives them
            return _Queue(max(1, round(self.top * self._source(path).count_rows())))

    def _scored(
        self, path: str | Path, queue: "_Queue | None", tick: Callable[[int], object], **part: Any
    ) -> Iterator[pa.Table]:
        """Yield each batch's results, unless they go into the `queue` instead."""
        reasons, done = Reasons(self.model, self.reasons, self.wording) if self.reasons else None, 0
        options = {"keep": self.keep, "amount": self.value, **self.spelling, **part}
        for batch in scoring_batches(self.model, path, self.row_id, **options):
            probabilities = self.model.probabilities(batch.X, self.n_jobs)
            if queue is None:
                yield self._table(batch, done, slice(None), probabilities, reasons)
            else:
                if batch.amount is None:  # log-odds still order the probabilities that round to 1
                    keys = self.model.log_odds(batch.X, self.n_jobs)[:, 0]
                else:
                    keys = np.nan_to_num(
                        probabilities[:, 1] * batch.amount, nan=-sys.float_info.max
                    )
                if (rows := queue.wanted(keys)).size:
                    queue.add(self._table(batch, done, rows, probabilities, reasons), keys[rows])
            done += batch.lines.size
            tick(batch.lines.size)

    def _of_piece(self, path: Path, count: int, piece: Piece) -> tuple[list, NDArray, int, Drift]:
        """A worker's task: the results, any keys of theirs, the number of rows, and their drift."""
        queue, drift, sizes = _Queue(count) if count else None, self.model.drift(), list[int]()
        tables = list(self._scored(path, queue, sizes.append, piece=piece, drift=drift))
        if queue is None or not queue.tables:
            return tables, np.zeros(0), sum(sizes), drift
        return [queue.best()], queue.keys, sum(sizes), drift

    def _from_workers(
        self, path: Path, queue: "_Queue | None", tick: Callable[[int], object], client: Any
    ) -> Iterator[pa.Table]:
        pieces, done, whole = self._source(path).pieces(), 0, self.model.drift()
        task = partial(self._of_piece, path, queue.count if queue else 0)
        step = 2 * sum(client.nthreads().values()) or 2
        for at in range(0, len(pieces), step):  # so that the results do not pile up
            for future in client.map(task, pieces[at : at + step], pure=False):
                tables, keys, n_rows, drift = future.result()
                for table in tables:
                    if self.row_id is None:
                        table = table.set_column(
                            0, "row", pa.array(np.asarray(table["row"]) + done)
                        )
                    if queue is None:
                        yield table
                    else:
                        queue.add(table, keys)
                done += n_rows
                tick(n_rows)
                whole.absorb(drift)
        whole.warn()

    def batches(
        self, path: str | Path, tick: Callable[[int], object] = int, client: Any = None
    ) -> Iterator[pa.Table]:
        """The results in the file's order or, with `top`, the queue. `tick` counts the rows.

        With a Dask `client`, its workers score the files or the row groups.
        """
        queue = self._queue(path)
        if client is not None and self._source(path).form != "libsvm":
            yield from self._from_workers(Path(path).expanduser().absolute(), queue, tick, client)
        else:
            yield from self._scored(path, queue, tick)
        if queue is not None:
            yield queue.best()


class _Queue:
    """The `count` rows of the greatest keys. Of equal ones, the earlier come first."""

    def __init__(self, count: int) -> None:
        self.count, self.least = count, -np.inf
        self.tables: list[pa.Table] = []
        self.keys = np.zeros(0)

    def wanted(self, keys: NDArray) -> NDArray[np.intp]:
        """The rows of a batch that may still enter, in order."""
        rows = np.flatnonzero(keys > self.least)
        return np.sort(rows[np.argsort(-keys[rows], kind="stable")[: self.count]])

    def add(self, table: pa.Table, keys: NDArray) -> None:
        self.tables, self.keys = [*self.tables, table], np.r_[self.keys, keys]
        if self.keys.size > self.count + min(self.count, _SPARE_ROWS):
            self.best()
            self.least = self.keys[-1]

    def best(self) -> pa.Table:
        order = np.argsort(-self.keys, kind="stable")[: self.count]
        joined = pa.concat_tables(self.tables, promote_options="permissive")
        self.tables, self.keys = [joined.take(order)], self.keys[order]
        return self.tables[0]
