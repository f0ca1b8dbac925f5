"""Some rows as a model reads and explains them, for the report's tables and pictures."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Table
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.model.description import describe, obstacle
from sparseauc.model.explanations import Explanation, explain_encoded
from sparseauc.model.formula import Formula, Values, columns_of, evaluate
from sparseauc.model.model import Model
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup
from sparseauc.model.wording import value_text

_DESCRIBED_FEATURES = 4096


@dataclass(frozen=True)
class Explained:
    """Some rows as one ranker of a model reads and explains them."""

    schema: Schema  # of the model's inputs alone, to which every position here refers
    names: dict[int, str]
    explanation: Explanation
    values: Values
    formula: Formula | None
    n_tables: int

    @classmethod
    def of(cls, model: Model, X: Table, target: int = 0) -> Self:
        """Explain the raw rows `X`."""
        schema, ranker = model.narrowed.schema, model.narrowed.rankers[target]
        coded = model.read(X).values
        explanation = explain_encoded(schema, ranker, schema.expand(coded))
        columns, block = explanation.columns.tolist(), coded[:, explanation.columns]
        block = block.toarray() if sparse.issparse(block) else block
        is_plain = not obstacle(ranker) and ranker.features.size <= _DESCRIBED_FEATURES
        return cls(
            schema,
            {j: model.input_names[j] for j in columns},
            explanation,
            dict(zip(columns, np.ascontiguousarray(block.T, np.float64), strict=True)),
            describe(schema, ranker) if is_plain else None,
            ranker.features.n_tables,
        )

    def find(self, name: str | int) -> int:
        """The position of an input, given its name or, if it has none, its number."""
        places = {text: j for j, text in self.names.items()}
        for text in [str(name)] if self.schema.names else [str(name), f"x{name}"]:
            if text in places:
                return places[text]
        raise InputError(unknown_name("input", str(name), list(places)[:200]))

    def shares(self, j: int) -> NDArray[np.float64]:
        """What column j adds to each row's log-odds."""
        return self.explanation.contributions[:, np.searchsorted(self.explanation.columns, j)]

    def table(self, j: int) -> Lookup | None:
        """The fitted table of column j alone, if it has one."""
        terms = self.formula.terms[: self.n_tables] if self.formula else []
        return next((t for t in terms if isinstance(t, Lookup) and columns_of(t) == (j,)), None)

    def is_ordinary(self, j: int) -> NDArray[np.bool_]:
        """Which rows have neither a missing nor a special value in column j."""
        axis = table.axes[0] if (table := self.table(j)) else Axis(j, False, np.zeros(0))
        return axis.bins(self.values[j]) <= axis.cuts.size

    def pairs(self) -> dict[tuple[int, ...], Lookup]:
        """The tables over two columns, those that vary most on these rows first."""
        terms = self.formula.terms if self.formula else []
        tables = [term for term in terms if isinstance(term, Lookup) and len(term.axes) == 2]
        tables.sort(key=lambda table: -evaluate(table, self.values).std())
        return {columns_of(table): table for table in tables}

    def text(self, j: int, value: float) -> str:
        """A value of column j, as the user would write it."""
        return value_text(self.schema, j, value)
