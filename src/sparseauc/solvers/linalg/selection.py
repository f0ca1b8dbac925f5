"""Forward selection: the k features that, added one at a time, most raise bᵀ(C + λI)⁻¹b."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.threads import single_threaded_blas
from sparseauc.kernels.jit import kernel

# A feature that keeps less than this share of its variance is within float32 rounding of the
# span of those already chosen, and its gain would be noise over noise.
_DEPENDENT = 1e-6
_TIE = 1 + 1e-9


class Blocks(NamedTuple):
    """How features enter in blocks. A block is as large as the model so far, within bounds."""

    pool: int = 256  # the candidates that compete within a block
    least: int = 8
    most: int = 32


ROUGH_BLOCKS = Blocks(128, 16, 64)  # half the work, for nearly the same model


class Covariance(ABC):
    """A positive semidefinite matrix C, of which selection reads only the columns that enter."""

    diagonal: NDArray[np.float64]

    @abstractmethod
    def cross(self, chosen: NDArray, coming: list[int]) -> NDArray[np.float64]:
        """C[chosen[:-1], chosen[-1]], once per step. `coming` are the features to enter next."""

    @abstractmethod
    def times(self, chosen: NDArray, vector: NDArray) -> NDArray[np.float64]:
        """C[:, chosen] · vector, for the `chosen` last given to `cross`."""

    @abstractmethod
    def around(self, chosen: NDArray, pool: NDArray) -> tuple[NDArray, NDArray]:
        """C[chosen, pool] and C[pool, pool]."""

    def explained(self, chosen: NDArray, vectors: NDArray, steps: NDArray) -> NDArray:
        """stepsᵀR and the column sums of R², for R = vectors · C[chosen, :].

        `vectors` has a row for each of the features that entered last, and is zero beyond it.
        """
        products = np.empty((steps.size, self.diagonal.size))
        for at, size in enumerate(range(chosen.size - steps.size + 1, chosen.size + 1)):
            self.cross(chosen[:size], chosen[size:].tolist())
            products[at] = self.times(chosen[:size], vectors[at, :size])
        return np.array([steps @ products, np.einsum("ij,ij->j", products, products)])


class CachedColumns(Covariance):
    """A covariance that stores each column as it enters."""

    _entered = np.empty((0, 0))

    @abstractmethod
    def column(self, feature: int, coming: list[int]) -> NDArray:
        """C[:, feature]."""

    @abstractmethod
    def square(self, pool: NDArray) -> NDArray:
        """C[pool, pool]."""

    def cross(self, chosen: NDArray, coming: list[int]) -> NDArray[np.float64]:
        step = chosen.size - 1
        if step == 0:
            self._entered = np.empty((64, self.diagonal.size))
        elif step == len(self._entered):
            self._entered = np.concatenate([self._entered, np.empty_like(self._entered)])
        self._entered[step] = self.column(int(chosen[-1]), coming)
        return self._entered[step, chosen[:-1]]

    def times(self, chosen: NDArray, vector: NDArray) -> NDArray[np.float64]:
        return vector @ self._entered[: chosen.size]

    def around(self, chosen: NDArray, pool: NDArray) -> tuple[NDArray, NDArray]:
        crossed = self._entered[: chosen.size, pool] if chosen.size else np.empty((0, pool.size))
        return crossed, self.square(pool)


class FormedCovariance(CachedColumns):
    """C = Σ factor·matrix, from matrices that are already formed."""

    def __init__(self, matrices: NDArray, factors: NDArray) -> None:
        self.matrices, self.factors = matrices, factors
        self.diagonal = factors @ matrices.diagonal(axis1=1, axis2=2)

    def column(self, feature: int, coming: list[int]) -> NDArray:
        return self.factors @ self.matrices[:, feature]

    def square(self, pool: NDArray) -> NDArray:
        return np.tensordot(self.factors, self.matrices[:, pool[:, None], pool], 1)


@dataclass(frozen=True)
class Selection:
    """Features in order of entry. Row j of `solutions` is (C + λI)⁻¹b on the first j + 1."""

    order: NDArray[np.int64]  # (k,)
    solutions: NDArray[np.float64]  # (k, k), lower triangular
    objective: NDArray[np.float64]  # (k,), bᵀ(C + λI)⁻¹b after each entry


@kernel
def _eliminate(
    row: NDArray, step: float, residual: NDArray, variance: NDArray, floor: NDArray, gains: NDArray
) -> None:
    """Project out the feature whose row of the Cholesky factor is `row`, and renew the gains."""
    for j in range(row.size):
        residual[j] -= step * row[j]
        variance[j] -= row[j] * row[j]
        gain = residual[j] * residual[j] / variance[j]
        gains[j] = gain if variance[j] > floor[j] else 0.0


class _Factor:
    """The chosen features, the inverse of their Cholesky factor, and what they leave of b and C."""

    def __init__(
        self, covariance: Covariance, b: NDArray, penalty: float, k: int, floor: NDArray
    ) -> None:
        self.covariance, self.penalty, self.floor = covariance, penalty, floor
        self.residual, self.variance = np.array(b, np.float64), covariance.diagonal + penalty
        self.order, self.steps, self.inverse = np.empty(k, np.int64), np.zeros(k), np.zeros((k, k))
        self.size = 0

    def _gains(self, row: NDArray, step: float, out: NDArray) -> NDArray:
        _eliminate(row, step, self.residual, self.variance, self.floor, out)
        return out

    def grow(self) -> None:
        """Add features one at a time, until there are k or none adds anything."""
        row, gains, inverse = np.zeros(self.floor.size), np.empty(self.floor.size), self.inverse
        for t in range(self.order.size):
            if not (best := self._gains(row, self.steps[t - 1], gains).max()) > 0:
                return
            self.order[t] = feature = int(np.argmax(gains >= best / _TIE))
            chosen = self.order[: t + 1]
            known = inverse[:t, :t]
            pivot = self.variance[feature] ** 0.5
            inverse[t, :t] = -(known @ self.covariance.cross(chosen, [])) @ known / pivot
            inverse[t, t] = 1 / pivot
            self.steps[t], self.floor[feature] = self.residual[feature] / pivot, np.inf
            self.size = t + 1
            if self.size < self.order.size:
                row = self.covariance.times(chosen, inverse[t, : t + 1])

    def grow_in_blocks(self, blocks: Blocks) -> None:
        """`grow`, each block among only the features that have the highest gains at its start."""
        k, nothing, gains = self.order.size, np.zeros(self.floor.size), np.empty(self.floor.size)
        while (t := self.size) < k:
            if not (pool := _highest(self._gains(nothing, 0.0, gains), blocks.pool)).size:
                return
            known = self.inverse[:t, :t]
            crossed, square = self.covariance.around(self.order[:t], pool)
            crossed = known @ crossed
            rest = FormedCovariance((square - crossed.T @ crossed)[None], np.ones(1))
            wanted = min(max(t, blocks.least), blocks.most, k - t)
            block = _Factor(rest, self.residual[pool], self.penalty, wanted, self.floor[pool])
            block.grow()
            places, block_inverse = (
                block.order[: block.size],
                block.inverse[: block.size, : block.size],
            )
            self.floor[pool[places] if block.size else pool] = np.inf
            self.size = size = t + block.size
            self.order[t:size], self.steps[t:size] = pool[places], block.steps[: block.size]
            self.inverse[t:size, :size] = np.c_[
                -block_inverse @ crossed[:, places].T @ known, block_inverse
            ]
            if t < size < k:
                vectors, steps = self.inverse[t:size, :size], self.steps[t:size]
                of_b, of_diagonal = self.covariance.explained(self.order[:size], vectors, steps)
                self.residual -= of_b
                self.variance -= of_diagonal


def _highest(gains: NDArray, count: int) -> NDArray[np.intp]:
    """The places of the highest positive gains, ties going to the lower index."""
    cut = np.partition(gains, -count)[-count] if gains.size > count else 0.0
    places = np.flatnonzero((gains >= cut) & (gains > 0))
    return np.sort(places[np.argsort(-gains[places], kind="stable")[:count]])


def forward_selection(
    covariance: Covariance, b: NDArray, penalty: float, k: int, blocks: Blocks | None = None
) -> Selection:
    """Select `k` features by pivoted Cholesky, in O(Dk²) beside the cost of C's columns.

    Gains equal to within rounding go to the lower index. Once no feature adds anything, the
    rest enter with zero weight. With `blocks`, all the candidates compete only between blocks of
    steps, so that one read of the rows gives a block's columns. The blocks do not depend on `k`.
    """
    factor = _Factor(covariance, b, penalty, k, _DEPENDENT * covariance.diagonal)
    with single_threaded_blas():
        if blocks:
            factor.grow_in_blocks(blocks)
        else:
            factor.grow()
    order, steps, inverse, size = factor.order, factor.steps, factor.inverse, factor.size
    if size < k:
        order[size:] = np.setdiff1d(np.arange(k), order[:size])[: k - size]
    inverse *= steps[:, None]
    return Selection(order, np.cumsum(inverse, axis=0, out=inverse), np.cumsum(steps**2))
