"""Join the verdicts of all papers."""

import pandas as pd

from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run


def main(job: Job) -> None:
    write_formats(pd.concat(map(pd.read_csv, job.input)), job.output)


run(main, globals())
