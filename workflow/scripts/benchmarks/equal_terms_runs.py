"""Run some methods on a dataset, in each of its tracks of the benchmark on equal terms."""

import pandas as pd

from sparseauc.core.artifacts import read_metadata, read_tables, write_table
from sparseauc.experiments.datasets.prepared import read_prepared
from sparseauc.experiments.equal_terms.runs import dataset_runs
from sparseauc.experiments.jobs import Job, progress_reporter, run
from sparseauc.solvers.registry import register


def main(job: Job) -> None:
    for method, source in job.params.sources.items():
        if source:
            register(method, source)
    shipped = {row["digest"]: row for row in read_tables(job.input.shipped).to_pylist()}
    data, progress = read_prepared(job.input.data), progress_reporter(job.wildcards.dataset)
    records = pd.DataFrame(dataset_runs(data, job.params.tracks, shipped, progress))
    write_table(records, job.output[0], about=read_metadata(job.input.data)["about"])


run(main, globals())
