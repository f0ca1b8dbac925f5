"""Values and bins in the words that a user would write."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame
from sparseauc.data.columns import BOOLEAN, CATEGORY, DATE, DURATION
from sparseauc.model.measures import Z_95
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup

GAP, OTHER = "(gap)", "(other)"


def number_text(value: float) -> str:
    """Four significant digits, or all those before the point."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"


def exact_text(value: float) -> str:
    """The shortest digits that give the same number, without a needless point."""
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


def value_text(
    schema: Schema, j: int, value: float, digits: Callable[[float], str] = number_text
) -> str:
    """A value of column j, whose numbers are written by `digits`."""
    kind = schema.kind(j)
    if np.isnan(value):
        return GAP
    if kind == CATEGORY:
        return schema.levels[str(j)][int(value)] if value >= 0 else OTHER
    if kind == BOOLEAN and value in (0, 1):
        return str(bool(value))
    if kind == DATE:
        return str(np.datetime64(round(value * 86400), "s")).removesuffix("T00:00:00")
    return digits(value) + " days" * (kind == DURATION)


def bin_labels(schema: Schema, axis: Axis) -> list[str]:
    """A name for each bin, such as "> 30, ≤ 60"."""
    j = axis.column
    cuts = [value_text(schema, j, cut, edge_text) for cut in axis.cuts]
    if axis.is_category:
        return [*cuts, OTHER, GAP]
    if schema.kind(j) == BOOLEAN and len(cuts) == 1:
        ordinary = ["False", "True"]
    else:
        ends = zip([None, *cuts], [*cuts, None], strict=True)
        ordinary = [
            ", ".join([f"> {low}"] * bool(low) + [f"≤ {high}"] * bool(high)) or "any value"
            for low, high in ends
        ]
    return [*ordinary, *(value_text(schema, j, code, exact_text) for code in axis.specials), GAP]


def cell_labels(schema: Schema, table: Lookup) -> list[NDArray[np.object_]]:
    """For each axis, the bin of each of the table's values."""
    cells = table.keys if table.keys.size else np.arange(table.values.size)
    bins = np.unravel_index(cells, [axis.size for axis in table.axes])
    rest = np.array([OTHER] * bool(table.keys.size), object)
    return [
        np.append(np.array(bin_labels(schema, axis), object)[own], rest)
        for axis, own in zip(table.axes, bins, strict=True)
    ]


def table_frame(schema: Schema, table: Lookup) -> Frame:
    """A row for each cell: its bins, log-odds with a 95% band, and training rows and positives."""
    unknown = np.full((table.values.size, 3), np.nan)
    rows, positives, errors = (unknown if table.stats is None else table.stats).T
    columns = dict(zip(("bin", "second_bin"), cell_labels(schema, table), strict=False))
    values = table.values.astype(np.float64)
    numbers = {"log_odds": values, "low": values - Z_95 * errors, "high": values + Z_95 * errors}
    return pd.DataFrame(columns | numbers | {"rows": rows, "positives": positives})
