"""The estimator with given hyperparameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MethodType
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Label, Table, TableLike
from sparseauc.core.errors import InputError, Unsupported
from sparseauc.estimators.deployment import Method
from sparseauc.estimators.kernels import KernelEstimator
from sparseauc.estimators.parameters import Signs, SpecialValues
from sparseauc.estimators.training import CONSTRAINTS, Seed, model_of, read_rows
from sparseauc.families.linear.fixed import solve_moments
from sparseauc.families.linear.scaled import Candidates
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.families.registry import KERNELS
from sparseauc.fitting.sample import Sample, targets_of
from sparseauc.fitting.settings import Settings
from sparseauc.fitting.training import Rows
from sparseauc.model.schema import Schema
from sparseauc.moments import ClassMoments


def _streaming(method: Method) -> Method:
    """Hide `method` on a model that cannot learn from chunks, with an error that says why."""

    class Conditional:
        def __get__(self, model: Any, owner: type | None = None) -> Any:
            if model is None:
                return method
            fitter = KERNELS.get(model.kernel or "linear")
            constrained = any(getattr(model, name) is not None for name in CONSTRAINTS)
            if not fitter or constrained or not fitter.streams(model.solver, model.refit):
                raise Unsupported(
                    "partial_fit needs the linear or rbf kernel, no constraints, and 'greedy' "
                    "without `refit` or an online solver."
                )
            if "model_" in vars(model) and model._stream is None:
                raise Unsupported(
                    "partial_fit cannot go on from this model, which kept no state to learn "
                    "from. Use partial_fit from the first chunk on, or `fit` on all the rows."
                )
            return MethodType(method, model)

    return cast(Method, Conditional())


class SparseAUCClassifier(KernelEstimator):
    """A small model that ranks positives above negatives, fitted with given hyperparameters.

    It takes raw columns: arrays, sparse matrices, or data frames with missing values, categories
    and dates. By default its log-odds are a sum of small tables. The linear and rbf kernels instead
    add, one at a time, the feature that most lowers the pairwise loss::

        mean over positives i and negatives j of (1 - w·φ(xᵢ) + w·φ(xⱼ))² + λ‖w‖²

    That is a smooth stand-in for 1 - AUC. A parameter that the kernel does not use is refused.

    Parameters
    ----------
    k : int, optional
        The largest number of tables, or the number of features. By default it is chosen from the
        data, except that an explicit linear, rbf or adaptive `kernel` takes up to 128 features.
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
    ridge : float, optional
        The l2 penalty λ, divided by the mean variance of the features. By default it is chosen from
        the shape of the data.
    refit : bool, optional
        Whether the features that "greedy" selects get new weights from logistic regression. By
        default they do only with the adaptive kernel and on word counts. False also leaves word
        counts undamped.
    bandwidth : float, default=1.0
        The width σ of the rbf kernel, relative to the spread of the scaled rows. For the adaptive
        kernel it divides the frequencies, and `numpy.inf` makes the terms linear.
    n_components : int, default=2048
        The number of random Fourier features from which the rbf kernel selects.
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
    SparseAUCClassifierCV : Chooses the size and the penalty by validation.
    Scorecard : Fits a card of whole points that a person can add up.

    References
    ----------
    Wang, Liu and Gu, "Towards Nonlinear Sparse AUC Maximization via Compositional Stochastic Hard
    Thresholding", for the loss under a bound on the number of features.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sparseauc import SparseAUCClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = SparseAUCClassifier(k=3).fit(X, y)
    >>> len(model.selected_features_), model.score(X, y) > 0.98
    (3, True)
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        kernel: str | None = None,
        solver: str = "greedy",
        solver_params: dict[str, Any] | None = None,
        ridge: float | None = None,
        refit: bool | None = None,
        bandwidth: float = 1.0,
        n_components: int = 2048,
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

    def _checked_settings(self, X: Table | None = None) -> Settings:
        """The parameters as the fitters take them: for the rows `X`, or else for chunks of rows."""
        hyperparameters = {"k": self.k, "ridge": self.ridge, "bandwidth": self.bandwidth}
        return self._settings_for(X, "linear" if X is None else None, **hyperparameters)

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Select the features, and fit their weights and the calibration.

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
            Rows that share a value, such as the visits of one patient, are not independent. The
            model is then fitted and calibrated for new groups.

        Returns
        -------
        self
            This estimator.
        """
        return self._fit_rows(X, y, sample_weight, groups)

    def _fit(self, rows: Rows) -> Self:
        settings = self._checked_settings(rows.table)
        training = self._training(KERNELS[settings.kernel], settings, rows)
        return self._fit_as_given(settings, training)

    @_streaming
    def partial_fit(
        self,
        X: TableLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more chunk of rows.

        The first chunk fixes the categories and the values that replace missing ones. It also fixes
        the scaling, except for the "greedy" solver with the linear kernel.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        y : array-like of shape (n_samples,)
            The labels.
        classes : array-like, optional
            Every label that any chunk will hold. The first chunk needs it, unless it holds every
            class.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for.

        Returns
        -------
        self
            This estimator.
        """
        settings, stream = self._checked_settings(), getattr(self, "_stream", None)
        rows, fitter = (
            read_rows(X, y, sample_weight, pos_label=self.pos_label),
            KERNELS[settings.kernel],
        )
        if stream is None:
            if classes is None and np.unique(rows.y).size < 2:
                classes = _usual_pair(rows.y)
            training = self._training(fitter, settings, rows, classes)
            sample, classes = training.sample, training.classes
            stream = fitter.fixed(settings).new_stream(settings, sample)
        else:
            sample = self._later_sample(rows.with_weight())
            self._check_resumable(settings, classes)
            settings, classes = replace(settings, seed=self._settings.seed), self.model_.classes
        stream = stream.extended(settings, sample)
        model = model_of(sample.columns, classes, stream.rankers(settings))
        if hasattr(self, "model_"):
            model = replace(model, flipped=self.model_.flipped, roles=self.model_.roles)
        else:
            model = replace(model, roles=rows.roles)
        self._set_model(model, settings, stream)
        self._streamed = True
        return self

    def _later_sample(self, rows: Rows) -> Sample:
        table, y, weights = rows.table, rows.y, rows.weights
        schema = self.model_.schema.extended(table, owner := type(self).__name__)
        if weights is not None or schema.weight_unit != 1:
            weights = (np.ones(y.size) if weights is None else weights) / schema.weight_unit
        return Sample(
            schema.apply(table, owner), targets_of(y, self.model_.classes), weights, schema
        )

    def _check_resumable(self, settings: Settings, classes: Any) -> None:
        if classes is not None and set(np.unique(classes)) != set(self.classes_):
            raise InputError(f"classes={classes!r} differs from {self.classes_.tolist()}.")
        for name in ("kernel", "solver", "solver_params", "bandwidth", "n_components"):
            if getattr(settings, name) != getattr(self._settings, name):
                raise InputError(f"`{name}` changed since the first chunk; start again.")

    def feature_map(self, stats: ColumnStats) -> Candidates:
        """Make the scaling and the candidate features that `fit` would use, from statistics alone.

        Parameters
        ----------
        stats : ColumnStats
            The statistics of all the shards, merged with `+`.

        Returns
        -------
        Candidates
            The features. Pass their `transform` to `sparseauc.class_moments` on each shard.
        """
        if constraints := list(self._constraints()):
            raise InputError(f"`{constraints[0]}` needs all the rows at once; call `fit`.")
        if self.kernel == "rbf" and not isinstance(self.random_state, int | np.integer):
            raise InputError("every shard must draw the same features: set random_state to an int.")
        settings = self._checked_settings()
        return KERNELS[settings.kernel].fixed(settings).features(settings, stats)

    def fit_moments(
        self,
        stats: ColumnStats,
        moments: ClassMoments,
        classes: Sequence[Label] = (0, 1),
        feature_names: Sequence[str] | None = None,
    ) -> Self:
        """Fit the "greedy" solver from the merged moments of shards, without their rows.

        The weights are those that `fit` would give. Until you call `calibrate`, the probabilities
        assume that each class's scores are normally distributed.

        Parameters
        ----------
        stats : ColumnStats
            The statistics that were passed to `feature_map`.
        moments : ClassMoments
            The results of `sparseauc.class_moments` on all the shards, merged with `+`.
        classes : pair of labels, default=(0, 1)
            The negative label, and then the positive one.
        feature_names : sequence of str, optional
            The names of the raw columns.

        Returns
        -------
        self
            This estimator.
        """
        settings, n_columns = self._checked_settings(), stats.mean.size
        if len(classes) != 2 or classes[0] == classes[1]:
            raise InputError(f"classes must be (negative, positive); got {classes!r}.")
        names = None if feature_names is None else list(map(str, feature_names))
        if names is not None and len(names) != n_columns:
            raise InputError(f"got {len(names)} feature_names for {n_columns} columns.")
        ranker = solve_moments(settings, self.feature_map(stats), moments)
        model = model_of(Schema(n_columns, names, {}), np.array(classes), [ranker])
        return self._set_model(model, settings)


def _usual_pair(y: NDArray) -> NDArray:
    """Both classes of a chunk that shows one, where its label leaves no doubt."""
    if y.dtype.kind == "b":
        return np.array([False, True])
    if y.dtype.kind in "iuf" and y[0] in (0, -1):
        return np.array([y[0], 1], y.dtype)
    raise InputError("the first chunk holds one class; name them all with `classes=`.")
