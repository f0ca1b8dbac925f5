"""What the estimators share: reading their input, and describing and saving the model."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from sparseauc.core.arrays import Frame, Label
from sparseauc.data.labels import file_classes
from sparseauc.data.layout import Layout
from sparseauc.estimators.monitoring import MonitoringMixin
from sparseauc.estimators.parameters import defaults
from sparseauc.estimators.review import ReviewMixin
from sparseauc.estimators.scoring import ScoringMixin
from sparseauc.estimators.stability import StabilityMixin
from sparseauc.estimators.training import TrainingMixin
from sparseauc.fitting.constraints import position
from sparseauc.fitting.settings import Settings
from sparseauc.model.description import describe
from sparseauc.model.files import pack, unpack, with_model, write_model
from sparseauc.model.model import Model
from sparseauc.model.ranker import Ranker
from sparseauc.model.renamed import register_former_modules
from sparseauc.model.tables import Lookup
from sparseauc.model.wording import table_frame

register_former_modules()

T = TypeVar("T")


class BaseSparseAUC(
    TrainingMixin,
    ScoringMixin,
    ReviewMixin,
    MonitoringMixin,
    StabilityMixin,
    ClassifierMixin,
    BaseEstimator,
):
    """The scikit-learn interface to a fitted `Model`, which is stored as `model_`."""

    _saved_attributes: ClassVar[tuple[str, ...]] = ("model_", "_settings", "_stream")

    _settings: Settings
    _stream: Any  # the state from which `partial_fit` can go on, if there is any
    _streamed: bool  # whether `partial_fit` trained it, so that its file should allow more

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Pack the fitted parts as a model file does, so that a pickle names no inner module."""
        state, rows = dict(super().__getstate__()), [b""]
        parts = {
            name: state.pop(name) for name in ("model_", "_settings", "_stream") if name in state
        }
        return state | {"_packed": (pack(parts, rows), rows)} if parts else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An older pickle may lack parameters, which then get their defaults."""
        state = defaults(self) | state
        if "_packed" in state:
            state |= unpack(*state.pop("_packed"))
        super().__setstate__(with_model(state))

    def _set_model(self, model: Model, settings: Settings, stream: Any = None) -> Self:
        """Store a finished model in one step, so that a failed fit leaves the old one in place.

        Parameters
        ----------
        model : Model
        settings : Settings
            The settings that it was fitted with.
        stream : MomentStream or SolverStream, optional
            The state from which `partial_fit` can go on.

        Returns
        -------
        self
        """
        self.model_, self._settings, self._stream, self._streamed = model, settings, stream, False
        return self

    def _with_labels(self, layout: Layout) -> Self:
        """After a fit on 1 and 0, restore the labels of the file that has this `layout`."""
        model, classes = self.model_, file_classes(layout.negative, layout.positive)
        negative = list(layout.negative) or None
        schema = replace(model.schema, positive=list(layout.positive), negative=negative)
        self.model_ = replace(
            model, schema=schema, classes=classes, flipped=bool(classes[0] > classes[1])
        )
        self.pos_label = classes.tolist()[1]
        return self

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
    def pos_label_(self) -> Label | None:
        """The class that risks, alerts and reasons are about; None with more than two classes."""
        return self.model_.classes.tolist()[1] if self.classes_.size == 2 else None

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
        """The features' names in order of selection; a list of such arrays for 3+ classes."""
        return self._per_class(lambda r, columns: np.array(r.features.names(columns), object))

    @property
    def selected_weights_(self) -> NDArray | list[NDArray]:
        """The weights of `selected_features_`, on scaled columns so that they are comparable."""
        return self._per_class(lambda ranker, _: ranker.weights.copy())

    @property
    def tables_(self) -> dict[str, pd.DataFrame] | list[dict[str, pd.DataFrame]]:
        """Each table by name, as a data frame; a list of such mappings for 3+ classes.

        A row has the `bin` (in a pair, also the `second_bin`), its `log_odds` with a 95% band from
        `low` to `high`, and its training `rows` and `positives`, by weight. Unknowns are NaN.
        """
        schema = self._fitted().schema

        def tables(ranker: Ranker, columns: list[str]) -> dict[str, Frame]:
            if not (count := ranker.features.n_tables):
                raise AttributeError(
                    "only the additive and auto kernels, and cards, have `tables_`."
                )
            pairs = zip(
                ranker.features.names(columns), describe(schema, ranker).terms[:count], strict=False
            )
            return {name: table_frame(schema, t) for name, t in pairs if isinstance(t, Lookup)}

        return self._per_class(tables)

    def save(self, path: str | Path) -> None:
        """Write the model as Parquet, for `sparseauc.load`. The file holds no code.

        Parameters
        ----------
        path : str or Path
            The file to write. An existing file is replaced only when the new one is complete.
        """
        self._fitted()
        params = self.get_params(deep=False)
        for name in {"cv", "random_state"} & params.keys():
            if not isinstance(params[name], Integral):
                params[name] = None  # splitters and generators are code; scoring needs neither
        for name, value in self._constraints().items():  # a file's mappings have text for keys
            if hasattr(value, "items"):
                names = self.model_.schema.input_names()
                params[name] = {
                    names[position(names, c, name)]: list(v) if isinstance(v, set) else v
                    for c, v in value.items()
                }
            elif not np.isscalar(value):
                params[name] = [list(v) if isinstance(v, set) else v for v in value]
        fitted = {name: getattr(self, name, None) for name in self._saved_attributes}
        rankers = [replace(ranker, path=None) for ranker in self.model_.rankers]
        schema = self.model_.schema
        schema = schema if self._streamed else schema.only_of(self.model_.inputs)
        fitted["model_"] = replace(self.model_, schema=schema, rankers=rankers)
        fitted["_stream"] = self._stream if self._streamed else None
        kind = next(c for c in type(self).__mro__ if c.__module__.startswith("sparseauc."))
        write_model({"estimator": kind.__name__, "params": params, "fitted": fitted}, path)
