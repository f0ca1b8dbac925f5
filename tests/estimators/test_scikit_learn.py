"""scikit-learn's own checks, on every kernel."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from sparseauc import SparseAUCClassifier, SparseAUCClassifierCV
from sparseauc.families.registry import KERNELS

SMALL = {"rbf": {"n_components": 64}, "adaptive": {"k": 4}, "auto": {"k": 4, "ridge": 0.1}}
ESTIMATORS = [
    SparseAUCClassifierCV(kernel=name, cv=2, **SMALL.get(name, {}))
    if fitter.needs_validation
    else SparseAUCClassifier(kernel=name, **SMALL.get(name, {}))
    for name, fitter in KERNELS.items()
]


@parametrize_with_checks([*ESTIMATORS, SparseAUCClassifierCV(ridge=[0.01, 1], cv=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
