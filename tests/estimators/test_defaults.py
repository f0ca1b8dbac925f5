"""With default settings, inputs that invite a wrong result give the right one."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score

from sparseauc import (
    DataWarning,
    InputError,
    Scorecard,
    SparseAUCClassifier,
    SparseAUCClassifierCV,
    load,
)

CLASSES = [SparseAUCClassifier, SparseAUCClassifierCV]


def rows(n=1500, seed=0, width=4):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, width))).add_prefix("c")
    return X, rng.random(n) < expit(2 * X.c1 - X.c2 - 3).to_numpy()


X, Y = rows()
WORDS = np.where(Y, "fraud", "ok")


@pytest.mark.parametrize("kind", CLASSES)
def test_the_default_kernel_follows_the_rows_and_the_parameters(kind):
    assert kind().fit(X, Y).kernel_ == "additive"
    assert kind(kernel="auto", random_state=0).fit(X[:400], Y[:400]).kernel_ == "auto"
    for model, table in ((kind(), sparse.csr_array(X)), (kind(ridge=0.1), X)):
        assert model.fit(table, Y).kernel_ == "linear" and model.coef_.shape == (1, 4)
    with pytest.raises(AttributeError, match="only linear models have `coef_`"):
        _ = kind().fit(X, Y).coef_


def test_more_columns_than_rows_gives_a_small_linear_model():
    rng = np.random.default_rng(0)
    y = rng.random(1100) < 0.4
    wide = rng.normal(size=(1100, 3000))
    wide[:, :5] += 1.2 * y[:, None]
    model = SparseAUCClassifier().fit(wide[:100], y[:100])
    assert model.kernel_ == "linear" and model.k_ < 30 and model.score(wide[100:], y[100:]) > 0.92


@pytest.mark.parametrize("kernel", [None, "linear"])
def test_probabilities_of_noise_are_no_worse_than_a_constant(kernel):
    noise, y = rows(4600, 1, 80)[0], np.random.default_rng(2).random(4600) < 0.06
    risks = SparseAUCClassifier(kernel=kernel).fit(noise[:600], y[:600]).predict_risk(noise[600:])
    assert log_loss(y[600:], risks) < log_loss(y[600:], np.full(4000, y[:600].mean())) + 0.003


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize(
    ("kernel", "unused"),
    [("linear", {"bandwidth": 2}), ("additive", {"ridge": 1}), ("adaptive", {"n_components": 9})],
)
def test_a_parameter_without_a_use_is_refused(kind, kernel, unused):
    with pytest.raises(InputError, match=f"does not use `{next(iter(unused))}`"):
        kind(kernel=kernel, **unused).fit(X, Y)


@pytest.mark.parametrize("kind", [*CLASSES, Scorecard])
def test_the_rarer_word_is_positive_and_the_classes_stay_sorted(kind):
    model = kind(random_state=0).fit(X, WORDS).set_threshold(X, budget=0.05)
    assert model.classes_.tolist() == ["fraud", "ok"] and model.pos_label_ == "fraud"
    assert Y[model.predict(X) == "fraud"].mean() > 0.6
    assert_array_equal(model.predict_risk(X), model.predict_proba(X)[:, 0])
    assert roc_auc_score(WORDS, model.decision_function(X)) == pytest.approx(model.score(X, WORDS))


@pytest.mark.parametrize(("y", "label"), [(WORDS, "fraud"), (1 - Y, 0), (WORDS, "ok")])
def test_scikit_learns_tools_work_whatever_is_positive(y, label):
    model = SparseAUCClassifier(pos_label=label)
    assert cross_val_score(model, X, y, cv=2, scoring="roc_auc").min() > 0.85
    assert cross_val_score(model, X, y, cv=2, scoring="neg_log_loss").min() > -0.35
    for outer in (BaggingClassifier(model, 2, random_state=0), CalibratedClassifierCV(model, cv=2)):
        assert roc_auc_score(y, outer.fit(X, y).predict_proba(X)[:, 1]) > 0.85


@pytest.mark.parametrize("kernel", ["additive", "rbf"])
def test_selection_from_a_model_takes_the_right_columns(kernel):
    model = SparseAUCClassifier(kernel=kernel, random_state=0)
    chosen = SelectFromModel(model, max_features=2, threshold=0).fit(X, Y)
    assert chosen.get_feature_names_out().tolist() == ["c1", "c2"]


def test_money_as_weights_is_not_taken_for_counts():
    (train, y), test = rows(1000, 3, 12), rows(4000, 4, 12)
    money = np.random.default_rng(0).integers(500, 1500, 1000).astype(float)
    plain = SparseAUCClassifier().fit(train, y).score(*test)
    for weights in (money, money + 0.01 * (np.arange(1000) == 0)):
        assert SparseAUCClassifier().fit(train, y, weights).score(*test) > plain - 0.005


@pytest.mark.parametrize("kind", [SparseAUCClassifierCV, Scorecard])
def test_counts_give_the_model_of_their_rows(kind):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.integers(6, size=40_000), "b": rng.integers(5, size=40_000)})
    table["y"] = rng.random(40_000) < expit(0.4 * table.a + 0.15 * table.b - 3)
    counts = table.value_counts().reset_index()
    whole = kind(random_state=0).fit(table[["a", "b"]], table.y)
    short = kind(random_state=0).fit(counts[["a", "b"]], counts.y, counts["count"])
    assert_allclose(short.predict_risk(table[:500]), whole.predict_risk(table[:500]), atol=0.02)
    assert short.model_.held_out["auc"] == pytest.approx(whole.score(table, table.y), abs=0.02)


def test_plain_codes_get_their_own_rates_outside_a_monotone_order():
    rng = np.random.default_rng(0)
    months = np.r_[np.repeat([-9, -8, -7], 200), rng.integers(120, size=19_400)]
    rates = np.r_[np.repeat([0.5, 0.01, 0.5], 200), 0.3 - months[600:] / 500]
    y = rng.random(20_000) < rates
    for signs in (None, [-1]):
        model = SparseAUCClassifier(monotonic_cst=signs).fit(months[:, None], y)
        assert_allclose(
            model.predict_risk([[-9], [-8], [-7]]), y[:600].reshape(3, -1).mean(1), atol=0.03
        )
        assert model.tables_["x0"]["bin"][-4:].tolist() == ["-9", "-8", "-7", "(missing)"]
    plain = SparseAUCClassifier(special_values=[]).fit(months[:, None], y)
    assert "-9" not in plain.tables_["x0"]["bin"].tolist()


def test_a_declared_code_inside_the_range_gets_its_own_rate():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.where(rng.random(8000) < 0.05, 50, rng.uniform(0, 100, 8000))})
    y = rng.random(8000) < np.where(table.x == 50, 0.6, table.x / 500)
    for codes in ([50], {"x": [50]}, [[50]]):
        model = SparseAUCClassifier(special_values=codes, monotonic_cst={"x": 1}).fit(table, y)
        risks = model.predict_risk(pd.DataFrame({"x": [49.9, 50, 50.1]}))
        assert_allclose(risks, [0.1, 0.6, 0.1], atol=0.05)


def test_a_far_code_spoils_neither_the_default_model_nor_a_linear_one():
    spoilt = X.mask(np.random.default_rng(0).random(X.shape) < 0.12, 999999)
    assert SparseAUCClassifier().fit(spoilt[:1000], Y[:1000]).score(spoilt[1000:], Y[1000:]) > 0.84
    with pytest.warns(DataWarning, match="999999 far from its other values, so that will count as"):
        linear = SparseAUCClassifier(kernel="linear").fit(spoilt[:1000], Y[:1000])
    missing = spoilt.replace(999999, np.nan)
    clean = SparseAUCClassifier(kernel="linear").fit(missing[:1000], Y[:1000])
    assert linear.score(spoilt[1000:], Y[1000:]) > clean.score(missing[1000:], Y[1000:]) - 0.01


def test_a_flag_on_the_only_two_positives_ranks_them_first():
    y = np.arange(500) < 2
    table = X[:500].assign(flag=y.astype(int))
    assert SparseAUCClassifier().fit(table, y).score(table, y) == 1


def test_a_neutral_blank_has_no_effect():
    table = X.assign(c1=X.c1.mask(~Y & (X.index % 4 == 0)))
    blank = table[:1].assign(c1=np.nan)
    assert SparseAUCClassifier().fit(table, Y).explain(blank)["c1"].item() < -1
    assert SparseAUCClassifier(gaps="neutral").fit(table, Y).explain(blank)["c1"].item() == 0


def test_pairs_can_be_forbidden():
    y = (X.c0 * X.c1 > 0.5).to_numpy()
    assert {"c0 × c1", "c1 × c0"} & SparseAUCClassifier().fit(X, y).tables_.keys()
    assert not any("×" in name for name in SparseAUCClassifier(pairs=False).fit(X, y).tables_)


@pytest.mark.filterwarnings("ignore::sparseauc.DataWarning")
@pytest.mark.parametrize(
    "model", [SparseAUCClassifier(), SparseAUCClassifier(kernel="linear"), Scorecard()]
)
@pytest.mark.parametrize("repeated", [0, 30])
def test_values_that_identify_a_row_are_never_stored(model, repeated):
    import pickle

    mails = [f"u{at}@example.org" for at in range(300 - repeated)] + ["none"] * repeated
    model = clone(model).fit(X[:300].assign(mail=mails), Y[:300])
    assert b"@example" not in pickle.dumps(model) and "@example" not in model.to_sql("t")


@pytest.mark.parametrize("kernel", [None, "linear"])
def test_partial_fit_never_starts_again_over_a_fitted_model(kernel, tmp_path):
    SparseAUCClassifier(kernel=kernel).fit(X, Y).save(tmp_path / "model")
    before = (model := load(tmp_path / "model")).predict_risk(X)
    with pytest.raises(InputError):
        model.partial_fit(X[:50], Y[:50])
    assert_array_equal(model.predict_risk(X), before)


def test_a_budget_under_the_top_tie_says_so():
    table = (X[["c1"]] > 0).astype(int)
    with pytest.warns(DataWarning, match="gives no alerts, since .* tie"):
        SparseAUCClassifier().fit(table, Y).set_threshold(table, budget=0.05)
