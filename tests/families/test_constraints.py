"""Budgets of raw columns, required columns and monotone directions, through the estimators."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sparseauc import InputError, SparseAUCClassifier, SparseAUCClassifierCV, load
from sparseauc.families.registry import KERNELS

BUDGETED = [name for name, fitter in KERNELS.items() if "max_inputs" in fitter.takes]


def claims(n=1500, seed=0):
    """`strong`, `city` and `weak` matter, in that order. `agent` has many levels and no effect."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 4)), columns=["noise", "strong", "weak", "other"])
    X["city"] = rng.choice(list("abcd"), n)
    X["agent"] = rng.integers(100, size=n).astype(str).astype(object) + "x"
    odds = 2 * X.strong + 2 * X.city.isin(["a", "c"]) + 0.7 * X.weak - 3
    X.loc[rng.random(n) < 0.1, "weak"] = np.nan
    return X, (odds + rng.logistic(size=n) > 0).to_numpy()


def estimator(kernel, **options):
    if KERNELS[kernel].needs_validation:
        return SparseAUCClassifierCV(8, kernel=kernel, cv=2, random_state=0, **options)
    return SparseAUCClassifier(8, kernel=kernel, random_state=0, **options)


@pytest.mark.parametrize("kernel", BUDGETED)
def test_a_model_reads_only_the_columns_of_its_budget(kernel, tmp_path):
    X, y = claims()
    model = estimator(kernel, max_inputs=2).fit(X, y)
    assert model.inputs_ == ["strong", "city"]
    scrambled = X.sample(frac=1, random_state=0).reset_index(drop=True).assign(**X[model.inputs_])
    assert_array_equal(model.predict_proba(scrambled), model.predict_proba(X))
    assert model.score(*claims(seed=1)) > 0.85
    model.save(tmp_path / "model.parquet")
    assert load(tmp_path / "model.parquet").inputs_ == model.inputs_


@pytest.mark.parametrize("kernel", ["linear", "additive"])
@pytest.mark.parametrize("seed", range(3))
def test_a_category_of_many_idle_levels_does_not_take_a_real_columns_place(kernel, seed):
    X, y = claims(1000, seed)
    X["agent"] = np.random.default_rng(9).integers(400, size=1000).astype(str).astype(object) + "x"
    assert estimator(kernel, max_inputs=3).fit(X, y).inputs_ == ["strong", "weak", "city"]


@pytest.mark.parametrize("kernel", BUDGETED)
def test_required_columns_enter_and_costs_are_kept(kernel):
    X, y = claims()
    forced = estimator(kernel, max_inputs=2, required=["noise"]).fit(X, y)
    assert forced.inputs_ == ["noise", "strong"]
    assert "agent" in estimator(kernel, required=["agent"]).fit(X, y).inputs_
    costs = {"strong": 2.6, "noise": 2, "other": 2, "agent": 2}
    assert estimator(kernel, max_inputs=2.5, input_costs=costs).fit(X, y).inputs_ == [
        "weak",
        "city",
    ]


@pytest.mark.parametrize("kernel", BUDGETED)
def test_the_curve_rises_and_one_standard_error_takes_the_fewest(kernel):
    X, y = claims()
    options = {"kernel": kernel, "max_inputs": 5, "one_standard_error": True, "random_state": 0}
    model = SparseAUCClassifierCV(8, cv=2, **options).fit(X, y)
    curve = pd.DataFrame(model.input_curve_).set_index("inputs")
    assert curve.index[:3].tolist() == [1, 2, 3]
    assert curve.auc[1] + 0.02 < curve.auc[2]
    best = curve.loc[curve.auc.idxmax()]
    assert len(model.inputs_) == (curve.auc >= best.auc - best.standard_error).idxmax() <= 3


def test_classes_share_one_budget_on_sparse_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 30))
    y = X[:, [4, 9, 20]].argmax(axis=1)
    model = SparseAUCClassifier(max_inputs=3, kernel="linear").fit(sparse.csr_array(X), y)
    assert model.inputs_ == ["x4", "x9", "x20"]
    assert model.score(X, y) > 0.97


@pytest.mark.filterwarnings("ignore::sparseauc.core.errors.DriftWarning")
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.tuples(*[st.sampled_from([-1, 1])] * 3), st.booleans())
def test_linear_scores_follow_their_signs_on_any_row(seed, signs, refit):
    X, y = claims(200, seed)
    asked = dict(zip(["strong", "weak", "noise"], signs, strict=True))
    model = SparseAUCClassifier(monotonic_cst=asked, refit=refit, kernel="linear").fit(X, y)
    rows, rises = claims(50, seed + 1)[0], np.random.default_rng(seed).exponential(3, 50)
    for name, sign in asked.items():
        moved = model.decision_function(rows.assign(**{name: rows[name] + rises}))
        assert np.all(sign * (moved - model.decision_function(rows)) >= -1e-12)


@pytest.mark.parametrize("refit", [False, True])
def test_signs_that_the_data_already_has_change_nothing(refit):
    X, y = claims()
    X = X[["strong", "weak", "noise"]]
    free = SparseAUCClassifier(3, refit=refit, kernel="linear").fit(X, y)
    held = SparseAUCClassifier(
        3, refit=refit, monotonic_cst={"strong": 1, "weak": 1}, kernel="linear"
    ).fit(X, y)
    assert_allclose(held.predict_proba(X), free.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"kernel": "rbf", "max_inputs": 2},
            "'rbf' cannot promise `max_inputs`, which is for 'linear'",
        ),
        ({"kernel": "adaptive", "monotonic_cst": {"weak": 1}}, "cannot promise `monotonic_cst`"),
        ({"solver": "SOLAM", "monotonic_cst": {"weak": 1}}, "'SOLAM' cannot promise"),
        ({"monotonic_cst": {"city": 1}}, "'city' holds categories"),
        ({"monotonic_cst": {"weak": 2}}, "'weak' needs 1, -1 or 0"),
        ({"required": ["strnog"]}, "Did you mean 'strong'"),
        ({"required": ["city", "weak"], "max_inputs": 1}, "`required` columns need 2"),
        ({"input_costs": {"city": 2}}, "needs a budget"),
        ({"input_costs": {"city": -1}, "max_inputs": 2}, "'city' has a negative cost"),
    ],
)
def test_what_cannot_be_promised_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        SparseAUCClassifier(**options).fit(*claims(200))
