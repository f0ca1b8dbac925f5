"""A bounded sample that stands for any number of rows, in two passes.

The first draws evenly within each label, for a pilot model. The second keeps each row with a
chance that grows with the pilot's surprise, and weights it by the inverse of that chance (Fithian
and Hastie, 2014; Wang, Zhang and Wang, 2021). A rare class is kept whole.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import ColumnWarning, InputError, silenced
from sparseauc.core.limits import usable_memory_mb
from sparseauc.data.patterns import scrambled
from sparseauc.families.registry import KERNELS
from sparseauc.fitting.sample import Sample, targets_of
from sparseauc.fitting.settings import Settings
from sparseauc.model.model import Coded, Model
from sparseauc.model.schema import Schema
from sparseauc.sharding.partitions import Block, Outcomes, Partitions, Reader
from sparseauc.sharding.words import FirstWords

_MOST_CELLS, _MOST_ROWS, _LEAST_ROWS = 15_000_000, 1_000_000, 20_000
_BYTES_PER_CELL = 150
_PILOT_ROWS = 60_000
_SMALL_BLOCK = 2000
_MOST_LABELS = 1000
_EVEN_SHARE = 0.25  # of a class's sample, which goes evenly to all its rows, since a pilot errs
PILOT, KEPT, TEST = 1, 2, 3  # the draws that each row has


def row_limit(n_columns: int) -> int:
    """The most rows that are fitted without sampling. Under a tight limit on memory, fewer."""
    cells = min(_MOST_CELLS, 1e6 * usable_memory_mb() / _BYTES_PER_CELL)
    return int(np.clip(cells // n_columns, _LEAST_ROWS, _MOST_ROWS))


def draws(keys: Any, seed: int, purpose: int) -> NDArray[np.float64]:
    """A uniform number for each key, whatever block or worker it comes by."""
    salt = np.random.default_rng([seed, purpose]).integers(2**63, dtype=np.uint64)
    return scrambled(scrambled(np.asarray(keys).astype(np.uint64)) + salt) / 2.0**64


def _taken(reader: Reader, block: Block, rows: NDArray) -> Block:
    return Block(reader.take(block.table, rows), block.notes.take(rows))


def _joined(reader: Reader, blocks: list[Block]) -> Block:
    notes = pd.concat([block.notes for block in blocks], ignore_index=True)
    return Block(reader.join([block.table for block in blocks]), notes)


@dataclass(frozen=True)
class Survey:
    """The number of rows of each label, and those of them whose draws are least.

    `bars` has the greatest draw kept of any label that has more rows than are kept. The first
    row with each of the `words` is kept too.
    """

    reader: Reader
    size: int
    counts: Counter[Any] = field(default_factory=Counter)
    blocks: list[Block] = field(default_factory=list)
    bars: dict[Any, float] = field(default_factory=dict)
    words: FirstWords = FirstWords()

    def __add__(self, other: "Survey") -> "Survey":
        counts = self.counts + other.counts
        if len(counts) > _MOST_LABELS:
            raise InputError(f"the rows have over {_MOST_LABELS:,} labels. Is the column right?")
        blocks, words = self.blocks + other.blocks, self.words + other.words
        both = replace(self, counts=counts, blocks=blocks, words=words)
        return (
            both.cut() if sum(len(block.notes) for block in both.blocks) > 2 * self.size else both
        )

    def cut(self) -> "Survey":
        """With one block, which has an equal share of `size` for each label."""
        notes = (block := _joined(self.reader, self.blocks)).notes
        each = max(self.size // max(len(self.counts), 2), 2)
        ranks = notes.groupby("label", observed=True)["draw"].rank(method="first")
        bars = dict(notes.loc[ranks == each, ["label", "draw"]].itertuples(index=False))
        is_kept = (ranks <= each) | notes["key"].isin(self.words.rows)
        kept = _taken(self.reader, block, np.flatnonzero(is_kept))
        return replace(self, blocks=[kept], bars=bars)

    @property
    def copies(self) -> NDArray[np.float64]:
        """After `cut`, how many rows each kept one stands for."""
        codes, labels = pd.factorize(self.blocks[0].notes["label"])
        return (np.array([self.counts[label] for label in labels]) / np.bincount(codes))[codes]


def survey(partitions: Partitions, max_rows: int, seed: int) -> Survey:
    """The first pass."""
    empty = Survey(partitions.reader, min(max_rows, _PILOT_ROWS))

    def step(reader: Reader, block: Block, state: Survey | None) -> Survey:
        state, (codes, labels) = state or empty, pd.factorize(block.notes["label"])
        block_draws = draws(block.notes["key"], seed, PILOT)
        bars = np.array([state.bars.get(label, 1.0) for label in labels])
        words = state.words.after(block)
        rows = np.flatnonzero((block_draws <= bars[codes]) | block.notes["key"].isin(words.rows))
        kept = _taken(reader, Block(block.table, block.notes.assign(draw=block_draws)), rows)
        counts = Counter(dict(zip(labels, np.bincount(codes).tolist(), strict=True)))
        return state + replace(
            empty, counts=counts, blocks=[kept] if rows.size else [], words=words
        )

    surveyed = partitions.fold("Surveying", step, add)
    return replace(surveyed, words=surveyed.words.among_numbers()).cut()


@dataclass(frozen=True)
class Sieve:
    """The chance of each row to be kept: `scales`·weight·(surprise + `floors`), by class."""

    pilot: Model
    scales: NDArray[np.float64]
    floors: NDArray[np.float64]

    def fits(self, values: NDArray, classes: NDArray) -> NDArray[np.float64]:
        """The pilot's probability of each row's own class."""
        return self.pilot.probabilities(Coded(values))[np.arange(classes.size), classes]


def _pilot(X: Frame, classes: NDArray, copies: NDArray) -> Model:
    """An additive model of an even draw, with the odds of all the rows."""
    with silenced(ColumnWarning):  # the fit gives them
        schema, known = Schema.learn(X, coded=True), np.arange(classes.max() + 1)
    sample = Sample(schema.apply(X), targets_of(classes, known), None, schema)
    if (
        classes.max() < 1
        or not all(target.any() for target in sample.targets)
        or sample.targets[0].all()
    ):
        raise InputError("a class has no training rows; AUC needs two.")
    rankers = KERNELS["additive"].fit(Settings(), sample)
    for at, (ranker, target) in enumerate(zip(rankers, sample.targets, strict=True)):
        shifted = ranker.calibration.intercept + float(
            np.log(copies[target].mean() / copies[~target].mean())
        )
        rankers[at] = replace(ranker, calibration=replace(ranker.calibration, intercept=shifted))
    return Model(schema, known, rankers)


def _scale(merits: NDArray, copies: NDArray, wanted: float) -> float:
    """The factor at which chances of factor·merit, up to 1, keep the rows `wanted`."""
    if wanted >= copies[merits > 0].sum():
        return np.inf
    scale = wanted / (copies @ merits)
    for _ in range(50):
        scale *= wanted / (copies @ np.minimum(scale * merits, 1))
    return scale


def sieve(X: Frame, outcomes: Outcomes, copies: NDArray, max_rows: int) -> Sieve:
    """From the rows of a survey, of which each stands for `copies`. Test rows have no say."""
    rows = np.flatnonzero(~outcomes.is_test)
    X, classes, weights = X.iloc[rows], outcomes.classes[rows], outcomes.weights[rows]
    copies = copies[rows] * copies.sum() / copies[rows].sum()
    pilot, sizes = _pilot(X, classes, copies), np.bincount(classes, copies)
    fitted = Sieve(pilot, np.zeros(sizes.size), np.zeros(sizes.size))
    surprises = 1 - fitted.fits(pilot.schema.apply(X)[:, pilot.inputs], classes)
    room = float(max_rows)
    for left, at in zip(range(sizes.size, 0, -1), np.argsort(sizes), strict=True):
        of_class, wanted = classes == at, min(sizes[at], room / left)
        fitted.floors[at] = surprises[of_class].mean() * _EVEN_SHARE / (1 - _EVEN_SHARE) + 1e-12
        merits = weights[of_class] * (surprises[of_class] + fitted.floors[at])
        fitted.scales[at], room = (
            _scale(merits, copies[of_class], wanted * (1 + 1e-9)),
            room - wanted,
        )
    return fitted


class Drawn(NamedTuple):
    """The sample in the order of its source. Its notes have `copies`, `weight` and `is_test`."""

    block: Block
    unit: float  # the weight that tells as much as one row


def draw(partitions: Partitions, sieve: Sieve, seed: int, sure: Sequence[int] = ()) -> Drawn:
    """The second pass. The rows whose keys are `sure` are kept, unless they have no weight."""
    schema = sieve.pilot.narrowed.schema

    def step(reader: Reader, block: Block, state: list[Block] | None) -> list[Block]:
        classes, weights, is_test = reader.outcomes(block)
        if not weights.all():  # such rows may hold words that the pilot never saw
            if not (rows := np.flatnonzero(weights)).size:
                return state or []
            block = _taken(reader, block, rows)
            classes, weights, is_test = classes[rows], weights[rows], is_test[rows]
        fits = sieve.fits(reader.values(block, schema), classes)
        merits = weights * (1 - fits + sieve.floors[classes])
        chances = np.minimum(np.minimum(sieve.scales[classes], 1e100) * merits, 1)
        chances[block.notes["key"].isin(sure)] = 1
        rows = np.flatnonzero(draws(block.notes["key"], seed, KEPT) < chances)
        table, notes = _taken(reader, block, rows)
        noted = {"copies": 1 / chances[rows], "weight": weights[rows] / chances[rows]}
        kept = Block(table, notes.assign(**noted, is_test=is_test[rows], fit=fits[rows]))
        blocks = (state or []) + ([kept] if rows.size else [])
        while blocks[1:] and len(blocks[-2].notes) <= min(len(blocks[-1].notes), _SMALL_BLOCK):
            blocks[-2:] = [_joined(reader, blocks[-2:])]  # very many would outweigh their rows
        return blocks

    block = _joined(partitions.reader, partitions.fold("Sampling", step, add))
    training = block.notes[~block.notes["is_test"]]
    weights, misses = training["weight"].to_numpy(), 1 - training["fit"].to_numpy()
    # How far the weighted residuals scatter, beside what that many separate rows would give.
    unit = (weights * misses) @ (weights * misses) / (weights @ misses**2 + 1e-300)
    return Drawn(block, float(unit) or 1.0)
