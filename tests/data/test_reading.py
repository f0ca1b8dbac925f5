"""Files as people save them give the clean file's result, or name the line and the cause."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from sparseauc import InputError, read_dataset
from sparseauc.core.errors import DataWarning
from sparseauc.data import delimited, grid, libsvm, sources

CLEAN = """\
day,age,income,city,smoker,outcome
2024-01-31,56,1510.5,Zürich,false,ok
2024-02-01,44,-2.25,Oslo,true,fraud
2024-02-13,,1234567.125,New York,false,ok
2024-03-02,80,0.5,,true,ok
"""
EXPECTED = {
    "day": [19753, 19754, 19766, 19784],
    "age": [56, 44, np.nan, 80],
    "income": [1510.5, -2.25, 1234567.125, 0.5],
    "smoker": [0, 1, 0, 1],
}
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def with_dates(*dates):
    rows = [date + row[10:] for date, row in zip(dates, BODY.splitlines(), strict=True)]
    return "\n".join([HEADER, *rows])


@pytest.fixture
def save(tmp_path):
    def write(content, name="data.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def assert_clean(dataset):
    assert dataset.feature_names == ["day", "age", "income", "city", "smoker"]
    for name, values in EXPECTED.items():
        np.testing.assert_array_equal(dataset.X[name], values)
    assert dataset.X["city"].tolist()[:3] == ["Zürich", "Oslo", "New York"]
    assert dataset.X["city"].isna().tolist() == [False, False, False, True]
    assert dataset.y.tolist() == [0, 1, 0, 0]
    assert (dataset.label, dataset.positive) == ("outcome", "fraud")


SPELLINGS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accent": CLEAN.replace("ü", "u\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n\n  \n,,,,,\n"),
    "pipes": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "decimal comma": GERMAN,
    "declared delimiter": "sep=;\n" + GERMAN,
    "thousands points": GERMAN.replace("1510,", "1.510,").replace("1234567", "1.234.567"),
    "thousands gaps": GERMAN.replace("1234567", "1\u00a0234\u00a0567"),
    "thousands commas": CLEAN.replace("1510.5", '"$1,510.50"'),
    "accountant's minus": CLEAN.replace("-2.25", "(2.25)"),
    "typographic minus": CLEAN.replace("-2.25", "−2.25"),
    "missing marks": CLEAN.replace("13,,", "13,#DIV/0!,").replace("0.5,,", "0.5,?,"),
    "label's case": CLEAN.replace("false,ok", "FALSE,OK.", 1),
    "code fence": f"```csv\n{CLEAN}```\n",
    "joined files": CLEAN.replace("2024-02-13", HEADER + "\n2024-02-13"),
    "day first": with_dates("31/01/2024", "01/02/2024", "13/02/2024", "02/03/2024"),
    "month first": with_dates(*(f"{d}/24 12:00 AM" for d in ("1/31", "2/1", "2/13", "3/2"))),
    "month's name": with_dates("31 Jan 2024", "1 Feb 2024", "13 Feb 2024", "2 Mar 2024"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_give_the_clean_result(save, name):
    assert_clean(read_dataset(save(SPELLINGS[name])))


@pytest.mark.parametrize("label", [None, "outcome"])
@pytest.mark.parametrize(
    "content",
    [
        "Claims, 2024\n\n" + CLEAN,
        "Claims,,,,,\nRows,4,,,,\n" + CLEAN,
        "# exported by hand\n" + GERMAN,
        ",Patient,,,,Result\n" + CLEAN,
        f"{HEADER}\n,years,EUR,,,\n{BODY}",
        f"{HEADER}\n,-,-,,,\n{BODY}",
        CLEAN + "Total,180,1236075.875,,,\n",
    ],
)
def test_rows_around_the_table_are_skipped_aloud(save, content, label):
    with pytest.warns(DataWarning, match="skipped"):
        assert_clean(read_dataset(save(content), label))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (CLEAN[:-12], "line 5: the table has 6 columns, but this row has 3"),
        (CLEAN.replace("-2.25", "-2,25"), "line 3: .* has 7"),
        (CLEAN.replace("Oslo", '"Oslo'), "line 3: a quote is not closed"),
        (CLEAN.replace("Zürich", '"Zü\nrich"').replace("80", "inf"), "line 6, column 'age'"),
        (GERMAN.replace("-2,25", "-2.25"), "line 3, column 'income'.* decimal mark"),
        (CLEAN.replace("02-13", "02-30"), "line 4, column 'day'.* not a date"),
        ("x,label\n1,\n2,NA\n", "no row has a label in column 'label'"),
        (CLEAN.replace("true,ok", "true,unsure"), "3 values.*Set `positive`"),
        (CLEAN.replace("age", "city"), "line 1: 2 columns are named 'city'"),
        (CLEAN.replace("Oslo", "Oslo\0"), "line 3: a NUL byte"),
        ("a,b,c\n1,2,3\n4,5,6\n", "set `label`"),
        ('{"label": 1, "x": 2}\n', "JSON"),
        (gzip.compress(CLEAN.encode())[:-20], "truncated"),
        (lzma.compress(CLEAN.encode())[:-20], "truncated"),
        (bz2.compress(CLEAN.encode())[:-20], "truncated"),
        (b"PAR1\x15" + bytes(40), "truncated"),
        ("1 2:1 2:4\n", "line 1: '2:4' repeats an index"),
        ("1 3000000000:1\n", "line 1: .* limit of 100,000,000"),
        ("1 1:1\n\n# note\n-1 1:2 3:\n", "line 4: '3:' is not index:value"),
        ("1 1:1\n-1 1:nan\n", "line 2: '1:nan'"),
        ("1 1:1\n-1 1:1e99\n", "line 2: .* overflows"),
        ("1 1:1\n-1 -2:1\n", "line 2: '-2:1'"),
    ],
)
def test_refusals_name_file_line_and_cause(save, content, message):
    with pytest.raises(InputError, match="data.txt.*" + message):
        read_dataset(save(content))


def test_absent_file_and_misspelt_names(save, tmp_path):
    with pytest.raises(InputError, match="none.csv: cannot read"):
        read_dataset(tmp_path / "none.csv")
    with pytest.raises(InputError, match="Did you mean 'outcome'"):
        read_dataset(save(CLEAN), label="outcom")
    with pytest.raises(InputError, match="no row has the label 'frod'.*'fraud'"):
        read_dataset(save(CLEAN), positive="frod")


def test_zip_archive_of_one_file(tmp_path):
    path = tmp_path / "data.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("__MACOSX/._a.csv", "")
    assert_clean(read_dataset(path))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(InputError, match="holds 2 files"):
        read_dataset(path)


def test_parquet_gives_the_same_dataset(save, tmp_path):
    frame = pd.read_csv(save(CLEAN), parse_dates=["day"]).set_axis([7, 3, 9, 4])
    path = tmp_path / "data.parquet"
    frame.astype({"outcome": "category"}).to_parquet(path)
    assert_clean(read_dataset(path))
    assert_clean(read_dataset(save(gzip.compress(path.read_bytes()))))
    frame.assign(tags=[[1]] * 4).to_parquet(path)
    with pytest.raises(InputError, match="'tags' has type list"):
        read_dataset(path)
    assert_clean(read_dataset(path, drop="tags"))


def test_an_empty_parquet_column_is_missing_values(save, tmp_path):
    train, path = read_dataset(save(CLEAN)), tmp_path / "new.parquet"
    pd.read_csv(save(CLEAN)).assign(age=None, city=None).to_parquet(path)
    for new in (read_dataset(path), read_dataset(path, like=train)):
        assert new.X[["age", "city"]].isna().all(axis=None)
    assert new.X["age"].dtype == np.float64


def test_spreadsheet_export(save):
    dataset = read_dataset(save("\ufefflabel;x1\n1;0,5\n0;\n"))
    np.testing.assert_array_equal(dataset.X["x1"], [0.5, np.nan])
    assert dataset.y.tolist() == [1, 0]


def test_ambiguous_cells_need_an_option(save):
    path = save("label;x\n1;1,234\n0;2,500\n")
    with pytest.raises(InputError, match="line 2, column 'x'.*Set `decimal`"):
        read_dataset(path)
    assert read_dataset(path, decimal=",").X["x"].tolist() == [1.234, 2.5]
    assert read_dataset(path, decimal=".").X["x"].tolist() == [1234, 2500]
    path = save("label,day\n1,01/02/1970\n0,01/01/1970\n")
    with pytest.raises(InputError, match="line 2, column 'day'.*Set `dayfirst`"):
        read_dataset(path)
    assert read_dataset(path, dayfirst=True).X["day"].tolist() == [31, 0]
    assert read_dataset(path, dayfirst=False).X["day"].tolist() == [1, 0]


def test_another_column_settles_the_decimal_mark(save):
    dataset = read_dataset(save("label;count;share\n1;1.234;0,5\n0;12;0,25\n"))
    assert dataset.X["count"].tolist() == [1234, 12]


@pytest.mark.parametrize(
    ("negative", "positive", "reported"),
    [
        ("0", "1", "1"),
        ("1", "2", "2"),
        ("-1", "+1.0", "1"),
        ("ok", "fraud", "fraud"),
        ("none", "severe", "severe"),
        ("False", "True", "true"),
    ],
)
@pytest.mark.parametrize("form", ["label,x\n{0},1\n{1},2\n{0},3\n", "{0} 1:1\n{1} 1:2\n{0} 1:3\n"])
def test_any_two_labels_give_the_same_y(save, form, negative, positive, reported):
    path = save(form.format(negative, positive))
    dataset = read_dataset(path)
    assert (dataset.y.tolist(), dataset.positive) == ([0, 1, 0], reported)
    assert read_dataset(path, positive=negative).y.tolist() == [1, 0, 1]


def test_yes_is_positive_even_if_common_and_classes_can_be_pooled(save):
    assert read_dataset(save("y,x\nYes,1\nYes,2\nNo,3\n")).y.tolist() == [1, 1, 0]
    assert read_dataset(save("y,x\n1,1\n2,2\n3,3\n"), positive=[1, 3.0]).y.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("T,2,8\nI,5,12\nD,4,11\n", ["1", "2", "3"]),
        ('a "b c" d\n  1   2\t3\n 4 5 6\n7 8 9\n', ["a", "b c", "d"]),
        ("0,1,label\n5,3,1\n7,2,0\n4,4,1\n", ["0", "1", "label"]),
        ("2019,2020,end\n5,3,a\n7,2,b\n4,4,a\n", ["2019", "2020", "end"]),
        ("x y\n1 0.5 a\n2 0.1 b\n3 0.7 a\n", ["1", "x", "y"]),
        ("colour,size\nred,S\nblue,M\nred,M\n", ["colour", "size"]),
        ("red,S\nblue,M\nred,M\n", ["1", "2"]),
        ("?,?,1\n2,3,0\n4,5,1\n", ["1", "2", "3"]),
    ],
)
def test_headers_are_told_from_data(save, content, names):
    frame = delimited.read_delimited(save(content))
    assert (list(frame.columns), len(frame)) == (names, 3)


def test_header_option_and_label_by_position(save):
    path = save("10,20,30\n1,2,0\n3,4,1\n")
    assert read_dataset(path, -1, header=True).feature_names == ["10", "20"]
    assert read_dataset(path, 3, positive=1).y.tolist() == [0, 0, 1]


def test_scoring_file_is_aligned_by_name(save):
    train = read_dataset(save("age,dose,zip,label\n30,1.5,01,1\n40,2.5,A2,0\n"))
    later = read_dataset(save("zip,Dose,note,age\n01,3.5,x,50\n"), like=train)
    assert later.X.to_dict("list") == {"age": [50], "dose": [3.5], "zip": ["01"]}
    assert later.y is None
    with pytest.raises(InputError, match="the file lacks column 'dose', which the training"):
        read_dataset(save("age,zip\n50,01\n"), like=train)
    with pytest.raises(InputError, match="line 2, column 'age': 'old' is not a number"):
        read_dataset(save("age,dose,zip\nold,1,01\n"), like=train)


def test_scoring_file_keeps_the_positive_class(save):
    train = read_dataset(save(CLEAN))
    mostly_fraud = CLEAN.replace("false,ok", "false,fraud")
    assert read_dataset(save(mostly_fraud), like=train).y.tolist() == [1, 1, 1, 0]


def test_set_aside_ids_keep_their_digits(save):
    path = save("id,x,label\n007,1,1\n12345678901234567891,2,0\n")
    dataset = read_dataset(path, row_id="id")
    assert dataset.aside["id"].tolist() == ["007", "12345678901234567891"]
    assert dataset.feature_names == ["x"]


def test_libsvm_scoring_file_is_padded_and_cut(save):
    train = read_dataset(save("1 1:1 5:2\n-1 2:1\n"))
    assert train.feature_names == ["1", "2", "3", "4", "5"]
    assert read_dataset(save("1 1:1\n"), like=train).X.toarray().tolist() == [[1, 0, 0, 0, 0]]
    with pytest.warns(DataWarning, match="ignored 2 values .* 1 to 5"):
        wider = read_dataset(save("0:9 2:1 9:3\n"), like=train)
    assert (wider.X.toarray().tolist(), wider.y) == ([[0, 1, 0, 0, 0]], None)
    with pytest.raises(InputError, match="line 2: index 9 lies beyond the 5"):
        libsvm.read_libsvm(save("1 1:1\n1 9:1\n"), n_features=5)


def test_libsvm_index_means_one_column_in_both_files(save):
    train = read_dataset(save("1 0:1 2:1\n-1 1:1\n"))
    assert train.X.toarray().tolist() == [[1, 0, 1], [0, 1, 0]]
    assert read_dataset(save("1 2:1\n"), like=train).X.toarray().tolist() == [[0, 0, 1]]


def test_libsvm_rows_are_sorted(save):
    X = read_dataset(save("1 7:1 2:3\n")).X
    assert (X.indices.tolist(), X.data.tolist()) == ([1, 6], [3, 1])


def test_libsvm_comments_qid_and_empty_rows(save):
    dataset = read_dataset(save("# export\r\n+1 qid:4 1:0.5 # row a\r\n-1.0\r\n"))
    assert (dataset.X.toarray().tolist(), dataset.y.tolist()) == ([[0.5], [0]], [1, 0])


def test_blocks_join_up_and_count_lines(save, tmp_path, monkeypatch):
    monkeypatch.setattr(libsvm, "_BLOCK_BYTES", 50)
    monkeypatch.setattr(sources, "_BLOCK_BYTES", 50)
    monkeypatch.setattr(grid, "_CHUNK_CELLS", 70)
    X = sparse.random(200, 9, 0.3, "csr", np.float32, np.random.default_rng(0))
    path = tmp_path / "many"
    dump_svmlight_file(X, np.arange(200), str(path), zero_based=False)
    read, labels = libsvm.read_libsvm(path)
    assert (read != X).nnz == 0 and labels.tolist() == list(range(200))
    with pytest.raises(InputError, match="line 202"):
        libsvm.read_libsvm(save(path.read_text() + "\n1 x\n"))
    np.savetxt(path, X.toarray(), delimiter=",")
    np.testing.assert_array_equal(delimited.read_delimited(path), X.toarray())


def test_files_past_the_memory_limit_are_refused(save, tmp_path, monkeypatch):
    monkeypatch.setattr("sparseauc.core.limits.usable_memory_mb", lambda: 100)
    content = "1,2\n" * 6_000_000
    with pytest.raises(InputError, match="would need 0.4 GB of memory, and .*0.1 GB"):
        read_dataset(save(content))
    with pytest.raises(InputError, match="only its first part would need"):
        read_dataset(save(gzip.compress(content.encode(), 1)))
    pd.DataFrame({"x": np.zeros(3 * 10**6, bool), "y": True}).to_parquet(tmp_path / "big.parquet")
    with pytest.raises(InputError, match="would need .*`sparseauc fit`"):
        read_dataset(tmp_path / "big.parquet")
