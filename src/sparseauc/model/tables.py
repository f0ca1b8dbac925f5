"""A table of log-odds over one column or a pair, and how its columns are cut into bins."""

import sys
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MANY_CELLS = 2**19
_CELLS_A_CALL = 2**8  # what a call of NumPy's costs, however few its cells
_cells_so_far = 0


def worth_compiling(n_cells: int) -> bool:
    """Whether compiled loops beat NumPy's, counting the time of starting numba and compiling.

    Small work never starts numba. Where it runs already, small work moves to the compiled loops
    once it has added up, so that one small fit does not wait for them.
    """
    global _cells_so_far
    if "numba" not in sys.modules:
        return n_cells >= _MANY_CELLS
    _cells_so_far += n_cells + _CELLS_A_CALL
    return n_cells >= _MANY_CELLS or _cells_so_far >= 2 * _MANY_CELLS


def leeway(code: float) -> float:
    """How far from a special value its copy in single precision may lie."""
    return 2 * abs(float(np.float32(code)) - float(code))


class Axis(NamedTuple):
    """One column's bins: `len(cuts) + 1` ranges, each special value, and missing values.

    Attributes
    ----------
    column : int
        The place of the column in the input.
    is_category : bool
        Whether the column holds the codes of levels rather than numbers.
    cuts : ndarray of float64, strictly increasing
        For a number, the edges: bin i holds cuts[i - 1] < x <= cuts[i], so a value on an edge
        belongs to the bin below it, and the two outer bins have no end. For a category, the codes
        that have a bin of their own; bin `len(cuts)` holds every other level, unseen ones too.
    specials : ndarray of float64, strictly increasing
        Numbers that are codes, such as -9 for "never", and so lie outside the order of the edges.
    """

    column: int
    is_category: bool
    cuts: NDArray[np.float64]
    specials: NDArray[np.float64] = np.zeros(0)

    @property
    def size(self) -> int:
        """The number of bins."""
        return self.cuts.size + self.specials.size + 2

    def bins(self, values: NDArray) -> NDArray[np.int64]:
        """The bin of each of the column's `values`."""
        values = np.ascontiguousarray(values, np.float64)
        if worth_compiling(values.size):
            from sparseauc.model.loops import bin_values

            bins = np.empty(values.size, np.int64)
            bin_values(self.cuts, self.specials, self.is_category, values, bins)
            return bins
        bins = np.searchsorted(self.cuts, values)
        if self.is_category:
            bins[np.append(self.cuts, np.nan)[bins] != values] = self.cuts.size
        for place, code in enumerate(self.specials, self.cuts.size + 1):
            bins[np.abs(values - code) <= leeway(code)] = place
        return np.where(np.isnan(values), self.size - 1, bins)

    @property
    def identity(self) -> tuple[int, bool, bytes, bytes]:
        """The same for equal axes."""
        return self.column, self.is_category, self.cuts.tobytes(), self.specials.tobytes()


class Lookup(NamedTuple):
    """One table. A row's cell is its bin or, on two axes, `first * axes[1].size + second`.

    Attributes
    ----------
    axes : tuple of one or two Axis
    values : ndarray of float32, one-dimensional
        Without `keys`, the value of every cell. With them, the value of each listed cell and
        then the one value of all the others.
    keys : ndarray of int64, strictly increasing
        Empty, unless the table has too many cells to store them all.
    stats : ndarray of shape (len(values), 3), optional
        For each value, its training rows and positives, by weight, and its standard error.
    """

    axes: tuple[Axis, ...]
    values: NDArray[np.float32]
    keys: NDArray[np.int64] = np.zeros(0, np.int64)
    stats: NDArray | None = None

    def at(self, values: Mapping[int, NDArray]) -> NDArray:
        """The table's value for each row, given the `values` of its columns by position."""
        return self.values[self.places(values)]

    def places(self, values: Mapping[int, NDArray]) -> NDArray[np.int64]:
        """Each row's place in `self.values`."""
        first, *others = self.axes
        cells = first.bins(values[first.column])
        for axis in others:
            cells = cells * axis.size + axis.bins(values[axis.column])
        if not self.keys.size:
            return cells
        places = np.minimum(np.searchsorted(self.keys, cells), self.keys.size - 1)
        return np.where(self.keys[places] == cells, places, self.keys.size)
