"""One shard's class moments."""

from sparseauc.experiments.jobs import Job, run
from sparseauc.model.files import read_model
from sparseauc.sharding.parts import read_plan, write_part


def main(job: Job) -> None:
    features = read_model(job.input.features)["features"]
    moments = read_plan(job.input.plan).moments(job.input.shard, features, job.threads)
    write_part(job.output[0], moments=moments)


run(main, globals())
