"""Bin the columns, and set aside the least telling of very many."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.limits import require_memory
from sparseauc.core.threads import map_chunks
from sparseauc.families.tables.backfit import Backfit, judge
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.singles import Single, single

MAX_COLUMNS = 500
_JUDGED_SPARSE_COLUMNS = 4 * MAX_COLUMNS


def _best(merits: NDArray, required: NDArray, count: int) -> NDArray[np.intp]:
    order = np.argsort(-np.where(required, np.inf, merits).astype(np.float32), kind="stable")
    return np.sort(order[: max(count, required.sum())])


def _sparse_merits(rows: Rows, slopes: NDArray) -> NDArray[np.float64]:
    """The score statistic of each column's being non-zero. A mostly full one always passes."""
    nonzero = (rows.X != 0).T
    (g, h), total = (nonzero @ slopes).T, slopes[:, 1].sum()
    return np.where(h > total / 2, np.inf, g**2 / (h * (1 - np.minimum(h / total, 0.5)) + 1))


def candidates(rows: Rows) -> list[Single]:
    """The unfitted terms of the columns that vary: at most `MAX_COLUMNS`, or all the `required`."""
    required, n_jobs = rows.constraints.required, rows.settings.n_jobs
    n_rows, columns = rows.X.shape[0], np.arange(rows.X.shape[1])
    what = f"The additive kernel on {n_rows:,} rows of {columns.size:,} columns"
    require_memory(n_rows * (400 + 2 * min(columns.size, MAX_COLUMNS)), what, "Take a sample.")
    if columns.size > MAX_COLUMNS:
        slopes = (empty := Backfit(rows)).slopes()
        if sparse.issparse(rows.X):
            columns = _best(_sparse_merits(rows, slopes), required, _JUDGED_SPARSE_COLUMNS)

        def merits(at: slice) -> list[float]:
            ones = (single(rows, j) for j in columns[at].tolist())
            return [judge(one.terms, slopes, empty.excess) if one else -np.inf for one in ones]

        judged = np.concatenate(map_chunks(merits, columns.size, 64, n_jobs))
        columns = columns[_best(judged, required[columns], MAX_COLUMNS)]
    ones = map_chunks(lambda at: single(rows, int(columns[at.start])), columns.size, 1, n_jobs)
    return [one for one in ones if one]
