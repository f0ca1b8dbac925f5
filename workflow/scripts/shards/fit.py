"""Measure one model on held-out rows of many files, and fit it to all of them."""

import pandas as pd

from sparseauc import Scorecard, SparseAUCClassifier
from sparseauc.cli.cluster import client
from sparseauc.deploy.tables import write_formats
from sparseauc.evaluation.cohort import Plan
from sparseauc.evaluation.files import Files, cohort_of
from sparseauc.evaluation.result import evaluated
from sparseauc.experiments.jobs import Job, console, run, shown_warnings
from sparseauc.model.roles import Roles


def main(job: Job) -> None:
    own, source = job.params.settings, job.params.source
    options = {key: own[key] for key in ("k", "ridge", "bandwidth")} | {"random_state": own["seed"]}
    options |= {"n_components": own["D"]} if own["kernel"] == "rbf" else {}
    model = SparseAUCClassifier(kernel=own["kernel"], **options)
    if own["kernel"] == "card":
        model = Scorecard(own["k"] or 10, random_state=own["seed"])
    files = Files(source, job.params.reading, Roles(**job.params.roles))
    plan = Plan(seed=own["seed"], kept=job.params.reading["categories"])
    with client(own["scheduler"]), shown_warnings():
        cohort = cohort_of(files, plan, own["sample_rows"], own["scheduler"] is not None)
        result = evaluated(model, cohort, all_rows=True)
    console.info("%s", result)
    model = result.model
    model.save(job.output.model)
    chosen = {"feature": model.selected_features_, "weight": model.selected_weights_}
    path = getattr(model, "path_", None)
    losses = {"loss": path["loss"]} if isinstance(path, dict) else {}
    table = model.card_ if own["kernel"] == "card" else pd.DataFrame(chosen | losses)
    write_formats(table, [job.output.features])
    console.info("A model of %d features is in %s", model.k_, job.output.model)


run(main, globals())
