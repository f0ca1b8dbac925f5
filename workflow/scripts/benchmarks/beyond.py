"""Tabulate and draw the adaptive model beside its rivals."""

from typing import Any

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.core.intervals import gap_interval
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.plots.style import log_axis, method_style, panels, save

COLUMNS = [
    "method",
    "seed",
    "fold",
    "auc",
    "size",
    "bytes",
    "fit_seconds",
    "score_seconds",
    "scores",
    "labels",
]
NOTE = (
    "Means over seeds. lead is the adaptive model's AUC minus the row's, with a paired 95% DeLong "
    "interval that treats the seeds as independent. Times are CPU time on one thread; fit_seconds "
    "includes the adaptive model's validation, but not the others' grids."
)


def lead(ours: Frame, theirs: Frame) -> dict[str, float]:
    pairs = ours.merge(theirs, on=["seed", "fold"], suffixes=("", "_rival"))
    bounds = np.array(
        [gap_interval(pair.labels, pair.scores, pair.scores_rival) for pair in pairs.itertuples()]
    )
    gap, margin = bounds.mean(), np.linalg.norm(np.diff(bounds) / 2) / len(bounds)
    return {"lead": gap, "lead_low": gap - margin, "lead_high": gap + margin}


def summary(runs: Frame, ours: Frame) -> dict[str, Any]:
    return {
        "auc": runs["auc"].mean(),
        "auc_std": runs["auc"].std(),
        "size": round(runs["size"].mean()),
        "bytes": round(runs["bytes"].mean()),
        "fit_seconds": round(runs["fit_seconds"].mean(), 2),
        "score_us_per_row": round(
            1e6 * (runs["score_seconds"] / runs["scores"].map(len)).mean(), 2
        ),
    } | (lead(ours, runs) if runs["method"].iloc[0] != "adaptive" else {})


def draw(runs: Frame, datasets: list[str]) -> Any:
    figure, axes = panels(1, max(1, len(datasets)), width=2.6, height=2.7)
    for axis, dataset in zip(axes.flat, datasets, strict=False):
        points = (
            runs[runs["dataset"] == dataset].groupby("method")[["size", "auc"]].agg(["mean", "sem"])
        )
        log_axis(axis)
        for family, part in points.groupby(points.index.str.partition(",").get_level_values(0)):
            part = part.sort_values(("size", "mean"))
            style = method_style(family) | ({} if len(part) > 1 else {"linestyle": ""})
            axis.errorbar(
                part["size", "mean"],
                part["auc", "mean"],
                part["auc", "sem"],
                label=family,
                markersize=7,
                **style,
            )
        axis.set(title=dataset, xlabel="features, or tree splits", ylabel="test AUC")
    return figure


def main(job: Job) -> None:
    frames = [
        read_table(path)
        .to_pandas()
        .reindex(columns=COLUMNS)
        .assign(dataset=read_metadata(path)["about"]["dataset"])
        for path in job.input.fits
    ]
    runs = pd.concat(frames) if frames else pd.DataFrame(columns=[*COLUMNS, "dataset"])
    # Table 2 has further seeds on some datasets.
    runs = runs[runs["seed"].isin(runs.loc[runs["method"] == "adaptive", "seed"])]
    datasets, rows = read_metadata(job.input.datasets)["datasets"], []
    for about in datasets:
        own, name = runs[runs["dataset"] == about["dataset"]], {"dataset": about["dataset"]}
        ours = own[own["method"] == "adaptive"]
        found = [
            name | {"method": m} | summary(part, ours)
            for m, part in own.groupby("method", sort=False)
        ]
        rows += found or [name | {"method": "unavailable"}]
    write_formats(
        pd.DataFrame(rows).round(4).convert_dtypes(), [*job.output.tables, job.output.page], NOTE
    )
    save(
        draw(runs, [about["dataset"] for about in datasets if about["available"]]),
        [job.output.png, job.output.pdf],
    )
    write_table(runs.drop(columns=["scores", "labels"]), job.output.data)


run(main, globals())
