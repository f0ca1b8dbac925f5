"""Merge the shards' moments and solve for the model."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, console, run
from sparseauc.model.files import read_model
from sparseauc.sharding.parts import cost, estimator, read_plan
from sparseauc.sharding.plan import gathered_model


def cost_table(costs: list[dict[str, Any]]) -> Any:
    stages = pd.DataFrame(costs).groupby("stage", sort=False)
    table = stages.sum().assign(peak_mb=stages["peak_mb"].max()).round(1)
    return table.join(stages.size().rename("jobs")).reset_index()


def main(job: Job) -> None:
    costs = []

    def read(stage: str, paths: list[str]) -> Iterator[dict[str, Any]]:
        for part in map(read_model, paths):
            costs.append({"stage": stage, **part["cost"]})
            yield part

    earlier = {"survey": job.input.surveys, "plan": [job.input.plan], "sample": job.input.samples}
    for stage, paths in earlier.items():
        costs += [{"stage": stage, **read_model(path)["cost"]} for path in paths]
    features = next(read("features", [job.input.features]))["features"]
    moments = (part["moments"] for part in read("moments", job.input.moments))
    model = gathered_model(
        estimator(job.params.settings), read_plan(job.input.plan), features, moments
    )
    model.save(job.output.model)
    chosen = {"feature": model.selected_features_, "weight": model.selected_weights_}
    write_formats(pd.DataFrame(chosen | {"loss": model.path_["loss"]}), [job.output.features])
    write_formats(cost_table([*costs, {"stage": "gather", **cost()}]), [job.output.jobs])
    console.info("A model of %d features is in %s", model.k_, job.output.model)


run(main, globals())
