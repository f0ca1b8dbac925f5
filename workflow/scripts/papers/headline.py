"""Copy the main tables to the top of the results folder."""

from pathlib import Path

from sparseauc.core.artifacts import write_text
from sparseauc.experiments.jobs import Job, run


def main(job: Job) -> None:
    for source, target in zip(job.input, job.output, strict=True):
        write_text(Path(source).read_text(encoding="utf-8"), target)


run(main, globals())
