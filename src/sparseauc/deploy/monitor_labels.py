"""Monitoring's checks of the labelled rows: their rate, the calibration and the ranking."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.labels import unlabelled_text
from sparseauc.deploy.monitor_result import Finding
from sparseauc.deploy.tally import Tally
from sparseauc.model.chance import design_effect, odds_ratio, surprise
from sparseauc.model.measures import Z_95, Estimate, Ranked
from sparseauc.model.shifts import Severity, direction_of, percent

_SURPRISE = 5.5  # chance exceeds it about once in 1,000 batches
_AUC_ERRORS = 3.1  # and so it does this many standard errors
_NOTABLE_ODDS = 1.25
_LARGE_ODDS = 1.5
_NOTABLE_FALL = 0.02
_OPTIMISM = 0.01  # allowed to a held-out AUC, since the same folds may have chosen the model
_LARGE_FALL = 0.05
_GROSS_FALL = 0.15
_USELESS_AUC = 0.6
_USEFUL_AUC = 0.7
_FEW_OF_A_CLASS = 10
_UNEVEN = 3  # the ratio of a class's rows to its effective rows


class LabelChecks:
    """The labelled rows of a tally, which must have some, against what the model has stored."""

    def __init__(self, tally: Tally) -> None:
        self.tally, model = tally, tally.model
        self.held_out = model.held_out or {}
        self.prevalence = model.rankers[tally.target].calibration.prevalence
        if (labels := tally.drift.profile.labels) is None:
            facts = [self.prevalence, model.schema.n_rows or tally.labelled, 1, 1]
        else:
            facts = labels[tally.target]
        self.trained_rate, self.trained_rows = facts[:2]
        of_rate, of_auc = (design_effect(likeness, tally.group_size) for likeness in facts[2:])
        assert tally.ranked is not None and tally.observed is not None
        self.rows, self.ranking = _widened(tally.ranked, of_rate), _widened(tally.ranked, of_auc)
        self.unweighted = _widened(tally.observed, of_auc)

    @cached_property
    def auc(self) -> Estimate:
        return self.ranking.auc()

    @property
    def has_reference(self) -> bool:
        """Whether the model holds an AUC of rows that its fit did not see."""
        return not np.isnan(self.held_out.get("auc", np.nan))

    @property
    def _lacks_negatives(self) -> bool:
        """Whether only the positives have a label, so that the rate among them says nothing."""
        return self.tally.labelled < self.tally.rows and not self.rows.sums[0].any()

    @property
    def _has_heavy_rows(self) -> bool:
        """Whether the weights are very uneven within a class.

        Chance then decides which class gets the heaviest rows, and the other's weights seem lighter
        than they are.
        """
        weighted, counted = self.tally.ranked, self.tally.observed
        assert weighted is not None and counted is not None
        return bool(np.any(_class_sizes(counted) > _UNEVEN * _class_sizes(weighted)))

    def _grade(self, expected: float) -> Severity | None:
        """The severity of an observed rate that is not the `expected` one."""
        down, up, down_squares, up_squares = self.rows.sums[:4].sum(axis=1)
        n_rows = (down + up) ** 2 / (down_squares + up_squares)
        if down and up:  # where only one class was sampled, the other's weights set the error
            by_class = (down + up) ** 2 / (down / up * up_squares + up / down * down_squares)
            n_rows = min(n_rows, by_class) if self._has_heavy_rows else by_class
        rate = up / (down + up)
        if (ratio := odds_ratio(rate, expected)) < _NOTABLE_ODDS:
            return None
        if surprise(rate, n_rows, expected, self.trained_rows) <= _SURPRISE:
            return None
        return "major" if ratio >= _LARGE_ODDS else "minor"

    def _caution(self) -> str:
        if (share := self.tally.labelled / self.tally.rows) >= 0.95:
            return ""
        return f" Only {percent(share)} of rows have a label: one class may get its labels sooner."

    def _rate(self) -> Finding | None:
        if not (severity := self._grade(self.prevalence)):
            return None
        rate, usual = self.rows.rate().value, self.prevalence
        when = "in training" if odds_ratio(usual, self.trained_rate) < 1.05 else "at calibration"
        sentence = (
            f"The rate of positives has {'risen' if rate > usual else 'fallen'} from "
            f"{percent(usual)} {when} to {percent(rate)}.{self._caution()}"
        )
        return Finding("rate", None, severity, direction_of(rate, usual), rate, usual, sentence)

    def _calibration(self) -> Finding | None:
        rate, predicted = self.rows.rate(), self.rows.predicted()
        if not (severity := self._grade(predicted)):
            return None
        sentence = (
            f"The risks are too {'low' if rate.value > predicted else 'high'}: they average "
            f"{predicted:.1%} on the labelled rows, whose rate is {rate.text('.1%')}."
            f"{self._caution()}"
        )
        direction = direction_of(rate.value, predicted)
        return Finding("calibration", None, severity, direction, rate.value, predicted, sentence)

    @property
    def least_fall(self) -> float:
        """The fall from the held-out AUC beyond which it is a finding."""
        held, auc = self.held_out, self.auc
        error = np.hypot(auc.high - auc.value, held["auc"] - held["auc_low"]) / Z_95
        return float(max(_NOTABLE_FALL, _OPTIMISM + _AUC_ERRORS * error))

    def _ranking(self) -> Finding | None:
        if not self.rows.has_both:
            return None
        auc, usual = self.auc, self.held_out.get("auc", np.nan)
        if self.has_reference and (fall := usual - auc.value) > self.least_fall:
            severity: Severity = "major" if fall >= _LARGE_FALL else "minor"
            below = "well below" if severity == "major" else "below"
            sentence = f"AUC is {auc.text()}, {below} the held-out {usual:.3f}."
            return Finding("ranking", None, severity, "down", auc.value, usual, sentence)
        # This needs no reference, or a rough one. A model that never ranked well has not changed.
        if auc.low > 0.5 or usual < _USEFUL_AUC:
            return None
        # A few heavy rows leave the weighted AUC in doubt, though the rows may be plain enough.
        at_best = min(auc.high, self.unweighted.auc().high)
        if at_best >= np.fmax(_USELESS_AUC, usual - _GROSS_FALL):
            return None
        sentence = f"AUC is {auc.text()}: these rows do not show that the model ranks at all."
        return Finding("ranking", None, "major", "down", auc.value, 0.5, sentence)

    def findings(self) -> list[Finding]:
        """The findings on the ranking, the rate and the calibration."""
        if self._lacks_negatives:
            return []
        return list(filter(None, [self._ranking(), self._rate(), self._calibration()]))

    def columns(self) -> dict[str, float]:
        """The measures, for the result's last row."""
        auc = dict(zip(("auc", "auc_low", "auc_high"), self.auc, strict=True))
        return self.rows.summary() | auc

    def lines(self) -> list[str]:
        """The measures, for the console and the page."""
        if self._lacks_negatives:
            return []
        rows, held, lines = self.rows, self.held_out, []
        if rows.has_both:
            before = f"; held out, {held['auc']:.3f}" if self.has_reference else ""
            lines.append(f"AUC: {self.auc.text()}{before}")
        before = f"; held out, {held['predicted']:.2%} and {held['observed']:.2%}" if held else ""
        rates = f"Predicted {rows.predicted():.2%}, observed {rows.rate().text('.2%')}{before}"
        return [*lines, rates]

    def _cause_of_doubt(self) -> str:
        """Why one class has few effective rows."""
        tally = self.tally
        assert tally.ranked is not None and tally.observed is not None
        if _class_sizes(tally.observed).min() < _FEW_OF_A_CLASS:
            return "one class has too few labelled rows"
        if _class_sizes(tally.ranked).min() < _FEW_OF_A_CLASS:
            return "a few heavy rows hold most of one class's weight"
        cause = f"the rows come in groups of about {tally.group_size:,.0f}"
        if tally.drift.profile.group_size > 1:
            return f"{cause}, and the rows of a group were much alike in training"
        return (
            f"{cause}, and each counts as one observation, since training had no such groups. If "
            f"they are fixed sites and not a sample, monitor without them"
        )

    def checks(self) -> tuple[list[str], list[str]]:
        """What is checked on these rows, and what is not."""
        if self._lacks_negatives:
            return [], [
                "The ranking, the rate and the calibration: every labelled row is positive. If the "
                "other rows are negative, name the positive label with `label` (--positive)."
            ]
        checks, unchecked = ["the rate of positives", "the mean risk against that rate"], []
        if not self.rows.has_both:
            side = "positive" if self.rows.sums[1].any() else "negative"
            unchecked.append(f"The ranking: every labelled row is {side}.")
        elif self.has_reference:
            checks.append(f"a fall of over {self.least_fall:.2f} from the held-out AUC")
        else:
            checks.append("AUC against chance")
            unchecked.append("A fall in AUC: the model holds no held-out AUC to compare with.")
        if self.rows.has_both and _class_sizes(self.ranking).min() < _FEW_OF_A_CLASS:
            unchecked.append(f"All but a gross fall in AUC: {self._cause_of_doubt()}.")
        count = self.tally.labelled
        rows = "The one labelled row" if count == 1 else f"The {count:,} labelled rows"
        return [f"{rows}: {', '.join(checks)}."], unchecked


def _widened(rows: Ranked, design_effect: float) -> Ranked:
    """The rows, with intervals as wide as if they were so many times fewer."""
    factors = np.array([1, 1, design_effect, design_effect, 1])
    return replace(rows, sums=rows.sums * factors[:, None])


def _class_sizes(rows: Ranked) -> NDArray[np.float64]:
    """The effective numbers of negative and of positive rows."""
    return rows.sums[:2].sum(axis=1) ** 2 / rows.sums[2:4].sum(axis=1)


def missing_labels(tally: Tally) -> list[str]:
    """What cannot be checked because rows have no label."""
    if tally.labelled == tally.rows:
        return []
    what = "The ranking, the rate and the calibration"
    if tally.labelled:
        what = "The outcomes of some rows"
    if not tally.unlabelled:
        name = tally.model.roles.label or tally.model.schema.label
        return [f"{what}: the rows have no {f'column {name!r}' if name else 'labels'}."]
    return [f"{what}: {unlabelled_text(tally.unlabelled, tally.rows)}."]
