"""CSHT: Algorithm 1 of Wang, Liu and Gu, for any score that torch can differentiate.

"Towards Nonlinear Sparse AUC Maximization via Compositional Stochastic Hard Thresholding".
The loss is L, the mean of (1 - h(positive) + h(negative))^2 over all pairs of rows.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparseauc.attack.projections import clip_norm, keep_largest
from sparseauc.errors import InputError

# (parameters, row numbers as a CPU int64 tensor) -> one score per row, on the parameters' device
Score = Callable[[Tensor, Tensor], Tensor]


class DivergenceError(ArithmeticError):
    """The parameters are no longer finite."""


class Stage(NamedTuple):
    """The end of a stage. The three diagnostics are tensors without dimensions."""

    w: Tensor
    loss: Tensor  # L at the reference point; without one, the mean of the batches' losses
    gradient_norm: Tensor  # of the exact gradient at the reference point; without one, NaN
    estimate_norm: Tensor  # root mean square, over the steps, of the gradient estimate's norm


def _gradient(scores: Tensor, w: Tensor, weights: Tensor) -> Tensor:
    """The sum over rows of weight times the gradient of the score, in one backward pass."""
    if not scores.requires_grad:  # every row drawn has a constant score
        return torch.zeros_like(w)
    return torch.autograd.grad(scores, w, weights.to(scores.dtype))[0]


def _scores(score: Score, w: Tensor, rows: Tensor) -> Tensor:
    scores = score(w, rows)
    if scores.shape != rows.shape:
        raise InputError(
            f"The score must be one number per row: got shape {tuple(scores.shape)} "
            f"for {len(rows)} rows."
        )
    return scores


class _Reference:
    """Lines 2 to 4: the scores, class means, loss and full gradient at the reference point."""

    def __init__(self, score: Score, w: Tensor, positive: Tensor, chunk: int) -> None:
        self.score, self.w = score, w.detach().requires_grad_()
        self.own = positive.long().to(w.device)
        self.member = torch.stack([1 - self.own, self.own], dim=1).double()
        self.c = (1 / self.member.mean(0))[self.own]
        self.sign = 2 * self.own - 1
        chunks = torch.arange(len(positive)).split(chunk)
        with torch.no_grad():
            self.scores = torch.cat([_scores(score, w, rows) for rows in chunks]).double()
        self.means = (self.c * self.scores) @ self.member / len(positive)
        spread, gap = self.scores - self.means[self.own], 1 + self.means[0] - self.means[1]
        self.loss = gap**2 + (self.c * spread**2).mean()
        weights = 2 * self.c * (spread - self.sign * gap) / len(positive)
        self.gradient = torch.zeros_like(w)
        for rows, part in zip(chunks, weights.split(chunk), strict=True):
            self.gradient += _gradient(score(self.w, rows), self.w, part)

    def _term(self, w: Tensor, means: Tensor, rows: Tensor, i: Tensor, j: Tensor) -> Tensor:
        """One of the two sampled terms of (6), averaged over the pairs (i, j)."""
        scores = self.score(w, rows)
        e = 2 * self.c[i] * (scores.detach()[: len(i)] - means[self.own[i]])
        q = 2 * (1 + means[0] - means[1])
        along_j = -self.c[j] * (self.sign[j] * q + (self.own[i] == self.own[j]) * e)
        return _gradient(scores, w, torch.cat([e, along_j]) / len(i))

    def estimate(self, w: Tensor, rows: Tensor, on_device: Tensor, draws: int) -> Tensor:
        """Equations (5) and (6). `rows` holds the draws of i, those of j, then the batch."""
        i, j, batch = on_device[:draws], on_device[draws : 2 * draws], on_device[2 * draws :]
        with torch.no_grad():
            change = self.c[batch] * (self.score(w, rows[2 * draws :]) - self.scores[batch])
        means = self.means + change @ self.member[batch] / len(batch)
        here = self._term(w.detach().requires_grad_(), means, rows[: 2 * draws], i, j)
        return here - self._term(self.w, self.means, rows[: 2 * draws], i, j) + self.gradient


@dataclass(frozen=True, kw_only=True)
class CSHT:
    """Minimise (or maximise) L over parameters with at most `k` nonzero entries.

    The defaults are the paper's algorithm. `draws`, `output`, `decay` and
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
    output : which iterate ends a stage, a "random" one or the "last".
    decay : shrink the step linearly to zero over the run.
    variance_reduction : if False, keep no reference point. A step then follows the gradient of
        the loss on all pairs of `draws` positives and `draws` negatives.
    chunk : the rows scored at once at the reference point; bounds memory only.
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

    def fit(self, score: Score, start: Tensor, y: Any, seed: int = 0) -> Tensor:
        """The parameters after the last stage, with the shape and device of `start`.

        `score(w, rows)` returns one score for each row number. It must be deterministic, so turn
        dropout off. `y` holds two values, of which the greater marks the positives.
        """
        for stage in self.iterate(score, start, y, seed):
            start = stage.w
        return start

    def iterate(
        self, score: Score, start: Tensor, y: Any, seed: int = 0, first_stage: int = 0
    ) -> Iterator[Stage]:
        """Yield each stage. To resume, pass the last `w` and the number of stages done."""
        positive = _positives(y)
        w = start.detach() if first_stage else self._project(start.detach())
        for number in range(first_stage, self.stages):
            samples = self._draw(positive, np.random.default_rng([seed, number]))
            stage = self.run_stage(score, w, positive, samples, number)
            w = stage.w
            if not bool(w.isfinite().all()):
                raise DivergenceError(f"CSHT diverged in stage {number + 1}; lower `step`.")
            yield stage

    @torch.enable_grad()
    def run_stage(
        self, score: Score, w: Tensor, positive: Tensor, samples: Tensor, number: int = 0
    ) -> Stage:
        """One stage from `w`, taking a step for each row of the CPU tensor `samples`.

        A row is the draws of i, those of j, then the batch; without variance reduction, the
        positives and then the negatives. Nothing here waits for the device.
        """
        squares = losses = w.new_zeros(())
        reference = _Reference(score, w, positive, self.chunk) if self.variance_reduction else None
        for t, (rows, on_device) in enumerate(zip(samples, samples.to(w.device), strict=True)):
            if reference:
                estimate = reference.estimate(w, rows, on_device, self.draws)
            else:
                estimate, loss = self._batch_gradient(score, w, rows)
                losses = losses + loss
            squares = squares + estimate.square().sum()
            w = self._project(w - self._signed_step(number * self.stage_length + t) * estimate)
        size = (squares / len(samples)).sqrt()
        if reference:
            return Stage(w, reference.loss, reference.gradient.norm(), size)
        return Stage(w, losses / len(samples), w.new_full((), math.nan), size)

    def _batch_gradient(self, score: Score, w: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        w = w.detach().requires_grad_()
        scores = _scores(score, w, rows)
        margins = 1 - scores.detach()[: self.draws, None] + scores.detach()[self.draws :]
        weights = 2 * torch.cat([-margins.mean(1), margins.mean(0)]) / self.draws
        return _gradient(scores, w, weights), margins.square().mean()

    def _draw(self, positive: Tensor, rng: np.random.Generator) -> Tensor:
        # Line 16 returns a random iterate. Drawing it first saves the steps after it.
        steps = self.stage_length if self.output == "last" else rng.integers(self.stage_length)
        if self.variance_reduction:
            rows = rng.integers(len(positive), size=(steps, 2 * self.draws + self.batch))
        else:
            classes = np.flatnonzero(positive.numpy()), np.flatnonzero(~positive.numpy())
            rows = np.hstack([rng.choice(own, size=(steps, self.draws)) for own in classes])
        return torch.from_numpy(rows)

    def _signed_step(self, done: int) -> float:
        left = 1 - done / (self.stages * self.stage_length) if self.decay else 1
        return left * (-self.step if self.ascend else self.step)

    def _project(self, w: Tensor) -> Tensor:
        return clip_norm(keep_largest(w.flatten(), self.k), self.radius).view(w.shape)


def _positives(y: Any) -> Tensor:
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
