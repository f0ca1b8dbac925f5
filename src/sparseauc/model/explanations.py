"""Each row's log-odds, shared out among the raw columns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, Table, dense, is_sparse
from sparseauc.core.limits import require_memory
from sparseauc.model.description import describe
from sparseauc.model.features import Explainer
from sparseauc.model.formula import Formula, Values, columns_of, evaluate
from sparseauc.model.model import Model
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema

_CHUNK_CELLS = 2**19


class Explanation(NamedTuple):
    """Row i's log-odds are `baseline + contributions[i].sum()`.

    Attributes
    ----------
    baseline : float
    columns : ndarray of shape (n_columns,)
        The positions of the raw columns that can contribute, in increasing order.
    contributions : ndarray of shape (n_rows, n_columns)
    """

    baseline: float
    columns: NDArray[np.intp]
    contributions: NDArray[np.float64]

    def importances(self, weights: NDArray | None = None) -> NDArray[np.float64]:
        """The mean distance of each column's contributions from their mean, in log-odds."""
        centred = self.contributions - np.average(self.contributions, 0, weights)
        return np.average(np.abs(centred), 0, weights)


def raw_values(schema: Schema, matrix: Matrix, columns: list[int]) -> Values:
    """Some raw columns as a `Formula` reads them, from the matrix that `schema` encoded."""
    owners, is_spread = schema.owners(), (schema.level_counts() > 0) & (not schema.coded)
    if isinstance(matrix, np.ndarray) and not is_spread.any():
        return {j: np.ascontiguousarray(matrix[:, j], np.float64) for j in columns}
    kept = np.flatnonzero(np.isin(owners, columns))
    block, owners, values = matrix[:, kept], owners[kept], {}
    block = block.tocsc() if is_sparse(block) else block
    for j in columns:
        part = block[:, np.searchsorted(owners, j) : np.searchsorted(owners, j, "right")]
        codes_or_numbers = part @ np.arange(1.0, part.shape[1] + 1) - 1 if is_spread[j] else part
        values[j] = np.ascontiguousarray(dense(codes_or_numbers), np.float64).ravel()
    return values


def formula_shares(formula: Formula, values: Values, columns: NDArray, n_rows: int) -> NDArray:
    """A pair's table is shared equally. The cosines are shared by integrated gradients.

    Along the straight path from signals of zero, whose angle is φ, to the row's, φ + A, a signal
    that adds a to the angle gets a·(cos(φ + A) - cos φ)/A (Sundararajan, Taly and Yan, 2017).
    """
    shares = np.zeros((columns.size, n_rows))
    parts = [evaluate(term, values) for term in formula.terms]
    if formula.signals:
        signals = np.array([evaluate(signal, values) for signal in formula.signals])
        half = formula.frequencies @ signals / 2
        slopes = -np.sin(formula.phases[:, None] + half) * np.sinc(half / np.pi)
        parts += list(signals * (formula.frequencies.T @ (formula.amplitudes[:, None] * slopes)))
    for signal, part in zip((*formula.terms, *formula.signals), parts, strict=True):
        places = np.searchsorted(columns, columns_of(signal))
        for place in places:
            shares[place] += part / places.size
    return shares.T


def explainer_of(schema: Schema, ranker: Ranker) -> Explainer:
    """The way to explain a ranker that its family has, or else that of its formula."""
    if of_family := ranker.features.explainer(schema, ranker):
        return of_family
    formula = describe(schema, ranker)
    read = formula.columns()
    columns = np.array(read, np.intp)
    return Explainer(
        formula.baseline,
        columns,
        lambda X: formula_shares(formula, raw_values(schema, X, read), columns, X.shape[0]),
    )


def rows_at_once(ranker: Ranker) -> int:
    """How many rows to explain at a time."""
    return max(64, _CHUNK_CELLS // max(ranker.features.size, 1))


def explain_encoded(schema: Schema, ranker: Ranker, matrix: Matrix) -> Explanation:
    """Explain the rows of a matrix that `schema` encoded."""
    baseline, columns, shares, offsets = explainer_of(schema, ranker)
    n_rows, step = matrix.shape[0], rows_at_once(ranker)
    what = f"Explaining {n_rows:,} rows by {columns.size:,} columns"
    require_memory(16 * n_rows * columns.size, what, "Pass fewer rows at a time.")
    contributions = np.empty((n_rows, columns.size))
    for start in range(0, n_rows, step):
        contributions[start : start + step] = dense(shares(matrix[start : start + step])) - offsets
    return Explanation(float(baseline), columns, contributions)


def names_by_position(model: Model) -> dict[int, str]:
    """The name of each of the model's inputs, by its position among the raw columns."""
    return dict(zip(model.inputs.tolist(), model.input_names, strict=True))


def explain(model: Model, X: Table, target: int = 0) -> Explanation:
    """Share out the log-odds that ranker `target` of `model` gives the raw rows `X`."""
    schema, ranker = model.narrowed.schema, model.narrowed.rankers[target]
    explanation = explain_encoded(schema, ranker, schema.expand(model.read(X).values))
    return explanation._replace(columns=model.inputs[explanation.columns])
