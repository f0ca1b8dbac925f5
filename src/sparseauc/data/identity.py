"""The policy for ids and copies: which columns are left out, and which rows belong together."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sparseauc.core.arrays import Frame, Table
from sparseauc.core.errors import DataWarning, IdWarning, InputError, silenced, warn
from sparseauc.data.agreement import joint_codes
from sparseauc.data.columns import CATEGORY, DATE, DURATION, noted_column
from sparseauc.data.copies import copied_rows, equal_rows, value_codes
from sparseauc.data.entities import LEAST_VALUES, Repeating, are_whole, mostly_repeat
from sparseauc.data.frames import (
    Stored,
    categories_at,
    column_at,
    column_numbers,
    infer_column,
    with_words_missing,
)

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|index|row|number|no|nr)\.?$|^id_|^unnamed: 0$"
    r"|^(patient|subject|customer|client|account|member|user|claim|policy|loan)(id)?$)"
    r"|[a-z](I[Dd]|Number|No)$"
)
_HEAD_ROWS = 50
_NEARLY_ALL = 0.9
_UNLIKELY = 10  # repeats that chance would have given
_LARGEST_JOINED = 0.2  # of the rows; a larger group would leave little to split
_MOST_KEYS = 3
_LEAST_TRAIT_AGREEMENT = 0.2


class Id(NamedTuple):
    """A column that identifies each row, or the subject of several rows."""

    name: str
    repeats: bool

    def cause(self) -> str:
        """Why the column is no input."""
        if self.repeats:
            return f"column {self.name!r} looks like an id: its rows belong together"
        return f"column {self.name!r} looks like a row id: nearly every row has a value of its own"


@dataclass(frozen=True)
class Identity:
    """The id columns of some rows, and the groups that ids and copies form.

    Attributes
    ----------
    left_out : dict of int to Id
        The columns that are ids and no inputs, by their places.
    groups : ndarray of int of shape (n_rows,), or None
        The same number for rows that are not independent: by the groups that were given, by an id,
        or as copies.
    keys : list of str
        The columns that were found to mark such rows.
    has_copies : bool
        Whether copies joined any rows that nothing else did.
    by_traits : bool
        Whether rows were joined because they share several measurements, and no column names them.
    returning : list of str
        Inputs of many levels whose rows share their label in part, as those of a shop do.
    """

    left_out: dict[int, Id] = field(default_factory=dict)
    groups: NDArray[np.intp] | None = None
    keys: list[str] = field(default_factory=list)
    has_copies: bool = False
    by_traits: bool = False
    returning: list[str] = field(default_factory=list)

    def warn(self, way_to_keep: str = "name it under `required`", source: str = "") -> None:
        """Name each column that is left out. A message starts with `source`, such as "a.csv: "."""
        for id_column in self.left_out.values():
            apart = (
                ", and they stay on one side of each split" if id_column.name in self.keys else ""
            )
            text = f"{source}{id_column.cause()}. It is no input{apart}. To keep it, {way_to_keep}."
            warn(IdWarning(text, id_column.name))


def group_codes(groups: ArrayLike) -> NDArray[np.intp]:
    """A number for each distinct value, and one of its own for each missing value."""
    codes = pd.factorize(pd.Series(groups))[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _checked_groups(groups: ArrayLike, n_rows: int) -> NDArray[np.intp]:
    if np.shape(groups) != (n_rows,):
        raise InputError(f"groups has shape {np.shape(groups)}; expected {(n_rows,)}.")
    if (missing := pd.Series(groups).isna()).any():
        raise InputError(
            f"groups has a missing value at position {missing.argmax()}. "
            f"Give that row a group of its own."
        )
    return group_codes(groups)


def _may_name_rows(name: str, head: Stored) -> bool:
    """A quick test of a column's first cells, which most columns that name no rows fail."""
    if head.dtype.kind in "bcmM":
        return False
    is_numeric = head.dtype.kind in "iuf"
    if isinstance(head, pd.Categorical):
        cells = head.codes[head.codes >= 0].tolist()
    else:
        cells = [x for x in head.tolist() if x is not pd.NA and x is not None and x == x]
    if is_numeric and any(x % 1 for x in cells):
        return False
    try:
        return len(set(cells)) >= len(cells) * (1 if is_numeric and not _is_named(name) else 0.5)
    except TypeError:  # cells such as lists
        return False


def _names_rows(name: str, values: Stored) -> bool:
    """Whether nearly every row has a value of its own, which is no measurement."""
    is_numeric, is_named = values.dtype.kind in "iuf", _is_named(name)
    if not _may_name_rows(name, values[:_HEAD_ROWS]):
        return False
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # cells such as lists
        return False
    n_filled, count = int(np.count_nonzero(codes >= 0)), len(distinct)
    if count < max(LEAST_VALUES, _NEARLY_ALL * n_filled):
        return False
    if not is_numeric:
        return is_named or pd.api.types.infer_dtype(np.asarray(distinct)) == "string"
    if not are_whole(numbers := np.asarray(distinct, np.float64)):
        return False
    # Amounts can all differ too, but not within a range so narrow that chance would repeat some.
    is_dense = np.ptp(numbers) < max(2 * n_filled, n_filled**2 / (2 * _UNLIKELY))
    return is_named or (count == n_filled and bool(is_dense or np.all(np.diff(numbers) > 0)))


def _is_read_as_text_or_number(frame: Frame, j: int) -> bool:
    """False for dates and durations, and for numbers that came as text."""
    values = column_at(frame, j)
    if values.dtype.kind in "iuf":
        return noted_column(frame, str(frame.columns[j])).kind not in (DATE, DURATION)
    with silenced(DataWarning):  # the fit gives them
        return infer_column(values, "", frame.index).kind == CATEGORY


def _has_numerals(values: Stored, step: int) -> bool:
    """Whether any of the cells at every `step` is made of digits alone."""
    if isinstance(values, pd.Categorical):  # its own `tolist` is slow
        cells = categories_at(
            values, np.array(list(set(values.codes[::step].tolist()) - {-1}), int)
        )
    else:
        cells = values[::step].tolist()
    return any(str(cell).isdecimal() for cell in cells)


def _with_numerals_read(frame: Frame) -> Frame:
    """`frame` with floats for whole numbers that are text only for a few words, such as "guest"."""
    step = max(1, len(frame) // _HEAD_ROWS)
    places = [
        j
        for j in range(frame.shape[1])
        if (values := column_at(frame, j)).dtype.kind in "OU" and _has_numerals(values, step)
    ]
    with silenced(DataWarning):  # the fit gives them
        return with_words_missing(frame, places) if places else frame


def _row_ids(frame: Frame, exempt: Collection[int]) -> dict[int, Id]:
    """The columns that name single rows, by their places."""
    if len(frame) < LEAST_VALUES:
        return {}
    return {
        j: Id(name, False)
        for j, name in enumerate(map(str, frame.columns))
        if j not in exempt
        and _names_rows(name, column_at(frame, j))
        and _is_read_as_text_or_number(frame, j)
    }


def _copied_ids(
    frame: Frame, alike: NDArray, are_copies: bool, exempt: Collection[int]
) -> dict[int, Id]:
    """The columns that named single rows until some of those were copied, ids and all.

    Many equal rows that are no copies come from coarse columns, whose values name nobody.
    """
    n_distinct = alike.max() + 1
    if n_distinct == alike.size or not (are_copies or n_distinct >= _NEARLY_ALL * alike.size):
        return {}
    first = np.flatnonzero(~pd.Series(alike).duplicated())
    heads = (column_at(frame, j).take(first[:_HEAD_ROWS]) for j in range(frame.shape[1]))
    if not any(map(_may_name_rows, map(str, frame.columns), heads)):
        return {}
    originals = frame.iloc[first]
    row_ids = _row_ids(originals, exempt)
    return {j: one._replace(repeats=are_copies) for j, one in row_ids.items()}


def _repeating_columns(frame: Frame, exempt: Collection[int]) -> dict[int, Repeating]:
    columns = {}
    for j, name in enumerate(map(str, frame.columns)):
        try:
            column = None if j in exempt else Repeating.of(column_at(frame, j), _is_named(name))
        except TypeError:  # cells such as lists
            continue
        if column is not None:
            columns[j] = column
    return columns


def _is_named(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def _joined(groups: NDArray | None, others: NDArray) -> NDArray[np.intp]:
    """Groups in which rows go together if either of two groupings links them."""
    if groups is None:
        return others
    first, size = groups.max() + 1, groups.max() + others.max() + 2
    links = sparse.coo_array((np.ones(groups.size, bool), (groups, first + others)), (size, size))
    joined = connected_components(links, directed=False)[1][groups].astype(np.intp)
    largest = max(_LARGEST_JOINED * groups.size, np.bincount(groups).max())
    return joined if np.bincount(joined).max() <= largest else groups


def _others(frame: Frame, j: int) -> Iterator[Stored]:
    return (column_at(frame, other) for other in range(frame.shape[1]) if other != j)


def _best_key(
    frame: Frame, columns: dict[int, Repeating], agreements: dict[int, float]
) -> int | None:
    """The column that most clearly identifies the rows' subjects. Ids come before amounts."""

    def merit(j: int) -> tuple[bool, bool, float]:
        column = columns[j]
        is_label_like = column.numbers is None or column.is_named or column.is_serial
        return column.is_discrete, is_label_like, agreements[j]

    for j in sorted(agreements, key=merit, reverse=True):
        if columns[j].names_subjects(agreements[j], _others(frame, j)):
            return j
    return None


def _by_traits(frame: Frame, positive: NDArray, suspects: list[int]) -> NDArray[np.intp] | None:
    """Group the rows that share several measurements, like the visits of an unnamed person.

    The `suspects` are columns whose equal values share their label, the plainest first.
    """
    codes, traits = np.zeros(len(frame), np.intp), set()
    for j in dict.fromkeys([*suspects, *range(frame.shape[1])]):
        finer = pd.factorize(joint_codes(codes, value_codes(column_at(frame, j))))[0]
        if mostly_repeat(finer):
            codes = finer
            traits.add(j)
    varying = set(range(frame.shape[1])) - traits
    return copied_rows(frame, positive, varying, _LEAST_TRAIT_AGREEMENT) if varying else None


def _by_date(
    frame: Frame, positive: NDArray, units: NDArray | None, untyped: Collection[int]
) -> dict[int, NDArray[np.intp]]:
    """The groups that a date gives if it tells people apart, as a birth date may, by its place.

    The typed dates and durations are tried, and the columns `untyped`, which hold them as text or
    as floats.
    """
    for j, name in enumerate(map(str, frame.columns)):
        values = column_at(frame, j)
        if values.dtype.kind not in "mM" and j not in untyped:
            continue
        with silenced(DataWarning):  # the fit gives them
            days = column_numbers(values, name, frame, infer_column(values, name, frame.index))
        if (
            (column := Repeating.of(days, False))
            and (shared := column.label_agreement(positive, units))
            and column.names_subjects(shared, _others(frame, j))
        ):
            return {j: column.groups(positive.size)}
    return {}


def _restates_groups(column: Repeating, groups: NDArray, positive: NDArray) -> bool:
    """Whether a column is another name for the groups, or for parts of them."""
    if not column.is_discrete or not column.lies_within(groups):
        return False
    if column.numbers is None or column.is_named:
        return True
    is_one_to_one = column.sizes.size == np.unique(groups[column.rows]).size
    return is_one_to_one and not column.is_measurement(positive)


def identify(
    table: Table,
    positive: NDArray[np.bool_],
    groups: ArrayLike | None = None,
    kept: Collection[int] = (),
) -> Identity:
    """Find the ids and the copies among some rows.

    A column of a data frame is an id if nearly every row has its own text or serial number, or if
    its rows share their label as those of one person do. Arrays are only searched for copies.

    Parameters
    ----------
    table : data frame, array or CSR matrix of shape (n_rows, n_columns)
    positive : ndarray of bool of shape (n_rows,)
    groups : array-like of shape (n_rows,), optional
        What is already known of which rows belong together.
    kept : collection of int
        The places of columns that must not be taken for ids.

    Returns
    -------
    Identity
        It never leaves out every column.
    """
    given = None if groups is None else _checked_groups(groups, positive.size)
    is_frame = isinstance(table, pd.DataFrame)
    table = _with_numerals_read(table) if is_frame else table
    left_out = _row_ids(table, kept) if is_frame else {}
    if len(left_out) == table.shape[1]:
        left_out = {}
    alike = equal_rows(table, left_out)
    copies = copied_rows(table, positive, left_out, alike=alike)
    if is_frame:
        copied = _copied_ids(table, alike, copies is not None, {*kept, *left_out})
        if len(left_out) + len(copied) < table.shape[1]:
            left_out |= copied
    units = given if copies is None else _joined(given, copies)
    keys: dict[int, NDArray] = {}
    agreements: dict[int, float] = {}
    columns = _repeating_columns(table, left_out) if is_frame else {}
    # A kept measurement stays an input either way, and may still show whose rows these are.
    columns = {
        j: column
        for j, column in columns.items()
        if j not in kept
        or column.is_measurement(positive)
        or not _is_read_as_text_or_number(table, j)
    }
    agreeing: dict[int, float] = {}
    while columns and len(keys) < _MOST_KEYS:
        agreeing = {
            j: shared
            for j, column in columns.items()
            if j not in keys and (shared := column.label_agreement(positive, units))
        }
        agreements = {j: agreeing[j] for j in agreeing if _is_read_as_text_or_number(table, j)}
        if (key := _best_key(table, columns, agreements)) is None:
            break
        keys[key] = columns[key].groups(positive.size)
        units = _joined(units, keys[key])
    for j, column in columns.items():
        if (
            not keys
            and column.counts_people(positive, _others(table, j))
            and not (units is not None and column.lies_within(units))
            and _is_read_as_text_or_number(table, j)
        ):
            keys[j] = column.groups(positive.size)
            units = _joined(units, keys[j])
    ranked = sorted(agreements, key=agreements.__getitem__, reverse=True)
    suspects = [j for j in ranked if columns[j].is_measurement(positive)]
    people = None
    if len(suspects) > 1 and given is None and not keys:
        people = _by_traits(table, positive, suspects)
        units = units if people is None else _joined(units, people)
    repeating = [
        j
        for j, column in columns.items()
        if (
            not column.is_measurement(positive)
            if j in keys
            else units is not None
            and _restates_groups(column, units, positive)
            and _is_read_as_text_or_number(table, j)
        )
    ]
    if is_frame and given is None and people is None and not keys:
        # Dates come last, or the day of a visit might hide the patient. They stay inputs.
        keys = _by_date(table, positive, units, agreeing.keys() - agreements.keys())
        for key_groups in keys.values():
            units = _joined(units, key_groups)
    names = list(map(str, table.columns)) if is_frame else []
    if len(left_out) + len(repeating) == table.shape[1]:  # nothing else could be learned
        return Identity(left_out, given)
    left_out |= {j: Id(names[j], True) for j in repeating}
    named = given if people is None else people
    for key_groups in keys.values():
        named = _joined(named, key_groups)
    returning = [j for j in ranked if j not in left_out and columns[j].numbers is None]
    return Identity(
        dict(sorted(left_out.items())),
        units,
        [names[j] for j in keys],
        units is not None and (named is None or units.max() < named.max()),
        people is not None,
        [names[j] for j in returning],
    )
