"""Grow a model in rounds: draw candidates, select among them, polish, and draw again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.special import expit

from sparseauc.core.threads import map_chunks, single_threaded_blas
from sparseauc.families.cosines.candidates import draw
from sparseauc.families.cosines.loops import correlations
from sparseauc.families.cosines.polish import TermModel, polished
from sparseauc.families.cosines.terms import Terms
from sparseauc.solvers.linalg.newton import log_loss, weighted_scatter
from sparseauc.solvers.linalg.selection import FormedCovariance, forward_selection

_SHORTLIST = 3  # candidates that reach selection, for each that is wanted
_WORKING_ROWS = 12_000


@dataclass(frozen=True)
class _Local:
    """The logistic loss near the present model, as least squares on a sample of the rows."""

    U: NDArray[np.float32]
    residuals: NDArray[np.float64]
    curvature: NDArray[np.float64]


class Grower:
    """Grows models on the inputs `U`, of shape (inputs, n). Some term reads each `required` one."""

    first_terms = 4  # that the first round adds
    least_drawn = 4096  # candidates in a round

    def __init__(
        self,
        U: NDArray,
        positive: NDArray,
        weights: NDArray,
        n_jobs: int | None = None,
        required: Iterable[int] = (),
    ) -> None:
        self.required = list(required)
        self.U, self.samples, self.positive = U, np.ascontiguousarray(U.T), positive
        self.shares, self.n_jobs = weights / weights.sum(), n_jobs
        self.rate = float(np.sum(self.shares[positive]))

    def _local(self, scores: NDArray, rng: np.random.Generator) -> _Local:
        """Rows that the model already ranks well are mostly left out, and the rest weighted up."""
        probability = expit(scores)
        residuals = self.shares * (self.positive - probability)
        curvature = self.shares * np.maximum(probability * (1 - probability), 1e-6)
        chances = np.abs(residuals) + curvature
        chances = np.minimum(chances * _WORKING_ROWS / chances.sum(), 1)
        rows = np.flatnonzero(rng.random(chances.size) < chances)
        U = np.ascontiguousarray(self.U[:, rows])
        return _Local(U, residuals[rows] / chances[rows], curvature[rows] / chances[rows])

    def _shortlist(self, candidates: Terms, local: _Local, count: int) -> Terms:
        """The candidates that best match the residuals, each at its best phase."""
        residuals = (
            local.residuals - local.curvature * local.residuals.sum() / local.curvature.sum()
        )
        residuals = residuals.astype(np.float32)
        parts = map_chunks(
            lambda at: correlations(local.U, candidates.take(at).arrays, residuals),  # type: ignore[arg-type]
            candidates.size,
            1024,
            self.n_jobs,
        )
        cosines, sines = np.vstack(parts).T
        phases = (-np.arctan2(sines, cosines) / (2 * np.pi)).astype(np.float32)
        best = np.argsort(-np.hypot(cosines, sines), kind="stable")[:count]
        return replace(candidates, phases=phases).take(best)

    def _extended(
        self, model: TermModel, shortlist: Terms, local: _Local, count: int, penalty: float
    ) -> tuple[Terms, NDArray, float]:
        """Add `count` terms by forward selection. Returns them all, with Newton's step."""
        terms, old = model.terms + shortlist, model.terms.size
        values = terms.values(local.U).T
        mean, hessian = weighted_scatter(values, local.curvature, self.n_jobs)
        slope = local.residuals.astype(np.float32) @ values - local.residuals.sum() * mean
        slope[:old] -= penalty * model.weights
        hessian[np.diag_indices(terms.size)] += penalty + 1e-5 * local.curvature.sum()
        explained = solve(hessian[:old, :old], hessian[:old, old:], assume_a="pos")
        remaining = hessian[old:, old:] - hessian[old:, :old] @ explained
        selection = forward_selection(
            FormedCovariance(remaining[None], np.ones(1)),
            slope[old:] - slope[:old] @ explained,
            0.0,
            count,
        )
        kept = np.r_[np.arange(old), old + selection.order]
        step = solve(hessian[np.ix_(kept, kept)], slope[kept], assume_a="pos")
        return terms.take(kept), step, -float(step @ mean[kept])

    def _reading_required(self, terms: Terms) -> Terms:
        """Each required input that no term reads joins the narrowest, for polishing to weigh."""
        if not self.required:
            return terms
        inputs, frequencies = terms.inputs.copy(), terms.frequencies.copy()
        for wanted in self.required:
            if wanted not in inputs[frequencies != 0]:
                taken = np.isin(inputs, self.required) & (frequencies != 0)
                crowding = np.count_nonzero(frequencies, axis=1, keepdims=True)
                worth = np.where(taken, np.inf, np.abs(frequencies) + crowding)
                slot = np.unravel_index(worth.argmin(), worth.shape)
                inputs[slot], frequencies[slot] = wanted, 1e-3
        return Terms.packed(inputs, frequencies, terms.phases)

    def _round(
        self, model: TermModel, k: int, penalty: float, bandwidth: float, rng: np.random.Generator
    ) -> TermModel:
        scores = model.terms.sums(self.U, model.weights) + model.intercept
        local, count = self._local(scores, rng), k - model.terms.size
        n_drawn = max(self.least_drawn, 4 * _SHORTLIST * count)
        candidates = draw(n_drawn, len(self.U), model.terms, model.weights, bandwidth, rng)
        shortlist = self._shortlist(candidates, local, max(_SHORTLIST * count, 128))
        terms, step, shift = self._extended(model, shortlist, local, count, penalty)
        weights, change = np.pad(model.weights, (0, count)), terms.sums(self.U, step) + shift

        def loss(length: float) -> float:
            size = np.sum((weights + length * step) ** 2)
            fit = log_loss(scores + length * change, self.positive, self.shares)
            return fit + penalty / 2 * size

        length = min((1.0, 0.5, 0.25, 0.1, 0.0), key=loss)
        model = TermModel(
            self._reading_required(terms), weights + length * step, model.intercept + length * shift
        )
        return polished(model, self.samples, self.positive, self.shares, penalty, rng)

    def penalty(self, ridge: float) -> float:
        """The l2 penalty of the logistic loss, on `Greedy`'s scale for cosines of variance 1/2."""
        return max(ridge, 1e-8) * self.rate * (1 - self.rate) / 2

    def grow(
        self, sizes: Iterable[int], ridge: float, bandwidth: float, seed: int
    ) -> Iterator[TermModel]:
        """Yield a model of each of the increasing `sizes`. A round at most doubles the model."""
        rng = np.random.default_rng(seed)
        model = TermModel(Terms.none(), np.zeros(0), float(np.log(self.rate / (1 - self.rate))))
        for size in sizes:
            while model.terms.size < size:
                k = min(size, max(2 * model.terms.size, self.first_terms))
                with single_threaded_blas():
                    model = self._round(model, k, self.penalty(ridge), bandwidth, rng)
            yield model
