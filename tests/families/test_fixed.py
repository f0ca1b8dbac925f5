import numpy as np
import pytest
from numpy.testing import assert_allclose

from sparseauc import SparseAUCClassifier
from sparseauc.families.linear.scaling import Scaling


@pytest.mark.parametrize(("shift", "unit", "copies"), [(1, 1, 0), (1e3, 1, 1), (0, 1e25, 1)])
def test_float32_columns_are_read_in_place_only_where_that_gives_the_same_model(
    shift, unit, copies, monkeypatch
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2100, 1000))
    y = X[:, :6].sum(axis=1) + rng.normal(size=len(X)) > 1
    X = (unit * (X + shift) * rng.uniform(0.01, 100, X.shape[1])).astype(np.float32)
    expected = SparseAUCClassifier(9, kernel="linear").fit(X.astype(np.float64), y)
    sizes, transform = [], Scaling.transform
    monkeypatch.setattr(
        Scaling, "transform", lambda self, *args: sizes.append(self.size) or transform(self, *args)
    )
    model = SparseAUCClassifier(9, kernel="linear").fit(X, y)
    assert sizes.count(X.shape[1]) == copies
    assert_allclose(model.coef_, expected.coef_, rtol=1e-4)


@pytest.mark.parametrize(("n_columns", "ridge"), [(8, 8 / 200), (400, 80 / 200)])
def test_the_default_ridge_grows_with_the_root_of_many_columns(n_columns, ridge):
    X = np.random.default_rng(0).normal(size=(200, n_columns))
    default, given = (
        SparseAUCClassifier(4, ridge=r, kernel="linear").fit(X, X[:, 0] > 0) for r in (None, ridge)
    )
    assert_allclose(default.coef_, given.coef_)
