"""`sparseauc fit`: from a file to a model that has been measured on held-out rows."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sparseauc.cli.cluster import client
from sparseauc.cli.fit_estimator import estimator_of, special_values
from sparseauc.cli.options.common import SPELLING
from sparseauc.cli.options.fit import CARD_FORMS
from sparseauc.core.artifacts import write_text
from sparseauc.core.errors import InputError
from sparseauc.data.columns import match_name
from sparseauc.data.layout import Layout
from sparseauc.deploy.report import Report
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.estimators.parameters import defaults
from sparseauc.estimators.scorecard import Scorecard
from sparseauc.evaluation.cohort import Cohort, Plan
from sparseauc.evaluation.evaluate import given_card, needed_columns, refuse_as_inputs
from sparseauc.evaluation.files import Files, cohort_of
from sparseauc.evaluation.result import Evaluation, evaluated, noted_warnings
from sparseauc.model.roles import Roles

_LISTED = 30
_SMALL_CLASS, _SMALL_ROWS = 500, 5000


def _input_lines(model: BaseSparseAUC, layout: Layout, chosen: pd.Series | None) -> list[str]:
    shares, names, read = model.feature_importances_, model.inputs_, model.model_.inputs
    if indices := layout.indices:
        names = [f"index {indices[0] + j}" for j in read]
    order = np.argsort(-shares[read], kind="stable")
    if chosen is not None:
        names = [
            f"{name} (chosen in {chosen.get(input_name, 0):.0%} of refits)"
            for name, input_name in zip(names, model.inputs_, strict=True)
        ]
    kind = "card" if isinstance(model, Scorecard) else f"{model.kernel_} model"
    lines = [f"The {kind} reads {read.size:,} of {shares.size:,} columns, by importance:"]
    lines += [f"{shares[read[at]]:8.1%}  {names[at]}" for at in order[:_LISTED]]
    if order.size > _LISTED:
        lines.append(f"{'':10}and {order.size - _LISTED:,} more")
    return lines


def _chosen(result: Evaluation, cohort: Cohort, options: Namespace) -> pd.Series | None:
    """On small data, how often each input is chosen across refits, if a choice was made."""
    rows, is_bounded = cohort.rows, options.max_inputs or options.rules or options.k
    is_small = rows.sizes().min() <= _SMALL_CLASS and rows.positive.size <= _SMALL_ROWS
    if not (is_bounded and is_small and result.has_signal) or rows.sampled is not None:
        return None
    train = rows.take(cohort.train).counted_again()
    y = result.model.model_.classes[train.positive.astype(np.intp)]
    return result.model.stability(train.X, y, train.weights, train.strata.group)


def _cohort(options: Namespace, estimator: BaseSparseAUC) -> Cohort:
    keys = "label", "positive", "drop", "categories", *SPELLING
    reading = {key: getattr(options, key) for key in keys}
    shown = [*options.by, *filter(None, [options.value])]
    if shown and not options.report:
        raise InputError("--by and --value only affect the report: add --report.")
    needed = needed_columns(estimator)
    refuse_as_inputs(options.protected, needed, "--protected")
    refuse_as_inputs(options.drop, needed, "under --drop")
    if card := given_card(estimator):
        reading["label"] = options.label or card.label
        reading["positive"] = options.positive or card.positive or None
        reading["categories"] = [*options.categories, *card.categories]
    roles = Roles(
        id=options.id,
        group=options.group,
        time=options.time,
        weight=options.weight,
        protected=options.protected or None,
    )
    files = Files(options.data, reading, roles, [n for n in shown if match_name(n, options.drop)])
    plan = Plan(options.test_share, options.cv, options.seed, [*options.categories, *needed])
    cohort = cohort_of(files, plan, options.max_rows, bool(options.scheduler), options.quiet)
    for name in shown:
        cohort.rows.holder(name)
    return cohort


def _segments_that_are_inputs(model: BaseSparseAUC, by: list[str]) -> list[str]:
    return [
        f"{name!r} is an input of the model, so it moves the score of its own segments. "
        f"--protected keeps it out."
        for name in by
        if match_name(name, model.inputs_)
    ]


def main(options: Namespace) -> None:
    """Fit the model, measure it, save it and print a summary."""
    with client(options.scheduler):
        _fit_and_tell(options)


def _fit_and_tell(options: Namespace) -> None:
    def tell(step: str) -> None:
        if not options.quiet:
            print(step, file=sys.stderr, flush=True)

    estimator = estimator_of(options)
    tell(f"Reading {options.data}")
    with noted_warnings() as cautions:
        cohort = _cohort(options, estimator)
    assert isinstance(layout := cohort.rows.labels, Layout)
    if options.special:
        estimator.set_params(special_values=special_values(options.special, layout.numbers))
    print(cohort.summary(), flush=True)
    tell("Fitting")
    result = evaluated(estimator, cohort, options.budget, options.all_rows, cautions)
    model = result.model
    chosen = _chosen(result, cohort, options)
    model.set_params(
        **{key: value for key, value in defaults(model).items() if key in ("n_jobs", "verbose")}
    )
    model.save(options.output)
    if options.card:
        getattr(model, f"to_{CARD_FORMS[Path(options.card).suffix.lower()]}")(options.card)
    lines = [*_segments_that_are_inputs(model, options.by), *result.lines()]
    lines += _input_lines(model, layout, chosen)
    if isinstance(model, Scorecard):
        lines.append(f"\n{model}\n")
    try:
        if options.report or options.protected:
            report = Report(replace(result._review(options.by, options.value), chosen=chosen))
            lines += [line for column in report.protected for line in column.lines()]
            if options.report:
                tell(f"Drawing {options.report}")
                write_text(report.page(), options.report)
    finally:  # last, since a reader such as `head` may have closed the pipe
        print(*lines, f"Saved {options.output}", sep="\n")
