"""A card as tables for people: its rules, and the risk at each total."""

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame, sigmoid
from sparseauc.families.cards.features import Card
from sparseauc.families.cards.points import credit_scale
from sparseauc.families.cards.rule_text import rule_text
from sparseauc.model.measures import Z_95
from sparseauc.model.model import Model

BASE = "(base)"
SCALE = "everyone; {:.10g} points are {:.6g} good to 1 bad; {:.6g} more double those odds"
_LEAST_SCATTER = 0.1  # in log-odds
_SHOWN_TOTALS = 40


def card_of(model: Model) -> Card:
    """The features of a card's model."""
    assert isinstance(card := model.rankers[0].features, Card)
    return card


def rules_frame(model: Model) -> Frame:
    """A row for each rule, with its rows and their rate in training. Any base leads."""
    card, names, rows = card_of(model), model.schema.input_names(), []
    for rules, table in zip(card.by_input.values(), card.lookups, strict=True):
        counts = np.full((table.values.size, 2), np.nan) if table.stats is None else table.stats
        for rule in rules:
            total, positives = rule.mask(table.axes[0]) @ counts[:, :2]
            text = rule_text(rule, model.schema)
            rows.append(
                (names[rule.column], text, rule.points, total, positives / (total or np.nan))
            )
    if card.base is not None:
        pdo, odds = credit_scale(card, model.rankers[0].calibration)
        total, positives = counts[:, :2].sum(axis=0)
        rows.insert(
            0, (BASE, SCALE.format(card.anchor, odds, pdo), card.base, total, positives / total)
        )
    frame = pd.DataFrame(rows, columns=["input", "rule", "points", "rows", "rate"])
    return frame.astype({"rows": np.int64}) if np.all(frame["rows"] % 1 == 0) else frame


def risks_frame(model: Model) -> Frame:
    """A row for each total from the least to the greatest that the rules can give."""
    card, calibration = card_of(model), model.rankers[0].calibration
    least, most = (int(sum(end(table.values) for table in card.points())) for end in (min, max))
    totals = np.arange(least, most + 1)
    odds = calibration.slope * card.direction * (totals - (card.base or 0)) + calibration.intercept
    counts, errors = np.full((totals.size, 2), np.nan), np.nan
    if card.totals is not None:
        counts[:] = 0
        counts[np.rint(card.totals[:, 0]).astype(np.intp) - least] = card.totals[:, 1:]
        # The information that the rows hold on the calibration's intercept and slope.
        rows, found = counts.T / model.schema.weight_unit
        h = rows * sigmoid(odds) * sigmoid(-odds) + 1e-300
        squares = (totals - h @ totals / h.sum()) ** 2
        # The totals' true log-odds scatter about that line, and chosen rules blur its slope.
        scatter = np.sum((found - rows * sigmoid(odds)) ** 2 - h) / (h @ h + 1e-300)
        errors = 1 / h.sum() + 2 * squares / (h @ squares + 1e-300)
        errors = np.sqrt(errors + max(scatter, 0) + _LEAST_SCATTER**2)
    ends = {"low": sigmoid(odds - Z_95 * errors), "high": sigmoid(odds + Z_95 * errors)}
    seen = {"rows": counts[:, 0], "positives": counts[:, 1]}
    return pd.DataFrame({"points": totals, "risk": sigmoid(odds), **ends, **seen})


def percent(share: float) -> str:
    """With two significant digits, and never as 0% or 100% unless it is."""
    if np.isnan(share):
        return ""
    if 0 < share < 1e-5 or 0.995 <= share < 1:
        return "<0.001%" if share < 0.5 else ">99%"
    return f"{share:.{max(0, -int(np.floor(np.log10(share or 1))) - 1)}%}"


def note(model: Model) -> str:
    """How to use the card."""
    label = ", ".join(model.file_positive)
    what = f"{model.schema.label} = {label}" if model.schema.label else f"class {label}"
    if card_of(model).base is None:
        return f"Add the points of every rule that holds. More points mean a higher risk of {what}."
    pdo, odds = credit_scale(card := card_of(model), model.rankers[0].calibration)
    return (
        f"Add the base and each input's points. More points mean a lower risk of {what}: "
        f"{card.anchor:g} stand for odds of {odds:.3g} to 1 against it, "
        f"and {pdo:.3g} more double them."
    )


def _bin_text(name: str, rule: str) -> str:
    """A rule of the credit form, beside its input's name."""
    if name == BASE:
        return "everyone"
    if rule.startswith(f"{name} "):
        return rule.removeprefix(f"{name} ").removeprefix("is ")
    return rule.replace(f" {name} <", " x <", 1)


def shown_rules(model: Model) -> list[dict[str, str]]:
    """The rules as text. The credit form names each input once."""
    frame = rules_frame(model)
    rows: list[dict[str, str]] = []
    for rule, is_later in zip(frame.itertuples(), frame["input"].duplicated(), strict=True):
        row = {"Rule": rule.rule}
        if card_of(model).base is not None:
            row = {"Input": "" if is_later else rule.input, "Bin": _bin_text(rule.input, rule.rule)}
        row["Points"] = (
            f"{rule.points:+d}" if rule.points and rule.input != BASE else str(rule.points)
        )
        if not np.isnan(rule.rows):
            row |= {"Rows": f"{rule.rows:,.0f}", "Rate": percent(rule.rate)}
        is_unmet_gap = is_later and row.get("Bin") == "missing" and not rule.rows
        if is_unmet_gap and row["Points"] == rows[-1]["Points"]:
            rows[-1]["Bin"] += ", or missing"
        else:
            rows.append(row)
    return rows


def shown_risks(model: Model) -> list[dict[str, str]]:
    """The risks as text, over the totals of training, in even steps if those are many."""
    frame = risks_frame(model)
    if (seen := frame.loc[frame["rows"] > 0, "points"]).size:
        frame = frame[frame["points"].between(seen.min(), seen.max())]
    steps = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
    step = next(own for own in steps if len(frame) <= own * _SHOWN_TOTALS)
    return [
        {"Total": str(row.points), "Risk": percent(row.risk)}
        | (
            {}
            if np.isnan(row.low)
            else {"95% interval": f"{percent(row.low)} to {percent(row.high)}"}
        )
        for row in frame[frame["points"] % step == 0].itertuples()
    ]
