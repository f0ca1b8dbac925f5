"""A user's rows made ready for any family: encoded, weighted, and split into folds on request."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Table
from sparseauc.core.errors import warn
from sparseauc.data.columns import CATEGORY
from sparseauc.data.frames import column_at, infer_column
from sparseauc.data.row_ids import dated_columns, id_columns
from sparseauc.fitting.constraints import Constraints, position
from sparseauc.fitting.folds import make_folds
from sparseauc.fitting.sample import Fold, Sample, targets_of
from sparseauc.fitting.weights import Merged, is_whole, merged
from sparseauc.model.schema import Schema, is_frame, take_rows

_LEAST_ROWS = 6
_MOST_COUNTED = 2_000_000  # rows that are dealt into folds one by one


def ignored_ids(table: Table, positive: NDArray, required: Iterable[Any]) -> set[int]:
    """The places of the columns that are plainly ids, with a warning for each that may be one."""
    if not is_frame(table):
        return set()
    names = list(map(str, table.columns))
    exempt = dated_columns(table) | {position(names, column, "required") for column in required}
    ignored = set()
    for j, found in id_columns(table, positive, exempt).items():
        values = column_at(table, j)
        with warnings.catch_warnings(action="ignore"):
            if (
                values.dtype.kind not in "iuf"
                and infer_column(values, "", table.index).kind != CATEGORY
            ):
                continue  # dates, and numbers that came as text
        if found.kind == "counter":
            warn(f"{found.cause(names[j])}. Drop it, or the model may learn the order of the rows.")
        elif found.kind == "row" or (found.is_named and found.agreement > 0.8):
            warn(f"{found.cause(names[j])}. It is left out, unless it is `required`.")
            ignored.add(j)
    return ignored


@dataclass(frozen=True)
class Training:
    """The rows as given, and the `sample` that a family fits.

    Attributes
    ----------
    table, y, weights
        As given, rows of zero weight included.
    classes : ndarray
        Of two, the positive is last.
    sample : Sample
        Rows that repeat may be merged, and the weights count rows.
    rows : ndarray
        The place in `table` of each of the sample's rows.
    merges : bool
        False for a solver that takes no weights.
    counts : bool
        Whether the sample's weights are numbers of separate rows.
    copies : ndarray
        How many of the source's rows each of the sample's stands for.
    """

    table: Table
    y: NDArray
    weights: NDArray | None
    classes: NDArray
    sample: Sample
    rows: NDArray[np.intp]
    merges: bool
    counts: bool
    copies: NDArray

    @classmethod
    def of(
        cls,
        table: Table,
        y: NDArray,
        weights: NDArray | None,
        classes: NDArray,
        schema_of: Callable[[Table, NDArray], tuple[Schema, Constraints | None]],
        unit_of: Callable[[Merged], float] | None,
        is_sample: bool = False,
    ) -> Self:
        """Encode the rows. Those of zero weight shape neither the scaling nor the categories."""
        rows = np.arange(y.size) if weights is None else np.flatnonzero(weights)
        kept = table if rows.size == y.size else take_rows(table, rows)
        targets = targets_of(y[rows], classes)
        schema, constraints = schema_of(kept, targets[0])
        own, least = None if weights is None else weights[rows], 1.0
        if own is not None and unit_of is not None and not is_whole(own):
            multiples = own / own.min()  # shares of counts are counts
            if multiples.max() < 1e6 and np.allclose(multiples, np.rint(multiples), 0, 1e-9):
                own, least = np.rint(multiples), float(own.min())
        sample = Sample(schema.apply(kept), targets, own, schema, constraints)
        copies: NDArray = np.ones(rows.size)
        counts = False
        if unit_of is not None:
            unit = unit_of(distinct := merged(sample))
            sample, rows = distinct.sample, rows[distinct.rows]
            counts = unit == 1 and is_whole(sample.weights)
            # Money does not make a row commoner. Counts do, and so do the weights of a sample.
            copies = sample.row_weights if counts or is_sample else distinct.copies
            if unit != 1:
                sample = replace(sample, weights=sample.row_weights / unit)
            sample = replace(sample, schema=replace(schema, weight_unit=least * unit))
        return cls(table, y, weights, classes, sample, rows, unit_of is not None, counts, copies)

    @property
    def can_validate(self) -> bool:
        """Whether each class has rows enough to deal into folds."""
        counts = self.sample.weights if self.counts else None
        return all(np.bincount(own, counts, 2).min() >= _LEAST_ROWS for own in self.sample.targets)

    def raw(self, rows: NDArray | slice) -> Table:
        """Some of the sample's rows, as they were given."""
        return take_rows(self.table, self.rows[rows])

    def folds(self, cv: Any, groups: Any, seed: int) -> list[Fold]:
        """Each encoded as its training rows alone say. Our own folds split counts, not rows."""
        if groups is not None or not (cv is None or isinstance(cv, Integral)):
            unit = self.sample.columns.weight_unit
            weights = (np.ones(self.y.size) if self.weights is None else self.weights) / unit
            splits = make_folds(cv, self.table, self.y, weights, groups, seed)
            return [self._fold([(rows, weights[rows]) for rows in split]) for split in splits]
        weights = self.sample.row_weights
        copies = np.ones(weights.size, np.intp)
        if self.counts:
            copies = np.ceil(weights * min(1, _MOST_COUNTED / weights.sum())).astype(np.intp)
        places = np.repeat(np.arange(weights.size), copies)

        def part(dealt: NDArray) -> tuple[NDArray, NDArray]:
            own, counts = np.unique(places[dealt], return_counts=True)
            return self.rows[own], counts * weights[own] / copies[own]

        splits = make_folds(cv, None, self.y[self.rows[places]], None, None, seed)
        return [self._fold(list(map(part, split))) for split in splits]

    def _fold(self, parts: list[tuple[NDArray, NDArray]]) -> Fold:
        tables = [take_rows(self.table, rows) for rows, _ in parts]
        schema = self.sample.columns.for_rows(tables[0])
        train, valid = (
            Sample(
                schema.apply(table),
                targets_of(self.y[rows], self.classes),
                weights if np.any(weights != 1) else None,
                schema,
                self.sample.constraints,
            )
            for table, (rows, weights) in zip(tables, parts, strict=True)
        )
        return merged(train).sample if self.merges else train, valid
