"""Bringing rows into memory, whether or not they are on Dask, which need not be installed."""

from collections.abc import Mapping, Sequence
from typing import Any

from sparseauc.core.arrays import Table, is_dask


def in_memory(
    X: Table, given: Mapping[str, Any], columns: Sequence[str] | None = None
) -> tuple[Table, dict[str, Any]]:
    """All the rows of X, each with its own label, weight, group and whatever else is `given`.

    Parameters
    ----------
    X : array, sparse matrix or data frame, in memory or on Dask
    given : mapping
        By the argument's name, such as "y" or "sample_weight", a value for each row. None, a
        number or the name of a column is passed on as it is.
    columns : sequence of str, optional
        If X is on Dask, the only columns to fetch.

    Returns
    -------
    X : array, sparse matrix or data frame
    given : dict
        With the same keys, in the same order. What was in memory already is unchanged.

    Raises
    ------
    InputError
        If a shuffle has left no way to tell which rows belong together.

    Examples
    --------
    >>> in_memory([[1], [2]], {"y": [0, 1], "groups": None})
    ([[1], [2]], {'y': [0, 1], 'groups': None})
    """
    lazy = {name: values for name, values in given.items() if is_dask(values)}
    if not (lazy or is_dask(X)):
        return X, dict(given)
    import dask

    from sparseauc.sharding.joining import joined, require_fixed_order, stacked

    if is_dask(X):
        X, fetched = stacked(dask.compute(*joined(X, given, columns)))
    else:
        for name, values in lazy.items():
            require_fixed_order(name, values, "X")
        (fetched,) = dask.compute(lazy)
    return X, {name: fetched[name] if name in lazy else values for name, values in given.items()}
