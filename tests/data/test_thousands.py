"""1.701 is 1701 where the file shows that, and a decimal where it shows that or may well be one."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sparseauc import InputError, SparseAUCClassifier, predictions, read_dataset

RNG = np.random.default_rng(0)
AMOUNTS = np.sort(RNG.lognormal(6.5, 1, 2000).round())  # the first thousand have no point
LABELS = (RNG.random(2000) < AMOUNTS / 4000).astype(int)


def pointed(amounts):
    return [f"{amount:,.0f}".replace(",", ".") for amount in amounts]


@pytest.fixture
def save(tmp_path):
    def write(separator=";", **columns):
        frame = pd.DataFrame(columns)
        frame.assign(label=LABELS[-len(frame) :]).to_csv(path, sep=separator, index=False)
        return path

    path = tmp_path / "rows.csv"
    return write


@pytest.mark.parametrize("separator", ";,\t")
def test_amounts_beside_others_below_a_thousand_have_thousands(save, separator):
    assert_array_equal(read_dataset(save(separator, x=pointed(AMOUNTS))).X["x"], AMOUNTS)


@pytest.mark.parametrize("other", [AMOUNTS[::-1], np.full(2000, 1_234_567)])
def test_another_column_shows_the_thousands(save, other):
    data = read_dataset(save(x=pointed(AMOUNTS + 1000), other=pointed(other)))
    assert_array_equal(data.X, np.c_[AMOUNTS + 1000, other])


@pytest.mark.parametrize(
    "cells", [["1.701", "878", "2.153"], ["7.352", "7.401", "7.380"], ["1.000", "500", "2.000"]]
)
def test_a_file_with_semicolons_that_leaves_it_open_is_refused(save, cells):
    with pytest.raises(InputError, match="line 2, column 'x'.* decimals or thousands.*`decimal`"):
        read_dataset(path := save(x=cells))
    assert read_dataset(path, decimal=".").X["x"][0] == float(cells[0])
    assert read_dataset(path, decimal=",").X["x"][0] == int(cells[0].replace(".", ""))


@pytest.mark.parametrize(
    ("separator", "columns"),
    [
        (";", {"x": ["1.701", "878", "0.125"]}),
        (";", {"x": ["1.701", "878", "1234.567"]}),
        (";", {"x": ["1.701"] * 1500 + ["2.5"]}),
        (";", {"x": ["1.701", "878", "2.153"], "other": ["0.5", "1", "2"]}),
        (",", {"x": ["7.352", "7.401", "999"]}),
        (",", {"x": [f"{n / 8:.3f}".removesuffix(".000") for n in range(8, 800)]}),
    ],
)
def test_decimals_stay_decimals(save, separator, columns):
    assert read_dataset(save(separator, **columns)).X["x"].tolist() == list(
        map(float, columns["x"])
    )


def test_scoring_follows_training_and_doubts_what_training_leaves_open(save):
    def fitted(cells):
        data = read_dataset(save(x=cells))
        return SparseAUCClassifier(kernel="linear").fit(data.X, data.y)

    model, plain, small = fitted(pointed(AMOUNTS)), fitted(AMOUNTS), fitted(AMOUNTS / 10_000)
    scores = next(iter(predictions(plain, save(x=pointed(AMOUNTS)))))["probability"]
    assert_array_equal(scores, model.predict_risk(pd.DataFrame({"x": AMOUNTS})))
    path = save(x=["1.701", "2.153"])
    assert read_dataset(path, like=model).X["x"].tolist() == [1701, 2153]
    assert read_dataset(path, like=small).X["x"].tolist() == [1.701, 2.153]
    with pytest.raises(InputError, match="decimals or thousands"):
        read_dataset(path, like=plain)
