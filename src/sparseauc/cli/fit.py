"""`sparseauc fit`: from a file to a model that has been measured on held-out rows."""

import sys
import warnings
from argparse import Namespace
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from sparseauc.cli.cluster import client
from sparseauc.cli.measuring import Measured, cross_validated, is_small, on_later_rows, on_test_rows
from sparseauc.cli.options.common import SPELLING
from sparseauc.cli.options.fit import CARD_FORMS
from sparseauc.core.artifacts import write_text
from sparseauc.core.errors import InputError, unknown_name, warn
from sparseauc.data.cohort import Cohort, Roles
from sparseauc.data.columns import match_name
from sparseauc.data.holdout import validation_folds
from sparseauc.deploy.segments import named_column
from sparseauc.estimators.cross_validated import SparseAUCClassifierCV
from sparseauc.estimators.deployment import budget_threshold, cost_threshold
from sparseauc.estimators.parameters import defaults
from sparseauc.estimators.scorecard import Scorecard
from sparseauc.families.registry import KERNELS
from sparseauc.sharding.files import cohort_of

if TYPE_CHECKING:
    from sparseauc.deploy.review import Review

_LISTED = 30
_SMALL_CLASS, _SMALL_ROWS = 500, 5000
_CROSS_VALIDATED = (
    "Rows are measured by fits that had not seen them. The shapes are the saved fit's."
)


def _special_values(given: list[tuple[str, float]], cohort: Cohort) -> Any:
    """A list for all the columns, or a mapping if any code names its own."""
    common = [code for name, code in given if not name]
    if len(common) == len(given):
        return common or None
    numbers = [name for name, kind in cohort.layout.columns.items() if kind == "number"]
    lists = {name: list(common) for name in numbers if common}
    for name, code in given:
        if name:
            lists.setdefault(name, []).append(code)
    return lists


def _estimator(options: Namespace) -> Any:
    if options.kernel not in (None, *KERNELS):
        raise InputError(unknown_name("kernel", options.kernel, KERNELS))
    if both := set(options.increasing) & set(options.decreasing):
        raise InputError(f"column {both.pop()!r} is under both --increasing and --decreasing.")
    signs = dict.fromkeys(options.increasing, 1) | dict.fromkeys(options.decreasing, -1)
    shared = {
        "threshold": cost_threshold(*options.costs) if options.costs else options.threshold,
        "n_jobs": options.jobs,
        "max_inputs": options.max_inputs,
        "required": options.required or None,
        "input_costs": dict(options.input_costs) if options.input_costs else None,
        "monotonic_cst": signs or None,
        "gaps": options.gaps,
    }
    own = {key: getattr(options, key) for key in ("max_points", "min_share", "pdo", "base")}
    own = {key: value for key, value in own.items() if value is not None}
    if options.rules:
        if options.k or options.kernel or options.one_standard_error or not options.pairs:
            raise InputError("-k, --kernel, --no-pairs and --one-standard-error are not for cards.")
        return Scorecard(options.rules, random_state=options.seed, **own, **shared)
    for key in [*own, *["card"] * bool(options.card)]:
        raise InputError(f"--{key.replace('_', '-')} is for a card: add --rules.")
    return SparseAUCClassifierCV(
        options.k,
        kernel=options.kernel,
        one_standard_error=options.one_standard_error,
        random_state=options.seed,
        pairs=options.pairs,
        verbose=int(not options.quiet and sys.stderr.isatty()),
        **shared,
    )


def _fitted(unfitted: Any, cohort: Cohort, options: Namespace, rows: NDArray) -> Any:
    """A model of some rows, whose classes are the file's own labels."""
    model, strata = clone(unfitted), cohort.strata.take(rows)
    if "cv" in model.get_params():
        is_plain = strata.time is None and strata.group is None
        model.cv = (
            len(cohort.folds) if is_plain else validation_folds(strata, options.folds, options.seed)
        )
    cohort.fit(model, rows)
    if options.budget:
        odds = model.model_.log_odds(cohort.rows(rows)[0], options.jobs)[:, 0]
        model.threshold = budget_threshold(odds, options.budget, cohort.copies_of(rows))
    return model.with_labels(cohort.layout)


def _inputs(model: Any, cohort: Cohort, chosen: Any) -> list[str]:
    shares, names, read = model.feature_importances_, model.inputs_, model.model_.inputs
    if indices := cohort.layout.indices:
        names = [f"index {indices[0] + j}" for j in read]
    order = np.argsort(-shares[read], kind="stable")
    if chosen is not None:
        names = [
            f"{name} (chosen in {chosen.get(own, 0):.0%} of refits)"
            for name, own in zip(names, model.inputs_, strict=True)
        ]
    lines = [f"{shares[read[at]]:8.1%}  {names[at]}" for at in order[:_LISTED]]
    more = [f"{'':10}and {order.size - _LISTED:,} more"] * (order.size > _LISTED)
    kind = "card" if isinstance(model, Scorecard) else f"{model.kernel_} model"
    title = f"The {kind} reads {read.size:,} of {shares.size:,} columns"
    return [f"{title}, by importance:", *lines, *more]


def _chosen(model: Any, cohort: Cohort, rows: NDArray, options: Namespace) -> Any:
    """On small data, how often each input is chosen across refits, if a choice was made."""
    is_bounded = options.max_inputs or options.rules or options.k
    if (
        not is_bounded
        or cohort.origin
        or cohort.sizes().min() > _SMALL_CLASS
        or cohort.positive.size > _SMALL_ROWS
    ):
        return None
    X, positive = cohort.rows(rows)
    y, groups = model.model_.classes[positive.astype(int)], cohort.strata.take(rows).group
    return model.stability(X, y, cohort.weights_of(rows), groups)


def _review(measured: Measured, cohort: Cohort, options: Namespace) -> "Review":
    rows, model = measured.rows, measured.model
    X, positive = cohort.rows(rows)

    def column(name: str) -> Any:
        return named_column(cohort.holder(name), name).iloc[rows]

    review = model.review(
        X,
        model.model_.classes[positive.astype(int)],
        groups=cohort.strata.take(rows).group,
        sample_weight=cohort.weights_of(rows),
        by={name: column(name) for name in options.by},
        value=options.value and column(options.value),
    )
    known = {"probabilities": measured.risks, "alerts": measured.alerts, "auc": measured.auc}
    return replace(review, counts=cohort.counts, copies=cohort.copies_of(rows), **known)


def _cohort(options: Namespace) -> Cohort:
    reading = {
        key: getattr(options, key) for key in ("label", "positive", "drop", "categories", *SPELLING)
    }
    shown = [*options.by, *filter(None, [options.value])]
    if shown and not options.report:
        raise InputError("--by and --value are for the page: add --report.")
    roles = Roles(
        **{
            key: getattr(options, key)
            for key in ("time", "group", "id", "weight", "seed", "test_share", "folds")
        },
        shown=[name for name in shown if match_name(name, options.drop)],
        kept=[*options.categories, *options.required, *options.increasing, *options.decreasing],
    )
    cohort = cohort_of(
        options.data, reading, roles, options.max_rows, bool(options.scheduler), options.quiet
    )
    for name in filter(None, [*shown, options.id]):
        cohort.holder(name)
    return cohort


def main(options: Namespace) -> None:
    """Fit, measure, save and tell."""
    with client(options.scheduler):
        _fit_and_tell(options)


def _fit_and_tell(options: Namespace) -> None:
    def tell(step: str) -> None:
        if not options.quiet:
            print(step, file=sys.stderr, flush=True)

    unfitted = _estimator(options)
    tell(f"Reading {options.data}")
    with warnings.catch_warnings(record=True) as caught:
        cohort = _cohort(options)
    for message in (cautions := list(dict.fromkeys(str(one.message) for one in caught))):
        warn(message)
    if cohort.copies is not None:  # without their weights, the rows are unlike any file
        warnings.filterwarnings("ignore", "these rows differ from training")
    unfitted.special_values = _special_values(options.special or [], cohort)
    fit, small = partial(_fitted, unfitted, cohort, options), is_small(cohort)
    summary = cohort.summary(options.data)
    if small:
        summary = f"{cohort.contents(options.data)} That is too few to set test rows aside."
    print(summary, flush=True)
    tell("Fitting")
    train = np.arange(cohort.positive.size) if small else cohort.train
    measured = (
        cross_validated(fit, cohort, options.seed)
        if small
        else on_test_rows(fit, cohort, train, cohort.test)
    )
    model = copy(measured.model)
    later = on_later_rows(fit, cohort, measured.model, options.test_share)
    lines, chosen = measured.lines(cohort) + later, _chosen(model, cohort, train, options)
    if options.all_rows and not small:
        tell("Fitting again on all the rows")
        model = fit(np.arange(cohort.positive.size))
        lines.append("Those figures are from before the last fit, which used all the rows.")
    model.model_ = replace(model.model_, held_out=measured.ranked(cohort).summary(measured.auc))
    model.set_params(
        **{key: value for key, value in defaults(model).items() if key in ("n_jobs", "verbose")}
    )
    model.save(options.output)
    if options.card:
        getattr(model, f"to_{CARD_FORMS[Path(options.card).suffix.lower()]}")(options.card)
    lines += [*_inputs(model, cohort, chosen), *[f"\n{model}\n"] * bool(options.rules)]
    try:
        if options.report:
            from sparseauc.deploy.report import page

            tell(f"Drawing {options.report}")
            notes = [summary, _CROSS_VALIDATED if small else "This page describes the test rows."]
            if options.all_rows and not small:
                notes.append("The saved model was then fitted again on all the rows.")
            known = {"notes": notes, "cautions": cautions + later, "chosen": chosen}
            write_text(page(replace(_review(measured, cohort, options), **known)), options.report)
    finally:  # last, since a reader such as `head` may have closed the pipe
        print(*lines, f"Saved {options.output}", sep="\n")
