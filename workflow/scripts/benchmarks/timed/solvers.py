"""The papers' solvers and the AUC beside NumPy and scikit-learn."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sparseauc.core.arrays import Matrix
from sparseauc.core.auc import roc_auc
from sparseauc.experiments.design import Design, Representation, fit_scaling
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.solvers.base import Fit, support_size
from sparseauc.solvers.csht import CSHT, run_stage
from sparseauc.solvers.loops.support import Panel
from sparseauc.solvers.problem import Problem, linear_scores
from sparseauc.solvers.registry import make_solver
from sparseauc.solvers.steps import pairwise_step

from .harness import Comparison, Contender, Datasets


def _fourier_rows(data: Datasets, rows: int, size: int) -> tuple[Problem, NDArray, NDArray]:
    """Centred Fourier features of ijcnn1: the training problem, and the test rows and labels."""
    X, y, X_test, y_test = data.split("ijcnn1")
    representation = Representation(["minmax", "center"], FourierMap.draw(X.shape[1], size, 0))
    design = Design(X[:rows], y[:rows], representation, 1.0)
    return design.problem, design.transform(X_test), y_test


def numpy_steps(
    problem: Problem,
    snapshot: tuple,
    samples: NDArray,
    w: NDArray,
    eta: float,
    k: int,
    radius: float,
) -> NDArray:
    """CSHT's inner loop as vectorised float32 NumPy would have it."""
    X, own, weights = problem.X, problem.positive.astype(int), problem.class_weights
    scores, mean_scores, gradient = snapshot
    drift_step, cut = np.float32(eta) * gradient, w.size - k
    for sample in samples:
        i, j, batch = sample[0], sample[1], sample[2:]
        if batch.size:
            drift = weights * np.bincount(own[batch], X[batch] @ w - scores[batch], 2) / batch.size
        else:
            drift = problem.class_means @ w - mean_scores
        e = 2 * weights[own[i]] * (X[i] @ w - scores[i] - drift[own[i]])
        along_j = -weights[own[j]] * (
            2 * (drift[0] - drift[1]) * (2 * own[j] - 1) + e * (own[i] == own[j])
        )
        w -= np.float32(eta * e) * X[i]
        w -= np.float32(eta * along_j) * X[j]
        w -= drift_step
        magnitudes = np.abs(w)
        w *= magnitudes >= np.partition(magnitudes, cut)[cut]
        if (norm := np.sqrt(w @ w)) > radius:
            w *= radius / norm
    return w


def _numpy_fit(solver: CSHT, problem: Problem) -> Fit:
    """`solver.fit` in NumPy, on the same random rows."""
    X, own, rng = problem.X, problem.positive.astype(int), np.random.default_rng(0)
    means, w = problem.class_means, np.zeros(problem.d, np.float32)
    settings = pairwise_step(solver.step, problem), support_size(solver.k, problem.d), solver.radius
    for _ in range(solver.stages):
        scores, mean_scores = X @ w, means @ w
        factors = 2 * problem.class_weights[own] * (scores - mean_scores[own]) / problem.n
        gap = 2 * (1 + mean_scores[0] - mean_scores[1]) * (means[0] - means[1])
        snapshot = scores, mean_scores, factors.astype(np.float32) @ X + gap
        shape = rng.integers(problem.n), 2 + solver.batch * (solver.inner == "sampled")
        numpy_steps(problem, snapshot, rng.integers(problem.n, size=shape), w, *settings)
    return Fit(w)


def csht_step(data: Datasets) -> Iterator[Comparison]:
    problem, test, y_test = _fourier_rows(data, 10_000, 10_000)

    def auc(fit: Fit) -> float:
        return roc_auc(y_test, linear_scores(test, fit.coef))

    sampled = CSHT(2500, step=0.06, stages=20)
    for solver, label in ((sampled, "A = 16"), (replace(sampled, inner="exact"), "exact means")):
        plain = partial(_numpy_fit, solver, problem)
        yield Comparison(
            f"20 stages, n = D = 10,000, k = 2,500, {label}",
            Contender("CSHT", partial(solver.fit, problem), auc, repeats=2),
            [Contender("vectorised NumPy", plain, auc, repeats=1, warm_up=False)],
        )


def _table2_features(X: NDArray, y: NDArray, rounded: bool) -> Design:
    drawn = FourierMap.draw(X.shape[1], y.size // 4, 0)
    return Design(X, y, Representation(["minmax", "center"], drawn, rounded), 1.0)


def csht_bits(data: Datasets) -> Iterator[Comparison]:
    """One of Table 2's final fits, with the time and memory of its features."""
    X, y, X_test, y_test = data.split("a9a")
    solver = CSHT(y.size // 16, step=2**-4)

    def scores(rounded: bool) -> NDArray:
        design = _table2_features(X, y, rounded)
        return design.scores(solver, solver.fit(design.problem), X_test)

    ours, peer = (
        Contender(name, partial(scores, rounded), partial(roc_auc, y_test), 2, warm_up=False)
        for name, rounded in (("8-bit features", True), ("float32 features", False))
    )
    for rounded in (True, False):  # compiles
        replace(solver, k=62).fit(_table2_features(X[:1000], y[:1000], rounded).problem)
    yield Comparison(f"CSHT on a9a, n = {y.size:,}, D = n/4, k = D/4", ours, [peer])


def csht_bytes(data: Datasets) -> Iterator[Comparison]:
    """A stage of n steps on a settled support, beside a plain read of as many bytes in order.

    The count leaves out the whole rows that a step reads when the support may change.
    """
    problem = _table2_features(*data.split("ijcnn1")[:2], rounded=True).problem
    X, n, k = problem.stored[0], problem.n, problem.d // 4
    solver = CSHT(k, step=2**-4, stages=20)
    w, panel = solver.fit(problem).coef.astype(np.float32), Panel(X, k, 2 + solver.batch)
    samples = np.random.default_rng(0).integers(n, size=(n, 2 + solver.batch))
    settings = samples, pairwise_step(solver.step, problem), k, solver.radius, panel
    # The steps' rows and the scores at the snapshot have k bytes each, and its gradient's have D.
    n_bytes = (samples.size + n) * k + n * problem.d
    values = np.ones(n * problem.d // 8 * 2, np.float32)
    passes = round(n_bytes / values.nbytes)
    stage = partial(run_stage, problem, w, *settings)
    yield Comparison(
        f"Reading memory: a stage on ijcnn1, n = {n:,}, D = {problem.d:,}, k = {k:,}",
        Contender("CSHT", stage, repeats=7, n_bytes=n_bytes),
        [
            Contender(
                "BLAS's sdot, in order",
                lambda: [np.dot(*np.split(values, 2)) for _ in range(passes)],
                repeats=7,
                n_bytes=passes * values.nbytes,
            )
        ],
    )


ONE_PASS: dict[str, dict[str, Any]] = {
    "SOLAM": {"passes": 1, "step": 4, "radius": 3},
    "SPAM-L1": {"passes": 1, "step": 16, "l1": 1e-5},
    "SPAM-L2": {"passes": 1, "step": 16},
    "SHT-AUC": {"passes": 1, "step": 4, "block": 50},
    "VRSPAM-L2": {"stages": 1, "step": 0.06, "warm_start": False},
}


def one_pass(data: Datasets) -> Iterator[Comparison]:
    """From the bare array, so that our checks and class means are on the clock as theirs are."""
    from sklearn.linear_model import SGDClassifier

    X, y, X_test, y_test = data.split("ijcnn1")
    narrow, scale = fit_scaling(X, ["minmax", "center"])
    wide, wide_test, _ = _fourier_rows(data, len(y), 1024)
    for rows, test in ((narrow, scale(X_test)), (wide.X, wide_test)):

        def auc(fit: Any, test: NDArray = test) -> float:
            return roc_auc(
                y_test, linear_scores(test, fit.coef if hasattr(fit, "coef") else fit.coef_[0])
            )

        sgd = SGDClassifier(max_iter=1, tol=None, random_state=0)
        peer = Contender("SGDClassifier", partial(sgd.fit, rows, y), auc, repeats=7, target=1.0)
        for method, params in ONE_PASS.items():
            ours = Contender(method, partial(_fit, method, params, rows, y), auc, repeats=7)
            yield Comparison(
                f"One pass over {rows.shape[0]:,} × {rows.shape[1]:,} dense rows", ours, [peer]
            )


def _fit(method: str, params: dict[str, Any], X: Matrix, y: NDArray) -> Any:
    return make_solver(method, **params).fit(Problem(X, y))


def sparse_columns(data: Datasets) -> Iterator[Comparison]:
    X, y, X_test, y_test = data.split("farm_ads")

    def widened(rows: Any, times: int) -> Any:
        return csr_array(
            (rows.data, rows.indices, rows.indptr), (rows.shape[0], times * rows.shape[1])
        )

    def contender(name: str, times: int, target: float | None = None) -> Contender:
        work = partial(_fit, "FTRL-AUC", {}, widened(X, times), y)
        return Contender(
            name,
            work,
            lambda fit: roc_auc(y_test, linear_scores(widened(X_test, times), fit.coef)),
            21,
            target=target,
        )

    ours = contender("FTRL-AUC, 10× as many empty columns added", 11)
    yield Comparison("One pass over farm_ads", ours, [contender("FTRL-AUC, as given", 1, 1 / 1.5)])


def auc_of_scores(data: Datasets) -> Iterator[Comparison]:
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng(0)
    y = rng.random(10_000_000) < 0.1
    scores = rng.normal(size=y.size) + y
    peer = Contender(
        "roc_auc_score", partial(roc_auc_score, y, scores), float, 3, target=3.0, warm_up=False
    )
    yield Comparison(
        "AUC of 10 million generated scores",
        Contender("roc_auc", partial(roc_auc, y, scores), float),
        [peer],
    )


def growth(data: Datasets) -> Iterator[Comparison]:
    """A cost linear in n and d allows 10× the time, so the ratio should be at least 0.1."""
    rng = np.random.default_rng(0)
    base = 20_000, 1000  # 80 MB: beyond the caches already, as the larger ones are
    shapes = {"rows": (10 * base[0], base[1]), "features": (base[0], 10 * base[1])}
    values = rng.random(10 * base[0] * base[1], np.float32) - np.float32(0.5)
    methods: dict[str, Any] = {
        "CSHT": {"stages": 1, "output": "last", "step": 0.05},
        "HT-SVRG": {"stages": 1},
    } | ONE_PASS

    def contender(
        method: str, label: str, n: int, d: int, target: float | None = None
    ) -> Contender:
        X = values[: n * d].reshape(n, d)
        work = partial(_fit, method, methods[method], X, X[:, :10].sum(axis=1) > 1)
        return Contender(f"{method}, {label}", work, repeats=3, target=target)

    for method in ("CSHT", "HT-SVRG", "SHT-AUC", "SPAM-L2"):
        for axis, shape in shapes.items():
            small = contender(method, "20,000 × 1,000 generated", *base, target=0.1)
            yield Comparison(
                f"Growth with 10× the {axis}", contender(method, "larger", *shape), [small]
            )


BENCHMARKS = {
    function.__name__: function
    for function in (
        csht_step,
        csht_bits,
        csht_bytes,
        one_pass,
        sparse_columns,
        auc_of_scores,
        growth,
    )
}
