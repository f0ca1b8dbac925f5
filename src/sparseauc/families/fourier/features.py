"""The features of the rbf kernel: some of a Fourier map's, on scaled columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.core.limits import require_memory
from sparseauc.core.threads import map_chunks
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.families.linear.scaled import Candidates
from sparseauc.families.linear.scaling import ColumnStats, Scaling
from sparseauc.model.features import require
from sparseauc.model.formula import Formula, Reading

_CHUNK_ROWS = 512


@dataclass(frozen=True)
class RandomFeatures(Candidates):
    """Some of the `n_drawn` features of a Fourier map; `index` gives their places in it."""

    is_dense = True
    shapes = {"frequencies": "kd", "phases": "k", "index": "k"}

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

    def columns(self) -> NDArray[np.intp]:
        """The columns that the features read."""
        return self.scaling.columns()

    def rebased(self, places: NDArray[np.intp]) -> Self:
        """The same features, reading column `places[j]` where they read column j."""
        return replace(self, scaling=self.scaling.rebased(places))

    def names(self, columns: Sequence[str]) -> list[str]:
        """A name for each feature. Each one reads every column."""
        return [f"rbf{j}" for j in self.index]

    def transform(
        self, X: Matrix, n_jobs: int | None = None, dtype: DTypeLike = np.float32
    ) -> NDArray:
        """The features of dense or CSR rows."""
        fourier, precision = FourierMap(self.frequencies, self.phases), np.dtype(dtype).type
        scaled = self.scaling.transform(X, n_jobs, dtype)
        features = fourier.transform(scaled, self.sigma, None, n_jobs, self.n_drawn, precision)
        return features.astype(dtype, copy=False)

    def scores(self, X: Matrix, weights: NDArray, n_jobs: int | None = None) -> NDArray[np.float64]:
        """features·weights, a chunk of rows at a time."""
        parts = map_chunks(
            lambda rows: np.einsum("ij,j->i", self.transform(X[rows], None, np.float64), weights),
            X.shape[0],
            _CHUNK_ROWS,
            n_jobs,
        )
        return np.concatenate(parts)

    @property
    def base(self) -> Scaling:
        return self.scaling

    def default_ridge(self, k: int, n_rows: float) -> float:
        """It grows as the rows per feature get fewer."""
        return k / 10 / n_rows

    def check(self, width: int) -> None:
        require(self.sigma > 0 < self.n_drawn, "σ or D is not positive")
        self.scaling.check(width)

    def formula(self, weights: NDArray, read: Reading) -> Formula:
        frequencies = self.frequencies.astype(np.float64) / self.sigma
        turns = self.phases * np.float32(1 / (2 * np.pi))  # rounded as in scoring
        return Formula(
            signals=self.scaling.centred(read),
            frequencies=sparse.csr_array(frequencies),
            phases=2 * np.pi * turns.astype(float) + frequencies @ self.scaling.scaled_means(),
            amplitudes=weights * np.sqrt(2 / self.n_drawn),
        )
