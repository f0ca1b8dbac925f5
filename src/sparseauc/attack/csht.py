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
    """CSHT for any score that torch can differentiate.

    The objective, over all pairs of a positive row x⁺ and a negative row x⁻, is::

        minimise  L(w) = mean of (1 - h(x⁺; w) + h(x⁻; w))²
        subject to  ‖w‖₀ ≤ k  and  ‖w‖₂ ≤ radius

    The defaults give the paper's algorithm. Changing `draws`, `all_pairs`, `output`, `decay` or
    `variance_reduction` departs from it.

    Parameters
    ----------
    k : int
        The largest number of nonzero parameters.
    step : float
        The step size η.
    stages : int, default=10
        The number of stages, S.
    stage_length : int, default=100
        The number of steps in a stage, m.
    batch : int, default=16
        The number of rows, A, that estimate the class means at each step.
    radius : float, default=inf
        The bound ω on the l2 norm of the parameters.
    ascend : bool, default=False
        Whether to maximise L, and so lower the AUC, as an attack does.
    draws : int, default=1
        The number of pairs (i, j) that are averaged at each step.
    output : {"random", "last"}, default="random"
        The iterate that ends a stage.
    decay : bool, default=False
        Whether the step size shrinks linearly to zero over the run.
    variance_reduction : bool, default=True
        If False, no reference point is kept. A step then follows the gradient of the loss on all
        pairs of `draws` positives and `draws` negatives.
    chunk : int, default=256
        The number of rows scored at once at the reference point. It affects only the memory used.
    all_pairs : bool, default=False
        Whether to draw `draws` rows of each class without replacement, and use them both as the
        batch and, in every pairing, as i and j. A step then scores each row once.

    References
    ----------
    Wang, Liu and Gu, "Towards Nonlinear Sparse AUC Maximization via Compositional Stochastic Hard
    Thresholding", Algorithm 1.

    Examples
    --------
    >>> import torch
    >>> from sparseauc.attack import CSHT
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
        """Run all the stages.

        Parameters
        ----------
        score : callable
            `score(w, rows)` returns one score for each row index. It must be deterministic, so turn
            dropout off.
        start : Tensor
            The parameters to start from.
        y : Tensor or array-like of shape (n_samples,)
            The labels. Of their two values, the greater marks the positives.
        seed : int, default=0
            The seed of the random draws.

        Returns
        -------
        Tensor
            The final parameters, with the shape and device of `start`.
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
        """Run the stages one at a time.

        Parameters
        ----------
        score : callable
            `score(w, rows)` returns one score for each row index. It must be deterministic, so turn
            dropout off.
        start : Tensor
            The parameters to start from.
        y : Tensor or array-like of shape (n_samples,)
            The labels. Of their two values, the greater marks the positives.
        seed : int, default=0
            The seed of the random draws.
        first_stage : int, default=0
            The number of stages already done. To resume a run, pass it with the last `w` as
            `start`.

        Yields
        ------
        Stage
            The parameters `w` after the stage, with its `loss`, `gradient_norm` and
            `estimate_norm`.
        """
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
        """Run one stage, with `w` as its reference point.

        Parameters
        ----------
        score : callable
            `score(w, rows)` returns one score for each row index. It must be deterministic, so turn
            dropout off.
        w : Tensor
            The current parameters.
        positive : Tensor of bool
            A mask of the positive rows.
        samples : Tensor
            The result of `draw`, with a row for each step.
        number : int, default=0
            The index of the stage, which sets the step size under `decay`.

        Returns
        -------
        Stage
            The parameters after the stage, and its diagnostics.
        """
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
        """Run part of a stage, without waiting for the device.

        Parameters
        ----------
        score : callable
            `score(w, rows)` returns one score for each row index. It must be deterministic, so turn
            dropout off.
        w : Tensor
            The current parameters.
        reference : Reference or None
            The stage's reference point, or None without variance reduction.
        samples : Tensor
            The result of `draw`, with a row for each step.
        done : int
            The number of steps that the run has taken.
        total : int
            The number of steps in the whole run.

        Returns
        -------
        Stage
            The parameters after these steps, and their diagnostics.
        """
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
            step = self.step * (1 - (done + t) / total) if self.decay else self.step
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
        """Draw the rows for some steps.

        Parameters
        ----------
        positive : Tensor of bool
            A mask of the positive rows.
        rng : numpy.random.Generator
            The source of the draws.
        steps : int, optional
            The number of steps. By default those of one stage.

        Returns
        -------
        Tensor
            A CPU matrix of row indices. Each row is a step: the draws of i, those of j, and then
            the batch. With `all_pairs`, or without variance reduction, it is the positives and then
            the negatives.
        """
        if steps is None:
            # Line 16 returns a random iterate. Drawing it first saves the steps after it.
            last = self.output == "last"
            steps = self.stage_length if last else int(rng.integers(self.stage_length))
        if self.variance_reduction and not self.all_pairs:
            rows = rng.integers(len(positive), size=(steps, 2 * self.draws + self.batch))
        else:
            classes = np.flatnonzero(positive.numpy()), np.flatnonzero(~positive.numpy())
            rows = np.hstack(
                [shuffled_batches(members, steps, self.draws, rng) for members in classes]
            )
        return torch.from_numpy(rows)

    def project(self, w: Tensor) -> Tensor:
        """Keep the `k` largest entries, and then shrink the l2 norm to at most `radius`.

        Parameters
        ----------
        w : Tensor
            The current parameters.

        Returns
        -------
        Tensor
            The projected parameters, in the shape of `w`.
        """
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
    """Turn a torch module into the `score` and `start` that `CSHT.fit` takes.

    The module is not changed. To load a result into it, use `torch.nn.utils.vector_to_parameters`.

    Parameters
    ----------
    module : torch.nn.Module
        A module that gives one score for each row.
    X : Tensor
        The rows, along the first dimension.

    Returns
    -------
    score : callable
        `score(w, rows)` runs the module with the parameters `w` on `X[rows]`.
    start : Tensor
        The module's parameters as one vector.

    Examples
    --------
    >>> import torch
    >>> from sparseauc.attack import module_score
    >>> score, start = module_score(torch.nn.Linear(2, 1), torch.eye(2))
    >>> score(torch.tensor([1.0, 2.0, 0.5]), torch.arange(2)).tolist()
    [1.5, 2.5]
    """
    shapes = {name: parameter.shape for name, parameter in module.named_parameters()}
    sizes = [shape.numel() for shape in shapes.values()]

    def score(w: Tensor, rows: Tensor) -> Tensor:
        parts = zip(shapes.items(), w.split(sizes), strict=True)
        parameters = {name: part.view(shape) for (name, shape), part in parts}
        batch = X[rows.to(X.device, non_blocking=True)].to(w.device, non_blocking=True)
        return torch.func.functional_call(module, parameters, batch).reshape(-1)

    return score, torch.nn.utils.parameters_to_vector(module.parameters()).detach()
