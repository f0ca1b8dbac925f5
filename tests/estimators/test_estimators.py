import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sparseauc import InputError, SparseAUCClassifier, SparseAUCClassifierCV
from sparseauc.estimators import ColumnStats
from sparseauc.moments import class_moments


def rows(n=600, seed=0, shift=-2.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 12))
    return X, rng.random(n) < expit(2 * X[:, 0] - 1.5 * X[:, 4] + X[:, 7] + shift)


def patients(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(50, 10, n),
            "dose": pd.array(rng.integers(5, size=n), "Int64"),
            "ward": rng.choice(np.array(["north", "south", "east", None]), n),
            "born": pd.Timestamp("1950") + pd.to_timedelta(1000 * rng.integers(9, size=n), "D"),
        }
    )
    frame.loc[rng.random(n) < 0.2, "dose"] = pd.NA
    risk = (frame.age - 50) / 10 + 3 * (frame.ward == "south") + 3 * frame.dose.isna()
    return frame, np.where(risk + rng.normal(size=n) > 3, "sick", "fine")


def test_raw_columns_of_any_scale_give_one_model():
    X, y = rows()
    raw = X * 10.0 ** np.arange(-6, 6) + np.r_[1.0, np.zeros(10), 1e12]
    model = SparseAUCClassifier(3, kernel="linear").fit(raw, y)
    assert model.selected_features_.tolist() == model.path_["feature"] == ["x0", "x4", "x7"]
    scores = model.decision_function(raw)
    assert_allclose(
        scores, SparseAUCClassifier(3, kernel="linear").fit(X, y).decision_function(X), atol=1e-6
    )
    assert_allclose(raw @ model.coef_[0] + model.intercept_, scores, atol=1e-6)


def test_layouts_give_one_model_and_stay_untouched(tmp_path):
    X, y = rows()
    X[np.abs(X) < 0.5] = 0
    np.save(tmp_path / "X.npy", X)
    wide_indices = sparse.csr_array(X)
    wide_indices.indices = wide_indices.indices.astype(np.int64)
    wide_indices.indptr = wide_indices.indptr.astype(np.int64)
    expected = SparseAUCClassifier(4, kernel="linear").fit(X, y).decision_function(X)
    layouts = pd.DataFrame(X).to_numpy(), np.repeat(X, 2, axis=1)[:, ::2], X.tolist()
    for given in (*layouts, np.load(tmp_path / "X.npy", mmap_mode="r+"), wide_indices):
        assert_allclose(
            SparseAUCClassifier(4, kernel="linear").fit(given, y).decision_function(given), expected
        )
        assert_array_equal(given.toarray() if sparse.issparse(given) else given, X)


def test_two_million_sparse_columns_stay_sparse():
    rng = np.random.default_rng(0)
    y = np.arange(1000) < 200
    columns = np.c_[np.where(y, 1_999_999, 0), rng.integers(1, 1_999_999, (1000, 9))]
    X = sparse.csr_array((np.ones(10_000), columns.ravel(), np.arange(0, 10_001, 10)))
    SparseAUCClassifier(1, kernel="linear").fit(X[:, :300], y)  # compile before counting
    tracemalloc.start()
    model = SparseAUCClassifier(5, kernel="linear").fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.score(X, y) == 1
    assert peak < 1e9  # dense would be 8e9
    with pytest.raises(InputError, match=r"would need [\d,.]+ GB"):
        SparseAUCClassifier(kernel="rbf", n_components=10**6).fit(X, y)


def test_probabilities_are_calibrated_and_rare_positives_get_predicted():
    (X, y), (X_test, y_test) = rows(8000, 0, -6), rows(40_000, 1, -6)
    for model in (
        SparseAUCClassifier(3, kernel="linear"),
        SparseAUCClassifierCV(random_state=0, kernel="linear"),
    ):
        probability = model.fit(X, y).predict_proba(X_test)[:, 1]
        truth = expit(2 * X_test[:, 0] - 1.5 * X_test[:, 4] + X_test[:, 7] - 6)
        assert np.abs(probability - truth).mean() < 0.15 * truth.mean()
        assert recall_score(y_test, model.predict(X_test), average=None).min() > 0.8
        assert_array_equal(model.set_params(threshold=0.5).predict(X_test), probability > 0.5)


def test_weighted_score_matches_scikit_learn():
    X, y = rows()
    X, weights = X.round(), np.random.default_rng(0).random(len(y))
    model = SparseAUCClassifier(2, kernel="linear").fit(X, y)
    expected = roc_auc_score(y, model.decision_function(X), sample_weight=weights)
    assert model.score(X, y, weights) == pytest.approx(expected)


def test_several_classes():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = SparseAUCClassifier(4, kernel="linear").fit(X[::2], y[::2])
    assert np.count_nonzero(model.coef_, axis=1).tolist() == [4, 4, 4]
    assert (model.predict(X[1::2]) == y[1::2]).mean() > 0.9
    assert_allclose(X @ model.coef_.T + model.intercept_, model.decision_function(X), atol=1e-8)


def test_pipeline_search_and_pickle():
    X, y = rows()
    pipeline = make_pipeline(StandardScaler(), SparseAUCClassifier(kernel="linear"))
    grid = {"sparseaucclassifier__k": [1, 3]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=2, n_jobs=2).fit(X, y)
    assert search.best_params_ == {"sparseaucclassifier__k": 3}
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


@pytest.mark.filterwarnings("ignore::sparseauc.core.errors.DriftWarning")
def test_frames_with_missing_values_categories_and_dates():
    (train, y), (test, y_test) = patients(1500, 0), patients(500, 1)
    model = SparseAUCClassifier(3, kernel="linear").fit(train, y)
    assert set(model.selected_features_) == {"age", "ward=south", "dose is missing"}
    assert model.score(test, y_test) > 0.93
    scores = model.decision_function(test)
    reordered = test[test.columns[::-1]].assign(extra="x").astype({"ward": "category"})
    assert_array_equal(model.decision_function(reordered), scores)
    assert_array_equal(model.decision_function(test.iloc[[3]]), scores[[3]])
    assert_array_equal(model.decision_function(test.replace({"east": "unseen"})), scores)
    with pytest.raises(InputError, match="lacks columns.*'age'"):
        model.predict(test.drop(columns="age"))
    with pytest.raises(InputError, match="'age' held numbers"):
        model.predict(test.assign(age="old"))
    with pytest.raises(InputError, match="'age', row 0: infinity"):
        model.predict(test.assign(age=np.inf))


def test_many_categories_and_row_ids():
    rng = np.random.default_rng(0)
    shop = rng.integers(400, size=4000)
    frame = pd.DataFrame({"shop": pd.Categorical(shop), "id": np.arange(4000)})
    with pytest.warns(UserWarning, match="'id' looks like a row id"):
        model = SparseAUCClassifier(2, kernel="linear").fit(frame, shop < 2)
    assert set(model.selected_features_) == {"shop=0", "shop=1"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 13}, "k = 13 exceeds.*12"),
        ({"k": 0}, "'k' parameter"),
        ({"solver": "csth"}, "Did you mean 'CSHT'"),
        ({"solver": "SOLAM", "k": 3}, "cannot hold a model to k"),
        ({"solver": "CSHT", "ridge": 1}, "belong to 'greedy'"),
        ({"solver": "CSHT", "solver_params": {"stpe": 1}}, "Did you mean 'step'"),
        ({"solver": "SHT-AUC", "solver_params": {"step": 1e9}}, "diverged"),
        ({"pos_label": "yes"}, "unknown pos_label"),
    ],
)
def test_bad_settings_are_named_and_leave_the_old_model(options, message):
    X, y = rows()
    model = SparseAUCClassifier(kernel="linear").fit(X, y)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(X, y)
    assert_array_equal(model.decision_function(X), before)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_shards_match_the_fit_in_memory(kernel):
    X, y = rows()
    X[::9, 2] = np.nan
    model = SparseAUCClassifier(
        6, kernel=kernel, **{"n_components": 300} if kernel == "rbf" else {}, random_state=0
    )
    whole = clone(model).fit(X, y)
    stats = ColumnStats.of(X[:100]) + ColumnStats.of(X[100:])
    transform = model.feature_map(stats).transform
    first, second = (class_moments(X[s], y[s], None, transform) for s in np.s_[:100, 100:])
    model.fit_moments(stats, first + second)
    assert_allclose(model.selected_weights_, whole.selected_weights_, rtol=1e-4)
    assert_allclose(*(one.calibrate(X, y).predict_proba(X) for one in (model, whole)), atol=1e-4)


def test_greedy_in_chunks_equals_fit():
    X, y = rows()
    model = SparseAUCClassifier(5, ridge=1.0, kernel="linear")
    for chunk in np.array_split(np.argsort(y), 20):
        assert np.isfinite(model.partial_fit(X[chunk], y[chunk]).predict_proba(X)).all()
    expected = clone(model).fit(X, y)
    assert_allclose(model.coef_, expected.coef_)
    assert np.abs(model.predict_proba(X) - expected.predict_proba(X)).mean() < 0.02
    assert_allclose(model.fit(X[:300], y[:300]).partial_fit(X[300:], y[300:]).coef_, expected.coef_)


def test_partial_fit_exists_only_where_the_method_streams():
    models = [{"solver": "SOLAM"}, {"solver": "CSHT"}, {"kernel": "adaptive"}, {"refit": True}]
    streams = [hasattr(SparseAUCClassifier(**options), "partial_fit") for options in models]
    assert streams == [True, False, False, False]
    model = SparseAUCClassifier(kernel="rbf", n_components=300).fit(*rows())
    before = model.predict_proba(rows()[0])
    with pytest.raises(InputError, match="cannot go on"):
        model.partial_fit(*rows())
    assert_array_equal(model.predict_proba(rows()[0]), before)


def test_validation_equals_refitting_in_each_fold():
    frame, y = patients(400, 0)
    folds = list(TimeSeriesSplit(3).split(y))
    options = {"kernel": "rbf", "n_components": 64, "random_state": 0}
    model = SparseAUCClassifierCV([2, 9], ridge=[0.1], bandwidth=[1, 2], cv=folds, **options)
    results = pd.DataFrame(model.fit(frame, y).cv_results_)
    assert len(results) == 4
    for row in results.itertuples():
        alone = SparseAUCClassifier(row.k, ridge=row.ridge, bandwidth=row.bandwidth, **options)
        assert row.auc == pytest.approx(cross_val_score(alone, frame, y, cv=folds).mean(), abs=1e-3)
    assert model.best_score_ == results.auc.max()


@pytest.mark.parametrize("kernel", ["linear", "adaptive"])
def test_selection_does_not_leak_into_validation(kernel):
    rng = np.random.default_rng(0)
    model = SparseAUCClassifierCV([16], kernel=kernel, ridge=0.1, cv=2, random_state=0)
    assert model.fit(rng.normal(size=(200, 1000)), np.arange(200) % 2).best_score_ < 0.65


def test_groups_share_a_fold():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    X, y = rng.normal(size=(60, 100))[groups] + rng.normal(0, 0.01, (300, 100)), groups % 2
    model = SparseAUCClassifierCV([50], ridge=0.01, random_state=0, kernel="linear")
    assert model.fit(X, y).best_score_ > 0.95 > 0.75 > model.fit(X, y, groups=groups).best_score_


def test_one_standard_error_takes_the_true_features():
    model = SparseAUCClassifierCV(one_standard_error=True, random_state=0, kernel="linear").fit(
        *rows(3000)
    )
    assert model.selected_features_.tolist() == ["x0", "x4", "x7"]


def test_few_positives_mean_fewer_folds():
    X = rows(40)[0]
    with pytest.warns(UserWarning, match="3 rows: using 3 folds, not 5"):
        model = SparseAUCClassifierCV(cv=5, kernel="linear").fit(X, np.arange(40) < 3)
    assert np.isfinite(model.cv_results_["auc"]).all()
    with pytest.raises(InputError, match="at least 2"):
        model.fit(X, np.arange(40) < 1)


def test_fitting_imports_neither_snakemake_nor_torch():
    code = """
import sys, sparseauc
sparseauc.SparseAUCClassifier().fit([[0], [1], [2]], [0, 1, 1])
assert not {"snakemake", "torch", "matplotlib"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
