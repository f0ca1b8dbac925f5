"""The features of documents: counts of words, whose repeats add less and less."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.families.linear.scaling import ColumnStats, Scaling
from sparseauc.model.formula import Reading, Signal
from sparseauc.model.tables import Axis, Lookup

# A count c is worth about 2c/(1 + c). Steps make that a table, which every export can write.
# Stored models depend on these values.
_CUTS = np.array([0.0, 1, 2, 4, 8])
_WORTH = np.array([0.0, 1, 4 / 3, 1.55, 1.75, 1.9])
BY_COUNT = _WORTH[np.searchsorted(_CUTS, np.arange(_CUTS[-1] + 2))]


def damped(counts: NDArray) -> NDArray[np.float64]:
    """The worth of each count. A missing value stays missing."""
    places = np.fmin(np.fmax(np.ceil(counts), 0), BY_COUNT.size - 1).astype(np.intp)
    return np.where(np.isnan(counts), np.nan, BY_COUNT.take(places))


@dataclass(frozen=True)
class Words(Scaling):
    """A `Scaling` that first damps the columns marked `is_count`, whose `fill` is damped too."""

    shapes = Scaling.shapes | {"is_count": "d"}

    is_count: NDArray[np.bool_]

    def _in_place(self) -> Scaling:
        """The scaling alone, for rows that have a column for each feature."""
        return Scaling(np.arange(self.size), self.is_flag, self.fill, self.centre, self.scale)

    def _dense(self, X: NDArray, out: NDArray) -> NDArray:
        values = X[:, self.source]
        values = np.ascontiguousarray(np.where(self.is_count, damped(values), values))
        return self._in_place()._dense(values, out)

    def _scale_entries(self, values: NDArray, columns: NDArray) -> None:
        from sparseauc.families.linear.loops import damp_entries

        damp_entries(values, columns, self.is_count, BY_COUNT)
        super()._scale_entries(values, columns)

    def raw_weights(self, weights: NDArray, width: int) -> tuple[NDArray, float] | None:
        return None if self.is_count.any() else super().raw_weights(weights, width)

    def factors(self, X: Matrix, stats: ColumnStats) -> None:
        return None

    def _terms(self, weights: NDArray, read: Reading) -> list[Signal]:
        """The tables of all the counts are made at once."""
        worth = np.vstack([np.tile(_WORTH[:, None], self.size), self.fill])
        tables = weights * ((worth - self.centre) / self.scale - self.scaled_means())
        others = iter(Scaling._terms(self.take(~self.is_count), weights[~self.is_count], read))
        return [
            self._table(j, read, values) if self.is_count[j] else next(others)
            for j, values in enumerate(tables.T.copy())
        ]

    def _table(self, j: int, read: Reading, values: NDArray) -> Lookup:
        column = read(int(self.source[j]))
        assert not isinstance(column, Lookup)
        return Lookup((Axis(column, False, _CUTS),), values)

    def signal(self, j: int, read: Reading) -> int | Lookup:
        if not self.is_count[j]:
            return super().signal(j, read)
        values = (np.append(_WORTH, self.fill[j]) - self.centre[j]) / self.scale[j]
        return self._table(j, read, values)
