"""`read_dataset`: a user's LIBSVM, delimited, Parquet or .xlsx file as rows and 0/1 labels."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Label, Matrix
from sparseauc.core.errors import InputError, warn
from sparseauc.core.limits import READ_LESS, within_memory
from sparseauc.data.cells import Cells
from sparseauc.data.columns import (
    CATEGORY,
    DATE,
    DURATION,
    NUMBER,
    Column,
    attach_notes,
    match_name,
)
from sparseauc.data.conversion import Converter, Values, frame_of
from sparseauc.data.labels import (
    NO_CLASS,
    Labelled,
    choose_positive,
    class_places,
    column_labels,
    count_labels,
    guess_label,
    not_labels,
)
from sparseauc.data.layout import HasLayout, HasModel, Layout, layout_of
from sparseauc.data.libsvm import LibsvmRows
from sparseauc.data.sources import Source

Names = str | int | Iterable[str | int]

_MOST_LABELS = 1000  # of the negative class, for a model to remember
_DATE_NAME = re.compile(
    r"(?i:(^|[\W_])(date|day|datum|dob|born|birthday|birthdate|time)($|[\W_]))|[a-z]Date|_(at|on)$"
)


@dataclass(frozen=True)
class Dataset:
    """The rows of a file, and their labels.

    Attributes
    ----------
    X : DataFrame, or CSR matrix from LIBSVM
    y : ndarray or None
        1 for a positive row and 0 for a negative one. With `like`, NaN where a row has no label,
        and the model's own labels if those give 1 or 0 another meaning.
    layout : Layout
    aside : DataFrame or None
        The columns that were set aside.
    unlabelled : Counter
        The number of the file's rows that have no label, for each word that stood in its place and
        under "" for a missing value. They are in `X` only if the file was read with `like`.
    """

    X: Matrix
    y: NDArray | None
    layout: Layout
    aside: Any = None
    unlabelled: Counter[str] = field(default_factory=Counter)

    @property
    def is_positive(self) -> NDArray[np.bool_] | None:
        """A mask of the positive rows, whatever the labels."""
        return None if self.y is None else np.asarray(self.y == self.layout.outcomes[1])

    @property
    def label(self) -> str | None:
        """The name of the column of labels."""
        return self.layout.label

    @property
    def positive(self) -> str:
        """The label of the positive class, as the file spells it; several are joined by commas."""
        return ", ".join(self.layout.positive)

    @cached_property
    def feature_names(self) -> list[str]:
        """A name for each column of `X`: its heading, or its index in a LIBSVM file."""
        if not self.layout.indices:
            return list(self.layout.columns)
        first, count = self.layout.indices
        return [str(index) for index in range(first, first + count)]

    def __repr__(self) -> str:
        mask = self.is_positive
        labels = "no labels" if mask is None else f"{mask.sum()} positive: {self.positive!r}"
        return f"Dataset({self.X.shape[0]} rows, {self.X.shape[1]} features, {labels})"


def as_list(names: Names | None) -> list[str | int]:
    """No name, one, or several, as a list."""
    if names is None:
        return []
    return [names] if isinstance(names, str | int) else list(names)


def _warn_of_serial_dates(data: Dataset, path: Path) -> None:
    for name in filter(_DATE_NAME.search, data.layout.columns):
        if data.layout.columns[name].kind == NUMBER:
            values = data.X[name]
            if 20_000 < values.min() <= values.max() < 60_000:
                warn(
                    f"{path}: column {name!r} may hold a spreadsheet's dates, such as "
                    f"{values.max():g}. They stay numbers, and a model of them refuses dates. "
                    f"If they are dates, format them so and save the file again."
                )


class _FileLabels(NamedTuple):
    """The class of each of a file's rows, and the labels of the two classes."""

    found: Labelled | None
    positive: Sequence[str]
    negative: Sequence[str]

    @property
    def left_out(self) -> Counter[str]:
        return self.found.left_out if self.found else Counter()

    def y(self, like: Layout | None) -> NDArray | None:
        """`Dataset.y`. Rows without a label stay only if they are to be scored."""
        if self.found is None:
            return None
        is_marked = like is None or list(like.outcomes) == [0, 1]
        outcomes = np.array([0, 1], np.int8) if like is None or is_marked else like.outcomes
        labelled = np.asarray(outcomes)[self.found.places]
        if like is None or not self.left_out:
            return labelled
        y = np.full(self.found.rows.size, np.nan, float if labelled.dtype.kind in "iuf" else object)
        y[self.found.rows] = labelled
        return y


def _labels(table: Cells, name: str | None, positive: Any, like: Layout | None) -> _FileLabels:
    """Read the column `name` as training's labels, or else by `positive` or the default rule."""
    trained = _FileLabels(None, tuple(like.positive), like.negative) if like else None
    if name is None:
        return trained or _FileLabels(None, (), ())
    labels, codes = column_labels(table, name)
    counts = count_labels(labels, codes)
    for word in not_labels(labels, positive):
        del counts[word]
    if not counts and not like:
        raise InputError(f"{table.path}: no row has a label in column {name!r}.")
    if like and trained and trained.positive and (positive is None or not counts):
        places = class_places(labels, [like.negative, like.positive])
        is_recognised = 1 in places or (like.negative and 0 in places)
        if like.is_guess and len(counts) == 2 and all(map(str.isdecimal, counts)):
            is_recognised = False  # the model may have had 1 and 0 for these two numbers
        if is_recognised or len(counts) < (1 if like.is_guess else 2):
            classified = Labelled.of(labels, codes, places)
            classified.warn("They are scored, but left out of any measure", table.path)
            return trained._replace(found=classified)
        positive = None if like.is_guess else like.positive[0]
    chosen = choose_positive(counts, positive, table.path) if counts else ()
    places = [int(label in chosen) if label in counts else NO_CLASS for label in labels]
    classified = Labelled.of(labels, codes, places)
    classified.warn(
        "They are scored, but left out of any measure" if like else "They are left out", table.path
    )
    negative = [label for label, _ in counts.most_common() if label not in chosen]
    return _FileLabels(classified, chosen, negative if len(negative) <= _MOST_LABELS else [])


def _from_libsvm(
    rows: LibsvmRows, path: str | Path, labelled: bool, positive: Any, like: Layout | None
) -> Dataset:
    first, count = rows.first_index, rows.X.shape[1] - rows.first_index
    if like:
        first, count = like.libsvm_indices([rows], path)
        if like.is_guess:  # sparse rows cannot tell a fit which of the two its file had
            like = replace(like, negative=("0", "-1"))
    name = "label" if labelled and rows.labels.null_count < len(rows.labels) else None
    labels = _labels(Cells(path, {"label": rows.labels}, rows.lines), name, positive, like)
    if labels.found and labels.left_out and not like:
        rows = replace(rows, X=rows.X[labels.found.rows])
    X = rows.columns(first, count)
    Layout.warn_of_ignored(rows.X.nnz - X.nnz, (first, count), path)
    layout = Layout(
        None,
        labels.positive,
        indices=(first, count),
        negative=labels.negative,
        outcomes=like.outcomes if like else (0, 1),
    )
    return Dataset(X, labels.y(like), layout, None, labels.left_out)


def label_column(table: Cells, label: str | int | None, like: Layout | None) -> str | None:
    """The one named, or else training's, or else the likely one."""
    if label is False:
        return None
    if label is not None:
        return table.find(label, "label")
    if like is None:
        return guess_label(table)
    name = match_name(like.label, table.columns) if like.label else None
    return name if name and table.columns[name].null_count < table.lines.size else None


def _ranged(values: Values, column: Column) -> Column:
    """With the range of its dates or durations, by which a later file's bare numbers are read."""
    if column.kind not in (DATE, DURATION) or np.isnan(days := np.asarray(values)).all():
        return column
    return column._replace(low=float(np.nanmin(days)), high=float(np.nanmax(days)))


def table_dataset(
    table: Cells,
    label: str | int | None = None,
    positive: Any = None,
    like: Layout | None = None,
    drop: Names = (),
    aside: Names = (),
    categories: Names = (),
    row_id: str | int | None = None,
    **spelling: Any,
) -> Dataset:
    """The dataset in a table's cells. The arguments are `read_dataset`'s."""
    if row_id is not None and match_name(str(row_id), table.columns):
        aside, categories = [*as_list(aside), row_id], [*as_list(categories), row_id]
    name = label_column(table, label, like)
    text = {table.find(column, "`categories`") for column in as_list(categories)}
    kept = {table.find(column, "named"): str(column) for column in as_list(aside)}
    left_out = {name, *kept}
    if not like or like.width:
        left_out |= {table.find(column, "`drop`") for column in as_list(drop)}
    if like:
        sources, known = like.sources(table, left_out), like.known()
        features = {feature: table.columns[source] for feature, source in sources.items()}
    else:
        rest = [column for column in table.columns if column not in left_out]
        known = {column: Column(CATEGORY) if column in text else None for column in rest}
        features = {}
    if not known:
        raise InputError(f"{table.path}: no column is left for features. Is the file delimited?")
    labels = _labels(table, name, positive, like)
    if labels.found and labels.found.left_out and not like:
        table = table.take(np.flatnonzero(labels.found.rows))
    converter = Converter(known, **spelling)
    converted = converter.convert(replace(table, columns={**table.columns, **features}))
    kinds_aside = {column: Column(CATEGORY) if column in text else None for column in kept}
    if like:  # an input that is set aside too is read as training had it
        kinds_aside |= {
            source: known[feature] for feature, source in sources.items() if source in kept
        }
    apart = {kept[c]: one for c, one in Converter(kinds_aside, **spelling).convert(table).items()}
    extra = frame_of(apart, table.lines.size)
    attach_notes(extra, {name: column for name, (_, column) in apart.items()})
    layout = like or Layout(
        name, (), {feature: _ranged(*one) for feature, one in converted.items()}
    )
    layout = replace(layout, label=name, positive=labels.positive, negative=labels.negative)
    X = layout.noted(frame_of(converted, table.lines.size))
    return Dataset(X, labels.y(like), layout, extra, labels.left_out)


def read_dataset(
    path: str | Path,
    label: str | int | None = None,
    positive: Label | Sequence[Label] | None = None,
    *,
    like: Dataset | Layout | HasLayout | HasModel | None = None,
    drop: Names = (),
    aside: Names = (),
    categories: Names = (),
    row_id: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read a delimited, Parquet, .xlsx or LIBSVM file as rows and labels.

    The format and any compression are recognised from the content, not from the name.

    Parameters
    ----------
    path : str or Path
        A file, a folder of files with the same columns, or a pattern such as `logs/*.csv`. Folders
        with names such as `region=north` add a column.
    label : str, int or False, optional
        The column of labels, or False if there is none. Without a header, columns are numbered from
        1, and -1 is the last. By default, the column named label, target, class, outcome or y.
    positive : label or list of labels, optional
        The label, or labels, of the positive class. By default it is the greater of two numbers,
        "yes" or "true", or else the rarer of two words. `Dataset.positive` reports the choice.
    like : fitted estimator, Model or Dataset, optional
        Read the file as training was read: with the same columns, types, spellings and positive
        class. The labels are then optional, and so are the columns that a model does not read.
        LIBSVM indices beyond those of training are ignored, with a warning.
    drop : str, int or list, default=()
        Columns to ignore.
    aside : str, int or list, default=()
        Columns to return in `Dataset.aside`, and not in `X`.
    categories : str, int or list, default=()
        Columns to read as categories, even if they hold numbers.
    row_id : str or int, optional
        A column that names the rows. If the file has it, it is set aside as text.
    header : bool, optional
        Whether the first row holds the column names. By default this is inferred.
    decimal : {".", ","}, optional
        The decimal mark, for a file in which numbers such as "1,234" are ambiguous.
    dayfirst : bool, optional
        Whether a date such as "01/02/2024" starts with the day, for a file that does not show it.
    encoding : str, optional
        The encoding of a text file, such as "cp1251". By default it must be Unicode.
    sheet : str, optional
        The name of the sheet to read from a workbook. By default the first.

    Returns
    -------
    Dataset
        Its `X` is a data frame, or a CSR matrix for a LIBSVM file. Its `y` is 1 for a positive row
        and 0 for a negative one, or None without labels. It also has `feature_names`, `label`,
        `positive` and `aside`.

    Raises
    ------
    InputError
        If the file cannot be read. The message names the file, the line and the cause.

    Examples
    --------
    >>> import pandas as pd
    >>> from sparseauc import read_dataset
    >>> rows = pd.DataFrame({"age": [30, 45, 70], "label": ["no", "no", "yes"]})
    >>> rows.to_csv("rows.csv", index=False)
    >>> data = read_dataset("rows.csv")
    >>> data.feature_names, data.y.tolist(), data.positive
    (['age'], [0, 0, 1], 'yes')
    """
    path, layout = Path(path).expanduser(), layout_of(like)
    with within_memory(f"{path}: reading it", READ_LESS):
        hint = label if layout is None or label else layout.heading
        heading = hint if isinstance(hint, str) else None
        named = [label, row_id, *as_list(drop), *as_list(aside), *as_list(categories)]
        needed = {*map(str, named), *(layout.columns if layout else ())}
        file = Source(path, header, heading, encoding, sheet, needed)
        if file.form == "libsvm":
            if names := [*as_list(drop), *as_list(aside), *as_list(categories)]:
                raise InputError(
                    f"{path}: a LIBSVM file has no named columns, such as {names[0]!r}."
                )
            return _from_libsvm(file.whole_libsvm(), path, label is not False, positive, layout)
        source = file.whole_table()
        spelling = {"decimal": decimal, "dayfirst": dayfirst}
        data = table_dataset(
            source, label, positive, layout, drop, aside, categories, row_id, **spelling
        )
    if layout is None:
        _warn_of_serial_dates(data, path)
    return data
