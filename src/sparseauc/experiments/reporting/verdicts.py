"""From a claim's cases to its verdict."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sparseauc.experiments.reporting.cases import Case
from sparseauc.experiments.reporting.ranks import holm
from sparseauc.experiments.reporting.significance import LEVEL, MARGIN

OUTCOMES = ("for", "against", "equivalent", "open")
RULE = (
    f"Each case is a tie (within {MARGIN} AUC) or else, at 95%, for the claim, against it, or "
    "open. A claim about every dataset holds if all cases are for it, and falls with one against "
    "it. It is equivalent if most are ties, and partly holds if most are for it or ties."
)
_SHOWN = 4  # with more cases than this, the evidence gives those that decide


def decide(cases: Sequence[Case], scope: str = "every") -> tuple[str, list[str]]:
    """The verdict, and each case's outcome. `scope` is "most" if a majority of cases suffices.

    Wherever any one of several cases could sway the verdict, its test has Holm's correction.
    """
    p_for, p_against, ties = zip(*(case.tests for case in cases), strict=True)
    surely_for, against = holm(p_for) < LEVEL, holm(p_against) < LEVEL
    passes = surely_for if scope == "most" else [p < LEVEL for p in p_for]
    outcomes = [
        "equivalent" if is_tie else "against" if fails else "for" if passed else "open"
        for is_tie, fails, passed in zip(ties, against, passes, strict=True)
    ]
    count, half = Counter(outcomes), len(cases) / 2
    won, lost, tied = count["for"], count["against"], count["equivalent"]
    if scope != "most" and lost:
        return "does not hold", outcomes
    if won == len(cases) or (scope == "most" and won > half):
        return "holds", outcomes
    if tied > half and (scope == "most" or not surely_for.any()):
        return "equivalent", outcomes
    if lost > won and lost + tied >= half:
        return "does not hold", outcomes
    if won > half or (surely_for.any() and won + tied > half):
        return "partly", outcomes
    return "inconclusive", outcomes


def case_row(case: Case, outcome: str, cases: int) -> dict[str, Any]:
    """A case as a row of cases.csv. `cases` is their number in its claim."""
    numbers = case.lead.mean, *case.lead.interval(), case.bar - (case.shortfall or 0)
    rounded = (float(f"{number:.4g}") + 0.0 for number in numbers)  # and no negative zero
    return {
        "case": case.name,
        "outcome": outcome,
        **dict(zip(("estimate", "low", "high", "bar"), rounded, strict=True)),
        "runs": case.lead.runs,
        "runs_to_settle": (case.runs_to_settle(cases) or "") if outcome == "open" else "",
        "figures": case.figures,
        "datasets": "; ".join(case.datasets),
    }


def evidence(rows: Sequence[dict[str, Any]]) -> str:
    """The figures of a few cases; of many, those against the claim, or else the two extremes."""
    if len(rows) > _SHOWN:
        against = [row for row in rows if row["outcome"] == "against"]
        worst, *_, best = sorted(rows, key=lambda row: row["estimate"])
        rows = against or [worst, best]
    parts = (f"{row['case']} ({row['outcome']}): {row['figures']}" for row in rows)
    return "; ".join(parts) + "."
