"""Whatever type a database gives a column, a row has Python's score or none."""

import numpy as np
import pandas as pd
import pytest
from engines import run_onnx, session_of
from numpy.testing import assert_allclose, assert_array_equal

from sparseauc import InputError, Scorecard, SparseAUCClassifier

pytestmark = [
    pytest.mark.xdist_group("export"),
    pytest.mark.filterwarnings("ignore::sparseauc.DataWarning"),
]
RNG = np.random.default_rng(0)
LEVEL = RNG.random(800)
Y = RNG.random(800) < LEVEL**2


def agree(db, model, frame, types=None):
    db.store(frame, types=types)
    found = db.query(model.to_sql("t", db.dialect))["probability"].to_numpy(float)
    assert_allclose(found, model.predict_risk(frame), atol=1e-6)
    assert np.ptp(found) > 0.2


@pytest.mark.parametrize("kind", ["TIMESTAMP_NS", "TIMESTAMP_MS", "TIMESTAMP_S", "DATE"])
def test_every_timestamp_and_long_durations_on_duckdb(databases, kind):
    wait = pd.to_timedelta((LEVEL * 900).round(), "D")
    for frame in (
        pd.DataFrame({"x": pd.Timestamp("2020-01-01") + wait}),
        pd.DataFrame({"w": wait}),
    ):
        for kernel in ("additive", "linear"):
            agree(
                databases("duckdb"),
                SparseAUCClassifier(kernel=kernel).fit(frame, Y),
                frame,
                {"x": kind},
            )


def test_levels_in_a_decimal_column_match_by_value(db):
    frame = pd.DataFrame({"x": 10 * np.ceil(3 * LEVEL).astype(int)})
    agree(db, SparseAUCClassifier().fit(frame.astype("category"), Y), frame, {"x": "DECIMAL(5,2)"})


def test_levels_that_differ_in_case_under_nocase(databases):
    frame = pd.DataFrame({"x": np.where(LEVEL > 0.5, "a", "A")})
    agree(
        databases("sqlite"),
        SparseAUCClassifier().fit(frame, Y),
        frame,
        {"x": "TEXT COLLATE NOCASE"},
    )


def test_names_that_differ_in_case_or_hold_a_line_break(db):
    frame = pd.DataFrame({"two\nlines": LEVEL})
    agree(db, SparseAUCClassifier().fit(frame, Y), frame)
    twins = SparseAUCClassifier(1).fit(frame := pd.DataFrame({"T": LEVEL[::-1], "t": LEVEL}), Y)
    if db.dialect == "postgres":
        agree(db, twins, frame)
    else:
        with pytest.raises(InputError, match="'T' and 't'"):
            twins.to_sql("t", db.dialect)


def test_text_among_numbers_has_no_score_on_sqlite(databases):
    model, db = SparseAUCClassifier().fit(pd.DataFrame({"x": LEVEL}), Y), databases("sqlite")
    db.store(pd.DataFrame({"x": ["1.234,5", "$9,000", "34.8%", "0.9", "", None]}))
    found = db.query(model.to_sql("t", "sqlite", alert=True))
    assert found.isna().all(axis=1).tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize("kernel", ["rbf", "additive"])
def test_infinity_has_no_score(engine, kernel):
    model = SparseAUCClassifier(4, kernel=kernel, random_state=0).fit(pd.DataFrame({"x": LEVEL}), Y)
    found = engine(model, pd.DataFrame({"x": [np.inf, -np.inf, 0.5]}))
    assert np.isnan(found).ravel().tolist() == [True, True, False]


@pytest.mark.parametrize("model", [SparseAUCClassifier(), Scorecard(20)])
def test_prices_score_alike_in_single_precision(db, model):
    frame = pd.DataFrame({"x": (LEVEL * 20).round(2)})
    every = pd.DataFrame({"x": np.arange(2001) / 100})
    model.fit(frame, Y)
    assert_array_equal(model.predict_risk(every.astype(np.float32)), model.predict_risk(every))
    agree(db, model, every, {"x": "REAL"})


def mixed():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "o'x": np.where(rng.random(1500) < 0.1, -9, rng.integers(1, 60, 1500) / 10),
            "z": np.where(rng.random(1500) < 0.1, np.nan, rng.normal(size=1500)),
            "city": rng.choice(["Oslo", "O'Hara", "Rome"], 1500),
            "day": pd.Timestamp("2000-01-01") + pd.Timedelta("10D") * rng.integers(900, size=1500),
        }
    )
    odds = frame["o'x"].abs() / 3 + 3 * (frame.z > 0.5) * (frame.city == "Rome") + frame.z.isna()
    return frame, odds + (frame.day.dt.year >= 2020) + rng.logistic(size=1500) > 3.5


@pytest.mark.parametrize("model", [SparseAUCClassifier(), Scorecard(), Scorecard(pdo=20)])
def test_reasons_and_points_are_pythons(db, model):
    frame, y = mixed()
    wording = {"city": {"code": "C1", "text": "Where you live's"}}
    expected = model.fit(frame, y).reasons(frame, 3, wording)
    db.store(frame)
    found = db.query(model.to_sql("t", db.dialect, reasons=3, wording=wording))
    assert_allclose(found["probability"], model.predict_risk(frame), atol=1e-6)
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False)
    if isinstance(model, Scorecard):
        assert_array_equal(found["points"], model.points(frame))
    else:
        assert "z × city" in set(found["reason_1"])


@pytest.mark.parametrize("model", [Scorecard(), Scorecard(pdo=20)])
def test_onnx_gives_a_cards_points(model):
    frame, y = mixed()
    assert_allclose(
        run_onnx(model.fit(frame, y), frame)[:, 0], model.predict_risk(frame), atol=1e-6
    )
    numbers = frame[["o'x", "z"]].to_numpy()
    (points,) = session_of(model.fit(numbers, y).to_onnx()).run(["points"], {"X": numbers})
    assert_array_equal(points, model.points(numbers))
