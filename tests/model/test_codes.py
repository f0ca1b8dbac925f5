"""Numbers that are codes, such as 999999, and missing values beside them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from sparseauc import Scorecard, SparseAUCClassifier, load, predictions
from sparseauc.core.errors import MissingValuesWarning
from sparseauc.model.specials import plain_codes

RNG = np.random.default_rng(0)
SCORE = RNG.normal(700, 60, 3000).clip(300, 850).round()
Y = RNG.logistic(size=3000) > 2 + (SCORE - 700) / 40


@pytest.mark.parametrize("code", [999_999, 99_999_999, -9999])
@pytest.mark.parametrize("as_frame", [True, False])
def test_codes_that_hide_a_column_from_the_linear_kernel_are_missing(tmp_path, code, as_frame):
    coded, missing = (
        pd.DataFrame({"x0": np.where(np.arange(3000) < 10, value, SCORE)})
        for value in (code, np.nan)
    )
    with pytest.warns(MissingValuesWarning, match=f"'x0' has {code} ") as caught:
        fitted = SparseAUCClassifier(kernel="linear").fit(coded if as_frame else coded.values, Y)
    assert len(caught) == 1
    fitted.save(tmp_path / "model")
    model = load(tmp_path / "model")
    expected = SparseAUCClassifier(kernel="linear").fit(missing, Y).predict_risk(missing)
    coded.to_parquet(tmp_path / "rows")
    for rows in (coded, coded.to_numpy(np.float32), csr_array(coded.values)):
        assert_allclose(model.predict_risk(rows), expected, atol=1e-6)
    (scores,) = predictions(model, tmp_path / "rows")
    assert_allclose(scores["probability"], expected, atol=1e-6)
    assert coded["x0"][0] == code


@pytest.mark.parametrize("codes", [[1111], [1111, 7777, 8888, 9999], []])
def test_one_repeated_digit_beyond_a_gap_is_a_code(codes):
    values, counts = np.unique(np.r_[SCORE, np.repeat(codes, 8)], return_counts=True)
    assert values[plain_codes(values, counts)].tolist() == codes


def test_one_repeated_digit_among_its_neighbours_is_none():
    assert not plain_codes(np.arange(1000.0, 1112), np.full(112, 9)).any()


@pytest.mark.parametrize("pdo", [None, 20])
def test_a_missing_value_does_not_take_a_codes_risk_on_a_card(pdo):
    is_code = np.arange(3000) < 200
    X = pd.DataFrame({"score": np.where(is_code, 9999, SCORE)})
    y = np.where(is_code, np.arange(3000) % 2 == 0, Y)
    missing, code = (
        Scorecard(6, pdo=pdo).fit(X, y).predict_risk(pd.DataFrame({"score": [None, 9999]}))
    )
    assert code > 0.4 and y.mean() / 3 < missing < 1.5 * y.mean()
