"""Values and bins in the words that a user would write."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame
from sparseauc.data.columns import BOOLEAN, CATEGORY, DATE, DURATION
from sparseauc.model.measures import Z_95
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup

MISSING, OTHER = "(missing)", "(other)"
_TINY = 1e-300  # some databases refuse the numbers nearest to zero


def number_text(value: float, digits: int = 4) -> str:
    """Some significant digits, or all those before the point. A year gets no comma.

    Examples
    --------
    >>> [number_text(value) for value in (2003, 12345.6, 0.123456, 8.87e-07)]
    ['2003', '12,346', '0.1235', '0.000000887']
    """
    if not (value == 0 or 1e-9 <= abs(value) < 1e15):
        return f"{value:.{digits}g}"
    if abs(value) >= 10 ** (digits - 1):
        text = f"{value:.0f}"
    else:
        text = np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
    return f"{Decimal(text):,}" if abs(value) >= 1e4 else text


def count_text(weight: float) -> str:
    """A number of rows, or their weight, which may be a fraction."""
    return f"{weight:,.0f}" if weight >= 10 else number_text(weight, 2)


def exact_text(value: float) -> str:
    """The shortest digits that give the same number, without a needless point."""
    if 1e-9 <= abs(value) < 1e-4:
        return np.format_float_positional(float(value))
    return repr(float(value)).removesuffix(".0")


def rounding_edge(value: Any) -> Any:
    """The bound of the numbers that single precision rounds as it does `value`, or lower."""
    single = np.float32(value)
    return (np.float64(single) + np.nextafter(single, np.float32(np.inf))) / 2


def edge_text(cut: float) -> str:
    """A cut, as the short number that it stands for if it is a `rounding_edge`."""
    if abs(cut) < 1e38 and rounding_edge(below := np.float32(np.nextafter(cut, -np.inf))) == cut:
        return exact_text(float(str(below)))
    return exact_text(cut)


def just_below(value: float) -> float:
    """The cut that puts `value` itself into the bin above."""
    return float(np.nextafter(value, -np.inf)) if value else -_TINY


def bound(cut: float) -> tuple[float, bool]:
    """The number that a cut stands for, and whether the cut is `just_below` it."""
    above = 0.0 if cut == -_TINY else float(np.nextafter(cut, np.inf))
    return (above, True) if cut and len(repr(above)) + 3 < len(repr(float(cut))) else (cut, False)


def value_text(
    schema: Schema, j: int, value: float, digits: Callable[[float], str] = number_text
) -> str:
    """A value of column j, whose numbers are written by `digits`."""
    kind = schema.kind(j)
    if np.isnan(value):
        return MISSING
    if kind == CATEGORY:
        return schema.levels[str(j)][int(value)] if value >= 0 else OTHER
    if kind == BOOLEAN and value in (0, 1):
        return str(bool(value))
    if kind == DATE:
        return str(np.datetime64(round(value * 86400), "s")).removesuffix("T00:00:00")
    return f"{digits(value)} days" if kind == DURATION else digits(value)


def bin_labels(schema: Schema, axis: Axis) -> list[str]:
    """A name for each bin, such as "> 30, ≤ 60"."""
    j = axis.column
    if axis.is_category:
        return [*(value_text(schema, j, code) for code in axis.cuts), OTHER, MISSING]
    ends = [(value_text(schema, j, x, edge_text), is_in) for x, is_in in map(bound, axis.cuts)]
    lows = [f"{'≥' if is_in else '>'} {text}" for text, is_in in ends]
    highs = [f"{'<' if is_in else '≤'} {text}" for text, is_in in ends]
    pairs = zip(["", *lows], [*highs, ""], strict=True)
    ordinary = [", ".join(filter(None, pair)) or "any value" for pair in pairs]
    if schema.kind(j) == BOOLEAN and len(ends) == 1:
        ordinary = ["False", "True"]
    return [
        *ordinary,
        *(value_text(schema, j, code, exact_text) for code in axis.specials),
        MISSING,
    ]


def cell_labels(schema: Schema, table: Lookup) -> list[NDArray[np.object_]]:
    """For each axis, the bin of each of the table's values."""
    cells = table.keys if table.keys.size else np.arange(table.values.size)
    bins = np.unravel_index(cells, [axis.size for axis in table.axes])
    rest = np.array([OTHER] if table.keys.size else [], object)
    return [
        np.append(np.array(bin_labels(schema, axis), object)[axis_bins], rest)
        for axis, axis_bins in zip(table.axes, bins, strict=True)
    ]


def table_frame(schema: Schema, table: Lookup) -> Frame:
    """A row for each cell: its bins, log-odds with a 95% band, and training rows and positives."""
    unknown = np.full((table.values.size, 3), np.nan)
    rows, positives, errors = (unknown if table.stats is None else table.stats).T
    columns = dict(zip(("bin", "second_bin"), cell_labels(schema, table), strict=False))
    values, errors = table.values.astype(np.float64), np.where(rows > 0, errors, np.nan)
    numbers = {"log_odds": values, "low": values - Z_95 * errors, "high": values + Z_95 * errors}
    return pd.DataFrame(columns | numbers | {"rows": rows, "positives": positives})
