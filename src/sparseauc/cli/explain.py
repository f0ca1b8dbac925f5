"""`sparseauc explain`: the report on a saved model and a file of rows."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.cli.against import column_names, read_against
from sparseauc.cli.options.common import SPELLING
from sparseauc.core.artifacts import write_text
from sparseauc.core.errors import InputError, UnlabelledWarning, silenced, warn
from sparseauc.data.columns import match_name
from sparseauc.data.labels import unlabelled_text
from sparseauc.data.reading import Dataset, read_dataset
from sparseauc.deploy.report import Report
from sparseauc.deploy.segments import named_column
from sparseauc.estimators import load
from sparseauc.evaluation.role_columns import file_role
from sparseauc.model.model import Model


def _ranked_class(model: Model, positive: list[str] | None) -> int:
    """The place among the model's classes of the one that the page is about."""
    names = list(map(str, model.classes.tolist()))
    if len(names) == 2:
        return 1
    if positive is None or len(positive) != 1 or positive[0] not in names:
        raise InputError(f"name one of the model's classes with --positive: {', '.join(names)}.")
    return names.index(positive[0])


def _labels(data: Dataset, model: Model, ranked: int, path: str) -> NDArray | None:
    """The labels as the model knows them, or None if they allow no measure."""
    if data.y is None or data.is_positive is None:
        warn(f"{path}: no labels, so the page has no measures. Name their column with --label.")
        return None
    is_labelled = data.y == data.y
    if not 0 < data.is_positive.sum() < is_labelled.sum():
        cause = "the labels show one class" if is_labelled.any() else "no row has a known label"
        warn(f"{path}: {cause}, so the page has no measures.")
        return None
    labels = model.classes.astype(object)[np.where(data.is_positive, ranked, ranked - 1)]
    labels[~is_labelled] = None
    return labels


def _stored_roles(options: Namespace, model: Model, spelling: dict[str, Any]) -> list[str]:
    """Fill in the roles that no option names from training. Note any that the file lacks."""
    roles, notes = model.roles, []
    headings = column_names(options.data, model, **spelling)
    for role, otherwise in (
        ("weight", "each row counts once"),
        ("group", "rows count as independent"),
    ):
        if (name := getattr(roles, role)) and not getattr(options, role):
            if match_name(name, headings):
                setattr(options, role, name)
            else:
                notes.append(f"The file lacks training's {role} column, {name}, so {otherwise}.")
    if not (options.label or model.schema.label) and match_name(roles.label or "", headings):
        options.label = roles.label
    stored = [name for name in roles.protected or () if match_name(name, headings)]
    options.protected = options.protected or stored
    return notes


def main(options: Namespace) -> None:
    """Write the report, and print its main findings."""
    estimator = load(options.model).set_params(n_jobs=options.jobs)
    model, path = estimator._fitted(), options.data
    ranked = _ranked_class(model, options.positive)
    label = model.classes.tolist()[ranked]
    spelling = {key: getattr(options, key) for key in SPELLING}
    notes = _stored_roles(options, model, spelling)
    single = filter(None, (options.value, options.weight, options.group))
    with silenced(UnlabelledWarning):  # the findings count them
        data = read_dataset(
            path,
            options.label,
            options.positive,
            like=model,
            aside=list(dict.fromkeys([*options.by, *options.protected, *single])),
            **spelling,
        )
    against = None
    if options.against:
        name = Path(options.against).name if Path(options.against).is_file() else options.against
        target = estimator._target(label)
        against = {name: read_against(options.against, path, model, target, **spelling)}
    review = estimator._review(
        data.X,
        _labels(data, model, ranked, path),
        label,
        groups=options.group and named_column(data.aside, options.group),
        sample_weight=options.weight
        and file_role(data.aside, options.weight, "weight", path).weights(),
        by={name: named_column(data.aside, name) for name in options.by},
        value=options.value and named_column(data.aside, options.value),
        protected={name: named_column(data.aside, name) for name in options.protected},
        against=against,
    )
    note = f"The model in {Path(options.model).name}, on the rows of {Path(path).name}."
    if review.positive is not None and (options.label or options.positive):
        note += f" A row is positive where {data.label or 'its label'} is {data.positive}."
    if options.weight:
        note += f" Rows are weighted by {options.weight}."
    if options.group:
        note += f" Rows of one {options.group} count together in the intervals."
    review = replace(review, notes=[note, *notes])
    if review.unlabelled:  # in the file's own words, which `data.y` has lost
        review = replace(review, unlabelled=unlabelled_text(data.unlabelled, data.X.shape[0]))
    report = Report(review)
    write_text(report.page(), options.output)
    print(*report.lines(), f"Saved {options.output}", sep="\n")
