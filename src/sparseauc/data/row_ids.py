"""The one test of whether a column names rows. In a sorted file, it gives the label away."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.data.frames import column_at

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|index|row|number|no|nr)\.?$|^unnamed: 0$)|[a-z](I[Dd]|Number|No)$"
)
_LEAST_ROWS = 20
_HEAD_ROWS = 200
_NEARLY_ALL = 0.9
_UNLIKELY = 10  # repeats that chance would have given


def _names_rows(name: str, values: pd.api.extensions.ExtensionArray) -> bool:
    n, is_numeric = len(values), values.dtype.kind in "iuf"
    if values.dtype.kind in "bcmM":
        return False
    if isinstance(values, pd.Categorical) and values.categories.size <= _NEARLY_ALL * n:
        return False
    head = np.asarray(values[:_HEAD_ROWS])
    if is_numeric and head.dtype.kind == "f" and (head != np.rint(head)).any():  # NaN too
        return False
    if len(set(head.tolist())) < head.size / 2:
        return False
    if (distinct := len(pd.unique(values))) <= _NEARLY_ALL * n:
        return False
    if not is_numeric:
        return pd.api.types.infer_dtype(head) == "string"
    numbers = pd.array(values).to_numpy(np.float64, na_value=np.nan)
    if np.any(numbers != np.rint(numbers)):
        return False
    if _ID_NAME.search(name):
        return True
    is_dense = np.ptp(numbers) < max(2 * n, n**2 / (2 * _UNLIKELY))
    return distinct == n and bool(is_dense or np.all(np.diff(numbers) > 0))


def row_id_columns(frame: Frame, exempt: Collection[int] = ()) -> list[str]:
    """The names of the columns that look like row ids, but for those at the places `exempt`."""
    if len(frame) < _LEAST_ROWS:
        return []
    names = enumerate(map(str, frame.columns))
    return [n for j, n in names if j not in exempt and _names_rows(n, column_at(frame, j))]
