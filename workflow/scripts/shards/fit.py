"""Fit one model to all the rows of many files."""

import numpy as np
import pandas as pd

from sparseauc import Scorecard, SparseAUCClassifier
from sparseauc.cli.cluster import client
from sparseauc.data.cohort import Roles
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, console, run, shown_warnings
from sparseauc.sharding.files import cohort_of


def main(job: Job) -> None:
    own, source = job.params.settings, job.params.source
    options = {key: own[key] for key in ("k", "ridge", "bandwidth")} | {"random_state": own["seed"]}
    options |= {"n_components": own["D"]} if own["kernel"] == "rbf" else {}
    model = SparseAUCClassifier(kernel=own["kernel"], **options)
    if own["kernel"] == "card":
        model = Scorecard(own["k"] or 10, random_state=own["seed"])
    roles = Roles(seed=own["seed"], kept=job.params.reading["categories"])
    with client(own["scheduler"]), shown_warnings():
        on_dask = own["scheduler"] is not None
        cohort = cohort_of(source, job.params.reading, roles, own["sample_rows"], on_dask)
        console.info(cohort.contents(source))
        cohort.fit(model, np.arange(cohort.positive.size)).save(job.output.model)
    chosen = {"feature": model.selected_features_, "weight": model.selected_weights_}
    losses = {"loss": model.path_["loss"]} if hasattr(model, "path_") else {}
    table = model.card_ if own["kernel"] == "card" else pd.DataFrame(chosen | losses)
    write_formats(table, [job.output.features])
    console.info("A model of %d features is in %s", model.k_, job.output.model)


run(main, globals())
