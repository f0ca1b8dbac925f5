"""List an experiment's datasets."""

import pyarrow as pa

from sparseauc.core.artifacts import read_metadata, write_table
from sparseauc.core.errors import InputError
from sparseauc.experiments.datasets.catalogue import published_as
from sparseauc.experiments.jobs import Job, console, run

FALLBACK = "a stand-by from scikit-learn, because none of the paper's datasets could be had"


def main(job: Job) -> None:
    found = {
        about["dataset"]: about for about in (read_metadata(path)["about"] for path in job.input)
    }
    rows = []
    for dataset, reason in job.params.status.items():
        if reason and job.params.strict:
            raise InputError(reason)
        about = found.get(dataset, {"note": ""})
        if dataset in job.params.fallback:
            about["note"] = FALLBACK
            console.warning(f"Warning: {dataset} is {FALLBACK}.")
        name, setting = published_as(dataset, job.params.entries[dataset])
        names = {"dataset": dataset, "published_as": name, "setting": setting}
        rows.append(names | {"available": not reason} | about)
    write_table(pa.table({"dataset": list(job.params.status)}), job.output[0], datasets=rows)


run(main, globals())
