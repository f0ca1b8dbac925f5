"""Files as other programs save them give the clean file's numbers, or name what is in doubt."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sparseauc import InputError, SparseAUCClassifier, load, read_dataset
from sparseauc.core.errors import DataWarning
from sparseauc.model.batches import scoring_batches

pytestmark = pytest.mark.filterwarnings("error::sparseauc.DataWarning")


@pytest.fixture
def read(tmp_path):
    def column(cells, **options):
        frame = pd.DataFrame({"x": cells, "label": np.arange(len(cells)) % 2})
        frame.to_csv(tmp_path / "rows.csv", index=False)
        return read_dataset(tmp_path / "rows.csv", **options).X["x"].to_numpy()

    return column


def days(dates):
    return ((pd.DatetimeIndex(dates) - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()


BIRTHS = pd.date_range("1940-01-13", "2004-12-28", 400).normalize()


def test_two_digit_years_take_the_century_of_training(read, tmp_path):
    model = SparseAUCClassifier().fit(pd.DataFrame({"x": BIRTHS}), BIRTHS.year < 1960)
    assert_array_equal(read(BIRTHS.strftime("%d/%m/%y"), like=model), days(BIRTHS))


def test_two_digit_years_at_fit_are_not_in_the_future(read):
    with pytest.warns(DataWarning, match="years of two digits"):
        assert_array_equal(read(BIRTHS.strftime("%d/%m/%y")), days(BIRTHS))


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["21JUL2020:18:16:20", "01JAN2021:00:00:00"], ["2020-07-21 18:16:20", "2021-01-01"]),
        (["Jul-2020", "Jan-2021"], ["2020-07-01", "2021-01-01"]),
    ],
)
def test_dates_of_sas_and_months(read, cells, dates):
    assert_allclose(read(cells), days(dates), rtol=1e-12)


def test_the_gaps_of_sas_and_a_unit_after_every_number(read):
    assert_array_equal(read(["1.5", ".A", "3", ".R", "7"]), [1.5, np.nan, 3, np.nan, 7])
    assert_array_equal(read([f"{at}.5 mo" for at in range(40)]), np.arange(40) + 0.5)


@pytest.mark.parametrize(
    ("encoding", "city"), [("cp1251", "Москва"), ("cp1250", "Łódź"), ("gbk", "北京")]
)
def test_text_that_is_not_unicode_is_refused_until_its_encoding_is_named(tmp_path, encoding, city):
    (path := tmp_path / "rows.csv").write_text(f"city,label\n{city},1\nOslo,0\n", encoding)
    with pytest.raises(InputError, match="line 2.*`encoding`"):
        read_dataset(path)
    assert read_dataset(path, encoding=encoding).X["city"][0] == city


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_folders_are_columns(tmp_path, form):
    for region, year in [("north", 2023), ("south%20east", 2024)]:
        (folder := tmp_path / f"region={region}" / f"year={year}").mkdir(parents=True)
        getattr(pd.DataFrame({"x": [1, 2], "label": [0, 1]}), f"to_{form}")(
            folder / f"0.{form}", index=False
        )
    X = read_dataset(tmp_path).X
    assert X["region"].tolist() == ["north"] * 2 + ["south east"] * 2
    assert X["year"].tolist() == [2023, 2023, 2024, 2024]


def test_percentages_score_alike_from_text_and_from_a_workbook(tmp_path):
    from openpyxl import Workbook

    rng = np.random.default_rng(0)
    rate = rng.uniform(0, 90, 600).round(1)
    rows = pd.DataFrame({"rate": [f"{x}%" for x in rate], "label": rng.random(600) < rate / 100})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    sheet = (book := Workbook()).active
    sheet.append(["rate"])
    for row, x in enumerate(rate, 2):
        sheet.cell(row, 1, x / 100).number_format = "0.0%"
    book.save(tmp_path / "rows.xlsx")
    data = read_dataset(tmp_path / "rows.csv")
    SparseAUCClassifier().fit(data.X, data.y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    (batch,) = scoring_batches(model.model_, tmp_path / "rows.xlsx")
    for same in (read_dataset(tmp_path / "rows.xlsx", like=model).X, batch.X):
        assert_array_equal(model.predict_risk(same), model.predict_risk(data.X))


def test_a_first_row_without_a_clean_number_is_not_taken_for_units(tmp_path):
    rows = "".join(f"{at},{at % 7},{'ok' if at % 3 else 'fraud'}\n" for at in range(40))
    (path := tmp_path / "rows.csv").write_text(f"a,b,label\n,about 3,ok\n{rows}")
    with pytest.warns(DataWarning, match="line 2: column 'b' holds numbers, so 'about 3'"):
        assert len(read_dataset(path).X) == 41
