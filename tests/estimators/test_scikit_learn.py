"""scikit-learn's own checks, on every kernel."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from sparseauc import SparseAUCClassifier, SparseAUCClassifierCV

SMALL = {"rbf": {"n_components": 64}, "adaptive": {"k": 4}}
ESTIMATORS = [
    SparseAUCClassifier(kernel=name, **SMALL.get(name, {})) for name in ("linear", *SMALL)
]
ESTIMATORS += [SparseAUCClassifier(), SparseAUCClassifierCV(kernel="auto", cv=2)]


@parametrize_with_checks([*ESTIMATORS, SparseAUCClassifierCV(ridge=[0.01, 1], cv=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
