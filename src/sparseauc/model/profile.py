"""How a model's inputs and scores were distributed in training, as counts by bin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.columns import DATE
from sparseauc.model.features import require
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis
from sparseauc.model.wording import rounding_edge

_MOST_CUTS = 24
MOST_INPUTS = 512
_MARGIN = 0.05  # of the range
_DATE_MARGIN = 5 * 365  # days: new rows are expected to be later than the old ones


@dataclass(frozen=True)
class Profile:
    """A row of bins for each of some inputs, and then one for each ranker's raw score.

    Attributes
    ----------
    inputs : ndarray of shape (m,)
        Places in the model's `inputs`.
    cuts : ndarray of shape (m + n_rankers, 24)
        Those of an `Axis`, and then infinity.
    counts : ndarray of shape (m + n_rankers, 26)
        The rows in each of its bins, and then zeros.
    means : ndarray of shape (n_rankers, m + 1)
        The mean share of each input in the raw score, and then that score's mean.
    """

    shapes = {"inputs": "m", "cuts": "rc", "counts": "rb", "means": "ks"}

    inputs: NDArray[np.int64]
    cuts: NDArray[np.float64]
    counts: NDArray[np.float32]
    means: NDArray[np.float64]

    def __post_init__(self) -> None:
        m, (rows, width) = self.inputs.size, self.cuts.shape
        fits = self.counts.shape == (rows, width + 2) and self.means.shape == (rows - m, m + 1)
        is_sound = np.all(self.cuts[:, 1:] >= self.cuts[:, :-1]) and np.all(self.counts >= 0)
        require(fits and is_sound, "the counts of training do not match their bins")

    @classmethod
    def of(
        cls, inputs: NDArray, cuts: Sequence[NDArray], counts: Sequence[NDArray], means: NDArray
    ) -> Self:
        """From bins of unequal numbers."""
        all_cuts = np.full((len(cuts), _MOST_CUTS), np.inf)
        all_counts = np.zeros((len(cuts), _MOST_CUTS + 2), np.float32)
        for at, (own, found) in enumerate(zip(cuts, counts, strict=True)):
            all_cuts[at, : own.size], all_counts[at, : found.size] = own, found
        return cls(inputs, all_cuts, all_counts, means)

    def axis(self, at: int, schema: Schema) -> Axis:
        """The bins of row `at`. `schema` is that of the model's inputs alone."""
        j = int(self.inputs[at]) if at < self.inputs.size else -1
        cuts = self.cuts[at][np.isfinite(self.cuts[at])]
        return Axis(j, str(j) in schema.levels and not np.any(cuts < 0), cuts)


def _outer_cuts(schema: Schema, j: int) -> NDArray[np.float64]:
    """A little beyond the range of a number."""
    low, high = schema.column(j)[2:4]
    margin = (
        _MARGIN * (high - low) + _DATE_MARGIN * (schema.kind(j) == DATE) + 1e-6 * abs(low) + 1e-30
    )
    cuts = np.array([low - margin, high + margin])
    return cuts[np.isfinite(cuts)]


def profile_axis(schema: Schema, j: int, values: NDArray) -> Axis:
    """Bins for column j, or for a score if j is -1: the commonest levels, or tenths and codes."""
    if str(j) in schema.levels:
        counts = np.bincount(values[values >= 0].astype(np.intp))
        common = np.argsort(-counts, kind="stable")[: min(_MOST_CUTS, np.count_nonzero(counts))]
        return Axis(j, True, np.sort(common).astype(np.float64))
    ordered = np.sort(values if j < 0 or schema.kind(j) != DATE else values[:0])
    ordered = ordered[: np.searchsorted(ordered, np.inf)]
    inner = ordered[np.arange(1, 10) * ordered.size // 10] if ordered.size else ordered
    if ordered.size:  # the ends too, which may be codes or a flag's rare side
        inner = np.append(inner, ordered[[0, max(np.searchsorted(ordered, ordered[-1]) - 1, 0)]])
    edges = rounding_edge(inner.clip(-1e38, 1e38))
    return Axis(j, False, np.unique(np.append(edges, _outer_cuts(schema, j) if j >= 0 else [])))


def range_profile(schema: Schema) -> Profile:
    """Without counts: each input's gaps, and its values within and beyond training's."""
    inputs, cuts, counts = [], [], []
    for j in range(min(schema.n_columns, MOST_INPUTS)):
        is_category, own = str(j) in schema.levels, _outer_cuts(schema, j)
        if own.size == 2 or is_category:
            gaps, unseen = (
                0.0 if part is None else part[j] for part in (schema.gaps, schema.unseen)
            )
            # Levels are cut like numbers, between an unseen one's code and the first.
            cuts.append(np.array([-0.5, 1e9]) if is_category else own)
            shares = np.r_[(1 - gaps) * np.array([unseen, 1 - unseen, 0]), gaps]
            counts.append(max(schema.n_rows, 1000) * shares)
            inputs.append(j)
    return Profile.of(np.array(inputs, np.int64), cuts, counts, np.zeros((0, len(inputs) + 1)))
