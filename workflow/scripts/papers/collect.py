"""Gather an experiment's fits into one table, a row per run."""

from typing import Any

import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata, write_table
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.runs import read_fits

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


def listing(facts: dict[str, Any]) -> Frame:
    return pd.DataFrame({"item": list(facts), "value": list(map(str, facts.values()))})


def provenance(fits: list[dict[str, Any]]) -> dict[str, list[str]]:
    """Fits may have run on several machines or commits. Each is listed."""
    seen: dict[str, set[str]] = {}
    for metadata in fits:
        for name, value in (metadata["origin"] | metadata["versions"]).items():
            seen.setdefault(name, set()).add(value)
    return {name: sorted(values) for name, values in seen.items()}


def protocol(settings: Section, datasets: list[dict[str, Any]]) -> Frame:
    facts = {key: value for key, value in settings.items() if key != "grids"}
    facts |= {f"grid of {method}": settings["grids"].get(method) for method in settings["methods"]}
    for about in datasets:
        facts |= {f"SHA-256 of {name}": digest for name, digest in about.get("copy", {}).items()}
    return listing(facts)


def main(job: Job) -> None:
    datasets = read_metadata(job.input.datasets)["datasets"]
    runs, origin = (
        pd.DataFrame(columns=LEADING),
        provenance(list(map(read_metadata, job.input.fits))),
    )
    if job.input.fits:
        runs = pd.concat(map(read_fits, job.input.fits)).assign(experiment=job.wildcards.experiment)
        runs = runs[LEADING + [name for name in runs if name not in LEADING]]
    write_table(
        runs, job.output[0], datasets=datasets, settings=job.params.settings, provenance=origin
    )
    facts = {name: ", ".join(values) for name, values in origin.items()}
    facts["CPU seconds in final fits"] = f"{runs['fit_seconds'].sum():.1f}"
    write_formats(listing(facts), [job.output.provenance])
    write_formats(protocol(job.params.settings, datasets), [job.output.settings])


run(main, globals())
