"""A sheet of an .xlsx workbook, as the cells that a delimited file would give."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

from sparseauc.core.errors import InputError, unknown_name, warn
from sparseauc.core.limits import require_room
from sparseauc.data.cells import Cells
from sparseauc.data.columns import match_name
from sparseauc.data.grid import SAMPLE_ROWS, Grid, Row
from sparseauc.data.numerals import unmistakable

_MEMORY_PER_BYTE = 6  # of unpacked XML
_MEMORY_PER_CELL = 40


def is_workbook(path: str | Path) -> bool:
    """Whether the file is an .xlsx workbook, whatever its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    elif isinstance(value, datetime.timedelta):
        value = value / datetime.timedelta(1)
    return "" if value is None else unmistakable(value)


def _value(cell: Any) -> object:
    """A cell's value. One that is shown as a percentage says so, as it would in a CSV file."""
    if type(cell.value) in (int, float) and "%" in re.sub(r'".*?"|\\.', "", cell.number_format):
        return f"{unmistakable(float(f'{100 * cell.value:.15g}'))}%"
    return cell.value


def _sheet(path: Path, sheet: str | None, results: bool) -> tuple[list[tuple], list[str]]:
    """A sheet's rows, with formulas or their `results`, and the titles of the visible sheets."""
    from openpyxl import load_workbook

    with (
        open(path, "rb") as file,  # given a path, openpyxl trusts its suffix
        warnings.catch_warnings(action="ignore"),  # of styles and other parts that it skips
        closing(load_workbook(file, read_only=True, data_only=results)) as book,
    ):
        titles = [one.title for one in book.worksheets]
        visible = [one.title for one in book.worksheets if one.sheet_state == "visible"]
        title = (visible or titles)[0] if sheet is None else match_name(str(sheet), titles)
        if title is None:
            raise InputError(f"{path}: {unknown_name('sheet', str(sheet), titles)}")
        book[title].reset_dimensions()  # some programs state them wrongly
        return [tuple(map(_value, row)) for row in book[title].iter_rows()], visible


def _formulas(rows: list[tuple]) -> Iterator[tuple[int, int]]:
    for i, row in enumerate(rows):
        yield from (
            (i, j) for j, cell in enumerate(row) if isinstance(cell, str) and cell[:1] == "="
        )


def _values(path: Path, sheet: str | None) -> list[tuple]:
    with zipfile.ZipFile(path) as archive:
        require_room(path, _MEMORY_PER_BYTE * sum(part.file_size for part in archive.infolist()))
    rows, visible = _sheet(path, sheet, results=True)
    if sheet is None and len(visible) > 1:
        warn(f"{path}: read {visible[0]!r}, the first of {len(visible)} sheets. Set `sheet`.")
    if any(None in row for row in rows):
        results = {(i, j): rows[i][j] for i, j in _formulas(_sheet(path, sheet, results=False)[0])}
        if results and all(result is None for result in results.values()):
            raise InputError(
                f"{path}, line {min(results)[0] + 1}: a formula with no saved result. "
                f"Open the workbook in a spreadsheet program and save it."
            )
    return rows


def read_workbook(
    path: Path, sheet: str | None, header: bool | None, label: str | None
) -> Iterator[Cells]:
    """The table on the first visible sheet, or on the one named. A row's line is its number."""
    try:
        values = _values(path, sheet)
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:  # openpyxl lets those of zipfile and of its XML parser through
        raise InputError(f"{path}: truncated or damaged ({error}). Get a new copy.") from error
    filled = [
        (line, cells)
        for line, row in enumerate(values, 1)
        if (cells := {j: text for j, text in enumerate(map(_text, row)) if text.strip()})
    ]
    used = sorted({j for _, cells in filled for j in cells})
    require_room(path, _MEMORY_PER_CELL * len(filled) * len(used))
    rows: list[Row] = [(line, [cells.get(j, "") for j in used]) for line, cells in filled]
    grid = Grid(rows[:SAMPLE_ROWS], path, header, label)
    parts = grid.parts((r for r in rows if r[0] >= grid.first_line), range(len(grid.names)))
    yield from map(grid.cells, chain([next(parts, None)], parts))
    grid.finish()
