"""Rows divided by the values or the periods of a column."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import DATE, match_name, noted_column
from sparseauc.model.levels import level_text
from sparseauc.model.wording import MISSING, number_text

_MOST = 12
_PERIODS = ("D", "W", "M", "Q", "Y")

Segments = dict[str, NDArray[np.bool_]]


def _fifths(values: NDArray[np.float64]) -> Segments:
    """Ranges between short numbers. The rows are cut at exactly the numbers that are written."""
    finite = values[np.isfinite(values)]
    exact = np.unique(np.quantile(finite, [0.2, 0.4, 0.6, 0.8], method="lower"))
    for digits in range(4, 18):
        texts = [number_text(cut, digits) for cut in exact]
        cuts = np.array([float(text.replace(",", "")) for text in texts])
        moved = np.searchsorted(cuts, finite) != np.searchsorted(exact, finite)
        if np.unique(cuts).size == cuts.size and moved.mean() < 0.01:
            break
    lows, highs = ["", *(f"> {text}" for text in texts)], [*(f"≤ {text}" for text in texts), ""]
    labels = [", ".join(filter(None, ends)) for ends in zip(lows, highs, strict=True)]
    bins = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    return {label: bins == at for at, label in enumerate(labels)}


def _by_value(column: pd.Series, is_ordered: bool) -> Segments:
    """Every value in its order, or else the most common ones and then all the others."""
    counts = column.value_counts()
    values = counts.index[counts > 0]
    if is_ordered:
        values = values.sort_values()
    shown = values if is_ordered or values.size <= _MOST + 1 else values[:_MOST]
    by_label: Segments = {}
    for value in shown:  # 1 and "1" are written alike, and so share a row
        rows = (column == value).to_numpy(bool, na_value=False)
        by_label[level_text(value)] = rows | by_label.get(level_text(value), False)
    if shown.size < values.size:
        others = column.notna() & ~column.isin(shown)
        by_label[f"({values.size - shown.size:,} other values)"] = others.to_numpy()
    return by_label


def segments(values: ArrayLike) -> Segments:
    """The rows of each period of dates, each fifth of many numbers, or each common value."""
    column = pd.Series(values).reset_index(drop=True)
    if column.dtype.kind == "M":
        column = column.dt.tz_localize(None)
        periods = (column.dt.to_period(unit) for unit in _PERIODS)
        column = next((p for p in periods if p.nunique() <= 2 * _MOST), column.dt.to_period("Y"))
        by_label = _by_value(column, is_ordered=True)
    elif column.dtype.kind in "iuf" and column.nunique() > 2 * _MOST:
        by_label = _fifths(column.to_numpy(float, na_value=np.nan))
    else:
        by_label = _by_value(column, is_ordered=column.dtype.kind in "biuf")
    by_label[MISSING] = column.isna().to_numpy() | by_label.get(MISSING, False)
    return {label: rows for label, rows in by_label.items() if rows.any()}


def named_column(frame: Frame, name: str) -> pd.Series:
    """A column of a data frame, with the days that `read_dataset` gives for dates as dates."""
    if (heading := match_name(str(name), list(map(str, frame.columns)))) is None:
        raise InputError(unknown_name("column", name, frame.columns)[:600])
    column = frame.iloc[:, list(map(str, frame.columns)).index(heading)]
    if column.dtype.kind == "f" and noted_column(frame, heading).kind == DATE:
        return pd.to_datetime(column.where(column.abs() < 100_000), unit="D")
    return column
