"""`SparseAUCClassifier.fit`, with the linear kernel, beside other ways to choose k features."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc import ColumnStats, SparseAUCClassifier
from sparseauc.core.arrays import Matrix
from sparseauc.core.auc import roc_auc
from sparseauc.experiments.design import Design, Representation
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.solvers.greedy import Greedy
from sparseauc.solvers.problem import Problem

from .harness import Comparison, Contender, Datasets, Unavailable

_LOOSE = 0.1  # skglm's tolerance over its penalty; a larger one would not settle the support


def peer_module(name: str) -> Any:
    """A package of the `bench` extra."""
    try:
        return import_module(name)
    except ImportError as error:
        raise Unavailable(f'{name} is not installed: pip install ".[bench]"') from error


def fit_greedy(X: Matrix, y: NDArray, k: int, ridge: float = 1e-3) -> NDArray:
    """The solver alone, without the estimator's scaling and calibration."""
    return Greedy(k, ridge).fit(Problem(X, y)).coef


def _l1_logistic(X: Matrix, y: NDArray, k: int) -> tuple[Any, int]:
    """skglm's model at the penalty that keeps nearest to k features, found off the clock."""
    model = peer_module("skglm").SparseLogisticRegression
    high = float(np.abs(X.T @ (y - y.mean()).astype(X.dtype)).max() / y.size)
    search, low, sizes = model(warm_start=True), 0.0, {}
    for _ in range(12):
        search.alpha = np.sqrt(low * high) if low else high / 4
        search.tol = _LOOSE * search.alpha
        sizes[search.alpha] = size = np.count_nonzero(search.fit(X, y).coef_)
        if abs(size - k) <= k // 20:
            break
        low, high = (search.alpha, high) if size > k else (low, search.alpha)
    alpha = min(sizes, key=lambda alpha: abs(sizes[alpha] - k))
    return model(alpha, tol=_LOOSE * alpha), int(sizes[alpha])


def _comparison(
    title: str, rows: tuple[Any, NDArray, Any, NDArray], k: int, slow_peers: bool = True
) -> Comparison:
    """Each peer gets the layout and precision that it works in, and is told the support size."""
    from sklearn.linear_model import OrthogonalMatchingPursuit

    X, y, X_test, y_test = rows
    is_dense, is_tall = isinstance(X, np.ndarray), X.shape[0] > X.shape[1]
    repeats = 3 if is_tall else 7

    def auc(model: Any) -> float:
        if isinstance(model, SparseAUCClassifier):
            return roc_auc(y_test, model.decision_function(X_test))
        return roc_auc(y_test, X_test @ np.ravel(model.coef_))

    def contender(
        name: str, model: Any, data: Any, labels: NDArray, slow: bool = False
    ) -> Contender:
        work = partial(model.fit, data, labels)
        return Contender(name, work, auc, 1 if slow else repeats, warm_up=not slow)

    peers = []
    if is_dense:  # OMP takes no sparse rows, and abess is over a hundred times slower on them
        omp = OrthogonalMatchingPursuit(n_nonzero_coefs=k, precompute=is_tall)
        peers.append(contender("OrthogonalMatchingPursuit", omp, X, y.astype(np.float32)))
    if slow_peers:
        double = (np.asfortranarray(X) if is_dense else sparse.csc_matrix(X)).astype(np.float64)
        for name in ("Linear", "Logistic") if is_dense else ():
            model = getattr(peer_module("abess"), f"{name}Regression")(support_size=[k])
            peers.append(contender(f"abess, {name.lower()}", model, double, 1.0 * y, is_tall))
        lasso, size = _l1_logistic(double, y, k)
        peers.append(contender(f"skglm l1 logistic, {size} features", lasso, double, y, is_tall))
    return Comparison(
        title,
        contender("SparseAUCClassifier", SparseAUCClassifier(k, kernel="linear"), X, y),
        peers,
    )


def greedy_tall(data: Datasets) -> Iterator[Comparison]:
    """Peers that would take minutes meet only the smallest case."""
    for name, most in (
        ("covtype", 40_000),
        ("ijcnn1", 40_000),
        ("a9a", 40_000),
        ("ijcnn1", 10_000),
    ):
        X, y, X_test, y_test = data.split(name)
        drawn = FourierMap.draw(X.shape[1], 2048, 0)
        design = Design(X[:most], y[:most], Representation(["minmax", "center"], drawn), 1.0)
        rows = design.problem.X, y[:most], design.transform(X_test), y_test
        title = f"k = 128 of 2,048 Fourier features, {design.problem.n:,} rows of {name}"
        yield _comparison(title, rows, 128, slow_peers=most == 10_000)


def greedy_wide(data: Datasets) -> Iterator[Comparison]:
    """All get scaled columns, which the peers need and the estimator would make itself."""
    for name, k in (
        ("leukemia", 20),
        ("colon", 20),
        ("farm_ads", 200),
        ("pcmac", 200),
        ("basehock", 200),
    ):
        X, y, X_test, y_test = data.split(name)
        scaling = ColumnStats.of(X).scaling()
        rows = scaling.transform(X), y, scaling.transform(X_test), y_test
        comparison = _comparison(f"k = {k} on {name}, {X.shape[0]:,} × {X.shape[1]:,}", rows, k)
        yield comparison
        if name == "farm_ads":
            bare = Contender("greedy", partial(fit_greedy, rows[0], y, k), repeats=7)
            yield replace(comparison, title=f"{comparison.title}, the solver alone", ours=bare)
