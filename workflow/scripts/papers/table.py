"""Write one table of a paper in every format."""

from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.reporting.tables import TABLE_KINDS


def main(job: Job) -> None:
    spec = job.params.spec
    TABLE_KINDS[spec["kind"]](job.input[0], spec).write(job.output, spec["caption"])


run(main, globals())
