"""What is known of a column, and the notes in which a data frame carries that to `fit`."""

import math
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Self

from sparseauc.core.arrays import Frame

NUMBER, CATEGORY, BOOLEAN = "number", "category", "boolean"
DATE, DURATION, EMPTY = "date", "duration", "empty"
# Numbers of which nothing was recorded. They take dates and durations too, in that unit.
DAYS, SECONDS = "days", "seconds"
IGNORED = "id"  # read as if it were empty, for good
SHARE = "share"  # the unit of percentages that count from 0 to 1
DAY_FIRST, MONTH_FIRST = "day first", "month first"

_NOTES = "sparseauc.read_dataset"
_NOTED = ("kind", "spelling", "unit", "words")


class Column(NamedTuple):
    """A column as training saw it.

    Attributes
    ----------
    kind : str
        "number", "category", "boolean", "date", "duration" or "empty".
    spelling : str or None
        The decimal mark, or "day first" or "month first", if the text of training settled it.
    low, high : float
        The range of its values, or NaN.
    unit : str or None
        What followed every number: a word, "%", or "share" for a workbook's percentages.
    words : sequence of str
        The few words, such as "unknown" or "<0.1", that stood among its numbers or dates. They
        count as missing values.
    """

    kind: str = NUMBER
    spelling: str | None = None
    low: float = math.nan
    high: float = math.nan
    unit: str | None = None
    words: Sequence[str] = ()


def name_key(name: str) -> str:
    """A heading with its letter case and spacing normalised."""
    return " ".join(unicodedata.normalize("NFC", name).split()).casefold()


def match_name(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that equals `name`, or else the only one that differs in case alone."""
    if name in names:
        return name
    wanted = name_key(name)
    matches = [other for other in names if name_key(other) == wanted]
    return matches[0] if len(matches) == 1 else None


def shifted_from(trained: Sequence[str], given: Collection[str]) -> list[str]:
    """The missing columns among those named by position, if the rest may have shifted.

    A file without a header that has lost its first column, the label, still has a column "2".
    """
    is_positional = all(name.isdecimal() and int(name) <= 2 * len(trained) for name in trained)
    if not is_positional or not set(filter(str.isdecimal, given)) - set(trained):
        return []
    return [name for name in trained if name not in given]


class _Notes(dict[str, Any]):
    """Notes that never change, so that pandas need not copy them at each step.

    They hold plain values, because pandas writes a frame's `attrs` into its Parquet file.
    """

    def __deepcopy__(self, memo: object) -> Self:
        return self


def attach_notes(frame: Frame, columns: Mapping[str, Column], **labels: Any) -> Frame:
    """Attach to `frame` the facts that `fit` needs and floats cannot show, such as labels."""
    plain = Column()
    noted = {
        name: {
            key: value for key in _NOTED if (value := getattr(column, key)) != getattr(plain, key)
        }
        for name, column in columns.items()
        if column.kind != CATEGORY
    }
    earlier = notes_of(frame)
    noted = {**earlier.get("columns", {}), **{name: note for name, note in noted.items() if note}}
    frame.attrs[_NOTES] = _Notes({**earlier, **labels, "columns": noted})
    return frame


def notes_of(frame: Frame) -> Mapping[str, Any]:
    """What `attach_notes` left on a frame, or on the one that its rows came from."""
    return frame.attrs.get(_NOTES, {})


def noted_column(frame: Frame, name: str) -> Column:
    """What a frame's notes say of one of its columns of floats."""
    return Column(**notes_of(frame).get("columns", {}).get(name, {}))
