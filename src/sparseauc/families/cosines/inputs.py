"""The inputs of the adaptive features: each column by rank and, where that differs, by value."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.threads import map_chunks
from sparseauc.families.cosines.loops import warp
from sparseauc.families.linear.scaling import Scaling
from sparseauc.families.linear.strays import bulk_range

_KNOTS = 24
_CHUNK_ROWS = 2048
_FARTHEST = 1e30  # so that differences of knots fit float32
_PEAKED = 0.7  # mean deviation over standard deviation; 0.8 if normal, and less with strays
_SAME_SHAPE = 0.995  # correlation of ranks and values above which the ranks add nothing


@dataclass(frozen=True)
class Inputs:
    """Input j is the piecewise-linear map knots[j] → levels[j] of scaled column j, flat outside."""

    scaling: Scaling
    knots: NDArray[np.float32]  # (m, knots), not decreasing
    levels: NDArray[np.float32]

    def __post_init__(self) -> None:
        shape = self.knots.shape
        if len(shape) != 2 or 0 in shape or self.levels.shape != shape or shape[0] != self.size:
            raise ValueError(f"{shape} knots and {self.levels.shape} levels for {self.size} inputs")

    @classmethod
    def learn(cls, scaling: Scaling, X: Matrix, weights: NDArray) -> Self:
        """Learn from the columns of `scaling`, which must be few enough to hold densely."""
        columns, tables = [], []
        scaled = _dense(scaling, X)
        scaling, bulks = _past_strays(scaling, X, scaled, weights)
        if bulks:
            scaled = np.clip(_dense(scaling, X), -_FARTHEST, _FARTHEST)
        for j, values in enumerate(scaled.T):
            for knots, levels in _views(values, weights, bulks.get(j)):
                columns.append(j)
                tables.append([np.pad(t, (0, _KNOTS - t.size), "edge") for t in (knots, levels)])
        knots, levels = np.ascontiguousarray(np.array(tables, np.float32).transpose(1, 0, 2))
        return cls(scaling.take(np.array(columns)), knots, levels)

    @property
    def size(self) -> int:
        """The number of inputs."""
        return self.scaling.size

    def take(self, chosen: NDArray) -> Self:
        """The inputs `chosen`."""
        return type(self)(self.scaling.take(chosen), self.knots[chosen], self.levels[chosen])

    def block(self, X: Matrix) -> NDArray[np.float32]:
        """The inputs of a few rows: shape (inputs, rows)."""
        out = np.empty((self.size, X.shape[0]), np.float32)
        warp(_dense(self.scaling, X), self.knots, self.levels, out)
        return out

    def transform(self, X: Matrix, n_jobs: int | None = None) -> NDArray[np.float32]:
        """The inputs of any number of rows: shape (inputs, rows)."""
        return np.hstack(map_chunks(lambda at: self.block(X[at]), X.shape[0], _CHUNK_ROWS, n_jobs))


def _dense(scaling: Scaling, X: Matrix) -> NDArray[np.float32]:
    values = scaling.transform(X)
    return values if isinstance(values, np.ndarray) else values.toarray()


def _past_strays(
    scaling: Scaling, X: Matrix, scaled: NDArray, weights: NDArray
) -> tuple[Scaling, dict[int, NDArray]]:
    """The scaling by the bulk of each column that has strays, and the ends of each such bulk.

    One cell of 1e12 would otherwise leave the rest of its column equal in float32.
    """
    shares = (weights / weights.sum()).astype(np.float32)
    deviations = np.abs(scaled - shares @ scaled)
    is_peaked = shares @ deviations < _PEAKED * np.sqrt(shares @ deviations**2)
    fill, centre, scale = scaling.fill.copy(), scaling.centre.copy(), scaling.scale.copy()
    bulks = {}
    for j in np.flatnonzero(is_peaked & ~scaling.is_flag).tolist():
        column = X[:, scaling.source[j] : scaling.source[j] + 1]
        column = (column if isinstance(column, np.ndarray) else column.toarray())[:, 0]
        if ends := bulk_range(column, weights):
            filled = ~np.isnan(column)
            bulk = np.clip(column[filled].astype(np.float64), *ends)
            fill[j] = centre[j] = np.average(bulk, weights=weights[filled])
            scale[j] = np.sqrt(np.average((bulk - fill[j]) ** 2, weights=weights[filled]))
            bulks[j] = (np.array(ends) - centre[j]) / scale[j]
    return replace(scaling, fill=fill, centre=centre, scale=scale), bulks


def _views(
    column: NDArray, weights: NDArray, bulk: NDArray | None
) -> list[tuple[NDArray, NDArray]]:
    """The (knots, levels) of a column's inputs, each with mean zero. Values stop at `bulk`."""
    values, places = np.unique(column, return_inverse=True)
    mass = np.bincount(places, weights) / weights.sum()
    values, ends = values.astype(np.float64), [0, values.size - 1]
    if values.size <= 2:
        return [(values[ends], np.array([0.0, 2.0]) - 2 * mass[-1])]

    def standard(levels: NDArray) -> NDArray:
        centred = levels - mass @ levels
        return centred / np.sqrt(mass @ centred**2)

    cumulative = np.cumsum(mass)
    clipped = values if bulk is None else np.clip(values, *bulk)
    ranks, linear = standard(cumulative - mass / 2), standard(clipped)
    views = [(clipped[ends], linear[ends])]
    if bulk is not None or mass @ (ranks * linear) < _SAME_SHAPE:
        # Half of the knots' spacing follows the distinct values, or a column of mostly zeros
        # would spend them all on zero.
        spacing = (cumulative - mass / 2 + np.linspace(0, 1, values.size)) / 2
        at = np.searchsorted(spacing, np.linspace(spacing[0], spacing[-1], _KNOTS))
        at = np.unique(np.minimum(at, values.size - 1))
        views.append((values[at], ranks[at]))
    return views
