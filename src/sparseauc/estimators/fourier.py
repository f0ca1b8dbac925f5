"""The rbf kernel's features: random Fourier features of the scaled columns."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.estimators.scaling import ColumnStats, Scaling
from sparseauc.features import FourierMap
from sparseauc.kernels.cosine import cos_rows_inplace
from sparseauc.limits import require_memory
from sparseauc.threads import map_chunks

_CHUNK_ROWS = 1024


@dataclass(frozen=True)
class RandomFeatures:
    """Some of the `n_drawn` features of a Fourier map; `index` gives their places in it."""

    scaling: Scaling
    frequencies: NDArray[np.float32]
    phases: NDArray[np.float32]
    sigma: float
    index: NDArray[np.int64]
    n_drawn: int

    @classmethod
    def draw(cls, stats: ColumnStats, n_features: int, bandwidth: float, seed: int) -> Self:
        """Draw a map whose σ is `bandwidth` times the spread of the scaled rows."""
        scaling = stats.scaling()
        require_memory(
            12 * n_features * scaling.size,
            f"{n_features:,} dense frequencies on {scaling.size:,} columns",
            'Lower n_components, or use kernel="adaptive" or "linear".',
        )
        drawn = FourierMap.draw(scaling.size, n_features, seed)
        sigma = float(bandwidth * stats.spread())
        index = np.arange(n_features)
        return cls(scaling, drawn.frequencies, drawn.phases, sigma, index, int(n_features))

    @property
    def size(self) -> int:
        """The number of features."""
        return self.index.size

    def take(self, chosen: NDArray) -> Self:
        """The features `chosen`, in that order."""
        return replace(
            self,
            frequencies=self.frequencies[chosen],
            phases=self.phases[chosen],
            index=self.index[chosen],
        )

    def names(self, columns: Any) -> list[str]:
        """A name for each feature. Each one reads every column."""
        return [f"rbf{j}" for j in self.index]

    def _precise(self, X: Any) -> NDArray[np.float32]:
        """With angles in float64, so that BLAS's rounding does not vary with a row's position."""
        frequencies = self.frequencies.T.astype(np.float64) / (2 * np.pi * self.sigma)
        turns = self.scaling.transform(X, None, np.float64) @ frequencies
        features = np.ascontiguousarray(turns - np.rint(turns), np.float32)
        phases = self.phases * np.float32(1 / (2 * np.pi))
        cos_rows_inplace(features, phases, np.float32(np.sqrt(2 / self.n_drawn)))
        return features

    def transform(self, X: Any, n_jobs: int | None = None, dtype: Any = np.float32) -> NDArray:
        """The features of dense or CSR rows."""
        if dtype == np.float64:
            parts = map_chunks(lambda rows: self._precise(X[rows]), X.shape[0], _CHUNK_ROWS, n_jobs)
            return np.vstack(parts, dtype=dtype)
        fourier = FourierMap(self.frequencies, self.phases)
        features = fourier.transform(self.scaling.transform(X, n_jobs), self.sigma, n_jobs=n_jobs)
        if self.size != self.n_drawn:
            features *= np.float32(np.sqrt(self.size / self.n_drawn))
        return features

    def scores(self, X: Any, weights: NDArray, n_jobs: int | None = None) -> NDArray[np.float64]:
        """features·weights, a chunk of rows at a time."""
        parts = map_chunks(
            lambda rows: np.einsum("ij,j->i", self._precise(X[rows]), weights),
            X.shape[0],
            _CHUNK_ROWS,
            n_jobs,
        )
        return np.concatenate(parts)
