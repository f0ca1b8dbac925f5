"""The Spark dialect gives Python's results on a local Spark."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_column_types import mixed
from test_exports import assert_matches, claims, fitted, unusual
from test_spellings_alike import check_spellings, check_words

from sparseauc import Scorecard, SparseAUCClassifier

pytestmark = [
    pytest.mark.whole_run,
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore::sparseauc.DataWarning"),
]


@pytest.fixture
def spark(databases):
    return databases("spark")


@pytest.mark.parametrize("kernel", ["additive", "linear", "rbf", "adaptive"])
def test_every_kernel_on_every_kind_of_column(spark, kernel):
    assert_matches(spark, fitted(kernel, *claims(600, 0), 12), unusual(1))


@pytest.mark.parametrize("model", [SparseAUCClassifier(), Scorecard(pdo=20)])
def test_reasons_and_points(spark, model):
    frame, y = mixed()
    expected = model.fit(frame, y).reasons(frame, 2)
    spark.store(frame)
    found = spark.query(model.to_sql("t", "spark", reasons=2, alert=True))
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False)
    assert_array_equal(found["alert"], model.predict(frame))
    assert "points" not in found or found["points"].tolist() == model.points(frame).tolist()


@pytest.mark.parametrize("day", ["date", "timestamp", "timestamp_ntz"])
def test_the_sessions_zone_and_a_columns_type_change_nothing(spark, day):
    frame, y = mixed()
    model = SparseAUCClassifier(kernel="linear").fit(frame, y)
    spark.store(frame, types={"day": day, "o'x": "decimal(5,2)"})
    spark.connection.table("t").localCheckpoint().createOrReplaceTempView("kept")
    spark.connection.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    found = spark.query(model.to_sql("kept", "spark"))["probability"]
    spark.connection.conf.set("spark.sql.session.timeZone", "UTC")
    assert_allclose(found, model.predict_risk(frame), atol=1e-7)


def test_infinity_has_no_score(spark):
    frame, y = mixed()
    model = SparseAUCClassifier().fit(frame[["z"]], y)
    assert np.isnan(spark(model, pd.DataFrame({"z": [np.inf, np.nan]}))).ravel().tolist() == [
        True,
        False,
    ]


def test_spellings_of_levels_and_words_among_numbers(spark):
    check_spellings(spark)
    check_words(spark)
