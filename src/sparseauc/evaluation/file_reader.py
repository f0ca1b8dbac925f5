"""A pass over a user's files, which knows each row's class, weight and side of the split."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.data.cells import Cells, joined
from sparseauc.data.columns import Column
from sparseauc.data.conversion import Converter
from sparseauc.data.labels import column_labels
from sparseauc.data.sources import Piece, Source, aligned
from sparseauc.evaluation.cohort import Plan
from sparseauc.model.batches import coded_values
from sparseauc.model.roles import Roles
from sparseauc.model.schema import Schema
from sparseauc.sharding.partitions import Block, Outcomes, Reader
from sparseauc.sharding.sampling import TEST, draws


@dataclass(frozen=True)
class FileReader(Reader):
    """Cells, with the columns of `first`. What follows `label` is known after the survey."""

    source: Source
    first: Cells
    label: str
    spelling: Mapping[str, Any]
    roles: Roles
    plan: Plan
    positive: tuple[str, ...] = ()
    not_labels: frozenset[str] = frozenset()
    known: Mapping[str, Column | None] = field(default_factory=dict)
    cut: float | None = None  # the first time of the test rows
    apart: str | None = None  # the column whose values stay on one side

    def blocks(self, piece: tuple[int, Piece]) -> Iterator[Block]:
        number, (file, groups) = piece
        for table in self.source.batches_of(file, groups=groups):
            if table.lines.size:
                labels, codes = column_labels(table := aligned(table, self.first), self.label)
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
        classes = np.isin(labels, self.positive)[codes].astype(np.intp)
        weights = np.ones(classes.size) if roles.weight is None else self.role(table, "weight")
        weights = weights * ~np.isin(labels, list(self.not_labels))[codes]  # so they are never kept
        if self.cut is not None:
            return Outcomes(classes, weights, self.role(table, "time") >= self.cut)
        keys = notes["key"].to_numpy(np.uint64)
        if self.apart is not None:
            texts = table.columns[self.apart].cast(pa.large_string()).to_pandas().str.strip()
            keys = np.where(texts.isna(), keys, pd.util.hash_pandas_object(texts, index=False))
        return Outcomes(classes, weights, draws(keys, self.plan.seed, TEST) < self.plan.test_share)
