"""The estimator that chooses its own k, ridge and bandwidth."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Label, TableLike
from sparseauc.core.errors import InputError
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.estimators.kernels import KernelEstimator
from sparseauc.estimators.parameters import Folds, Signs, SpecialValues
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
    """A `SparseAUCClassifier` that chooses its size and penalty by validation AUC.

    The categories, the scaling and the features are learned again inside each fold. The final model
    is fitted on all the rows, and its probabilities are calibrated on the held-out scores.

    Parameters
    ----------
    k : int or sequence of int, optional
        The largest size to try, by default 512, or a list of the sizes to try.
    kernel : {"additive", "auto", "linear", "rbf", "adaptive"}, optional
        The kind of model. "additive" is a sum of tables over single inputs and pairs. "auto" adds
        learned cosines to those where they help. "linear" is a weighted sum of the columns, "rbf"
        one of random Fourier features, and "adaptive" one of learned cosines. The default is
        "additive". It is "linear" for sparse rows, for more columns than rows, and with `solver`,
        `ridge`, `refit` or `partial_fit`.
    solver : str, default="greedy"
        The method that fits a linear or rbf model: any name in `sparseauc.solvers.method_names()`.
    solver_params : dict, optional
        The hyperparameters of that method.
    ridge : float or sequence of float, optional
        The l2 penalties to try, each divided by the mean variance of the features.
    refit : bool, optional
        Whether the features that "greedy" selects get new weights from logistic regression. By
        default they do only with the adaptive kernel and on word counts. False also leaves word
        counts undamped.
    bandwidth : float or sequence of float, optional
        The widths to try for the rbf or adaptive kernel.
    n_components : int, default=2048
        The number of random Fourier features from which the rbf kernel selects.
    cv : int, splitter or list of (train, validation) index arrays, optional
        The validation folds. By default five stratified folds, of which large data uses only the
        first few.
    one_standard_error : bool, default=False
        Whether to take the smallest model whose AUC is within one standard error of the best. With
        `max_inputs`, that is the model with the fewest inputs.
    pos_label : int, str or bool, optional
        The positive class, which risks, alerts and reasons are about. By default it is the greater
        number, "yes" or True, or else the rarer of two words.
    threshold : float, optional
        The risk above which `predict` gives the positive class. By default it is the share of
        positives in training, which balances the error rates of the two classes.
    random_state : int or RandomState, optional
        The seed of the folds and of any random features.
    n_jobs : int, optional
        The number of threads: one by default, and every core for -1. The model does not depend on
        it.
    max_inputs : float, optional
        The largest number of raw columns that the model may read. A categorical column counts once.
        With `input_costs`, it is their largest total cost. The rbf kernel does not support it.
    required : list of str or int, optional
        Columns that the model must read, by name or position. They count toward `max_inputs`.
    input_costs : dict, optional
        The cost of each column, by name or position. Columns that are not listed cost 1.
    monotonic_cst : dict or array-like of shape (n_features,), optional
        For each column, 1 if the risk must never fall as it rises, -1 if the risk must never rise,
        and 0 for no constraint. It needs two classes and the linear, additive or auto kernel.
    special_values : list, dict of lists, or list of lists, optional
        Numbers that are codes, not amounts, for all columns or for each. Each gets its own bin. By
        default obvious codes such as 999999 are detected; an empty list turns that off.
    gaps : {"own", "neutral"}, default="own"
        How the tables treat a missing value: "own" learns an effect for it, and "neutral" gives it
        none.
    pairs : bool, default=True
        Whether a table may span two inputs.
    verbose : int, default=0
        Show progress bars if it is above 0.

    Attributes
    ----------
    best_score_ : float
        The validation AUC of the chosen model.
    ridge_ : float or None
        The chosen penalty, or None if the model has no such setting.
    bandwidth_ : float or None
        The chosen width, or None if the model has no such setting.
    validation_curve_ : dict of str to ndarray
        The best validation "auc" at each size "k".
    input_curve_ : dict of str to ndarray
        The validation "auc" and its "standard_error" for each number of "inputs". It needs
        `max_inputs`.
    cv_results_ : dict of str to ndarray
        The "k", "ridge", "bandwidth", "auc" and "standard_error" of every point that was tried.
    model_ : Model
        The fitted model as plain data: its schema, features, weights and calibration.
    inputs_ : list of str
        The raw columns that the model reads.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    pos_label_ : int, str, bool or None
        The positive class. It is None with more than two classes.
    threshold_ : float or None
        The risk above which `predict` gives the positive class.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of str
        The names of those columns, if they had names.
    kernel_ : str
        The kernel that was used.
    k_ : int
        The number of features, or of tables.
    selected_features_ : ndarray of str
        The names of the features, in order of selection. With three or more classes, a list of such
        arrays.
    selected_weights_ : ndarray
        The weights of those features, on scaled columns.
    tables_ : dict of str to DataFrame
        The bins of each table, with their log-odds and training rows. Only for models with tables.
    coef_ : ndarray
        The weights of the raw columns in `decision_function`. Only for linear models.
    intercept_ : ndarray
        The constant of `decision_function`. Only for linear models.

    See Also
    --------
    SparseAUCClassifier : The same models, with given hyperparameters.
    evaluate : Measures a model on held-out rows.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sparseauc import SparseAUCClassifierCV
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = SparseAUCClassifierCV(max_inputs=3, random_state=0).fit(X, y)
    >>> model.input_curve_["inputs"].tolist(), model.best_score_ > 0.98
    ([1, 2, 3], True)
    """

    _list_parameters = ("k", "ridge", "bandwidth")
    _saved_attributes = (
        *BaseSparseAUC._saved_attributes,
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
        cv: Folds | None = None,
        one_standard_error: bool = False,
        pos_label: Label | None = None,
        threshold: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        max_inputs: float | None = None,
        required: Sequence[str | int] | None = None,
        input_costs: Mapping[str, float] | Mapping[int, float] | None = None,
        monotonic_cst: Signs | None = None,
        special_values: SpecialValues | None = None,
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
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose the hyperparameters by validation, and then fit on all the rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Raw columns, which may hold missing values, categories and dates.
        y : array-like of shape (n_samples,)
            The labels, of two or more classes.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for. Rates and thresholds follow the
            weights, but a large weight does not count as more evidence.
        groups : array-like of shape (n_samples,), optional
            Rows that share a value, such as the visits of one patient, are not independent. They
            share a fold, and the model is fitted and calibrated for new groups.

        Returns
        -------
        self
            This estimator.
        """
        return self._fit_rows(X, y, sample_weight, groups)

    def _fit(self, rows: Rows) -> Self:
        settings, choices = self._settings_for(rows.table), self._choices()
        training = self._training(fitter := KERNELS[settings.kernel], settings, rows)
        folds = training.folds(self.cv, settings.seed)
        validated = fit_validated(
            fitter, settings, training.sample, folds, choices, self.one_standard_error
        )
        self.ridge_, self.bandwidth_ = validated.candidate.ridge, validated.candidate.bandwidth
        self.best_score_, self.cv_results_ = validated.auc, validated.results
        self._input_curve = validated.input_curve
        return self._set_model(
            self._finished(training, validated.rankers, validated.held_out), validated.settings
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
