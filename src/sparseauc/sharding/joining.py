"""The one way in which a Dask frame meets its labels, weights and groups.

Dask plans each collection on its own. Two plans of one frame may cut it into different partitions,
and two runs of one shuffle give the rows in different orders. So columns of one frame are joined
in one plan, and anything else is matched by position only where a position means something.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat
from dask.delayed import Delayed
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Table, is_dask
from sparseauc.core.errors import InputError

# The tasks that emit a shuffle's rows in the order in which they happened to arrive.
_SHUFFLE = re.compile(r"(diskshuffle|p2pshuffle|hashjoinp2p)-")


class Part(NamedTuple):
    """Some rows of X, and by name what goes with them, row for row."""

    table: Frame
    given: dict[str, Any]


def as_frame(X: Table, columns: Sequence[str] | None = None) -> Table:
    """A Dask frame or array as a Dask frame, with only these `columns` if it has them all."""
    if not hasattr(X, "columns"):
        return dd.from_dask_array(X.rechunk({1: -1}))
    if columns and set(columns) <= set(X.columns):
        return X[list(dict.fromkeys(columns))]
    return X


def _steps(collection: Any) -> set[str]:
    """The names of the steps that compute a collection, before Dask optimises them."""
    return {key[0] if isinstance(key, tuple) else key for key in collection.__dask_graph__()}


def _shuffles(steps: set[str]) -> set[str]:
    return {step for step in steps if _SHUFFLE.match(step)}


def require_fixed_order(name: str, values: Any, other: str) -> None:
    """Refuse to match `values` with `other` by position if Dask shuffles their rows."""
    if is_dask(values) and _shuffles(_steps(values)):
        raise InputError(
            f"the rows of {name} cannot be matched with those of {other}: {name} comes from a "
            f"merge, a sort or a shuffle, after which Dask gives rows in no fixed order. Take both "
            f"as columns of one Dask frame, as in `rows.drop(columns='label'), rows['label']`."
        )


def _is_beside(X: Table, steps: set[str], values: Any) -> bool:
    """Whether `values` descend from the same partitions as X, whose `steps` are given."""
    if not isinstance(values, dd.Series | dd.DataFrame) or values.npartitions != X.npartitions:
        return False
    value_steps = _steps(values)
    return bool(value_steps & steps) and _shuffles(value_steps) == _shuffles(steps)


def _side_by_side(names: list[str], table: Frame, *columns: Any) -> Part:
    for name, values in zip(names, columns, strict=True):
        if len(values) != len(table):
            raise InputError(
                f"a partition of X has {len(table):,} rows, but that of {name} has "
                f"{len(values):,}. Filter the frame first, and then take both from it."
            )
    return Part(table, dict(zip(names, columns, strict=True)))


def _with(name: str, part: Part, values: Any) -> Part:
    return Part(part.table, part.given | {name: values})


def _count(part: Part) -> int:
    return len(part.table)


def starts_of(parts: list[Delayed]) -> NDArray[np.int64]:
    """The position of each part's first row, and last the number of rows. It takes one pass."""
    return np.cumsum([0, *dask.compute(*map(dask.delayed(_count), parts))])


def _span(values: Any, start: int, stop: int) -> Any:
    return values.iloc[start:stop] if hasattr(values, "iloc") else values[start:stop]


def _stacked(pieces: Sequence[Any]) -> Any:
    return concat(list(pieces)) if hasattr(pieces[0], "iloc") else np.concatenate(pieces)


def _cut(name: str, values: Any, starts: NDArray[np.int64]) -> list[Any]:
    """`values`, in memory or on Dask, cut where the partitions of X start."""
    if not is_dask(values):
        pieces = [values if isinstance(values, pd.Series | pd.DataFrame) else np.asarray(values)]
    elif isinstance(values, dd.Series | dd.DataFrame):
        pieces = values.to_delayed()
    else:
        pieces = list(values.rechunk(dict.fromkeys(range(1, values.ndim), -1)).to_delayed().flat)
    lengths = dask.compute(*map(dask.delayed(len), pieces)) if is_dask(values) else [len(values)]
    value_starts = np.cumsum([0, *lengths])
    if value_starts[-1] != starts[-1]:
        raise InputError(f"X has {starts[-1]:,} rows, but {name} has {value_starts[-1]:,}.")
    span = dask.delayed(_span) if is_dask(values) else _span
    cut = []
    for start, stop in zip(starts[:-1], starts[1:], strict=True):
        first = min(int(np.searchsorted(value_starts, start, "right")) - 1, len(pieces) - 1)
        last = max(int(np.searchsorted(value_starts, stop)), first + 1)
        spans = [
            span(pieces[at], max(start - value_starts[at], 0), stop - value_starts[at])
            for at in range(first, last)
        ]
        cut.append(dask.delayed(_stacked)(spans) if is_dask(values) else spans[0])
    return cut


def has_rows(values: object) -> bool:
    """Whether an argument has a value for each row, unlike None, a number or a column's name."""
    return values is not None and not np.isscalar(values)


def joined(
    X: Table, given: Mapping[str, Any], columns: Sequence[str] | None = None
) -> list[Delayed]:
    """The partitions of X, each with its own rows of everything that is `given`.

    Parameters
    ----------
    X : Dask data frame or array
    given : mapping
        By the argument's name, such as "y", a Dask series, frame or array, or values in memory.
        None and scalars are left out.
    columns : sequence of str, optional
        The only columns of X that are needed.

    Returns
    -------
    list of Delayed
        Each computes a `Part`. Rows stay with their own values however often that is done.

    Raises
    ------
    InputError
        If the lengths differ, or if a shuffle has left no way to tell which rows belong together.
    """
    X = as_frame(X, columns)
    steps = _steps(X)
    given = {name: values for name, values in given.items() if has_rows(values)}
    beside = {name: values for name, values in given.items() if _is_beside(X, steps, values)}
    apart = {name: values for name, values in given.items() if name not in beside}
    for name, values in apart.items():
        require_fixed_order("X", X, name)
        require_fixed_order(name, values, "X")
    plan = dd.map_partitions(
        partial(_side_by_side, list(beside)),
        X,
        *beside.values(),
        meta=X._meta,
        enforce_metadata=False,
    )
    # Simplifying spares the reading of unused columns, but is free to run a shuffle twice. The
    # rest of the optimiser is left out, since it merges partitions by the columns that are read.
    parts = (plan if _shuffles(steps) else plan.simplify()).to_delayed(optimize_graph=False)
    if apart:
        starts = starts_of(parts)
        for name, values in apart.items():
            add = dask.delayed(partial(_with, name), traverse=False)
            parts = list(map(add, parts, _cut(name, values, starts)))
    return parts


def stacked(parts: Sequence[Part]) -> Part:
    """The rows of several computed parts, as one."""
    parts = [part for part in parts if len(part.table)] or parts[:1]
    given = {name: _stacked([part.given[name] for part in parts]) for name in parts[0].given}
    return Part(_stacked([part.table for part in parts]), given)
