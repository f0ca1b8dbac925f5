"""Random Fourier features for the Gaussian kernel (Rahimi and Recht, 2007)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.cosine import cos_rows_inplace
from sparseauc.threads import map_chunks

_CHUNK_ROWS = 512


@dataclass(frozen=True)
class FourierMap:
    """φ(x) = √(2/D) cos(v·x/σ + b), so that φ(x)·φ(x') ≈ exp(-‖x - x'‖²/(2σ²)).

    The CSHT paper prints the map without the phase b, which would force h(x) = h(-x).
    """

    frequencies: NDArray[np.float32]  # (D, n_inputs), at unit bandwidth
    phases: NDArray[np.float32]  # (D,), in radians

    @classmethod
    def draw(cls, n_inputs: int, n_features: int, seed: int) -> "FourierMap":
        """Draw a map. With one seed, a smaller map is the head of a larger one."""
        for_frequencies, for_phases = np.random.default_rng(seed).spawn(2)
        return cls(
            for_frequencies.standard_normal((n_features, n_inputs), dtype=np.float32),
            for_phases.uniform(0, 2 * np.pi, n_features).astype(np.float32),
        )

    def head(self, n_features: int) -> "FourierMap":
        """The map of the first `n_features` frequencies."""
        return FourierMap(self.frequencies[:n_features], self.phases[:n_features])

    def transform(
        self, X: Any, sigma: float, columns: NDArray | None = None, n_jobs: int | None = None
    ) -> NDArray[np.float32]:
        """Features of dense or CSR rows: all D of them, or only `columns`."""
        chosen = slice(None) if columns is None else columns
        turn = np.float32(1 / (2 * np.pi))
        weights = np.ascontiguousarray(self.frequencies[chosen].T * np.float32(turn / sigma))
        phases = self.phases[chosen] * turn
        amplitude = np.float32(np.sqrt(2 / self.phases.size))
        features = np.empty((X.shape[0], phases.size), np.float32)

        def fill(rows: slice) -> None:
            block = X[rows].astype(np.float32, copy=False)
            if isinstance(block, np.ndarray):
                np.matmul(block, weights, out=features[rows])
            else:
                features[rows] = block @ weights
            cos_rows_inplace(features[rows], phases, amplitude)

        map_chunks(fill, X.shape[0], _CHUNK_ROWS, n_jobs)
        return features


def spread(X: Any) -> float:
    """Root mean squared distance of the rows from their mean: the unit of `bandwidth`."""
    if isinstance(X, np.ndarray):
        variance = X.var(axis=0, dtype=np.float64).sum()
    else:
        X = X.astype(np.float64)
        variance = X.multiply(X).sum() / X.shape[0] - np.square(np.asarray(X.mean(axis=0))).sum()
    return float(np.sqrt(variance)) if variance > 0 else 1.0
