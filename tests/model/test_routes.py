"""The same rows score the same by any route and in any spelling."""

import gzip
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sparseauc import DataWarning, InputError, SparseAUCClassifier, load, read_dataset
from sparseauc.data import sources
from sparseauc.model.batches import scoring_batches

pytestmark = pytest.mark.filterwarnings("error::sparseauc.DataWarning")

DATES = ["%Y-%m-%d", "%d.%m.%Y", "%d.%m.%y", "%d-%m-%y", "%m/%d/%Y", "%d/%m/%y 00:00", "%d %b %Y"]


def claims(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "amount": np.where(rng.random(n) < 0.1, np.nan, rng.uniform(1, 3000, n).round(2)),
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(700, size=n), "D"),
            "city": rng.choice(np.array(["Oslo", "São Paulo", "Rome", None]), n),
            "smoker": rng.random(n) < 0.4,
        }
    )
    risk = X.amount.fillna(0) / 900 + (X.day - X.day.min()).dt.days / 200 + 2 * X.smoker
    return X, (risk + 2 * (X.city == "São Paulo") + rng.normal(size=n) > 6).to_numpy(int)


def spelt(X, date="%Y-%m-%d", comma=False, case=str, gap="", truth=("false", "true")):
    marks = str.maketrans(",.", ".," if comma else ",.")
    cells = {
        "amount": [gap if a != a else f"{a:,.2f}".translate(marks) for a in X.amount],
        "day": X.day.dt.strftime(date),
        "city": [case(city) if isinstance(city, str) else gap for city in X.city],
        "smoker": [truth[smokes] for smokes in X.smoker],
    }
    return pd.DataFrame(cells)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("routes")


@cache
def fitted(kernel, source, folder):
    X, y = claims(400, 0)
    if source == "file":
        spelt(X, "%d/%m/%Y", comma=True).assign(y=y).to_csv(folder / "t.csv", sep=";", index=False)
        X = read_dataset(folder / "t.csv").X
    elif source == "text":
        X = spelt(X, gap="").replace({"amount": {"": "?"}})
    SparseAUCClassifier(kernel=kernel, random_state=0).fit(X, y).save(folder / "model.parquet")
    return load(folder / "model.parquet")


def batched(model, path, **options):
    parts = scoring_batches(model.model_, path, **options)
    return np.concatenate([model.decision_function(batch.X) for batch in parts])


def scores_by(route, model, X, folder):
    path = folder / "rows"
    if route == "polars":
        X = pytest.importorskip("polars").from_pandas(X).lazy()
    elif route == "arrow":
        X = pa.Table.from_pandas(X)
    elif route == "objects":
        X = X.astype(object)
    elif route == "arrow dtypes":
        X = X.convert_dtypes(dtype_backend="pyarrow")
    elif route == "xlsx":
        X.to_excel(path := folder / "rows.xlsx", index=False)
    elif route == "parquet":
        X.to_parquet(path)
    elif route == "csv":
        X.to_csv(path, sep=";", index=False, compression="gzip")
    if route not in ("xlsx", "parquet", "csv"):
        return model.decision_function(X)
    scores = model.decision_function(read_dataset(path, like=model).X)
    assert_array_equal(batched(model, path), scores)
    return scores


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(
    kernel=st.sampled_from(["linear", "additive"]),
    source=st.sampled_from(["frame", "file", "text"]),
    route=st.sampled_from(
        ["csv", "parquet", "xlsx", "pandas", "objects", "arrow dtypes", "polars", "arrow"]
    ),
    spelling=st.none()
    | st.fixed_dictionaries(
        {
            "date": st.sampled_from([*DATES, "%Y%m%d"]),
            "comma": st.booleans(),
            "case": st.sampled_from([str, str.upper, " {} ".format]),
            "gap": st.sampled_from(["", "?", "NA", " "]),
            "truth": st.sampled_from([("FALSE", "TRUE"), ("no", "Yes"), ("0", "1")]),
        }
    ),
    order=st.permutations(["amount", "day", "city", "smoker"]),
)
def test_same_rows_same_scores(folder, kernel, source, route, spelling, order):
    X = claims(30, 1)[0]
    expected = fitted(kernel, "frame", folder).decision_function(X)
    rows = (X if spelling is None else spelt(X, **spelling))[order].assign(note="x")
    assert_allclose(scores_by(route, fitted(kernel, source, folder), rows, folder), expected)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(sources, "_BLOCK_BYTES", 150)


def text_of(X, **spelling):
    ids = [f"{i:03d}" for i in range(len(X))]
    return spelt(X, **spelling).assign(id=ids).to_csv(index=False, lineterminator="\n")


CHANGES = {
    "none": lambda text: text.encode(),
    "blank rows": lambda text: text.replace("\n", "\n,,,,\n\n", 50).encode(),
    "line break in a cell": lambda text: text.replace(
        "Oslo", '"Os\n' + "\n" * 200 + 'lo"', 2
    ).encode(),
    "title and totals": lambda text: f"Claims\n{text}Total,1\n\n".encode(),
    "joined": lambda text: (text + text).encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old mac": lambda text: gzip.compress(text.replace("\n", "\r").encode()),
    "short row": lambda text: text.replace(",090\n", "\n").encode(),
    "word": lambda text: (text + "many,2024-01-01,Oslo,true,x").encode(),
    "open quote": lambda text: text.replace(",090\n", ',"090\n').encode(),
    "nul": lambda text: text.replace(",090\n", ",\0\n").encode(),
}


def outcome(read):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return read().tolist(), [str(w.message) for w in caught]
        except InputError as error:
            return str(error)


@pytest.mark.parametrize("change", CHANGES)
def test_batches_give_the_whole_files_result_or_message(folder, small_blocks, change):
    model, path = fitted("linear", "frame", folder), folder / "rows.csv"
    path.write_bytes(CHANGES[change](text_of(claims(100, 1)[0])))
    whole = outcome(lambda: model.decision_function(read_dataset(path, like=model).X))
    assert outcome(lambda: batched(model, path)) == whole
    assert isinstance(whole, str) == (change in ("short row", "word", "open quote", "nul"))


def test_batches_look_ahead_keep_ids_and_warn_once(folder, small_blocks):
    model, path, X = fitted("linear", "frame", folder), folder / "rows.csv", claims(100, 1)[0]
    X = X.iloc[np.argsort(X.day.dt.day)].reset_index(drop=True)  # the first days could be months
    path.write_text(text_of(X, date="%m/%d/%Y"))
    assert_array_equal(batched(model, path), model.decision_function(X))
    parts = list(scoring_batches(model.model_, path, "id"))
    assert len(parts) > 10 and parts[0].ids[0].as_py() == "000" and parts[-1].lines[-1] == 101
    cities = [city for part in parts for city in part.columns["city"].to_pylist()]
    assert cities == [city if isinstance(city, str) else None for city in X.city]
    path.write_text(text_of(X.assign(amount=np.nan)))
    with pytest.warns(DataWarning, match="'amount' is missing in 100%") as caught:
        batched(model, path)
    assert len(caught) == 1


def test_libsvm_files_keep_the_models_first_index(tmp_path, small_blocks):
    train, new = tmp_path / "train", tmp_path / "new"
    train.write_text("1 0:1 1:2\n0 2:1\n1 1:3\n0 0:1 2:2\n")
    data = read_dataset(train)
    model = SparseAUCClassifier(kernel="linear").fit(data.X[::-1], data.y[::-1])
    new.write_text("1:3\n2:1\n".replace("\n", " 9:1\n") * 30)
    expected = np.tile(model.decision_function([[0, 3, 0], [0, 0, 1]]), 30)
    with pytest.warns(DataWarning, match="ignored 60 values"):
        assert_allclose(model.decision_function(read_dataset(new, like=model).X), expected)
    with pytest.warns(DataWarning, match="ignored 60 values"):
        assert_allclose(batched(model, new), expected)
