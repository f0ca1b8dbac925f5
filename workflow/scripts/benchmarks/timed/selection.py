"""The linear kernel and its solver, beside other ways to choose k features."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import OrthogonalMatchingPursuit
from sklearn.preprocessing import StandardScaler

from sparseauc import SparseAUCClassifier
from sparseauc.core.arrays import Matrix
from sparseauc.core.auc import roc_auc
from sparseauc.experiments.design import Design, Representation
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.solvers.greedy import Greedy
from sparseauc.solvers.problem import Problem

from .harness import Comparison, Contender, Datasets, Unavailable

_LOOSE = 0.1  # skglm's tolerance over its penalty; a larger one would not settle the support
_DOCUMENT_SPLITS = 5
_GENE_SPLITS = 40
_STAGES: dict[str, Callable[..., Any]] = {  # of a fit; the rest is the model itself
    "checks": SparseAUCClassifier._training,
    "validation": SparseAUCClassifier._judged,
    "monitoring profile": SparseAUCClassifier._finished,
}

Scorer = Callable[[Matrix], NDArray]
Method = Callable[[Matrix, NDArray, int], Scorer]  # fits a model of k features


def peer_module(name: str) -> Any:
    """A package of the `bench` extra."""
    try:
        return import_module(name)
    except ImportError as error:
        raise Unavailable(f'{name} is not installed: pip install ".[bench]"') from error


def fit_greedy(X: Matrix, y: NDArray, k: int, ridge: float = 1e-3) -> NDArray:
    """The solver alone, without the estimator's scaling and calibration."""
    return Greedy(k, ridge).fit(Problem(X, y)).coef


def _bisected_lasso(X: Matrix, y: NDArray, k: int) -> Any:
    """skglm's l1 logistic regression with k features, within 5%, by warm-started bisection."""
    model = peer_module("skglm").SparseLogisticRegression(warm_start=True)
    low, high = 0.0, float(np.abs(X.T @ (y - y.mean())).max() / y.size)
    for _ in range(12):
        model.alpha = np.sqrt(low * high) if low else high / 4
        model.tol = _LOOSE * model.alpha
        size = np.count_nonzero(model.fit(X, y).coef_)
        if abs(size - k) <= k // 20:
            break
        low, high = (model.alpha, high) if size > k else (low, model.alpha)
    return model


def _ours(X: Matrix, y: NDArray, k: int) -> Scorer:
    return SparseAUCClassifier(k).fit(X, y).decision_function


def _lasso_on_tfidf(X: Matrix, y: NDArray, k: int) -> Scorer:
    weighting = TfidfTransformer(sublinear_tf=True)
    model = _bisected_lasso(sparse.csc_matrix(weighting.fit_transform(X), dtype=float), y, k)
    return lambda rows: weighting.transform(rows) @ np.ravel(model.coef_)


def _standardised(fit: Callable[[NDArray, NDArray, int], Any]) -> Method:
    """A peer on standardised columns, in the layout and precision that it works in."""

    def method(X: NDArray, y: NDArray, k: int) -> Scorer:
        scaler = StandardScaler()
        model = fit(np.asfortranarray(scaler.fit_transform(X), float), y, k)
        return lambda rows: scaler.transform(rows) @ np.ravel(model.coef_)

    return method


def _pursuit(X: NDArray, y: NDArray, k: int, precompute: bool = False) -> Any:
    model = OrthogonalMatchingPursuit(n_nonzero_coefs=k, precompute=precompute)
    return model.fit(X, y.astype(X.dtype))


def _abess(X: NDArray, y: NDArray, k: int) -> Any:
    return peer_module("abess").LogisticRegression(support_size=[k]).fit(X, 1.0 * y)


def _over_splits(
    name: str, method: Method, splits: list[tuple], k: int, target: float | None = None
) -> Contender:
    """It is timed on the first split, and its AUC is the mean over all."""
    aucs = [roc_auc(y_test, method(X, y, k)(X_test)) for X, y, X_test, y_test in splits]
    work = partial(method, splits[0][0], splits[0][1], k)
    stages = _STAGES if method is _ours else None
    return Contender(name, work, lambda _: float(np.mean(aucs)), 7, target=target, stages=stages)


def documents(data: Datasets) -> Iterator[Comparison]:
    """Both start from raw counts. Ours calibrates and validates; skglm searches for its size."""
    for name in ("pcmac", "basehock", "relathe", "farm_ads"):
        splits = [data.split(name, seed) for seed in range(_DOCUMENT_SPLITS)]
        for k in (50, 200):
            yield Comparison(
                f"k = {k} on {name}, {_shape(splits[0][0])}",
                _over_splits("SparseAUCClassifier", _ours, splits, k),
                [_over_splits("skglm on tf-idf", _lasso_on_tfidf, splits, k, target=1.0)],
            )


def genes(data: Datasets) -> Iterator[Comparison]:
    """A test part holds 13 or 15 rows, so the AUC takes many splits. The best sets the target."""
    fits = {"skglm": _bisected_lasso, "OrthogonalMatchingPursuit": _pursuit, "abess": _abess}
    for name in ("colon", "leukemia"):
        splits = [data.split(name, seed) for seed in range(_GENE_SPLITS)]
        peers = [_over_splits(peer, _standardised(fit), splits, 20) for peer, fit in fits.items()]
        best = max(peers, key=lambda peer: peer.auc(None) if peer.auc else 0)
        yield Comparison(
            f"k = 20 on {name}, {_shape(splits[0][0])}",
            _over_splits("SparseAUCClassifier", _ours, splits, 20),
            [replace(peer, target=1 / 3) if peer is best else peer for peer in peers],
        )


def _shape(X: Matrix) -> str:
    return f"{X.shape[0]:,} × {X.shape[1]:,}"


def _tall(data: Datasets, name: str, n_rows: int) -> Iterator[Comparison]:
    """The solver and the estimator, beside the peer both with and without its Gram matrix."""
    X, y, X_test, y_test = data.split(name)
    drawn, y = FourierMap.draw(X.shape[1], 2048, 0), y[:n_rows]
    design = Design(X[:n_rows], y, Representation(["minmax", "center"], drawn), 1.0)
    X, X_test = design.problem.X, design.transform(X_test)

    def contender(label: str, fit: Callable[[], NDArray], target: float | None = None) -> Contender:
        return Contender(
            label, fit, lambda coef: roc_auc(y_test, X_test @ np.ravel(coef)), 3, target=target
        )

    def pursuits(target: float | None) -> list[Contender]:
        return [
            contender("OMP on the Gram matrix", lambda: _pursuit(X, y, 128, True).coef_, target),
            contender("OMP on the rows", lambda: _pursuit(X, y, 128).coef_, target),
        ]

    title = f"k = 128 of 2,048 Fourier features, {y.size:,} rows of {name}"
    yield Comparison(title, contender("greedy", partial(fit_greedy, X, y, 128)), pursuits(1.0))
    estimator = SparseAUCClassifier(128, kernel="linear")
    ours = contender("SparseAUCClassifier", lambda: estimator.fit(X, y).coef_)
    yield Comparison(title, replace(ours, stages=_STAGES), pursuits(1.0))


def greedy_tall(data: Datasets) -> Iterator[Comparison]:
    """Each side scales nothing and is told the size, except the estimator, which does it all."""
    for name, n_rows in (("ijcnn1", 2000), ("ijcnn1", 3000), ("a9a", 12_000), ("covtype", 40_000)):
        yield from _tall(data, name, n_rows)
