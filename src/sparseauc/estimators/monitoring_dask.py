"""Monitor a Dask frame where its partitions lie. Only their sums come back."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import dask

from sparseauc.core.arrays import Table
from sparseauc.deploy.monitoring import Monitor
from sparseauc.sharding.joining import Part, joined

_MERGED_AT_ONCE = 8

Count = Callable[[Table, Mapping[str, Any]], Monitor]


def _of_part(count: Count, part: Part) -> Monitor:
    return count(part.table, part.given)


def _merged(first: Monitor, *others: Monitor) -> Monitor:
    # A task must leave its arguments as they are, since Dask may run it again.
    whole = deepcopy(first, {id(first.model): first.model})
    for other in others:
        whole.absorb(other)
    return whole


def counted_partitions(
    count: Count, X: Table, given: Mapping[str, Any], columns: Sequence[str] | None
) -> Monitor:
    """The sum, over the partitions of X, of the `count` of their `columns` and what is `given`."""
    of_part = dask.delayed(partial(_of_part, count), traverse=False)
    tasks = list(map(of_part, joined(X, given, columns)))
    while len(tasks) > 1:
        starts = range(0, len(tasks), _MERGED_AT_ONCE)
        tasks = [dask.delayed(_merged)(*tasks[at : at + _MERGED_AT_ONCE]) for at in starts]
    return tasks[0].compute()
