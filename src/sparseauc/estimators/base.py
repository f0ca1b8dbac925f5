"""What both estimators share: reading their input, scoring, describing and saving the model."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval, Options, StrOptions
from sklearn.utils.validation import check_is_fitted, check_random_state

from sparseauc.core.arrays import Table
from sparseauc.core.auc import weighted_auc
from sparseauc.core.errors import InputError
from sparseauc.estimators.labels import as_labels, as_weights, ordered_classes
from sparseauc.estimators.review import ReviewMixin
from sparseauc.families.linear.streaming import Stream
from sparseauc.families.registry import KERNELS
from sparseauc.fitting.constraints import Constraints, position
from sparseauc.fitting.sample import Sample, targets_of
from sparseauc.fitting.settings import Settings
from sparseauc.model.calibration import Calibration
from sparseauc.model.files import pack, unpack, with_model, write_model
from sparseauc.model.model import Model
from sparseauc.model.ranker import Ranker
from sparseauc.model.renamed import register_former_modules
from sparseauc.model.schema import Schema, as_table, is_frame, take_rows, warn_of_row_ids

register_former_modules()

T = TypeVar("T")
Seed = int | np.random.RandomState | None
_CONSTRAINTS = ("max_inputs", "required", "input_costs", "monotonic_cst")
POSITIVE = Interval(Real, 0, None, closed="neither")
BANDWIDTH = [POSITIVE, Options(Real, {np.inf})]
COUNT = Interval(Integral, 1, None, closed="left")


def read_rows(
    X: Table, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Any, NDArray, NDArray | None]:
    """The checked table, labels and weights."""
    table = as_table(X)
    return table, as_labels(y, table.shape[0]), as_weights(sample_weight, table.shape[0])


def weighted_rows(table: Table, y: NDArray, weights: NDArray | None) -> tuple[Any, NDArray, Any]:
    """Without the rows of zero weight, which must not shape the scaling or the categories."""
    if weights is None or weights.all():
        return table, y, weights
    kept = np.flatnonzero(weights)
    return take_rows(table, kept), y[kept], weights[kept]


class BaseSparseAUC(ReviewMixin, ClassifierMixin, BaseEstimator):
    """scikit-learn's face on a fitted `Model`, which is `model_`."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "kernel": [StrOptions(set(KERNELS))],
        "solver": [str],
        "solver_params": [dict, None],
        "refit": ["boolean", None],
        "n_components": [COUNT],
        "pos_label": "no_validation",
        "threshold": [Interval(Real, 0, 1, closed="neither"), None],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
        "max_inputs": [POSITIVE, None],
        "required": [str, "array-like", set, None],
        "input_costs": [dict, "array-like", None],
        "monotonic_cst": [dict, "array-like", None],
        "verbose": ["verbose"],
    }
    saved_attributes: ClassVar[tuple[str, ...]] = ("model_", "_settings", "_stream")

    kernel: str
    solver: str
    solver_params: dict[str, Any] | None
    refit: bool | None
    n_components: int
    pos_label: Any
    threshold: float | None
    random_state: Seed
    n_jobs: int | None
    max_inputs: float | None
    required: Sequence[str | int] | None
    input_costs: Mapping[Any, float] | None
    monotonic_cst: Mapping[Any, int] | None
    verbose: int

    model_: Model
    _settings: Settings
    _stream: Stream | None
    _streamed: bool  # whether `partial_fit` trained it, so that its file should allow more

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """With the fitted parts as a model file holds them, so that a pickle names no module."""
        state, rows = dict(super().__getstate__()), [b""]
        parts = {
            name: state.pop(name) for name in ("model_", "_settings", "_stream") if name in state
        }
        return state | {"_packed": (pack(parts, rows), rows)} if parts else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An older pickle may lack parameters, which then get their defaults."""
        own = inspect.signature(type(self)).parameters.values()
        state = {p.name: p.default for p in own if p.default is not p.empty} | state
        if "_packed" in state:
            state |= unpack(*state.pop("_packed"))
        super().__setstate__(with_model(state))

    def _checked_settings(self, **own: Any) -> Settings:
        self._validate_params()
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        settings = Settings(
            kernel=self.kernel,
            solver=self.solver,
            solver_params=dict(self.solver_params or {}),
            refit=self.refit,
            n_components=self.n_components,
            seed=int(seed),  # type: ignore[arg-type]
            n_jobs=self.n_jobs,
            verbose=int(self.verbose),
            **own,
        )
        KERNELS[self.kernel].check(settings)
        for name in self._constraints().keys() - {"input_costs"}:
            if name not in KERNELS[self.kernel].promises:
                able = ", ".join(
                    repr(k) for k, fitter in KERNELS.items() if name in fitter.promises
                )
                raise InputError(f"kernel={self.kernel!r} cannot promise `{name}`; {able} can.")
            if name != "max_inputs" and not settings.is_greedy:
                raise InputError(f"solver {self.solver!r} cannot promise `{name}`; 'greedy' can.")
        return settings

    def _constraints(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in _CONSTRAINTS}
        return {n: v for n, v in given.items() if v is not None and (np.isscalar(v) or len(v))}

    def _first_sample(
        self, table: Table, y: NDArray, weights: NDArray | None, classes: ArrayLike | None = None
    ) -> tuple[Sample, NDArray]:
        """Learn the columns and the classes from training rows."""
        table, y, weights = weighted_rows(table, y, weights)
        classes = ordered_classes(y if classes is None else classes, self.pos_label)
        schema, asked = Schema.learn(table, KERNELS[self.kernel].coded), self._constraints()
        warn_of_row_ids(table, schema)
        constraints = Constraints.of(schema, **asked) if asked else None
        if constraints and constraints.signs.any() and classes.size > 2:
            raise InputError(f"`monotonic_cst` needs two classes, and y has {classes.size}.")
        targets = targets_of(y, classes)
        if weights is not None:  # shares that sum to 1 must not count as a single row
            schema = replace(schema, weight_unit=min(1.0, float(weights.mean())))
            weights = weights / schema.weight_unit
        sample = Sample(schema.apply(table), targets, weights, schema, constraints)
        return sample, classes

    def _later_sample(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None) -> Sample:
        table, y, weights = weighted_rows(*read_rows(X, y, sample_weight))
        schema, owner = self.model_.schema, type(self).__name__
        if self._stream is None:  # it starts again, and its file may have kept only some levels
            if is_frame(table):
                table = table.iloc[:, schema.places(table, np.arange(schema.n_columns), owner)]
            else:
                schema.check_array(table, owner)
            schema = replace(Schema.learn(table, schema.coded), weight_unit=schema.weight_unit)
        else:
            schema = schema.extended(table, owner)
        if weights is not None or schema.weight_unit != 1:
            weights = (np.ones(y.size) if weights is None else weights) / schema.weight_unit
        return Sample(schema.apply(table, owner), targets_of(y, self.classes_), weights, schema)

    def set_model(self, model: Model, settings: Settings, stream: Stream | None = None) -> Self:
        """Take on a finished model all at once, so that a failed fit leaves the old one.

        Parameters
        ----------
        model : Model
        settings : Settings
            Those that it was fitted with.
        stream : MomentStream or SolverStream, optional
            The state from which `partial_fit` can go on.

        Returns
        -------
        self
        """
        self.model_, self._settings, self._stream, self._streamed = model, settings, stream, False
        return self

    def _fitted(self) -> Model:
        if "model_" not in vars(self):  # scikit-learn's own test takes as long as scoring a row
            check_is_fitted(self)
        return self.model_

    def _scores(self, X: Table) -> NDArray[np.float64]:
        return self._fitted().scores(X, self.n_jobs, type(self).__name__)

    def _labelled_scores(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[list[tuple[NDArray, NDArray]], NDArray | None]:
        """Each ranker's labels and raw scores on the rows that have weight, and those weights."""
        scores = self._scores(X)
        y, weights = as_labels(y, len(scores)), as_weights(sample_weight, len(scores))
        scores, y, weights = weighted_rows(scores, y, weights)
        return list(zip(targets_of(y, self.classes_), scores.T, strict=True)), weights

    def decision_function(self, X: Table) -> NDArray[np.float64]:
        """Scores, higher for `pos_label_` and above zero where it is predicted.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With more than two classes, each one's log-odds against the rest.
        """
        scores, (slopes, offsets) = self._scores(X), self.model_.affine(self.threshold)
        return scores[:, 0] + offsets[0] if slopes.size == 1 else scores * slopes + offsets

    def predict(self, X: Table) -> NDArray:
        """`pos_label_` where its probability exceeds `threshold`; of 3+ classes, the likeliest.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(1)]

    def predict_proba(self, X: Table) -> NDArray[np.float64]:
        """Calibrated probabilities.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            A column for each of `classes_`.
        """
        return self._fitted().probabilities(X, self.n_jobs, type(self).__name__)

    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """AUC, not accuracy.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A pair of rows counts as the product of their weights.

        Returns
        -------
        float
            With more than two classes, the mean over those that `y` holds.
        """
        pairs, weights = self._labelled_scores(X, y, sample_weight)
        present = [pair for pair in pairs if pair[0].any() or len(pairs) == 1]
        return float(np.mean([weighted_auc(*pair, weights) for pair in present]))

    def calibrate(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the probabilities and the default threshold again. The ranking stays.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Best, rows that training never saw.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        pairs, weights = self._labelled_scores(X, y, sample_weight)
        if not all(0 < positive.sum() < positive.size for positive, _ in pairs):
            raise InputError(f"calibration needs rows of each class: {self.classes_.tolist()}.")
        rankers = [
            replace(ranker, calibration=Calibration.platt(scores, positive, weights))
            for ranker, (positive, scores) in zip(self.model_.rankers, pairs, strict=True)
        ]
        self.model_ = replace(self.model_, rankers=rankers)
        return self

    @property
    def classes_(self) -> NDArray:
        """The labels, sorted, except that `pos_label` comes last."""
        return self.model_.classes

    @property
    def n_features_in_(self) -> int:
        """The number of columns in training."""
        return self.model_.schema.n_columns

    @property
    def feature_names_in_(self) -> NDArray:
        """The names of the columns in training, if they had any."""
        if self.model_.schema.names is None:
            raise AttributeError("the training columns had no names")
        return np.array(self.model_.schema.names, object)

    @property
    def inputs_(self) -> list[str]:
        """The names of the raw columns that a score needs, in the order of the training columns."""
        return list(self.model_.input_names)

    @property
    def pos_label_(self) -> Any:
        """The class that high scores stand for; None with more than two classes."""
        return self.classes_.tolist()[1] if self.classes_.size == 2 else None

    @property
    def k_(self) -> int:
        """The number of features that a score needs (the most, over several classes)."""
        return max(ranker.features.size for ranker in self.model_.rankers)

    def _per_class(self, describe: Callable[[Ranker, list[str]], T]) -> T | list[T]:
        columns = self.model_.schema.column_names()
        values = [describe(ranker, columns) for ranker in self.model_.rankers]
        return values[0] if len(values) == 1 else values

    @property
    def selected_features_(self) -> NDArray | list[NDArray]:
        """The chosen features' names, first chosen first; a list of such arrays for 3+ classes."""
        return self._per_class(lambda r, columns: np.array(r.features.names(columns), object))

    @property
    def selected_weights_(self) -> NDArray | list[NDArray]:
        """The weights of `selected_features_`, which act on scaled columns and so compare."""
        return self._per_class(lambda ranker, _: ranker.weights.copy())

    def _linear_form(self) -> tuple[NDArray, NDArray]:
        rankers = self.model_.rankers
        if rankers[0].solver is not None:
            raise AttributeError(f"{rankers[0].solver} is not a weighted sum of features")
        forms = [r.features.raw_weights(r.weights, self.model_.schema.width) for r in rankers]
        if None in forms:
            raise AttributeError(
                "only linear models have `coef_` and `intercept_`. See `tables_`, `explain` or "
                "`feature_importances_`, or fit with kernel='linear'."
            )
        coef, constants = map(np.array, zip(*forms, strict=True))
        slopes, offsets = self.model_.affine(self.threshold)
        return coef * slopes[:, None], constants * slopes + offsets

    @property
    def coef_(self) -> NDArray[np.float64]:
        """A row per ranker: weights of the raw columns if linear, else of the k chosen features."""
        return self._linear_form()[0]

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """With `coef_`, it gives `decision_function`."""
        return self._linear_form()[1]

    @property
    def path_(self) -> Any:
        """`greedy`'s path: "feature" and "loss" at each size, and until saved its "weights"."""
        if self.model_.rankers[0].losses is None:
            raise AttributeError("only solver='greedy' has a path")
        return self._per_class(
            lambda ranker, columns: (
                {"feature": ranker.features.names(columns), "loss": ranker.losses}
                | ({} if ranker.path is None else {"weights": ranker.path})
            )
        )

    def save(self, path: str | Path) -> None:
        """Write the model as Parquet, for `sparseauc.load`. The file holds no code.

        Parameters
        ----------
        path : str or Path
            It is replaced atomically.
        """
        check_is_fitted(self)
        params = self.get_params(deep=False)
        for name in {"cv", "random_state"} & params.keys():
            if not isinstance(params[name], Integral):
                params[name] = None  # splitters and generators are code; scoring needs neither
        for name, value in self._constraints().items():  # a file's mappings have text for keys
            if hasattr(value, "items"):
                names = self.model_.schema.input_names()
                params[name] = {names[position(names, c, name)]: v for c, v in value.items()}
            elif not np.isscalar(value):
                params[name] = list(value)
        fitted = {name: getattr(self, name, None) for name in self.saved_attributes}
        rankers = [replace(ranker, path=None) for ranker in self.model_.rankers]
        schema = self.model_.schema
        schema = schema if self._streamed else schema.only_of(self.model_.inputs)
        fitted["model_"] = replace(self.model_, schema=schema, rankers=rankers)
        fitted["_stream"] = self._stream if self._streamed else None
        kind = next(c for c in type(self).__mro__ if c.__module__.startswith("sparseauc."))
        write_model({"estimator": kind.__name__, "params": params, "fitted": fitted}, path)
