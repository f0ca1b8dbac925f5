"""Tune and fit one method, and measure it on the held-out rows."""

import time
from typing import Any

from numpy.typing import NDArray

from sparseauc.core.artifacts import write_table
from sparseauc.core.errors import InputError
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.evaluation.measuring import measured, with_roles
from sparseauc.experiments.comparison.cohort import Tuning, read_cohort
from sparseauc.experiments.comparison.contenders import Tuned, tune_greedy, tune_solver
from sparseauc.experiments.halving import Rung
from sparseauc.experiments.jobs import Job, console, progress_reporter, run


def tuned_model(tuning: Tuning, search: dict[str, Any], limits: dict[str, Any]) -> Tuned:
    if search["kernel"]:
        return tune_greedy(tuning, search["kernel"], limits)
    method, rungs = search["method"], [Rung(**rung) for rung in search["rungs"]]
    return tune_solver(tuning, method, search["grid"], limits, rungs, progress_reporter(method))


def main(job: Job) -> None:
    cohort, method = read_cohort(job.input.data, job.input.splits), job.params.search["method"]
    fits: list[tuple[Tuned, float]] = []  # the first is that of the model; others are of folds

    def fit(train: NDArray) -> BaseSparseAUC:
        started = time.process_time()
        tuning = Tuning.of(cohort.rows, train, **job.params.tuning, seed=cohort.plan.seed)
        tuned = tuned_model(tuning, job.params.search, job.params.limits)
        fits.append((tuned, time.process_time() - started))
        return with_roles(tuned.model, cohort.rows)

    try:
        model, held_out = measured(fit, cohort)
    except InputError as error:  # too large for this method, or divergent: the others go on
        console.warning("Warning: %s is left out: %s", method, error)
        for path in job.output:
            write_table({"score": []}, path, method=method, failure=str(error))
        return
    tuned, seconds = fits[0]
    model.save(job.output.model)
    write_table(
        {"positive": held_out.rows.positive, "score": held_out.risks, "alert": held_out.alerts},
        job.output.scores,
        method=method,
        mean_auc=held_out.mean_auc,
        validation_auc=tuned.validation_auc,
        k=model.k_,
        settings=tuned.settings,
        curve=tuned.curve,
        remark=tuned.remark,
        seconds=seconds,
    )


run(main, globals())
