"""Random Fourier features for the Gaussian kernel (Rahimi and Recht, 2007)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.threads import map_chunks

_CHUNK_ROWS = 512
_BLOCK_CELLS = 2**17
_LEVELS = 127
_HEADROOM = 1.5  # for the other rows, over the range of those few; beyond it they are clipped
_LEAST_RANGE = 1e-6  # of the amplitude, below which features differ by rounding alone
_TYPICAL_ROWS = 512
_EXTREME_ROWS = 64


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

    def rounded(self, X: Matrix, sigma: float) -> tuple[NDArray[np.int8], float, NDArray]:
        """The centred features as 8-bit multiples of one unit.

        The centres and the unit come from a few of the rows, so the features are computed once.
        The unit follows the features' range, which a wide bandwidth narrows.

        Parameters
        ----------
        X : array or CSR matrix of shape (n_rows, n_inputs)
        sigma : float
            The bandwidth.

        Returns
        -------
        multiples : ndarray of shape (n_rows, D)
        unit : float
        centres : ndarray of shape (D,)
            The features are `centres + unit * multiples`.
        """
        from sparseauc.families.fourier.loops import cos_rows_rounded

        typical = self.transform(X[_drawn_rows(X.shape[0])], sigma)
        centres = typical.mean(axis=0)
        extreme = self.transform(X[_farthest_rows(X)], sigma)
        peak = max(np.abs(features - centres).max() for features in (typical, extreme))
        amplitude = np.sqrt(2 / self.phases.size)
        reach = min(_HEADROOM * peak, amplitude + np.abs(centres).max())
        unit = float(max(reach, _LEAST_RANGE * amplitude)) / _LEVELS
        turn = np.float32(1 / (2 * np.pi))
        weights = np.ascontiguousarray(self.frequencies.T) * (turn / np.float32(sigma))
        phases, factor, offsets = self.phases * turn, np.float32(amplitude / unit), centres / unit
        multiples = np.empty((X.shape[0], phases.size), np.int8)

        def fill(rows: slice) -> None:
            cos_rows_rounded(X[rows] @ weights, phases, factor, offsets, multiples[rows])

        map_chunks(fill, X.shape[0], _CHUNK_ROWS // 4, None)
        return multiples, unit, centres


def _drawn_rows(n_rows: int) -> NDArray[np.intp]:
    """The same random rows each time. Evenly spaced ones could follow a pattern in the file."""
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:_TYPICAL_ROWS])


def _farthest_rows(X: Matrix) -> NDArray[np.intp]:
    """The rows farthest from the mean, whose features stray farthest at a wide bandwidth."""
    squares = X * X if isinstance(X, np.ndarray) else X.multiply(X)
    distances = np.ravel(squares.sum(axis=1)) - 2 * (X @ np.ravel(X.mean(axis=0)))
    return np.argsort(-distances, kind="stable")[:_EXTREME_ROWS]
