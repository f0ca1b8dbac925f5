"""The distinct values of each column of a matrix, and the weight of the rows that hold them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, is_sparse


class Held(NamedTuple):
    """The values that one column holds.

    Attributes
    ----------
    distinct : ndarray of shape (n_values,)
        In increasing order, without NaN.
    shares : ndarray of shape (n_values,)
        Their shares of the weight of the rows that have a value.
    sums : ndarray of shape (n_sums, n_values + 1)
        Sums over the rows of each value, and last over the rows whose value is missing.
    """

    distinct: NDArray[np.float64]
    shares: NDArray[np.float64]
    sums: NDArray[np.float64]


def _of_dense(column: NDArray, amounts: NDArray | None) -> Held:
    ordered = np.sort(column) if amounts is None else column[order := column.argsort()]
    n_present = ordered.searchsorted(ordered.dtype.type(np.nan))
    is_edge = np.ones(n_present + 2, bool)
    np.not_equal(ordered[:n_present][1:], ordered[:n_present][:-1], out=is_edge[1:n_present])
    edges = is_edge.nonzero()[0]
    edges[-1] = column.size
    distinct, sizes = ordered.take(edges[:-2]).astype(np.float64), edges[1:] - edges[:-1]
    if amounts is None:
        return Held(distinct, sizes[:-1] / max(n_present, 1), sizes.astype(np.float64)[None])
    places = np.empty(column.size, np.intp)
    places[order] = np.arange(sizes.size).repeat(sizes)
    sums: NDArray = np.array([np.bincount(places, row, sizes.size) for row in amounts])
    return Held(distinct, sums[0, :-1] / (sums[0, :-1].sum() or 1), sums)


def _of_sparse(X: Matrix, amounts: NDArray | None) -> Iterator[Held]:
    """All the columns are sorted together. Each gains a zero for its empty cells, and a NaN."""
    n_rows, width = X.shape
    amounts = np.ones((1, n_rows)) if amounts is None else amounts
    rows, owners = np.arange(n_rows).repeat(np.diff(X.indptr)), np.arange(width)
    values = np.unique(np.append(X.data, [0, np.nan]).astype(np.float64))
    stored = X.indices.astype(np.int64) * values.size + values.searchsorted(X.data)
    zeros, gaps = (owners * values.size + values.searchsorted(value) for value in (0, np.nan))
    keys = np.concatenate([stored, zeros, gaps])
    if width * values.size < 4 * keys.size:  # counting is then quicker than sorting
        occurs = np.bincount(keys) > 0
        cells, places = occurs.nonzero()[0], (occurs.cumsum() - 1)[stored]
    else:
        cells, places = np.unique(keys, return_inverse=True)
        places = places[: stored.size]
    is_full = np.bincount(X.indices, minlength=width) == n_rows
    sums = np.zeros((len(amounts), cells.size))
    for row, amount in zip(sums, amounts, strict=True):
        of_stored = amount.take(rows)
        row += np.bincount(places, of_stored, cells.size)
        of_empty = np.maximum(amount.sum() - np.bincount(X.indices, of_stored, width), 0)
        row[cells.searchsorted(zeros)] += np.where(is_full, 0, of_empty)
    is_kept = (sums[0] > 0) | (cells % values.size == values.size - 1)
    cells, sums = cells[is_kept], sums[:, is_kept]
    distinct = values[cells % values.size]
    ends = cells.searchsorted(gaps, "right")
    sizes, present = np.diff(ends, prepend=0), np.where(np.isnan(distinct), 0, sums[0])
    totals = np.add.reduceat(present, ends - sizes)
    shares = present / np.where(totals > 0, totals, 1).repeat(sizes)
    for start, end in pairwise([0, *ends.tolist()]):
        yield Held(distinct[start : end - 1], shares[start : end - 1], sums[:, start:end])


def held_values(X: Matrix, amounts: NDArray | None) -> Iterator[Held]:
    """The values of each column.

    Parameters
    ----------
    X : ndarray or CSR matrix of shape (n_rows, n_columns)
    amounts : ndarray of shape (n_sums, n_rows), or None
        What to sum for each value, starting with the rows' weights. None counts the rows.

    Yields
    ------
    Held

    Examples
    --------
    >>> (held,) = held_values(np.array([[2.0], [np.nan], [0], [2], [2]]), None)
    >>> [part.tolist() for part in held]
    [[0.0, 2.0], [0.25, 0.75], [[1.0, 3.0, 1.0]]]
    """
    if is_sparse(X):
        yield from _of_sparse(X, amounts)
    else:
        yield from (_of_dense(column, amounts) for column in X.T)
