"""From what a user passes to `fit` to the rows that a family learns from, and on to a model."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_random_state

from sparseauc.core.arrays import Label, Table, is_dask
from sparseauc.core.errors import ColumnWarning, InputError, warn
from sparseauc.core.limits import FIT_LESS, within_memory
from sparseauc.data.columns import match_name
from sparseauc.data.identity import identify
from sparseauc.data.reading import as_list
from sparseauc.estimators.labels import as_labels, as_weights, marked_pos_label, ranked_classes
from sparseauc.estimators.parameters import given_parameters
from sparseauc.families.linear.kernel import FixedKernel
from sparseauc.families.linear.warning import hiding_codes
from sparseauc.fitting.base import Fitter
from sparseauc.fitting.constraints import Constraints, position
from sparseauc.fitting.dates import event_times
from sparseauc.fitting.folds import as_groups, as_time
from sparseauc.fitting.sample import Origin
from sparseauc.fitting.settings import Settings
from sparseauc.fitting.training import Rows, Training
from sparseauc.model.importances import measured
from sparseauc.model.labels import labelled_rows
from sparseauc.model.model import Model
from sparseauc.model.profiling import with_profile
from sparseauc.model.ranker import Ranker
from sparseauc.model.roles import Roles
from sparseauc.model.schema import Schema, as_table, is_frame
from sparseauc.sharding.gathering import in_memory

CONSTRAINTS = ("max_inputs", "required", "input_costs", "monotonic_cst", "special_values")
Seed = int | np.random.RandomState | None


def model_of(schema: Schema, classes: NDArray, rankers: list[Ranker]) -> Model:
    """A new model, whose estimator lists its `classes` in order."""
    return Model(schema, classes, rankers, flipped=bool(classes[0] > classes[1]))


def _name_of(values: object) -> str | None:
    """The name of a series, or of the one column of a data frame."""
    name = values.columns[0] if isinstance(values, pd.DataFrame) else getattr(values, "name", None)
    return name if isinstance(name, str) and name else None


def _labels_and_weights(
    y: Any, sample_weight: ArrayLike | None, n_rows: int, pos_label: Any
) -> tuple[NDArray, NDArray | None]:
    """A row without a label gets a weight of zero, so that the others keep their numbers."""
    if getattr(y if hasattr(y, "shape") else np.asarray(y), "shape", None) != (n_rows,):
        return as_labels(y, n_rows), as_weights(sample_weight, n_rows)
    labelled = labelled_rows(y if hasattr(y, "__len__") else np.asarray(y), positive=pos_label)
    if labelled.rows.all() or not labelled.rows.any():
        return as_labels(y, n_rows), as_weights(sample_weight, n_rows)
    labelled.warn()
    places = np.where(labelled.rows, np.arange(n_rows), labelled.rows.argmax())
    filled = y.iloc[places] if hasattr(y, "iloc") else np.asarray(y, object)[places].tolist()
    weights = as_weights(1 if sample_weight is None else sample_weight, n_rows)
    assert weights is not None
    return as_labels(filled, n_rows), as_weights(np.where(labelled.rows, weights, 0), n_rows)


def read_rows(
    X: Table,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    pos_label: Any = None,
) -> Rows:
    """Check the arguments of a fit, and note the names that they came with."""
    given: dict[str, Any] = {"y": y, "sample_weight": sample_weight, "groups": groups, "time": time}
    X, given = in_memory(X, given)
    y, sample_weight, groups, time = given.values()
    n_rows = (table := as_table(X)).shape[0]
    labels, weights = _labels_and_weights(y, sample_weight, n_rows, pos_label)
    roles = Roles(
        label=_name_of(y),
        group=_name_of(groups),
        time=_name_of(time),
        weight=_name_of(sample_weight),
    )
    return Rows(
        table, labels, weights, as_groups(groups, n_rows), as_time(time, n_rows), roles=roles
    )


def identified(rows: Rows, positive: NDArray, kept: set[int]) -> tuple[Rows, set[int]]:
    """The rows with the groups that their ids and copies make, and the places of the ids."""
    if rows.identified:
        return rows, set()
    counted = rows.with_weight()
    identity = identify(counted.table, positive, counted.groups, kept)
    identity.warn()
    if identity.groups is not None:
        groups = np.zeros(rows.y.size, np.intp)
        groups[rows.counted] = identity.groups
        group = rows.roles.group or next(iter(identity.keys), None)
        rows = rows._replace(groups=groups, roles=replace(rows.roles, group=group))
    return rows, set(identity.left_out)


class TrainingMixin:
    """The steps that every estimator's fit begins and ends with."""

    _list_parameters: ClassVar[
        tuple[str, ...]
    ] = ()  # parameters that may hold several values to try

    pos_label: Label | None
    random_state: Seed

    def _given(self) -> dict[str, Any]:
        return given_parameters(self, self._list_parameters)

    def _constraints(self) -> dict[str, Any]:
        return {name: value for name, value in self._given().items() if name in CONSTRAINTS}

    def _seed(self) -> int:
        seed: Any = self.random_state
        return int(
            seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)
        )

    def _kept_columns(self, rows: Rows) -> set[int]:
        """The places of the columns that stay inputs, even if they look like ids or timestamps."""
        if not is_frame(rows.table):
            return set()
        names, asked = list(map(str, rows.table.columns)), self._constraints()
        kept = {position(names, column, "required") for column in as_list(asked.get("required"))}
        if hasattr(signs := asked.get("monotonic_cst", ()), "items"):
            kept |= {position(names, column, "monotonic_cst") for column in signs.keys()}  # noqa: SIM118
        return kept | {j for j, name in enumerate(names) if match_name(name, rows.kept)}

    def _training(
        self, fitter: Fitter, settings: Settings, rows: Rows, labels: ArrayLike | None = None
    ) -> Training:
        """Learn the classes and the columns, leaving out ids and the time of the event."""
        counted, asked = rows.with_weight(), self._constraints()
        pos_label = marked_pos_label(rows.table, rows.y, self.pos_label)
        may_guess = "monotonic_cst" not in asked
        classes = ranked_classes(counted.y, counted.weights, pos_label, labels, may_guess)
        positive = counted.y == classes[1 if classes.size == 2 else 0]
        kept = self._kept_columns(rows)
        rows, left_out = identified(rows, positive, kept)
        schema = Schema.learn(counted.table, fitter.coded, left_out)
        if clocks := event_times(counted.table, schema, positive, counted.time, kept):
            for name in (schema.input_names()[j] for j in clocks):
                message = (
                    f"column {name!r} looks like the time of the event: new rows will lie past "
                    f"its range in training. It is left out, unless it is `required`."
                )
                warn(ColumnWarning(message, name))
            schema = Schema.learn(counted.table, fitter.coded, left_out.union(clocks))
        constraints = Constraints.of(schema, **asked, by_order=fitter.orders) if asked else None
        if constraints and constraints.signs.any() and classes.size > 2:
            raise InputError(f"`monotonic_cst` needs two classes, and y has {classes.size}.")
        training = Training.of(rows, classes, schema, constraints, merges=settings.is_greedy)
        if not isinstance(fitter, FixedKernel):
            fitter.warn(settings, training.sample)
        elif codes := hiding_codes(training.sample):
            schema = schema.with_missing_codes(codes, counted.table)
            training = Training.of(rows, classes, schema, constraints, merges=settings.is_greedy)
            fitter.warn(settings, training.sample)
        if rows.origin and rows.origin.total:
            whole = partial(rows.origin.whole, training.sample.columns, classes)
            training = replace(training, sample=replace(training.sample, whole=whole))
        return training

    def _finished(
        self, training: Training, rankers: list[Ranker], held_out: dict[str, float] | None = None
    ) -> Model:
        """The model of these rankers, with its roles and the distributions of training."""
        sample, roles = training.sample, training.given.roles
        roles = replace(roles, label=roles.label or sample.columns.label)
        model = model_of(sample.columns, training.classes, rankers)
        model = replace(model, held_out=held_out, roles=roles)
        given, model = training.given, measured(model, sample.X, sample.row_weights)
        targets = [given.y == label for label in training.classes[-len(rankers) :]]
        is_as_given = np.array_equal(training.rows, np.arange(given.y.size))
        coded = sample.X if is_as_given and sample.columns.coded and is_frame(given.table) else None
        return with_profile(
            model, given.table, targets, given.weights, given.groups, training.observed, coded
        )

    def _fit(self, rows: Rows) -> Self:
        raise NotImplementedError

    def _fit_rows(
        self,
        X: Table,
        y: ArrayLike,
        weights: ArrayLike | None,
        groups: ArrayLike | None = None,
        origin: Origin | None = None,
        *,
        time: ArrayLike | None = None,
        identified: bool = False,
        kept: Collection[str] = (),
    ) -> Self:
        """`fit`, with the further facts about the rows that an evaluation has.

        Parameters
        ----------
        X, y, weights, groups
            As in `fit`.
        origin : Origin, optional
            Given if the rows are our own sample of a larger table.
        time : array-like of shape (n_samples,), optional
            When each row arose. Validation is then on later rows.
        identified : bool
            Whether `identify` has been applied already, so that `X` holds no id.
        kept : collection of str
            Columns that stay inputs, even if they look like ids or timestamps.

        Returns
        -------
        self
        """
        self._given()
        with within_memory("The fit", FIT_LESS):
            given: dict[str, Any] = {
                "y": y,
                "sample_weight": weights,
                "groups": groups,
                "time": time,
            }
            if is_dask(X):
                from sparseauc.sharding.frames import gathered

                seed = 0 if self.random_state is None else self._seed()
                X, given, origin = gathered(X, given, seed, self.pos_label)
            rows = read_rows(X, **given, pos_label=self.pos_label)
            return self._fit(rows._replace(origin=origin, identified=identified, kept=kept))
