"""One row for each rare word among a column's numbers, which a sample must not miss.

A model refuses a word that its training never had. With these rows, that of a sample knows them
all, and can read every row that the sample stands for.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from sparseauc.core.arrays import ArrowArray
from sparseauc.data.cells import Cells
from sparseauc.data.frames import column_at, to_arrow
from sparseauc.data.numerals import Vocabulary, matches, plain_numbers
from sparseauc.data.words import MOST_WORDS
from sparseauc.sharding.partitions import Block

_WORD = r"^\D*$|^\s*[<>≤≥]|\+\s*$"  # a test that is quick enough for every cell


def _text_columns(table: Any) -> Iterator[tuple[str, ArrowArray]]:
    """The columns of a file's cells, or of a data frame, that may mix numbers with words."""
    if isinstance(table, Cells):
        columns = dict(table.columns)
    else:
        columns = {
            str(name): to_arrow(column_at(table, place), str(name))
            for place, (name, dtype) in enumerate(table.dtypes.items())
            if pd.api.types.is_string_dtype(dtype)
        }
    return ((name, cells) for name, cells in columns.items() if cells.type == pa.large_string())


@dataclass(frozen=True)
class FirstWords:
    """Where each word first stands.

    Attributes
    ----------
    keys : dict
        By column, the least key of a row for each pair of a word and a label. None for a column
        that has too many words to be one of numbers.
    numbered : frozenset of str
        The columns in which some cell is no word.
    """

    keys: dict[str, dict[tuple[str, Any], int] | None] = field(default_factory=dict)
    numbered: frozenset[str] = frozenset()

    def __add__(self, other: Self) -> "FirstWords":
        keys = dict(self.keys)
        for name, added in other.keys.items():
            if (known := keys.get(name, {})) is None or added is None:
                keys[name] = None
                continue
            both = known | {pair: min(key, known.get(pair, key)) for pair, key in added.items()}
            keys[name] = both if len({word for word, _ in both}) <= MOST_WORDS else None
        return FirstWords(keys, self.numbered | other.numbered)

    def after(self, block: Block) -> "FirstWords":
        """With the words of one more block."""
        keys, numbered = {}, set()
        for name, cells in _text_columns(block.table):
            if self.keys.get(name, {}) is None:
                continue
            rows = np.flatnonzero(matches(cells, _WORD) if plain_numbers(cells) is None else ())
            if rows.size + cells.null_count < len(cells):
                numbered.add(name)
            if rows.size:
                keys[name] = _first_keys(cells.take(rows), block.notes.take(rows))
        return self + FirstWords(keys, frozenset(numbered))

    def among_numbers(self) -> "FirstWords":
        """Only the words of the columns that have numbers too."""
        keys = {name: by_word for name, by_word in self.keys.items() if name in self.numbered}
        return FirstWords(keys, self.numbered)

    @property
    def rows(self) -> list[int]:
        """The keys of the rows in which the words first stand."""
        return [key for by_word in self.keys.values() for key in (by_word or {}).values()]


def _first_keys(cells: ArrowArray, notes: pd.DataFrame) -> dict[tuple[str, Any], int] | None:
    words, (at,) = Vocabulary.of([cells])
    if len(words.text) > 10 * MOST_WORDS:
        return None
    labels, distinct = pd.factorize(notes["label"], use_na_sentinel=False)
    _, firsts = np.unique(at * len(distinct) + labels, return_index=True)
    firsts = firsts[words.is_filled[at[firsts]]]
    first_keys: dict[tuple[str, Any], int] = {}
    keys, names = notes["key"].to_numpy(), list(map(str, distinct))
    for word, row in zip(words.word_keys(at[firsts]), firsts, strict=True):
        pair = word, names[labels[row]]
        first_keys[pair] = min(int(keys[row]), first_keys.get(pair, int(keys[row])))
    return first_keys
