"""Warn of columns whose signal a few outliers hide from a linear model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import dense
from sparseauc.core.errors import ColumnWarning, MissingValuesWarning, warn
from sparseauc.families.linear.strays import bulk_of
from sparseauc.fitting.sample import Sample
from sparseauc.model.specials import plain_codes

_WIDEST = 2000
_SUSPECTS = 20
_SURE = 4  # standard errors
_LOSS = 1.5  # of correlation with the label


def _rows(n_rows: int, count: int) -> slice:
    return slice(None, None, max(1, n_rows // count) | 1)


def _correlation(values: NDArray, labels: NDArray) -> float:
    """The size of the correlation with `labels`, whose mean is zero."""
    values = values - values.sum() / values.size
    values = values / (np.abs(values).max() or 1)
    return float(abs(values @ labels) / (np.sqrt(values @ values * (labels @ labels)) or 1))


class _Hidden(NamedTuple):
    """The values of a raw column, and the range in which all but its strays lie."""

    column: int
    values: NDArray[np.float64]
    counts: NDArray[np.float64]  # equal rows may have been merged
    low: float
    high: float

    @property
    def is_stray(self) -> NDArray[np.bool_]:
        return (self.values < self.low) | (self.values > self.high)


def _hidden_columns(sample: Sample) -> Iterator[_Hidden]:
    """The columns that separate the classes only after their outliers are clipped."""
    schema, n = sample.columns, sample.X.shape[0]
    if schema.low is None or schema.high is None or schema.n_columns > _WIDEST:
        return
    numbers = np.flatnonzero(schema.high > schema.low)
    places = np.searchsorted(schema.owners(), numbers)
    some = sample.X[_rows(n, 100)]
    some = dense(some if places.size == some.shape[1] else some[:, places])
    is_end = (some == schema.low[numbers]) | (some == schema.high[numbers])  # as a code may be
    some = np.sort(np.where(is_end, np.nan, some), axis=0)
    cut = (np.count_nonzero(~np.isnan(some), axis=0) * [[0.1], [0.9]]).astype(np.intp)
    widths = np.diff(np.take_along_axis(some, cut, 0), axis=0)[0]
    ratios = (schema.high - schema.low)[numbers] / np.where(widths > 0, widths, np.inf)
    for at in np.argsort(-ratios)[: min(_SUSPECTS, np.count_nonzero(ratios > 5))]:
        column, j = sample.X[:, places[at] : places[at] + 1], numbers[at]
        column = dense(column)[:, 0]
        probe = np.concatenate([column[_rows(n, 20_000)], [schema.low[j], schema.high[j]]])
        values, counts = np.unique(probe[~np.isnan(probe)], return_counts=True)
        ordinary = values[~plain_codes(values, counts)]
        if (ends := bulk_of(values, counts)) is None and ordinary.size == values.size:
            continue
        ends = ends or (ordinary[0], ordinary[-1])
        filled = ~np.isnan(column)
        values = column[filled].astype(np.float64)
        clipped = values.clip(*ends)
        inside = values == clipped
        masked = np.where(inside, values, values[inside].mean())
        for positive in (target[filled] for target in sample.targets):
            labels = positive - np.count_nonzero(positive) / positive.size
            best = max(_correlation(masked, labels), _correlation(clipped, labels))
            if best > _SURE / np.sqrt(values.size) and best > _LOSS * _correlation(values, labels):
                yield _Hidden(int(j), values, sample.observations[filled], *ends)
                break


def hiding_codes(sample: Sample) -> dict[int, list[float]]:
    """By raw column, the codes such as 999999 that hide its worth. A warning names them.

    If there are none, it warns of any other strays, as `warn_of_strays` would.
    """
    by_column = {}
    for hidden in (columns := list(_hidden_columns(sample))):
        distinct, places = np.unique(hidden.values, return_inverse=True)
        counts = np.bincount(places, hidden.counts)
        if codes := distinct[plain_codes(distinct, counts)].tolist():
            by_column[hidden.column], name = codes, sample.columns.input_names()[hidden.column]
            message = (
                f"column {name!r} has {' and '.join(f'{code:.15g}' for code in codes)} far from "
                f"its other values, so that will count as missing."
            )
            warn(MissingValuesWarning(message, name, codes))
    if not by_column:
        _warn_of(columns, sample)
    return by_column


def warn_of_strays(sample: Sample) -> None:
    """Warn of each column whose worth some far values hide."""
    _warn_of(_hidden_columns(sample), sample)


def _warn_of(columns: Iterable[_Hidden], sample: Sample) -> None:
    for hidden in columns:
        name, strays = sample.columns.input_names()[hidden.column], hidden.values[hidden.is_stray]
        count = round(hidden.counts[hidden.is_stray].sum())
        message = (
            f"column {name!r} lies between {hidden.low:.6g} and {hidden.high:.6g}, but for "
            f"{count:,} far values such as {strays[0]:.6g}, which hide it from a linear or "
            f'rbf model. Correct them, make them NaN if they mean "unknown", or use '
            f'kernel="additive".'
        )
        warn(ColumnWarning(message, name))
