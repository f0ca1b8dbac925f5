"""Explanations sum to the log-odds, and importances name the columns that matter."""

import pickle
from pathlib import Path
from runpy import run_path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logit
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE, SelectFromModel

from sparseauc import InputError, SparseAUCClassifier, SparseAUCClassifierCV, load
from sparseauc.core.errors import DriftWarning
from sparseauc.families.registry import KERNELS
from sparseauc.model.description import describe
from sparseauc.model.formula import evaluate

RELEASED = Path(__file__).parents[1] / "released/571b81c"
# Rows in which an input is held at its mean are rightly unlike those of training.
HOLDS_INPUTS_FIXED = pytest.mark.filterwarnings("ignore::sparseauc.core.errors.DriftWarning")


def loans(n=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 4)), 10 + np.arange(n), ["noise", "debt", "idle", "age"])
    X.insert(1, "job", rng.choice(["clerk", "cook", "pilot"], n))
    y = 2 * X["debt"] + 2 * (X["job"] == "cook") + X["age"] + rng.logistic(size=n) / 2 > 2
    return X.assign(age=X["age"].mask(rng.random(n) < 0.1)), y


def fitted(kernel, X, y):
    if KERNELS[kernel].needs_validation:
        return SparseAUCClassifierCV(kernel=kernel, cv=2, random_state=0).fit(X, y)
    k = {"rbf": 32, "adaptive": 16}.get(kernel)
    return SparseAUCClassifier(
        k, kernel=kernel, **{"n_components": 256} if kernel == "rbf" else {}, random_state=0
    ).fit(X, y)


def assert_sums(model, X):
    shares = model.explain(X)
    assert_allclose(shares.sum(axis=1), model.model_.log_odds(X)[:, 0], atol=1e-4)
    assert shares["baseline"].nunique() == 1
    return shares


@pytest.mark.parametrize("kernel", KERNELS)
def test_shares_sum_and_importances_survive_a_file(kernel, tmp_path):
    X, y = loans()
    model = fitted(kernel, X, y)
    odd = X.assign(job=np.resize(["new", None, "cook"], len(X)), debt=X["debt"].shift())
    with pytest.warns(DriftWarning, match="'job' has a level that the model does not know"):
        shares = assert_sums(model, pd.concat([X, odd]))[: len(X)]
    assert list(shares) == [*model.inputs_, "baseline"] and shares.index.equals(X.index)
    assert_allclose(model.explain(X[5:6]), shares[5:6], atol=1e-9)

    importances = pd.Series(model.feature_importances_, X.columns)
    deviations = (shares - shares.mean()).abs().mean().reindex(X.columns, fill_value=0)
    assert_allclose(importances, deviations / deviations.sum(), atol=1e-9)
    assert importances.idxmax() == "debt" and set(importances.nsmallest(2).index) == {
        "noise",
        "idle",
    }
    model.save(tmp_path / "model.parquet")
    assert_allclose(load(tmp_path / "model.parquet").feature_importances_, importances)


@HOLDS_INPUTS_FIXED
def test_a_linear_share_is_the_slope_times_the_distance_from_the_mean():
    X, y = loans()
    X = X[["debt", "noise"]]
    model = SparseAUCClassifier(kernel="linear").fit(X, y)
    base = logit(model.predict_proba(X.mean().to_frame().T)[0, 1])
    for name in X:
        alone = X.assign(**X.mean().drop(name))
        assert_allclose(model.explain(X)[name], logit(model.predict_proba(alone)[:, 1]) - base)
    assert_allclose(model.explain(X)["baseline"], base)


@HOLDS_INPUTS_FIXED
def test_cosines_are_shared_by_integrated_gradients():
    X, y = loans()
    X = X[["debt", "noise", "idle"]]
    model = fitted("rbf", X, y)
    mean, row = X.mean().to_numpy(), X.iloc[3].to_numpy()
    path = mean + np.linspace(0.005, 0.995, 100)[:, None] * (row - mean)

    def odds(points):
        return model.model_.log_odds(pd.DataFrame(points, columns=X.columns))[:, 0]

    slopes = [np.mean(odds(path + step) - odds(path - step)) / 0.02 for step in 0.01 * np.eye(3)]
    assert_allclose(model.explain(X).iloc[3, :3], slopes * (row - mean), atol=2e-3)


def test_a_pairs_table_is_split_equally():
    X = np.random.default_rng(0).normal(size=(1500, 2))
    model = fitted("additive", X, X[:, 0] * X[:, 1] > 0.2)
    terms = describe(model.model_.schema, model.model_.rankers[0]).terms
    parts = {tuple(a.column for a in t.axes): evaluate(t, dict(enumerate(X.T))) for t in terms}
    pair = parts.get((0, 1), parts.get((1, 0)))
    assert pair.std() > 1
    assert_allclose(model.explain(X)["x1"], parts.get((1,), 0) + pair / 2, atol=1e-9)


@pytest.mark.parametrize("solver", ["LightGBM", "CAPO"])
def test_solvers_that_are_no_sum_of_features(solver):
    pytest.importorskip("lightgbm") if solver == "LightGBM" else None
    X, y = loans(300)
    model = SparseAUCClassifier(solver=solver, random_state=0).fit(X, y)
    assert assert_sums(model, X[:50]).std().idxmax() == "debt"


def test_sparse_rows_and_documents():
    words = sparse.random_array((200, 1500), density=0.02, random_state=0, format="csr")
    y = words[:, :40].sum(axis=1) > 0.5
    for options in ({}, {"kernel": "adaptive", "bandwidth": np.inf}, {"kernel": "adaptive"}):
        assert_sums(SparseAUCClassifier(8, random_state=0, **options).fit(words, y), words[:20])


def test_several_classes_need_a_label_and_an_input_may_be_named_baseline():
    X, y = loans()
    X = X.rename(columns={"debt": "baseline"})
    with pytest.raises(NotFittedError):
        SparseAUCClassifier(kernel="linear").explain(X)
    model = SparseAUCClassifier(3, kernel="linear").fit(
        X, np.where(X["noise"] > 1, "c", np.where(y, "b", "a"))
    )
    with pytest.raises(InputError, match="3 classes; name one with `label`"):
        model.explain(X)
    shares = model.explain(X, "b")
    assert "baseline (input)" in shares and shares.columns.is_unique
    assert_allclose(shares.sum(axis=1), model.decision_function(X)[:, 1])


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
@pytest.mark.parametrize(
    "name", ["linear", "cv_rbf", "cv_adaptive", "linear_terms", "solam_stream"]
)
def test_released_models_explain_and_have_importances(name):
    X = run_path(RELEASED.with_name("cases.py"))["frame"](160)[0]
    stored = pickle.loads((RELEASED / f"{name}.pickle").read_bytes())
    for model in (load(RELEASED / f"{name}.parquet"), stored):
        shares = assert_sums(model, X)
        deviations = (shares - shares.mean()).abs().mean().reindex(X.columns, fill_value=0)
        assert_allclose(model.feature_importances_, deviations / deviations.sum(), atol=0.12)


@pytest.mark.parametrize("kernel", ["linear", "adaptive", "additive"])
def test_selectors_keep_the_columns_that_matter(kernel):
    X, y = loans()
    model = SparseAUCClassifier(6, kernel=kernel, random_state=0)
    getter = {"importance_getter": "feature_importances_"}
    selector = SelectFromModel(model, max_features=2, threshold=0, **getter).fit(X, y)
    assert set(selector.get_feature_names_out()) == {"debt", "job"}
    numbers = X.drop(columns="job").fillna(0)
    selector = RFE(model.set_params(k=None), n_features_to_select=2, **getter).fit(numbers, y)
    assert set(selector.get_feature_names_out()) == {"debt", "age"}
