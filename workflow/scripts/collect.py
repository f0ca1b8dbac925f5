"""Gather an experiment's fits into one table, a row per run."""

import json
from typing import Any

import pandas as pd
from job import run

from sparseauc.artifacts import read_metadata, read_table, write_table

LEADING = [
    "experiment",
    "dataset",
    "method",
    "seed",
    "fold",
    "auc",
    "nonzeros",
    "fit_seconds",
    "params",
]


def read_fits(path: str) -> Any:
    about = read_metadata(path)["about"]
    frame = read_table(path).drop_columns("scores").to_pandas()
    chosen = pd.DataFrame(map(json.loads, frame["params"])).add_prefix("param_")
    for column in chosen.select_dtypes("number"):
        chosen[column] = chosen[column].astype(float)
    return frame.join(chosen).assign(
        dataset=about["dataset"],
        copy=", ".join(about["copy"]),
        positive_share=about["positives"] / about["rows"],
        true_support=len(about.get("support", [])),
    )


def main(job: Any) -> None:
    datasets = read_metadata(job.input.datasets)["datasets"]
    metadata = {"datasets": datasets, "settings": job.params.settings}
    if not job.input.fits:
        write_table({name: [] for name in LEADING}, job.output[0], **metadata)
        return
    runs = pd.concat(map(read_fits, job.input.fits)).assign(experiment=job.wildcards.experiment)
    runs = runs[LEADING + [name for name in runs if name not in LEADING]]
    write_table(
        runs, job.output[0], **metadata, fit_versions=read_metadata(job.input.fits[0])["versions"]
    )


run(main, globals())
