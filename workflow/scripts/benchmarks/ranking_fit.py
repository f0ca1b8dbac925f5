"""Fit and test some models on one table."""

from importlib import import_module

import pandas as pd
from measures import measure

from sparseauc.core.artifacts import write_table
from sparseauc.core.digests import file_digest
from sparseauc.core.errors import InputError
from sparseauc.data.reading import read_dataset
from sparseauc.experiments.jobs import Job, run

GROUP = "group"


def main(job: Job) -> None:
    path, entry = job.input[0], job.params.entry
    columns = {key: entry.get(key, []) for key in ("drop", "categories")}
    aside = [GROUP] if job.params.is_panel else []
    columns["drop"] = [name for name in columns["drop"] if name not in aside]
    data = read_dataset(path, entry.get("label"), entry["positive"], aside=aside, **columns)
    if data.y is None or data.X.shape != (entry["rows"], entry["features"]):
        raise InputError(
            f"{path}: {data.X.shape[0]:,} rows of {data.X.shape[1]} columns, but the catalogue "
            f"expects {entry['rows']:,} of {entry['features']}. Correct the file or its entry."
        )
    groups = pd.factorize(data.aside[GROUP], sort=True)[0] if job.params.is_panel else None
    for module in job.params.modules:
        import_module(module)  # off the clock
    records = [
        {"table": job.wildcards.dataset, "method": method} | record
        for method in job.params.methods
        for record in measure(method, data.X, data.y > 0, groups)
    ]
    write_table(pd.DataFrame(records), job.output[0], digest=file_digest(path))


run(main, globals())
