"""The columns of training, and how any later table becomes the same numbers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Matrix, Table, dense, is_dask, is_sparse
from sparseauc.core.errors import InputError
from sparseauc.core.limits import require_memory
from sparseauc.data.columns import (
    CATEGORY,
    DATE,
    DURATION,
    EMPTY,
    IGNORED,
    NUMBER,
    SECONDS,
    Column,
    noted_column,
    notes_of,
)
from sparseauc.data.frames import (
    column_at,
    column_numbers,
    distinct_values,
    infer_column,
    new_words,
)
from sparseauc.model.alignment import is_numbered, places_by_name, quick_places, wrong_width
from sparseauc.model.levels import DENSE_LEVELS, Levels, count_levels, kept_levels, level_text
from sparseauc.model.ranges import column_ranges
from sparseauc.model.tables import leeway

Doubts = dict[int, dict[str, list[str]]]  # by column, values that fit several levels

_BYTES_PER_COLUMN = 200
_SMALL_CELLS = 2**14
_BY_POSITION = ("levels", "kinds", "spellings", "units", "orders", "words", "missing_codes")
_PROFILE = ("low", "high", "gaps", "unseen")


def as_table(X: Table) -> Any:
    """A pandas data frame as it is; anything else as a float array or a canonical CSR matrix."""
    if is_dask(X):
        X = X.compute()
    if not is_frame(X) and hasattr(X, "collect_schema") and hasattr(X, "collect"):
        X = X.collect()  # polars' LazyFrame
    if not is_frame(X) and hasattr(X, "to_pandas") and not hasattr(X, "iloc"):
        X = X.to_pandas()
    if is_frame(X):
        if 0 in X.shape:
            raise InputError(f"X needs at least one row and one column; got shape {X.shape}.")
        return X
    if is_sparse(X):
        what = f"A model of {X.shape[-1]:,} columns"
        require_memory(_BYTES_PER_COLUMN * X.shape[-1], what, "Drop or hash the unused columns.")
    from sklearn.utils import check_array  # files and frames are scored without it

    X = check_array(
        X,
        accept_sparse="csr",
        dtype=[np.float64, np.float32],
        ensure_all_finite="allow-nan",
        input_name="X",
    )
    if is_sparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def is_frame(X: Table) -> bool:
    """Whether `X` is a pandas data frame."""
    return isinstance(X, pd.DataFrame)


def take_rows(table: Table, rows: NDArray) -> Any:
    """Some rows of what `as_table` returned."""
    return table.iloc[rows] if is_frame(table) else table[rows]


def _column_of(frame: Frame, place: int, name: str) -> Column:
    """What a column of training holds: by `read_dataset`'s notes, or else by its values."""
    values, noted = column_at(frame, place), noted_column(frame, name)
    if values.dtype.kind == "f" and noted.kind != EMPTY:
        return noted
    return infer_column(values, name, frame.index)


def _is_numeric(frame: Frame) -> bool:
    return all(isinstance(t, np.dtype) and t.kind in "biuf" for t in set(frame.dtypes))


@dataclass(frozen=True)
class Schema:
    """The columns seen in training. Files, arrays and frames of any library all pass through it.

    A number stays as it is, true and false become 1 and 0, and dates and durations count in days.
    A category becomes a 0/1 column for each level or, if `coded`, one column of codes: the level's
    place, NaN for a gap and -1 for a level that training lacked. `Levels` says how a value finds
    its level.

    Attributes
    ----------
    n_columns : int
    names : list of str or None
    levels : dict
        Those of each category. Like `kinds` and `spellings`, it has positions as text for keys.
    coded : bool
    kinds : dict or None
        "boolean", "date", "duration", "empty" or "id" for any that is no number or category.
        None in a model of release 0.1, to which any date or duration counts in seconds.
    spellings : dict or None
        The decimal mark, or "day first" or "month first", where training's text showed it.
    low, high, gaps : ndarray of shape (n_columns,) or None
        Each column's range, NaN for a category, and its share of gaps. None for sparse rows. The
        gaps of a large table are counted in some evenly spaced rows.
    unseen : ndarray of shape (n_columns,) or None
        The share of new values that may be expected outside the range, or to have no known level.
    n_rows : int
    headings : list of str or None
        The numbers that a frame had in place of names. Later frames are aligned by them.
    label, positive, first_index
        If `read_dataset` gave the rows: the file's label column, the labels of its positive class,
        and the index of a LIBSVM file's first column.
    weight_unit : float
        The sample weight that counted as one row.
    units : dict or None
        What followed every number of a column in training's text, such as "%" or "kg".
    orders : dict or None
        The levels of each ordered category, from the lowest.
    negative : list of str or None
        If `read_dataset` gave the rows, the file's labels of the negative class.
    words : dict or None
        The words, such as "unknown", that stood among a column's numbers and count as missing.
    missing_codes : dict or None
        Numbers, such as 999999, that count as missing in a column.
    """

    shapes = dict.fromkeys(_PROFILE, "n")

    n_columns: int
    names: list[str] | None
    levels: dict[str, list[str]]
    coded: bool = False
    kinds: dict[str, str] | None = None
    spellings: dict[str, str] | None = None
    low: NDArray[np.float64] | None = field(default=None, compare=False)
    high: NDArray[np.float64] | None = field(default=None, compare=False)
    gaps: NDArray[np.float64] | None = field(default=None, compare=False)
    unseen: NDArray[np.float64] | None = field(default=None, compare=False)
    n_rows: int = 0
    headings: list[str] | None = None
    label: str | None = None
    positive: list[str] | None = None
    first_index: int | None = None
    weight_unit: float = 1.0
    units: dict[str, str] | None = None
    orders: dict[str, list[str]] | None = None
    negative: list[str] | None = None
    words: dict[str, list[str]] | None = None
    missing_codes: dict[str, list[float]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self)}

    @classmethod
    def learn(cls, table: Table, coded: bool = False, ignored: Collection[int] = ()) -> Self:
        """Learn the columns of what `as_table` returned, but nothing of those `ignored`."""
        n_rows, n_columns = table.shape
        if not is_frame(table):
            from sparseauc.data.sparse_rows import first_index_of  # frames need no SciPy

            first = first_index_of(table)
            return cls(n_columns, None, {}, coded, {}, first_index=first)._profiled(table)
        names = list(map(str, table.columns))
        if len(set(names)) < n_columns:
            raise InputError(
                f"X has two columns named {names[pd.Index(names).duplicated().argmax()]!r}."
            )
        columns = {
            str(j): Column(IGNORED) if j in ignored else _column_of(table, j, name)
            for j, name in enumerate(names)
        }
        counts = {
            j: count_levels(column_at(table, int(j)))
            for j, column in columns.items()
            if column.kind == CATEGORY
        }
        notes, numbered = notes_of(table), is_numbered(table)
        schema = (
            cls(
                n_columns,
                None if numbered else names,
                {j: kept_levels(level_counts, coded) for j, level_counts in counts.items()},
                coded,
                {j: c.kind for j, c in columns.items() if c.kind not in (NUMBER, CATEGORY)},
                {j: c.spelling for j, c in columns.items() if c.spelling},
                headings=names if numbered else None,
                label=notes.get("label"),
                positive=notes.get("positive"),
                negative=notes.get("negative") or None,
                units={j: c.unit for j, c in columns.items() if c.unit},
                words={j: list(c.words) for j, c in columns.items() if c.words},
            )
            ._usable()
            ._profiled(table)
        )
        assert schema.low is not None and schema.gaps is not None and schema.unseen is not None
        orders = {}
        for key, level_counts in counts.items():
            # Good and Turing's estimate, with the rows whose level was not kept.
            settled = sum(
                level_counts[level] for level in schema.levels[key] if level_counts[level] > 1
            )
            schema.unseen[int(key)] = 1 - settled / max(1, level_counts.total())
            schema.gaps[int(key)] = 1 - level_counts.total() / n_rows
            if getattr(values := column_at(table, int(key)), "ordered", False):
                kept = set(schema.levels[key]).__contains__
                orders[key] = list(filter(kept, map(level_text, values.categories)))
        empty = (
            {str(j) for j in np.flatnonzero(np.isnan(schema.low))}
            - counts.keys()
            - set(map(str, ignored))
        )
        kinds = (schema.kinds or {}) | dict.fromkeys(sorted(empty), EMPTY)
        return replace(schema, kinds=kinds, orders=orders)

    def _usable(self) -> Self:
        if self.width == 0:
            raise InputError("X has no usable column: none is numeric and no category repeats.")
        return self

    def _profiled(self, table: Table) -> Self:
        """The schema with the ranges and missing shares of `table`, whose columns are in order."""
        if is_sparse(table):
            return self
        if not is_frame(table):
            low, high, gaps = column_ranges(table)
        else:
            low, high, gaps = profile = np.full((3, self.n_columns), np.nan)
            for j in np.flatnonzero(~self.of_kind(CATEGORY)).tolist():
                profile[:, j] = column_ranges(self._numbers(j, table, j)[:, None])[:, 0]
        unseen = 2 / (2 + len(table) * (1 - gaps))
        return replace(self, low=low, high=high, gaps=gaps, unseen=unseen, n_rows=len(table))

    def with_missing_codes(self, codes: Mapping[int, Sequence[float]], table: Table) -> Self:
        """The schema of training's `table`, once these numbers of some columns count as missing."""
        coded = replace(self, missing_codes={str(j): list(numbers) for j, numbers in codes.items()})
        low, high, gaps, unseen = (getattr(self, name).copy() for name in _PROFILE)
        for j in codes:
            column = coded.take(np.array([j]))
            values = column.values(table, [j]) if is_frame(table) else column.apply(table[:, [j]])
            low[j], high[j], gaps[j] = column_ranges(values)[:, 0]
            unseen[j] = 2 / (2 + len(values) * (1 - gaps[j]))
        return replace(coded, low=low, high=high, gaps=gaps, unseen=unseen)

    def without_codes(self, values: Matrix) -> Matrix:
        """A matrix of these columns, with NaN in place of `missing_codes`."""
        if not self.missing_codes:
            return values
        values = np.array(dense(values))
        for j, codes in self.missing_codes.items():
            column = values[:, int(j)]
            for code in codes:
                column[np.abs(column - np.float64(code)) <= leeway(code)] = np.nan
        return values

    def for_rows(self, table: Table) -> Self:
        """The schema of a part of the training rows: its levels are theirs, its kinds these."""
        counts = {j: count_levels(column_at(table, int(j))) for j in self.levels}
        levels = {j: kept_levels(level_counts, self.coded) for j, level_counts in counts.items()}
        return replace(self, levels=levels)._usable()

    def extended(self, table: Table, owner: str = "the model") -> Self:
        """After one more chunk of training: ranges widen, and an empty column may gain a kind."""
        bare = replace(self, low=None, high=None, gaps=None, unseen=None)
        if self.low is None or self.high is None or self.gaps is None or self.unseen is None:
            return bare
        if is_sparse(table):
            return bare
        if is_frame(table):
            places = self.places(table, np.arange(self.n_columns), owner)
            kinds, words = self._later_kinds(table, places), self._later_words(table, places)
            bare = replace(bare, kinds=kinds, words=words)
            values = replace(self, kinds=kinds, words=words).values(table, places)
        else:
            values = self.apply(table, owner)
        (low, high, gaps), n_rows = column_ranges(values), self.n_rows + len(values)
        is_category = self.of_kind(CATEGORY)
        low[is_category] = high[is_category] = np.nan
        gaps = (self.n_rows * self.gaps + len(values) * gaps) / n_rows
        unseen = np.where(is_category, self.unseen, 2 / (2 + n_rows * (1 - gaps)))
        low, high = np.fmin(self.low, low), np.fmax(self.high, high)
        return replace(bare, low=low, high=high, gaps=gaps, unseen=unseen, n_rows=n_rows)

    def _later_kinds(self, frame: Frame, places: Sequence[int]) -> dict[str, str]:
        kinds = dict(self.kinds or {})
        for j in np.flatnonzero(self.of_kind(EMPTY)).tolist():
            kind = _column_of(frame, places[j], str(frame.columns[places[j]])).kind
            if kind != CATEGORY and not pd.isna(column_at(frame, places[j])).all():
                kinds[str(j)] = kind
        return {j: kind for j, kind in kinds.items() if kind != NUMBER}

    def _later_words(self, frame: Frame, places: Sequence[int]) -> dict[str, list[str]]:
        words = dict(self.words or {})
        for j, place in enumerate(places):
            known = self.column(j)
            known = (
                known._replace(kind=NUMBER) if (self.kinds or {}).get(str(j)) == EMPTY else known
            )
            if added := new_words(column_at(frame, place), str(frame.columns[place]), known):
                words[str(j)] = sorted([*known.words, *added])
        return words

    def kind(self, j: int) -> str:
        """The kind of column j: "number", "category", "boolean", "date", "duration" or "empty"."""
        kind = CATEGORY if str(j) in self.levels else (self.kinds or {}).get(str(j), NUMBER)
        return EMPTY if kind == IGNORED else kind

    def of_kind(self, kind: str) -> NDArray[np.bool_]:
        """Which columns are of a `kind` other than "number"."""
        kinds = dict.fromkeys(self.levels, CATEGORY) | (self.kinds or {})
        mask = np.zeros(self.n_columns, bool)
        mask[[int(j) for j in kinds if kinds[j] == kind]] = True
        return mask

    def unit(self, j: int) -> str | None:
        """The unit of column j, if it holds dates or durations."""
        return {DATE: "days since 1970", DURATION: "days"}.get(self.kind(j))

    def column(self, j: int) -> Column:
        """What a reader must know of column j."""
        kind, spelling = self.kind(j), (self.spellings or {}).get(str(j))
        unit, words = (self.units or {}).get(str(j)), (self.words or {}).get(str(j), ())
        if self.low is None or self.high is None:
            kind = SECONDS if self.kinds is None and kind == NUMBER else kind
            return Column(kind, spelling, unit=unit, words=words)
        return Column(kind, spelling, float(self.low[j]), float(self.high[j]), unit, words)

    @property
    def width(self) -> int:
        """The number of numeric columns that `apply` returns."""
        extra = sum(len(levels) - 1 for levels in self.levels.values())
        return self.n_columns if self.coded else self.n_columns + extra

    def level_counts(self) -> NDArray[np.intp]:
        """The number of levels of each raw column; 0 for numbers."""
        counts = np.zeros(self.n_columns, np.intp)
        counts[list(map(int, self.levels))] = list(map(len, self.levels.values()))
        return counts

    def owners(self) -> NDArray[np.intp]:
        """For each column that `apply` returns, the position of the raw column behind it."""
        widths = np.ones(self.n_columns, np.intp)
        if not self.coded:
            widths[list(map(int, self.levels))] = list(map(len, self.levels.values()))
        return np.repeat(np.arange(self.n_columns), widths)

    def take(self, inputs: NDArray[np.intp]) -> Self:
        """The schema of the raw columns `inputs` alone."""
        places = inputs.tolist()

        def moved(by_position: dict | None) -> Any:
            kept = ((at, str(j)) for at, j in enumerate(places))
            return by_position and {str(at): by_position[j] for at, j in kept if j in by_position}

        return replace(
            self,
            n_columns=len(places),
            names=self.names and [self.names[j] for j in places],
            headings=self.headings and [self.headings[j] for j in places],
            **{name: moved(getattr(self, name)) for name in _BY_POSITION},
            **{n: getattr(self, n)[inputs] for n in _PROFILE if getattr(self, n) is not None},
        )

    def only_of(self, inputs: NDArray[np.intp]) -> Self:
        """The schema without the levels and ranges of any column but `inputs`, to save room."""
        is_read = np.zeros(self.n_columns, bool)
        is_read[inputs] = True
        levels = {j: v if is_read[int(j)] else [""] * len(v) for j, v in self.levels.items()}
        known = {n: getattr(self, n) for n in _PROFILE if getattr(self, n) is not None}
        profile: dict[str, Any] = {n: np.where(is_read, v, np.nan) for n, v in known.items()}
        orders = {j: order for j, order in (self.orders or {}).items() if is_read[int(j)]}
        words = {
            j: column_words for j, column_words in (self.words or {}).items() if is_read[int(j)]
        }
        return replace(self, levels=levels, orders=orders, words=words, **profile)

    def input_names(self) -> list[str]:
        """A name for each raw column: its own, or x0, x1 and so on."""
        return self.names or [f"x{j}" for j in range(self.n_columns)]

    def column_names(self) -> list[str]:
        """A name for each column that `apply` returns."""
        names = self.input_names()
        if self.coded or not self.levels:
            return names
        out = []
        for j, name in enumerate(names):
            levels = self.levels.get(str(j))
            out += [name] if levels is None else [f"{name}={level}" for level in levels]
        return out

    def places(self, frame: Frame, inputs: NDArray[np.intp], owner: str) -> Sequence[int]:
        """Where in `frame` the columns `inputs` stand: by name, or else by position."""
        chosen = inputs.tolist()
        if self.names is not None:
            wanted = [self.names[j] for j in chosen]
            quick = not self.names[0].isdecimal() and quick_places(frame, wanted)
            return quick or places_by_name(frame.columns, wanted, self.names, owner)
        given, width = list(map(str, frame.columns)), frame.shape[1]
        if self.headings is not None and not set(given).isdisjoint(self.headings):
            is_default = given == list(map(str, range(self.n_columns))) and is_numbered(frame)
            if not is_default or set(given) == set(self.headings):
                wanted = [self.headings[j] for j in chosen]
                return places_by_name(given, wanted, self.headings, owner)
        if width == self.n_columns:
            return chosen
        if sorted(given) != sorted(wanted := [f"x{j}" for j in chosen]):
            raise wrong_width(width, self.n_columns, owner)
        return places_by_name(given, wanted, wanted, owner)

    @cached_property
    def _matchers(self) -> dict[int, Levels]:
        return {int(j): Levels(levels) for j, levels in self.levels.items()}

    def codes(self, j: int, values: Iterable[object], doubts: Doubts) -> NDArray[np.float64]:
        """The code in column j of each of some distinct values, and then NaN."""
        return self._matchers[j].codes(values, doubts.setdefault(j, {}))

    def _numbers(self, j: int, frame: Frame, place: int) -> NDArray:
        values = column_at(frame, place)
        if type(values) is np.ndarray and values.dtype.kind in "biuf" and self.kind(j) == NUMBER:
            return values
        name = (self.names or self.headings or {j: f"x{j}"})[j]
        return column_numbers(values, name, frame, self.column(j))

    def values(
        self, frame: Frame, places: Sequence[int], doubts: Doubts | None = None
    ) -> NDArray[np.float64]:
        """The columns of `frame` at `places` as one matrix, with categories as their codes."""
        n, doubts = len(frame), {} if doubts is None else doubts
        require_memory(16 * n * self.n_columns, "Encoding the rows", "Pass fewer at a time.")
        is_whole = 16 < len(places) == frame.shape[1] and not (self.levels or self.kinds)
        if is_whole and list(places) == list(range(len(places))) and _is_numeric(frame):
            values = frame.to_numpy(np.float64)
        else:
            values = np.empty((n, self.n_columns), order="F")
            for j, place in enumerate(places):
                if j in self._matchers:
                    at, distinct = distinct_values(column_at(frame, place))
                    values[:, j] = self.codes(j, distinct, doubts)[at]
                else:
                    values[:, j] = self._numbers(j, frame, place)
        if np.count_nonzero(np.isinf(values)):
            row, j = np.argwhere(np.isinf(values))[0]
            name = frame.columns[places[j]]
            raise InputError(f"column {name!r}, row {frame.index[row]}: infinity is not allowed.")
        return self.without_codes(values)

    def array_values(self, X: Matrix) -> Matrix:
        """`values` of an array of these columns: itself, but for its dates and codes."""
        if is_sparse(X) or not {DATE, DURATION, EMPTY, IGNORED} & set((self.kinds or {}).values()):
            return self.without_codes(X)
        return self.values(pd.DataFrame(X), range(self.n_columns))

    def check_array(self, X: Matrix, owner: str) -> None:
        """Refuse an array that cannot stand for these columns."""
        if X.shape[1] != self.n_columns:
            raise wrong_width(X.shape[1], self.n_columns, owner)
        if self.levels:
            raise InputError(f"{owner} was fitted on categories, so X must be a data frame.")

    def apply(self, table: Table, owner: str = "the model") -> Matrix:
        """A dense or CSR matrix. NaN marks a missing number; an unknown category is all zeros."""
        if not is_frame(table):
            self.check_array(table, owner)
            return self.array_values(table)
        return self.expand(self.values(table, self.places(table, np.arange(self.n_columns), owner)))

    @cached_property
    def _expansion(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """For each column of `apply`, its raw column and the code that it marks, or -1."""
        owners = self.owners()
        codes = np.arange(owners.size) - np.searchsorted(owners, owners)
        return owners, np.where(self.of_kind(CATEGORY)[owners], codes, -1)

    def expand(self, values: NDArray, kept: NDArray[np.intp] | None = None) -> Matrix:
        """`values` as the matrix of `apply`, or only the columns `kept` of that."""
        if self.coded or not self.levels:
            return values
        all_owners, all_codes = owners, codes = self._expansion
        if kept is not None:
            owners, codes = owners[kept], codes[kept]
        n, is_level = len(values), codes >= 0
        is_narrow = owners.size - self.n_columns <= DENSE_LEVELS
        if is_narrow or (kept is not None and n * owners.size <= _SMALL_CELLS):
            require_memory(16 * n * owners.size, "Encoding the rows", "Pass fewer at a time.")
            matrix = np.ascontiguousarray(values).take(owners, axis=1)
            np.equal(matrix, codes, out=matrix, where=is_level)
            return matrix
        is_category = self.of_kind(CATEGORY)
        data = np.where(is_category, values >= 0, values)
        rows, columns = np.nonzero(data)
        offsets = np.where(is_category[columns], values[rows, columns], 0).astype(np.intp)
        at = np.searchsorted(all_owners, columns) + offsets
        matrix = scipy.sparse.csr_array((data[rows, columns], (rows, at)), (n, all_codes.size))
        return matrix if kept is None else matrix[:, kept]
