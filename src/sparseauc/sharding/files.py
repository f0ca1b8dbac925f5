"""A user's files as a cohort: whole if they are small, and else a sample that stands for them."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.data.cells import Cells, joined
from sparseauc.data.cohort import Cohort, Roles, divided, make_cohort, role_values, without_ids
from sparseauc.data.columns import Column
from sparseauc.data.conversion import Converter
from sparseauc.data.holdout import time_cut
from sparseauc.data.labels import choose_positive, label_codes, mark_positive
from sparseauc.data.reading import Dataset, label_column, table_dataset
from sparseauc.data.sources import Piece, Source, aligned
from sparseauc.fitting.sample import Origin
from sparseauc.model.batches import coded_values
from sparseauc.model.schema import Schema
from sparseauc.sharding.partitions import Block, Outcomes, Partitions, Reader
from sparseauc.sharding.sampling import TEST, draw, draws, row_limit, sieve, survey

_OPENING = ("header", "encoding", "sheet")
_SPELLING = ("decimal", "dayfirst")


@dataclass(frozen=True)
class _FileReader(Reader):
    """Cells, with the columns of `first`. What follows `label` is known after the survey."""

    source: Source
    first: Cells
    label: str
    spelling: Mapping[str, Any]
    roles: Roles
    positive: tuple[str, ...] = ()
    known: Mapping[str, Column | None] = field(default_factory=dict)
    cut: float | None = None  # the first time of the test rows
    apart: str | None = None  # the column whose values stay on one side

    def blocks(self, piece: tuple[int, Piece]) -> Iterator[Block]:
        number, (file, groups) = piece
        for table in self.source.batches_of(file, groups=groups):
            if table.lines.size:
                labels, codes = label_codes(table := aligned(table, self.first), self.label)
                places, distinct = pd.factorize(np.array(labels, object))
                label = pd.Categorical.from_codes(places[codes], pd.Index(distinct, object))
                yield Block(
                    table, pd.DataFrame({"key": number * 2**40 + table.lines, "label": label})
                )

    def take(self, table: Cells, rows: NDArray) -> Cells:
        return table.take(rows)

    def join(self, tables: list[Cells]) -> Cells:
        return joined(tables, self.source.path)

    def _converted(self, table: Cells, names: list[str]) -> dict[str, Any]:
        converter = Converter({name: self.known[name] for name in names}, **self.spelling)
        return {name: values for name, (values, _) in converter.convert(table).items()}

    def values(self, block: Block, schema: Schema) -> NDArray[np.float64]:
        return coded_values(schema, self._converted(block.table, schema.input_names()), {})

    def role(self, table: Cells, key: str) -> NDArray[np.float64]:
        """The `time` or the `weight` of each row."""
        values = self._converted(table, [name := table.find(getattr(self.roles, key), key)])[name]
        table.refuse(name, np.isnan(values) | ((values < 0) & (key == "weight")), f"is no {key}")
        return values

    def outcomes(self, block: Block) -> Outcomes:
        (table, notes), roles = block, self.roles
        codes, labels = pd.factorize(notes["label"])
        classes = mark_positive(list(labels), codes, self.positive).astype(np.intp)
        weights = np.ones(classes.size) if roles.weight is None else self.role(table, "weight")
        if self.cut is not None:
            return Outcomes(classes, weights, self.role(table, "time") >= self.cut)
        keys = notes["key"].to_numpy(np.uint64)
        if self.apart is not None:
            texts = table.columns[self.apart].cast(pa.large_string()).to_pandas().str.strip()
            keys = np.where(texts.isna(), keys, pd.util.hash_pandas_object(texts, index=False))
        return Outcomes(classes, weights, draws(keys, roles.seed, TEST) < roles.test_share)


def _sampled(partitions: Partitions, reading: Mapping[str, Any], max_rows: int) -> Cohort:
    assert isinstance(reader := partitions.reader, _FileReader)
    roles, path = reader.roles, reader.source.path
    found = survey(partitions, max_rows, roles.seed)
    positive = choose_positive(found.counts, reading.get("positive"), path)
    options = {key: value for key, value in roles.reading(reading).items() if key not in _OPENING}
    options |= {"label": reader.label, "positive": list(positive)}

    def dataset(table: Cells) -> Dataset:
        return table_dataset(table.without_blanks(), **options)

    (block,), copies = found.blocks, found.copies
    with warnings.catch_warnings(action="ignore"):  # the final sample gives them
        data, group = without_ids(whole := dataset(block.table), path, roles)
    known = data.layout.known()
    for key in (key for key in ("time", "weight") if getattr(roles, key) is not None):
        role_values(data.aside, getattr(roles, key), key, path)
        name = block.table.find(getattr(roles, key), key)
        known[name] = Converter({name: None}, **reader.spelling).convert(block.table)[name][1]
    # In so small a part of the rows, a repeated id may look like a row's own.
    ids = [group, roles.id, *(name for name in whole.X if name not in data.X)]
    apart = next((block.table.find(name, "named") for name in ids if name in data.aside), None)
    reader = replace(reader, positive=positive, known=known, apart=apart)
    if roles.time is not None:
        is_even = block.notes["draw"] <= min(found.bars.values(), default=1)
        reader = replace(
            reader, cut=time_cut(reader.role(block.table, "time")[is_even], roles.test_share)
        )
    outcomes = reader.outcomes(block)
    partitions = replace(partitions, reader=reader, n_rows=found.counts.total())
    drawn = draw(partitions, sieve(data.X, outcomes, copies, max_rows), roles.seed)
    notes, unit = drawn.block.notes, drawn.unit
    data = dataset(drawn.block.table)
    del drawn, found, block, whole
    pa.default_memory_pool().release_unused()
    data, group = without_ids(data, path, roles)
    cohort = replace(
        divided(data, path, roles, group, notes["is_test"].to_numpy()),
        weights=notes["weight"].to_numpy(),
        counts=False,
        copies=notes["copies"].to_numpy(),
        population=np.rint(np.bincount(outcomes.classes, copies)).astype(np.int64),
    )
    partitions = replace(partitions, reader=replace(reader, known={**known, **data.layout.known()}))

    def origin(rows: NDArray) -> Origin:
        """Other parts of the sample, such as folds, stand for no rows that a pass could find."""
        is_all = rows.size == cohort.positive.size
        if not (is_all or np.array_equal(rows, np.flatnonzero(~notes["is_test"]))):
            return Origin(unit, None)
        return Origin(unit, partial(partitions.total, with_test=is_all))

    return replace(cohort, origin=origin)


def cohort_of(
    path: str | Path,
    reading: Mapping[str, Any],
    roles: Roles,
    max_rows: int | None = None,
    on_dask: bool = False,
    quiet: bool = True,
) -> Cohort:
    """`make_cohort` for a file, a pattern or a folder of any size, in bounded memory."""
    hint, opening = reading.get("label"), {key: reading.get(key) for key in _OPENING}
    place = Path(path).expanduser()
    source = Source(
        place.absolute() if on_dask else place,
        heading=hint if isinstance(hint, str) else None,
        **opening,
    )
    if source.form not in ("text", "parquet"):
        return make_cohort(path, reading, roles)
    with warnings.catch_warnings(action="ignore"):  # reading the rows gives them
        first = next(source.batches())
    if not source.is_longer(max_rows := max_rows or row_limit(len(first.columns))):
        return make_cohort(path, reading, roles)
    if (label := label_column(first, hint, None)) is None:
        raise InputError(f"{path}: the rows have no labels.")
    for name in [*reading.get("drop", ()), *roles.reading(reading)["aside"]]:
        first.find(name, "named")
    spelling = {key: reading.get(key) for key in _SPELLING}
    reader = _FileReader(source, first.take(np.arange(0)), label, spelling, roles)
    numbers = {file: number for number, file in enumerate(source.files)}
    pieces = [(numbers[piece[0]], piece) for piece in source.pieces()]
    n_rows = source.likely_rows if source.form == "parquet" else None
    return _sampled(Partitions(reader, pieces, on_dask, quiet, n_rows), reading, max_rows)
