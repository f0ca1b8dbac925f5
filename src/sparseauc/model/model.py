"""A fitted model as a value: everything that scoring needs, and nothing of how it was fitted."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, Table, dense, is_sparse, sigmoid
from sparseauc.data.columns import DAYS, NUMBER, SECONDS, Column
from sparseauc.data.dates import days_in_unit
from sparseauc.data.labels import OTHER_LABELS, marks_mislead, spelling
from sparseauc.data.layout import Layout
from sparseauc.model.alignment import places_by_name
from sparseauc.model.drift import Drift
from sparseauc.model.profile import Profile, range_profile
from sparseauc.model.ranker import Ranker
from sparseauc.model.roles import Roles
from sparseauc.model.schema import Schema, as_table, is_frame

_SIGNS = np.array([-1.0, 1.0])
_COUNTED_ROWS = 2000
_WIDEST_TABLE = 200_000  # columns without names; any more came from sparse rows


@dataclass(frozen=True)
class Coded:
    """Rows that `Model.read` has read. Every scoring method takes them in place of `X`.

    Attributes
    ----------
    values : ndarray or CSR matrix of shape (n_rows, len(model.inputs))
        Numbers in the units of training, and categories as their codes.
    """

    values: Matrix


@dataclass(frozen=True)
class Model:
    """Raw columns in, probabilities out. A fitted estimator holds one as `model_`.

    Attributes
    ----------
    schema : Schema
        The columns of training, and how they become numbers.
    classes : ndarray
        The labels. Of two, the last is the positive one.
    rankers : list of Ranker
        Features, weights and calibration: one for two classes, or else one for each class.
    importances : ndarray, optional
        For each of `inputs`, how far its share of the log-odds varied in training.
    flipped : bool
        Whether the estimator lists the two classes the other way round, so as to sort them.
    held_out : dict, optional
        The `Ranked.summary` of rows that the fit did not see, for two classes.
    profile : Profile, optional
        The distributions of training, if the fit saw its rows at once.
    roles : Roles
        The names of the label, id, group, time and weight in training.

    Examples
    --------
    >>> from sparseauc import SparseAUCClassifier
    >>> model = SparseAUCClassifier(k=1).fit([[0, 5], [1, 5], [2, 5]], [0, 0, 1]).model_
    >>> model.inputs.tolist(), model.probabilities([[0, 5]]).shape
    ([0], (1, 2))
    """

    schema: Schema
    classes: NDArray
    rankers: list[Ranker]
    importances: NDArray[np.float64] | None = None
    flipped: bool = False
    held_out: dict[str, float] | None = None
    profile: Profile | None = None
    roles: Roles = Roles()

    def __getstate__(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self)}

    @cached_property
    def _columns(self) -> NDArray[np.intp]:
        """The encoded columns that a score depends on."""
        read = [ranker.features.columns() for ranker in self.rankers]
        some = [columns for columns in read if columns is not None]
        if len(some) < len(read):
            return np.arange(self.schema.width)
        return np.unique(np.concatenate(some))

    @cached_property
    def inputs(self) -> NDArray[np.intp]:
        """The positions of the raw columns that a score depends on, in increasing order."""
        if not self.schema.levels:
            return self._columns
        return np.unique(self.schema.owners()[self._columns])

    @cached_property
    def input_names(self) -> list[str]:
        """The heading of each of `inputs`, or else x0, x1 and so on."""
        names = self.schema.names or self.schema.headings
        return [names[j] if names else f"x{j}" for j in self.inputs.tolist()]

    def _reading(self, columns: NDArray[np.intp]) -> list[Ranker]:
        """The rankers, reading a matrix of only these encoded columns."""
        if columns.size == self.schema.width:
            return self.rankers
        places = np.zeros(self.schema.width, np.intp)
        places[columns] = np.arange(columns.size)
        return [replace(r, features=r.features.rebased(places)) for r in self.rankers]

    @cached_property
    def narrowed(self) -> "Model":
        """The same model, as if training had had only the columns `inputs`."""
        columns = self.inputs
        if self.schema.levels:
            columns = np.flatnonzero(np.isin(self.schema.owners(), self.inputs))
        return replace(self, schema=self.schema.take(self.inputs), rankers=self._reading(columns))

    @cached_property
    def reference(self) -> Profile:
        """What the drift warning compares rows with."""
        return self.profile or range_profile(self.narrowed.schema)

    def drift(self) -> Drift:
        """An empty count of rows, to compare with `reference`."""
        return Drift(self.reference, self.narrowed.schema, self.input_names)

    @cached_property
    def _scorers(self) -> list[Ranker]:
        return self._reading(self._columns)

    def _selected(self, X: Table, owner: str) -> Table:
        """A table of polars or Arrow with only the columns that a score needs; others whole."""
        is_polars = hasattr(X, "collect_schema")
        if self.schema.names is None or not (is_polars or hasattr(X, "column_names")):
            return X
        given = X.collect_schema().names() if is_polars else X.column_names
        places = places_by_name(given, self.input_names, self.schema.names, owner) or [0]
        if is_polars:
            return X.select([given[j] for j in places])
        return X.select(places).replace_schema_metadata()

    def read(self, X: Table, owner: str = "the model", drift: Drift | None = None) -> Coded:
        """The columns `inputs` of X as training would have read them. Errors name the `owner`.

        If the rows plainly differ from those of training, one `DriftWarning` names the columns.
        Given a `drift`, some of the rows are counted into it instead, for the caller to judge.
        """
        if isinstance(X, Coded):
            return X
        schema = self.narrowed.schema
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.char in "fd"
        table = X if is_plain else as_table(X if is_frame(X) else self._selected(X, owner))
        if is_sparse(table):
            self.schema.check_array(table, owner)
            values = table if self.inputs.size == table.shape[1] else table[:, self.inputs]
            return Coded(schema.without_codes(values))
        counts = self.drift() if drift is None else drift
        if is_frame(table):
            places = self.schema.places(table, self.inputs, owner)
            values = schema.values(table, places, counts.doubts)
        else:
            self.schema.check_array(table, owner)
            values = table if self.inputs.size == table.shape[1] else table[:, self.inputs]
            if is_plain and np.isinf(values).any():
                as_table(values)  # refuses them in scikit-learn's words
            values = schema.array_values(values)
        if drift is None:
            counts.check(values)
        else:
            drift.add(values[:: len(values) // _COUNTED_ROWS | 1])
        return Coded(values)

    def scores(self, X: Table, n_jobs: int | None = None, owner: str = "the model") -> NDArray:
        """Each ranker's raw scores, of shape (n_rows, n_rankers). Errors name the `owner`."""
        narrowed = self.narrowed
        matrix = narrowed.schema.expand(self.read(X, owner).values, narrowed._columns)
        if isinstance(matrix, np.ndarray):
            matrix = np.ascontiguousarray(matrix)
        scores = [ranker.scores(matrix, n_jobs) for ranker in self._scorers]
        return scores[0][:, None] if len(scores) == 1 else np.column_stack(scores)

    def _known(self, at: int) -> Column:
        """What a file's reader must know of input `at`."""
        narrowed = self.narrowed
        column = narrowed.schema.column(at)
        if column.kind != SECONDS:
            return column
        # Release 0.1 noted no kinds, but a column's mean shows in what unit any dates were.
        for ranker in narrowed.rankers:
            encoded = np.flatnonzero(narrowed.schema.owners() == at)
            if len(means := ranker.features.means(encoded)):
                unit = days_in_unit(Column(NUMBER, None, means[0], means[0]))
                return Column({None: NUMBER, 1: DAYS}.get(unit, SECONDS))
        return Column(DAYS)

    @property
    def file_positive(self) -> list[str]:
        """The labels of the positive class, as a file spells them."""
        if self.classes.size > 2:
            return []
        negative, positive = map(spelling, self.classes.tolist())
        noted = self.schema.positive or []
        is_marked = positive in ("1", "true") and negative in ("0", "-1", "false")
        return (
            noted if noted and (is_marked or positive in (*noted, ", ".join(noted))) else [positive]
        )

    @property
    def file_negative(self) -> list[str]:
        """The labels of the negative class, as a file spells them. Empty if they are not known."""
        if self.classes.size > 2:
            return []
        negative, positive = map(spelling, self.classes.tolist())
        noted = self.schema.negative or []
        if self.file_positive != [positive] or (negative == OTHER_LABELS and self.schema.positive):
            return noted
        is_marked = self.schema.positive == [positive] and (negative, positive) == ("0", "1")
        return noted if is_marked else [negative]

    @property
    def marks_mislead(self) -> bool:
        """Whether 1 for a positive row and 0 for a negative one would be read the other way."""
        if list(map(spelling, self.classes.tolist())) == ["0", "1"]:
            return False
        negative, positive = self.classes.tolist()[0], self.classes.tolist()[-1]
        return marks_mislead([negative, *self.file_negative], [positive, *self.file_positive])

    @property
    def layout(self) -> Layout:
        """What a file must hold to be scored, for `read_dataset(path, like=model)`."""
        schema, classes = self.schema, self.classes.tolist()
        is_binary = len(classes) == 2 and 1 in classes and (classes[0] in (0, -1))
        trained = schema.names or schema.headings
        if trained == list(map(str, range(len(trained or ())))) and not schema.names:
            trained = None
        names = self.input_names if trained else [f"x{j}" for j in self.inputs.tolist()]
        if schema.first_index is not None or (not trained and len(names) > _WIDEST_TABLE):
            names = []
        return Layout(
            schema.label,
            self.file_positive,
            {name: self._known(at) for at, name in enumerate(names)},
            () if schema.first_index is None else (schema.first_index, schema.n_columns),
            width=0 if trained else schema.n_columns,
            is_guess=is_binary and not schema.positive,
            trained=trained or (),
            negative=self.file_negative,
            outcomes=classes if len(classes) == 2 and self.marks_mislead else (0, 1),
        )

    def affine(self, threshold: float | None = None) -> tuple[NDArray, NDArray]:
        """The slopes and offsets that turn raw scores into decisions.

        A lone ranker's decision is above zero where its probability exceeds `threshold`, by
        default the prevalence. Those of several are log-odds.
        """
        if len(self.rankers) == 1:
            return np.ones(1), np.array([-self.rankers[0].calibration.cut(threshold)])
        return self._calibration

    def threshold(self, given: float | None) -> float | None:
        """The probability above which a row is an alert; None with more than two classes."""
        if len(self.rankers) > 1:
            return None
        return float(given or self.rankers[0].calibration.prevalence)

    @cached_property
    def _calibration(self) -> tuple[NDArray, NDArray]:
        parts = [ranker.calibration for ranker in self.rankers]
        return np.array([p.slope for p in parts]), np.array([p.intercept for p in parts])

    def log_odds(self, X: Table, n_jobs: int | None = None, owner: str = "the model") -> NDArray:
        """The log-odds of each ranker's class against the rest, of shape (n_rows, n_rankers)."""
        slopes, intercepts = self._calibration
        return self.scores(X, n_jobs, owner) * slopes + intercepts

    def points(self, X: Table, owner: str = "the model") -> NDArray[np.int64]:
        """A card's total for each row."""
        values = dict(zip(self.inputs.tolist(), dense(self.read(X, owner).values).T, strict=True))
        return np.sum([t.at(values) for t in self.rankers[0].features.points()], 0, np.int64)

    def probabilities(
        self, X: Table, n_jobs: int | None = None, owner: str = "the model"
    ) -> NDArray:
        """The probability of each of `classes`, of shape (n_rows, n_classes)."""
        odds = self.log_odds(X, n_jobs, owner)
        if odds.shape[1] > 1:
            return (shares := sigmoid(odds)) / shares.sum(axis=1, keepdims=True)
        return sigmoid(odds * _SIGNS)
