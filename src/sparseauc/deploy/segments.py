"""Rows divided by the values or the periods of a column."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import DATE, match_name, noted_column
from sparseauc.model.levels import level_text
from sparseauc.model.wording import GAP, OTHER, number_text

_MOST = 12
_PERIODS = ("D", "W", "M", "Q", "Y")


def segments(column: Any) -> dict[str, NDArray[np.bool_]]:
    """The rows of each period of dates, each fifth of many numbers, or each common value."""
    column = pd.Series(column).reset_index(drop=True)
    filled, is_ordered = column.notna().to_numpy(), True
    if column.dtype.kind == "M":
        column = column.dt.tz_localize(None)
        periods = (column.dt.to_period(unit) for unit in _PERIODS)
        column = next((p for p in periods if p.nunique() <= 2 * _MOST), column.dt.to_period("Y"))
    elif column.dtype.kind in "iuf" and column.nunique() > 2 * _MOST:
        cuts = np.unique(np.quantile(column[filled], [0.2, 0.4, 0.6, 0.8], method="lower"))
        labels = [f"≤ {number_text(cut)}" for cut in cuts] + [f"> {number_text(cuts[-1])}"]
        bins = np.where(filled, np.searchsorted(cuts, column.to_numpy(float, na_value=np.nan)), -1)
        found = {label: bins == at for at, label in enumerate(labels)} | {GAP: ~filled}
        return {label: rows for label, rows in found.items() if rows.any()}
    else:
        is_ordered = column.dtype.kind in "biuf"
    counts = column.value_counts()
    values = counts.index.sort_values() if is_ordered else counts.index[:_MOST]
    found = {
        level_text(value): (column == value).to_numpy(bool, na_value=False) for value in values
    }
    found |= {
        OTHER: filled & ~np.any([np.zeros(filled.size, bool), *found.values()], axis=0),
        GAP: ~filled,
    }
    return {label: rows for label, rows in found.items() if rows.any()}


def named_column(frame: Frame, name: str) -> Any:
    """A column of a data frame, with the days that `read_dataset` gives for dates as dates."""
    if (found := match_name(str(name), list(map(str, frame.columns)))) is None:
        raise InputError(unknown_name("column", name, frame.columns)[:600])
    column = frame.iloc[:, list(map(str, frame.columns)).index(found)]
    if column.dtype.kind == "f" and noted_column(frame, found).kind == DATE:
        return pd.to_datetime(column.where(column.abs() < 100_000), unit="D")
    return column
