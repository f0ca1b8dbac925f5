"""Dask data frames: their rows for a fit, and scores that stay lazy and partitioned."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, is_dask
from sparseauc.core.errors import InputError, warn
from sparseauc.fitting.sample import Origin
from sparseauc.model.schema import Schema, is_frame
from sparseauc.sharding.partitions import Block, Outcomes, Partitions, Reader
from sparseauc.sharding.sampling import draw, row_limit, sieve, survey

_BLOCK_CELLS = 1 << 21
_NOTES = {"y": "label", "sample_weight": "given", "groups": "group"}


def _as_frame(X: Any) -> Any:
    return X if hasattr(X, "columns") else dd.from_dask_array(X.rechunk({1: -1}))


@dataclass(frozen=True)
class _FrameReader(Reader):
    """Partitions, each with its first row's place and its parts of `y` and the like."""

    labels: tuple[Any, ...] = ()

    def blocks(self, piece: tuple[Frame, int, dict[str, Any]]) -> Iterator[Block]:
        frame, first, given = piece
        notes = pd.DataFrame({"key": first + np.arange(len(frame))})
        for name, values in given.items():
            if np.size(values) != len(frame):
                raise InputError(f"X and {name} differ in the lengths of their partitions.")
            notes[_NOTES[name]] = (
                values.array if isinstance(values, pd.Series) else np.ravel(values)
            )
        if (blank := notes["label"].isna()).any():
            raise InputError(f"y has no label (NaN) at position {first + blank.argmax()}.")
        step = max(256, _BLOCK_CELLS // frame.shape[1])
        for at in range(0, len(frame), step):
            yield Block(frame.iloc[at : at + step], notes.iloc[at : at + step])

    def take(self, table: Frame, rows: NDArray) -> Frame:
        return table.take(rows)

    def join(self, tables: list[Frame]) -> Frame:
        return concat(tables)

    def values(self, block: Block, schema: Schema) -> NDArray[np.float64]:
        places = schema.places(block.table, np.arange(schema.n_columns), "the model")
        return schema.values(block.table, places)

    def outcomes(self, block: Block) -> Outcomes:
        classes = pd.Index(self.labels).get_indexer(block.notes["label"])
        weights = np.asarray(block.notes.get("given", np.ones(classes.size)), np.float64)
        if not np.all(np.isfinite(weights) & (weights >= 0)):
            raise InputError("sample_weight must be finite and not negative.")
        return Outcomes(classes, weights, np.zeros(classes.size, bool))


def _partitioned(name: str, values: Any, starts: NDArray) -> list[Any]:
    if not is_dask(values):
        if len(values) != starts[-1]:
            raise InputError(f"X has {starts[-1]} rows, but {name} has {len(values)}.")
        return np.split(np.asarray(values), starts[1:-1])
    parts = values.to_delayed()
    if len(parts := parts if isinstance(parts, list) else list(parts.flat)) != starts.size - 1:
        raise InputError(f"X has {starts.size - 1} partitions, but {name} has {len(parts)}.")
    return parts


def gathered(
    X: Any, given: dict[str, Any], seed: int
) -> tuple[Frame, dict[str, Any], Origin | None]:
    """In memory, `X` with its "y", "sample_weight" and "groups": whole, or as a weighted sample."""
    if given["y"] is None:
        raise InputError("fitting requires y to be passed, but the target y is None.")
    X, given = _as_frame(X), {name: values for name, values in given.items() if values is not None}
    starts = np.r_[0, np.cumsum(X.map_partitions(len).compute())]
    max_rows = dask.config.get("sparseauc.max-rows", None) or row_limit(len(X.columns))
    if starts[-1] <= max_rows:
        table, own = dask.compute(X, given)
        return table, own, None
    parts = {name: _partitioned(name, values, starts) for name, values in given.items()}
    pieces = [
        (part, int(starts[at]), {name: own[at] for name, own in parts.items()})
        for at, part in enumerate(X.to_delayed())
    ]
    found = survey(partitions := Partitions(_FrameReader(), pieces, True), max_rows, seed)
    (block,), reader = found.blocks, _FrameReader(tuple(sorted(found.counts)))
    partitions = replace(partitions, reader=reader)
    chosen = sieve(block.table, reader.outcomes(block), found.copies, max_rows)
    (table, notes), unit = draw(partitions, chosen, seed)
    warn(
        f"to bound the memory, {len(notes):,} of the {starts[-1]:,} rows were sampled, and "
        f"weighted to stand for all. Dask's setting sparseauc.max-rows sets how many."
    )
    own = {"y": notes["label"], "sample_weight": notes["weight"], "groups": notes.get("group")}
    return table, own, Origin(unit, partial(partitions.total, with_test=True), reader.labels)


def _scored(part: Frame, score: Callable[[Frame], Any], nothing: Any) -> Any:
    return score(part) if len(part) else nothing


def by_partition(
    X: Any, names: list[str] | None, score: Callable[[Frame], Any], example: Any
) -> Any:
    """`score` of each partition. It needs the columns `names`, and gives the like of `example`."""
    X = _as_frame(X)
    X = X[names] if names and set(names) <= set(X.columns) else X
    nothing = example[:0].set_axis(X._meta.index) if is_frame(example) else example[:0]
    return X.map_partitions(partial(_scored, score=score, nothing=nothing), meta=nothing)
