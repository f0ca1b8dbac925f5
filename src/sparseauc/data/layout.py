"""What a file to be scored must share with training, and how its columns are found."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError, warn
from sparseauc.data.cells import Cells
from sparseauc.data.columns import CATEGORY, Column, attach_notes, shifted_from
from sparseauc.data.libsvm import LibsvmRows


@dataclass(frozen=True)
class Layout:
    """The columns and labels of a dataset, which a later file must match to be scored.

    Attributes
    ----------
    label : str or None
        The name of the column of labels.
    positive : sequence of str
        The labels of the positive class.
    columns : dict
        The features of a table, each with what training saw in it.
    indices : sequence of int
        Of a LIBSVM file: the first index, and how many there are.
    width : int
        If training had no names: how many columns it had. `columns` are then x0, x1 and so on.
    is_guess : bool
        Whether `positive` is a model's class, which the file may spell in another way.
    trained : sequence of str
        The names of all the columns of training, if `columns` are only some of them.
    negative : sequence of str
        The labels of the negative class. Empty if they are not known, or too many to list.
    outcomes : sequence
        What `Dataset.y` holds for a negative row and for a positive one.
    """

    label: str | None
    positive: Sequence[str]
    columns: dict[str, Column] = field(default_factory=dict)
    indices: Sequence[int] = ()
    width: int = 0
    is_guess: bool = False
    trained: Sequence[str] = ()
    negative: Sequence[str] = ()
    outcomes: Sequence[Any] = (0, 1)

    def __post_init__(self) -> None:
        """A layout that was stored as JSON has a list in place of each `Column`."""
        columns = {name: Column(*column) for name, column in self.columns.items()}
        object.__setattr__(self, "columns", columns)

    @property
    def heading(self) -> str | None:
        """A column name by which the header row can be recognised."""
        names = () if self.width else self.columns
        return next((name for name in names if name[:1].isalpha()), self.label)

    @property
    def numbers(self) -> list[str]:
        """The features that are read as numbers. Dates are among them."""
        return [name for name, column in self.columns.items() if column.kind != CATEGORY]

    @property
    def categories(self) -> list[str]:
        """The features that are read as text."""
        return [name for name, column in self.columns.items() if column.kind == CATEGORY]

    def known(self) -> dict[str, Column | None]:
        """A copy of `columns`, for a `Converter`."""
        return dict(self.columns)

    def noted(self, frame: Frame) -> Frame:
        """Attach to `frame` what `fit` needs and floats cannot show: dates, spellings, labels."""
        labels = {"positive": list(self.positive), "negative": list(self.negative)}
        if list(self.outcomes) != [0, 1]:
            labels = {}  # y holds labels, and not 1 and 0 that stand for them
        return attach_notes(frame, self.columns, label=self.label, **labels)

    def sources(self, table: Cells, left_out: Collection[str | None]) -> dict[str, str]:
        """For each feature, the column of `table` that holds it."""
        if not self.columns:
            raise InputError(f"{table.path}: a table, but the model's data was a LIBSVM file.")
        if not self.width:
            sources = {name: table.find_input(name) for name in self.columns}
            for name, source in sources.items():
                if source != name and source in (self.trained or self.columns):
                    raise InputError(f"{table.path}: has column {source!r}, but lacks {name!r}.")
            for name in shifted_from(self.trained, table.columns):
                table.find_input(name)
            return sources
        rest = [name for name in table.columns if name not in left_out]
        if len(rest) == self.width:
            return {name: rest[int(name[1:])] for name in self.columns}
        if set(rest) != set(self.columns):
            raise InputError(
                f"{table.path}: the model was fitted on {self.width:,} columns without names, and "
                f"this file has {len(rest):,}. Give them in the order of training, and name any "
                f"other as `label` or `row_id`, or under `drop`."
            )
        return {name: name for name in self.columns}

    def libsvm_indices(self, parts: Iterable[LibsvmRows], path: str | Path) -> tuple[int, int]:
        """The first index of training, and how many there were."""
        if self.indices:
            return self.indices[0], self.indices[1]
        if not self.width:
            raise InputError(f"{path}: a LIBSVM file, but the model's data was a table.")
        is_sure = False
        for rows in parts:
            if rows.first_index == 0:
                return 0, self.width
            is_sure = is_sure or rows.X.shape[1] > self.width
        if not is_sure:
            warn(f"{path}: took index 1 as the model's first column, as the file uses no index 0.")
        return 1, self.width

    @staticmethod
    def warn_of_ignored(count: int, indices: tuple[int, int], path: str | Path) -> None:
        """Warn of `count` values of a LIBSVM file, if any, whose index training lacked."""
        if count:
            warn(
                f"{path}: ignored {count:,} values whose index lies outside the training "
                f"file's, {indices[0]} to {sum(indices) - 1}."
            )


class HasLayout(Protocol):
    """A `Model`, which knows the layout of its training file."""

    @property
    def layout(self) -> Layout: ...


class HasModel(Protocol):
    """A fitted estimator."""

    @property
    def model_(self) -> HasLayout: ...


def layout_of(like: Any) -> Layout | None:
    """The layout of a `Dataset`, a `Model` or a fitted estimator."""
    if like is None or isinstance(like, Layout):
        return like
    layout = getattr(getattr(like, "model_", like), "layout", None)
    if not isinstance(layout, Layout):
        raise InputError(f"`like` must be a Dataset or a fitted model; got {like!r:.80}.")
    return layout
