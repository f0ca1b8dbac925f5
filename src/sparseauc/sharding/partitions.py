"""Rows in pieces, and the one way to pass over them."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Matrix
from sparseauc.core.progress import Progress
from sparseauc.model.schema import Schema

T = TypeVar("T")
_MERGED_AT_ONCE = 4


class Block(NamedTuple):
    """Some rows as their source holds them, and a frame of `notes` on each.

    Every row has a `key`, its place in the source, and a `label`. A reader may note more.
    """

    table: Any
    notes: Frame


class Outcomes(NamedTuple):
    """Each row's place among the classes, its weight, and whether it is a test row."""

    classes: NDArray[np.intp]
    weights: NDArray[np.float64]
    is_test: NDArray[np.bool_]


class Reader(ABC):
    """What a pass must know of one kind of source. It travels to the workers."""

    @abstractmethod
    def blocks(self, piece: Any) -> Iterator[Block]:
        """The rows of one piece, a few megabytes at a time."""

    @abstractmethod
    def take(self, table: Any, rows: NDArray) -> Any:
        """A copy of some rows of a block's table."""

    @abstractmethod
    def join(self, tables: list[Any]) -> Any:
        """The rows of several tables."""

    @abstractmethod
    def values(self, block: Block, schema: Schema) -> NDArray[np.float64]:
        """The columns of `schema`, as its `values`."""

    @abstractmethod
    def outcomes(self, block: Block) -> Outcomes:
        """What a fit must know of the rows, beside their values."""


def _folded(reader: Reader, step: Callable, piece: Any) -> Any:
    state = None
    for block in reader.blocks(piece):
        state = step(reader, block, state)
    return state


def _merged(merge: Callable, *states: Any) -> Any:
    present = [state for state in states if state is not None]
    return reduce(merge, present) if present else None


@dataclass(frozen=True)
class Partitions:
    """`pieces` that `reader` can read: in this process, or as tasks of the current Dask client."""

    reader: Reader
    pieces: Sequence[Any]
    on_dask: bool = False
    quiet: bool = True
    n_rows: int | None = None

    def fold(
        self, title: str, step: Callable[[Any, Block, T | None], T], merge: Callable[[T, T], T]
    ) -> T:
        """`step` adds a block to a state. It is pure, and `merge` joins states in a fixed order.

        So a lost task can run again, and neither the workers nor their timing change the result.
        """
        if self.on_dask:
            from dask import delayed

            task = delayed(partial(_folded, self.reader, step), name=title.lower(), traverse=False)
            tasks = list(map(task, self.pieces))
            while len(tasks) > 1:
                runs = (
                    tasks[at : at + _MERGED_AT_ONCE] for at in range(0, len(tasks), _MERGED_AT_ONCE)
                )
                tasks = [delayed(_merged)(merge, *run) for run in runs]
            return _computed(tasks[0], self.quiet)
        state: Any = None
        with Progress(title, self.quiet, self.n_rows) as progress:
            for block in (block for piece in self.pieces for block in self.reader.blocks(piece)):
                state = step(self.reader, block, state)
                progress(len(block.notes))
        return state

    def total(
        self, schema: Schema, measure: Callable[[Matrix, NDArray, NDArray], T], with_test: bool
    ) -> T:
        """The sum of what `measure` makes of the encoded rows, their classes and their weights."""

        def step(reader: Reader, block: Block, state: Any) -> Any:
            classes, weights, is_test = reader.outcomes(block)
            if not (rows := np.flatnonzero((weights > 0) & (with_test | ~is_test))).size:
                return state
            if rows.size < classes.size:  # the others may hold words that training never had
                block = Block(reader.take(block.table, rows), block.notes.take(rows))
            X = schema.expand(reader.values(block, schema))
            block_total = measure(X, classes[rows], weights[rows])
            return block_total if state is None else state + block_total

        return self.fold("Summing", step, add)


def _computed(task: Any, quiet: bool) -> Any:
    if not quiet:
        from distributed import progress

        progress(task := task.persist(), out=sys.stderr)
        print(file=sys.stderr)
    return task.compute()
