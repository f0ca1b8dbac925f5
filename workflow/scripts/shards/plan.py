"""Merge the surveys into the positive class, the categories and the scaling of all shards."""

from sparseauc.data.layout import Layout
from sparseauc.experiments.jobs import Job, console, run
from sparseauc.model.files import read_model
from sparseauc.sharding.parts import write_part
from sparseauc.sharding.plan import Plan
from sparseauc.sharding.survey import Survey


def main(job: Job) -> None:
    layout = Layout(**read_model(job.input[0])["layout"])
    survey = Survey.empty(layout)
    for part in map(read_model, job.input):
        survey = survey.merged(Survey(**part["survey"]), part["shard"])
    plan = Plan.of(survey, layout, job.params.positive, job.params.source)
    console.info(
        f"{len(job.input):,} shards: {survey.rows:,} rows, {len(layout.columns):,} columns; "
        f"{plan.counts[1]:,} are positive ({layout.label}: {', '.join(plan.layout.positive)})."
    )
    stats = survey.stats(layout, plan.encoding)
    write_part(job.output[0], **vars(plan) | {"layout": vars(plan.layout), "stats": stats})


run(main, globals())
