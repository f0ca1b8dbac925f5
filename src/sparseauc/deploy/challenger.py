"""A comparison with another model, in words and tables."""

from typing import NamedTuple

from sparseauc.model.comparison import Comparison, Swapped
from sparseauc.model.measures import Estimate, Ranked


class Section(NamedTuple):
    """What the macro `challenger` of the pages shows."""

    name: str
    lines: list[str]
    measures: list[dict[str, str]]
    swaps: list[dict[str, str]]


def _recall(comparison: Comparison, alone: Swapped) -> float:
    """The recall at the budget, of the ranking that alerts on the rows `alone` and the shared."""
    return (comparison.both.positives + alone.positives) / comparison.own.sums[1].sum()


def _difference_text(difference: Estimate, words: str = "") -> str:
    """With a further digit if an end of the interval would otherwise read as zero."""
    is_close = 0 < min(abs(difference.low), abs(difference.high)) < 0.0005
    return difference.text("+.4f" if is_close else "+.3f", words)


def comparison_lines(comparison: Comparison, name: str) -> list[str]:
    """Sentences on how this model differs from the one called `name`."""
    lines, difference = [], comparison.difference
    ours, theirs = comparison.swapped_in, comparison.swapped_out
    if comparison.is_reversed:
        lines.append(f"{name} falls as the risk rises, so its lowest scores count as its alerts.")
    if comparison.unscored:
        lines.append(f"{name} has no score for {comparison.unscored:,} rows, which are left out.")
    swap = (
        f"With alerts on {comparison.budget:.1%} of the rows, {ours.rows:,.0f} swap in and "
        f"{theirs.rows:,.0f} swap out against {name}"
    )
    if difference is None:
        return [*lines, f"{swap}. Which model is right needs labels of both classes."]
    verdict = "These rows do not show that either ranks better."
    if difference.low > 0:
        verdict = "This model ranks better."
    elif difference.high < 0:
        verdict = f"{name} ranks better."
    return [
        *lines,
        f"AUC is {comparison.own.auc().value:.3f} against {comparison.other.auc().value:.3f} for "
        f"{name}, a difference of {_difference_text(difference, '95% interval ')}. {verdict}",
        f"{swap}, with {ours.positives:,.0f} and {theirs.positives:,.0f} positives. Recall is "
        f"{_recall(comparison, ours):.1%} against {_recall(comparison, theirs):.1%}.",
    ]


def comparison_finding(comparison: Comparison, name: str) -> str | None:
    """A sentence if the other model ranks significantly better."""
    if (difference := comparison.difference) is None or not difference.high < 0:
        return None
    return (
        f"{name} ranks these rows better: the difference in AUC is {_difference_text(difference)}."
    )


def comparison_section(comparison: Comparison, name: str) -> Section:
    """The sentences, both models' measures, and the rows that swap."""

    def measures(model: str, rows: Ranked, alone: Swapped) -> dict[str, str]:
        return {
            "Model": model,
            "AUC": rows.auc().text(),
            "Average precision": f"{rows.average_precision():.3f}",
            f"Recall in the top {comparison.budget:.1%}": f"{_recall(comparison, alone):.1%}",
        }

    def swap(who: str, rows: Swapped) -> dict[str, str]:
        row = {"Alerted by": who, "Rows": f"{rows.rows:,.0f}"}
        if comparison.difference is not None:
            row["Positives"] = f"{rows.positives:,.0f}"
            row["Rate"] = f"{rows.positives / rows.rows:.1%}" if rows.rows else ""
        return row

    measured = []
    if comparison.difference is not None:
        measured.append(measures("This model", comparison.own, comparison.swapped_in))
        measured.append(measures(name, comparison.other, comparison.swapped_out))
    swaps = [
        swap("Both", comparison.both),
        swap("This model alone (swap in)", comparison.swapped_in),
        swap(f"{name} alone (swap out)", comparison.swapped_out),
    ]
    return Section(name, comparison_lines(comparison, name), measured, swaps)
