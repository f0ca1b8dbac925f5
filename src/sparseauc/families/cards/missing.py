"""The points of a missing value, in a column that had codes in training but no such value."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.cards.features import Card, Rule


def with_usual_missing(
    rules: Sequence[Rule], column: Callable[[int], NDArray], weights: NDArray
) -> list[Rule]:
    """The rules, with a missing value joined to the range whose points are nearest the mean.

    The rules on such a column may measure each range against a code, which then has no points. A
    missing value has none either, and would take the code's risk. No training row's total changes.

    Parameters
    ----------
    rules : sequence of Rule
    column : callable
        Gives a column's values in training.
    weights : ndarray of shape (n_rows,)
        Those of the training rows.

    Returns
    -------
    list of Rule
    """
    usual = {}
    for table in Card(list(rules)).lookups:
        (axis,) = table.axes
        if axis.specials.size and not np.isnan(values := column(axis.column)).any():
            mean = np.average(table.values[axis.bins(values)], weights=weights)
            ranges = table.values[: axis.cuts.size + 1]
            usual[axis.column] = axis, int(np.abs(ranges - mean).argmin())

    def joined(rule: Rule) -> Rule:
        axis, place = usual[rule.column]
        return replace(rule, or_missing=bool(rule.mask(axis)[place]))

    return [joined(rule) if rule.column in usual else rule for rule in rules]
