"""The moment solver and the estimators: moments, scoring, threads and growth."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import ssyrk

from sparseauc import ColumnStats, SparseAUCClassifier, SparseAUCClassifierCV
from sparseauc.core.arrays import Matrix
from sparseauc.core.auc import roc_auc
from sparseauc.core.threads import thread_count
from sparseauc.moments import class_moments
from sparseauc.solvers.boosting import LightGBM
from sparseauc.solvers.problem import Problem

from .harness import Comparison, Contender, Datasets, Unavailable
from .selection import documents, fit_greedy, genes, greedy_tall, peer_module


def _fourier(X: Matrix, size: int) -> Any:
    model = SparseAUCClassifier(kernel="rbf", n_components=size, random_state=0)
    return model.feature_map(ColumnStats.of(X))


def _million(X: NDArray) -> NDArray:
    return X[np.random.default_rng(0).integers(len(X), size=1_000_000)]


def moments(data: Datasets) -> Iterator[Comparison]:
    X, y = (part[:20_000] for part in data.split("ijcnn1")[:2])
    features = _fourier(X, 4096)
    ours = partial(class_moments, X, y, transform=features.transform)
    out = np.zeros((4096, 4096), np.float32, order="F")
    bare = partial(ssyrk, 1.0, features.transform(X).T, c=out, overwrite_c=True)
    yield Comparison(
        "Class moments of 20,000 rows, D = 4,096, features included",
        Contender("class_moments", ours, repeats=3),
        [Contender("a bare ssyrk", bare, repeats=3, target=0.8)],
    )


def scoring(data: Datasets) -> Iterator[Comparison]:
    lightgbm = peer_module("lightgbm")
    X, y, X_test, y_test = data.split("ijcnn1")
    model = SparseAUCClassifierCV(kernel="adaptive", random_state=0).fit(X, y)
    stored = LightGBM().fit(Problem(X, y)).auxiliary["model"]
    booster = lightgbm.Booster(model_str=stored.tobytes().decode())
    rows = _million(X_test)

    def contender(name: str, score: Callable[[NDArray], Any], **options: Any) -> Contender:
        auc = roc_auc(y_test, score(X_test))
        return Contender(name, partial(score, rows), lambda _: auc, **options)

    trees = partial(booster.predict, raw_score=True, num_threads=1)
    name = f"LightGBM, {booster.num_trees()} trees"
    yield Comparison(
        "Scoring 1 million rows drawn from ijcnn1",
        contender(f"adaptive, k = {model.k_}", model.decision_function),
        [contender(name, trees, repeats=1, warm_up=False, target=5.0)],
    )


def threads(data: Datasets) -> Iterator[Comparison]:
    if thread_count(-1) < 2:
        raise Unavailable("the machine has one core")
    X, y, X_test, _ = data.split("ijcnn1")
    features, rows = _fourier(X, 2048), _million(X_test)
    model = SparseAUCClassifier(512, kernel="adaptive", random_state=0).fit(X[:5000], y[:5000])
    works: dict[str, Callable[..., Any]] = {
        "2,048 Fourier features of ijcnn1": partial(features.transform, X),
        "their class moments": partial(class_moments, X, y, transform=features.transform),
        "scoring 1 million rows, adaptive, k = 512": lambda n_jobs: model.set_params(
            n_jobs=n_jobs
        ).decision_function(rows),
    }
    for title, work in works.items():
        one, two = (
            Contender(f"n_jobs = {n}", partial(work, n_jobs=n), repeats=5, clock=time.perf_counter)
            for n in (1, 2)
        )
        yield Comparison(f"Threads: {title}", two, [replace(one, target=1.6)])


def growth(data: Datasets) -> Iterator[Comparison]:
    """The target is the inverse of the factor by which the stated cost grows."""
    values = np.random.default_rng(0).random(200_000_000, np.float32) - np.float32(0.5)
    methods: list[tuple[str, Callable[..., Any], tuple[int, int], int]] = [
        ("greedy, k = 32, O(nDk)", partial(fit_greedy, k=32), (19_000, 1024), 1),
        ("class moments, O(nD²)", class_moments, (20_000, 200), 2),
    ]

    def contender(name: str, work: Any, n: int, d: int, target: float | None = None) -> Contender:
        X = values[: n * d].reshape(n, d)
        y = X[:, :40].sum(axis=1) > 2
        return Contender(f"{name}, {n:,} × {d:,}", partial(work, X, y), repeats=3, target=target)

    for name, work, (n, d), power in methods:
        for axis, shape, factor in (
            ("rows", (10 * n, d), 10),
            ("features", (n, 10 * d), 10**power),
        ):
            small = contender(name, work, n, d, 1 / factor)
            yield Comparison(f"Growth with 10× the {axis}", contender(name, work, *shape), [small])


BENCHMARKS = {
    function.__name__: function
    for function in (greedy_tall, documents, genes, moments, scoring, threads, growth)
}
