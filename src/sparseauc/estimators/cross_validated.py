"""The estimator that chooses its own k, ridge and bandwidth."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Table
from sparseauc.core.errors import InputError
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.estimators.kernels import KernelEstimator
from sparseauc.estimators.training import Seed
from sparseauc.families.registry import KERNELS
from sparseauc.fitting.models import fit_validated
from sparseauc.fitting.search import Choices
from sparseauc.fitting.training import Rows


def _values(name: str, given: Any, kind: type) -> list[Any] | None:
    """A parameter's candidates, in increasing order."""
    if given is None:
        return None
    values = np.ravel(given).tolist()
    in_range = all(isinstance(v, kind) and v > 0 for v in values)  # type: ignore[operator]
    if not (values and in_range) or (name != "bandwidth" and np.inf in values):
        wanted = "integers" if kind is Integral else "numbers"
        raise InputError(f"`{name}` must hold positive {wanted}; got {given!r}.")
    return sorted(set(values))


class SparseAUCClassifierCV(KernelEstimator):
    """Chooses k, ridge and bandwidth by validation AUC, then fits on all the rows.

    Categories, scaling, features and selection are learned again inside each fold, and the
    probabilities are calibrated on held-out scores. Parameters not listed here are those of
    `SparseAUCClassifier`.

    Parameters
    ----------
    k : int or sequence of int, optional
        The largest size to try (by default 512), or the sizes themselves.
    ridge, bandwidth : float or sequence of float, optional
        The values to try.
    cv : int, splitter or list of (train, validation) row numbers, optional
        By default five stratified folds, of which large data needs only the first few.
    one_standard_error : bool
        Take the smallest k, or under `max_inputs` the fewest columns, whose AUC is within one
        standard error of the best.

    Attributes
    ----------
    ridge_, bandwidth_ : float or None
        The chosen values; None where the model has no such setting.
    best_score_ : float
        The chosen model's validation AUC.
    validation_curve_ : dict of "k" and "auc"
        The best validation AUC at each size.
    input_curve_ : dict of "inputs", "auc" and "standard_error"
        Validation AUC against the number of raw columns, if `max_inputs` is set.
    cv_results_ : dict of "k", "ridge", "bandwidth", "auc" and "standard_error"
        Every point tried.

    See Also
    --------
    SparseAUCClassifier : The other parameters and attributes.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = SparseAUCClassifierCV(max_inputs=3, random_state=0).fit(X, y)
    >>> model.input_curve_["inputs"].tolist(), model.best_score_ > 0.98
    ([1, 2, 3], True)
    """

    listed = ("k", "ridge", "bandwidth")
    saved_attributes = (
        *BaseSparseAUC.saved_attributes,
        "ridge_",
        "bandwidth_",
        "best_score_",
        "cv_results_",
        "_input_curve",
    )

    def __init__(
        self,
        k: int | Sequence[int] | None = None,
        *,
        kernel: str | None = None,
        solver: str = "greedy",
        solver_params: dict[str, Any] | None = None,
        ridge: float | Sequence[float] | None = None,
        refit: bool | None = None,
        bandwidth: float | Sequence[float] | None = None,
        n_components: int = 2048,
        cv: Any = None,
        one_standard_error: bool = False,
        pos_label: Any = None,
        threshold: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        max_inputs: float | None = None,
        required: Sequence[str | int] | None = None,
        input_costs: Mapping[Any, float] | None = None,
        monotonic_cst: Mapping[Any, int] | None = None,
        special_values: Any = None,
        gaps: str = "own",
        pairs: bool = True,
        verbose: int = 0,
    ) -> None:
        self.k = k
        self.kernel = kernel
        self.solver = solver
        self.solver_params = solver_params
        self.ridge = ridge
        self.refit = refit
        self.bandwidth = bandwidth
        self.n_components = n_components
        self.cv = cv
        self.one_standard_error = one_standard_error
        self.pos_label = pos_label
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_inputs = max_inputs
        self.required = required
        self.input_costs = input_costs
        self.monotonic_cst = monotonic_cst
        self.special_values = special_values
        self.gaps = gaps
        self.pairs = pairs
        self.verbose = verbose

    def _choices(self) -> Choices:
        largest = int(self.k) if isinstance(self.k, Integral) else None
        return Choices(
            largest,
            None if largest else _values("k", self.k, Integral),
            _values("ridge", self.ridge, Real),
            _values("bandwidth", self.bandwidth, Real),
        )

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Validate, choose, and fit on all the rows.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw columns, with any gaps, categories and dates.
        y : array-like of shape (n_samples,)
            Two or more classes.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for. It adds no evidence.
        groups : array-like of shape (n_samples,), optional
            Rows that share a value, such as the visits of one patient, are not independent. They
            share a fold, and the model is fitted and calibrated for new groups.

        Returns
        -------
        self
        """
        return self.fit_rows(X, y, sample_weight, groups)

    def _fit(self, rows: Rows) -> Self:
        settings, choices = self._checked_settings(rows.table), self._choices()
        training = self._training(fitter := KERNELS[settings.kernel], settings, rows)
        folds = training.folds(self.cv, settings.seed)
        found = fit_validated(
            fitter, settings, training.sample, folds, choices, self.one_standard_error
        )
        self.ridge_, self.bandwidth_ = found.candidate.ridge, found.candidate.bandwidth
        self.best_score_, self.cv_results_ = found.auc, found.results
        self._input_curve = found.input_curve
        return self.set_model(
            self._finished(training, found.rankers, found.held_out), found.settings
        )

    @property
    def input_curve_(self) -> dict[str, NDArray]:
        """Validation "auc" and its "standard_error" by the number of "inputs", up to the budget."""
        if (curve := getattr(self, "_input_curve", None)) is None:
            raise AttributeError("input_curve_ needs a fit with `max_inputs` set")
        return curve

    @property
    def validation_curve_(self) -> dict[str, NDArray]:
        """The best validation AUC at each size, at `bandwidth_`. Without a `k`, at `k_` alone."""
        results = self.cv_results_
        chosen = np.isnan(results["bandwidth"]) | (results["bandwidth"] == self.bandwidth_)
        tried, aucs = results["k"][chosen], results["auc"][chosen]
        sizes = np.unique(tried)
        best = np.array([aucs[tried == k].max() for k in sizes])
        return {"k": np.where(sizes > 0, sizes, self.k_), "auc": best}
