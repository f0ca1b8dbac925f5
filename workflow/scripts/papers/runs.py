"""Join the runs of every finished experiment."""

from sparseauc.core.artifacts import join_tables
from sparseauc.experiments.jobs import Job, run


def main(job: Job) -> None:
    join_tables(list(job.input), job.output[0])


run(main, globals())
