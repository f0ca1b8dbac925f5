"""One part of a claim, such as one dataset, with its estimate, interval and tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sparseauc.experiments.reporting.significance import EQUIVALENCE_LEVEL, LEVEL, Gap

_MOST_RUNS = 100_000
# A test at 2.5% has 80% power once its bar is 2.8 standard errors away, and not just 1.96.
_FOR_POWER = 2.8 / 1.96


@dataclass(frozen=True)
class Lead:
    """The least of some gaps, such as a method's lead over the best of its rivals.

    With several `options`, each of which lists such gaps, it is the greatest of their leads.
    """

    options: Sequence[Sequence[Gap]]

    @classmethod
    def over(cls, *gaps: Gap) -> "Lead":
        """The least of the `gaps`."""
        return cls([gaps])

    @property
    def mean(self) -> float:
        """The estimate."""
        return max(min(gap.mean for gap in gaps) for gaps in self.options)

    @property
    def runs(self) -> int:
        """The number of our runs behind it."""
        return min(gap.runs for gaps in self.options for gap in gaps)

    # An option must pass every one of its tests, which needs no correction. Any one rival can
    # refute it, and any one option can pass, so those have Bonferroni's.
    def p_above(self, bar: float) -> float:
        """The one-sided p-value for a true lead above `bar`."""
        least = min(max(gap.p_above(bar) for gap in gaps) for gaps in self.options)
        return min(1, len(self.options) * least)

    def p_below(self, bar: float) -> float:
        """The one-sided p-value for a true lead below `bar`."""
        return min(1, max(len(gaps) * min(g.p_below(bar) for g in gaps) for gaps in self.options))

    def interval(self) -> tuple[float, float]:
        """The bars that those tests cannot reject: a 95% interval."""
        level = 1 - 2 * LEVEL / len(self.options)
        lows = [min(gap.interval(level)[0] for gap in gaps) for gaps in self.options]
        highs = [
            min(gap.interval(1 - 2 * LEVEL / len(gaps))[1] for gap in gaps) for gaps in self.options
        ]
        return max(lows), max(highs)

    def is_within(self, margin: float) -> bool:
        """Whether two one-sided tests put the lead within `margin` of zero."""
        return margin > 0 and max(self.p_above(-margin), self.p_below(margin)) < EQUIVALENCE_LEVEL

    def foreseen(self, runs: int) -> "Lead":
        """The lead after so many runs, at the same means and spreads, made 20% unlucky."""
        return Lead([[gap.after(runs, _FOR_POWER) for gap in gaps] for gaps in self.options])


@dataclass(frozen=True)
class Case:
    """One part of a claim.

    Attributes
    ----------
    name, figures : str
        What it is called, and the measured figures in words.
    datasets : tuple of str
        The datasets whose runs it reads.
    lead : Lead
        The quantity that the claim needs to exceed `bar`.
    bar : float
        What the lead must exceed.
    margin : float
        The lead is a tie within this distance of zero. A case with 0 has no ties.
    shortfall : float or None
        For a claim of merely reaching the bar: the distance below it that must be ruled out.
    p_values : tuple of float, or None
        The p-values for and against, where they do not come from the lead.
    """

    name: str
    datasets: tuple[str, ...]
    lead: Lead
    figures: str
    bar: float = 0
    margin: float = 0
    shortfall: float | None = None
    p_values: tuple[float, float] | None = None

    def _tests(self, lead: Lead) -> tuple[float, float, bool]:
        if self.p_values:
            return *self.p_values, False
        if lead.is_within(self.margin):
            return (1, 1, True) if self.shortfall is None else (0, 1, False)
        return lead.p_above(self.bar - (self.shortfall or 0)), lead.p_below(self.bar), False

    @property
    def tests(self) -> tuple[float, float, bool]:
        """The one-sided p-values for and against the claim, and whether it is a tie."""
        return self._tests(self.lead)

    def runs_to_settle(self, cases: int) -> int | None:
        """The runs with four chances in five to settle it, if its means and spreads are the truth.

        `cases` is their number in the claim. It gives None where no number of runs would do.
        """
        runs = self.lead.runs
        while runs < _MOST_RUNS and not self.p_values:
            runs = math.ceil(1.1 * runs)
            p_for, p_against, is_tie = self._tests(self.lead.foreseen(runs))
            if is_tie or min(p_for, cases * p_against) < LEVEL:
                return runs
        return None
