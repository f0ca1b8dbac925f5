"""CSHT: Algorithm 1 of Wang, Liu and Gu, for any score that torch can differentiate.

"Towards Nonlinear Sparse AUC Maximization via Compositional Stochastic Hard Thresholding".
The loss is L, the mean of (1 - h(positive) + h(negative))^2 over all pairs of rows.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from sparseauc.attack.projections import clip_norm, keep_largest
from sparseauc.attack.reference import Reference, Score, checked_scores, weighted_gradient
from sparseauc.attack.sampling import shuffled_batches
from sparseauc.core.errors import InputError


class DivergenceError(ArithmeticError):
    """The parameters are no longer finite."""


class Stage(NamedTuple):
    """The end of a stage. The three diagnostics are tensors without dimensions."""

    w: Tensor
    loss: Tensor  # L at the reference point; without one, the mean of the batches' losses
    gradient_norm: Tensor  # of the exact gradient at the reference point; without one, NaN
    estimate_norm: Tensor  # root mean square, over the steps, of the gradient estimate's norm


@dataclass(frozen=True, kw_only=True)
class CSHT:
    """Minimise (or maximise) L over parameters with at most `k` nonzero entries.

    The defaults are the paper's algorithm. `draws`, `all_pairs`, `output`, `decay` and
    `variance_reduction` each depart from it when changed.

    Parameters
    ----------
    k : the number of nonzero entries allowed.
    step : the step size, eta.
    stages, stage_length : S and m.
    batch : A, the rows that estimate the class means at each step.
    radius : omega, the bound on the l2 norm.
    ascend : raise L, and so lower the AUC.
    draws : the pairs (i, j) averaged at each step.
    all_pairs : draw `draws` rows of each class, without replacement, and use them both as the
        batch and, in every pairing, as i and j. A step then scores each row once.
    output : which iterate ends a stage, a "random" one or the "last".
    decay : shrink the step linearly to zero over the run.
    variance_reduction : if False, keep no reference point. A step then follows the gradient of
        the loss on all pairs of `draws` positives and `draws` negatives.
    chunk : the rows scored at once at the reference point; bounds memory only.

    Examples
    --------
    >>> X = torch.tensor([[2.0, 1], [1, -1], [-1, 1], [-2, -1]])
    >>> w = CSHT(k=1, step=0.05).fit(lambda w, rows: X[rows] @ w, torch.zeros(2), [1, 1, 0, 0])
    >>> (w != 0).tolist()
    [True, False]
    """

    k: int
    step: float
    stages: int = 10
    stage_length: int = 100
    batch: int = 16
    radius: float = math.inf
    ascend: bool = False
    draws: int = 1
    output: Literal["random", "last"] = "random"
    decay: bool = False
    variance_reduction: bool = True
    chunk: int = 256
    all_pairs: bool = False

    def __post_init__(self) -> None:
        for name in ("k", "stages", "stage_length", "batch", "draws", "chunk", "step", "radius"):
            value, whole = getattr(self, name), name not in ("step", "radius")
            if not isinstance(value, Integral if whole else Real) or not float(value) > 0:
                kind = "integer" if whole else "number"
                raise InputError(f"CSHT: {name} must be a positive {kind}; got {value!r}.")
        if self.output not in ("random", "last"):
            raise InputError(f"CSHT: output must be 'random' or 'last'; got {self.output!r}.")
        if self.output == "random" and self.stage_length == 1:
            raise InputError("CSHT: a stage of one step never moves; set output='last'.")

    def fit(self, score: Score, start: Tensor, y: Tensor | ArrayLike, seed: int = 0) -> Tensor:
        """The parameters after the last stage, with the shape and device of `start`.

        `score(w, rows)` returns one score for each row number. It must be deterministic, so turn
        dropout off. `y` holds two values, of which the greater marks the positives.
        """
        for stage in self.iterate(score, start, y, seed):
            start = stage.w
        return start

    def iterate(
        self,
        score: Score,
        start: Tensor,
        y: Tensor | ArrayLike,
        seed: int = 0,
        first_stage: int = 0,
    ) -> Iterator[Stage]:
        """Yield each stage. To resume, pass the last `w` and the number of stages done."""
        positive = _positives(y)
        w = start.detach() if first_stage else self.project(start.detach())
        for number in range(first_stage, self.stages):
            samples = self.draw(positive, np.random.default_rng([seed, number]))
            stage = self.run_stage(score, w, positive, samples, number)
            w = stage.w
            if not bool(w.isfinite().all()):
                raise DivergenceError(f"CSHT diverged in stage {number + 1}; lower `step`.")
            yield stage

    @torch.enable_grad()
    def run_stage(
        self, score: Score, w: Tensor, positive: Tensor, samples: Tensor, number: int = 0
    ) -> Stage:
        """One stage from `w`, taking a step for each row of `samples`, which `draw` makes."""
        reference = Reference(score, w, positive, self.chunk) if self.variance_reduction else None
        done, total = number * self.stage_length, self.stages * self.stage_length
        return self.run_steps(score, w, reference, samples, done, total)

    @torch.enable_grad()
    def run_steps(
        self,
        score: Score,
        w: Tensor,
        reference: Reference | None,
        samples: Tensor,
        done: int,
        total: int,
    ) -> Stage:
        """Part of a stage, after `done` of the run's `total` steps. Never waits for the device."""
        squares = losses = w.new_zeros(())
        for t, (rows, on_device) in enumerate(zip(samples, samples.to(w.device), strict=True)):
            if not reference:
                estimate, loss = self._batch_gradient(score, w, rows)
                losses = losses + loss
            elif self.all_pairs:
                estimate = reference.estimate_on_all_pairs(w, rows, on_device)
            else:
                estimate = reference.estimate(w, rows, on_device, self.draws)
            squares = squares + estimate.square().sum()
            step = self.step * (1 - self.decay * (done + t) / total)
            w = self.project(w + (step if self.ascend else -step) * estimate)
        size = (squares / len(samples)).sqrt()
        if reference:
            return Stage(w, reference.loss, reference.gradient.norm(), size)
        return Stage(w, losses / len(samples), w.new_full((), math.nan), size)

    def _batch_gradient(self, score: Score, w: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        w = w.detach().requires_grad_()
        scores = checked_scores(score, w, rows)
        margins = 1 - scores.detach()[: self.draws, None] + scores.detach()[self.draws :]
        weights = 2 * torch.cat([-margins.mean(1), margins.mean(0)]) / self.draws
        return weighted_gradient(scores, w, weights), margins.square().mean()

    def draw(self, positive: Tensor, rng: np.random.Generator, steps: int | None = None) -> Tensor:
        """The row numbers for each of `steps` steps, by default a stage's, as a CPU matrix.

        A step has the draws of i, those of j, then the batch; with `all_pairs` or without
        variance reduction, the positives and then the negatives.
        """
        if steps is None:
            # Line 16 returns a random iterate. Drawing it first saves the steps after it.
            last = self.output == "last"
            steps = self.stage_length if last else int(rng.integers(self.stage_length))
        if self.variance_reduction and not self.all_pairs:
            rows = rng.integers(len(positive), size=(steps, 2 * self.draws + self.batch))
        else:
            classes = np.flatnonzero(positive.numpy()), np.flatnonzero(~positive.numpy())
            rows = np.hstack([shuffled_batches(own, steps, self.draws, rng) for own in classes])
        return torch.from_numpy(rows)

    def project(self, w: Tensor) -> Tensor:
        """Keep the `k` largest entries, then shrink to `radius`."""
        return clip_norm(keep_largest(w.flatten(), self.k), self.radius).view(w.shape)


def _positives(y: Tensor | ArrayLike) -> Tensor:
    labels = y.cpu().numpy() if isinstance(y, Tensor) else np.asarray(y)
    classes = np.unique(labels)
    if labels.ndim != 1 or len(classes) != 2 or (labels != labels).any():
        raise InputError(
            f"y must be a vector with two classes and no NaN; got shape {labels.shape} "
            f"with {len(classes)} distinct values."
        )
    return torch.from_numpy(labels == classes[1])


def module_score(module: torch.nn.Module, X: Tensor) -> tuple[Score, Tensor]:
    """The score of `module` on rows of `X`, and its parameters as one vector to start from.

    The module is not changed. `torch.nn.utils.vector_to_parameters` puts a result into it.
    """
    shapes = {name: parameter.shape for name, parameter in module.named_parameters()}
    sizes = [shape.numel() for shape in shapes.values()]

    def score(w: Tensor, rows: Tensor) -> Tensor:
        parts = zip(shapes.items(), w.split(sizes), strict=True)
        parameters = {name: part.view(shape) for (name, shape), part in parts}
        batch = X[rows.to(X.device, non_blocking=True)].to(w.device, non_blocking=True)
        return torch.func.functional_call(module, parameters, batch).reshape(-1)

    return score, torch.nn.utils.parameters_to_vector(module.parameters()).detach()
