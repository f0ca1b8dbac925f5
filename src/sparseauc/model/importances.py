"""How much each input matters, as measured on the training rows."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.model.explanations import explain_encoded
from sparseauc.model.model import Model

_ROWS = 1024


def some_rows(n_rows: int, count: int = _ROWS) -> NDArray[np.intp]:
    """A sample of rows to measure on. Golden-ratio steps avoid any period in their order."""
    if n_rows <= count:
        return np.arange(n_rows)
    return np.unique((np.arange(count) * 0.6180339887 % 1 * n_rows).astype(np.intp))


def measured(model: Model, matrix: Matrix, weights: NDArray) -> Model:
    """`model` with the `importances` of its training matrix, unless they are slow to measure."""
    if model.rankers[0].solver is not None or any(r.features.is_wide for r in model.rankers):
        return replace(model, importances=None)
    rows, sums = some_rows(matrix.shape[0]), np.zeros(model.schema.n_columns)
    for ranker in model.rankers:
        explanation = explain_encoded(model.schema, ranker, matrix[rows])
        sums[explanation.columns] += explanation.importances(weights[rows])
    return replace(model, importances=sums[model.inputs] / len(model.rankers))


def importances(model: Model) -> NDArray[np.float64]:
    """A share for each raw column. They sum to 1, unless the model is a constant."""
    values = np.zeros(model.schema.n_columns)
    if model.importances is not None:
        values[model.inputs] = model.importances
    else:
        values += sum(r.features.estimated_importances(model.schema, r) for r in model.rankers)
    return values / (values.sum() or 1)
