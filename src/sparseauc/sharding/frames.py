"""Dask data frames: their rows for a fit, whole or as a sample that stands for them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Table
from sparseauc.core.errors import InputError, UnlabelledWarning, warn
from sparseauc.data.labels import unlabelled_text
from sparseauc.fitting.sample import Origin
from sparseauc.model.labels import labelled_rows
from sparseauc.model.schema import Schema
from sparseauc.sharding.joining import Part, joined, stacked, starts_of
from sparseauc.sharding.partitions import Block, Outcomes, Partitions, Reader
from sparseauc.sharding.sampling import draw, row_limit, sieve, survey

_BLOCK_CELLS = 1 << 21


def _note(name: str) -> str:
    """The column of a block's notes that carries an argument."""
    return "label" if name == "y" else f"given {name}"


@dataclass(frozen=True)
class _FrameReader(Reader):
    """Joined partitions, each with the position of its first row.

    Rows are skipped if their label is missing, or one of the words that are `unknown`.
    """

    labels: tuple[Any, ...] = ()
    unknown: tuple[Any, ...] = ()

    def blocks(self, piece: list[Any]) -> Iterator[Block]:
        part: Part = piece[0]
        frame, first = part.table, piece[1]
        notes = pd.DataFrame({"key": first + np.arange(len(frame))})
        for name, values in part.given.items():
            if np.size(values) != len(frame):
                raise InputError(f"{name} must have one value for each row of X.")
            notes[_note(name)] = values.array if isinstance(values, pd.Series) else np.ravel(values)
        skipped = (notes["label"].isna() | notes["label"].isin(self.unknown)).to_numpy()
        if skipped.any():
            frame, notes = frame[~skipped], notes[~skipped]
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
        weights = np.asarray(
            block.notes.get(_note("sample_weight"), np.ones(classes.size)), np.float64
        )
        if not np.all(np.isfinite(weights) & (weights >= 0)):
            raise InputError("sample_weight must be finite and not negative.")
        return Outcomes(classes, weights, np.zeros(classes.size, bool))


def _left_out(counts: Counter[Any], n_rows: int, positive: Any) -> tuple[Any, ...]:
    """The labels that only say that the outcome is not known. It warns of all unlabelled rows."""
    labels = np.array(list(counts), object)
    unknown = tuple(labels[~labelled_rows(labels, positive=positive).rows])
    words = Counter({str(word).strip(): counts[word] for word in unknown})
    if left_out := words + Counter({"": n_rows - counts.total()}):
        text = unlabelled_text(left_out, n_rows)
        warn(UnlabelledWarning(f"{text}. They are left out.", left_out))
    return unknown


def gathered(
    X: Table, given: Mapping[str, Any], seed: int, positive: Any = None
) -> tuple[Frame, dict[str, Any], Origin | None]:
    """The rows of a Dask frame in memory, for a fit: all of them, or a weighted sample.

    Parameters
    ----------
    X : Dask data frame or array
    given : mapping
        A value for each row, by the argument's name: "y", and any of "sample_weight", "groups",
        "time" and so on.
    seed : int
    positive : optional
        A label that is a class, even if it is a word such as "pending".

    Returns
    -------
    X : DataFrame
    given : dict
        With the same keys. In a sample, "sample_weight" makes each row stand for those left out.
    origin : Origin or None
        None unless the rows were sampled.
    """
    if given["y"] is None:
        raise InputError("fitting requires y to be passed, but the target y is None.")
    parts = joined(X, given)
    starts = starts_of(parts)
    n_columns = len(X.columns) if hasattr(X, "columns") else X.shape[1]
    max_rows = dask.config.get("sparseauc.max-rows", None) or row_limit(n_columns)
    if starts[-1] <= max_rows:
        table, fetched = stacked(dask.compute(*parts))
        return table, {**given, **fetched}, None
    pieces = [[part, int(first)] for part, first in zip(parts, starts[:-1], strict=True)]
    surveyed = survey(partitions := Partitions(_FrameReader(), pieces, True), max_rows, seed)
    if unknown := _left_out(surveyed.counts, int(starts[-1]), positive):
        surveyed = survey(replace(partitions, reader=_FrameReader(unknown=unknown)), max_rows, seed)
    (block,), reader = surveyed.blocks, _FrameReader(tuple(sorted(surveyed.counts)), unknown)
    partitions = replace(partitions, reader=reader)
    chosen = sieve(block.table, reader.outcomes(block), surveyed.copies, max_rows)
    (table, notes), unit = draw(partitions, chosen, seed, surveyed.words.rows)
    warn(
        f"to bound the memory, {len(notes):,} of the {starts[-1]:,} rows were sampled, and "
        f"weighted to stand for all. Dask's setting sparseauc.max-rows sets how many."
    )
    sampled = {**given, "sample_weight": notes["weight"]}
    for name, values in given.items():
        if _note(name) in notes:
            column = notes["weight" if name == "sample_weight" else _note(name)]
            title = values.name if hasattr(values, "to_frame") else None  # only a series has one
            sampled[name] = column.rename(title)
    origin = Origin(unit, partial(partitions.total, with_test=True), reader.labels)
    return table, sampled, origin
