"""The values of a time, a group or a weight, checked, from a file's column or from Python."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import CategoriesWarning, InputError, silenced
from sparseauc.data.columns import CATEGORY
from sparseauc.data.frames import column_numbers, infer_column
from sparseauc.data.identity import group_codes


@dataclass(frozen=True)
class RoleColumn:
    """A value for each row.

    Attributes
    ----------
    values : Series
    title : str
        What an error calls the column, such as "a.csv: the `time` column 'day'".
    place : callable
        What an error calls a row, given its number.
    """

    values: pd.Series
    title: str
    place: Callable[[int], str]

    def _refuse(self, faulty: NDArray[np.bool_], fault: str) -> None:
        if faulty.any():
            raise InputError(f"{self.title} {fault} {self.place(int(faulty.argmax()))}.")

    def _numbers(self, wanted: str) -> NDArray[np.float64]:
        self._refuse(self.values.isna().to_numpy(), "is empty")
        values = self.values
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.astype(values.dtype.categories.dtype)
        frame = values.to_frame("values")
        with silenced(CategoriesWarning):
            column = infer_column(values.array, "values", frame.index)
        if column.kind == CATEGORY:
            example = self.values.iloc[0]
            raise InputError(f"{self.title} must hold {wanted}; it has text such as {example!r}.")
        numbers = column_numbers(values.array, "values", frame, column)
        self._refuse(~np.isfinite(numbers), f"does not hold {wanted}")
        return numbers

    def groups(self) -> NDArray[np.intp]:
        """A number for each distinct value."""
        self._refuse(self.values.isna().to_numpy(), "is empty")
        return group_codes(self.values)

    def times(self) -> NDArray[np.float64]:
        """Numbers that rise with time: from dates, numbers, periods or an ordered category."""
        dtype = self.values.dtype
        if isinstance(dtype, pd.PeriodDtype) or getattr(dtype, "ordered", False):
            self._refuse(self.values.isna().to_numpy(), "is empty")
            return pd.factorize(self.values, sort=True)[0].astype(np.float64)
        return self._numbers("dates or numbers")

    def weights(self) -> NDArray[np.float64]:
        """Numbers of which none is negative."""
        weights = self._numbers("numbers")
        self._refuse(weights < 0, "is negative")
        return weights


def file_role(
    frame: Frame, name: str, role: str, path: str | Path, counted: str = "data"
) -> RoleColumn:
    """The column of a file that has a `role`. Errors number its `counted` rows from 1."""
    title = f"{path}: the `{role}` column {name!r}"
    return RoleColumn(frame[str(name)], title, lambda at: f"in {counted} row {at + 1}")


def repeated_ids(ids: pd.Series) -> NDArray[np.intp] | None:
    """The groups that a column of ids gives, if any id has several rows."""
    return group_codes(ids) if ids.dropna().duplicated().any() else None
