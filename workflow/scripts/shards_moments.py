"""One shard's class moments."""

from typing import Any

from job import run
from shards_files import read_plan, write_part

from sparseauc.estimators.model_files import read_model


def main(job: Any) -> None:
    features = read_model(job.input.features)["features"]
    moments = read_plan(job.input.plan).moments(job.input.shard, features, job.threads)
    write_part(job.output[0], moments=moments)


run(main, globals())
