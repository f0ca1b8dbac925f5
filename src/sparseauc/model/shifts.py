"""One column of new rows against training: what has changed, how much, and in what words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.columns import DATE, DURATION
from sparseauc.model.chance import odds_ratio, psi, psi_by_chance, surprise
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis
from sparseauc.model.wording import bound, edge_text, number_text, value_text

Severity = Literal["major", "minor"]
Direction = Literal["up", "down"]

LARGE_PSI = 0.25
NOTABLE_PSI = 0.1
_NOTABLE_SHARE = 0.01  # of the rows, that are newly missing, unknown or out of range
_LARGE_SHARE = 0.05
_LARGE_UNKNOWN_SHARE = 0.02
_LEAST_SUPPORT = 4  # rows


def percent(share: float) -> str:
    """A share with two significant digits, and more where it would read as all the rows."""
    if share <= 1e-9 or share >= 1 - 1e-9:
        return f"{abs(share):.0%}"
    decimals = 1 - int(np.floor(np.log10(100 * share)))
    if share > 0.99:
        decimals = -int(np.floor(np.log10(100 * (1 - share))))
    return f"{share:.{min(max(decimals, 0), 7)}%}"


def direction_of(value: float, reference: float) -> Direction:
    """Which way a value has gone from its reference."""
    return "up" if value > reference else "down"


class Change(NamedTuple):
    """What has happened to one input. Its name and then `words` are a sentence.

    `value` and `reference` are the two figures that the words compare.
    """

    kind: str
    severity: Severity
    direction: Direction | None
    value: float
    reference: float
    state: str  # such as "is missing"
    figures: str  # such as "in 30% of rows, against 2% in training"

    @property
    def words(self) -> str:
        return f"{self.state} {self.figures}"


@dataclass(frozen=True)
class Shift:
    """The counts of one input or score, in training and in new rows.

    Attributes
    ----------
    schema : Schema
        That of the model's inputs alone.
    axis : Axis
    trained, found : ndarray of shape (n_bins,)
        Counts in effective rows, the missing values last. A category has one bin more than its
        axis, before that last one, for the levels that the model does not know.
    support : ndarray of shape (n_bins,)
        The effective number of the new rows in each bin, taken alone. One heavy row is one.
    joined : ndarray of shape (n_bins,)
        The model's own bin of each.
    bar : float
        The `surprise` beyond which a difference is taken to be no chance.
    """

    schema: Schema
    axis: Axis
    trained: NDArray[np.float64]
    found: NDArray[np.float64]
    support: NDArray[np.float64]
    joined: NDArray[np.intp]
    bar: float

    def _on_own_bins(self, bins: slice = slice(None)) -> list[NDArray]:
        return [np.bincount(self.joined[bins], c[bins]) for c in (self.trained, self.found)]

    @property
    def psi(self) -> float:
        """The population stability index on the model's own bins."""
        return psi(*self._on_own_bins())

    @property
    def rows_moved(self) -> float:
        """The least share of the rows that must change their bin to match training."""
        trained, observed = self._on_own_bins()
        return float(np.abs(observed / observed.sum() - trained / trained.sum()).sum() / 2)

    @cached_property
    def is_outside(self) -> NDArray[np.bool_]:
        """A mask of the bins that lie beyond training's range."""
        mask, j, cuts = np.zeros(self.found.size, bool), self.axis.column, self.axis.cuts
        if j >= 0 and not self.axis.is_category and cuts.size:
            column = self.schema.column(j)
            mask[0], mask[-2] = cuts[0] < column.low, cuts[-1] > column.high
        return mask

    @property
    def is_large(self) -> bool:
        """Whether the PSI is large, if values beyond training's range have bins of their own."""
        bins = self.joined + self.is_outside * (self.joined.max() + 1)
        return psi(np.bincount(bins, self.trained), np.bincount(bins, self.found)) >= LARGE_PSI

    def is_sure(self, share: float, usual: float, among: slice = slice(None)) -> bool:
        """Whether chance cannot explain that a share of the rows in some bins differs."""
        sizes = self.found[among].sum(), self.trained[among].sum()
        return min(sizes) > 0 and bool(surprise(share, sizes[0], usual, sizes[1]) > self.bar)

    def _shares(self, bins: int | NDArray, among: slice = slice(None)) -> tuple[float, float]:
        observed, trained = (
            float(counts[bins].sum() / (counts[among].sum() or 1))
            for counts in (self.found, self.trained)
        )
        return observed, trained

    def _grade(self, bins: int | NDArray, among: slice, large: float) -> Severity | None:
        """The severity of a change in the share of some bins, of missing or strange values."""
        share, usual = self._shares(bins, among)
        step, ratio = abs(share - usual), odds_ratio(share, usual)
        if step < _NOTABLE_SHARE or ratio < 1.5 or not self.is_sure(share, usual, among):
            return None
        if share > usual and self.support[bins].sum() < _LEAST_SUPPORT:
            return None
        return "major" if step >= large and ratio >= 2 else "minor"

    def _of(self, among: slice) -> str:
        """The words for the rows that a share is taken of."""
        is_all = all(np.isclose(c[among].sum(), c.sum()) for c in (self.trained, self.found))
        if is_all:
            return "rows"
        is_known = self.axis.is_category and among.stop == -2 and self.found[-2] + self.trained[-2]
        return "the rows with a known level" if is_known else "the rows with a value"

    def missing(self) -> Change | None:
        """More missing values than in training, or fewer."""
        share, usual = self._shares(-1)
        if not (severity := self._grade(-1, slice(None), _LARGE_SHARE)):
            return None
        figures = f"in {percent(share)} of rows, against {percent(usual)} in training"
        direction = direction_of(share, usual)
        return Change("missing", severity, direction, share, usual, "is missing", figures)

    def new_levels(self) -> Change | None:
        """More levels that the model does not know than rows like training's would have."""
        if not self.axis.is_category:
            return None
        share, usual = self._shares(-2, among := slice(-1))
        severity = self._grade(-2, among, _LARGE_UNKNOWN_SHARE)
        return self.unknown_levels(severity) if severity and share > usual else None

    def unknown_levels(self, severity: Severity) -> Change:
        """The share of a category's values that the model does not know, as a finding."""
        share, usual = self._shares(-2, among := slice(-1))
        figures = f"in {percent(share)} of {self._of(among)}"
        if usual >= 0.001:
            figures += f", against {percent(usual)} in rows like training's"
        state = "has a level that the model does not know"
        return Change("new_levels", severity, "up", share, usual, state, figures)

    def out_of_range(self) -> Change | None:
        """Numbers well beyond the range that training had."""
        share, usual = self._shares(self.is_outside, among := slice(-1))
        if share <= usual or not (severity := self._grade(self.is_outside, among, _LARGE_SHARE)):
            return None
        j = self.axis.column
        column = self.schema.column(j)
        span = " to ".join(value_text(self.schema, j, end) for end in (column.low, column.high))
        below, above = (self.found * self.is_outside)[[0, -2]]
        state = f"lies outside the training range, {span},"
        margin = number_text(column.low - self.axis.cuts[0], 2)
        unit = " days" if column.kind in (DATE, DURATION) else ""
        figures = f"in {percent(share)} of {self._of(among)}"
        if column.low < column.high:  # the rows that lie only a little outside are not counted
            figures = f"by more than {margin}{unit} {figures}"
        direction = direction_of(above, below)
        return Change("out_of_range", severity, direction, share, usual, state, figures)

    def _single_value(self, at: int) -> float | None:
        """The one number that bin `at` holds, if it is so narrow."""
        cuts = self.axis.cuts
        if not 0 < at < cuts.size or cuts[at] - cuts[at - 1] > 6e-7 * abs(cuts[at]) + 1e-39:
            return None
        return float(f"{cuts[at - 1] / 2 + cuts[at] / 2:.12g}")

    def _number(self, value: float) -> str:
        return value_text(self.schema, self.axis.column, value, lambda x: f"{x:.7g}")

    def _side(self, at: int, is_above: bool) -> str:
        """The words for the numbers on one side of cut `at`."""
        if (value := self._single_value(at)) is not None:
            includes_above = False
        elif (value := self._single_value(at + 1)) is not None:
            includes_above = True
        else:
            value, includes_above = bound(float(self.axis.cuts[at]))
            value = 0.0 if abs(value) < 1e-39 else float(edge_text(value))
        below, above = ("below", "at least") if includes_above else ("at most", "above")
        return f"{above if is_above else below} {self._number(value)}"

    def _bin_state(self, at: int) -> str:
        cuts, j = self.axis.cuts, self.axis.column
        if self.axis.is_category:
            is_listed = at < cuts.size
            return (
                f"is {value_text(self.schema, j, cuts[at])!r}" if is_listed else "is a rare level"
            )
        if (value := self._single_value(at)) is not None:
            return f"is {self._number(value)}"
        sides = [self._side(at - 1, True)] if at else []
        if at < cuts.size:
            sides.append(self._side(at, False))
        return f"is {' and '.join(sides)}"

    def moved(self) -> Change | None:
        """A shift between the model's own bins, among the values that it knows."""
        among = slice(-2 if self.axis.is_category else -1)
        trained, observed = self.trained[among], self.found[among]
        on_model_bins = self._on_own_bins(among)
        if not (trained.any() and observed.any()) or (index := psi(*on_model_bins)) < NOTABLE_PSI:
            return None
        # Chance is judged on the own bins and, for a number, on the two sides of each own cut.
        joined = self.joined[among]
        edges = np.flatnonzero(joined[:-1] != joined[1:])[: 0 if self.axis.is_category else None]

        def shares(by_bin: NDArray, counts: NDArray) -> NDArray:
            return np.r_[by_bin, np.cumsum(counts)[edges]] / counts.sum()

        sizes = observed.sum(), trained.sum()
        tests = surprise(
            shares(on_model_bins[1], observed),
            sizes[0],
            shares(on_model_bins[0], trained),
            sizes[1],
        )
        if tests.max() <= self.bar + np.log(tests.size):
            return None
        # The words are for the plainest gain of rows, by a finer bin if that says more.
        after, before = shares(observed, observed), shares(trained, trained)
        plainness = surprise(after, sizes[0], before, sizes[1])
        plainness[: observed.size] *= 1.001 * (after > before)[: observed.size]
        place = int(np.argmax(plainness))
        share, usual = float(after[place]), float(before[place])
        if place < observed.size:
            state = self._bin_state(place)
        else:
            state = f"is {self._side(edges[place - observed.size], share < usual)}"
            if share < usual:
                share, usual = 1 - share, 1 - usual
        direction = None
        if not self.axis.is_category:
            direction = direction_of(*(np.cumsum(c).sum() / c.sum() for c in (trained, observed)))
        severity: Severity = (
            "major" if index - psi_by_chance(*on_model_bins) >= LARGE_PSI else "minor"
        )
        figures = f"in {percent(share)} of {self._of(among)}, against {percent(usual)} in training"
        return Change("shift", severity, direction, share, usual, state, figures)

    def constant(self, value: float) -> Change | None:
        """The finding, if it is one, that every value is this one number."""
        at = int(self.axis.bins(np.array([value]))[0])
        usual = self._shares(at, among := slice(-1))[1]
        if usual > 1 - _NOTABLE_SHARE or not self.is_sure(1, usual, among):
            return None
        at_most = "at most " if usual and self._single_value(at) is None else ""
        figures = f"in 100% of {self._of(among)}, against {at_most}{percent(usual)} in training"
        return Change("constant", "major", None, 1.0, usual, f"is {self._number(value)}", figures)

    def changes(self) -> Iterator[Change]:
        """Every change that the counts show. Of two about the same rows, the clearer is kept."""
        yield from filter(None, [self.missing(), self.new_levels()])
        is_date = self.schema.kind(self.axis.column) == DATE
        outside, moved = self.out_of_range(), None if is_date else self.moved()
        if outside and (not moved or 2 * outside.value >= moved.value - moved.reference):
            yield outside._replace(severity="major") if self.is_large else outside
        elif moved:
            yield moved
