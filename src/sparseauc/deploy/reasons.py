"""Why a row scores high, in a form that can go in a letter."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.arrays import Table, dense
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import match_name
from sparseauc.data.sources import Source
from sparseauc.model.description import describe
from sparseauc.model.explanations import explain, names_by_position
from sparseauc.model.formula import Values, columns_of
from sparseauc.model.model import Coded, Model
from sparseauc.model.tables import Axis, Lookup
from sparseauc.model.wording import bin_labels, value_text

_STEPS = 10_000  # to a unit of log-odds: sizes are rounded, so that every route breaks ties alike
_STRONG = 0.4  # of the spread of an input's own table

Wording = str | Path | Mapping[str, Any] | None


def read_wording(path: str | Path) -> dict[str, dict[str, str | None]]:
    """By input, the `code` and `text` in a table that has those columns, or one of them."""
    table = Source(Path(path).expanduser(), True, "input").whole_table()
    found = {key: own for key in ("code", "text") if (own := match_name(key, table.columns))}
    if not found:
        raise InputError(f"{path}: needs a column `input`, and `code` or `text` or both.")
    inputs = table.columns[name := table.find("input", "wording")].to_pandas()
    table.refuse(name, inputs.isna(), "names no input")
    table.refuse(name, inputs.duplicated(), "has an earlier line too")
    texts = {key: table.columns[own].cast(pa.string()).to_pylist() for key, own in found.items()}
    return {str(one): {key: texts[key][row] for key in found} for row, one in enumerate(inputs)}


def _worded(
    parts: list[tuple[str, ...]], known: list[str], wording: Wording
) -> dict[str, list[str | None]]:
    """The code and text of each part. A pair without its own has those of its two inputs."""
    if wording is None:
        return {}
    given = wording if isinstance(wording, Mapping) else read_wording(wording)
    entries = {}
    for name, entry in given.items():
        pieces = [name] if match_name(name, known) else re.split(r" [×x] ", name)
        if None in (inputs := [match_name(piece, known) for piece in pieces]):
            place = "`wording`" if given is wording else wording
            raise InputError(f"{place}: {unknown_name('input', name, known)}"[:600])
        entries[frozenset(inputs)] = {"text": entry} if isinstance(entry, str) else entry

    def find(part: tuple[str, ...], key: str) -> str | None:
        if (own := entries.get(frozenset(part), {}).get(key)) is not None:
            return str(own)
        if len(part) == 1:
            return part[0] if key == "text" else None
        return {"text": "; ", "code": "+"}[key].join(
            filter(None, (find((one,), key) for one in part))
        ) or None

    keys = [key for key in ("code", "text") if any(key in entry for entry in entries.values())]
    return {f"_{key}": [find(part, key) for part in parts] for key in keys}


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
    wording: dict[str, list[str | None]]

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
        named = [tuple(names[j] for j in part) for part in self.parts]
        self.names = [" × ".join(part) for part in named]
        self.wording = _worded(named, model.schema.names or list(names.values()), wording)

    def labels(self, axis: Axis) -> list[str]:
        """The name of each bin."""
        return bin_labels(self.model.schema, axis)

    def headings(self) -> list[str]:
        """The columns: every reason's name, and then each one's value, size and wording."""
        ranks = [f"reason_{rank}" for rank in range(1, self.count + 1)]
        return ranks + [rank + end for rank in ranks for end in ("_value", "_size", *self.wording)]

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
        found, sizes = explain(self.model, X), np.zeros((X.values.shape[0], len(self.parts)))
        inputs = self.model.inputs
        sizes[:, np.searchsorted(inputs, found.columns)] = found.contributions
        for at, group in enumerate(self.pairs, inputs.size):
            for table in group:
                sizes[:, at] += (own := table.at(values))
                sizes[:, np.searchsorted(inputs, columns_of(table))] -= own[:, None] / len(
                    table.axes
                )
        return np.rint(sizes * self.steps)

    def _values(self, at: int, values: Values, rows: NDArray) -> NDArray[np.object_]:
        """The bins of part `at` in some rows or, if it is no table, their values."""
        if self.tables is not None:
            axes = self.axes(at)
            texts = [np.array(self.labels(a), object)[a.bins(values[a.column][rows])] for a in axes]
        else:
            texts = []
            for j in self.parts[at]:
                distinct, places = np.unique(values[j][rows], return_inverse=True)
                own = [value_text(self.model.schema, j, x, lambda x: f"{x:.12g}") for x in distinct]
                texts.append(np.array(own, object)[places])
        return reduce(lambda a, b: a + " × " + b, texts)

    def of(self, X: Table) -> dict[str, pa.Array]:
        """The columns `headings` of some rows. They are null once nothing else raises the risk."""
        X = self.model.read(X)
        values = dict(zip(self.model.inputs.tolist(), dense(X.values).T, strict=True))
        left = self._steps(X, values)
        columns: dict[str, pa.Array] = {}
        rows = np.arange(len(left))
        for rank in range(1, self.count + 1):
            best = left.argmax(axis=1)
            steps, left[rows, best] = left[rows, best], 0
            best, texts = np.where(steps > 0, best, -1), np.full(rows.size, None)
            for at in np.unique(best[best >= 0]).tolist():
                texts[best == at] = self._values(at, values, best == at)
            sizes = steps.astype(np.int64) if self.steps == 1 else steps / self.steps
            own = {
                "": _taken(self.names, best),
                "_value": pa.array(texts, pa.string()),
                "_size": pa.array(sizes, mask=best < 0),
            }
            own |= {suffix: _taken(words, best) for suffix, words in self.wording.items()}
            columns |= {f"reason_{rank}{suffix}": column for suffix, column in own.items()}
        return {name: columns[name] for name in self.headings()}
