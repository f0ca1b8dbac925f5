"""Join the runs of every finished experiment."""

from typing import Any

from job import run

from sparseauc.artifacts import join_tables


def main(job: Any) -> None:
    join_tables(list(job.input), job.output[0])


run(main, globals())
