"""Columns that name a row, or whom it is about: they give labels away, and new rows lack them."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame
from sparseauc.data.columns import DATE, DURATION, noted_column
from sparseauc.data.frames import Stored, column_at

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|index|row|number|no|nr)\.?$|^id_|^unnamed: 0$"
    r"|^(patient|subject|customer|client|account|member|user|claim|policy|loan)(id)?$)"
    r"|[a-z](I[Dd]|Number|No)$"
)
_LEAST_VALUES = 20
_HEAD_ROWS = 200
_NEARLY_ALL = 0.9
_UNLIKELY = 10  # repeats that chance would have given


class Id(NamedTuple):
    """A column that looks like an id."""

    kind: str  # "row": a value a row; "counter": the same, but for its name; "entity": it repeats
    is_named: bool  # whether its name says so
    agreement: float = 0.0  # of an entity: how far its rows share their label, from 0 to 1
    size: float = 1.0  # its rows, on average

    def cause(self, name: str) -> str:
        """Why the column is suspect."""
        if self.kind == "entity":
            return f"column {name!r} looks like an id: its rows share their label"
        return f"column {name!r} looks like a row id: nearly every row has a value of its own"


def agreement(codes: NDArray, positive: NDArray) -> float:
    """The correlation of the labels of rows that share a code; 0 if chance could explain it."""
    residuals, sizes = positive - positive.mean(), np.bincount(codes)
    products = np.bincount(codes, residuals) ** 2 - np.bincount(codes, residuals**2)
    repeats = sizes > 1
    total = sizes[repeats].sum() * np.mean(residuals**2)
    found = float(np.sum(products[repeats] / (sizes[repeats] - 1)) / total) if total else 0.0
    return found if found * np.sqrt(repeats.sum()) > 2.5 else 0.0


def _as_id(name: str, values: Stored, positive: NDArray | None) -> Id | None:
    is_numeric, is_named = values.dtype.kind in "iuf", bool(_ID_NAME.search(name))
    if values.dtype.kind in "bcmM":
        return None
    if is_numeric:
        head = [x for x in values[:_HEAD_ROWS].tolist() if x is not pd.NA and x == x]
        if (not is_named and len(set(head)) < len(head)) or any(x % 1 for x in head):
            return None
    if isinstance(values, pd.Categorical) and len(values.categories) < _LEAST_VALUES:
        return None
    codes, distinct = pd.factorize(values)
    filled, count = codes >= 0, len(distinct)
    if count < max(_LEAST_VALUES, (n := int(filled.sum())) / 100):
        return None
    if is_numeric and np.any((numbers := np.asarray(distinct, np.float64)) % 1):
        return None
    if (
        not is_numeric
        and pd.api.types.infer_dtype(np.asarray(distinct)) != "string"
        and not is_named
    ):
        return None
    if is_numeric and not is_named:
        is_dense = np.ptp(numbers) < max(2 * n, n**2 / (2 * _UNLIKELY))
        counts_up = count == n and (is_dense or np.all(np.diff(numbers) > 0))
        return Id("counter", False) if counts_up else None
    if count > _NEARLY_ALL * n:
        return Id("row", is_named)
    shared = 0.0 if positive is None else agreement(codes[filled], positive[filled])
    return Id("entity", is_named, shared, n / count) if shared else None


def id_columns(
    frame: Frame, positive: NDArray | None = None, exempt: Collection[int] = ()
) -> dict[int, Id]:
    """The columns that look like ids, by place. Without labels, only those of single rows."""
    names = enumerate(map(str, frame.columns)) if len(frame) >= _LEAST_VALUES else ()
    found = (
        (j, _as_id(name, column_at(frame, j), positive)) for j, name in names if j not in exempt
    )
    return {j: one for j, one in found if one}


def dated_columns(frame: Frame) -> set[int]:
    """The places of the columns that `read_dataset` noted as dates or durations."""
    names = enumerate(map(str, frame.columns))
    return {j for j, name in names if noted_column(frame, name).kind in (DATE, DURATION)}
