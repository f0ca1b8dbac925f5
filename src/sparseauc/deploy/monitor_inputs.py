"""Monitoring's checks of the inputs."""

from typing import Protocol, runtime_checkable

import numpy as np

from sparseauc.data.columns import DATE
from sparseauc.deploy.tally import Tally
from sparseauc.model.description import describe, obstacle
from sparseauc.model.formula import columns_of
from sparseauc.model.levels import UNSEEN
from sparseauc.model.profile import MOST_INPUTS
from sparseauc.model.shifts import Change, Shift, percent
from sparseauc.model.tables import Lookup
from sparseauc.model.wording import value_text

_FALSE_ALARMS = 0.005  # a bound on the chance of a false finding, over all the inputs
_TESTS = 4  # of each input
_NAMED = 5
_FEW_LEVELS = 20
_RARE_LEVEL = 0.002  # more than the share of any level that training dropped as rare


@runtime_checkable
class Pointed(Protocol):
    """A card's features. The table of an input holds its points, without the card's base."""

    base: int | None
    lookups: list[Lookup]


def listed(names: list[str], most: int = _NAMED) -> str:
    """The first of some names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def input_shift(tally: Tally, at: int) -> Shift:
    """Row `at` of the model's profile against the tallied rows."""
    bar = np.log(_TESTS * tally.drift.profile.inputs.size / _FALSE_ALARMS)
    return tally.drift.shift(at, bar, tally.group_size)


def _one_new_level(tally: Tally, shift: Shift) -> Change | None:
    """A common new level, which a column that always has some unknown ones would hide."""
    counts = tally.new_levels[shift.axis.column]
    share = max(counts.values(), default=0) / tally.rows
    if share < 0.01 or not shift.is_sure(share, _RARE_LEVEL):
        return None
    return shift.unknown_levels("major" if share >= 0.02 else "minor")


def _how_scored(tally: Tally, j: int) -> str:
    """What the model does with a level of input j that it does not know."""
    narrowed = tally.model.narrowed
    ranker, unknown = narrowed.rankers[tally.target], {j: np.array([UNSEEN])}
    if isinstance(card := ranker.features, Pointed):
        points = sum(float(t.at(unknown)[0]) for t in card.lookups if columns_of(t) == (j,))
        return f"The card gives such a level {points:.0f} point{'' if abs(points) == 1 else 's'}"
    if obstacle(ranker):
        return "Such a level is scored as none of the known ones"
    formula = describe(narrowed.schema, ranker)
    terms = [t for t in formula.terms if isinstance(t, Lookup) and columns_of(t) == (j,)]
    effect = round(sum(float(term.at(unknown)[0]) for term in terms), 2) + 0.0
    is_joint = sum(j in columns_of(s) for s in (*formula.terms, *formula.signals)) > len(terms)
    apart = ", apart from its interactions" if is_joint else ""
    return f"Such a level adds {effect:+.2f} to the log-odds of the mean row{apart}"


def _with_names(tally: Tally, j: int, change: Change) -> Change:
    """A finding of new levels, with their names and counts, and how they are scored."""
    named = [
        f"{level[:60]!r} ({count:,} row{'s' if count > 1 else ''})"
        for level, count in tally.new_levels[j].most_common()
    ]
    figures = f"{change.figures}: {listed(named)}" if named else change.figures
    return change._replace(figures=f"{figures}. {_how_scored(tally, j)}")


def _hidden_by_bins(tally: Tally, at: int, shift: Shift) -> Change | None:
    """A number that is stuck at one value, or whose unit has changed."""
    magnitudes, trained = tally.magnitudes.get(shift.axis.column), tally.drift.profile.magnitudes
    if magnitudes is None or tally.model.profile is None:
        return None
    if magnitudes.low == magnitudes.high:
        return shift.constant(magnitudes.low)
    return None if trained is None else magnitudes.rescaled(trained[at], shift)


def input_changes(tally: Tally, at: int, shift: Shift) -> list[Change]:
    """What has happened to the input in row `at` of the profile."""
    j, schema, changes = shift.axis.column, tally.drift.schema, list(shift.changes())
    if schema.gaps is None and tally.model.profile is None:  # nothing is known but the levels
        is_short = len(schema.levels[str(j)]) <= _FEW_LEVELS
        changes = [change for change in changes if change.kind == "new_levels" and is_short]
    elif shift.axis.is_category and not any(c.kind == "new_levels" for c in changes):
        changes += filter(None, [_one_new_level(tally, shift)])
    if hidden := _hidden_by_bins(tally, at, shift):
        replaced = [change for change in changes if change.kind in ("shift", "out_of_range")]
        if any(change.severity == "major" for change in replaced):
            hidden = hidden._replace(severity="major")
        changes = [hidden, *(change for change in changes if change not in replaced)]
    worded = []
    for change in changes:
        if change.kind == "new_levels":
            change = _with_names(tally, j, change)
        elif change.kind == "shift":
            moved = f"PSI {shift.psi:.2f}; {percent(shift.rows_moved)} of rows moved"
            change = change._replace(figures=f"{change.figures} ({moved})")
        elif change.kind == "out_of_range" and j in tally.magnitudes:
            ends = tally.magnitudes[j].low, tally.magnitudes[j].high
            farthest = value_text(schema, j, ends[change.direction == "up"])
            change = change._replace(figures=f"{change.figures}, {change.direction} to {farthest}")
        worded.append(change)
    return worded


def input_checks(tally: Tally) -> tuple[list[str], list[str]]:
    """What is checked of the inputs, and what is not."""
    model, profile, schema = tally.model, tally.drift.profile, tally.drift.schema
    count = profile.inputs.size
    inputs = "The one input" if count == 1 else f"Each of {count:,} inputs"
    checked, unchecked = [], []
    span = "" if schema.low is None else ", the range"  # that of sparse rows is not stored
    if profile.joined is not None:
        checked.append(
            f"{inputs}: shifts between the model's own bins, missing values, new levels{span} and "
            f"the scale."
        )
    elif model.profile is not None:
        checked.append(f"{inputs}: shifts between tenths, missing values{span} and new levels.")
        unchecked.append(
            "The inputs' scales, and training's share of alerts: this model is from an earlier "
            "release. Its counts also ignore the model's own bins, groups and some weights. Fit it "
            "again to check all."
        )
    else:
        if schema.gaps is not None:
            checked.append(f"{inputs}: missing values, new levels and the range.")
        elif count:
            checked.append(f"Each category of up to {_FEW_LEVELS} levels: new levels.")
        lost = "Shifts" if schema.gaps is not None else "Missing values, ranges and shifts"
        unchecked.append(
            f"{lost} of the inputs, their scales, and shifts of the score: this model lacks the "
            f"counts of its training rows, as one from `partial_fit`, from moments or from an "
            f"early release does. Fit it again with `fit` to check all."
        )
    if count == MOST_INPUTS < model.inputs.size:
        unchecked.append(f"The other {model.inputs.size - count:,} inputs, one by one.")
    if dates := [model.input_names[j] for j in profile.inputs if schema.kind(j) == DATE]:
        unchecked.append(
            f"Shifts of {listed(dates)}: dates advance, so only those more than five years from "
            f"training's are a finding."
        )
    return checked if count else [], unchecked
