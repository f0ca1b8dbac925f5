"""Count new rows into the bins of training, and warn at scoring if they plainly differ."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import DriftWarning, is_silenced, warn
from sparseauc.model.chance import design_effect, effective_rows, psi
from sparseauc.model.profile import Profile
from sparseauc.model.schema import Doubts, Schema
from sparseauc.model.shifts import LARGE_PSI, Shift

_LEAST_ROWS = 5
_WARNING_SURPRISE = 14  # chance gives such a batch less than once in e**14, about a million, times
_CHECKED_ROWS = 2000
_NAMED = 10


class Drift:
    """Counts rows into the bins of a `Profile`, over one batch or many."""

    def __init__(self, profile: Profile, schema: Schema, names: list[str]) -> None:
        self.profile, self.schema, self.names = profile, schema, names
        # The sums of the weights and of their squares. A category's unknown levels have a bin of
        # their own, so there is one more than in the profile.
        self.sums = np.zeros((2, len(profile.counts), profile.counts.shape[1] + 1))
        self.rows = 0
        self.doubts: Doubts = {}

    def count(self, at: int, values: NDArray, weights: NDArray | None = None) -> None:
        """Count some values into row `at` of the profile."""
        axis, width = self.profile.axis(at, self.schema), self.sums.shape[2]
        bins = axis.bins(values)
        if axis.is_category:
            bins += ~(values >= 0)
        if weights is None:
            self.sums[:, at] += np.bincount(bins, minlength=width)
        else:
            squares = self.profile.squares(weights)
            self.sums[:, at] += [np.bincount(bins, part, width) for part in (weights, squares)]

    def add(self, values: NDArray, weights: NDArray | None = None) -> None:
        """Count rows of `Schema.values`."""
        self.rows += len(values)
        for at, j in enumerate(self.profile.inputs):
            self.count(at, values[:, j], weights)

    def absorb(self, other: "Drift") -> None:
        """Count the rows of `other` too."""
        self.sums, self.rows = self.sums + other.sums, self.rows + other.rows
        self.doubts |= {j: doubts for j, doubts in other.doubts.items() if doubts}

    def check(self, values: NDArray) -> None:
        """Warn of a whole batch. A few rows show nothing, and must stay quick to score."""
        if len(values) >= _LEAST_ROWS:
            self.add(values[:: max(1, len(values) // _CHECKED_ROWS) | 1])
        if self.rows or any(self.doubts.values()):
            self.warn()

    def _unseen(self, at: int) -> float:
        """The share of a category's values that is expected to be unknown."""
        if self.profile.unseen is not None:
            return float(self.profile.unseen[at])
        if self.schema.unseen is None:
            return 0.0
        # The schema counts the levels that were seen once. Those seen twice are as easily missed.
        known = 1 - float(self.schema.unseen[self.profile.inputs[at]])
        return 1 - known**2.5

    def shift(self, at: int, bar: float, group_size: float | None = None) -> Shift:
        """Row `at` of the profile against the rows so far.

        Without a `group_size`, these rows are taken to come in groups as training's did.
        """
        profile, axis = self.profile, self.profile.axis(at, self.schema)
        trained = profile.counts[at, : axis.size].astype(np.float64)
        joined = np.arange(axis.size) if profile.joined is None else profile.joined[at, : axis.size]
        if axis.is_category:
            unknown = self._unseen(at) * trained[:-1].sum()
            trained = np.r_[trained[:-2], max(trained[-2] - unknown, 0), unknown, trained[-1]]
            joined = np.r_[joined[:-1], joined.max() + 1, joined[-1]]
        weights, squares = self.sums[:, at, : trained.size]
        likeness = 1.0 if profile.likeness is None else profile.likeness[at]
        design = design_effect(likeness, group_size or profile.group_size)
        observed = weights / weights.sum() * effective_rows(weights, squares) / design
        support = weights**2 / np.maximum(squares, 1e-300) / design
        return Shift(self.schema, axis, trained, observed, support, joined.astype(np.intp), bar)

    def _may_be_large(self, at: int) -> bool:
        """A quick test on the finest bins, whose PSI is the greatest."""
        is_category = str(self.profile.inputs[at]) in self.schema.levels
        return is_category or psi(self.profile.counts[at], self.sums[0, at, :-1]) >= LARGE_PSI / 2

    def warn(self) -> None:
        """Issue the warning, if there is a cause of which this model has not warned before."""
        if is_silenced(DriftWarning):
            return
        causes: dict[int, tuple[str, str]] = {}
        inputs = self.profile.inputs.tolist() if self.rows >= _LEAST_ROWS else []
        for at, j in enumerate(inputs):
            if not self._may_be_large(at):
                continue
            shift = self.shift(at, _WARNING_SURPRISE + np.log(2 * len(inputs)))
            if shift.is_large and (changes := list(shift.changes())):
                change = max(changes, key=lambda one: abs(one.value - one.reference))
                causes[j] = change.state, change.words
        for j, doubts in self.doubts.items():
            for text, levels in list(doubts.items())[:1]:
                words = f"has {text!r}, which may be {' or '.join(map(repr, levels[:3]))}"
                causes[j] = words, words
        keys = {(j, state) for j, (state, _) in causes.items()}
        if keys <= self.profile.warned:
            return
        listed = [f"{self.names[j]!r} {causes[j][1]}" for j in sorted(causes)[:_NAMED]]
        if len(causes) > _NAMED:
            listed.append(f"and {len(causes) - _NAMED:,} more")
        message = f"these rows differ from training, so check their scores: {'; '.join(listed)}."
        warn(DriftWarning(message, {self.names[j]: words for j, (_, words) in causes.items()}))
        self.profile.warned.update(keys)
