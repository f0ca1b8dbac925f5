"""CSHT: Algorithm 1 of Wang, Liu and Gu, for a score that is linear in the given features.

"Towards Nonlinear Sparse AUC Maximization via Compositional Stochastic Hard Thresholding".
`sparseauc.attack` has the same algorithm for any differentiable score.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.losses import (
    pairwise_snapshot,
)
from sparseauc.kernels.projections import (
    FIRST_CUT,
    add,
    clip_norm,
    dot,
    keep_largest,
)
from sparseauc.kernels.rows import Rows, row_add, row_dot
from sparseauc.solvers.base import (
    Fit,
    Solver,
    support_size,
)
from sparseauc.solvers.problem import Problem, linear_scores
from sparseauc.solvers.steps import pairwise_step

_BLOWN_UP = 10.0  # times the loss of the zero model


@kernel
def _batch_scores(X: Rows, batch: NDArray, w: NDArray, out: NDArray) -> None:
    """Scores of the rows `batch`. Four dense rows at a time keep more loads in flight."""
    done = 0
    if not isinstance(X, tuple):
        done = batch.size - batch.size % 4
        for at in range(0, done, 4):
            a, b, c, d = X[batch[at]], X[batch[at + 1]], X[batch[at + 2]], X[batch[at + 3]]
            sa = sb = sc = sd = np.float32(0)
            for j in range(w.size):
                sa += a[j] * w[j]
                sb += b[j] * w[j]
                sc += c[j] * w[j]
                sd += d[j] * w[j]
            out[at], out[at + 1], out[at + 2], out[at + 3] = sa, sb, sc, sd
    for at in range(done, batch.size):
        out[at] = row_dot(X, batch[at], w)


@kernel
def inner_steps(
    X: Rows,
    positive: NDArray,
    means: NDArray,
    weights: NDArray,
    snapshot: tuple,
    samples: NDArray,
    w: NDArray,
    eta: float,
    k: int,
    radius: float,
) -> None:
    """Lines 6 to 15. A row of `samples` is i, j, then the batch; no batch means exact means."""
    scores, mean_scores, gradient = snapshot
    size = samples.shape[1] - 2
    current, drift, cut = np.empty(size, np.float32), np.empty(2), FIRST_CUT
    for sample in samples:
        i, j, batch = sample[0], sample[1], sample[2:]
        # The two terms of (6) differ only through the changes in h_i and in the class means.
        for own in range(2):
            drift[own] = 0.0 if size else dot(means[own], w) - mean_scores[own]
        _batch_scores(X, batch, w, current)
        for at in range(size):
            own = 1 if positive[batch[at]] else 0
            drift[own] += weights[own] * (current[at] - scores[batch[at]]) / size
        class_i, class_j = (1 if positive[i] else 0), (1 if positive[j] else 0)
        e = 2 * weights[class_i] * (row_dot(X, i, w) - scores[i] - drift[class_i])
        q = 2 * (drift[0] - drift[1])
        along_j = -weights[class_j] * ((q if class_j else -q) + (e if class_i == class_j else 0.0))
        if isinstance(X, tuple):
            add(-eta, gradient, w)
            row_add(X, i, -eta * e, w)
            row_add(X, j, -eta * along_j, w)
        else:
            a, b, c = np.float32(eta * e), np.float32(eta * along_j), np.float32(eta)
            for at in range(w.size):
                w[at] -= a * X[i, at] + b * X[j, at] + c * gradient[at]
        cut = keep_largest(w, k, cut)
        clip_norm(w, radius)


def run_stage(
    problem: Problem, w: NDArray, samples: NDArray, eta: float, k: int, radius: float
) -> None:
    """One stage from the float32 reference point `w`, in place, on the given int64 samples."""
    data = problem.rows, problem.positive, problem.class_means, problem.class_weights
    inner_steps(*data, pairwise_snapshot(*data, w), samples, w, eta, k, radius)


def training_loss(problem: Problem, w: NDArray) -> float:
    """L(w) on the training rows; 1 for the zero model."""
    scores = linear_scores(problem.X, w)
    high, low = scores[problem.positive], scores[~problem.positive]
    return float((1 - high.mean() + low.mean()) ** 2 + high.var() + low.var())


@dataclass(frozen=True)
class CSHT(Solver):
    """Variance-reduced hard thresholding on the compositional form of the pairwise loss."""

    positive = (*Solver.positive, "stage_length")
    budget = "stages"

    k: int | None = None
    step: float = 0.1
    stages: int = 40
    stage_length: float = 1.0  # m, in units of n
    batch: int = 16  # A
    radius: float = 1e4  # ω
    inner: Literal["sampled", "exact"] = "sampled"
    output: Literal["random", "last"] = "random"

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        n, k = problem.n, support_size(self.k, problem.d)
        m = max(1, round(self.stage_length * n))
        batch = self.batch if self.inner == "sampled" else 0
        # Calls are counted for the algorithm as printed, whatever is cached or skipped here.
        calls = 3 * n + m * (2 * (batch or n) + 4)
        eta, w = pairwise_step(self.step, problem), np.zeros(problem.d, np.float32)
        for stage in range(1, self.stages + 1):
            # Line 16 returns a random iterate. Drawing it first saves the steps after it.
            steps = int(rng.integers(m)) if self.output == "random" else m
            samples = rng.integers(n, size=(steps, 2 + batch))
            run_stage(problem, w, samples, eta, k, float(self.radius))
            if stage == self.stages and training_loss(problem, w) > _BLOWN_UP:
                w[:] = np.nan  # the ball kept the weights finite, but the run diverged
            yield Fit(w.copy(), stage * (1 + m * (2 + batch) / n), stage * calls)
