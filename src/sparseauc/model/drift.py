"""How far rows have moved from those of training: the one measure, and its warning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import warn
from sparseauc.model.profile import Profile
from sparseauc.model.schema import Doubts, Schema
from sparseauc.model.tables import Axis
from sparseauc.model.wording import value_text

LARGE_PSI = 0.25
_LEAST_ROWS = 5
_SURPRISE = 14  # chance gives such a batch less than once in e**14, about a million, times
_CHECKED_ROWS = 2000
_NAMED = 10


def psi(trained: NDArray, found: NDArray) -> float:
    """The population stability index of two sets of counts. An empty bin gets half a row."""
    used = (trained > 0) | (found > 0)
    before, after = (np.maximum(own[used], 0.5) for own in (trained, found))
    before, after = before / before.sum(), after / after.sum()
    return float((after - before) @ np.log(after / before))


def _surprises(trained: NDArray, found: NDArray) -> NDArray[np.float64]:
    """For each count, the log likelihood ratio that its share differs between the two sets."""
    counts = np.array([[own[:-1], own[-1] - own[:-1]] for own in (trained, found)]).clip(0)
    expected = (
        counts.sum(axis=0)
        * np.array([trained[-1], found[-1]])[:, None, None]
        / (trained[-1] + found[-1])
    )
    return np.sum(
        counts * np.log(np.maximum(counts, 1e-300) / np.maximum(expected, 1e-300)), axis=(0, 1)
    )


class Shift(NamedTuple):
    """One column against training."""

    psi: float
    is_sure: bool  # whether chance cannot explain it
    finding: str  # the plainest change, in words


class Drift:
    """Counts rows into the bins of a `Profile`, over one batch or many."""

    def __init__(self, profile: Profile, schema: Schema, names: list[str]) -> None:
        self.profile, self.schema, self.names = profile, schema, names
        self.counts: NDArray = np.zeros(profile.counts.shape)
        self.rows = 0
        self.doubts: Doubts = {}

    def count(self, at: int, values: NDArray, weights: NDArray | None = None) -> None:
        """Count some values into row `at` of the profile."""
        bins = self.profile.axis(at, self.schema).bins(values)
        self.counts[at] += np.bincount(bins, weights, self.counts.shape[1])

    def add(self, values: NDArray, weights: NDArray | None = None) -> None:
        """Count rows of `Schema.values`."""
        self.rows += len(values)
        for at, j in enumerate(self.profile.inputs):
            self.count(at, values[:, j], weights)

    def absorb(self, other: "Drift") -> None:
        """Count the rows of `other` too."""
        self.counts, self.rows = self.counts + other.counts, self.rows + other.rows
        self.doubts |= {j: doubts for j, doubts in other.doubts.items() if doubts}

    def check(self, values: NDArray) -> None:
        """Warn of a whole batch. A few rows show nothing, and must stay quick to score."""
        if len(values) >= _LEAST_ROWS:
            self.add(values[:: max(1, len(values) // _CHECKED_ROWS) | 1])
        if self.rows or any(self.doubts.values()):
            self.warn()

    def shift(self, at: int, least: float = 0.0) -> Shift:
        """Row `at` of the profile against the rows so far. Under a PSI of `least`, only that."""
        index = psi(self.profile.counts[at], self.counts[at])
        if index < least:
            return Shift(index, False, "")
        axis = self.profile.axis(at, self.schema)
        trained, found = (
            own[at, : axis.size].astype(np.float64) for own in (self.profile.counts, self.counts)
        )
        # Each bin, and of a number also all the bins up to each cut; last, all the rows.
        runs = 0 if axis.is_category else axis.cuts.size
        before, after = (np.r_[own, np.cumsum(own)[:runs], own.sum()] for own in (trained, found))
        surprises = _surprises(before, after)
        bar = _SURPRISE + np.log(2 * surprises.size * len(self.counts))
        place = int(
            np.argmax(
                surprises
                * (1 + 1e-6 * np.r_[found > trained * after[-1] / before[-1], np.zeros(runs)])
            )
        )
        shares = after[place] / after[-1], before[place] / before[-1]
        return Shift(index, bool(surprises.max() > bar), self._finding(axis, place, *shares))

    def _finding(self, axis: Axis, place: int, share: float, usual: float) -> str:
        j, is_run = axis.column, place >= axis.size
        if is_run and share < usual:
            share, usual, side = 1 - share, 1 - usual, "above"
        else:
            side = "at most"
        against = f"in {share:.0%} of rows, against {usual:.0%} in training"
        if j < 0:
            return "has moved"
        if place == axis.size - 1:
            return f"is empty {against}"
        if str(j) in self.schema.levels:
            if axis.is_category and place < axis.cuts.size:
                return f"is {value_text(self.schema, j, axis.cuts[place])!r} {against}"
            return f"has {'a rare level or ' * axis.is_category}no known level {against}"
        if is_run:
            return f"is {side} {value_text(self.schema, j, axis.cuts[place - axis.size])} {against}"
        if place in (0, axis.cuts.size) and not usual:
            span = " to ".join(
                value_text(self.schema, j, end) for end in self.schema.column(j)[2:4]
            )
            return f"lies outside the training range, {span}, in {share:.0%} of rows"
        ends = [value_text(self.schema, j, cut) for cut in axis.cuts[max(place - 1, 0) : place + 1]]
        if place == 1 and ends[1:] and axis.cuts[0] < self.schema.column(j).low:
            return f"is about {ends[1]} {against}"  # training's least value
        where = f"{'at most' if place == 0 else 'above'} {ends[0]}" if ends else "filled"
        return f"is {where}{f' and at most {ends[1]}' if ends[1:] else ''} {against}"

    def warn(self) -> None:
        """Issue the warning, if there is cause."""
        inputs = enumerate(self.profile.inputs.tolist()) if self.rows >= _LEAST_ROWS else ()
        shifts = {j: self.shift(at, LARGE_PSI) for at, j in inputs}
        found = {j: shift.finding for j, shift in shifts.items() if shift.is_sure}
        for j, doubts in self.doubts.items():
            for text, levels in list(doubts.items())[:1]:
                found[j] = f"has {text!r}, which may be {' or '.join(map(repr, levels[:3]))}"
        if found:
            listed = [f"{self.names[j]!r} {found[j]}" for j in sorted(found)[:_NAMED]]
            listed += [f"and {len(found) - _NAMED:,} more"] * (len(found) > _NAMED)
            warn(f"these rows differ from training, so check their scores: {'; '.join(listed)}.")
