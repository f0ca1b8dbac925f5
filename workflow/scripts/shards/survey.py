"""Count one shard's labels and categories, and take the statistics for scaling."""

from sparseauc.experiments.jobs import Job, run
from sparseauc.sharding.parts import write_part
from sparseauc.sharding.survey import shared_layout, survey_shard


def main(job: Job) -> None:
    params = job.params
    layout = shared_layout(job.input.first, params.label, params.drop, params.categories)
    survey = survey_shard(job.input.shard, layout)
    write_part(job.output[0], survey=vars(survey), layout=vars(layout), shard=str(job.input.shard))


run(main, globals())
