"""From fitted terms to the tables that a model holds, with their counts and standard errors."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.tables.backfit import Backfit
from sparseauc.families.tables.binning import Grid
from sparseauc.model.calibration import Calibration
from sparseauc.model.tables import Lookup

_CORRELATED_ROWS = 2000


def _missing_cells(grid: Grid) -> NDArray[np.bool_]:
    bins = np.indices([axis.size for axis in grid.axes])
    return np.any(
        [axis_bins == a.size - 1 for axis_bins, a in zip(bins, grid.axes, strict=True)], 0
    ).ravel()


def _shared_doubt(fit: Backfit, tables: dict[Grid, NDArray]) -> NDArray[np.float64]:
    """The variance that each table's overall size gains because other tables could stand in."""
    some = slice(None, None, max(1, fit.y.size // _CORRELATED_ROWS))
    h = fit.slopes()[:, 1]
    effects = np.array([values[grid.cells[some]] for grid, values in tables.items()])
    shares = h[some] / (h[some].sum() + 1e-300)
    effects -= (effects @ shares)[:, None]
    precision = h.sum() * (effects * shares) @ effects.T + np.eye(len(effects))
    return np.maximum(np.linalg.inv(precision).diagonal() - 1 / precision.diagonal(), 0)


def finished(fit: Backfit, unit: float | None) -> tuple[list[Lookup], float]:
    """The tables, centred on the training rows and the widest first, and the intercept.

    With the `unit` of weight that counted as a row, they have their `stats`.
    """
    rows, intercept, terms = fit.rows, fit.intercept + fit.rows.shift, fit.by_grid()
    is_weighted = not np.array_equal(rows.population, rows.observed)
    counts = {
        grid: np.bincount(grid.cells, rows.population, grid.size) if is_weighted else grid.counts
        for grid in terms
    }
    tables, shares = {}, {grid: counts[grid] / counts[grid].sum() for grid in terms}
    for grid, grid_terms in terms.items():
        values = np.sum([term.values() for term in grid_terms], axis=0)
        if rows.is_neutral:
            is_gap = _missing_cells(grid)
            values[is_gap] = np.average(values[~is_gap], weights=counts[grid][~is_gap] + 1e-12)
        intercept += (mean := float(shares[grid] @ values))
        tables[grid] = np.where(is_gap, 0, values - mean) if rows.is_neutral else values - mean
    if rows.is_neutral and tables:
        scores = np.sum([values[grid.cells] for grid, values in tables.items()], axis=0)
        intercept = (
            Calibration(1.0, intercept).levelled(scores, rows.positive, rows.population).intercept
        )
    stats = {}
    if unit is not None and tables:
        up = np.flatnonzero(rows.positive)
        for grid, doubt in zip(tables, _shared_doubt(fit, tables), strict=True):
            variances = doubt * tables[grid] ** 2
            variances += np.sum([term.variances(shares[grid]) for term in terms[grid]], axis=0)
            positives = np.bincount(grid.cells[up], rows.population[up], grid.size)
            stats[grid] = np.array(
                [unit * counts[grid], unit * positives, np.abs(variances) ** 0.5]
            ).T
    widest = sorted(tables, key=lambda grid: -np.float32(shares[grid] @ tables[grid] ** 2))
    return [grid.lookup(tables[grid], stats.get(grid)) for grid in widest], intercept
