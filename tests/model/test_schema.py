"""Inputs that once gave a wrong score without a word, or were refused for the wrong cause."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold, cross_val_score
from test_routes import claims

from sparseauc import (
    DataWarning,
    InputError,
    SparseAUCClassifier,
    SparseAUCClassifierCV,
    load,
    read_dataset,
)
from sparseauc.model.levels import Levels

pytestmark = pytest.mark.filterwarnings("error::sparseauc.DataWarning")


@pytest.fixture
def save(tmp_path):
    def write(text):
        (tmp_path / "rows.csv").write_text(text)
        return tmp_path / "rows.csv"

    return write


@pytest.fixture(scope="module")
def model():
    return SparseAUCClassifier(kernel="linear").fit(*claims(600, 0))


def normal(n=1000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(50, 10, (n, 4)), columns=list("abcd"))
    return X, (X.a + X.b / 3 + rng.normal(0, 6, n) > 77).to_numpy()


def trained(save, text):
    data = read_dataset(save(text), "y")
    return data, SparseAUCClassifier(kernel="linear").fit(data.X, data.y)


def test_the_decimal_mark_of_training_settles_a_doubt(save):
    for like in trained(save, "amount;rate;y\n1.234;0,5;1\n12;0,25;0\n"):
        assert read_dataset(save("amount;rate\n1.234;1\n"), like=like).X.amount[0] == 1234
        assert read_dataset(save("amount,rate\n1.234,0.5\n"), like=like).X.amount[0] == 1.234
        with pytest.raises(InputError, match="line 2, column 'amount'.*Set `decimal`"):
            read_dataset(save("amount,rate,other\n1.234,1,0.5\n"), like=like)


def test_the_date_order_of_training_settles_a_doubt(save):
    for like in trained(save, "day,y\n02/13/2024,1\n01/05/2024,0\n"):
        assert read_dataset(save("day\n02/03/2024\n"), like=like).X.day[0] == 19756


@pytest.mark.parametrize("cell", ["45335", "20240213", "19766", "1707782400", "13.02.24"])
def test_bare_numbers_among_dates_are_converted_where_certain(save, cell):
    for like in trained(save, "day,amount,y\n2024-02-13,15000,1\n2023-05-01,20,0\n"):
        assert read_dataset(save(f"day,amount\n{cell},1\n"), like=like).X.day[0] == 19766
        mixed = read_dataset(save(f"day,amount\n{cell},1\n2024-02-14,1\n"), like=like)
        assert mixed.X.day.tolist() == [19766, 19767]
        with pytest.raises(InputError, match="line 2, column 'day': '7' stands where"):
            read_dataset(save("day,amount\n7,1\n"), like=like)
        with pytest.raises(InputError, match="column 'amount': '01.05.2024' is not a number"):
            read_dataset(save("day,amount\n2024-02-13,01.05.2024\n"), like=like)


def test_a_number_that_fits_two_units_is_refused(save):
    _, model = trained(save, "born,y\n1940-02-13,1\n2010-05-01,0\n")
    with pytest.raises(InputError, match="may count days or a spreadsheet's days"):
        read_dataset(save("born\n20000\n"), like=model)


def test_dates_and_numbers_meet_in_frames_and_arrays():
    X, y = claims(300, 0)
    X = X[["amount", "day"]]
    X["day"] -= pd.to_timedelta(np.arange(300) * 37 % 300 * 25, "D")  # birth dates, say
    model = SparseAUCClassifier(kernel="linear").fit(X, y)
    seconds, expected = (X.day - pd.Timestamp(0)).dt.total_seconds(), model.decision_function(X)
    for numbers in (seconds, seconds / 86400):
        assert_allclose(model.decision_function(X.assign(day=numbers)), expected)
        assert_allclose(model.decision_function(X.assign(day=numbers).to_numpy()), expected)
        with pytest.warns(DataWarning, match="'day' held numbers in training: its dates count"):
            scores = (
                SparseAUCClassifier(kernel="linear")
                .fit(X.assign(day=numbers), y)
                .decision_function(X)
            )
        assert_allclose(scores, expected, atol=1e-9)
    zoned = X.day.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    for days in (zoned, zoned.astype(object), X.day.dt.date, X.day.astype("M8[s]")):
        assert_array_equal(model.decision_function(X.assign(day=days)), expected)
    with pytest.raises(InputError, match="'amount' held numbers in training.* is a date"):
        model.predict(X.assign(amount=X.day))


def test_durations_count_in_days_by_every_route(tmp_path):
    X, y = claims(200, 0)
    X = pd.DataFrame({"wait": X.day - X.day.min()})
    model = SparseAUCClassifier(kernel="linear").fit(X, y)
    assert (model.model_.schema.unit(0), model.model_.schema.low[0]) == ("days", 0)
    for write in (X.to_parquet, X.to_csv):
        write(tmp_path / "rows", index=False)
        rows = read_dataset(tmp_path / "rows", like=model).X
        assert_array_equal(model.decision_function(rows), model.decision_function(X))


@pytest.mark.parametrize(
    ("levels", "value", "code"),
    [
        (["Oslo", "Rome"], "OSLO", 0),
        (["01234", "A1"], 1234, 0),
        (["1234", "A1"], "1234.0", 0),
        (["no", "yes"], "TRUE", 1),
        (["False", "True"], 0, 0),
        (["0", "1"], True, 1),
        (["NA", "ZA"], "NA", 0),
        (["OSLO", "Oslo"], "Oslo", 1),
        (["OSLO", "Oslo"], "oslo", -1),
        (["F", "M"], 0, -1),
        (["0", "1", "2"], "yes", -1),
        (["12345678901234567891"], "12345678901234567892", -1),
    ],
)
def test_a_value_finds_its_level_where_only_one_is_meant(levels, value, code):
    assert Levels(levels).code(value) == code


def test_a_value_that_fits_two_levels_draws_a_warning_even_alone():
    model = SparseAUCClassifier(kernel="linear").fit(
        pd.DataFrame({"zip": ["01234", "1234", "A"]}), [0, 1, 1]
    )
    with pytest.warns(DataWarning, match="'zip' has '1234.0', which may be '01234' or '1234'"):
        model.predict(pd.DataFrame({"zip": ["1234.0"]}))


def test_a_strange_batch_draws_one_warning_that_names_the_columns(model, tmp_path):
    X = claims(50, 1)[0]
    model.save(tmp_path / "model")
    strange = X.assign(amount=X.amount * 30, city="Paris", smoker=None)
    for scorer in (model, load(tmp_path / "model")):
        with pytest.warns(DataWarning) as caught:
            scorer.predict_proba(strange)
        (message,) = (str(warning.message) for warning in caught)
        assert "'amount' lies outside the training range" in message
        assert "'city' has a level that the model does not know" in message
        assert "'smoker' is missing" in message
        assert "'day'" not in message and caught[0].filename == __file__
    X, y = normal()
    with pytest.warns(DataWarning, match="'x0' lies outside the training range.*in 100%"):
        SparseAUCClassifier(kernel="linear").fit(X.to_numpy(), y).predict(
            X.to_numpy() * [30, 1, 1, 1]
        )


def test_single_rows_and_ordinary_batches_draw_none(model):
    X = claims(2000, 1)[0]
    later = X.assign(day=X.day + pd.Timedelta(days=1000))
    batches = [later, X[:1].assign(amount=1e6, city="Paris", smoker=None)]
    batches += [X[at : at + size] for size in (5, 20) for at in range(0, 500, size)]
    with warnings.catch_warnings(record=True) as caught:
        assert all(np.isfinite(model.decision_function(batch)).all() for batch in batches)
    assert not caught


def test_columns_named_by_numbers_are_aligned(save):
    X, y = normal()
    for names in (range(2021, 2025), range(4), range(1, 5)):
        rows = X.set_axis(names, axis=1)
        model = SparseAUCClassifier(2, kernel="linear").fit(rows, y)
        for same in (rows.iloc[:, ::-1], rows.iloc[:, :2], pd.DataFrame(X.to_numpy()), X):
            assert_array_equal(model.decision_function(same), model.decision_function(rows))


def test_a_file_without_a_header_cannot_slip_by_a_column(save):
    data = read_dataset(save("1,5,0,3\n0,1,0,3\n1,6,0,3\n"), 1)
    model = SparseAUCClassifier(1, kernel="linear").fit(data.X, data.y)
    with pytest.raises(InputError, match="the file lacks column '4'"):
        read_dataset(save("5,0,3\n1,0,3\n"), like=model)
    with pytest.raises(InputError, match=r"lacks columns.*'4'"):
        model.predict(read_dataset(save("5,0,3\n1,0,3\n"), False).X)


@pytest.mark.parametrize("kernel", ["linear", "adaptive", "additive"])
def test_scoring_needs_only_the_columns_that_the_model_reads(kernel, save, tmp_path):
    X, y = normal()
    shops = pd.Categorical(np.random.default_rng(0).bytes(9).hex() + str(i) for i in X.index % 4)
    X = X.assign(shop=shops, y=np.where(y, "fraud", "ok"))
    data = read_dataset(save(X.to_csv(index=False)))
    model = SparseAUCClassifier(kernel=kernel, max_inputs=2, random_state=0).fit(data.X, data.y)
    expected = model.decision_function(X)
    model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.inputs_ == ["a", "b"] and not any(model.model_.schema.levels["4"])
    new = read_dataset(save(X[["b", "y", "a"]].assign(c="junk").to_csv(index=False)), like=model)
    assert_array_equal(new.y, y)
    for rows in (new.X, X[["b", "a"]].rename(columns=str.upper), X.assign(c=np.inf, d="junk")):
        assert_array_equal(model.decision_function(rows), expected)
    with pytest.raises(InputError, match=r"lacks columns.*\['b'\]"):
        model.predict(X[["a", "c"]])


def test_a_model_of_an_array_reads_a_file_by_position(save):
    X, y = normal()
    model = SparseAUCClassifier(2, kernel="linear").fit(X.to_numpy(), y)
    rows = read_dataset(save(X.to_csv(index=False)), like=model).X
    assert_array_equal(model.decision_function(rows), model.decision_function(X.to_numpy()))
    with pytest.raises(InputError, match="4 columns without names, and this file has 5"):
        read_dataset(save(X.to_csv()), like=model)


@pytest.mark.parametrize("mark", [" ", "?"])
@pytest.mark.parametrize("form", [str, float])
def test_numbers_that_one_cell_made_text_are_numbers(mark, form):
    X, y = normal()
    text = X.assign(a=pd.Series([mark, *map(form, X.a[1:])], dtype=object))
    gap = X.assign(a=X.a.mask(X.index == 0))
    scores = [
        cross_val_score(SparseAUCClassifier(2, kernel="linear"), rows, y, cv=2)
        for rows in (text, gap)
    ]
    assert_allclose(*scores)


def test_text_that_cannot_be_numbers_stays_categories_aloud():
    X, y = normal(100)
    rows = X.assign(a=["1.234", *map(str, X.a.round(1)[2:]), "1,5"], zip=["01234", "?"] * 50)
    with pytest.warns(
        DataWarning, match="'a' is read as categories.*'1,5' has the decimal mark ','"
    ):
        assert list(SparseAUCClassifier(kernel="linear").fit(rows, y).model_.schema.levels) == [
            "0",
            "4",
        ]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_column_that_was_empty_may_hold_anything(kernel, save):
    X, y = normal(200)
    data = read_dataset(save(X.assign(note=None, y=y).to_csv(index=False)))
    model = SparseAUCClassifier(
        5, kernel=kernel, **{"n_components": 32} if kernel == "rbf" else {}
    ).fit(data.X, data.y)
    for note in ("late", 7.5):
        path = save(X.assign(note=note).to_csv(index=False))
        for rows in (X.assign(note=note), *(read_dataset(path, like=m).X for m in (model, data))):
            assert_array_equal(model.decision_function(rows), model.decision_function(data.X))
    lone = X.assign(note=pd.Series(["late", *[None] * 199], dtype=object))
    assert cross_val_score(SparseAUCClassifierCV(cv=2, kernel="linear"), lone, y, cv=2).min() > 0.8


def test_chunks_widen_the_range_and_fill_an_empty_column():
    X, y = normal()
    model = SparseAUCClassifier(kernel="linear").partial_fit(X[:50].assign(b=np.nan), y[:50])
    schema = model.partial_fit(X[50:], y[50:]).model_.schema
    assert (schema.kind(1), schema.high[0], schema.gaps[1]) == ("number", X.a.max(), 0.05)


def test_a_large_arrays_range_is_exact():
    X = np.random.default_rng(0).normal(size=(40_001, 7))
    X[::3, 2] = np.nan
    schema = SparseAUCClassifier(kernel="linear").fit(X, X[:, 0] > 1).model_.schema
    assert_array_equal([schema.low, schema.high], [np.nanmin(X, 0), np.nanmax(X, 0)])


@pytest.mark.parametrize(("count", "stray"), [(1, 1e12), (3, -9999), (1, 3.4e38)])
def test_strays_cost_the_adaptive_kernel_little_and_the_others_warn(count, stray):
    (X, y), test = normal(), normal(2000, 1)
    spoilt = X.assign(a=X.a.mask(X.index < count, stray).mask(X.index == 99))
    adaptive = SparseAUCClassifier(8, kernel="adaptive", random_state=0)
    assert adaptive.fit(spoilt, y).score(*test) > adaptive.fit(X, y).score(*test) - 0.02
    for options in (
        {"kernel": "linear"},
        {"kernel": "rbf"},
        {"kernel": "adaptive", "bandwidth": np.inf},
    ):
        with pytest.warns(DataWarning, match=f"'a' lies between .* {count} far values"):
            SparseAUCClassifier(3, **options).fit(spoilt, y)


@pytest.mark.parametrize(
    "model",
    [
        SparseAUCClassifier(kernel="linear"),
        SparseAUCClassifierCV(kernel="additive", random_state=0),
    ],
)
def test_tiny_weights_give_the_unweighted_model(model):
    X, y = normal()
    expected = model.fit(X, y, np.ones(y.size)).predict_proba(X)
    assert_allclose(model.fit(X, y, np.full(y.size, 0.001)).predict_proba(X), expected, atol=1e-6)


def test_chunks_share_the_unit_of_their_weights():
    X, y = normal()
    weights = np.repeat([0.001, 0.002], [800, 200])
    chunked, whole = (SparseAUCClassifier(kernel="linear", ridge=0.01) for _ in range(2))
    for rows in np.s_[:800, 800:]:
        chunked.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    assert_allclose(chunked.coef_, whole.fit(X, y, weights * 1000).coef_)


def test_a_shuffled_sample_still_shows_its_row_ids():
    X, y = normal()
    rng = np.random.default_rng(0)
    X = X.assign(
        PolicyNumber=rng.choice(10**9, 1000, replace=False),
        ticket=rng.choice(15_000, 1000, replace=False),
        cents=rng.choice(10**9, 1000, replace=False),
        born=rng.permutation(pd.date_range("1980-01-01", periods=1000, freq="10D")),
    )
    with pytest.warns(DataWarning, match="looks like a row id") as caught:
        SparseAUCClassifier(kernel="linear").fit(X, y)
    assert [str(w.message).split("'")[1] for w in caught] == ["PolicyNumber", "ticket"]


def test_bad_folds_and_groups_are_named():
    X, y = normal(100)
    model = SparseAUCClassifierCV(cv=KFold(2).split(X), kernel="linear").fit(X, y)
    with pytest.raises(InputError, match="generator is used up"):
        model.fit(X, y)
    for gap in (None, np.nan):
        with pytest.raises(InputError, match="groups has a missing value at position 99"):
            SparseAUCClassifierCV(kernel="linear").fit(X, y, groups=[*map(str, range(99)), gap])
