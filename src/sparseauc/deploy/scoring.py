"""Scores for a file of any length, a batch at a time, and the queue of its best rows."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.errors import DataWarning, InputError
from sparseauc.data.sources import Source
from sparseauc.deploy.reasons import Reasons, Wording
from sparseauc.model.batches import Batch, scoring_batches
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
            raise InputError("`wording` words the reasons, so it needs `reasons`.")

    def _results(
        self, X: Coded, probabilities: NDArray, amount: NDArray | None, reasons: Reasons | None
    ) -> dict[str, Any]:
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
        return columns | (reasons.of(X) if reasons else {})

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
        results = self._results(X, probabilities[rows], amount, reasons)
        places = np.arange(batch.lines.size)[rows]
        copied = {"row": done + 1 + places} if self.row_id is None else {}
        for name in dict.fromkeys([self.row_id] * (self.row_id is not None) + list(self.keep)):
            if name in results or name in copied:
                raise InputError(
                    f"the column {name!r} cannot be copied, since a result has its name."
                )
            column = batch.kept.columns[str(name)]
            copied[str(name)] = column if places.size == len(column) else column.take(places)
        return pa.table(copied | results)

    def _count(self, path: str | Path) -> int:
        """The length of the queue."""
        assert self.top is not None
        if self.top >= 1:
            return int(self.top)
        own = {key: self.spelling.get(key) for key in ("header", "encoding", "sheet")}
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # scoring gives them
            n_rows = Source(
                Path(path).expanduser(), heading=self.model.layout.heading, **own
            ).count_rows()
        return max(1, round(self.top * n_rows))

    def batches(self, path: str | Path, tick: Callable[[int], object] = int) -> Iterator[pa.Table]:
        """The results in the file's order or, with `top`, the queue. `tick` counts the rows."""
        reasons = Reasons(self.model, self.reasons, self.wording) if self.reasons else None
        queue, done = None if self.top is None else _Queue(self._count(path)), 0
        for batch in scoring_batches(
            self.model, path, self.row_id, keep=self.keep, amount=self.value, **self.spelling
        ):
            probabilities = self.model.probabilities(batch.X, self.n_jobs)
            if queue is None:
                yield self._table(batch, done, slice(None), probabilities, reasons)
            else:
                # Log-odds still order the rows whose probabilities round to 1.
                keys = (
                    self.model.log_odds(batch.X, self.n_jobs)[:, 0]
                    if batch.amount is None
                    else probabilities[:, 1] * batch.amount
                )
                if (
                    rows := queue.wanted(keys := np.nan_to_num(keys, nan=-sys.float_info.max))
                ).size:
                    queue.add(self._table(batch, done, rows, probabilities, reasons), keys[rows])
            done += batch.lines.size
            tick(batch.lines.size)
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
