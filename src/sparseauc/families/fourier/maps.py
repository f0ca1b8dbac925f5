"""Random Fourier features for the Gaussian kernel (Rahimi and Recht, 2007)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.threads import map_chunks

_CHUNK_ROWS = 512
_BLOCK_CELLS = 2**17
_LEVELS = 2**14 - 1  # of a rounded cosine; a difference of two still fits 16 bits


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
        self,
        X: Matrix,
        sigma: float,
        columns: NDArray | None = None,
        n_jobs: int | None = None,
        n_drawn: int | None = None,
        precision: type = np.float32,
    ) -> NDArray[np.float32]:
        """Features of dense or CSR rows: all D of them, or only `columns`.

        `n_drawn` is the D of the larger map that this one is part of. Angles of float64
        `precision` keep BLAS's rounding from varying with a row's position.
        """
        from sparseauc.families.fourier.loops import cos_rows  # a map alone needs no compiler

        chosen = slice(None) if columns is None else columns
        turn = np.float32(1 / (2 * np.pi))
        weights: NDArray = np.ascontiguousarray(self.frequencies[chosen].T, precision)
        weights = weights * (precision(1 / (2 * np.pi)) / precision(sigma))
        phases = self.phases[chosen] * turn
        amplitude = np.float32(np.sqrt(2 / (n_drawn or self.phases.size)))
        features = np.empty((X.shape[0], phases.size), np.float32)

        # A block of angles stays in the cache, unless the weights are the larger read. A span of
        # blocks is many huge pages long, so that threads seldom fault on the same fresh page.
        block = min(_CHUNK_ROWS, max(8, _BLOCK_CELLS // max(phases.size, 1), 2 * X.shape[1]))

        def fill(span: slice) -> None:
            rows, out = X[span].astype(precision, copy=False), features[span]
            for at in range(0, len(out), block):
                turns = rows[at : at + block] @ weights
                if precision is not np.float32:
                    turns = (turns - np.rint(turns)).astype(np.float32)
                cos_rows(turns, phases, amplitude, out[at : at + block])

        map_chunks(fill, X.shape[0], 4 * _CHUNK_ROWS, n_jobs)
        return features

    def rounded(self, X: Matrix, sigma: float) -> tuple[NDArray[np.int16], float]:
        """The features as 16-bit multiples of a unit, and that unit: 1/16,383 of the amplitude."""
        from sparseauc.families.fourier.loops import cos_rows_rounded

        turn = np.float32(1 / (2 * np.pi))
        weights = np.ascontiguousarray(self.frequencies.T) * (turn / np.float32(sigma))
        multiples = np.empty((X.shape[0], self.phases.size), np.int16)

        def fill(rows: slice) -> None:
            turns = X[rows] @ weights
            cos_rows_rounded(turns, self.phases * turn, np.float32(_LEVELS), multiples[rows])

        map_chunks(fill, X.shape[0], _CHUNK_ROWS // 2, None)
        return multiples, float(np.sqrt(2 / self.phases.size) / _LEVELS)
