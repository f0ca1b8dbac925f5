"""The scores that training rows would have as new rows, on which a budget's threshold is set.

A rare level's effect comes largely from the labels of its own few rows. Those rows then score
further apart than new ones will, and a threshold that they set alerts on too few.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from sparseauc.core.arrays import sigmoid
from sparseauc.core.errors import DriftWarning, silenced
from sparseauc.data.agreement import joint_codes
from sparseauc.evaluation.rows import Rows
from sparseauc.model.levels import MAX_CODES, MAX_LEVELS, UNSEEN
from sparseauc.model.model import Coded, Model

_FEW_LEVELS = 20
_LEAST_ROWS = 2  # that a fit needs of one level among many, to know it


def _stand_ins(codes: NDArray, units: NDArray, positives: NDArray, expected: NDArray) -> NDArray:
    """For each row, the level whose evidence is most like that of its own without its unit.

    A level's evidence is the sum of its rows' `positives`, and that of the positives `expected`
    from their other inputs.
    """
    levels, places = np.unique(codes, return_inverse=True)
    cells = np.unique(joint_codes(units, places), return_inverse=True)[1]
    amounts = np.ones(codes.size), positives, expected
    totals, in_cell = (
        np.column_stack([np.bincount(by, a) for a in amounts]) for by in (places, cells)
    )
    others = np.maximum(totals[places] - in_cell[cells], 0)
    nearest = KDTree(np.sqrt(totals[:, 1:])).query(np.sqrt(others[:, 1:]))[1]
    # Where only the commonest levels were kept, one as rare as the last might have lost its place.
    least = totals[:, 0].min() + 1 if levels.size in (MAX_LEVELS, MAX_CODES) else _LEAST_ROWS
    return np.where(others[:, 0] < least, UNSEEN, levels[nearest])


def odds_as_new(
    model: Model, rows: Rows, is_fitted: NDArray[np.bool_], n_jobs: int | None = None
) -> NDArray[np.float64]:
    """The log-odds of rows, as if the effects of rare levels had been learned without them.

    Parameters
    ----------
    model : Model
    rows : Rows
    is_fitted : ndarray of bool of shape (n_rows,)
        A mask of the rows that the model was fitted on. The others are scored as they are.
    n_jobs : int, optional

    Returns
    -------
    ndarray of shape (n_rows,)
    """
    with silenced(DriftWarning):
        values = model.read(rows.X).values
    many = [
        int(j) for j, levels in model.narrowed.schema.levels.items() if len(levels) > _FEW_LEVELS
    ]
    if rows.are_counts or not many:  # a line of a table of counts is no single observation
        return model.log_odds(Coded(values), n_jobs)[:, 0]
    units = rows.numbers if rows.strata.group is None else rows.strata.group
    weights = np.ones(units.size) if rows.weights is None else rows.weights
    as_new = values.copy()
    for j in many:
        known = np.flatnonzero(is_fitted & (values[:, j] >= 0))
        if not known.size:
            continue
        without = values[known]
        without[:, j] = UNSEEN
        risks = sigmoid(model.log_odds(Coded(without), n_jobs)[:, 0])
        evidence = (weights[known] * part for part in (rows.positive[known], risks))
        as_new[known, j] = _stand_ins(values[known, j], units[known], *evidence)
    return model.log_odds(Coded(as_new), n_jobs)[:, 0]
