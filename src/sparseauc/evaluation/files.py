"""A user's files as a cohort: whole if they are small, and else a sample that stands for them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.errors import DataWarning, InputError, UnlabelledWarning, silenced, warn
from sparseauc.data.cells import Cells
from sparseauc.data.conversion import Converter
from sparseauc.data.labels import choose_positive, not_labels, unlabelled_text
from sparseauc.data.reading import Dataset, label_column, read_dataset, table_dataset
from sparseauc.data.sources import Source
from sparseauc.evaluation.cohort import Cohort, Plan, make_cohort
from sparseauc.evaluation.file_reader import FileReader
from sparseauc.evaluation.holdout import Strata, time_cut
from sparseauc.evaluation.role_columns import RoleColumn, file_role, repeated_ids
from sparseauc.evaluation.rows import Rows, Sampled
from sparseauc.fitting.sample import Origin
from sparseauc.model.roles import Roles
from sparseauc.sharding.partitions import Block, Partitions
from sparseauc.sharding.sampling import draw, row_limit, sieve, survey

_OPENING = ("header", "encoding", "sheet")
_SPELLING = ("decimal", "dayfirst")


@dataclass(frozen=True)
class Files:
    """A file, a pattern or a folder, and how to read it.

    Attributes
    ----------
    path : str or Path
    reading : mapping
        Options of `read_dataset`, such as "label", "positive", "drop" and "categories".
    roles : Roles
        The columns that are no inputs. The label is that of `reading`.
    shown : sequence of str
        Further columns that are no inputs, for the report.
    """

    path: str | Path
    reading: Mapping[str, Any] = field(default_factory=dict)
    roles: Roles = Roles()
    shown: Sequence[str] = ()

    def options(self) -> dict[str, Any]:
        """Those of `read_dataset`, with the columns of the roles set aside."""
        roles = self.roles
        aside = [name for name in (roles.time, roles.group, roles.weight) if name is not None]
        text = list(self.reading.get("categories", ()))
        if roles.group is not None:
            text.append(roles.group)
        aside += [*(roles.protected or ()), *self.shown]
        return {**self.reading, "aside": aside, "categories": text, "row_id": roles.id}

    def rows(self, data: Dataset) -> Rows:
        """The rows that were read with `options`, with their roles checked."""
        if (positive := data.is_positive) is None:
            raise InputError(f"{self.path}: the rows have no labels.")
        roles = replace(self.roles, label=data.label)
        kind = "labelled" if data.unlabelled else "data"

        def role(key: str) -> RoleColumn:
            return file_role(data.aside, getattr(roles, key), key, self.path, kind)

        rows = Rows(
            data.X,
            Strata(positive, None if roles.time is None else role("time").times()),
            data.layout,
            np.arange(positive.size),
            roles,
            None if roles.weight is None else role("weight").weights(),
            data.aside,
            str(self.path),
        )
        groups = None
        if roles.id is not None:
            groups = repeated_ids(rows.holder(roles.id)[str(roles.id)])
        if roles.group is not None:
            groups = role("group").groups()
        elif groups is not None:
            roles = replace(roles, group=roles.id)
        return replace(rows, roles=roles, strata=replace(rows.strata, group=groups))


def _labelled(block: Block, reader: FileReader) -> tuple[Block, NDArray[np.intp]]:
    kept = np.flatnonzero(~block.notes["label"].isin(reader.not_labels))
    return Block(block.table.take(kept), block.notes.take(kept)), kept


def _informed(reader: FileReader, block: Block, rows: Rows, bar: float) -> FileReader:
    """A reader that has learned from the surveyed `block` how to read and split all the rows.

    Up to the draw `bar`, the survey is even: it favours no label.
    """
    roles, known = rows.roles, rows.labels.known()  # type: ignore[union-attr]
    for key in ("time", "weight"):
        if getattr(roles, key) is not None:
            name = block.table.find(getattr(roles, key), key)
            known[name] = Converter({name: None}, **reader.spelling).convert(block.table)[name][1]
    # In so small a part of the rows, a repeated id may look like a row's own.
    apart = roles.group or roles.id
    reader = replace(reader, known=known, apart=apart and block.table.find(apart, "named"))
    if roles.time is None:
        return reader
    time = reader.role(block.table, "time")[block.notes["draw"] <= bar]
    return replace(reader, cut=time_cut(time, reader.plan.test_share))


def _sample(files: Files, partitions: Partitions, max_rows: int) -> Rows:
    """Rows that stand for all those of the files. The test rows have no say in how."""
    assert isinstance(reader := partitions.reader, FileReader)
    plan, wanted = reader.plan, files.reading.get("positive")
    first_pass = survey(partitions, max_rows, plan.seed)
    unknown = frozenset(not_labels(first_pass.counts, wanted))
    counts = Counter({label: n for label, n in first_pass.counts.items() if label not in unknown})
    if not counts:
        raise InputError(f"{files.path}: no row has a label in column {reader.label!r}.")
    if left_out := first_pass.counts - counts:
        text = unlabelled_text(left_out, first_pass.counts.total())
        warn(UnlabelledWarning(f"{files.path}: {text}. They are left out.", left_out))
    reader = replace(
        reader, positive=choose_positive(counts, wanted, files.path), not_labels=unknown
    )
    options = {key: value for key, value in files.options().items() if key not in _OPENING}
    options |= {"label": reader.label, "positive": list(reader.positive)}

    def rows_of(table: Cells) -> Rows:
        return files.rows(table_dataset(table.without_blanks(), **options))

    block, kept = _labelled(first_pass.blocks[0], reader)
    with silenced(DataWarning):  # the final sample gives them
        surveyed = rows_of(block.table).with_ids_aside(plan.kept)
    reader = _informed(reader, block, surveyed, min(first_pass.bars.values(), default=1))
    outcomes, copies = reader.outcomes(block), first_pass.copies[kept]
    partitions = replace(partitions, reader=reader, n_rows=first_pass.counts.total())
    chosen = sieve(surveyed.X, outcomes, copies, max_rows)
    drawn = draw(partitions, chosen, plan.seed, first_pass.words.rows)
    notes, unit, rows = drawn.block.notes, drawn.unit, rows_of(drawn.block.table)
    del drawn, first_pass, block, surveyed
    pa.default_memory_pool().release_unused()
    known = {**reader.known, **rows.labels.known()}  # type: ignore[union-attr]
    partitions = replace(partitions, reader=replace(reader, known=known))
    is_test = notes["is_test"].to_numpy()

    def origin(which: NDArray) -> Origin:
        """Other parts of the sample, such as folds, stand for no rows that a pass could find."""
        is_all = which.size == is_test.size
        if not (is_all or np.array_equal(which, np.flatnonzero(~is_test))):
            return Origin(unit, None)
        return Origin(unit, partial(partitions.total, with_test=is_all))

    population = np.rint(np.bincount(outcomes.classes, copies, 2)).astype(np.int64)
    sampled = Sampled(population, origin, is_test)
    return replace(rows, weights=notes["weight"].to_numpy(), sampled=sampled)


def whole_cohort(files: Files, plan: Plan) -> Cohort:
    """Read every row of the files, and divide them."""
    return make_cohort(files.rows(read_dataset(files.path, **files.options())), plan)


def cohort_of(
    files: Files,
    plan: Plan,
    max_rows: int | None = None,
    on_dask: bool = False,
    quiet: bool = True,
) -> Cohort:
    """Read and divide files of any size, in bounded memory.

    Parameters
    ----------
    files : Files
    plan : Plan
    max_rows : int, optional
        Beyond this, the rows are sampled. By default it follows the columns and the memory.
    on_dask : bool
        Whether the workers of the current Dask client read the rows.
    quiet : bool
        Whether to show no progress.

    Returns
    -------
    Cohort
    """
    reading, place = files.reading, Path(files.path).expanduser()
    hint = reading.get("label")
    opening: dict[str, Any] = {key: reading.get(key) for key in _OPENING}
    source = Source(
        place.absolute() if on_dask else place,
        heading=hint if isinstance(hint, str) else None,
        **opening,
    )
    if source.form not in ("text", "parquet"):
        return whole_cohort(files, plan)
    with silenced(DataWarning):  # reading the rows gives them
        first = next(source.batches())
    if not source.is_longer(max_rows := max_rows or row_limit(len(first.columns))):
        return whole_cohort(files, plan)
    if (label := label_column(first, hint, None)) is None:
        raise InputError(f"{files.path}: the rows have no labels.")
    for name in [*reading.get("drop", ()), *files.options()["aside"]]:
        first.find(name, "named")
    spelling = {key: reading.get(key) for key in _SPELLING}
    reader = FileReader(source, first.take(np.arange(0)), label, spelling, files.roles, plan)
    numbers = {file: number for number, file in enumerate(source.files)}
    pieces = [(numbers[piece[0]], piece) for piece in source.pieces()]
    n_rows = source.likely_rows if source.form == "parquet" else None
    partitions = Partitions(reader, pieces, on_dask, quiet, n_rows)
    return make_cohort(_sample(files, partitions, max_rows), plan)
