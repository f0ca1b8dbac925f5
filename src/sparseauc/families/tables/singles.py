"""The terms of one column, and their priors."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.tables.binning import Grid, NumberBins, number_bins
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.terms import FrequencyTerm, MonotoneTerm, SmoothTerm, Term
from sparseauc.model.tables import Axis

# Variances start small and grow together, so that correlated columns share an effect.
_FIRST_LOG_VARIANCE = -6.0
_FIRST_LEVEL_LOG_VARIANCE = -4.0
_FIRST_SPECIAL_LOG_VARIANCE = -2.0
_LEAST_SPIKE = 0.1  # share of the rows
_MANY_CELLS = 50
_FEW_LEVELS = 20
_FREQUENCY_WAVES = 8


@dataclass(frozen=True, eq=False)
class Single:
    """One column's terms. The first has a value for each cell of the column's grid."""

    terms: list[Term]
    shares: NDArray[np.float64] | None = None  # a number's, as in `NumberBins`

    @property
    def grid(self) -> Grid:
        """The column's bins."""
        return self.terms[0].grid

    @property
    def column(self) -> int:
        """The place of the column in the input."""
        return self.grid.axes[0].column

    def copy(self) -> Self:
        """Terms that can be fitted further without changing these."""
        return replace(self, terms=[term.copy() for term in self.terms])


@cache
def waves(size: int) -> NDArray[np.float64]:
    """The cosines of 1 to `size` - 1 half-turns over `size` bins, each of variance 1."""
    return np.sqrt(2) * np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(1, size)))


def standardised(values: NDArray, shares: NDArray) -> NDArray[np.float64]:
    """`values` with mean 0 and variance 1 under `shares`, or zeros if they are constant."""
    values = values / (np.abs(values).max() or 1)
    values = values - shares @ values
    deviation = np.sqrt(shares @ values**2)
    return values / deviation if deviation > 1e-12 else np.zeros(values.size)


def _clipped_medians(bins: NumberBins) -> NDArray[np.float64]:
    """The bins' values in some unit, with outliers drawn in."""
    values = bins.medians / np.abs(bins.medians).max()
    low, high = values[np.searchsorted(np.cumsum(bins.shares), [0.02, 0.98])]
    if values.size <= 4 or low == high:
        return values
    return np.clip(values, low - (high - low) / 2, high + (high - low) / 2)


def _number_prior(bins: NumberBins, has_gaps: bool) -> tuple[NDArray, NDArray]:
    """A basis and the spectra of eight shapes, each of which will learn its own variance.

    They are: a line in the value, a line in the rank, a smooth curve, a random walk (for steps),
    noise by bin, a spike at the commonest value (such as 0), the gap bin, and special values.
    """
    shares, size = bins.shares, bins.shares.size
    width = 4 + (size - 1 if size > 2 else 0)
    basis, spectra = np.zeros((size + 1, width)), np.zeros((8, width))
    if size == 2:
        basis[:2, 0], spectra[:2, 0] = (-1, 1), 1
    elif size > 2:
        basis[:size, 0] = standardised(_clipped_medians(bins), shares)
        basis[:size, 1] = standardised(np.cumsum(shares) - shares / 2, shares)
        basis[:size, 4:], turns = waves(size), np.arange(1.0, size)
        spectra[0, 0] = spectra[1, 1] = 1
        spectra[2:5, 4:] = (
            np.exp(-((turns / 3) ** 2)),
            0.5 / turns**2,
            np.full(size - 1, 0.2 / size),
        )
        if shares[spike := np.argmax(shares * bins.is_spike)] * bins.is_spike[spike] > _LEAST_SPIKE:
            basis[spike, 2], spectra[5, 2] = 2, 1
    basis[:size] -= shares @ basis[:size]
    if has_gaps:
        basis[size, 3], spectra[6, 3] = 2, 1
    if count := bins.specials.size:
        basis = np.pad(np.insert(basis, [size] * count, 0, axis=0), ((0, 0), (0, count)))
        spectra = np.pad(spectra, ((0, 0), (0, count)))
        basis[size:-1, width:], spectra[7, width:] = 2 * np.eye(count), 1
    used = spectra.any(axis=0)
    return basis[:, used], spectra[:, used]


def frequency_terms(grid: Grid, rows: Rows) -> list[Term]:
    """A term for the rarity of a cell, if `grid` has cells enough to learn one from."""
    if np.count_nonzero(grid.counts) < _MANY_CELLS:
        return []
    counts, row_counts = rows.occurrences(grid.cells, grid.size)
    seen = FrequencyTerm.steps(counts)
    if seen.max() < 2:
        return []
    basis = waves(int(seen.max()) + 1)[:, :_FREQUENCY_WAVES]
    spectra = np.arange(1.0, basis.shape[1] + 1)[None] ** -3
    if np.ndim(row_counts):
        cells = FrequencyTerm.steps(counts[grid.cells] - row_counts)
    else:
        cells = FrequencyTerm.steps(counts - row_counts).take(grid.cells)
    return [FrequencyTerm(grid, cells, seen, basis, spectra, _FIRST_LOG_VARIANCE)]


def _levels(rows: Rows, values: NDArray) -> NDArray[np.float64]:
    """The codes that get a bin of their own.

    Among many levels, one that a single row holds has no code. One that only the copies of a row
    hold, or only one group, must fare the same, or having a bin would itself give a label away.
    """
    codes = np.where(values >= 0, values + 1, 0).astype(np.intp)
    counts = rows.occurrences(codes, codes.max() + 1)[0][1:]
    is_kept = counts > (1.5 if np.count_nonzero(counts) > _FEW_LEVELS else 0)
    return np.flatnonzero(is_kept).astype(np.float64)


def single(rows: Rows, column: int) -> Single | None:
    """The unfitted terms of `column`, or None if it is constant."""
    values = rows.column(column)
    if rows.is_category[column]:
        grid = Grid.on(Axis(column, True, _levels(rows, values)), values, rows)
        if np.count_nonzero(grid.counts) < 2:
            return None
        return Single(
            [Term(grid, _FIRST_LEVEL_LOG_VARIANCE, "levels"), *frequency_terms(grid, rows)]
        )
    if (bins := number_bins(values, rows, rows.constraints.specials[column])) is None:
        return None
    grid = Grid.on(Axis(column, False, bins.edges, bins.specials), values, rows)
    if np.count_nonzero(grid.counts) < 2:
        return None
    basis, spectra = _number_prior(bins, has_gaps=grid.counts[-1] > 0 and not rows.is_neutral)
    if not basis.size:
        return None
    term = SmoothTerm(grid, basis, spectra, _FIRST_LOG_VARIANCE, "numbers")
    sign = int(rows.constraints.signs[column])
    term.log_variances[-1] = _FIRST_SPECIAL_LOG_VARIANCE
    return Single(
        [MonotoneTerm(term, sign, bins.shares) if sign and bins.edges.size else term], bins.shares
    )
