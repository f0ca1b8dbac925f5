"""Users' codes and sentences for the reasons, which may differ by an input's value."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import BOOLEAN, CATEGORY, DATE, match_name
from sparseauc.data.sources import Source
from sparseauc.model.formula import Values
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis
from sparseauc.model.wording import MISSING, just_below

_KEYS = {"code": "+", "text": "; "}  # with what joins those of a pair's inputs
_COMPARISON = re.compile(r"(<=|>=|[<>≤≥])\s*(\S+)")

Entry = Mapping[str, str | None]  # a code, a text, or both
Wording = str | Path | Mapping[str | tuple[str, str], str | Entry] | None


def read_wording(path: str | Path) -> dict[str | tuple[str, str], Entry]:
    """The `code` and `text` of each line of a table, by its `input` or by that and its `bin`."""
    table = Source(Path(path).expanduser(), True, "input").whole_table()
    names = {key: name for key in (*_KEYS, "bin") if (name := match_name(key, table.columns))}
    if not names.keys() & _KEYS:
        raise InputError(f"{path}: needs a column `input`, and `code` or `text` or both.")
    names["input"] = table.find("input", "wording")
    cells = {key: table.columns[name].cast(pa.string()) for key, name in names.items()}
    lines = pa.table(cells).to_pandas()
    table.refuse(names["input"], lines["input"].isna(), "names no input")
    is_repeated = lines.duplicated([key for key in ("input", "bin") if key in lines])
    table.refuse(names["input"], is_repeated, "has an earlier line too")
    entries: dict[str | tuple[str, str], Entry] = {}
    for line in pa.table(cells).to_pylist():
        name, where = line.pop("input"), line.pop("bin", None)
        entries[(name, where) if where else name] = line
    return entries


class Cases(NamedTuple):
    """The entries of an input that depend on its value. Case 0 is that of all other values."""

    axis: Axis
    of_bin: NDArray[np.intp]
    entries: list[Entry]


def _range(text: str) -> tuple[float, float]:
    """The ends of "> 30, <= 60" as cuts: the range lies above the first and up to the second."""
    low, high = -np.inf, np.inf
    for piece in re.split(r"\s*,\s+|\s*,(?=[<>≤≥])|\s+and\s+", text):
        if (match := _COMPARISON.fullmatch(piece)) is None:
            raise ValueError(piece)
        sign, number = match[1], float(match[2])
        cut = just_below(number) if sign in ("<", ">=", "≥") else number
        low, high = (low, min(high, cut)) if sign[0] in "<≤" else (max(low, cut), high)
    if not low < high:
        raise ValueError(text)
    return low, high


def _cases(schema: Schema, j: int, specials: NDArray, given: Mapping[str, Entry]) -> Cases:
    """Raise a `KeyError` with any bin that cannot be read.

    A single value goes before a range, and an earlier range before a later one. The model's special
    values lie in no range.
    """
    kind, missing = schema.kind(j), 0
    singles: dict[float, int] = {}
    ranges: dict[tuple[float, float], int] = {}
    for case, text in enumerate(given, 1):
        word = text.strip().lower()
        code = schema.codes(j, [text], {})[0] if kind == CATEGORY else np.nan
        if code >= 0 and word != MISSING:
            singles[code] = case
        elif word in (MISSING, "missing"):
            missing = case
        elif kind == BOOLEAN and word in ("false", "true"):
            singles[float(word == "true")] = case
        elif kind in (CATEGORY, DATE):
            raise KeyError(text)
        else:
            try:
                if _COMPARISON.match(word):
                    ranges.setdefault(_range(word), case)
                else:
                    singles[float(word)] = case
            except ValueError:
                raise KeyError(text) from None
    if kind == CATEGORY:
        axis = Axis(j, True, np.array(sorted(singles), float))
        of_bin = [*(singles[code] for code in axis.cuts), 0]
    else:
        cuts = np.unique([end for ends in ranges for end in ends if np.isfinite(end)])
        axis = Axis(j, False, cuts, np.union1d(specials, list(singles)))
        of_bin = [
            next((case for (low, high), case in ranges.items() if low < top <= high), 0)
            for top in (*cuts, np.inf)
        ]
        of_bin += [singles.get(value, 0) for value in axis.specials]
    return Cases(axis, np.array([*of_bin, missing]), [{}, *given.values()])


class Worded:
    """The code and the text of each part of a score, which is one input or a pair.

    Parameters
    ----------
    wording : path or mapping, optional
    schema : Schema
    names : mapping
        The name of each of the model's inputs, by its position.
    specials : mapping
        The special values of any of them.

    Attributes
    ----------
    keys : list of str
        Those of "code" and "text" that the wording has.
    cases : dict of Cases
        By position, for the inputs whose wording depends on their value.
    """

    def __init__(
        self,
        wording: Wording,
        schema: Schema,
        names: Mapping[int, str],
        specials: Mapping[int, NDArray],
    ) -> None:
        given = read_wording(wording) if isinstance(wording, str | Path) else wording or {}
        place = wording if isinstance(wording, str | Path) else "`wording`"
        known = schema.names or list(names.values())
        self._names = names
        self._entries: dict[frozenset, Entry] = {}
        by_bin: dict[str | None, dict[str, Entry]] = {}
        used: set[str] = set()
        for key, words in given.items():
            name, where = key if isinstance(key, tuple) else (key, None)
            pieces = [name] if match_name(name, known) else re.split(r" [×x] ", name)
            if None in (inputs := [match_name(piece, known) for piece in pieces]):
                raise InputError(f"{place}: {unknown_name('input', name, known)}"[:600])
            used.update(entry := {"text": words} if isinstance(words, str) else words)
            if where is None:
                self._entries[frozenset(inputs)] = entry
            elif len(inputs) > 1:
                raise InputError(f"{place}: the pair {name!r} takes no bin; its inputs do.")
            else:
                by_bin.setdefault(inputs[0], {})[str(where)] = entry
        self.keys = [key for key in _KEYS if key in used]
        self.cases: dict[int, Cases] = {}
        for j, name in names.items():
            try:
                if name in by_bin:
                    self.cases[j] = _cases(schema, j, specials.get(j, np.zeros(0)), by_bin[name])
            except KeyError as error:
                raise InputError(
                    f"{place}: {name!r} has no bin {error}. A bin is `missing`, a level of "
                    f"training, a number, or a range of numbers such as `> 30, <= 60`."
                ) from None

    def varying(self, part: Sequence[int]) -> list[Cases]:
        """The cases of those inputs of a part that have any."""
        return [self.cases[j] for j in part if j in self.cases]

    def places(self, part: Sequence[int], values: Values, rows: NDArray) -> NDArray[np.intp]:
        """For the rows in a mask, their places in the `words` of a part."""
        places = np.zeros(np.count_nonzero(rows), np.intp)
        for axis, of_bin, entries in self.varying(part):
            places = places * len(entries) + of_bin[axis.bins(values[axis.column][rows])]
        return places

    def words(self, part: Sequence[int], key: str) -> list[str | None]:
        """A part's code or text, for each combination of its inputs' cases."""
        choices: list[list[Entry]] = [
            self.cases[j].entries if j in self.cases else [{}] for j in part
        ]
        return [self._word(part, key, chosen) for chosen in product(*choices)]

    def _word(self, part: Sequence[int], key: str, chosen: Sequence[Entry]) -> str | None:
        """A pair has those of its two inputs, unless it has its own and neither's bin does."""
        by_bin = [entry.get(key) for entry in chosen]
        general = self._entries.get(frozenset(self._names[j] for j in part), {}).get(key)
        if len(part) == 1:
            word = general if by_bin[0] is None else by_bin[0]
            if word is None:
                return self._names[part[0]] if key == "text" else None
            return str(word)
        if general is not None and all(word is None for word in by_bin):
            return str(general)
        singles = (self._word([j], key, [entry]) for j, entry in zip(part, chosen, strict=True))
        return _KEYS[key].join(filter(None, singles)) or None
