import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from sparseauc import InputError, SparseAUCClassifier, SparseAUCClassifierCV, roc_auc
from sparseauc.estimators import ColumnStats
from sparseauc.families.cosines import loops as kernels
from sparseauc.families.cosines.candidates import draw
from sparseauc.families.cosines.inputs import Inputs
from sparseauc.families.cosines.terms import Terms


def ring(n, seed):
    """Positives lie in a ring of two of eight columns, of which one is heavily skewed."""
    X = np.random.default_rng(seed).normal(size=(n, 8))
    y = np.abs(np.hypot(X[:, 0], X[:, 1]) - 1.2) < 0.2
    X[:, 0] = np.exp(4 * X[:, 0])
    return X, y


@pytest.fixture
def terms():
    rng = np.random.default_rng(0)
    drawn = draw(30, 25, Terms.none(), np.zeros(0), 1.0, rng)
    terms = Terms.packed(drawn.inputs, drawn.frequencies, rng.random(30))
    U = rng.normal(size=(25, 700)).astype(np.float32)
    angles = np.einsum("js,jsi->ji", terms.frequencies.astype(float), U[terms.inputs])
    return terms, U, 2 * np.pi * (angles + terms.phases[:, None]), rng


def test_values_sums_and_correlations_match_numpy(terms):
    terms, U, angles, rng = terms
    weights, residuals = rng.normal(size=30), rng.normal(size=700).astype(np.float32)
    assert_allclose(terms.values(U), np.cos(angles), atol=1e-5)
    assert_allclose(terms.sums(U, weights), weights @ np.cos(angles), atol=1e-4)
    expected = np.column_stack([np.cos(angles) @ residuals, np.sin(angles) @ residuals])
    assert_allclose(kernels.correlations(U, terms.arrays, residuals), expected, atol=1e-3)


def test_gradient_matches_numpy(terms):
    terms, U, angles, rng = terms
    weights, shares = rng.normal(size=30).astype(np.float32), rng.random(700, np.float32)
    targets, rows = (rng.random(700) < 0.3).astype(np.float32), rng.permutation(700)[:256]
    scratch = np.empty((25, kernels.PADDED), np.float32), np.empty((30, 256), np.float32)
    gradient = np.zeros((30, 12), np.float32)
    on_intercept = kernels.batch_gradient(
        U.T.copy(), rows, targets, shares, terms.arrays, weights, np.float32(0.5), scratch, gradient
    )
    angles = angles[:, rows]
    errors = shares[rows] * (expit(weights @ np.cos(angles) + 0.5) - targets[rows])
    pulls = -2 * np.pi * weights[:, None] * np.sin(angles) * errors
    on_slots = np.einsum("ji,jsi->js", pulls, U[:, rows][terms.inputs]) * (terms.frequencies != 0)
    expected = np.column_stack([on_slots, pulls.sum(axis=1), np.cos(angles) @ errors])
    assert_allclose(gradient, expected, atol=5e-3)
    assert_allclose(on_intercept, errors.sum(), atol=1e-3)


def test_children_read_each_input_once(terms):
    terms, _, _, rng = terms
    children = draw(500, 25, terms, np.ones(30), 1.0, rng)
    assert children.size == 500
    assert all(
        len(set(row[:w])) == w for row, w in zip(children.inputs, children.widths, strict=True)
    )


def test_inputs_interpolate_the_ranks_of_a_skewed_column():
    X = np.exp(np.random.default_rng(0).normal(size=(3000, 1)))
    inputs = Inputs.learn(ColumnStats.of(X).scaling(), X, np.ones(3000))
    by_value, by_rank = inputs.transform(X)
    assert np.corrcoef(by_value, X[:, 0])[0, 1] > 0.99999
    assert np.corrcoef(by_rank, rankdata(X))[0, 1] > 0.999
    beyond = np.r_[X, [[-5.0], [1e30]]]
    expected = np.interp(inputs.scaling.transform(beyond)[:, 1], inputs.knots[1], inputs.levels[1])
    assert_allclose(inputs.transform(beyond)[1], expected, atol=1e-5)


def test_finds_a_ring_with_exactly_k_terms_whatever_the_threads_and_storage():
    (X, y), test = ring(2000, 0), ring(2000, 1)
    model = SparseAUCClassifier(24, kernel="adaptive", ridge=0.003, random_state=0).fit(X, y)
    assert (
        model.score(*test)
        > 0.97
        > 0.8
        > SparseAUCClassifier(kernel="linear").fit(X, y).score(*test)
    )
    assert np.count_nonzero(model.selected_weights_) == model.k_ == 24
    assert model.selected_features_[0].startswith(("cos(x0", "cos(x1"))
    scores = model.decision_function(test[0])
    assert_allclose(model.decision_function(sparse.csr_array(test[0])), scores, atol=1e-4)
    assert_array_equal(model.set_params(n_jobs=2).fit(X, y).decision_function(test[0]), scores)


def test_validation_takes_cosines_for_a_ring_and_linear_terms_for_a_plane():
    X, y = ring(1000, 0)
    model = SparseAUCClassifierCV(16, kernel="adaptive", cv=2, random_state=0)
    assert model.fit(X, y).bandwidth_ == 1
    assert model.validation_curve_["k"].tolist() == [4, 8, 16]
    X = np.random.default_rng(0).normal(size=(3300, 20))
    y = X.sum(axis=1) + 2 * np.random.default_rng(1).logistic(size=3300) > 3
    assert model.fit(X[:300], y[:300]).bandwidth_ == np.inf
    theirs = LogisticRegression().fit(X[:300], y[:300]).decision_function(X[300:])
    assert model.score(X[300:], y[300:]) > roc_auc(y[300:], theirs) - 0.01


def test_linear_terms_on_documents_read_ten_words_each():
    rng = np.random.default_rng(0)
    X = sparse.csr_array(rng.poisson(np.r_[[0.3] * 20, [0.02] * 1480], (900, 1500)).astype(float))
    y = X[:, :10].sum(axis=1) > X[:, 10:20].sum(axis=1)
    model = SparseAUCClassifier(2, kernel="adaptive", bandwidth=np.inf, ridge=1).fit(
        X[:700], y[:700]
    )
    words = {word for name in model.selected_features_ for word in name[7:-1].split(", ")}
    assert words == {f"x{j}" for j in range(20)}
    assert model.score(X[700:], y[700:]) > 0.9
    assert_allclose(model.decision_function(X.toarray()), model.decision_function(X), atol=1e-9)


def test_weights_decide_which_rows_count():
    X, y = ring(1500, 0)
    weights = np.repeat([1.0, 1e-3], 1500)
    model = SparseAUCClassifier(16, kernel="adaptive", ridge=0.003, random_state=0)
    assert model.fit(np.r_[X, X], np.r_[y, ~y], weights).score(X, y) > 0.9
    assert model.fit(np.r_[X, X], np.r_[y, ~y], weights[::-1]).score(X, y) < 0.1


def test_on_few_rows_a_weight_is_a_repeat_and_order_is_nothing():
    X, y = ring(200, 0)
    weights = np.arange(200) % 3
    model = SparseAUCClassifier(4, kernel="adaptive", random_state=0)
    weighted = model.fit(X, y, weights).predict_proba(X)
    repeated = np.repeat(np.arange(200), weights)[::-1]
    assert_allclose(model.fit(X[repeated], y[repeated]).predict_proba(X), weighted)


@pytest.mark.parametrize("options", [{"refit": False}, {"solver": "logistic"}])
def test_other_weights_on_the_learned_terms(options):
    X, y = ring(1000, 0)
    model = SparseAUCClassifier(16, kernel="adaptive", ridge=0.003, random_state=0, **options)
    assert model.fit(X, y).score(*ring(1000, 1)) > 0.9


def test_constant_columns_give_chance_and_huge_k_is_refused():
    X, y = np.ones((40, 3)), np.arange(40) < 10
    assert SparseAUCClassifierCV(8, kernel="adaptive", cv=2).fit(X, y).score(X, y) == 0.5
    with pytest.raises(InputError, match="limit is 4,096"):
        SparseAUCClassifier(10**6, kernel="adaptive").fit(X, y)
