"""Tune and fit one method, then score the test rows."""

import time
from typing import Any

from sparseauc.core.artifacts import write_table
from sparseauc.core.errors import InputError
from sparseauc.data.cohort import Cohort
from sparseauc.experiments.comparison.cohort import read_cohort
from sparseauc.experiments.comparison.contenders import Tuned, tune_greedy, tune_solver
from sparseauc.experiments.halving import Rung
from sparseauc.experiments.jobs import Job, console, progress_reporter, run


def tuned_model(cohort: Cohort, search: dict[str, Any], limits: dict[str, Any]) -> Tuned:
    if search["kernel"]:
        return tune_greedy(cohort, search["kernel"], limits)
    method, rungs = search["method"], [Rung(**rung) for rung in search["rungs"]]
    return tune_solver(cohort, method, search["grid"], limits, rungs, progress_reporter(method))


def main(job: Job) -> None:
    cohort, method = read_cohort(job.input.data, job.input.splits), job.params.search["method"]
    started = time.process_time()
    try:
        tuned = tuned_model(cohort, job.params.search, job.params.limits)
    except InputError as error:  # too large for this method, or divergent: the others go on
        console.warning("Warning: %s is left out: %s", method, error)
        for path in job.output:
            write_table({"score": []}, path, method=method, failure=str(error))
        return
    seconds, model = time.process_time() - started, tuned.model
    X, positive = cohort.rows(cohort.test)
    scores = model.decision_function(X)
    model.with_labels(cohort.layout).save(job.output.model)
    write_table(
        {"positive": positive, "score": scores},
        job.output.scores,
        method=method,
        validation_auc=tuned.validation_auc,
        k=model.k_,
        settings=tuned.settings,
        curve=tuned.curve,
        remark=tuned.remark,
        seconds=seconds,
    )


run(main, globals())
