"""The first pass over the shards: labels, categories and the statistics that scaling needs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.data.cells import Cells, Kind
from sparseauc.data.columns import EMPTY
from sparseauc.data.conversion import Converter, frame_of
from sparseauc.data.labels import count_labels, guess_label, label_codes
from sparseauc.data.layout import Layout
from sparseauc.data.parquet import open_parquet, parquet_batches
from sparseauc.data.reading import Names, as_list, table_dataset
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.model.levels import MAX_LEVELS
from sparseauc.model.schema import Schema

_CHUNK_CELLS = 1 << 20


def shared_layout(
    first: str | Path, label: str | int | None, drop: Names = (), categories: Names = ()
) -> Layout:
    """The label and features of the first shard, which every other one must have too."""
    with closing(parquet_batches(first, lambda cells: cells.columns)) as batches:
        cells = next(batches, None)
    if cells is None:
        raise InputError(f"{first}: the first shard has no rows. Leave it out.")
    name = guess_label(cells) if label is None else cells.find(label, "label")
    dropped = [name, *as_list(drop)]
    layout = table_dataset(cells, False, drop=dropped, categories=categories).layout
    # The first rows settle each column's kind, but not its range, nor that it is empty.
    notes = {c: note[:2] for c, note in (layout.notes or {}).items() if note[0] != EMPTY}
    return Layout(name, (), layout.columns, notes=notes)


def chunks(path: str | Path, layout: Layout, width: int) -> Iterator[tuple[Any, Cells, str]]:
    """A shard's features a chunk at a time, with its cells and the name of its label column."""
    with open_parquet(path) as file:
        width = max(width, file.metadata.num_columns)
    converter = Converter(layout.known())
    for cells in parquet_batches(path, lambda cells: cells.columns):
        features = {name: cells.columns[cells.find(name, "feature")] for name in layout.columns}
        found = converter.convert(Cells(path, features, cells.lines, is_text=False))
        frame = layout.noted(frame_of(found, cells.lines.size))
        yield frame, cells, cells.find(str(layout.label), "label")


def _extremes(values: NDArray) -> NDArray[np.float64]:
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def _named(columns: dict[str, Kind], kind: Kind) -> list[str]:
    return [name for name in columns if columns[name] == kind]


@dataclass(frozen=True)
class Survey:
    """Counts of labels and categories, and statistics of the numeric columns."""

    labels: dict[str, int]
    levels: dict[str, dict[str, int]]
    numbers: ColumnStats
    ranges: NDArray[np.float64] | None = None  # the least and greatest value of each number

    @classmethod
    def empty(cls, layout: Layout) -> "Survey":
        """The survey of no rows."""
        zeros = np.zeros(len(_named(layout.columns, "number")))
        levels: dict[str, dict[str, int]] = {name: {} for name in _named(layout.columns, "text")}
        return cls({}, levels, ColumnStats(*(zeros for _ in fields(ColumnStats))))

    @property
    def rows(self) -> int:
        """The number of rows."""
        return sum(self.labels.values())

    def merged(self, other: "Survey", source: str | Path) -> "Survey":
        """With the rows of `other`, which come from `source`."""
        labels = dict(Counter(self.labels) + Counter(other.labels))
        levels = {
            name: dict(Counter(counts) + Counter(other.levels[name]))
            for name, counts in self.levels.items()
        }
        if len(labels) > MAX_LEVELS:
            raise InputError(f"{source}: over {MAX_LEVELS:,} distinct labels. Is `label` right?")
        for name, counts in levels.items():
            if len(counts) > MAX_LEVELS:
                raise InputError(
                    f"{source}: column {name!r} has over {MAX_LEVELS:,} categories, the limit "
                    f"for shards. List it under `drop`."
                )
        ends = [survey.ranges for survey in (self, other) if survey.ranges is not None]
        ranges = _extremes(np.vstack(ends)) if ends else None
        return Survey(labels, levels, self.numbers + other.numbers, ranges)

    def encoding(self, layout: Layout) -> Schema:
        """What `fit` would learn. Within the limit, it asks of a category only if it repeats."""
        stand_ins = {
            name: pd.Series(
                [v for v, n in counts.items() for _ in range(min(n, 2))], dtype="category"
            )
            for name, counts in self.levels.items()
        }
        frame = pd.DataFrame(
            {name: stand_ins.get(name, pd.Series([0.0])) for name in layout.columns}
        )
        schema = Schema.learn(layout.noted(frame))
        is_number = ~schema.of_kind("category")
        low, high, gaps = np.full((3, schema.n_columns), np.nan)
        if self.ranges is not None:
            low[is_number], high[is_number] = self.ranges
        gaps[is_number] = self.numbers.missing / self.rows
        gaps[~is_number] = [1 - sum(counts.values()) / self.rows for counts in self.levels.values()]
        profile = {"low": low, "high": high, "gaps": gaps, "unseen": np.zeros(schema.n_columns)}
        return replace(schema, n_rows=self.rows, **profile)

    def stats(self, layout: Layout, encoding: Schema) -> ColumnStats:
        """The statistics of the encoded columns. Those of a 0/1 column follow from its count."""
        numbers, n, parts = iter(zip(*vars(self.numbers).values(), strict=True)), self.rows, []
        for j, name in enumerate(layout.columns):
            if layout.columns[name] == "number":
                parts.append(next(numbers))
            else:
                counts = (self.levels[name][level] for level in encoding.levels.get(str(j), []))
                parts += [(n, 0, count, count / n, count * (1 - count / n)) for count in counts]
        return ColumnStats(*np.array(parts, np.float64).T.copy())


def survey_shard(path: str | Path, layout: Layout) -> Survey:
    """Read one shard, holding one chunk of rows at a time."""
    total = Survey.empty(layout)
    for frame, cells, label in chunks(path, layout, 1):
        levels = {name: frame[name].value_counts().to_dict() for name in total.levels}
        numbers = frame[_named(layout.columns, "number")].to_numpy(np.float64)
        labels = count_labels(*label_codes(cells, label))
        chunk = Survey(labels, levels, ColumnStats.of(numbers), _extremes(numbers))
        total = total.merged(chunk, path)
    return total
