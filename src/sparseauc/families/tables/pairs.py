"""Find the pairs of columns that interact."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from sparseauc.core.threads import map_chunks
from sparseauc.families.tables.backfit import Backfit, judge
from sparseauc.families.tables.binning import Grid, even_cuts
from sparseauc.families.tables.fit_loops import cell_sums, rough_evidence
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.singles import Single, frequency_terms, standardised, waves
from sparseauc.families.tables.terms import MonotoneTerm, SmoothTerm, Term
from sparseauc.model.tables import Axis

_PAIRED_COLUMNS = 32
_PAIRED_BY_LEVEL = 16
_PER_ROUND = 16
_SWEEPS = 3  # after each round
_BINS, _WAVES, _LEVELS = 16, 8, 12  # of a column in a smooth pair
_LOG_VARIANCE, _LEVEL_LOG_VARIANCE = -5.5, -3.5
_COMMON_CODE = 0.02  # of the rows
_LEAST_EVIDENCE = 0.3
_MOST_CELLS = 2**16 - 1


@dataclass(frozen=True, eq=False)
class Side:
    """A column as it enters pairs: coarse bins, and a basis with the spectra of two shapes.

    One shape is a number's own fitted effect, whose products are the commonest interactions.
    """

    fine: Grid
    coarse: Grid
    basis: NDArray[np.float64]
    spectra: NDArray[np.float64]

    @classmethod
    def of(cls, fitted: Single, is_neutral: bool) -> Self | None:
        """The side of a column whose terms were fitted or judged, or None if it has none."""
        term, fine = fitted.terms[0], fitted.grid
        axis, places, basis, sizes = (_levels if fitted.shares is None else _bins)(fitted)
        h = np.bincount(places, term.curvature + 1e-12 * fine.counts, axis.size)
        counts = np.bincount(places, fine.counts, axis.size)
        codes = range(axis.cuts.size + 1, axis.size - 1)
        free = [at for at in codes if counts[at] > _COMMON_CODE * counts.sum()]
        if counts[-1] and not is_neutral:
            free.append(axis.size - 1)
        if free:
            basis = np.hstack([basis, 2.0 * np.equal.outer(np.arange(axis.size), free)])
            sizes = [*sizes, *[0.5] * len(free)]
        if np.count_nonzero(counts) < 2 or not sizes:
            return None
        shares, spectra = h / h.sum(), np.array([sizes, sizes]) / 2
        if not axis.is_category and len(sizes) > 1:
            effect = np.bincount(places, term.curvature * term.table, axis.size) / (h + 1e-300)
            basis = np.column_stack([standardised(effect, shares).clip(-3, 3), basis])
            spectra = np.array([[1, *np.zeros(len(sizes))], [0, *sizes]])
        basis = (basis - shares @ basis) * (counts > 0)[:, None]
        basis[-1] *= not is_neutral
        coarse = Grid((axis,), places.astype(np.uint16).take(fine.cells), counts)
        return cls(fine, coarse, np.ascontiguousarray(basis), spectra)

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        """The relative prior variance of each column of the basis."""
        return self.spectra.sum(axis=0)

    @property
    def is_large(self) -> bool:
        """Whether this is a category with more levels than its coarse bins tell apart."""
        return self.fine.axes[0].is_category and self.fine.size > self.coarse.size

    @property
    def by_level(self) -> Grid:
        """The bins of the column in a pair of independent cells."""
        return self.fine if self.is_large else self.coarse


_Coarse = tuple[Axis, NDArray, NDArray, Sequence[float]]  # axis, each fine bin's bin, basis, sizes


def _levels(fitted: Single) -> _Coarse:
    """A category's commonest levels."""
    (axis,), counts = fitted.grid.axes, fitted.grid.counts
    kept = np.sort(np.argsort(-counts[:-2], kind="stable")[:_LEVELS])
    places = np.full(axis.size, kept.size)
    places[kept], places[-1] = np.arange(kept.size), kept.size + 1
    width = kept.size - 1 if axis.cuts.size <= 2 else kept.size
    return (
        axis._replace(cuts=axis.cuts[kept]),
        places,
        2 * np.eye(kept.size + 2, width),
        [0.5] * width,
    )


def _bins(fitted: Single) -> _Coarse:
    """A number's bins, narrower where the model is unsure. If monotone, only codes and NaN."""
    term, (axis,) = fitted.terms[0], fitted.grid.axes
    size, n_free = axis.cuts.size + 1, axis.specials.size + 1
    h = term.curvature[:size] + 1e-300
    cuts = even_cuts(h / h.sum() + fitted.shares, _BINS)
    if isinstance(term, MonotoneTerm):
        cuts = cuts[:0]
    places = np.append(np.searchsorted(cuts, np.arange(size)), cuts.size + 1 + np.arange(n_free))
    basis = np.pad(waves(cuts.size + 1)[:, :_WAVES], ((0, n_free), (0, 0)))
    sizes = 1 / np.arange(1, basis.shape[1] + 1)
    return axis._replace(cuts=axis.cuts[cuts]), places, basis, sizes.tolist()


@dataclass(frozen=True, eq=False)
class Pair:
    """A candidate: a smooth table on coarse bins or, `by_level`, a value for each cell seen."""

    first: Side
    second: Side
    by_level: bool

    @property
    def likeness(self) -> float:
        """That of the pair's cells within a group, were the two columns independent."""
        return self.first.fine.likeness * self.second.fine.likeness

    def terms(self, rows: Rows) -> list[Term]:
        """The pair's unfitted terms."""
        if self.by_level:
            grid = _seen_cells(self.first.by_level, self.second.by_level, rows)
            grid = replace(grid, likeness=self.likeness)
            return [Term(grid, _LEVEL_LOG_VARIANCE), *frequency_terms(grid, rows)]
        a, b = self.first, self.second
        cells = a.coarse.cells * np.uint16(b.coarse.size) + b.coarse.cells
        counts = np.bincount(cells, rows.observed, a.coarse.size * b.coarse.size)
        grid = Grid(a.coarse.axes + b.coarse.axes, cells, counts, likeness=self.likeness)
        return [
            SmoothTerm(grid, _kron(a.basis, b.basis), _kron(a.spectra, b.spectra), _LOG_VARIANCE)
        ]

    def promise(self, rows: Rows, slopes: NDArray, excess: float) -> float:
        """About the log evidence for the pair."""
        if self.by_level:
            return judge(self.terms(rows), slopes, excess)
        a, b = self.first, self.second
        width = b.coarse.size
        sums = cell_sums(slopes, a.coarse.cells, b.coarse.cells, width, a.coarse.size * width)
        if excess:
            sums /= 1 + self.likeness * excess
        return rough_evidence(sums, a.basis, a.sizes, b.basis, b.sizes)


def _kron(a: NDArray, b: NDArray) -> NDArray[np.float64]:
    """`np.kron`, without its overhead."""
    return (a[:, None, :, None] * b[None, :, None, :]).reshape(len(a) * len(b), -1)


def _seen_cells(a: Grid, b: Grid, rows: Rows) -> Grid:
    """The grid of the pairs of bins that occur, or of the commonest if they are too many."""
    cells = a.cells.astype(np.int64) * b.size + b.cells
    if a.size * b.size <= 8 * cells.size:
        is_seen = np.zeros(a.size * b.size, bool)
        is_seen[cells] = True
        keys, places = np.flatnonzero(is_seen), (np.cumsum(is_seen) - 1).take(cells)
    else:
        keys, places = np.unique(cells, return_inverse=True)
    if keys.size > _MOST_CELLS:
        counts = np.bincount(places, rows.observed)
        is_kept = counts > np.partition(counts, -_MOST_CELLS - 1)[-_MOST_CELLS - 1]
        is_kept[np.argmax(counts)] = True
        keys = keys[is_kept]
        places = np.where(is_kept, np.cumsum(is_kept) - 1, keys.size).take(places)
    counts = np.bincount(places, rows.observed, keys.size + 1)
    return Grid(a.axes + b.axes, places.astype(np.uint16), counts, keys)


def _bar(evidences: NDArray) -> float:
    """The evidence at which a pair is as likely real as not.

    The share of real pairs is estimated from all of them, so the bar is high where the
    candidates look like noise and low where interactions abound.
    """
    share = 0.1
    for _ in range(30):
        share = (expit(evidences + logit(share)).sum() + 0.5) / (evidences.size + 3)
    return max(-float(logit(share)), _LEAST_EVIDENCE)


def _promises(pairs: list[Pair], fit: Backfit, n_jobs: int | None) -> NDArray[np.float64]:
    slopes = fit.slopes()
    parts = map_chunks(
        lambda at: [pair.promise(fit.rows, slopes, fit.excess) for pair in pairs[at]],
        len(pairs),
        8,
        n_jobs,
    )
    return np.concatenate(parts)


def pairs_of(singles: Sequence[Single], rows: Rows) -> list[Pair]:
    """The candidates among the strongest of the fitted `singles`."""
    if not rows.settings.pairs:
        return []
    strongest = sorted(singles, key=lambda one: -np.float32(one.terms[0].spread()))
    sides = [s for one in strongest[:_PAIRED_COLUMNS] if (s := Side.of(one, rows.is_neutral))]
    leading = combinations(sides[: 0 if rows.is_neutral else _PAIRED_BY_LEVEL], 2)
    by_level = [Pair(a, b, True) for a, b in leading if a.is_large or b.is_large]
    return [Pair(a, b, False) for a, b in combinations(sides, 2)] + by_level


def add_pairs(fit: Backfit, waiting: list[Pair], rounds: int, n_jobs: int | None) -> None:
    """Add those of the `waiting` pairs that have evidence enough."""
    bar = None
    for _ in range(rounds):
        if not waiting:
            return
        promises = _promises(waiting, fit, n_jobs)
        bar = bar or _bar(promises)
        order = np.argsort(-promises.astype(np.float32), kind="stable")
        added: list[int] = []
        for at in order[: 2 * _PER_ROUND]:
            if promises[at] < bar / 2 or len(added) == _PER_ROUND:
                break
            terms = waiting[at].terms(fit.rows)
            if fit.trial(terms) > bar:
                fit.add([terms[0], *(term for term in terms[1:] if term.evidence > 0)])
                added.append(at)
        if not added:
            return
        waiting = [waiting[at] for at in order[: 6 * _PER_ROUND] if at not in added]
        fit.sweep(_SWEEPS)
