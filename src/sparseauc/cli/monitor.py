"""`sparseauc monitor`: a file of any length against a model's training and held-out rows."""

import sys
import warnings
from argparse import Namespace
from collections import Counter
from pathlib import Path

import numpy as np

from sparseauc.cli.options.common import SPELLING
from sparseauc.core.artifacts import write_text
from sparseauc.core.errors import InputError
from sparseauc.core.progress import Progress
from sparseauc.data.columns import match_name
from sparseauc.data.labels import label_codes, loose
from sparseauc.data.labels import spelling as spelling_of
from sparseauc.data.sources import Source
from sparseauc.deploy.monitoring import Monitor
from sparseauc.deploy.pages import rendered, stability_rows
from sparseauc.deploy.tables import aligned_text
from sparseauc.model.batches import scoring_batches
from sparseauc.model.files import read_scorer
from sparseauc.model.model import Model

_FAILED = 3  # the exit status; 1 and 2 are errors


def _label_column(options: Namespace, model: Model, source: Source) -> str | None:
    """The one named, or training's if the file has it filled."""
    if options.label is not None:
        return options.label
    with warnings.catch_warnings(action="ignore"):  # the batches give them
        if source.form == "libsvm":
            labels = next(source.libsvm_batches()).labels
            return "label" if labels.null_count < len(labels) else None
        first = next(source.batches())
    name = model.schema.label and match_name(model.schema.label, first.columns)
    return name if name and first.columns[name].null_count < first.lines.size else None


def main(options: Namespace) -> None:
    """Print the table, write any page, and fail if asked to."""
    model, threshold = read_scorer(options.model)
    if threshold is None:
        raise InputError(
            f"{options.model}: has {model.classes.size} classes; use `monitor` in Python."
        )
    try:
        monitor = Monitor(model)
    except InputError as error:
        raise InputError(f"{options.model}: {error}") from None
    spelling = {key: getattr(options, key) for key in SPELLING}
    source = Source(
        Path(options.data).expanduser(),
        options.header,
        model.layout.heading,
        options.encoding,
        options.sheet,
    )
    label, seen = _label_column(options, model, source), Counter[str]()
    wanted = {loose(spelling_of(one)) for one in options.positive or model.file_positive}
    keep = [] if label is None else [label]
    with Progress("Monitoring", options.quiet) as progress:
        for batch in scoring_batches(
            model, options.data, keep=keep, drift=model.drift(), **spelling
        ):
            positive = None
            if label is not None:
                labels, codes = label_codes(batch.kept, label)
                positive = np.array([loose(one) in wanted for one in labels])[codes]
                seen.update(map(loose, labels))
            monitor.add(model.read(batch.X), positive)
            progress(batch.lines.size)
    if len(seen) > 1 and not wanted & seen.keys():
        raise InputError(
            f"{options.data}: no row has the label {', '.join(map(repr, wanted))}. "
            f"Name the positive one with --positive: {', '.join(list(seen)[:10])}."
        )
    note = f"{options.data}: {progress.rows:,} rows, against the training of {options.model}."
    rows, found = stability_rows(monitor.frame()), monitor.findings()
    if options.output:
        curves = []
        if monitor.ranked is not None and monitor.ranked.has_both:
            from sparseauc.deploy.report import curve_pictures

            curves = curve_pictures(monitor.ranked, monitor.ranked.above(threshold))
        values = {"note": note, "found": found, "stability": rows, "measures": monitor.measures()}
        write_text(rendered("monitor", curves=curves, **values), options.output)
    table = aligned_text([{key: row[key] for key in list(row)[:3]} for row in rows])
    print(note, table, *monitor.measures(), *found or ["Nothing has shifted far."], sep="\n")
    if options.fail and found:
        sys.exit(_FAILED)
