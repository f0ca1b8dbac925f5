"""Tables of log-odds over single columns and pairs of columns: the additive kernel's features."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparseauc.core.arrays import Matrix, dense, is_sparse
from sparseauc.core.threads import map_chunks
from sparseauc.model.features import Features, require
from sparseauc.model.formula import Formula, Reading, times
from sparseauc.model.tables import Axis, Lookup, worth_compiling

_CHUNK_CELLS = 2**20


def _starts(parts: Sequence[NDArray]) -> NDArray[np.int64]:
    return np.cumsum([0, *map(len, parts)], dtype=np.int64)


def _joined(parts: Sequence[NDArray], dtype: DTypeLike) -> NDArray:
    return np.concatenate([np.zeros(0, dtype), *parts]).astype(dtype)


def _check_runs(what: str, starts: NDArray, flat: NDArray, count: int, ordered: bool) -> None:
    """`starts` must cut `flat` into `count` runs, each strictly increasing if `ordered`."""
    if starts.size != count + 1 or starts[0] or starts[-1] != flat.size:
        raise ValueError(f"the {what} of the tables do not match their starts")
    if np.any(starts[1:] < starts[:-1]) or not np.isfinite(flat).all():
        raise ValueError(f"the {what} of the tables are not finite, or their starts fall")
    if ordered and not np.isin(np.flatnonzero(flat[1:] <= flat[:-1]) + 1, starts).all():
        raise ValueError(f"the {what} of a table do not increase")


@dataclass(frozen=True)
class Tables(Features):
    """Features that each look up one column, or a pair, in a table.

    `tables.lookup(t)` gives table t as a `Lookup` on its `Axis` objects, which state the
    arithmetic. The fields hold the same end to end: axis a has the cuts
    `cuts[cut_starts[a]:cut_starts[a + 1]]`, and likewise a table has its keys and its values.

    Attributes
    ----------
    source : ndarray of int64, shape (n_axes,)
        The input column of each axis. A column may have a fine axis, and coarser ones for pairs.
    is_category : ndarray of bool, shape (n_axes,)
    cut_starts : ndarray of int64, shape (n_axes + 1,)
    cuts : ndarray of float64
    axes : ndarray of int64, shape (n_tables, 2)
        Each table's axes. The second is -1 in a table of one column.
    key_starts, value_starts : ndarray of int64, shape (n_tables + 1,)
    keys : ndarray of int64
    values : ndarray of float32
        Log-odds. A fitted table averages zero over the training rows.
    special_starts, specials : ndarray, optional
        As for the cuts.
    stats : ndarray of float32, shape (len(values), 3), optional

    Examples
    --------
    >>> age = Axis(column=0, is_category=False, cuts=np.array([30.0, 60.0]))
    >>> tables = Tables.of([Lookup((age,), np.array([0.5, 0.0, -0.5, 2.0]))])
    >>> tables.transform(np.array([[30.0], [31.0], [99.0], [np.nan]])).ravel().tolist()
    [0.5, 0.0, -0.5, 2.0]
    """

    source: NDArray[np.int64]
    is_category: NDArray[np.bool_]
    cut_starts: NDArray[np.int64]
    cuts: NDArray[np.float64]
    axes: NDArray[np.int64]
    key_starts: NDArray[np.int64]
    keys: NDArray[np.int64]
    value_starts: NDArray[np.int64]
    values: NDArray[np.float32]
    special_starts: NDArray[np.int64] | None = None
    specials: NDArray[np.float64] | None = None
    stats: NDArray[np.float32] | None = None

    def __post_init__(self) -> None:
        # The kernels check no bounds, and these arrays may come from a file.
        others = {"is_category": np.bool_, "values": np.float32}
        others |= {"cuts": np.float64, "specials": np.float64}
        for spec, array in zip(fields(self), self.arrays, strict=False):
            dtype, ndim = others.get(spec.name, np.int64), 1 + (spec.name == "axes")
            if not isinstance(array, np.ndarray) or array.dtype != dtype or array.ndim != ndim:
                raise ValueError(f"the tables' {spec.name} has the wrong type or shape")
        n_axes = self.source.size
        if self.is_category.size != n_axes or np.any(self.source < 0):
            raise ValueError("the axes of the tables do not match their columns")
        if self.axes.shape[1] != 2 or np.any((self.axes < [0, -1]) | (self.axes >= n_axes)):
            raise ValueError(f"a table reads beyond the {n_axes} axes")
        _check_runs("cuts", self.cut_starts, self.cuts, n_axes, ordered=True)
        _check_runs("keys", self.key_starts, self.keys, self.size, ordered=True)
        _check_runs("values", self.value_starts, self.values, self.size, ordered=False)
        starts, specials = self.arrays[-2:]
        _check_runs("special values", starts, specials, n_axes, ordered=True)
        if self.stats is not None and self.stats.shape != (self.values.size, 3):
            raise ValueError("a table does not have counts for each of its cells")
        cells = np.r_[np.diff(self.cut_starts + starts) + 2, 1][self.axes].prod(axis=1)
        n_keys = np.diff(self.key_starts)
        if np.any(np.diff(self.value_starts) != np.where(n_keys, n_keys + 1, cells)):
            raise ValueError("a table does not have a value for each of its cells")
        if np.any((self.keys < 0) | (self.keys >= np.repeat(cells, n_keys))):
            raise ValueError("a table lists a cell that it does not have")

    @classmethod
    def of(cls, lookups: Sequence[Lookup]) -> Self:
        """The tables `lookups`, in that order. Equal axes are stored once."""
        distinct = {axis.identity: axis for lookup in lookups for axis in lookup.axes}
        places = {key: place for place, key in enumerate(sorted(distinct))}
        axes = [distinct[key] for key in places]
        pairs = [[*(places[axis.identity] for axis in lookup.axes), -1][:2] for lookup in lookups]
        cuts, keys = [axis.cuts for axis in axes], [lookup.keys for lookup in lookups]
        values = [np.ravel(lookup.values) for lookup in lookups]
        specials = [axis.specials for axis in axes]
        stats = [lookup.stats for lookup in lookups if lookup.stats is not None]
        return cls(
            np.array([axis.column for axis in axes], np.int64),
            np.array([axis.is_category for axis in axes], np.bool_),
            _starts(cuts),
            _joined(cuts, np.float64),
            np.array(pairs, np.int64).reshape(-1, 2),
            _starts(keys),
            _joined(keys, np.int64),
            _starts(values),
            _joined(values, np.float32),
            _starts(specials),
            _joined(specials, np.float64),
            np.vstack(stats, dtype=np.float32) if 0 < len(stats) == len(lookups) else None,
        )

    @property
    def size(self) -> int:
        """The number of tables."""
        return len(self.axes)

    @cached_property
    def arrays(self) -> tuple[NDArray, ...]:
        """The kernels' view."""
        *arrays, starts, specials, _ = (getattr(self, spec.name) for spec in fields(self))
        if starts is None:
            return *arrays, np.zeros_like(self.cut_starts), np.zeros(0)
        return *arrays, starts, specials

    def axis(self, a: int) -> Axis:
        """Axis `a`."""
        cuts = self.cuts[self.cut_starts[a] : self.cut_starts[a + 1]]
        starts, specials = self.arrays[-2:]
        return Axis(
            int(self.source[a]),
            bool(self.is_category[a]),
            cuts,
            specials[starts[a] : starts[a + 1]],
        )

    def lookup(self, t: int) -> Lookup:
        """Table `t`."""
        cells = slice(*self.value_starts[t : t + 2])
        return Lookup(
            tuple(self.axis(a) for a in self.axes[t] if a >= 0),
            self.values[cells],
            self.keys[self.key_starts[t] : self.key_starts[t + 1]],
            None if self.stats is None else self.stats[cells],
        )

    def take(self, chosen: NDArray) -> Self:
        """The tables `chosen`, with only the axes that they read."""
        return self.of([self.lookup(t) for t in np.arange(self.size)[chosen]])

    def columns(self) -> NDArray[np.int64]:
        """The input columns that are read, sorted."""
        return np.unique(self.source)

    def rebased(self, places: NDArray) -> Self:
        """The same tables, reading column `places[j]` instead of j."""
        return replace(self, source=np.asarray(places, np.int64)[self.source])

    def names(self, columns: Sequence[str]) -> list[str]:
        """Such as "age" or "age × dose"."""
        return [
            " × ".join(str(columns[self.source[a]]) for a in pair if a >= 0) for pair in self.axes
        ]

    def _fill(self, X: Matrix, weights: NDArray, apart: bool, n_jobs: int | None) -> list[NDArray]:
        """For each chunk of rows, the weighted value of each table, or else their sum."""
        read, tables = self.columns(), self
        if read.size and read[-1] >= X.shape[1]:
            raise ValueError(f"a table reads column {read[-1]}, and there are {X.shape[1]}")
        if is_sparse(X):
            X, tables = X[:, read], replace(self, source=np.searchsorted(read, self.source))
        if not worth_compiling(X.shape[0] * self.size):
            columns = dict(enumerate(dense(X).T))
            parts = [w * np.float64(tables.lookup(t).at(columns)) for t, w in enumerate(weights)]
            return [
                np.reshape(parts if apart else sum(parts, np.zeros(X.shape[0])), (-1, X.shape[0]))
            ]

        from sparseauc.families.tables.score_loops import look_up

        def work(rows: slice) -> NDArray:
            block = dense(X[rows])
            out = np.zeros((self.size if apart else 1, len(block)))
            look_up(block, tables.arrays, weights, apart, out)
            return out

        chunk = max(256, _CHUNK_CELLS // max(self.size, read.size, 16))
        return map_chunks(work, X.shape[0], chunk, n_jobs)

    def transform(
        self, X: Matrix, n_jobs: int | None = None, dtype: DTypeLike = np.float32
    ) -> NDArray:
        """Each table's value for dense or CSR rows: shape (rows, tables)."""
        parts = self._fill(X, np.ones(self.size), True, n_jobs)
        return np.concatenate([part.T for part in parts], dtype=dtype)

    def scores(self, X: Matrix, weights: NDArray, n_jobs: int | None = None) -> NDArray[np.float64]:
        """features·weights, without storing the features."""
        if np.shape(weights) != (self.size,):
            raise ValueError(f"{np.size(weights)} weights for {self.size} tables")
        return np.hstack(self._fill(X, np.array(weights, np.float64), False, n_jobs))[0]

    def check(self, width: int) -> None:
        require(np.all(self.source < width), f"a feature reads beyond the {width} columns")

    def formula(self, weights: NDArray, read: Reading) -> Formula:
        return Formula(terms=[times(self.lookup(t), weight) for t, weight in enumerate(weights)])

    @property
    def n_tables(self) -> int:
        return self.size
