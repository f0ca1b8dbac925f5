"""Draw one shard's part of the sample on which adaptive features are learned."""

from sparseauc.experiments.jobs import Job, run
from sparseauc.sharding.parts import read_plan, write_part


def main(job: Job) -> None:
    X, y = read_plan(job.input.plan).sample(job.input.shard, job.params.size, job.params.seed)
    write_part(job.output[0], X=X, y=y)


run(main, globals())
