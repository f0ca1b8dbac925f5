"""Delimited text as people save it: find the delimiter, the header and the rows of the table."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparseauc.data.text import read_text
from sparseauc.errors import InputError


def read_delimited(path: str | Path, header: bool | None = None) -> Any:
    """A table as a data frame. Columns without a header are named "1", "2" and so on."""
    rows = [line for line in read_text(path).split("\n") if line.strip()]
    if not rows:
        raise InputError(f"{path}: the file has no rows.")
    delimiter = next((d for d in "\t;," if d in rows[0]), None)
    cells = [row.split(delimiter) for row in rows]
    for line, row in enumerate(cells, 1):
        if len(row) != len(cells[0]):
            raise InputError(f"{path}, line {line}: {len(row)} cells, not {len(cells[0])}.")
    if header is None:
        header = not any(re.fullmatch(r"[-+.\deE]*\d", cell.strip()) for cell in cells[0])
    names = cells.pop(0) if header else [str(j + 1) for j in range(len(cells[0]))]
    columns = {}
    for name, column in zip(names, zip(*cells, strict=True), strict=True):
        try:
            columns[name] = np.array(column, float)
        except ValueError:
            columns[name] = np.array(column)
    return pd.DataFrame(columns)
