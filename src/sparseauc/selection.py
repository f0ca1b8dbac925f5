"""Forward selection: the k features that, added one at a time, most raise bᵀ(C + λI)⁻¹b."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.threads import single_threaded_blas

# A feature that keeps less than this share of its variance is within float32 rounding of the
# span of those already chosen, and its gain would be noise over noise.
_DEPENDENT = 1e-6
_TIE = 1 + 1e-9


class Progress(NamedTuple):
    """Where selection stands, just before a feature enters."""

    chosen: NDArray[np.int64]  # those before it
    inverse: NDArray[np.float64]  # of their Cholesky factor
    residual: NDArray[np.float64]  # (D,), what they leave of b
    variance: NDArray[np.float64]  # (D,), and of the diagonal of C + λI
    gains: NDArray[np.float64]  # (D,), residual²/variance
    penalty: float  # λ
    remaining: int  # features still to enter, itself included


class Covariance(ABC):
    """A positive semidefinite matrix C, of which selection reads only the columns that enter."""

    diagonal: NDArray[np.float64]

    @abstractmethod
    def cross(self, chosen: NDArray, progress: Progress) -> NDArray[np.float64]:
        """C[chosen[:-1], chosen[-1]], once per step. `progress` hints at what may enter next."""

    @abstractmethod
    def times(self, chosen: NDArray, vector: NDArray) -> NDArray[np.float64]:
        """C[:, chosen] · vector, for the `chosen` last given to `cross`."""


class CachedColumns(Covariance):
    """A covariance that stores each column as it enters."""

    _entered: NDArray[np.float64]

    @abstractmethod
    def column(self, feature: int, progress: Progress) -> NDArray:
        """C[:, feature]."""

    def cross(self, chosen: NDArray, progress: Progress) -> NDArray[np.float64]:
        step = chosen.size - 1
        if step == 0:
            self._entered = np.empty((64, self.diagonal.size))
        elif step == len(self._entered):
            self._entered = np.concatenate([self._entered, np.empty_like(self._entered)])
        self._entered[step] = self.column(int(chosen[-1]), progress)
        return self._entered[step, chosen[:-1]]

    def times(self, chosen: NDArray, vector: NDArray) -> NDArray[np.float64]:
        return vector @ self._entered[: chosen.size]


class Matrix(CachedColumns):
    """C = Σ factor·matrix, from matrices that are already formed."""

    def __init__(self, matrices: NDArray, factors: NDArray) -> None:
        self.matrices, self.factors = matrices, factors
        self.diagonal = factors @ matrices.diagonal(axis1=1, axis2=2)

    def column(self, feature: int, progress: Progress) -> NDArray:
        return self.factors @ self.matrices[:, feature]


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


def forward_selection(covariance: Covariance, b: NDArray, penalty: float, k: int) -> Selection:
    """Select `k` features by pivoted Cholesky, in O(Dk²) beside the cost of C's columns.

    Gains equal to within rounding go to the lower index. Once no feature adds anything, the
    rest enter with zero weight.
    """
    residual, variance = np.array(b, np.float64), covariance.diagonal + penalty
    floor, gains = _DEPENDENT * covariance.diagonal, np.empty(b.size)
    order, steps = np.empty(k, np.int64), np.zeros(k)
    inverse = np.zeros((k, k))  # of the chosen features' Cholesky factor
    row = np.zeros(b.size)
    with single_threaded_blas():
        for t in range(k):
            _eliminate(row, steps[t - 1], residual, variance, floor, gains)
            if not (best := gains.max()) > 0:
                order[t:] = np.setdiff1d(np.arange(k), order[:t])[: k - t]
                break
            order[t] = feature = np.argmax(gains >= best / _TIE)
            chosen, pivot = order[: t + 1], np.sqrt(variance[feature])
            known = inverse[:t, :t]
            progress = Progress(order[:t], known, residual, variance, gains, penalty, k - t)
            inverse[t, :t] = -(known @ covariance.cross(chosen, progress)) @ known / pivot
            inverse[t, t] = 1 / pivot
            steps[t], floor[feature] = residual[feature] / pivot, np.inf
            if t + 1 < k:
                row = covariance.times(chosen, inverse[t, : t + 1])
    inverse *= steps[:, None]
    return Selection(order, np.cumsum(inverse, axis=0, out=inverse), np.cumsum(steps**2))
