"""The leaderboard for people: one page of HTML, and its tables in LaTeX."""

from collections.abc import Iterator, Mapping
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.deploy.pages import rendered
from sparseauc.deploy.tables import to_latex
from sparseauc.experiments.equal_terms.pictures import track_pictures
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.runs import mean_scores
from sparseauc.experiments.reporting.significance import MARGIN

# A printed page holds no more columns at a size that can be read.
_STANDING = ["Mean rank", "AUC", "Lead", "Beside the best", "Runs"]
_DATASETS_ACROSS = 9


def _text(value: Any, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)


def _lead(row: Any) -> str:
    if pd.isna(row.lead_low):
        return _text(row.lead, "+z.4f")
    # An end keeps its sign even as -0.0000, since the sign decides who is ahead.
    return f"{row.lead:+z.4f} ({row.lead_low:+.4f} to {row.lead_high:+.4f})"


def _cells(table: Frame) -> Frame:
    """A track's standings as they are printed, without the columns that are empty."""
    rows = [
        {
            "Method": f"{place}. {row.method}" if row.role == "ranked" else row.method,
            "Mean rank": _text(row.mean_rank, ".1f"),
            "AUC": f"{row.auc:.4f}",
            "Lead": _lead(row),
            "Beside the best": row.versus_best if row.role == "ranked" else "reference",
            "Partial AUC": f"{row.partial_auc:.4f}",
            "Average precision": f"{row.average_precision:.4f}",
            "Weights": f"{row.weights:,.0f}",
            "Passes": _text(row.passes, ".0f") or ("uncounted" if row.role == "ranked" else ""),
            "CPU s here": _text(row.cpu_seconds, ".2f"),
            "CPU s recorded": _text(row.recorded_cpu_seconds, ".2f"),
            "Runs": row.source,
        }
        for place, row in enumerate(table.itertuples(), 1)
    ]
    cells = pd.DataFrame(rows)
    return cells.loc[:, (cells != "").any()]


def _by_dataset(runs: Frame, table: Frame) -> Frame:
    aucs = mean_scores(runs, "auc")[table["method"]].T.map("{:.3f}".format)
    return aucs.rename_axis(index="Method", columns=None).reset_index()


def _listed(methods: Any) -> str:
    return ", ".join(methods) or "none"


def _findings(table: Frame) -> list[str]:
    ranked = table[table["role"] == "ranked"].set_index("method")
    best = ranked.index[ranked["versus_best"] == "best"][0]
    lines = [f"The highest mean AUC is {ranked.loc[best, 'auc']:.4f}, of {best}."]
    if table["datasets"].max() < 2:
        return [*lines, "One dataset allows no interval and no test."]
    control = table["control"].iloc[0]
    return [
        *lines,
        f"Equivalent to it: {_listed(ranked.index[ranked['versus_best'] == 'equivalent'])}.",
        f"Ahead of {control}: {_listed(ranked.index[ranked['lead_low'] > 0])}.",
        f"Behind it: {_listed(ranked.index[ranked['lead_high'] < 0])}.",
    ]


def _origins(runs: Frame) -> list[str]:
    """Where the runs come from."""
    groups = runs.groupby(["recorded", "commit", "cpu"]).size()
    verbs = {True: "are recorded: they were computed", False: "were computed here,"}
    ends = {True: " They show no later edit to a method.", False: ""}
    return [
        f"{count:,} runs {verbs[recorded]} at commit {commit} on {cpu}.{ends[recorded]}"
        for (recorded, commit, cpu), count in groups.items()
    ]


def leaderboard_page(
    runs: Frame,
    standings: Frame,
    tracks: Mapping[str, Section],
    settings: Section,
    notes: list[str],
) -> str:
    """The page's HTML. `settings` are the config's `equal_terms`; `notes` are about the data."""
    sections = []
    for name, table in standings.groupby("track", sort=False):
        own = runs[runs["track"] == name]
        sections.append(
            {
                "name": name,
                "title": tracks[name]["title"],
                "datasets": own["dataset"].unique().tolist(),
                "findings": _findings(table),
                "rows": _cells(table).to_dict("records"),
                "pictures": track_pictures(table),
                "by_dataset": _by_dataset(own, table).to_dict("records"),
            }
        )
    return rendered(
        "leaderboard",
        sections=sections,
        settings=settings,
        margin=MARGIN,
        origins=_origins(runs),
        notes=notes,
    )


def _printed_tables(runs: Frame, table: Frame) -> Iterator[tuple[str, Frame, str]]:
    """A track's tables for print: each with the end of its label, its cells and its caption."""
    cells = _cells(table)
    yield (
        "",
        cells.filter(["Method", *_STANDING]),
        f"Datasets: $N = {table['datasets'].max()}$. The lead is in AUC over "
        f"{table['control'].iloc[0]}, with a paired 95% interval. Equivalent means within "
        rf"$\pm {MARGIN}$ of the best.",
    )
    yield (
        "-measures",
        cells.drop(columns=_STANDING, errors="ignore"),
        r"Further measures, and costs. Partial AUC is for $\mathrm{FPR} \le 0.1$.",
    )
    aucs = _by_dataset(runs, table)
    datasets = aucs.columns[1:]
    for number, part in enumerate(np.array_split(datasets, ceil(len(datasets) / _DATASETS_ACROSS))):
        caption = "Test AUC on each dataset" + (", continued." if number else ".")
        yield f"-datasets-{number + 1}", aucs[["Method", *part]], caption


def leaderboard_latex(runs: Frame, standings: Frame, tracks: Mapping[str, Section]) -> str:
    """For each track: its standings, its further measures, and its AUC on each dataset."""
    tables = []
    for name, table in standings.groupby("track", sort=False):
        for ending, cells, caption in _printed_tables(runs[runs["track"] == name], table):
            caption, label = f"{tracks[name]['title']}. {caption}", f"tab:equal-terms-{name}"
            tables.append(to_latex(cells, caption, label=label + ending, mathematics=True))
    return "\n".join(tables)
