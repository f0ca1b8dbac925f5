"""The warning for a column whose worth a few stray values hide from a linear scaling."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import dense
from sparseauc.core.errors import warn
from sparseauc.families.linear.strays import bulk_range
from sparseauc.fitting.sample import Sample
from sparseauc.model.specials import plain_codes

_WIDEST = 2000
_SUSPECTS = 20
_SURE = 4  # standard errors
_LOSS = 1.5  # of correlation with the label


def _rows(n_rows: int, count: int) -> slice:
    return slice(None, None, max(1, n_rows // count) | 1)


def _correlation(values: NDArray, positive: NDArray) -> float:
    values, labels = values - values.mean(), positive - positive.mean()
    values = values / (np.abs(values).max() or 1)
    return float(abs(values @ labels) / (np.sqrt(values @ values * (labels @ labels)) or 1))


def warn_of_strays(sample: Sample) -> None:
    """Warn if a column tells the classes apart, but only once its strays are drawn in."""
    schema, n = sample.columns, sample.X.shape[0]
    if schema.low is None or schema.high is None or schema.n_columns > _WIDEST:
        return
    numbers = np.flatnonzero(schema.high > schema.low)
    places = np.searchsorted(schema.owners(), numbers)
    some = sample.X[_rows(n, 100)][:, places]
    some = dense(some)
    is_end = (some == schema.low[numbers]) | (some == schema.high[numbers])  # as a code may be
    some = np.sort(np.where(is_end, np.nan, some), axis=0)
    cut = (np.count_nonzero(~np.isnan(some), axis=0) * [[0.1], [0.9]]).astype(np.intp)
    widths = np.diff(np.take_along_axis(some, cut, 0), axis=0)[0]
    ratios = (schema.high - schema.low)[numbers] / np.where(widths > 0, widths, np.inf)
    for at in np.argsort(-ratios)[: min(_SUSPECTS, np.count_nonzero(ratios > 5))]:
        column, j = sample.X[:, places[at] : places[at] + 1], numbers[at]
        column = dense(column)[:, 0]
        probe = np.r_[column[_rows(n, 20_000)], schema.low[j], schema.high[j]]
        values, counts = np.unique(probe[~np.isnan(probe)], return_counts=True)
        ordinary = values[~plain_codes(values, counts)]
        if (ends := bulk_range(probe)) is None and ordinary.size == values.size:
            continue
        ends = ends or (ordinary[0], ordinary[-1])
        filled = ~np.isnan(column)
        values = column[filled].astype(np.float64)
        clipped = np.clip(values, *ends)
        for positive in (target[filled] for target in sample.targets):
            least = max(_SURE / np.sqrt(values.size), _LOSS * _correlation(values, positive))
            inside = values == clipped
            if (
                _correlation(np.where(inside, values, values[inside].mean()), positive) > least
                or _correlation(clipped, positive) > least
            ):
                strays = values[values != clipped]
                warn(
                    f"column {schema.input_names()[j]!r} lies between {ends[0]:.6g} and "
                    f"{ends[1]:.6g}, but for {strays.size:,} far values such as {strays[0]:.6g}, "
                    f"which hide it from a linear or rbf model. Correct them, make them NaN if "
                    f'they mean "unknown", or use kernel="additive".'
                )
                break
