"""Judge each claim of one paper from the results."""

import pandas as pd

from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.reporting.claims import RULE, judge_files


def main(job: Job) -> None:
    rows = [
        judge_files(job.wildcards.paper, spec, paths, job.input.published, job.config)
        for spec, paths in job.params.claims
    ]
    write_formats(pd.DataFrame(rows), job.output, f"{RULE} {job.params.caveat}".strip())


run(main, globals())
