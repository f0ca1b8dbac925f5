"""A few words among numbers count as missing values, by every route."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sparseauc import InputError, SparseAUCClassifier, load, predictions, read_dataset
from sparseauc.core.errors import CategoriesWarning, MissingValuesWarning
from sparseauc.data.frames import with_words_missing
from sparseauc.model.schema import Schema

RNG = np.random.default_rng(0)
DOSE = RNG.random(600).round(2)
Y = (RNG.random(600) < DOSE**2).astype(int)
CLEAN = pd.DataFrame({"dose": np.where(DOSE < 0.3, np.nan, DOSE)})
WORDY = pd.DataFrame({"dose": np.where(DOSE < 0.3, "<0.3", DOSE.astype(str))})
CLEAN.loc[599], WORDY.loc[599] = np.nan, "Unknown"


def fitted(X):
    return SparseAUCClassifier(kernel="additive", random_state=0).fit(X, Y)


def by_route(route, folder):
    if route == "frame":
        return WORDY
    if route == "objects":
        return WORDY.astype(object).where(CLEAN.isna(), CLEAN)
    path = folder / f"rows.{route}"
    getattr(WORDY.assign(y=Y), f"to_{route}")(path, index=False)
    return read_dataset(path).X


@pytest.mark.parametrize("route", ["frame", "objects", "csv", "parquet"])
def test_the_model_is_that_of_missing_values_and_remembers_the_words(tmp_path, route):
    with pytest.warns(MissingValuesWarning, match="'<0.3', 'unknown'") as caught:
        fitted(by_route(route, tmp_path)).save(tmp_path / "model")
    assert [(w.message.column, w.message.values) for w in caught] == [("dose", ["<0.3", "unknown"])]
    model, expected = load(tmp_path / "model"), fitted(CLEAN).predict_risk(CLEAN)
    WORDY.replace("Unknown", " UNKNOWN").to_csv(path := tmp_path / "new.csv", index=False)
    assert_array_equal(model.predict_risk(WORDY), expected)
    assert_array_equal(model.predict_risk(WORDY[-1:]), expected[-1:])
    assert_array_equal(model.predict_risk(read_dataset(path, like=model).X), expected)
    assert_array_equal(next(iter(predictions(model, path)))["probability"], expected)
    path.write_text("dose\n0.5\n<0.5\n")
    with pytest.raises(InputError, match="line 3, column 'dose': '<0.5' is not a number"):
        read_dataset(path, like=model)
    with pytest.raises(InputError, match="'lost' is not a number"):
        model.predict_risk(pd.DataFrame({"dose": ["lost"]}))


def test_any_part_of_the_rows_knows_all_the_words(tmp_path):
    with pytest.warns(MissingValuesWarning):
        with_words_missing(WORDY).to_parquet(tmp_path / "kept")
    model = SparseAUCClassifier(kernel="linear").fit(
        pd.read_parquet(tmp_path / "kept")[:99], Y[:99]
    )
    assert_array_equal(model.predict_risk(WORDY), model.predict_risk(CLEAN))


def test_a_later_chunk_of_training_may_bring_words():
    model = SparseAUCClassifier(k=1, kernel="linear").partial_fit(CLEAN[:300], Y[:300])
    with pytest.warns(MissingValuesWarning):
        model.partial_fit(WORDY[300:], Y[300:])
    assert_array_equal(model.predict_risk(WORDY), model.predict_risk(CLEAN))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([f"{at},5" for at in range(30)], np.arange(30) + 0.5),
        ([f"{at}.5 kg" for at in range(30)], np.arange(30) + 0.5),
        ([f"1970-01-{at + 1:02}" for at in range(30)], np.arange(30)),
    ],
)
def test_words_beside_decimal_commas_units_and_dates(tmp_path, cells, expected):
    frame = pd.DataFrame({"x": ["never", *cells], "y": np.arange(31) % 3 == 0})
    frame.to_csv(tmp_path / "rows", index=False)
    with pytest.warns(MissingValuesWarning, match="line 2.*'never'"):
        data = read_dataset(tmp_path / "rows")
    with pytest.warns(MissingValuesWarning):
        schema = SparseAUCClassifier(kernel="linear").fit(frame[["x"]], frame.y).model_.schema
    for found in (data.X, read_dataset(tmp_path / "rows", like=data).X, schema.apply(frame)):
        assert_array_equal(np.ravel(found), np.r_[np.nan, expected])


def test_a_few_numbers_beside_a_word_stay_categories(tmp_path):
    levels = ["1", "2", "3+"]
    pd.DataFrame({"x": np.resize(levels, 600), "y": Y}).to_csv(tmp_path / "rows", index=False)
    with pytest.warns(CategoriesWarning):
        assert set(read_dataset(tmp_path / "rows").X["x"]) == set(levels)


@pytest.mark.parametrize("n_lettered", [2, 15, 40])
@pytest.mark.parametrize("route", ["frame", "csv", "parquet"])
def test_diagnoses_stay_categories_however_few_have_a_letter(tmp_path, route, n_lettered):
    lettered = ["E909", *(f"V{at:02}" for at in range(1, n_lettered))]
    levels = [*map(str, range(400, 490)), "250.83", "250.1", "250.10", *lettered]
    X = pd.DataFrame({"diagnosis": np.resize(levels, 600)})
    if route != "frame":
        getattr(X.assign(y=Y), f"to_{route}")(tmp_path / "rows", index=False)
        X = read_dataset(tmp_path / "rows").X
    assert sorted(Schema.learn(X, coded=True).levels["0"]) == sorted(levels)


@pytest.mark.parametrize(
    ("numbers", "strays"), [(DOSE, ["V57"]), (np.arange(600) / 4, ["E01", "E02", "E03"])]
)
def test_what_may_be_codes_or_measurements_is_refused(tmp_path, numbers, strays):
    cells = [*strays, *numbers[len(strays) :]]
    pd.DataFrame({"x": cells, "y": Y}).to_csv(tmp_path / "rows", index=False)
    with pytest.raises(InputError, match="line 2, column 'x': .* under `categories`"):
        read_dataset(tmp_path / "rows")


@pytest.mark.parametrize("cells", [["<0.3", "0.5", "0.7"], ["unknown", "0.5"], ["0.5", "<0.3"]])
def test_a_first_row_with_a_word_is_no_row_of_units(tmp_path, cells):
    with pytest.warns(MissingValuesWarning):
        model = SparseAUCClassifier(kernel="linear").fit(WORDY, Y)
    (tmp_path / "new").write_text("\n".join(["dose", *cells]))
    assert len(read_dataset(tmp_path / "new", like=model).X) == len(cells)
