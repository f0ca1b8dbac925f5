"""Numbers that are followed by a unit, and categories that look like them."""

import pytest

from sparseauc import read_dataset


def written(tmp_path, cells):
    path = tmp_path / "rows.csv"
    rows = [f"{cell},{row % 2}" for row, cell in enumerate(cells)]
    path.write_text("\n".join(["dose,label", *rows]), encoding="utf-8")
    return path


@pytest.mark.parametrize("space", ["", " ", "  ", "\xa0", "\u202f", "\xa0 "])
def test_any_space_may_stand_before_a_unit(tmp_path, space):
    doses = [row + 0.5 for row in range(30)]
    data = read_dataset(written(tmp_path, [f"{dose}{space}mg" for dose in doses]))
    assert data.X["dose"].tolist() == doses


def test_a_category_keeps_the_units_of_its_levels(tmp_path):
    cells = ["placebo", "other", "2.5 mg", "placebo", "5 mg"] * 6
    data = read_dataset(path := written(tmp_path, cells))
    assert data.X["dose"].tolist() == cells
    assert read_dataset(path, like=data).X["dose"].tolist() == cells
