"""SQL and ONNX give `predict_proba`'s answer on the same raw rows."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from engines import session_of
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sparseauc import InputError, SparseAUCClassifier, SparseAUCClassifierCV, load
from sparseauc.families.blend.features import Blend
from sparseauc.families.registry import KERNELS
from sparseauc.families.tables.features import Tables
from sparseauc.model.model import Model
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup

pytestmark = [
    pytest.mark.xdist_group("export"),
    pytest.mark.filterwarnings("ignore::sparseauc.core.errors.DataWarning"),
]
HOSTILE = [
    "O'Hara",
    'say "hi"',
    "a;b --",
    "back\\",
    "100%s",
    "/* x",
    "Москва",
    "東京",
    "$1 :x ?",
    "a\nb",
]


def assert_matches(engine, model, frame):
    expected = model.predict_proba(frame)
    expected = expected[:, 1:] if expected.shape[1] == 2 else expected
    assert_allclose(engine(model, frame), expected, rtol=0, atol=1e-5)


def claims(n, seed, levels=HOSTILE):
    """Every kind of column, with gaps, under names that SQL would choke on."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, n))
    level, days = rng.integers(len(levels), size=n), rng.integers(900 * 24, size=n) / 24
    frame = pd.DataFrame(
        {
            'x"; DROP TABLE t; --': x * 10.0 ** rng.integers(-3, 6),
            "сумма": np.exp(3 * z),
            "select": rng.poisson(2, n),
            "it's": pd.Series(np.array(levels, object)[level]),
            "day": pd.Timestamp("2001-01-01") + pd.to_timedelta(10 * days, "D").round("s"),
            "wait": pd.to_timedelta(rng.integers(1000, size=n), "min"),
            "log_odds": rng.random(n) < 0.4,
        }
    )
    odds = x * z + z + level % 2 * 2 + days / 400 + frame["log_odds"] + frame["select"] / 2 - 5
    odds += frame["wait"].dt.total_seconds() / 30_000
    for name in ("сумма", "it's", "day"):
        frame[name] = frame[name].mask(gaps := rng.random(n) < 0.1)
        odds += gaps
    return frame, odds + rng.logistic(size=n) / 2 > 0


def unusual(seed):
    """Rows with unseen levels, gaps where training had none, and values far out of range."""
    frame = claims(40, seed, [*HOSTILE, "new", "O''Hara"])[0]
    frame.iloc[:6, 0] *= [1e2, -1e2, 1e4, np.nan, 0, np.nan]
    frame.iloc[6:8, 5] = pd.NaT
    return frame


def fitted(kernel, frame, y, k=None):
    if KERNELS[kernel].needs_validation:
        return SparseAUCClassifierCV(k, kernel=kernel, cv=2, random_state=0).fit(frame, y)
    return SparseAUCClassifier(
        k, kernel=kernel, **{"n_components": 512} if kernel == "rbf" else {}, random_state=0
    ).fit(frame, y)


@pytest.fixture(scope="module")
def models():
    return cache(lambda kernel, seed, k: fitted(kernel, *claims(600, seed), k))


@pytest.fixture(scope="module")
def blend():
    """Three columns act together, which no table can show."""
    frame, y = claims(1200, 6)
    signs = np.sign(frame.iloc[:, 0]) * np.where(frame["log_odds"], 1, -1)
    y = np.where(signs * np.where(frame["it's"].isin(HOSTILE[:5]), 1, -1) > 0, y, False)
    model = fitted("auto", frame, y, 48)
    assert (
        isinstance(features := model.model_.rankers[0].features, Blend) and features.encoders.size
    )
    return model


@pytest.mark.parametrize("kernel", KERNELS)
@settings(
    max_examples=2,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(seed=st.integers(0, 1), rows=st.integers(2, 1000))
def test_every_kernel_matches(engine, models, kernel, seed, rows):
    model = models(kernel, seed, 16 if kernel == "rbf" or seed else None)
    assert_matches(engine, model, pd.concat([unusual(rows), claims(20, seed)[0]]))


@pytest.mark.parametrize("kernel", [pytest.param("rbf", marks=pytest.mark.slow), "adaptive"])
def test_512_cosines_match(engine, models, kernel):
    assert models(kernel, 0, 512).k_ == 512
    assert_matches(engine, models(kernel, 0, 512), unusual(1))


def test_a_blend_of_tables_and_cosines_matches(engine, blend):
    assert_matches(engine, blend, unusual(2))


@pytest.mark.slow
def test_512_columns_match(engine):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 512))).add_prefix("c")
    model = SparseAUCClassifier(512, ridge=1, kernel="linear").fit(frame, frame.sum(axis=1) > 0)
    assert_matches(engine, model, frame[:3] / 9)


@pytest.mark.slow
def test_more_signals_than_a_query_has_columns(engine):
    codes = np.arange(3400)
    frame = pd.DataFrame({"a": codes % 850, "b": codes // 4}).astype(str).radd("c")
    model = SparseAUCClassifier(1, kernel="rbf", n_components=4, random_state=0)
    assert_matches(engine, model.fit(frame, codes % 850 < 99), frame[::200])


def test_a_curve_so_steep_that_single_precision_shows(engine):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": np.r_[3e6, rng.normal(size=499)]})
    model = SparseAUCClassifier(8, kernel="adaptive", random_state=0)
    assert_matches(engine, model.fit(frame, np.sin(3 * frame["x"]) > rng.random(500)), frame[:60])


def test_values_on_an_edge_and_tables_with_keys(engine):
    rng = np.random.default_rng(0)
    cuts = np.unique(np.r_[rng.normal(size=60), 0.1, 0.3, 2.0**53, 1e-9])
    x, town = Axis(0, False, cuts), Axis(1, True, np.array([0.0, 2.0]))
    keys = np.sort(rng.choice(x.size * town.size, 120, replace=False))
    lookups = [
        Lookup((x,), rng.normal(size=x.size)),
        Lookup((town,), rng.normal(size=4)),
        Lookup((x, town), rng.normal(size=121), keys),
        Lookup((town, x), rng.normal(size=121), keys),
    ]
    schema = Schema(2, ["x", "town"], {"1": ["a", "b", "c"]}, coded=True)
    model = SparseAUCClassifier(kernel="linear")
    ranker = Ranker(Tables.of(lookups), np.full(4, 0.5))
    model._set_model(Model(schema, np.array([0, 1]), [ranker]), model._checked_settings())
    values = np.r_[cuts, np.nextafter(cuts, np.inf), np.full(5, np.nan)]
    towns = np.resize(np.array(["a", "b", "c", "d", None]), values.size)
    assert_matches(engine, model, pd.DataFrame({"x": values, "town": towns}))


@pytest.mark.parametrize("kernel", ["linear", "additive"])
def test_levels_are_known_by_their_usual_spellings(engine, kernel):
    levels = {
        "town": ["Oslo", "Zürich", "paid", "PAID", "NA"],
        "zip": ["01234", "77", "5", "6"],
        "member": ["yes", "no"],
    }
    rng = np.random.default_rng(0)
    codes = {name: rng.integers(len(own), size=800) for name, own in levels.items()}
    frame = pd.DataFrame({n: pd.Categorical.from_codes(codes[n], levels[n]) for n in levels})
    y = 2 * sum(codes.values()) + rng.logistic(size=800) > 8
    model = fitted(kernel, frame.mask(rng.random((800, 3)) < 0.1), y)
    spelt = {
        "town": ["OSLO", "ZÜRICH", "zürich", "Paid", "PAID", "NA", "n/a", "?"],
        "zip": ["1234", "1234.0", "77.0", "123", "01234", "", "5", "null"],
        "member": ["TRUE", "false", "1", "0", "Y", "n", "maybe", "No"],
    }
    assert_matches(engine, model, pd.DataFrame(spelt))


def test_other_types_of_column_in_a_database(db):
    frame, y = claims(600, 0, levels=["1", "2", "30"])
    frame = frame[["it's", "day", "log_odds"]].astype({"it's": "category"}).assign(none=np.nan)
    frame["day"] = frame["day"].dt.floor("D")
    model = SparseAUCClassifier(required=list(frame), kernel="linear").fit(frame, y)
    expected = model.predict_proba(frame[:20])[:, 1]
    stored = frame[:20].astype({"it's": float, "log_odds": int}).assign(none="text")
    db.store(stored, types={"day": "DATE"})
    assert_allclose(db.query(model.to_sql("t", db.dialect))["probability"], expected)


def test_several_classes_and_linear_terms(engine):
    frame, y = claims(300, 0)
    model = SparseAUCClassifier(3, kernel="adaptive", bandwidth=np.inf, random_state=0)
    assert_matches(engine, model.fit(frame, np.where(frame["select"] > 3, 2, y)), unusual(0))


def test_kept_columns_and_alerts(db):
    frame = unusual(0).assign(**{"claim; --": np.arange(40)})
    model = fitted("linear", *claims(300, 0)).set_threshold(frame, budget=0.25)
    db.store(frame, 'my "table"; --')
    keep = ["claim; --", "select"]
    found = db.query(model.to_sql('my "table"; --', db.dialect, keep=keep, alert=True))
    assert list(found) == [*keep, "probability", "alert"]
    assert found[keep].equals(frame[keep])
    assert found["alert"].tolist() == model.predict(frame).tolist() and found["alert"].sum() == 10


def test_a_table_may_have_a_schema_and_must_have_the_columns(db):
    frame = pd.DataFrame({"x": [0, 1, 2, 5]})
    model = SparseAUCClassifier(kernel="linear").fit(frame, [0, 1, 0, 1])
    db.store(frame, types={"x": "INTEGER"})
    place = "Public" if db.dialect == "postgres" else "main"
    found = db.query(model.to_sql(f'{place}."t"', db.dialect))["probability"]
    assert_allclose(found, model.predict_proba(frame)[:, 1])
    db.store(frame.rename(columns={"x": "y"}))
    with pytest.raises(Exception, match=r"(?i)no such column|does not exist|not have a column"):
        db.query(model.to_sql("t", db.dialect))


def test_nan_and_sqlites_empty_text_are_gaps(db):
    frame = pd.DataFrame({"x": [0, 1, 2, 5, np.nan, np.nan]})
    model = SparseAUCClassifier(2, kernel="linear").fit(frame, [0, 1, 0, 0, 1, 1])
    db.store(frame[:1])
    gap = "''" if db.dialect == "sqlite" else "CAST('NaN' AS DOUBLE PRECISION)"
    db.connection.execute(f"UPDATE t SET x = {gap}")
    found = db.query(model.to_sql("t", db.dialect))["probability"]
    assert_allclose(found, model.predict_proba(frame[-1:])[:, 1])


def test_unnamed_columns_are_one_onnx_input():
    X = np.random.default_rng(0).normal(size=(50, 4))
    model = SparseAUCClassifier(2, threshold=0.25, kernel="linear").fit(X, X[:, 1] > X[:, 3] ** 2)
    pytest.importorskip("onnx")
    session = session_of(model.to_onnx())
    assert_allclose(session.run(None, {"X": X})[0], model.predict_proba(X)[:, 1], atol=1e-9)
    assert session.get_modelmeta().custom_metadata_map["threshold"] == "0.25"


@pytest.mark.parametrize(
    "options", [{"k": 12}, {"k": 2, "kernel": "adaptive", "bandwidth": np.inf}]
)
def test_a_model_of_documents_exports(engine, options):
    rng = np.random.default_rng(0)
    rates = np.r_[[1.5] * 6, [0.02] * 994]
    frame = pd.DataFrame(rng.poisson(rates, (200, 1000)).astype(float)).add_prefix("w")
    y = frame.iloc[:, :3].sum(axis=1) > frame.iloc[:, 3:6].sum(axis=1)
    frame.iloc[::9, 0] = np.nan
    model = SparseAUCClassifier(**options).fit(frame, y)
    new = frame[:12].assign(w1=[0, 1, 2, 3, 4, 5, 8, 9, 500, 0.5, -1, np.nan])
    assert_matches(engine, model, new)


def test_what_cannot_be_exported_is_refused_by_name():
    pytest.importorskip("sqlglot"), pytest.importorskip("onnx")
    frame, y = claims(100, 0)
    machine = SparseAUCClassifier(solver="CAPO").fit(frame, y)
    for export in (machine.to_onnx, lambda: machine.to_sql("t")):
        with pytest.raises(InputError, match="cannot export: a model of solver 'CAPO'"):
            export()
    text = load(Path(__file__).parents[1] / "released/b3921c8/documents.parquet")
    with pytest.raises(InputError, match="this model of documents .* Fit it again"):
        text.to_onnx()
    model = SparseAUCClassifier(3, kernel="linear").fit(frame, y)
    with pytest.raises(InputError, match="unknown SQL dialect 'postgre'. Did you mean 'postgres'"):
        model.to_sql("t", "postgre")
    with pytest.raises(InputError, match="two columns named 'probability'"):
        model.to_sql("t", keep="probability")
    wide = np.random.default_rng(0).normal(size=(20, 1601))
    for k, width, cause in ((2, 1601, "1,601 columns"), (256, 1000, "256,000 coefficients")):
        model = SparseAUCClassifier(k, kernel="rbf", n_components=k, random_state=0)
        model.fit(wide[:, :width], y[:20])
        with pytest.raises(InputError, match=f"cannot export {cause} to SQL"):
            model.to_sql("t")
