"""CSHT: Algorithm 1 of Wang, Liu and Gu.

"Towards Nonlinear Sparse AUC Maximization via Compositional Stochastic Hard Thresholding".
`compose` is the algorithm as printed. The kernels run it for AUC with a linear score.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sparseauc.kernels.jit import kernel
from sparseauc.kernels.rows import Rows, row_add
from sparseauc.solvers.base import Fit, Solver, support_size
from sparseauc.solvers.composition import Composition, CompositionalSolver
from sparseauc.solvers.loops.batches import all_scores, batch_scores
from sparseauc.solvers.loops.losses import pairwise_loss, pairwise_snapshot
from sparseauc.solvers.loops.projections import FIRST_CUT, add, clip_norm, dot, keep_largest
from sparseauc.solvers.loops.support import (
    Panel,
    inlined,
    scores_at,
    support_of,
    support_scores,
    support_step,
    write_back,
)
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.steps import pairwise_step

_BLOWN_UP = 2.0  # a final loss, where the zero model has 1
_PASSES_A_PART = 4  # the panel catches up with the support once steps have read this many


@inlined
def _multipliers(
    positive: NDArray, weights: NDArray, sample: NDArray, changes: NDArray, low: float, high: float
) -> tuple[float, float]:
    """The estimate (6) less the full gradient, as multiples of x_i and x_j.

    Its two terms differ only through the changes in h_i and in the class means since the snapshot.
    `changes` holds those of the sample's scores. With no batch, `low` and `high` are the means'.
    """
    if sample.size > 2:
        both = up = 0.0
        for at in range(2, sample.size):
            both += changes[at]
            up += changes[at] * np.float32(positive[sample[at]])  # a branch would be mispredicted
        low, high = (both - up) * weights[0], up * weights[1]
        low, high = low / (sample.size - 2), high / (sample.size - 2)
    class_i, class_j = (1 if positive[sample[0]] else 0), (1 if positive[sample[1]] else 0)
    e, q = 2 * weights[class_i] * (changes[0] - (high if class_i else low)), 2 * (low - high)
    return e, -weights[class_j] * ((q if class_j else -q) + (e if class_i == class_j else 0.0))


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
    changes, low, high, cut = np.zeros(samples.shape[1], np.float32), 0.0, 0.0, FIRST_CUT
    for step in range(len(samples)):
        sample = samples[step]
        i, j = sample[0], sample[1]
        if sample.size == 2:
            low, high = dot(means[0], w) - mean_scores[0], dot(means[1], w) - mean_scores[1]
        batch_scores(X, sample, samples[min(step + 1, len(samples) - 1)], w, changes)
        for at in range(sample.size):
            changes[at] -= scores[sample[at]]
        e, along_j = _multipliers(positive, weights, sample, changes, low, high)
        if isinstance(X, tuple):
            add(-eta, gradient, w)
            row_add(X, i, -eta * e, w)
            row_add(X, j, -eta * along_j, w)
        else:
            a, b, c = np.float32(eta * e), np.float32(eta * along_j), np.float32(eta)
            for at in range(w.size):
                w[at] -= a * np.float32(X[i, at]) + b * np.float32(X[j, at]) + c * gradient[at]
        cut = keep_largest(w, k, cut)
        clip_norm(w, radius)


@kernel
def _steps_on_support(
    X: NDArray,
    positive: NDArray,
    weights: NDArray,
    scores: NDArray,
    drift: NDArray,
    copy: tuple,
    samples: NDArray,
    w: NDArray,
    eta: float,
    radius: float,
) -> int:
    """Take the steps of `inner_steps` until the support outgrows the panel. Return how many."""
    support, changes = support_of(w, drift, copy), np.empty(samples.shape[1], np.float32)
    size, done = support.panel.shape[1], 0
    while done < len(samples) and size <= support.most_slots:
        sample, done = samples[done], done + 1
        support_scores(X, support, size, sample, samples[min(done, len(samples) - 1)], changes)
        for at in range(sample.size):
            changes[at] -= scores[sample[at]]
        e, along_j = _multipliers(positive, weights, sample, changes, 0.0, 0.0)
        size = support_step(X, support, size, sample[0], eta * e, sample[1], eta * along_j, radius)
    write_back(support, size, w)
    return done


def run_stage(
    problem: Problem,
    w: NDArray,
    samples: NDArray,
    eta: float,
    k: int,
    radius: float,
    panel: Panel | None = None,
    loss_limit: float = np.inf,
) -> None:
    """One stage from the float32 reference point `w`, in place, on the given int64 samples.

    The ball keeps an unstable run finite, so a `w` whose loss exceeds `loss_limit` becomes NaN,
    which ends the run.
    """
    X, unit = problem.stored
    positive, weights = problem.positive, problem.class_weights
    data = X, positive, problem.class_means / np.float32(unit), weights
    # The kernels weigh the stored values, which are the features over `unit`.
    w *= unit
    eta, radius = eta * unit**2, radius * unit
    copy = panel.follow(w) if panel else None
    scores = scores_at(X, problem.n, w, copy)
    if pairwise_loss(scores, positive) > loss_limit:
        w[:] = np.nan
        return
    snapshot = pairwise_snapshot(*data, w, scores)
    known = X, positive, weights, scores, np.float32(eta) * snapshot[2]
    length = -(-len(samples) // (1 + samples.size // (_PASSES_A_PART * problem.n))) or 1
    for start in range(0, len(samples), length):
        part = samples[start : start + length]
        copy = panel.follow(w) if panel and start else copy
        done = _steps_on_support(*known, copy, part, w, eta, radius) if copy else 0
        if done < len(part):
            inner_steps(*data, snapshot, part[done:], w, eta, k, radius)
    w /= unit


def training_loss(problem: Problem, w: NDArray) -> float:
    """L(w) on the training rows; 1 for the zero model."""
    X, unit = problem.stored
    return pairwise_loss(all_scores(X, problem.n, w * np.float32(unit)), problem.positive)


@dataclass(frozen=True)
class CSHT(CompositionalSolver):
    """Compositional stochastic hard thresholding, for AUC with at most `k` nonzero weights.

    The objective is::

        minimise  L(w)   subject to  ‖w‖₀ ≤ k  and  ‖w‖₂ ≤ radius

    L is the pairwise square loss: the mean of (1 - w·x⁺ + w·x⁻)² over all pairs of a positive row
    x⁺ and a negative row x⁻. The method also takes any `Composition`, whose objective then replaces
    L.

    Each stage computes the exact gradient at a reference point, and then takes variance-reduced
    stochastic steps. After each step, all but the `k` largest weights are set to zero.

    Parameters
    ----------
    k : int, optional
        The largest number of nonzero weights. By default a quarter of the features.
    step : float, default=0.1
        The step size η. For AUC it is multiplied by p(1 - p), where p is the share of positives,
        and divided by the mean squared norm of the rows.
    stages : int, default=40
        The number of stages.
    stage_length : float, default=1.0
        The number of steps in a stage, m, as a multiple of the number of rows.
    batch : int, default=16
        The number of rows, A, that estimate the inner means at each step.
    radius : float, default=1e4
        The bound ω on the l2 norm of the weights.
    inner : {"sampled", "exact"}, default="sampled"
        Whether the inner means are estimated from a batch, as in the paper, or computed exactly.
    output : {"random", "last"}, default="random"
        The iterate that ends a stage: a random one, as in the paper, or the last.
    loss_limit : float, default=1000
        For AUC, the run has diverged once L exceeds this at the start of a stage. The zero model
        has an L of 1.

    References
    ----------
    Wang, Liu and Gu, "Towards Nonlinear Sparse AUC Maximization via Compositional Stochastic Hard
    Thresholding", Algorithm 1.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc.solvers import CSHT, Problem
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> fit = CSHT(k=2).fit(Problem(X, X[:, 1] + X[:, 4] > 1))
    >>> np.flatnonzero(fit.coef).tolist()
    [1, 4]
    """

    positive = (*Solver.positive, "stage_length", "loss_limit")
    budget = "stages"

    k: int | None = None
    step: float = 0.1
    stages: int = 40
    stage_length: float = 1.0
    batch: int = 16
    radius: float = 1e4
    inner: Literal["sampled", "exact"] = "sampled"
    output: Literal["random", "last"] = "random"
    loss_limit: float = 1e3

    @property
    def calls_per_stage(self) -> float:
        """The oracle calls of a stage with sampled inner means, divided by the number of rows."""
        return 3 + self.stage_length * (2 * self.batch + 4)

    def compose(self, problem: Composition, rng: np.random.Generator) -> Iterator[Fit]:
        n, k = problem.n, support_size(self.k, problem.size)
        m = max(1, round(self.stage_length * n))
        batch = self.batch if self.inner == "sampled" else 0
        calls = 2 * problem.n_inner + problem.n_outer + m * (2 * (batch or problem.n_inner) + 4)
        G, dG, dF, w = problem.G, problem.dG, problem.dF, problem.first_point()
        for stage in range(1, self.stages + 1):
            reference, known = w, G(w)
            gradient = dG(w, dF(known))
            steps = int(rng.integers(m)) if self.output == "random" else m  # line 16
            counts = [problem.n_outer] + [problem.n_inner] * (1 + batch)
            for sample in rng.integers(counts, size=(steps, 2 + batch)):
                i, j, rows = sample[:1], sample[1:2], sample[2:]
                estimate = known - G(reference, rows) + G(w, rows) if batch else G(w)  # (5)
                change = dG(w, dF(estimate, i), j) - dG(reference, dF(known, i), j)
                w = w - self.step * (change + gradient)  # (6)
                # H_k. Ties go to the lower index, and NaN stays, so that divergence shows.
                w[np.argsort(np.where(np.isnan(w), -np.inf, -abs(w)), kind="stable")[k:]] = 0
                w /= max(1, np.linalg.norm(w) / self.radius)
            yield Fit(w.copy(), stage * (1 + m * (2 + batch) / n), stage * calls)

    def iterate(self, problem: Problem, rng: np.random.Generator, parts: int = 1) -> Iterator[Fit]:
        n, k = problem.n, support_size(self.k, problem.d)
        m = max(1, round(self.stage_length * n))
        batch = self.batch if self.inner == "sampled" else 0
        # Calls are counted for the algorithm as printed, whatever is cached or skipped here.
        calls = 3 * n + m * (2 * (batch or n) + 4)
        eta, w = pairwise_step(self.step, problem), np.zeros(problem.d, np.float32)
        X = problem.stored[0]
        panel = Panel(X, k, 2 + batch) if batch and Panel.pays(X, k) else None
        for stage in range(1, self.stages + 1):
            # Line 16 returns a random iterate. Drawing it first saves the steps after it.
            steps = int(rng.integers(m)) if self.output == "random" else m
            samples = rng.integers(n, size=(steps, 2 + batch))
            run_stage(problem, w, samples, eta, k, float(self.radius), panel, self.loss_limit)
            if stage == self.stages and training_loss(problem, w) > _BLOWN_UP:
                w[:] = np.nan
            yield Fit(w.copy(), stage * (1 + m * (2 + batch) / n), stage * calls)
