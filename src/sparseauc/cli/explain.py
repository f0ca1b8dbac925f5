"""`sparseauc explain`: the report on a saved model and a file of rows."""

from argparse import Namespace
from pathlib import Path

from sparseauc.cli.options.common import SPELLING
from sparseauc.core.errors import InputError, warn
from sparseauc.data.cohort import role_values
from sparseauc.data.reading import read_dataset
from sparseauc.deploy.segments import named_column
from sparseauc.estimators import load


def main(options: Namespace) -> None:
    """Write the page, with measures if the file has labels."""
    model = load(options.model).set_params(n_jobs=options.jobs)
    classes = model.model_.classes
    names = list(map(str, classes.tolist()))
    ranked, other = 1, 0
    if len(names) > 2:
        if len(options.positive or []) != 1 or options.positive[0] not in names:
            raise InputError(
                f"name one of the model's classes with --positive: {', '.join(names)}."
            )
        ranked = names.index(options.positive[0])
        other = ranked - 1
    spelling = {key: getattr(options, key) for key in SPELLING}
    aside = [*options.by, *filter(None, (options.value, options.weight))]
    data = read_dataset(
        options.data, options.label, options.positive, like=model, aside=aside, **spelling
    )
    y = None
    if data.y is None:
        warn(f"{options.data}: no labels, so the page has no measures. --label names them.")
    elif not 0 < data.y.sum() < data.y.size:
        warn(f"{options.data}: the labels show one class, so the page has no measures.")
    else:
        y = classes[[other, ranked]][data.y]
    note = f"The model in {Path(options.model).name}, on the rows of {Path(options.data).name}."
    note += "" if y is None else f" The positive label is {data.positive}."
    model.report(
        data.X,
        y,
        options.output,
        label=classes.tolist()[ranked],
        sample_weight=role_values(data.aside, options.weight, "weight", options.data),
        by={name: named_column(data.aside, name) for name in options.by},
        value=options.value and named_column(data.aside, options.value),
        notes=[note],
    )
    print(f"Saved {options.output}")
