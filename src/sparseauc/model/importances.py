"""How much each input matters, as measured on the training rows."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, is_sparse
from sparseauc.model.explanations import explainer_of, rows_at_once
from sparseauc.model.model import Model
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema

_ROWS = 1024


def some_rows(n_rows: int, count: int = _ROWS) -> NDArray[np.intp]:
    """A sample of rows to measure on. Golden-ratio steps avoid any period in their order."""
    if n_rows <= count:
        return np.arange(n_rows)
    steps = np.arange(count) * 0.6180339887
    rows = np.sort(((steps - np.floor(steps)) * n_rows).astype(np.intp))
    return rows[np.diff(rows, prepend=-1) > 0]


class Shares:
    """Some weighted rows' contributions to a ranker's log-odds, which are never made dense.

    Attributes
    ----------
    columns : ndarray of shape (n_columns,)
        The raw columns that can contribute.
    means : ndarray of shape (n_columns,)
        Their mean contributions.
    """

    def __init__(self, schema: Schema, ranker: Ranker, matrix: Matrix, weights: NDArray) -> None:
        _, self.columns, shares, offsets = explainer_of(schema, ranker)
        weights, step = weights / weights.sum(), rows_at_once(ranker)
        self._parts = [
            (
                weights[at : at + step],
                shares(matrix[at : at + step] if step < weights.size else matrix),
            )
            for at in range(0, weights.size, step)
        ]
        self._centres = np.sum([weights @ part for weights, part in self._parts], axis=0)
        self.means = self._centres - offsets

    def importances(self) -> NDArray[np.float64]:
        """The mean distance of each column's contributions from their mean."""
        distances, centres = np.zeros(self.columns.size), self._centres
        for weights, part in self._parts:
            if not is_sparse(part):
                distances += weights @ np.abs(part - centres)
                continue
            stored = weights.repeat(np.diff(part.indptr))
            away = stored * np.abs(part.data - centres[part.indices])
            empty = np.maximum(weights.sum() - np.bincount(part.indices, stored, centres.size), 0)
            distances += np.bincount(part.indices, away, centres.size) + empty * np.abs(centres)
        return distances


def measured(model: Model, matrix: Matrix, weights: NDArray) -> Model:
    """`model` with the `importances` of its training matrix, unless they are slow to measure."""
    if model.rankers[0].solver is not None or any(r.features.is_wide for r in model.rankers):
        return replace(model, importances=None)
    rows, sums = some_rows(matrix.shape[0]), np.zeros(model.schema.n_columns)
    if rows.size < weights.size:
        matrix, weights = matrix[rows], weights[rows]
    for ranker in model.rankers:
        shares = Shares(model.schema, ranker, matrix, weights)
        sums[shares.columns] += shares.importances()
    return replace(model, importances=sums[model.inputs] / len(model.rankers))


def importances(model: Model) -> NDArray[np.float64]:
    """A share for each raw column. They sum to 1, unless the model is a constant."""
    values = np.zeros(model.schema.n_columns)
    if model.importances is not None:
        values[model.inputs] = model.importances
    else:
        values += sum(r.features.estimated_importances(model.schema, r) for r in model.rankers)
    return values / (values.sum() or 1)
