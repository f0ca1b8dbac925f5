"""The estimator with given hyperparameters."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils._param_validation import Interval
from sklearn.utils.metaestimators import available_if

from sparseauc.core.arrays import Table
from sparseauc.core.errors import InputError
from sparseauc.core.limits import FIT_LESS, within_memory
from sparseauc.estimators.base import BANDWIDTH, COUNT, BaseSparseAUC, Seed, read_rows
from sparseauc.estimators.labels import ordered_classes
from sparseauc.families.linear.fixed import solve_moments
from sparseauc.families.linear.scaled import Candidates
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.families.registry import KERNELS
from sparseauc.fitting.models import calibrated, fit_calibrated
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings
from sparseauc.model.importances import measured
from sparseauc.model.model import Model
from sparseauc.model.schema import Schema
from sparseauc.moments import ClassMoments

# After `fit`, `greedy` keeps the moments of up to this many features (1 MB) for `partial_fit`.
_KEPT_MOMENTS = 256


def _streams(model: "SparseAUCClassifier") -> bool:
    fitter = KERNELS.get(model.kernel)
    return bool(fitter and fitter.streams(model.solver, model.refit) and not model._constraints())


class SparseAUCClassifier(BaseSparseAUC):
    """A small model that ranks positives above negatives, fitted with given hyperparameters.

    It takes raw columns: arrays, sparse rows, or data frames with gaps, categories and dates. With
    the default solver it adds, one at a time, the feature that most lowers the pairwise loss

        mean over positive i and negative j of (1 - w·φ(x_i) + w·φ(x_j))² + λ‖w‖²,

    a smooth stand-in for 1 - AUC. The adaptive and additive kernels use the logistic loss.

    Parameters
    ----------
    k : int, optional
        The number of features; by default 128, or all if there are fewer. For the additive kernel,
        the most tables; by default as many as the evidence supports.
    kernel : {"linear", "additive", "rbf", "adaptive"}
        The features: the columns; smooth tables over single columns and pairs; random Fourier
        features; or cosines of a few columns, learned from the labels.
    solver : str
        Any name in `sparseauc.solvers.registry.method_names()`.
    solver_params : dict, optional
        That method's hyperparameters.
    ridge : float, optional
        The l2 penalty over the mean feature variance; by default it follows the data's shape.
    refit : bool, optional
        Whether `greedy` refits the chosen features with a logistic loss; by default only with
        the adaptive kernel.
    bandwidth : float
        The rbf kernel's σ over the spread of the scaled rows. It divides the frequencies that the
        adaptive kernel draws, and `numpy.inf` makes that kernel's terms linear.
    n_components : int
        The number of rbf candidates.
    pos_label : optional
        The class that high scores stand for; by default the greater of two labels.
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
        The decision function as a linear form.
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

    _parameter_constraints: ClassVar[dict[str, Any]] = BaseSparseAUC._parameter_constraints | {
        "k": [COUNT, None],
        "ridge": [Interval(Real, 0, None, closed="left"), None],
        "bandwidth": BANDWIDTH,
    }

    def __init__(
        self,
        k: int | None = None,
        *,
        kernel: str = "linear",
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
        self.verbose = verbose

    def checked_settings(self) -> Settings:
        """The parameters as the fitters take them, after every check that needs no data."""
        settings = self._checked_settings(k=self.k, ridge=self.ridge, bandwidth=self.bandwidth)
        if KERNELS[self.kernel].needs_validation:
            raise InputError(f"kernel={self.kernel!r} needs validation: use SparseAUCClassifierCV.")
        return settings

    def _fits_as_stream(self, settings: Settings, sample: Sample) -> bool:
        width = self.n_components if self.kernel == "rbf" else sample.X.shape[1]
        is_small = width <= _KEPT_MOMENTS and len(sample.targets) * width**2 <= 2**20
        return _streams(self) and (is_small or not settings.is_greedy)

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the scaling, the features, their weights and the calibration from these rows.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw columns, with any gaps, categories and dates.
        y : array-like of shape (n_samples,)
            Two or more classes.
        sample_weight : array-like of shape (n_samples,), optional
            A weight of 2 equals a repeated row.

        Returns
        -------
        self
        """
        with within_memory("The fit", FIT_LESS):
            settings = self.checked_settings()
            sample, classes = self._first_sample(*read_rows(X, y, sample_weight))
            stream = None
            KERNELS[self.kernel].warn(settings, sample)
            if self._fits_as_stream(settings, sample):
                stream = (
                    KERNELS[self.kernel]
                    .fixed(settings)
                    .new_stream(settings, sample)
                    .extended(settings, sample, whole=True)
                )
                uncalibrated = enumerate(stream.rankers(settings))
                rankers = [calibrated(r, sample, target, self.n_jobs) for target, r in uncalibrated]
            else:
                rankers = fit_calibrated(KERNELS[self.kernel], settings, sample)
            model = measured(Model(sample.columns, classes, rankers), sample.X, sample.weights)
            return self.set_model(model, settings, stream)

    @available_if(_streams)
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
        if not hasattr(self, "classes_"):
            table, y, weights = read_rows(X, y, sample_weight)
            if classes is None and np.unique(y).size < 2:
                classes = _usual_pair(y)
            sample, classes = self._first_sample(table, y, weights, classes)
        else:
            sample = self._later_sample(X, y, sample_weight)
            self._check_resumable(settings, classes)
            settings = replace(settings, seed=self._settings.seed)
            classes = self.classes_
        stream = (
            stream or KERNELS[self.kernel].fixed(settings).new_stream(settings, sample)
        ).extended(settings, sample)
        self.set_model(Model(sample.columns, classes, stream.rankers(settings)), settings, stream)
        self._streamed = True
        return self

    def _check_resumable(self, settings: Settings, classes: Any) -> None:
        if classes is not None and set(np.unique(classes)) != set(self.classes_):
            raise InputError(f"classes={classes!r} differs from {self.classes_.tolist()}.")
        if self._stream is None:
            warnings.warn(
                "this model kept no state to continue from, so partial_fit starts again with "
                "this chunk. To learn from all the rows, use partial_fit from the first chunk on.",
                stacklevel=3,
            )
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
            Pass its `transform` to `sparseauc.moments.class_moments` on each shard.
        """
        for name in self._constraints():
            raise InputError(f"`{name}` needs all the rows at once; call `fit`.")
        if self.kernel == "rbf" and not isinstance(self.random_state, int | np.integer):
            raise InputError("every shard must draw the same features: set random_state to an int.")
        settings = self.checked_settings()
        return KERNELS[self.kernel].fixed(settings).features(settings, stats)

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
        if len(classes) != 2 or ordered_classes(classes, None).size != 2:
            raise InputError(f"classes must be (negative, positive); got {classes!r}.")
        names = None if feature_names is None else list(map(str, feature_names))
        if names is not None and len(names) != n_columns:
            raise InputError(f"got {len(names)} feature_names for {n_columns} columns.")
        ranker = solve_moments(settings, self.feature_map(stats), moments)
        model = Model(Schema(n_columns, names, {}), np.array(classes), [ranker])
        return self.set_model(model, settings)


def _usual_pair(y: NDArray) -> NDArray:
    """Both classes of a chunk that shows one, where its label leaves no doubt."""
    if y.dtype.kind == "b":
        return np.array([False, True])
    if y.dtype.kind in "iuf" and y[0] in (0, -1):
        return np.array([y[0], 1], y.dtype)
    raise InputError("the first chunk holds one class; name them all with `classes=`.")
