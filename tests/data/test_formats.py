"""Dates, encodings, workbooks, other formats, and the limits of memory."""

import datetime
import gzip
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from test_reading import CLEAN, assert_clean, save, with_dates  # noqa: F401

from sparseauc import DataWarning, InputError, read_dataset
from sparseauc.data import delimited
from sparseauc.data.cells import joined
from sparseauc.data.numerals import Vocabulary

# ruff: noqa: F811
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "dates",
    [
        ("31.01.24", "01.02.24", "13.02.24", "02.03.24"),
        ("31-01-24", "01-02-24", "13-02-24", "02-03-24"),
        ("1/31/2024", "2/1/2024 0:00", "2/13/2024 12:00:00 am", "3/2/2024"),
        ("2024-01-31T01:00+01:00", "2024/2/1", "13FEB2024", "Sat March 2nd 2024"),
    ],
)
def test_dates_as_people_write_them(save, dates):
    assert_clean(read_dataset(save(with_dates(*dates))))


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    moment=st.datetimes(datetime.datetime(1000, 1, 1)),
    form=st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S.%fZ", "%d/%m/%Y %I:%M:%S.%f %p", "%b %d, %Y %H:%M:%S,%f"]
    ),
)
def test_a_moment_is_read_as_python_wrote_it(moment, form):
    words, _ = Vocabulary.of([pa.array([moment.strftime(form)], "large_string")])
    days = (moment - datetime.datetime(1970, 1, 1)) / datetime.timedelta(1)
    assert words.dates.day_first[0] == pytest.approx(days, rel=1e-15)


def test_the_last_moment_of_9999_is_a_date_and_a_sort_code_is_none(save):
    text = "end,code,y\n9999-12-31 23:59:59.9999999,20-45-77,0\n2024-01-31,40-47-84,1\n"
    X = read_dataset(save(text)).X
    assert X["end"].tolist() == pytest.approx([2932897, 19753]) and X["code"].dtype == "category"


def test_serial_dates_stay_numbers_aloud(save):
    with pytest.warns(DataWarning, match="'day' may hold a spreadsheet's dates") as caught:
        X = read_dataset(save("day,salary,y\n45322,45322,0\n45335,45335,1\n")).X
    assert len(caught) == 1 and X["day"].tolist() == [45322, 45335]


def test_a_short_year_that_may_lead_is_refused(save):
    text = "day,y\n" + "".join(f"24-02-{day},{day % 2}\n" for day in range(10, 28))
    with pytest.raises(InputError, match="line 2, column 'day'.*may start with the year"):
        read_dataset(save(text))


@pytest.mark.parametrize(
    ("encoding", "city"), [("cp1251", "Москва"), ("shift_jis", "大阪"), ("gbk", "北京")]
)
def test_other_encodings_are_refused_until_they_are_named(save, encoding, city):
    path = save(f"city,x,y\n{city},1,0\n{city},2,1\n".encode(encoding))
    with pytest.raises(InputError, match="line 2: not valid utf-8. Set `encoding`"):
        read_dataset(path)
    assert read_dataset(path, encoding=encoding).X["city"][0] == city
    with pytest.raises(InputError, match="line 2: not valid utf-8"):
        read_dataset(path, encoding="utf-8")
    with pytest.raises(InputError, match="unknown `encoding`"):
        read_dataset(path, encoding="russian")


def test_any_unicode_is_read_and_a_suffix_is_not_trusted(save):
    for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        assert_clean(read_dataset(save(CLEAN.encode(encoding))))
    assert_clean(read_dataset(save(CLEAN, "plain.gz")))
    assert_clean(read_dataset(save(gzip.compress(CLEAN.encode()), "packed.xz")))


def test_workbooks_give_the_first_sheet_or_the_one_named(save, tmp_path):
    frame, path = pd.read_csv(save(CLEAN), parse_dates=["day"]), tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        frame.to_excel(book, sheet_name="Claims", index=False, startrow=2, startcol=1)
        frame.assign(age=[1, 2, "old", 4]).to_excel(book, sheet_name="Draft", index=False)
    with pytest.warns(DataWarning, match="read 'Claims', the first of 2 sheets"):
        assert_clean(read_dataset(path))
    assert_clean(read_dataset(save(path.read_bytes()), sheet="claims"))
    with pytest.warns(DataWarning, match="line 4: column 'age' holds numbers, so 'old'"):
        read_dataset(path, sheet="Draft")
    with pytest.raises(InputError, match="Did you mean 'Draft'"):
        read_dataset(path, sheet="Draf")
    with pytest.raises(InputError, match="truncated or damaged"):
        read_dataset(save(path.read_bytes()[:-100]))


def test_a_workbooks_numbers_are_never_thousands_and_its_formulas_need_results(tmp_path):
    book, path = Workbook(), tmp_path / "book.xlsx"
    for row in (["x", "y"], [1.234, 0], [2, 1]):
        book.active.append(row)
    book.save(path)
    assert read_dataset(path, decimal=",").X["x"].tolist() == [1.234, 2]
    book.active["A3"] = "=A2*2"
    book.save(path)
    with pytest.raises(InputError, match="line 3: a formula with no saved result"):
        read_dataset(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("% Iris\n\n@RELATION iris\n@attribute x numeric\n@data\n1\n", "an ARFF file"),
        (
            CLEAN.replace("Oslo", "o" * 140_000),
            "line 3: a cell is longer than the limit of 131,072",
        ),
        (b"\xd0\xcf\x11\xe0" + bytes(40), "an .xls or locked workbook"),
    ],
    ids=["arff", "long cell", "xls"],
)
def test_the_real_cause_is_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read_dataset(save(content))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["1", "", " ", "a", "x", '"b,c"', ' "d"', '"e""', '""', "é", "Total"]),
            min_size=2,
            max_size=2,
        ).map(",".join)
        | st.sampled_from(["", "x,y", "1", "1,2,", '"f\ng",1']),
        max_size=4,
    )
)
def test_arrow_splits_as_the_csv_module_does(rows):
    def outcome():
        try:
            text = "\n".join(["sep=,\nx,y\n1,2\n3,4", *rows]).removesuffix("\n")
            file = delimited.Delimited([(1, text)], "f", True, None)
            cells = joined(list(map(file.grid.cells, file.parts())), "f")
        except (InputError, DataWarning) as error:
            return str(error)
        return cells.lines.tolist(), [column.to_pylist() for column in cells.columns.values()]

    quick = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited.Delimited, "_split_plainly", lambda *_: None)
        assert quick == outcome()


def test_short_cells_count_toward_the_memory_limit(save, monkeypatch):
    monkeypatch.setattr("sparseauc.core.limits.usable_memory_mb", lambda: 70)
    with pytest.raises(
        InputError, match="would need 0.13 GB of memory, and the limit here is 0.07"
    ):
        read_dataset(save("0,1,0,1\n" * 1_000_000))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore the limit")
@pytest.mark.parametrize("work", ["read_dataset(path)", "np.ones(10**9)"])
def test_ulimit_gives_the_refusal_and_no_memory_error(save, work):
    """A process for each, since a reader's threads change the room that is left."""
    path = str(save("0,1,0,1\n" * 2_000_000))
    code = f"""
import numpy as np, psutil, resource
from sparseauc import InputError, read_dataset
from sparseauc.core.limits import within_memory
path = {path!r}
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 140_000_000, -1))
try:
    within_memory("It", "")(lambda: {work})()
except InputError as error:
    print(error)
"""
    (line,) = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert "would need" in line and "limit here is 0.1 GB" in line
