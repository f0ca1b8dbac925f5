"""Why a row scores high, in a form that can go in a letter."""

from collections.abc import Mapping, Sequence
from functools import reduce
from numbers import Integral

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Table, dense
from sparseauc.core.errors import InputError
from sparseauc.deploy.reason_wording import Worded, Wording
from sparseauc.model.description import describe
from sparseauc.model.explanations import explain, names_by_position
from sparseauc.model.formula import Values, columns_of
from sparseauc.model.levels import level_text
from sparseauc.model.model import Coded, Model
from sparseauc.model.schema import as_table, is_frame
from sparseauc.model.tables import Axis, Lookup
from sparseauc.model.wording import OTHER, bin_labels, value_text

_STEPS = 10_000  # to a unit of log-odds: sizes are rounded, so that every route breaks ties alike
_STRONG = 0.4  # of the spread of an input's own table


def _taken(texts: Sequence[str | None], places: NDArray) -> pa.Array:
    return pa.array(texts, pa.string()).take(pa.array(places, mask=places < 0))


def _spread(table: Lookup) -> float:
    rows = None if table.stats is None else table.stats[:, 0]
    return float(np.sqrt(np.average(table.values**2, weights=rows)))


def _grouped(tables: list[Lookup]) -> list[list[Lookup]]:
    """The tables in their order, with an input's own under a pair that is nearly as strong.

    Such an input's own table could blame it in rows where the pair undoes that.
    """
    groups: dict[tuple[int, ...], list[Lookup]] = {}
    for table in tables:
        groups.setdefault(columns_of(table), []).append(table)
    for pair in sorted((t for t in tables if len(t.axes) == 2), key=_spread, reverse=True):
        for j in columns_of(pair):
            if (j,) in groups and _spread(pair) >= _STRONG * _spread(groups[j,][0]):
                groups[columns_of(pair)] += groups.pop((j,))
    return list(groups.values())


class Reasons:
    """The `count` inputs or pairs that raise each row's risk most.

    Attributes
    ----------
    names : list of str
        Of the parts of the score.
    tables : list of lists of Lookup, or None
        If the model is a sum of tables, those that add up to the size of each part, in steps.
    steps : int
        Sizes are whole multiples of one over this.
    """

    model: Model
    count: int
    steps: int
    names: list[str]
    tables: list[list[Lookup]] | None
    pairs: list[list[Lookup]]
    parts: list[tuple[int, ...]]
    wording: Worded

    def __init__(self, model: Model, count: int, wording: Wording = None) -> None:
        if model.classes.size > 2:
            raise InputError(f"reasons need two classes, and the model has {model.classes.size}.")
        if not (isinstance(count, Integral) and count >= 1):
            raise InputError(f"the number of reasons must be at least 1; got {count!r}.")
        self.model, self.count, self.steps, ranker = model, count, _STEPS, model.rankers[0]
        names, features = names_by_position(model), ranker.features
        if (first := model.schema.first_index) is not None:
            names = {j: f"index {first + j}" for j in names}
        terms = (
            describe(model.schema, ranker).terms[: features.n_tables] if features.n_tables else []
        )
        tables = [term for term in terms if isinstance(term, Lookup)]
        groups = _grouped(tables)
        self.pairs = [group for group in groups if len(group[0].axes) == 2]
        if points := features.points():  # from the input's least risky ordinary bin
            self.steps, groups = 1, []
            for table, weight in zip(points, ranker.weights, strict=True):
                floor = (risky := weight * table.values)[: table.axes[0].cuts.size + 1].min()
                groups.append([table._replace(values=risky - floor)])
        self.tables, self.parts = None, [(j,) for j in names]
        if len(tables) == features.size:
            self.tables = [
                [t._replace(values=np.rint(t.values * self.steps)) for t in g] for g in groups
            ]
            self.parts = []
        self.parts += [columns_of(group[0]) for group in self.tables or self.pairs]
        self.names = [" × ".join(names[j] for j in part) for part in self.parts]
        specials = {axis.column: axis.specials for table in tables[::-1] for axis in table.axes}
        self.wording = Worded(wording, model.schema, names, specials)

    def labels(self, axis: Axis) -> list[str]:
        """The name of each bin."""
        return bin_labels(self.model.schema, axis)

    def headings(self) -> list[str]:
        """The columns: every reason's name, and then each one's value, size and wording."""
        ranks = [f"reason_{rank}" for rank in range(1, self.count + 1)]
        ends = "value", "size", *self.wording.keys
        return ranks + [f"{rank}_{end}" for rank in ranks for end in ends]

    def axes(self, at: int) -> list[Axis]:
        """The finest bins of each input of part `at`, in a sum of tables."""
        assert self.tables is not None
        axes = [axis for table in self.tables[at] for axis in table.axes]
        return [
            max((a for a in axes if a.column == j), key=lambda a: a.size) for j in self.parts[at]
        ]

    def _steps(self, X: Coded, values: Values) -> NDArray[np.float64]:
        if self.tables is not None:
            return np.column_stack([sum(t.at(values) for t in group) for group in self.tables])
        explanation, sizes = explain(self.model, X), np.zeros((X.values.shape[0], len(self.parts)))
        inputs = self.model.inputs
        sizes[:, np.searchsorted(inputs, explanation.columns)] = explanation.contributions
        for at, group in enumerate(self.pairs, inputs.size):
            for table in group:
                sizes[:, at] += (contribution := table.at(values))
                sizes[:, np.searchsorted(inputs, columns_of(table))] -= contribution[:, None] / len(
                    table.axes
                )
        return np.rint(sizes * self.steps)

    def _raw_levels(self, X: Table, given: Mapping[str, ArrayLike] | None) -> dict[int, pd.Series]:
        """By position, the categories as the user wrote them. `Coded` rows have lost that."""
        schema, names = self.model.schema, names_by_position(self.model)
        inputs = [j for j in names if schema.kind(j) == "category"]
        if given is not None:
            return {j: pd.Series(np.asarray(given[names[j]], object)) for j in inputs}
        if not inputs or isinstance(X, Coded) or not is_frame(frame := as_table(X)):
            return {}
        places = dict(zip(names, schema.places(frame, self.model.inputs, "the model"), strict=True))
        return {j: frame.iloc[:, places[j]] for j in inputs}

    def _values(
        self, at: int, values: Values, raw: Mapping[int, pd.Series], rows: NDArray
    ) -> NDArray[np.object_]:
        """The bins of part `at` in some rows or, if it is no table, their values.

        A level that shares its bin with all the others is given as the row has it.
        """
        columns = []
        for side, j in enumerate(self.parts[at]):
            if self.tables is not None:
                axis = self.axes(at)[side]
                labels, places = self.labels(axis), axis.bins(values[j][rows])
            else:
                distinct, places = np.unique(values[j][rows], return_inverse=True)
                labels = [value_text(self.model.schema, j, x, "{:.12g}".format) for x in distinct]
            columns.append(texts := np.array(labels, object)[places])
            if j in raw and (is_other := texts == OTHER).any():
                levels = raw[j].iloc[np.flatnonzero(rows)[is_other]]
                texts[is_other] = [level_text(level).strip(" ") for level in levels]
        return reduce(lambda a, b: a + " × " + b, columns)

    def of(self, X: Table, levels: Mapping[str, ArrayLike] | None = None) -> dict[str, pa.Array]:
        """The columns `headings` of some rows. They are null once nothing else raises the risk.

        If the rows are `Coded`, `levels` holds the text of each input that is a category.
        """
        coded, raw = self.model.read(X), self._raw_levels(X, levels)
        values = dict(zip(self.model.inputs.tolist(), dense(coded.values).T, strict=True))
        left = self._steps(coded, values)
        columns: dict[str, pa.Array] = {}
        rows = np.arange(len(left))
        for rank in range(1, self.count + 1):
            best = left.argmax(axis=1)
            steps, left[rows, best] = left[rows, best], 0
            best = np.where(steps > 0, best, -1)
            texts = {key: np.full(rows.size, None) for key in ("value", *self.wording.keys)}
            for at in np.unique(best[best >= 0]).tolist():
                part, chosen = self.parts[at], best == at
                texts["value"][chosen] = self._values(at, values, raw, chosen)
                places = self.wording.places(part, values, chosen)
                for key in self.wording.keys:
                    texts[key][chosen] = np.array(self.wording.words(part, key), object)[places]
            sizes = steps.astype(np.int64) if self.steps == 1 else steps / self.steps
            columns[f"reason_{rank}"] = _taken(self.names, best)
            columns[f"reason_{rank}_size"] = pa.array(sizes, mask=best < 0)
            for key, column in texts.items():
                columns[f"reason_{rank}_{key}"] = pa.array(column, pa.string())
        return {name: columns[name] for name in self.headings()}
