"""A table as a file holds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import match_name

Kind = Literal["number", "text"]


@dataclass(frozen=True)
class Cells:
    """Arrow columns by name, with the place of each row in the file."""

    path: str | Path
    columns: Mapping[str, ArrowArray]
    lines: NDArray[np.int64]
    is_text: bool = True  # False for Parquet, whose columns have their types already

    def place(self, row: int) -> str:
        """The start of a message about a row."""
        return f"{self.path}, {'line' if self.is_text else 'row'} {self.lines[row]}"

    def find(self, name: str | int, role: str) -> str:
        """The column that a user means by `name`. -1 is the last one."""
        found = match_name(str(name), self.columns)
        if found is None and name == -1:
            return list(self.columns)[-1]
        if found is None:
            message = unknown_name(f"{role} column", str(name), self.columns)
            raise InputError(f"{self.path}: {message[:600]}{'...' * (len(message) > 600)}")
        return found

    def refuse(self, name: str, wrong: Any, cause: str) -> None:
        """Raise an error about the first cell of a column that is marked `wrong`, if any is."""
        if (wrong := np.asarray(wrong)).any():
            row = int(wrong.argmax())
            value = self.columns[name][row].as_py()
            shown = "" if value is None else str(value)[:60]
            raise InputError(f"{self.place(row)}, column {name!r}: {shown!r} {cause}.")
