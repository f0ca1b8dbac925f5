"""`sparseauc explain`: the report on a saved model and a file of rows."""

from argparse import Namespace
from pathlib import Path

from sparseauc.cli.arguments import SPELLING
from sparseauc.core.errors import InputError, warn
from sparseauc.data.reading import read_dataset
from sparseauc.estimators import load


def main(options: Namespace) -> None:
    """Write the page, with measures if the file has labels."""
    model = load(options.model).set_params(n_jobs=options.jobs)
    names = list(map(str, model.classes_.tolist()))
    ranked, other = 1, 0
    if len(names) > 2:
        if len(options.positive or []) != 1 or options.positive[0] not in names:
            raise InputError(
                f"name one of the model's classes with --positive: {', '.join(names)}."
            )
        ranked = names.index(options.positive[0])
        other = ranked - 1
    spelling = {key: getattr(options, key) for key in SPELLING}
    data = read_dataset(options.data, options.label, options.positive, like=model, **spelling)
    y = None
    if data.y is None:
        warn(f"{options.data}: no labels, so the page has no measures. --label names them.")
    elif not 0 < data.y.sum() < data.y.size:
        warn(f"{options.data}: the labels show one class, so the page has no measures.")
    else:
        y = model.classes_[[other, ranked]][data.y]
    note = f"The model in {Path(options.model).name}, on the rows of {Path(options.data).name}."
    note += "" if y is None else f" The positive label is {data.positive}."
    model.report(data.X, y, options.output, label=model.classes_.tolist()[ranked], notes=[note])
    print(f"Saved {options.output}")
