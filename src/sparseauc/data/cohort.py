"""The column of a role, as numbers."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError


def role_values(aside: Frame, name: Any, key: str, path: str | Path) -> NDArray | None:
    """The `time`, `group` or `weight` column as numbers."""
    if name is None:
        return None
    column = aside[str(name)]
    if column.isna().any():
        row = column.isna().argmax() + 1
        raise InputError(f"{path}: the `{key}` column {name!r} is empty in data row {row}.")
    if key == "group":
        return np.asarray(column.cat.codes)
    if column.dtype == "category":
        held = "dates or numbers" if key == "time" else "numbers"
        raise InputError(
            f"{path}: the `{key}` column {name!r} must hold {held}; "
            f"it has text such as {column.iloc[0]!r}."
        )
    if key == "weight" and (column < 0).any():
        row = (column < 0).argmax() + 1
        raise InputError(f"{path}: the `weight` column {name!r} is negative in data row {row}.")
    return np.asarray(column)
