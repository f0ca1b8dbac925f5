"""Cosines of a few inputs each, and the features that they make of raw columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.core.threads import map_chunks
from sparseauc.families.cosines.inputs import Inputs
from sparseauc.families.cosines.loops import term_sums, term_values
from sparseauc.families.linear.scaled import Scaled
from sparseauc.families.linear.scaling import Scaling
from sparseauc.model.formula import Curve, Formula, Reading, Signal
from sparseauc.model.tables import Lookup

MAX_WIDTH = 10
_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Terms:
    """Term j is cos(2π(phases[j] + Σ frequencies[j, s]·u[inputs[j, s]])) over s < widths[j]."""

    inputs: NDArray[np.uint16]  # (k, MAX_WIDTH)
    frequencies: NDArray[np.float32]  # (k, MAX_WIDTH), in turns; zero in the unused slots
    phases: NDArray[np.float32]  # (k,), in turns
    widths: NDArray[np.uint8]  # (k,)

    def __post_init__(self) -> None:
        # The kernels check no bounds, and these arrays may come from a file.
        fits = self.inputs.shape == self.frequencies.shape == (self.size, MAX_WIDTH)
        unsigned = self.inputs.dtype.kind == self.widths.dtype.kind == "u"
        if not (fits and unsigned and self.widths.shape == (self.size,)):
            raise ValueError("the arrays of the terms do not match")
        if np.any(self.widths > MAX_WIDTH):
            raise ValueError(f"a term reads more than {MAX_WIDTH} inputs")

    @classmethod
    def packed(cls, inputs: NDArray, frequencies: NDArray, phases: NDArray) -> Self:
        """Terms of the slots with a non-zero frequency, which move to the front."""
        order = np.argsort(frequencies == 0, axis=1, kind="stable")[:, :MAX_WIDTH]
        frequencies = np.take_along_axis(frequencies, order, 1).astype(np.float32)
        inputs = np.take_along_axis(inputs, order, 1)
        inputs = np.where(frequencies != 0, inputs, inputs[:, :1]).astype(np.uint16)
        widths = np.count_nonzero(frequencies, axis=1).astype(np.uint8)
        return cls(inputs, frequencies, phases.astype(np.float32), widths)

    @classmethod
    def none(cls) -> Self:
        """No terms."""
        return cls.packed(np.zeros((0, MAX_WIDTH)), np.zeros((0, MAX_WIDTH)), np.zeros(0))

    @property
    def size(self) -> int:
        """The number of terms."""
        return self.phases.size

    @property
    def arrays(self) -> tuple[NDArray, ...]:
        """The kernels' view."""
        return self.inputs, self.frequencies, self.phases, self.widths

    def take(self, chosen: NDArray) -> Self:
        """The terms `chosen`."""
        return type(self)(*(array[chosen] for array in self.arrays))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self.arrays, other.arrays, strict=True)))

    def values(self, U: NDArray) -> NDArray[np.float32]:
        """Shape (terms, samples), from inputs of shape (inputs, samples)."""
        out = np.empty((self.size, U.shape[1]), np.float32)
        term_values(U, self.arrays, out)
        return out

    def sums(self, U: NDArray, weights: NDArray) -> NDArray[np.float64]:
        """weights·values, without storing the values."""
        out = np.empty(U.shape[1])
        term_sums(U, self.arrays, weights.astype(np.float32), out)
        return out


@dataclass(frozen=True)
class TermFeatures(Scaled):
    """The adaptive kernel's features."""

    inputs: Inputs
    terms: Terms

    def __post_init__(self) -> None:
        if np.any(self.terms.inputs >= self.inputs.size):
            raise ValueError(f"a term reads beyond the {self.inputs.size} inputs")

    @property
    def size(self) -> int:
        """The number of features."""
        return self.terms.size

    def take(self, chosen: NDArray) -> Self:
        """The features `chosen`, with only the inputs that they read."""
        terms = self.terms.take(chosen)
        used, places = np.unique(terms.inputs, return_inverse=True)
        slots = places.reshape(terms.inputs.shape).astype(np.uint16)
        return type(self)(self.inputs.take(used), replace(terms, inputs=slots))

    def columns(self) -> NDArray[np.intp]:
        """The columns that the features read."""
        return np.unique(self.inputs.scaling.source[self.terms.inputs])

    def rebased(self, places: NDArray[np.intp]) -> Self:
        """The same features, reading column `places[j]` where they read column j."""
        return replace(
            self, inputs=replace(self.inputs, scaling=self.inputs.scaling.rebased(places))
        )

    def names(self, columns: Sequence[str]) -> list[str]:
        """Such as "cos(age, dose)", with the column that moves the angle most named first."""
        inputs, names = self.inputs.scaling.names(columns), []
        for slots, frequencies, _, width in zip(*self.terms.arrays, strict=True):
            order = np.argsort(-np.abs(frequencies[:width]), kind="stable")
            names.append(f"cos({', '.join(dict.fromkeys(inputs[j] for j in slots[order]))})")
        return names

    def transform(
        self, X: Matrix, n_jobs: int | None = None, dtype: DTypeLike = np.float32
    ) -> NDArray:
        """The features of dense or CSR rows."""
        out = np.empty((X.shape[0], self.size), dtype)

        def fill(rows: slice) -> None:
            out[rows] = self.terms.values(self.inputs.block(X[rows])).T

        map_chunks(fill, X.shape[0], _CHUNK_ROWS // 4, n_jobs)
        return out

    def scores(self, X: Matrix, weights: NDArray, n_jobs: int | None = None) -> NDArray[np.float64]:
        """features·weights, without storing the features."""
        parts = map_chunks(
            lambda rows: self.terms.sums(self.inputs.block(X[rows]), weights),
            X.shape[0],
            _CHUNK_ROWS,
            n_jobs,
        )
        return np.concatenate(parts)

    @property
    def base(self) -> Scaling:
        return self.inputs.scaling

    def check(self, width: int) -> None:
        self.base.check(width)

    def formula(self, weights: NDArray, read: Reading) -> Formula:
        features = self.take(np.arange(self.size))  # without inputs that no term reads
        inputs, terms, scaling = features.inputs, features.terms, features.inputs.scaling
        signals: list[Signal] = []
        for j, means in enumerate(scaling.scaled_means()):
            knots, firsts = np.unique(inputs.knots[j].astype(np.float64), return_index=True)
            # The kernel adds up ramps, so a step between two equal knots is left out.
            rises = np.diff(inputs.levels[j].astype(np.float64)) * (np.diff(inputs.knots[j]) > 0)
            levels = (inputs.levels[j, 0] + np.r_[0, np.cumsum(rises)])[firsts]
            if isinstance(source := scaling.signal(j, read), Lookup):
                warped = np.interp(source.values.astype(np.float32), knots, levels)
                signals.append(source._replace(values=warped))
            else:
                centre, scale = float(scaling.centre[j]), float(scaling.scale[j])
                gap = float(np.interp(np.float32(means), knots, levels))
                signals.append(Curve(source, centre, scale, knots, levels, gap))
        rows, slots = np.nonzero(np.arange(terms.inputs.shape[1]) < terms.widths[:, None])
        radians = 2 * np.pi * terms.frequencies[rows, slots].astype(np.float64)
        return Formula(
            signals=signals,
            frequencies=sparse.csr_array(
                (radians, (rows, terms.inputs[rows, slots])), (terms.size, inputs.size)
            ),
            phases=2 * np.pi * terms.phases.astype(np.float64),
            amplitudes=weights,
        )
