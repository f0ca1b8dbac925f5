"""`sparseauc fit`: from a file to a model that has been measured on held-out rows."""

import sys
from argparse import Namespace

import numpy as np
from scipy import sparse

from sparseauc.cli.arguments import SPELLING
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.core.intervals import auc_text
from sparseauc.estimators import SparseAUCClassifierCV
from sparseauc.estimators.deployment import cost_threshold
from sparseauc.experiments.comparison.cohort import Cohort, make_cohort
from sparseauc.families.registry import KERNELS

_WIDE = 1000  # columns of sparse rows, such as words, among which tables gain nothing on lines
_LISTED = 30


def _estimator(options: Namespace) -> SparseAUCClassifierCV:
    if options.kernel not in (None, *KERNELS):
        raise InputError(unknown_name("kernel", options.kernel, KERNELS))
    if both := set(options.increasing) & set(options.decreasing):
        raise InputError(f"column {both.pop()!r} is under both --increasing and --decreasing.")
    signs = dict.fromkeys(options.increasing, 1) | dict.fromkeys(options.decreasing, -1)
    return SparseAUCClassifierCV(
        options.k,
        kernel=options.kernel or "additive",
        one_standard_error=options.one_standard_error,
        threshold=cost_threshold(*options.costs) if options.costs else options.threshold,
        random_state=options.seed,
        n_jobs=options.jobs,
        max_inputs=options.max_inputs,
        required=options.required or None,
        input_costs=dict(options.input_costs) if options.input_costs else None,
        monotonic_cst=signs or None,
    )


def _fit(
    model: SparseAUCClassifierCV, cohort: Cohort, rows: np.ndarray, options: Namespace
) -> None:
    """Fit on `rows`, which include those of the cohort's folds."""
    places = np.searchsorted(rows, cohort.tuning)
    model.set_params(cv=[(places[train], places[valid]) for train, valid in cohort.folds])
    X, positive = cohort.rows(rows)
    model.set_params(verbose=not options.quiet and sys.stderr.isatty())
    model.fit(X, positive.astype(np.int8)).set_params(verbose=0)
    if options.budget:
        model.set_threshold(X, budget=options.budget)


def _measures(model: SparseAUCClassifierCV, cohort: Cohort) -> list[str]:
    X, positive = cohort.rows(cohort.test)
    scores = model.decision_function(X)
    alerts = scores > 0
    precision = f"{positive[alerts].mean():.1%}" if alerts.any() else "undefined"
    return [
        f"Held-out AUC: {auc_text(positive, scores, cohort.test_groups)}",
        f"Alerts above a probability of {model.threshold_:.3g}: {alerts.mean():.1%} of held-out "
        f"rows, with precision {precision} and recall {alerts[positive].mean():.1%}",
    ]


def _inputs(model: SparseAUCClassifierCV, cohort: Cohort) -> list[str]:
    shares, names, read = model.feature_importances_, model.inputs_, model.model_.inputs
    if indices := cohort.layout.indices:
        names = [f"index {indices[0] + j}" for j in read]
    order = np.argsort(-shares[read], kind="stable")
    lines = [f"{shares[read[at]]:8.1%}  {names[at]}" for at in order[:_LISTED]]
    more = [f"{'':10}and {order.size - _LISTED:,} more"] * (order.size > _LISTED)
    title = f"The {model.kernel} model reads {read.size:,} of {shares.size:,} columns"
    return [f"{title}, by importance:", *lines, *more]


def main(options: Namespace) -> None:
    """Fit, measure, save and tell."""

    def tell(step: str) -> None:
        if not options.quiet:
            print(step, file=sys.stderr, flush=True)

    model = _estimator(options)
    reading = {key: getattr(options, key) for key in ("label", "positive", "categories", *SPELLING)}
    reading["drop"] = options.drop + [options.id] * (options.id is not None)
    split = {key: getattr(options, key) for key in ("time", "group", "seed", "test_share", "folds")}
    split |= {"id": None, "max_rows": None}
    tell(f"Reading {options.data}")
    cohort = make_cohort(options.data, reading, split)
    print(summary := cohort.summary(options.data, split), flush=True)
    if options.kernel is None and sparse.issparse(cohort.X) and cohort.X.shape[1] > _WIDE:
        model.set_params(kernel="linear")
    tell(f"Fitting the {model.kernel} model")
    _fit(model, cohort, cohort.train, options)
    lines = _measures(model, cohort)
    if options.report:
        tell(f"Drawing {options.report}")
        notes = [summary, "This page describes the test rows."]
        notes += ["The saved model was then fitted again on all the rows."] * options.all_rows
        X, positive = cohort.rows(cohort.test)
        model.report(X, positive, options.report, groups=cohort.test_groups, notes=notes)
    if options.all_rows:
        tell("Fitting again on all the rows")
        _fit(model, cohort, np.arange(cohort.positive.size), options)
        lines.append("Those figures are from before the last fit, which used all the rows.")
    model.set_params(n_jobs=None).save(options.output)
    print(*lines, *_inputs(model, cohort), f"Saved {options.output}", sep="\n")
