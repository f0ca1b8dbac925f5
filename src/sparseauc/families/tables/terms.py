"""The terms of the log-odds. Each is a table with a normal prior whose variances it learns."""

from copy import copy
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag, cholesky, lapack, solve_triangular
from scipy.optimize import nnls

from sparseauc.families.tables.binning import Grid
from sparseauc.families.tables.fit_loops import level_step, normal_equations, smooth_step

_FAR = 20  # times the positives expected in a cell,
_SURPRISE = 8  # and the log likelihood ratio, that show a prior to be far too narrow
_LEAST_BAND_VARIANCE = 0.02  # of a shape: a prior that has collapsed would claim certainty
_PULL = 0.25  # a log variance has a standard deviation of 2 about the usual one


class Term:
    """Independent cells with one variance: the levels of a category, or of a pair of them.

    Attributes
    ----------
    grid : Grid
        The table that the term adds to. Several terms may share one.
    cells : ndarray of uint16
        Each training row's place in `table`.
    table : ndarray
    log_variances, usual : ndarray
        The prior's sizes, and the values toward which they are pulled.
    family : str or None
        The terms of a family learn their `usual` sizes together.
    slope, curvature : ndarray
        Each cell's g and h at the last step.
    evidence, price : float
        At the last step: the log Bayes factor for the term, and what it paid for complexity.
    """

    moves_by_cell = True

    def __init__(self, grid: Grid, log_variance: float, family: str | None = None) -> None:
        self.grid, self.cells, self.family = grid, grid.cells, family
        self.table, self.curvature = np.zeros(grid.size), np.zeros(grid.size)
        self.log_variances, self.usual = np.full(1, log_variance), np.full(1, log_variance)
        self.is_present = np.ones(1, bool)
        self.slope, self.evidence, self.price = np.zeros(1), 0.0, 0.0

    def copy(self) -> Self:
        """A term that can be fitted further without changing this one."""
        twin = copy(self)
        twin.table, twin.log_variances = self.table.copy(), self.log_variances.copy()
        return twin

    def target(self, sums: NDArray, repeats: int, deflation: float = 1.0) -> tuple[NDArray, float]:
        """Newton's next table and move of the intercept. Revises the variances `repeats` times."""
        self.slope, self.curvature = sums.T
        table, shift, self.evidence, self.price = level_step(
            self.log_variances, self.usual, _PULL, deflation, sums, self.table, repeats
        )
        return table, shift

    def values(self) -> NDArray[np.float64]:
        """What the term adds to each of the grid's cells, for a new row."""
        return self.table

    def spread(self) -> float:
        """The table's standard deviation over the rows, weighted by their curvature."""
        shares = self.curvature / (self.curvature.sum() + 1e-300)
        return float(np.sqrt(shares @ (self.table - shares @ self.table) ** 2))

    def loadings(self, cell: int) -> NDArray[np.float64]:
        """What each of the prior's sizes adds to the variance of a cell."""
        return np.ones(1)

    def widen(self) -> bool:
        """Widen the prior if a small cell holds far more of a class than expected, and say so.

        Newton's steps see only the cell's curvature, which is then too slight to move the prior.
        """
        g, h = np.abs(self.slope), self.curvature + 1e-12
        surprises = np.where(g > _FAR * h, (g + h) * np.log1p(g / h) - g, 0)
        if surprises.max() <= _SURPRISE:
            return False
        shape = self.loadings(int(surprises.argmax())).argmax()
        self.log_variances[shape] = max(self.log_variances[shape], 1.0)
        return True

    def variances_without(self, h: NDArray) -> NDArray[np.float64]:
        """For each row, the posterior variance of its cell were its own curvature `h` lacking."""
        others = np.maximum(self.curvature.take(self.cells) - h, 0)
        return 1 / (others + np.exp(-self.log_variances[0]))

    def variances(self, shares: NDArray) -> NDArray[np.float64]:
        """The posterior variance of each cell's value less their mean by `shares`."""
        prior = np.exp(self.log_variances[0]) + 10 * _LEAST_BAND_VARIANCE
        cell_variances = 1 / (self.curvature + 1 / prior)
        return (1 - 2 * shares) * cell_variances + shares**2 @ cell_variances


class SmoothTerm(Term):
    """table = basis @ w, where w has the variances exp(log_variances) @ spectra."""

    moves_by_cell = False

    def __init__(
        self,
        grid: Grid,
        basis: NDArray,
        spectra: NDArray,
        log_variance: float,
        family: str | None = None,
    ) -> None:
        super().__init__(grid, log_variance, family)
        self.basis, self.spectra = np.ascontiguousarray(basis), np.ascontiguousarray(spectra)
        self.table, self.curvature = np.zeros(len(basis)), np.zeros(len(basis))
        self.usual = np.full(len(spectra), log_variance)
        self.is_present = np.asarray(spectra.any(axis=1))
        self.log_variances = self.usual.copy()

    def target(self, sums: NDArray, repeats: int, deflation: float = 1.0) -> tuple[NDArray, float]:
        self.slope, self.curvature = sums.T
        prior = self.basis, self.spectra, self.log_variances, self.usual, _PULL
        table, shift, self.evidence, self.price = smooth_step(*prior, sums, self.table, repeats)
        return table, shift

    def loadings(self, cell: int) -> NDArray[np.float64]:
        return self.spectra @ self.basis[cell] ** 2

    def by_cell(self) -> NDArray[np.float64]:
        """The basis, with a row for each of the grid's cells."""
        return self.basis

    def _posterior_variances(self, loadings: NDArray, least: float) -> NDArray[np.float64]:
        """Those of `loadings` @ w, with `least` added to the size of each of the prior's shapes."""
        sums = np.column_stack([self.curvature, self.curvature])
        matrix = normal_equations(self.basis, sums, self.table)[0]
        prior = (np.exp(self.log_variances) + least) @ self.spectra + 1e-12
        root = lapack.dpotrf(matrix + np.diag(1 / prior))[0]
        return np.square(loadings @ lapack.dtrtri(root)[0]).sum(axis=1)

    def variances_without(self, h: NDArray) -> NDArray[np.float64]:
        shares = self.curvature / (self.curvature.sum() + 1e-300)
        variances = self._posterior_variances(self.basis - shares @ self.basis, 0).take(self.cells)
        return variances / np.maximum(1 - variances * h, 0.1)

    def variances(self, shares: NDArray) -> NDArray[np.float64]:
        centred = self.by_cell() - shares @ self.by_cell()
        return self._posterior_variances(centred, _LEAST_BAND_VARIANCE)


class FrequencyTerm(SmoothTerm):
    """A smooth function of how many other rows share a row's cell: rarity often tells.

    A training row does not count itself, just as a new row is not among those counted. So
    `cells` has the step of the others for each row, and `seen` that of all rows for each cell.
    """

    def __init__(
        self,
        grid: Grid,
        cells: NDArray,
        seen: NDArray,
        basis: NDArray,
        spectra: NDArray,
        log_variance: float,
    ) -> None:
        super().__init__(grid, basis, spectra, log_variance)
        self.cells, self.seen = cells, seen

    @staticmethod
    def steps(counts: NDArray) -> NDArray[np.uint16]:
        """Counts on a logarithmic scale, two steps to a doubling."""
        return np.minimum(np.rint(2 * np.log2(1 + np.maximum(counts, 0))), 30).astype(np.uint16)

    def values(self) -> NDArray[np.float64]:
        return self.table[self.seen]

    def by_cell(self) -> NDArray[np.float64]:
        return self.basis[self.seen]


class MonotoneTerm(SmoothTerm):
    """A number's table that only rises (`sign` 1) or falls (-1), apart from codes and NaN."""

    def __init__(self, free: SmoothTerm, sign: int, shares: NDArray) -> None:
        super().__init__(free.grid, free.basis, free.spectra, free.usual[0], free.family)
        self.sign, size = sign, shares.size
        # The same tables in other coordinates: the steps between bins, and then the free bins.
        self.to_steps = np.vstack([sign * np.diff(free.basis[:size], axis=0), free.basis[size:]])
        rises = sign * np.tri(size, size - 1, -1)
        self.n_free = len(free.basis) - size
        self.stairs = block_diag(rises - shares @ rises, np.eye(self.n_free))
        self.log_variances = free.log_variances

    def target(self, sums: NDArray, repeats: int, deflation: float = 1.0) -> tuple[NDArray, float]:
        super().target(sums, repeats)
        prior = (self.to_steps * (np.exp(self.log_variances) @ self.spectra)) @ self.to_steps.T
        prior[np.diag_indices_from(prior)] += 1e-9 * (prior.max() + 1e-3)
        matrix, right, mean, shift = normal_equations(self.stairs, sums, self.table)
        precision = np.linalg.inv(prior) + matrix
        precision[np.diag_indices_from(prior)] *= 1 + 1e-9
        root = cholesky((precision + precision.T) / 2, check_finite=False)
        wanted = solve_triangular(root, right, trans="T", check_finite=False)
        # A free bin may take either sign, so it enters twice.
        free = self.n_free
        steps, miss = nnls(np.hstack([root, -root[:, -free:]]), wanted, maxiter=100 * len(root))
        steps = np.append(steps[: -2 * free], steps[-2 * free : -free] - steps[-free:])
        self.evidence -= miss**2 / 2
        return self.stairs @ steps, shift - mean @ steps

    def values(self) -> NDArray[np.float64]:
        # Rounding could leave a flat stretch falling by one bit.
        ordered = self.sign * np.maximum.accumulate(self.sign * self.table[: -self.n_free])
        return np.append(ordered, self.table[-self.n_free :])
