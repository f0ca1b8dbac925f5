"""`sparseauc monitor`: a file of any length against a model's training and held-out rows."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc import __version__
from sparseauc.cli.options.common import SPELLING
from sparseauc.core.artifacts import write_text
from sparseauc.core.errors import DataWarning, InputError, silenced
from sparseauc.core.progress import Progress
from sparseauc.data.columns import match_name
from sparseauc.data.conversion import Text
from sparseauc.data.identity import group_codes
from sparseauc.data.labels import Labelled, class_places, column_labels, not_labels, spelling
from sparseauc.data.sources import Source
from sparseauc.deploy.challenger import comparison_section
from sparseauc.deploy.monitor_page import monitor_page, table_rows
from sparseauc.deploy.monitor_result import Monitoring
from sparseauc.deploy.monitoring import Monitor
from sparseauc.deploy.tables import aligned_text
from sparseauc.model.batches import Batch, scoring_batches
from sparseauc.model.comparison import Comparison
from sparseauc.model.files import read_scorer
from sparseauc.model.labels import labelled_cells
from sparseauc.model.model import Model

_FAILED = 3  # the exit status; 1 and 2 are errors


class _Columns(NamedTuple):
    """The columns of one file that have a role."""

    label: str | None
    weight: str | None
    group: str | None
    positive: list[str] | None  # the positive labels, if all the others are to be negative


class _Scored(NamedTuple):
    """What a comparison needs of each row of a batch."""

    scores: NDArray
    outcomes: NDArray  # 1 or 0, and NaN without a label
    weights: NDArray
    groups: NDArray


def _target(options: Namespace, model: Model) -> int:
    """The ranker to monitor. Of more than two classes, --positive names it."""
    if len(model.rankers) == 1:
        return 0
    names = list(map(spelling, model.classes.tolist()))
    if len(options.positive or []) != 1 or spelling(options.positive[0]) not in names:
        raise InputError(f"name one of the model's classes with --positive: {', '.join(names)}.")
    return names.index(spelling(options.positive[0]))


def _columns(options: Namespace, model: Model, source: Source, file: Path) -> _Columns:
    """The columns that the options name, or else those of training that this file has."""
    if source.form == "libsvm":
        # Sparse rows cannot tell a fit whether its file's negative label was 0 or -1.
        positive = options.positive or (model.file_positive if model.layout.is_guess else None)
        return _Columns(options.label or "label", options.weight, options.group, positive)
    with silenced(DataWarning):  # the batches give them
        first = next(source.batches_of(file), None)
    headings, roles = first.columns if first else (), model.roles
    label = options.label or roles.label or model.schema.label
    if len(source.files) > 1 or not options.label:  # the newest file may have no labels yet
        label = label and match_name(label, headings)
    return _Columns(
        label,
        options.weight or (roles.weight and match_name(roles.weight, headings)),
        options.group or (roles.group and match_name(roles.group, headings)),
        options.positive,
    )


def _batches(options: Namespace, model: Model) -> Iterator[tuple[Batch, _Columns]]:
    reading = {key: getattr(options, key) for key in SPELLING}
    path = Path(options.data).expanduser()
    source = Source(path, options.header, model.layout.heading, options.encoding, options.sheet)
    by_file = {file: _columns(options, model, source, file) for file in source.files}
    if options.label and not any(columns.label for columns in by_file.values()):
        raise InputError(f"{options.data}: no file has the column {options.label!r}.")
    is_uniform = all(columns == by_file[source.files[0]] for columns in by_file.values())
    for file, columns in list(by_file.items())[: 1 if is_uniform else None]:
        for batch in scoring_batches(
            model,
            path,
            keep=list(filter(None, (columns.label, columns.group))),
            amount=columns.weight,
            piece=None if is_uniform else (file, None),
            drift=model.drift(),
            **reading,
        ):
            yield batch, columns


def _weights(batch: Batch, name: str | None) -> NDArray | None:
    if name is None or batch.amount is None:
        return None
    batch.kept.refuse(name, ~(batch.amount >= 0), "is no weight", "Give each row one from 0 up")
    return batch.amount


def _labels(batch: Batch, name: str | None, model: Model, positive: list | None) -> Labelled:
    if name is None:
        return Labelled.of([""], np.zeros(batch.lines.size, np.intp), class_places([""], [[], []]))
    if len(model.rankers) == 1:
        return labelled_cells(batch.kept, name, model, positive)
    labels, codes = column_labels(batch.kept, name)
    classes = [[spelling(label)] for label in model.classes.tolist()]
    return Labelled.of(labels, codes, class_places(labels, classes))


def _refuse_other_labels(options: Namespace, monitor: Monitor, seen: Counter[str]) -> None:
    """Refuse a file with two labels, of which neither is the model's positive class."""
    words = seen.keys() - not_labels([*seen, "0", "1"], "1")
    has_positives = monitor.ranked is not None and monitor.ranked.sums[1].any()
    if len(words) > 1 and not has_positives and (options.positive or not monitor.labelled):
        wanted = options.positive or monitor.model.file_positive
        raise InputError(
            f"{options.data}: no row has the label {', '.join(map(repr, wanted))}. "
            f"Name the positive one with --positive: {', '.join(sorted(words)[:10])}."
        )


def _scored(
    scores: NDArray, labels: Labelled, ranked: int, weights: NDArray | None, groups: Any
) -> _Scored:
    outcomes = np.full(scores.size, np.nan)
    outcomes[labels.rows] = labels.places == ranked
    names = np.full(scores.size, None) if groups is None else np.asarray(groups, object)
    return _Scored(scores, outcomes, np.ones(scores.size) if weights is None else weights, names)


def _comparison(monitor: Monitor, batches: list[_Scored], theirs: NDArray) -> Comparison:
    """Compare with the rival on the labelled rows if they hold both classes, else on all."""
    scores, outcomes, weights, names = map(np.concatenate, zip(*batches, strict=True))
    rows, positive = np.ones(scores.size, bool), None
    if monitor.ranked is not None and monitor.ranked.has_both:
        rows = ~np.isnan(outcomes)
        positive = outcomes[rows] == 1
    groups = None if pd.isna(names).all() else group_codes(pd.Series(names[rows]))
    budget = monitor.alert_share
    if not 0 < budget < 1:
        budget = monitor.model.rankers[monitor.target].calibration.prevalence
    return Comparison.of(positive, scores[rows], theirs[rows], budget, weights[rows], groups)


def _count(options: Namespace, monitor: Monitor, kept: list[_Scored] | None) -> list[str]:
    """Add the rows to the monitor and to any list `kept`. Return notes on how they were read."""
    model, seen, unweighted = monitor.model, Counter[str](), 0
    with Progress("Monitoring", options.quiet) as progress:
        for batch, columns in _batches(options, model):
            levels = {
                j: (column.codes, column.levels)
                for j, column in enumerate(batch.values.values())
                if isinstance(column, Text) and j in monitor.new_levels
            }
            labels = _labels(batch, columns.label, model, columns.positive)
            weights = _weights(batch, columns.weight)
            groups = batch.kept.columns[columns.group].to_pandas() if columns.group else None
            coded = model.read(batch.X)
            scores = monitor.add_labelled(coded, labels, weights, levels=levels, groups=groups)
            if kept is not None:
                kept.append(_scored(scores, labels, monitor.ranked_class, weights, groups))
            if columns.label and len(seen) < 100:
                seen.update(column_labels(batch.kept, columns.label)[0])
            if columns.weight is None:
                unweighted += batch.lines.size
            progress(batch.lines.size)
    _refuse_other_labels(options, monitor, seen)
    if not seen:
        monitor.unlabelled.clear()  # the result then says that there is no such column
    if not (unweighted and model.roles.weight):
        return []
    return [f"{unweighted:,} rows have no column {model.roles.weight!r}, so each counts once."]


def _record(result: Monitoring) -> str:
    """The result as JSON, which has no NaN."""
    table = json.loads(result.reset_index().to_json(orient="records"))
    record = {"generator": f"Written by sparseauc {__version__}", **result.record(), "table": table}
    plain = json.loads(json.dumps(record), parse_constant=lambda _: None)
    return json.dumps(plain, indent=1, ensure_ascii=False) + "\n"


def main(options: Namespace) -> None:
    """Print the result, write any page, and fail if asked to."""
    model, threshold = read_scorer(options.model)
    monitor = Monitor(model, _target(options, model), threshold)
    kept: list[_Scored] | None = None
    if options.against:
        from sparseauc.cli.against import read_against  # it loads scikit-learn

        reading = {key: getattr(options, key) for key in SPELLING}
        theirs = read_against(options.against, options.data, model, monitor.target, **reading)
        kept = []
    notes = _count(options, monitor, kept)
    result, rival = monitor.result(notes), None
    if kept is not None:
        comparison = _comparison(monitor, kept, theirs)
        rival = comparison_section(comparison, options.against)
    title = f"{options.data}: {monitor.rows:,} rows, against the training of {options.model}."
    is_json = options.output and Path(options.output).suffix.lower() == ".json"
    if options.output and not is_json:
        write_text(monitor_page(monitor, result, title, rival), options.output)
    if rival is not None:
        result.measures += rival.lines
    if is_json:
        write_text(_record(result), options.output)
    print(title, aligned_text(table_rows(result)), result.account(), sep="\n")
    if options.fail_on and result.verdict in ("major", options.fail_on):
        sys.exit(_FAILED)
