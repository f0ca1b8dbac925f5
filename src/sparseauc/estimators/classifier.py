"""The estimator with given hyperparameters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import MethodType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Table
from sparseauc.core.errors import InputError, Unsupported
from sparseauc.estimators.kernels import KernelEstimator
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


def _streaming(method: Callable[..., Any]) -> Any:
    """`method`, which a model that cannot learn from chunks lacks. The error says why."""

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

    return Conditional()


class SparseAUCClassifier(KernelEstimator):
    """A small model that ranks positives above negatives, fitted with given hyperparameters.

    It takes raw columns: arrays, sparse rows, or data frames with gaps, categories and dates. By
    default its log-odds are a sum of small tables. The linear and rbf kernels add, one at a time,
    the feature that most lowers the pairwise loss

        mean over positive i and negative j of (1 - w·φ(x_i) + w·φ(x_j))² + λ‖w‖²,

    a smooth stand-in for 1 - AUC. A parameter that the kernel has no use for is refused.

    Parameters
    ----------
    k : int, optional
        The most tables, or the number of features. By default the data decide, but a kernel of
        features that is named gets 128.
    kernel : {"additive", "auto", "linear", "rbf", "adaptive"}, optional
        Tables over single columns and pairs; those with learned cosines where they pay; the
        columns; random Fourier features; or learned cosines alone. By default additive, but linear
        for sparse rows, more columns than rows, `solver`, `ridge`, `refit` or `partial_fit`.
    solver : str
        Any name in `sparseauc.solvers.method_names()`.
    solver_params : dict, optional
        That method's hyperparameters.
    ridge : float, optional
        The l2 penalty over the mean feature variance; by default it follows the data's shape.
    refit : bool, optional
        Whether `greedy` refits the chosen features with a logistic loss; by default only with
        the adaptive kernel and on documents. False also leaves the counts of words undamped.
    bandwidth : float
        The rbf kernel's σ over the spread of the scaled rows. It divides the frequencies that the
        adaptive kernel draws, and `numpy.inf` makes that kernel's terms linear.
    n_components : int
        The number of rbf candidates.
    pos_label : optional
        The class of risks and alerts: by default the greater number, yes or true, or else the
        rarer word.
    threshold : float, optional
        The probability above which `predict` gives `pos_label`; by default its prevalence in
        training, which balances the two classes' error rates.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads. The model does not depend on their number.
    max_inputs : float, optional
        The most raw columns that the model may read, a category counting once. With
        `input_costs`, the most that they may cost together. Not for the rbf kernel.
    required : list of column names or positions, optional
        Columns that the model must read. They count toward `max_inputs`.
    input_costs : dict, optional
        The cost of some columns, by name or position. The others cost 1.
    monotonic_cst : dict or array-like of shape (n_features,), optional
        1 for a column in which the score must never fall, -1 for one in which it must never rise.
        For two classes, with the linear and additive kernels.
    special_values : list, or a dict or list of lists by column, optional
        Numbers that are codes, and get bins of their own. Plain ones are found without it.
    gaps : {"own", "neutral"}
        Whether a gap gets an effect of its own in the tables, or none.
    pairs : bool
        Whether tables may span two columns.
    verbose : int, default=0
        Whether to show progress bars.

    Attributes
    ----------
    model_ : Model
        The fitted model as plain data: schema, features, weights and calibration.
    inputs_ : list of str
        The raw columns that a score needs.
    selected_features_, selected_weights_ : ndarray of shape (k_,)
        The features' names and weights. Lists of such arrays for three or more classes.
    k_ : int
        The number of features.
    coef_, intercept_ : ndarray
        The decision function of a linear model.
    kernel_ : str
        The kernel that was used.
    tables_ : dict of DataFrame
        The bins of each table, with their log-odds and training rows.
    classes_ : ndarray of shape (n_classes,)
    pos_label_ : label or None
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)

    See Also
    --------
    SparseAUCClassifierCV : Chooses the size and the penalty by validation.

    References
    ----------
    Wang, Liu and Gu, "Towards Nonlinear Sparse AUC Maximization via Compositional Stochastic Hard
    Thresholding", for the loss under a bound on the number of features.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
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

    def checked_settings(self, X: Table | None = None) -> Settings:
        """The parameters as the fitters take them: for the rows `X`, or else for chunks of rows."""
        own = {"k": self.k, "ridge": self.ridge, "bandwidth": self.bandwidth}
        return self._checked_settings(X, "linear" if X is None else None, **own)

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the scaling, the features, their weights and the calibration from these rows.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw columns, with any gaps, categories and dates.
        y : array-like of shape (n_samples,)
            Two or more classes.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for. It adds no evidence.
        groups : array-like of shape (n_samples,), optional
            Rows that share a value, such as the visits of one patient, are not independent. The
            model is then fitted and calibrated for new groups.

        Returns
        -------
        self
        """
        return self.fit_rows(X, y, sample_weight, groups)

    def _fit(self, rows: Rows) -> Self:
        settings = self.checked_settings(rows.table)
        training = self._training(KERNELS[settings.kernel], settings, rows)
        return self._fit_as_given(settings, training)

    @_streaming
    def partial_fit(
        self, X: Table, y: ArrayLike, classes: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more chunk. The first needs `classes`, unless it holds every class.

        The first chunk fixes the categories, the values that stand in for missing ones and,
        except for `greedy` with the linear kernel, the scaling.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        classes : array-like, optional
            Every label that any chunk will hold.
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        settings, stream = self.checked_settings(), getattr(self, "_stream", None)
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
        self.set_model(model, settings, stream)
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
        """The scaling and candidate features that `fit` would use on rows with these statistics.

        Parameters
        ----------
        stats : ColumnStats
            Of all the shards, merged with `+`.

        Returns
        -------
        Features
            Pass its `transform` to `sparseauc.class_moments` on each shard.
        """
        for name in self._constraints():
            raise InputError(f"`{name}` needs all the rows at once; call `fit`.")
        if self.kernel == "rbf" and not isinstance(self.random_state, int | np.integer):
            raise InputError("every shard must draw the same features: set random_state to an int.")
        settings = self.checked_settings()
        return KERNELS[settings.kernel].fixed(settings).features(settings, stats)

    def fit_moments(
        self,
        stats: ColumnStats,
        moments: ClassMoments,
        classes: Sequence[Any] = (0, 1),
        feature_names: Sequence[str] | None = None,
    ) -> Self:
        """Fit `greedy` from the merged `moments` of `feature_map(stats)`, with no rows.

        The weights are those of `fit`. The probabilities assume normal scores until `calibrate`.

        Parameters
        ----------
        stats : ColumnStats
        moments : ClassMoments
        classes : (negative label, positive label), default=(0, 1)
        feature_names : sequence of str, optional

        Returns
        -------
        self
        """
        settings, n_columns = self.checked_settings(), stats.mean.size
        if len(classes) != 2 or classes[0] == classes[1]:
            raise InputError(f"classes must be (negative, positive); got {classes!r}.")
        names = None if feature_names is None else list(map(str, feature_names))
        if names is not None and len(names) != n_columns:
            raise InputError(f"got {len(names)} feature_names for {n_columns} columns.")
        ranker = solve_moments(settings, self.feature_map(stats), moments)
        model = model_of(Schema(n_columns, names, {}), np.array(classes), [ranker])
        return self.set_model(model, settings)


def _usual_pair(y: NDArray) -> NDArray:
    """Both classes of a chunk that shows one, where its label leaves no doubt."""
    if y.dtype.kind == "b":
        return np.array([False, True])
    if y.dtype.kind in "iuf" and y[0] in (0, -1):
        return np.array([y[0], 1], y.dtype)
    raise InputError("the first chunk holds one class; name them all with `classes=`.")
