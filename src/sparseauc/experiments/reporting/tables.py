"""The tables of a paper, from an experiment's stored runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.protocol import Section, seeds_of, uses_fourier
from sparseauc.experiments.reporting.ranks import rank_methods
from sparseauc.experiments.reporting.runs import (
    UNAVAILABLE,
    deviation,
    load_runs,
    mean_scores,
    values_of,
)
from sparseauc.experiments.reporting.significance import leaders, paired_outcome, win_tie_loss
from sparseauc.experiments.reporting.specs import MEASURES

_MARKS = {1: " •", 0: "", -1: " ◦"}


@dataclass(frozen=True)
class PaperTable:
    """Cells as they are printed, the sentences that follow the caption, and the bold cells."""

    cells: Frame
    notes: list[str] = field(default_factory=list)
    bold: frozenset[tuple[int, str]] = frozenset()

    def write(self, paths: Iterable[str | Path], caption: str) -> None:
        """In CSV a `note` column stays. On a page, which it would swamp, it joins the caption."""
        notes = [caption, *self.notes]
        shown = self.cells.drop(columns="note", errors="ignore")
        if "note" in self.cells:
            noted = self.cells[["dataset", "note"]].dropna().drop_duplicates()
            notes += [f"{dataset}: {note}." for dataset, note in noted.to_numpy() if note]
        for path in paths:
            cells = self.cells if Path(path).suffix == ".csv" else shown
            write_formats(cells, [path], " ".join(notes), bold=self.bold, mathematics=True)


def decimals(metric: str, value: float) -> int:
    """The decimal places with which a measure of this size is printed."""
    places = MEASURES[metric].decimals
    if places is None:
        return max(0, 2 - int(np.floor(np.log10(abs(value))))) if value else 0
    return places


def datasets_table(path: str, spec: Section) -> PaperTable:
    """Each dataset's shape and class ratio."""
    columns = ["instances", "features", "positive_rate", "negatives_per_positive", "nonzero_pct"]
    rows = []
    for about in read_metadata(path)["datasets"]:
        cells = [UNAVAILABLE] * 5
        if about["available"]:
            n, positives = about["rows"], about["positives"]
            cells = [
                n,
                about["features"],
                f"{positives / n:.3f}",
                f"{n / positives - 1:.3f}",
                f"{100 * about['density']:.2f}",
            ]
        rows.append([about["dataset"], *cells, about["note"]])
    return PaperTable(pd.DataFrame(rows, columns=["dataset", *columns, "note"]))


def _score_cell(runs: Frame, dataset: str, method: str, metric: str, against: str | None) -> str:
    values = values_of(runs, dataset, method, metric)
    if values.empty:
        return UNAVAILABLE
    outcome = paired_outcome(values_of(runs, dataset, against, metric), values) if against else 0
    places = decimals(metric, values.mean())
    return f"{values.mean():.{places}f}±{deviation(values):.{places}f}{_MARKS[outcome]}"


def _runs_note(settings: Section, datasets: list[str]) -> str:
    folds, further = settings["split"]["folds"] or 1, defaultdict(list)
    for dataset in datasets:
        further[len(seeds_of(settings, dataset)) * folds].append(dataset)
    usual = len(settings["seeds"]) * folds
    parts = [f"{runs} on {', '.join(names)}" for runs, names in further.items() if runs != usual]
    if usual in further:
        parts.append(f"{usual} on the others" if parts else str(usual))
    return f"Runs per cell: {'; '.join(parts)}."


def protocol_notes(settings: Section, methods: list[str], datasets: list[Section]) -> list[str]:
    """What a reader must know before comparing the columns."""
    notes = [_runs_note(settings, [about["dataset"] for about in datasets])]
    nonlinear = [method for method in methods if uses_fourier(settings, method)]
    if 0 < len(nonlinear) < len(methods):
        named = " and ".join(filter(None, [", ".join(nonlinear[:-1]), nonlinear[-1]]))
        verb = "get" if len(nonlinear) > 1 else "gets"
        notes.append(f"Only {named} {verb} Fourier features; the others see the inputs alone.")
    if nonlinear and settings["fourier"]["max_D"]:
        notes.append(f"There are at most {settings['fourier']['max_D']:,} Fourier features.")
    cap = settings["tuning"]["max_rows"]
    if cap and any(about.get("rows", 0) > cap for about in datasets):
        notes.append(f"Tuning is capped at {cap:,} training rows; the final fit uses all.")
    return notes


def scores_table(path: str, spec: Section) -> PaperTable:
    """Mean ± standard deviation of any recorded measures, by dataset and method."""
    runs, datasets, settings = load_runs(path)
    methods, against = spec.get("methods", settings["methods"]), spec.get("against")
    metrics, bold = spec.get("metrics", ["auc"]), set()
    rows: list[dict[str, str]] = []
    for metric in metrics:
        for about in datasets:
            name = about["dataset"]
            values = {method: values_of(runs, name, method, metric) for method in methods}
            bold |= {(len(rows), method) for method in leaders(values, MEASURES[metric].sign)}
            cells = {method: _score_cell(runs, name, method, metric, against) for method in methods}
            rows.append({"dataset": name, "metric": metric} | cells | {"note": about["note"]})
    notes = protocol_notes(settings, methods, datasets)
    notes.append("Bold: the best mean, and those not significantly worse (paired t-test, 95%).")
    if against:
        counts = {m: win_tie_loss(runs, against, m, metrics[0]) for m in methods if m != against}
        form = (
            "{wins}/{ties}/{losses}" if MEASURES[metrics[0]].sign > 0 else "{losses}/{ties}/{wins}"
        )
        rows.append({"dataset": "win/tie/loss"} | {m: form.format(**c) for m, c in counts.items()})
        notes.append(f"•/◦: {against} is significantly higher/lower.")
    else:  # the header stays `dataset` and the methods; Table 1 carries the notes as a column
        notes += [f"{about['dataset']}: {about['note']}." for about in datasets if about["note"]]
    columns = ["dataset", *["metric"] * (len(metrics) > 1), *methods, *["note"] * bool(against)]
    return PaperTable(pd.DataFrame(rows, columns=columns), notes, frozenset(bold))


def ranks_table(path: str, spec: Section) -> PaperTable:
    """Mean ranks across the datasets, with each method's test against `against` or the best."""
    runs, datasets, settings = load_runs(path)
    methods, metrics = spec.get("methods", settings["methods"]), spec.get("metrics", ["auc"])
    rows: list[list[str]] = []
    bold, notes = set(), protocol_notes(settings, methods, datasets)
    for metric in metrics:
        scores = mean_scores(runs[runs["method"].isin(methods)], metric)
        if scores.shape[1] < 2:
            rows.append([metric, UNAVAILABLE, "", "", ""])
            continue
        ranking = rank_methods(scores, MEASURES[metric].sign > 0)
        best = next(iter(ranking.mean_ranks))
        reference = spec["against"] if spec.get("against") in scores else best
        for method, rank in ranking.mean_ranks.items():
            if ranking.pairwise_p.loc[best, method] >= 0.05:
                bold.add((len(rows), "mean_rank"))
            mean, p = scores[method].mean(), ranking.pairwise_p.loc[reference, method]
            cells = [f"{mean:.{decimals(metric, mean)}f}", f"{rank:.2f}", f"{p:.2g}"]
            rows.append([metric, method, *cells[: 2 if method == reference else 3]])
        notes.append(
            f"By {MEASURES[metric].label}, on {ranking.n_datasets} datasets: Friedman "
            f"p = {ranking.friedman_p:.2g}, and holm_p is against {reference}."
        )
    notes.append(
        "holm_p: Wilcoxon signed-rank test, with Holm's correction over all pairs. "
        "Bold: the best rank, and those not significantly worse (95%)."
    )
    columns = ["metric", "method", "mean", "mean_rank", "holm_p"]
    cells = pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)
    return PaperTable(cells[columns[len(metrics) == 1 :]], notes, frozenset(bold))


def markers_table(path: str, spec: Section) -> PaperTable:
    """The share of runs in which each method selects each known marker."""
    runs, datasets, settings = load_runs(path)
    about = next((about for about in datasets if about["dataset"] == spec["dataset"]), {})
    if not about.get("markers"):
        cells = pd.DataFrame({"marker": [UNAVAILABLE]})
        return PaperTable(cells, ["This needs the dataset and its markers file."])
    cells = pd.DataFrame({"marker": about["markers"], "column": about["support"]})
    for method in settings["methods"]:
        found = values_of(runs, spec["dataset"], method, "found")
        cells[method] = [
            f"{np.mean([column in chosen for chosen in found]):.2f}" for column in about["support"]
        ]
    return PaperTable(cells, ["Methods without k count a weight above 0.001 as selected."])


TABLE_KINDS: dict[str, Callable[[str, Section], PaperTable]] = {
    "datasets": datasets_table,
    "scores": scores_table,
    "ranks": ranks_table,
    "markers": markers_table,
}
