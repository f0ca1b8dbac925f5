"""CAPO: Li, Tsang and Zhou, "Efficient Optimization of Performance Measures by Classifier
Adaptation" (2013).

The auxiliary classifier is the squared-slack RBF SVM that a Core Vector Machine approximates,
solved exactly on a stratified sample.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array, hstack

from sparseauc.core.arrays import Matrix, MatrixLike
from sparseauc.solvers.base import Fit, State
from sparseauc.solvers.problem import Problem, as_matrix, linear_scores, spread
from sparseauc.solvers.svm_perf import SVMPerf

_CHUNK_ROWS = 2048


def _solve_dual(Q: NDArray) -> NDArray:
    """Maximise Σα - αᵀQα/2 over α ≥ 0, by Newton steps on the rows inside the margin."""
    active = np.ones(len(Q), bool)
    for _ in range(50):
        alpha = np.zeros(len(Q))
        factor = cho_factor(Q[np.ix_(active, active)], overwrite_a=True, check_finite=False)
        alpha[active] = cho_solve(factor, np.ones(active.sum()), check_finite=False)
        inside = Q @ alpha - alpha < 1
        if np.array_equal(inside, active):
            return alpha
        active = inside
    # The steps can cycle in principle; Lawson and Hanson's slower method cannot.
    from scipy.optimize import nnls

    root = np.linalg.cholesky(Q)
    return nnls(root.T, np.linalg.solve(root, np.ones(len(Q))))[0]


def _kernel_plus_one(A: Any, B: Any, width: float) -> NDArray:
    if isinstance(A, np.ndarray):
        B = B.toarray() if hasattr(B, "toarray") else B
        inner, squares = A @ B.T, [(M * M).sum(axis=1) for M in (A, B)]
    else:
        A, B = csr_array(A), csr_array(B)
        inner, squares = (A @ B.T).toarray(), [M.multiply(M).sum(axis=1) for M in (A, B)]
    return np.exp((2 * inner - squares[0][:, None] - squares[1]) / np.float32(width)) + 1


def _augmented(X: Matrix, machine: State) -> Any:
    """The rows (f(x), x), where f = ±1 is the auxiliary classifier."""
    X, alpha, width = as_matrix(X), machine["alpha"], machine["width"][0]
    vectors = csr_array(
        (machine["data"], machine["indices"], machine["indptr"]), (alpha.size, X.shape[1])
    )
    margins = [
        _kernel_plus_one(X[start : start + _CHUNK_ROWS], vectors, width) @ alpha
        for start in range(0, X.shape[0], _CHUNK_ROWS)
    ]
    votes = np.where(np.concatenate(margins) > 0, 1, -1).astype(np.float32)[:, None]
    return np.hstack([votes, X]) if isinstance(X, np.ndarray) else hstack([csr_array(votes), X])


@dataclass(frozen=True)
class CAPO(SVMPerf):
    """Classifier adaptation: `SVMPerf` on the features and the vote of a nonlinear classifier.

    First an SVM with an RBF kernel is trained, which votes f(x) = ±1. The score is then s(x) =
    a·f(x) + w·x, and the objective is::

        minimise  (a² + ‖w‖²)/2 + cost · mean of max(0, 1 - s(x⁺) + s(x⁻))

    The mean is over all pairs of a positive row x⁺ and a negative row x⁻. The paper approximates
    the kernel SVM with a Core Vector Machine; here it is solved exactly on a sample. `Fit.coef`
    holds only w, so use `scores` to score rows.

    Parameters
    ----------
    cost : float, default=100.0
        The weight C of the loss. It is 100 times the parameter `c` of the original SVM-perf
        program.
    tolerance : float, default=1e-3
        Stop when the duality gap is below `cost` times this.
    rounds : int, default=300
        The largest number of cutting planes.
    auxiliary_rows : int, default=5000
        The size of the stratified sample on which the kernel SVM is trained.

    References
    ----------
    Li, Tsang and Zhou, "Efficient Optimization of Performance Measures by Classifier Adaptation",
    IEEE TPAMI 2013.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc import roc_auc
    >>> from sparseauc.solvers import CAPO, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = (X**2).sum(axis=1) > 2  # no linear score ranks these rows well
    >>> fit = CAPO().fit(Problem(X, y))
    >>> roc_auc(y, CAPO().scores(fit, X)) > 0.9
    True
    """

    auxiliary_rows: int = 5000

    def _train_auxiliary(self, problem: Problem, rng: np.random.Generator) -> State:
        share = min(1.0, self.auxiliary_rows / problem.n)
        classes = np.flatnonzero(problem.positive), np.flatnonzero(~problem.positive)
        rows = np.concatenate(
            [rng.permutation(c)[: max(1, round(share * c.size))] for c in classes]
        )
        X, y = problem.X[rows], np.where(problem.positive[rows], 1, -1).astype(np.float32)
        width = 2 * spread(X) ** 2  # the mean squared distance between rows
        Q = _kernel_plus_one(X, X, width) * y * y[:, None] + np.eye(y.size)
        alpha = _solve_dual(Q).astype(np.float32)
        vectors = csr_array(X[alpha > 0])
        arrays = {"data": vectors.data, "indices": vectors.indices, "indptr": vectors.indptr}
        return {"alpha": (alpha * y)[alpha > 0], "width": np.array([width]), **arrays}

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        machine = self._train_auxiliary(problem, rng)
        (fit,) = super().iterate(Problem(_augmented(problem.X, machine), problem.positive), rng)
        yield Fit(fit.coef[1:], fit.epochs, auxiliary={**machine, "vote": fit.coef[:1]})

    def scores(self, fit: Fit, X: MatrixLike) -> NDArray[np.float64]:
        coef = np.concatenate([fit.auxiliary["vote"], fit.coef])
        return linear_scores(_augmented(X, fit.auxiliary), coef)
