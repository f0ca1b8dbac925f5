"""Finding the rows that are copies of one another, as oversampling or a careless join leaves."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, Table, is_sparse
from sparseauc.data.agreement import agreement, counted_codes, joint_codes
from sparseauc.data.frames import Stored, column_at
from sparseauc.data.patterns import hashed_columns, numbered, patterns, repeated

_HASHED_TOGETHER = 8  # columns
_LEAST_COPIES = 50
_LEAST_SHARE = 0.05  # of one class's rows; fewer copies cannot move a figure
_MOST_BY_CHANCE = 0.05  # the equal rows that independent columns would give a copied row


def value_codes(values: Stored) -> NDArray[np.intp]:
    """A number for each distinct value. Missing values share one."""
    if counted := counted_codes(values.codes if isinstance(values, pd.Categorical) else values):
        codes, distinct = counted
        return np.where(codes < 0, distinct.size, codes)
    try:
        return pd.factorize(values, use_na_sentinel=False)[0]
    except TypeError:  # cells such as lists, which the fit refuses or reads as text
        return pd.factorize(np.array([str(value) for value in values], object))[0]


def _columns(table: Table, left_out: Collection[int]) -> Iterator[Stored]:
    for j in range(table.shape[1]):
        if j not in left_out:
            yield column_at(table, j) if isinstance(table, pd.DataFrame) else table[:, j]


def _is_plain(values: Stored) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind in "biuf"


def equal_rows(table: Table, left_out: Collection[int] = ()) -> NDArray[np.intp]:
    """A number for each row, the same for rows that are equal but for the columns `left_out`."""
    if not isinstance(table, pd.DataFrame):
        return patterns(table)
    columns = list(_columns(table, left_out))
    numeric = [values for values in columns if _is_plain(values)]
    rows, codes = np.arange(len(table)), np.zeros(len(table), np.intp)
    # Numbers come first, since they tell most rows apart at little cost.
    for start in range(0, len(numeric), _HASHED_TOGETHER):
        if not rows.size:
            break
        some = numeric[start : start + _HASHED_TOGETHER]
        some = some if rows.size == len(table) else [values.take(rows) for values in some]
        rows, codes = repeated(rows, hashed_columns(codes, some))
    for values in columns:
        if rows.size and not _is_plain(values):
            rows, codes = repeated(rows, joint_codes(codes, value_codes(values[rows])))
    return numbered(len(table), rows, codes)


def _sparse_log_chances(X: Matrix) -> NDArray[np.float64]:
    """The log of the probability of each row's stored values, if the columns were independent."""
    cells = X.indices
    if np.any(X.data != X.data[:1]):
        cells = joint_codes(cells, value_codes(X.data))
    if cells.max(initial=0) > 4 * cells.size:
        cells = pd.factorize(cells)[0]
    logs = np.log(np.maximum(np.bincount(cells), 1) / X.shape[0])
    sums = np.zeros(cells.size + 1)
    np.cumsum(logs.take(cells), out=sums[1:])
    return np.diff(sums[X.indptr])


def _are_rare(table: Table, rows: NDArray, left_out: Collection[int]) -> NDArray[np.bool_]:
    """Which of the distinct `rows` would hardly recur, if the columns were independent."""

    def are_rare(log_chances: NDArray) -> NDArray[np.bool_]:
        return log_chances + np.log(rows.size) < np.log(_MOST_BY_CHANCE)

    if is_sparse(table):
        return are_rare(_sparse_log_chances(table[rows]))
    total = np.zeros(rows.size)
    for values in _columns(table, left_out):
        codes = value_codes(values[rows])
        total += np.log(np.bincount(codes) / rows.size)[codes]
        if are_rare(total.max()):
            break  # further columns only make a row rarer
    return are_rare(total)


def _are_many(alike: NDArray, positive: NDArray) -> bool:
    if alike.size - np.count_nonzero(np.bincount(alike)) < _LEAST_COPIES:
        return False
    is_copy = pd.Series(alike).duplicated().to_numpy()
    shares = np.bincount(positive, is_copy, 2) / np.maximum(np.bincount(positive, minlength=2), 1)
    return bool(shares.max() >= _LEAST_SHARE)


def _joined_where(is_joined: NDArray[np.bool_], sets: NDArray) -> NDArray[np.intp]:
    """The `sets` of some rows, and a number of its own for each of the others."""
    return pd.factorize(np.where(is_joined, sets, -1 - np.arange(sets.size)))[0]


def _is_oversampled(alike: NDArray, positive: NDArray, is_rare: NDArray[np.bool_]) -> bool:
    """Whether the rarer class's unusual rows mostly occur as copies within that class.

    Once its copies outnumber the other class, equal labels are too common to correlate much.
    """
    sizes = np.bincount(alike)[is_rare]
    ups = np.bincount(alike, positive)[is_rare]
    scarce = min(ups, sizes - ups, key=np.count_nonzero)
    n_copied = np.count_nonzero((scarce == sizes) & (sizes > 1))
    return bool(n_copied > np.count_nonzero(scarce) / 2)


def copied_rows(
    table: Table,
    positive: NDArray[np.bool_],
    left_out: Collection[int] = (),
    least_agreement: float = 0.5,
    alike: NDArray[np.intp] | None = None,
) -> NDArray[np.intp] | None:
    """Number the sets of copies, if the rows hold enough of them to flatter a held-out figure.

    Equal rows are copies if they share their label, and if their values are too rare to meet by
    chance. Common combinations of a few coarse columns are no copies: new rows repeat them too.

    Parameters
    ----------
    table : data frame, array or CSR matrix of shape (n_rows, n_columns)
    positive : ndarray of bool of shape (n_rows,)
    left_out : collection of int
        The places of columns in which copies may differ, such as a row id.
    least_agreement : float
        The correlation of the labels of equal rows, above which they count as sharing it.
    alike : ndarray of int of shape (n_rows,), optional
        The `equal_rows` of the table, if they are known already.

    Returns
    -------
    ndarray of int of shape (n_rows,), or None
        The same number for a row and its copies.
    """
    if positive.size <= _LEAST_COPIES:
        return None
    if alike is None:
        alike = equal_rows(table, left_out)
    if not _are_many(alike, positive):
        return None
    # The commonness of a value is that among distinct rows, or copies would vouch for themselves.
    first = np.unique(alike, return_index=True)[1]
    is_rare = _are_rare(table, first, left_out)
    rare = _joined_where(is_rare[alike], alike)
    if not _are_many(rare, positive):
        return None
    is_shared = agreement(rare, positive) > least_agreement
    if not (is_shared or _is_oversampled(alike, positive, is_rare)):
        return None
    # Where most rare rows of a class were copied, so were its common ones.
    labels, repeats = positive[first][is_rare], np.bincount(alike)[is_rare] > 1
    is_copied = np.bincount(labels, repeats, 2) > np.bincount(labels, minlength=2) / 2
    sets = np.where(is_rare[alike], 2 * alike, 2 * alike + positive)
    return _joined_where(is_rare[alike] | is_copied[positive.astype(np.intp)], sets)
