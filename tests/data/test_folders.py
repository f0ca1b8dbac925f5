"""A folder or a pattern is read whole, or refused by the name of the file at fault."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparseauc import DataWarning, InputError, SparseAUCClassifier, predictions, read_dataset
from sparseauc.deploy.writing import write_predictions


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*names):
    """Give each file ten rows of its own."""
    for at, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        rows = pd.DataFrame({"a": at + np.arange(10)[::-1] % 7 / 8, "label": np.arange(10) % 2})
        (rows.to_parquet if name.endswith(".parquet") else rows.to_csv)(name, index=False)


def n_rows(path):
    return len(read_dataset(path).X)


def test_text_is_read_whatever_its_suffix_and_empty_files_add_no_rows():
    write("in/b.csv", "in/c.dat", "in/d.CSV.gz", "in/sub/000000_0")
    for name, text in {
        "a.csv": "a,label\n",
        "e.csv": "",
        "README.txt": "Notes",
        "_SUCCESS": "",
    }.items():
        Path("in", name).write_text(text)
    assert n_rows("in") == 40
    assert read_dataset("in/[bc]*").y.sum() == 10
    with pytest.raises(InputError, match="no rows|any rows"):
        read_dataset("in/[ae].csv")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["jan.parquet", "feb.csv"], r"differ in format.*jan\.parquet.*feb\.csv"),
        (["jan.csv", "jan.csv.gz"], r"jan\.csv and in/jan\.csv\.gz .* twice"),
        (["jan.csv", "feb.csv.bak"], r"feb\.csv\.bak: looks like a backup"),
        (["a.parquet", "_delta_log/0.json"], "in: .* Delta format.* Export"),
        (["t/data/a.parquet", "t/metadata/v1.metadata.json"], "t: .* Iceberg format"),
    ],
)
@pytest.mark.parametrize("path", ["in", "in/**/*"])
def test_refusals_name_the_files(files, message, path):
    write(*(f"in/{name}" for name in files))
    with pytest.raises(InputError, match=message):
        read_dataset(path)


def test_a_partition_of_a_delta_table_is_refused_but_a_named_file_is_read():
    write("t/day=1/a.parquet", "t/_delta_log/0.json")
    for path in ("t/day=1", "t/*/*.parquet"):
        with pytest.raises(InputError, match="Delta"):
            read_dataset(path)
    assert n_rows("t/day=1/a.parquet") == 10


def test_files_that_cannot_be_read_are_named():
    write("in/a.parquet")
    for name, text, cause in (("b.jsonl", '{"a": 1}', "JSON"), ("b.parquet", "", "truncated")):
        Path("in", name).write_text(text)
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            read_dataset("in")
        Path("in", name).unlink()


def test_links_are_followed_once():
    write("in/year=2023/a.parquet", "archive/a.parquet")
    Path("in/year=2022").symlink_to("../archive")
    assert read_dataset("in").X["year"].tolist() == [2022] * 10 + [2023] * 10
    for target, cause in (("year=2023", "twice"), ("gone", "not there"), (".", "holds it")):
        Path("in/latest").symlink_to(target)
        with pytest.raises(InputError, match=f"in/latest.*{cause}"):
            read_dataset("in")
        Path("in/latest").unlink()


def test_sparks_leftovers_are_skipped_and_its_folders_are_read():
    write("in/a.parquet", "in/_temporary/0/a.parquet", "in/b.parquet/part-0.parquet")
    assert n_rows("in") == n_rows("in/**/*.parquet") == n_rows("in/*.parquet") == 20
    write("in/_old/a.parquet")
    with pytest.warns(DataWarning, match=r"skipped in/_old/a\.parquet"):
        assert n_rows("in") == 20


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_our_own_output_is_no_data(suffix):
    write("in/jan.csv", "in/feb.csv")
    data = read_dataset("in")
    model = SparseAUCClassifier(kernel="linear").fit(data.X, data.y)
    model.save("in/a.parquet")
    write_predictions(predictions(model, "in", keep=["a", "label"]), f"in/scores{suffix}")
    with pytest.warns(DataWarning, match=f"skipped the scores in in/scores{suffix}"):
        assert n_rows("in") == 20


def test_only_folders_below_the_path_give_a_column_unless_a_model_needs_it():
    write("run=7/site=a/t.parquet", "run=7/site=b/t.parquet")
    assert read_dataset("run=7/site=a/t.parquet").feature_names == ["a"]
    for path in ("run=7", "run=7/*/*.parquet"):
        assert (train := read_dataset(path)).feature_names == ["a", "site"]
    assert set(read_dataset("run=7/site=b/t.parquet", like=train).X["site"]) == {"b"}


def test_an_address_points_to_dask():
    with pytest.raises(InputError, match=r"s3://bucket/\*\.parquet: only local files.*Dask"):
        read_dataset("s3://bucket/*.parquet")


def test_sparks_and_oracles_timestamps():
    moments = [datetime(9999, 12, 31), datetime(2020, 7, 21, 18, 16, 20)]
    days = [(moment - datetime(1970, 1, 1)).total_seconds() / 86400 for moment in moments]
    table = pa.table({"until": moments, "label": [0, 1]})
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_dataset("t.parquet").X["until"].tolist() == pytest.approx(days, abs=1e-6)
    Path("t.csv").write_text(
        "until,label\n21-JUL-20 06.16.20.000000 PM,0\n21-JUL-20 08.16.20.000000000 PM +02:00,1\n"
    )
    assert read_dataset("t.csv").X["until"].tolist() == pytest.approx([days[1]] * 2, abs=1e-6)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (
            "x,label\n01/02/2024,0\n13/02/2024,1\n",
            "x,label\n02/14/2024,0\n02/15/2024,1\n",
            r"b\.csv, line 2, .*'02/14/2024' has the month first, but '13/02/2024' \(a\.csv",
        ),
        (
            "x,label\n0.5,0\n2,1\n",
            "x;label\n1,5;0\n2,5;1\n",
            r"b\.csv, line 2, .*'1,5' has the decimal mark ',', but '0\.5' \(a\.csv, line 2",
        ),
        ("x,label\n1,0\n2,1\n", "3,0\n4,1\n", r"b\.csv: has no header, but a\.csv has one"),
        ("3,0\n4,1\n", "x,label\n1,0\n2,1\n", r"a\.csv: has no header, but b\.csv has one"),
        ("x,label\n1,0\n2,1\n", "z,label\n3,0\n4,1\n", r"b\.csv: lacks the column 'x', which a\."),
    ],
)
def test_files_that_disagree_are_both_named(first, second, message):
    Path("a.csv").write_text(first)
    Path("b.csv").write_text(second)
    with pytest.raises(InputError, match=f"^{message}"):
        read_dataset("*.csv")
