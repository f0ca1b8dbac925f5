"""LightGBM, as a control. It needs the `lightgbm` extra."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparseauc.core.arrays import Matrix, MatrixLike
from sparseauc.core.errors import InputError
from sparseauc.core.splits import folds, require_class_sizes
from sparseauc.solvers.base import Fit, Solver, State
from sparseauc.solvers.problem import Problem


def _lightgbm() -> Any:
    try:
        import lightgbm
    except ImportError as error:
        raise InputError('LightGBM is not installed: pip install ".[lightgbm]"') from error
    return lightgbm


def _accepted(X: Matrix) -> Any:
    """LightGBM takes SciPy's sparse matrices but not its sparse arrays."""
    return X if isinstance(X, np.ndarray) else csr_matrix(X)


@dataclass(frozen=True)
class LightGBM(Solver):
    """Gradient-boosted trees, as a nonlinear control.

    The trees minimise the logistic loss. Boosting stops early on the AUC of a fifth of the training
    rows. It needs the `lightgbm` extra.

    `Fit.coef` holds each feature's number of splits, and `Fit.auxiliary` the trees. Use `scores` to
    score rows.

    Parameters
    ----------
    learning_rate : float, default=0.05
        The factor by which each new tree is shrunk.
    leaves : int, default=31
        The largest number of leaves in a tree.
    rounds : int, default=3000
        The largest number of trees.
    patience : int, default=50
        Stop after this many trees without a better validation AUC.
    feature_share : float, default=1.0
        The share of the features that each tree may use.
    bins : int, default=255
        The largest number of bins for a feature.

    References
    ----------
    Ke and others, "LightGBM: A Highly Efficient Gradient Boosting Decision Tree", NeurIPS 2017.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import LightGBM, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = LightGBM(rounds=10).fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> sorted(np.argsort(fit.coef)[-2:].tolist())  # the features with the most splits
    [1, 4]
    """

    learning_rate: float = 0.05
    leaves: int = 31
    rounds: int = 3000
    patience: int = 50
    feature_share: float = 1.0
    bins: int = 255

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        lightgbm, seed = _lightgbm(), int(rng.integers(2**31))
        require_class_sizes(problem.positive, 2, "early stopping")
        train, valid = folds(problem.positive, min(5, *np.bincount(problem.positive)), seed)[0]
        settings = {
            "objective": "binary",
            "metric": "auc",
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": min(20, max(1, train.size // 10)),  # or tiny data never splits
            "feature_fraction": self.feature_share,
            "max_bin": self.bins,
            "early_stopping_round": self.patience,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": seed,
            "verbose": -1,
        }
        X, y = _accepted(problem.X), problem.positive.astype(np.float32)
        data = lightgbm.Dataset(X[train], y[train])
        model = lightgbm.train(settings, data, self.rounds, [data.create_valid(X[valid], y[valid])])
        auxiliary = {
            "model": np.frombuffer(model.model_to_string().encode(), np.uint8),
            "size": np.array([model.feature_importance().sum()]),
        }
        yield Fit(model.feature_importance().astype(np.float64), auxiliary=auxiliary)

    def scores(self, fit: Fit, X: MatrixLike) -> NDArray[np.float64]:
        return _booster(fit.auxiliary).predict(_accepted(X), raw_score=True, num_threads=1)


def _booster(auxiliary: State) -> Any:
    return _lightgbm().Booster(model_str=auxiliary["model"].tobytes().decode())


def shapley_values(auxiliary: State, X: Matrix) -> Matrix:
    """Each feature's share of each row's score (TreeSHAP), and then the mean score."""
    return _booster(auxiliary).predict(_accepted(X), pred_contrib=True, num_threads=1)
