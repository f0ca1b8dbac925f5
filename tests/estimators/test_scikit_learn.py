"""scikit-learn's own checks, on every kernel."""

import pytest
import sklearn
from sklearn.utils.estimator_checks import parametrize_with_checks

from sparseauc import Scorecard, SparseAUCClassifier, SparseAUCClassifierCV

SMALL = {"rbf": {"n_components": 64}, "adaptive": {"k": 4}}
ESTIMATORS = [
    SparseAUCClassifier(kernel=name, **SMALL.get(name, {})) for name in ("linear", *SMALL)
]
ESTIMATORS += [SparseAUCClassifier(), Scorecard(2)]


def faulty_checks(estimator):
    """For a two-class estimator, 1.6 gives the weighted and the repeated rows other labels."""
    if not (sklearn.__version__.startswith("1.6.") and isinstance(estimator, Scorecard)):
        return {}
    names = (f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse"))
    return dict.fromkeys(names, "the check is faulty")


@parametrize_with_checks(
    [*ESTIMATORS, SparseAUCClassifierCV(ridge=[0.01, 1], cv=2)],
    expected_failed_checks=faulty_checks,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


# Two of the checks fit four distinct rows. Their copies stay in one fold, which leaves two folds.
@pytest.mark.filterwarnings("ignore:.*using 2 folds, not 5:sparseauc.DataWarning")
@pytest.mark.whole_run
@parametrize_with_checks([SparseAUCClassifierCV(kernel="auto")])
def test_scikit_learn_checks_on_the_default_search_of_auto(estimator, check):
    check(estimator)
