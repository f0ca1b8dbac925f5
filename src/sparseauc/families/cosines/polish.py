"""Move the chosen terms' frequencies, phases and weights downhill together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.cosines.loops import BLOCK, PADDED, adam_step, batch_gradient
from sparseauc.families.cosines.terms import MAX_WIDTH, Terms

_EPOCHS = 20
_STEPS = (150, 4000)
_MOST_UNEVEN = 4
_ANGLE_RATE = 0.03  # radians
_WEIGHT_RATE = 0.01
# A squared frequency in radians costs this many rows over n times what a squared weight does:
# the fewer the rows, the smoother the terms.
_SMOOTHING_ROWS = 3000
_SMOOTHING = (0.1, 3.0)


@dataclass(frozen=True)
class TermModel:
    """log-odds = intercept + weights·terms."""

    terms: Terms
    weights: NDArray[np.float64]
    intercept: float


def _batches(
    positive: NDArray, shares: NDArray, steps: int, rng: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """The rows of each batch, and weights that make a batch's sum an unbiased mean.

    Rows of a rare class come up more often and count for less, so that no batch lacks them.
    """
    counts = np.bincount(positive, minlength=2)
    repeats = np.maximum(counts.max() // (_MOST_UNEVEN * counts), 1)[positive.astype(np.intp)]
    pool, wanted = np.repeat(np.arange(positive.size), repeats), steps * BLOCK
    passes = [rng.permutation(pool) for _ in range(-(-wanted // pool.size))]
    weights = (shares / repeats * pool.size / BLOCK).astype(np.float32)
    return np.concatenate(passes)[:wanted].reshape(steps, BLOCK), weights


def _by_role(k: int, frequency: float, phase: float, weight: float, intercept: float) -> NDArray:
    row = [frequency] * MAX_WIDTH + [phase, weight]
    return np.append(np.tile(row, k), intercept).astype(np.float32)


def polished(
    model: TermModel,
    samples: NDArray,
    positive: NDArray,
    shares: NDArray,
    penalty: float,
    rng: np.random.Generator,
) -> TermModel:
    """`model` after minibatch descent on the penalised logistic loss, at a rate that falls to 0.

    `samples` has shape (n, inputs), and `shares` sum to 1.
    """
    (n, n_inputs), terms, k = samples.shape, model.terms, model.terms.size
    steps = int(np.clip(_EPOCHS * n // BLOCK, *_STEPS))
    table = np.column_stack([terms.frequencies, terms.phases, model.weights])
    values = np.append(table, model.intercept).astype(np.float32)
    table, gradient = values[:-1].reshape(table.shape), np.zeros_like(values)
    turn = 2 * np.pi
    smoothing = np.clip(_SMOOTHING_ROWS / n, *_SMOOTHING)
    decay = _by_role(k, penalty * smoothing * turn**2, 0, penalty, 0)
    rates = _by_role(k, _ANGLE_RATE / turn, _ANGLE_RATE / turn, _WEIGHT_RATE, _WEIGHT_RATE)
    averages = np.zeros((2, values.size), np.float32)
    scratch = np.empty((n_inputs, PADDED), np.float32), np.empty((k, BLOCK), np.float32)
    batches, row_weights = _batches(positive, shares, steps, rng)
    data = positive.astype(np.float32), row_weights
    for step, rows in enumerate(batches):
        arrays = terms.inputs, table[:, :-2].copy(), table[:, -2].copy(), terms.widths
        weights, by_term = table[:, -1].copy(), gradient[:-1].reshape(table.shape)
        gradient[-1] = batch_gradient(
            samples, rows, *data, arrays, weights, values[-1], scratch, by_term
        )
        pace = min((step + 1) / 30, 1) * (1 - step / steps)
        adam_step(values, gradient, decay, averages, rates * np.float32(pace))
    terms = Terms.packed(terms.inputs, table[:, :-2], table[:, -2] % 1)
    return TermModel(terms, table[:, -1].astype(np.float64), float(values[-1]))
