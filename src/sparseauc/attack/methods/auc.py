"""Attacks that run CSHT with the perturbation as its parameters."""

import bisect
import itertools
import math
from functools import partial
from typing import Any

import torch
from torch import Tensor

from sparseauc.attack.csht import CSHT, DivergenceError
from sparseauc.attack.methods.base import Attack, AttackProblem
from sparseauc.attack.plan import keeps_row_gradients
from sparseauc.attack.reference import Reference
from sparseauc.core.errors import InputError


class _AUCAttack(Attack):
    """CSHT on `link` of the logit gaps. The perturbation reaches only the images in `exposed`.

    Without `stage_length`, `passes` sets it so that about `stages` stages spend them.
    """

    def __init__(
        self,
        task: AttackProblem,
        positive: Tensor,
        exposed: Tensor,
        random_start: bool,
        *,
        passes: int | None = None,
        jitter: int = 0,
        average: bool = False,
        **options: Any,
    ) -> None:
        if math.isfinite(task.budget.linf):
            raise InputError("CSHT bounds the l2 norm; it cannot keep an l-infinity budget.")
        super().__init__(task, average=average)
        self.positive, self.exposed = positive, exposed
        self.jitter, self.pixels = jitter, task.images.pixels
        self.delta = task.noise() if random_start else task.zeros()
        self.origin, self.from_zero = self.delta.clone(), not random_start
        self.reference: Reference | None = None
        self.keeps_gradients = keeps_row_gradients(task.images.pixels.numel())
        budget, chunk = task.budget, task.target.chunk
        self.optimiser = CSHT(k=budget.k, radius=budget.l2, chunk=chunk, **options)
        if passes is None or "stage_length" in options:
            stages = [
                self.optimiser.draw(positive, task.rng(n)) for n in range(self.optimiser.stages)
            ]
        else:
            stages = self._stages_within(passes)
        self.samples = torch.cat(stages)
        self.steps = len(self.samples)
        self.firsts = list(itertools.accumulate(map(len, stages), initial=0))

    def _step_costs(self, samples: Tensor) -> Tensor:
        """The passes that each step takes."""
        optimiser, costs = self.optimiser, self.exposed[samples].double()
        if optimiser.variance_reduction:
            terms = costs.shape[1] if optimiser.all_pairs else 2 * optimiser.draws
            costs[:, :terms] *= 1 if self.keeps_gradients else 2
            costs[:, terms:] /= 2
        return costs.sum(1)

    def _stages_within(self, passes: int) -> list[Tensor]:
        """Each stage's samples. The stage that leaves no room for another runs on to the end."""
        optimiser, images = self.optimiser, int(self.exposed.sum())
        start = optimiser.variance_reduction * images * (1 if self.keeps_gradients else 1.5)
        each = float(self._step_costs(optimiser.draw(self.positive, self.task.rng(0), 500)).mean())
        length = int((passes / optimiser.stages - start) / each)
        if length < 1:
            raise InputError(
                f"attack.passes: {passes} cannot pay for {optimiser.stages} stages of CSHT, each "
                f"of at least {start + each:.0f} passes. Raise it, or lower `stages`."
            )
        stages: list[Tensor] = []
        left = float(passes)
        while True:
            rng, left = self.task.rng(len(stages)), left - start
            # Line 16's random iterate comes halfway through a stage, on average.
            steps = length if optimiser.output == "last" else int(rng.integers(1, 2 * length + 1))
            samples = optimiser.draw(self.positive, rng, 2 * int(left / each) + 2 * length)
            spent = self._step_costs(samples).cumsum(0)
            if left - spent[steps - 1] < start + each * max(1, length / 2):
                return [*stages, samples[spent <= left]]
            stages.append(samples[:steps])
            left -= float(spent[steps - 1])

    def link(self, gaps: Tensor) -> Tensor:
        """The score of each logit gap."""
        raise NotImplementedError

    def gaps(self, delta: Tensor, rows: Tensor, plain: bool = False) -> Tensor:
        """The logit gaps of some fitting images with `delta` added to each."""
        pixels = self.task.images.pixels if plain else self.pixels
        return self.task.target.gaps(pixels[rows.to(delta.device, non_blocking=True)], delta)

    def score(self, delta: Tensor, rows: Tensor, plain: bool = False) -> Tensor:
        """The score of some fitting images under `delta`: this round's views, unless `plain`."""
        gaps = self.task.images.clean[rows.to(delta.device, non_blocking=True)]
        moved = self.exposed[rows].nonzero()[:, 0]
        if len(moved):
            places = moved.to(delta.device, non_blocking=True)
            gaps = gaps.index_copy(0, places, self.gaps(delta, rows[moved], plain))
        return self.link(gaps)

    @torch.enable_grad()
    def _reference(self, stage: int) -> Reference:
        """The reference point at `origin`, with every image's gradient if they fit in memory.

        It sees the images without jitter, since its terms in (6) must cancel over a whole stage.
        """
        task, known = self.task, None
        if self.keeps_gradients:
            rows = self.exposed.nonzero()[:, 0].to(task.target.device)
            key = self.exposed.numpy().tobytes()
            shared = task.at_zero if self.from_zero and stage == 0 else {}
            if key in shared:
                task.target.passes += len(rows)  # every trial is charged, though one computed them
            else:
                shared[key] = task.target.gaps_and_gradients(task.images.pixels[rows], self.origin)
            gaps = task.images.clean.index_copy(0, rows, shared[key][0]).requires_grad_()
            scores, gradients = self.link(gaps), self.origin.new_zeros(task.images.pixels.shape)
            slopes = torch.autograd.grad(scores.sum(), gaps)[0].view(-1, 1, 1, 1)
            known = scores.detach(), gradients.index_copy_(0, rows, shared[key][1]).mul_(slopes)
        plain, chunk = partial(self.score, plain=True), self.optimiser.chunk
        return Reference(plain, self.origin, self.positive, chunk, known, self.score)

    def advance(self, round_: int) -> dict[str, float]:
        task, optimiser, diagnostics = self.task, self.optimiser, []
        self.pixels = task.views(self.jitter, round_)
        for step in self.steps_of(round_):
            if step in self.firsts:
                self.origin, self.reference = self.delta.clone(), None
            if optimiser.variance_reduction and not self.reference:
                before = task.target.passes
                self.reference = self._reference(bisect.bisect(self.firsts, step) - 1)
                if step not in self.firsts:  # resumed within a stage, which has paid already
                    task.target.passes = before
            rows = self.samples[step : step + 1]
            self.delta, *figures = optimiser.run_steps(
                self.score, self.delta, self.reference, rows, step, self.steps
            )
            self.note(self.delta, step)
            diagnostics.append(torch.stack(figures))
        if not bool(self.delta.isfinite().all()):
            raise DivergenceError(f"CSHT diverged in round {round_ + 1}; lower `step`.")
        loss, gradient_norm, estimate_norm = torch.stack(diagnostics).T
        return {
            "loss": float(loss.mean()),
            "gradient_norm": float(gradient_norm.mean()),
            "estimate_norm": float(estimate_norm.square().mean().sqrt()),
        }

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"origin": self.origin}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.origin, self.reference = state["origin"].to(self.delta), None


class PaperCSHT(_AUCAttack):
    """Section 5.2 of the CSHT paper: ascend L, with the positive class's softmax as the score.

    A `temperature` above 1 divides the logits. That changes no prediction and no AUC, and gives a
    gradient to the images of which the network is sure.
    """

    def __init__(
        self,
        task: AttackProblem,
        *,
        temperature: float = 1,
        random_start: bool = False,
        **options: Any,
    ) -> None:
        positive = task.images.labels == 1
        every = torch.ones_like(positive)
        super().__init__(task, positive, every, random_start, ascend=True, **options)
        self.temperature = temperature

    def link(self, gaps: Tensor) -> Tensor:
        return torch.sigmoid(gaps / self.temperature)


class AnchoredCSHT(_AUCAttack):
    """Descend L so that perturbed images of one class outrank clean images of class `towards`.

    Not in the paper. The score is the logit gap in favour of `towards`, which never saturates.
    L ignores a shift of all scores, and a shift is what fools a classifier; holding one class at
    its clean scores lets L see it. Those images also cost no pass through the network.
    """

    def __init__(
        self, task: AttackProblem, *, towards: int, random_start: bool = False, **options: Any
    ) -> None:
        positive = task.images.labels != towards
        super().__init__(task, positive, positive, random_start, **options)
        self.sign = 1 if towards else -1

    def link(self, gaps: Tensor) -> Tensor:
        return self.sign * gaps
