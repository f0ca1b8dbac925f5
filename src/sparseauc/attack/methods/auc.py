"""Section 5.2 of the CSHT paper: ascend the pairwise loss, with the perturbation as parameters."""

import bisect
import itertools
import math
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from sparseauc.attack.csht import CSHT
from sparseauc.attack.methods.base import Attack, AttackProblem
from sparseauc.attack.reference import Reference, loss_weights
from sparseauc.core.errors import InputError

_SLICE = 32  # the images of a reference point that one step takes


def carriers(weights: Tensor, negligible: float) -> Tensor:
    """Marks all rows but the lightest, whose sizes add up to at most `negligible` of the total."""
    sizes, order = weights.abs().sort(stable=True)
    return (sizes.cumsum(0) > negligible * sizes.sum())[order.argsort()]


class PaperCSHT(Attack):
    """Algorithm 1 from zero, with the positive class's softmax output as the score.

    A round is a stage, and the run has as many whole stages as `passes` pays for. Without
    `stage_length`, that is set to give about `stages` of them; with both, `passes` is ignored.

    A reference point keeps each image's gradient, so that the second term of (6) costs no pass.
    The images that carry a `negligible` share of the full gradient are left out of it, and get a
    backward pass only if (6) draws them.
    A `temperature` above 1, which is not in the paper, divides the logits.
    """

    ascend = True

    def __init__(
        self,
        task: AttackProblem,
        *,
        passes: int,
        negligible: float = 0.01,
        temperature: float = 1,
        **options: Any,
    ) -> None:
        if math.isfinite(task.budget.linf):
            raise InputError("CSHT bounds the l2 norm; it cannot keep an l-infinity budget.")
        super().__init__(task)
        self.negligible, self.temperature = negligible, temperature
        self.positive = self._positives()
        self.optimiser = CSHT(k=task.budget.k, radius=task.budget.l2, ascend=self.ascend, **options)
        self.stages = self._draw_stages(passes, options)
        # A stage sweeps the images twice for its reference point, and then makes its moves.
        slices = torch.arange(len(self.positive)).split(_SLICE)
        self.sweeps = 2 * slices if self.optimiser.variance_reduction else ()
        self.ends = list(itertools.accumulate(len(self.sweeps) + len(own) for own in self.stages))
        self.known = {"gaps": task.images.clean.clone()}
        self.kept, self.due = torch.zeros(2, len(self.positive), dtype=torch.bool)
        self.reference: Reference | None = None

    def _positives(self) -> Tensor:
        return self.task.images.labels == 1

    def _move_cost(self) -> float:
        paired = self.optimiser.variance_reduction and not self.optimiser.all_pairs
        return 2 * self.optimiser.draws + paired * self.optimiser.batch / 2

    def _draw_stages(self, passes: float, given: dict[str, Any]) -> list[Tensor]:
        """Each stage's samples. A reference point is priced at one pass an image."""
        optimiser, each = self.optimiser, self._move_cost()
        start, count = optimiser.variance_reduction * len(self.positive), math.inf
        if "stage_length" not in given:
            moves = int((passes / optimiser.stages - start) / each)
            if moves < 1:
                raise InputError(
                    f"attack.passes: {passes} cannot pay for {optimiser.stages} stages of CSHT, "
                    f"each of at least {start + each:.0f} passes. Raise it, or lower `stages`."
                )
            # Line 16's random iterate comes halfway through a stage, on average.
            length = moves if optimiser.output == "last" else 2 * moves + 1
            self.optimiser = optimiser = replace(optimiser, stage_length=length)
        elif "stages" in given:
            passes, count = math.inf, optimiser.stages
        stages: list[Tensor] = []
        for number in itertools.takewhile(lambda n: n < count, itertools.count()):
            samples = optimiser.draw(self.positive, self.task.rng(number))
            if len(samples):  # a stage that returns w_0 changes nothing, and need not be computed
                passes -= start + each * len(samples)
                if stages and passes < 0:
                    break
                stages.append(samples)
        return stages

    def score(self, delta: Tensor, rows: Tensor) -> Tensor:
        """The score of some fitting images with `delta` added to each."""
        gaps = self.task.target.gaps(self.task.images.pixels[rows], delta)
        return torch.sigmoid(gaps / self.temperature)

    def _carriers(self) -> Tensor:
        """The images that matter to the full gradient, going by the latest gaps."""
        scores = torch.sigmoid(self.known["gaps"].cpu().double() / self.temperature)
        return carriers(
            loss_weights(scores, self.positive) * scores * (1 - scores), self.negligible
        )

    def _differentiate(self, rows: Tensor) -> Tensor:
        """Keep some images' gradients at the reference point, and return their gaps."""
        known, task = self.known, self.task
        gaps, gradients = task.target.gaps_and_gradients(task.images.pixels[rows], known["origin"])
        scores = torch.sigmoid(gaps / self.temperature).view(-1, 1, 1, 1)
        known["gradients"][rows] = scores * (1 - scores) / self.temperature * gradients
        self.kept[rows] = True
        return gaps

    def _sweep(self, place: int) -> None:
        """Lines 2 to 4, on one slice of the images.

        The weights depend on every score. So the first sweep differentiates the images that
        mattered at the last reference point and only scores the rest, and the second adds those
        that have come to matter.
        """
        known, pixels, rows = self.known, self.task.images.pixels, self.sweeps[place]
        if place == 0:
            known["origin"], known["gradients"] = self.delta, self.delta.new_zeros(pixels.shape)
            self.kept[:] = False
        if place in (0, len(self.sweeps) // 2):
            self.due = self._carriers() & ~self.kept
        heavy, light = rows[self.due[rows]], rows[~self.due[rows]]
        known["gaps"][heavy] = self._differentiate(heavy)
        if len(light) and place < len(self.sweeps) // 2:
            known["gaps"][light] = self.task.target.gaps(pixels[light], self.delta)

    def _reference(self) -> Reference:
        known = self.known
        rows = torch.sigmoid(known["gaps"] / self.temperature), known["gradients"]
        reference = Reference(self.score, known["origin"], self.positive, _SLICE, rows)
        # A stage that is resumed has since kept the gradients of further images.
        reference.gradient = known.setdefault("full", reference.gradient)
        return reference

    def _move(self, samples: Tensor, done: int) -> dict[str, Tensor]:
        """Lines 7 to 14."""
        if self.reference:
            pairs = samples[0, : 2 * self.optimiser.draws].unique()
            self._differentiate(pairs[~self.kept[pairs]])
        self.delta, loss, _, size = self.optimiser.run_steps(
            self.score, self.delta, self.reference, samples, done, sum(map(len, self.stages))
        )
        return {"loss": loss, "estimate_norm": size}

    def step(self, number: int) -> dict[str, Tensor]:
        stage = bisect.bisect(self.ends, number)
        place = number - (self.ends[stage - 1] if stage else 0)
        move, done = place - len(self.sweeps), number - (stage + 1) * len(self.sweeps)
        if move < 0:
            self._sweep(place)
            return {}
        if self.sweeps and not self.reference:
            self.reference = self._reference()
        figures = self._move(self.stages[stage][move : move + 1], done)
        if self.reference:
            figures["gradient_norm"] = self.reference.gradient.norm()
        if number + 1 == self.ends[stage]:
            self.known, self.reference = {"gaps": self.known["gaps"]}, None
        return figures

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"known": self.known, "kept": self.kept, "due": self.due}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.kept, self.due = state["kept"], state["due"]
        self.known = {name: part.to(self.delta.device) for name, part in state["known"].items()}


class Exact(PaperCSHT):
    """A control: the same loss and projections, with the full gradient at every step."""

    def __init__(
        self, task: AttackProblem, *, step: float, passes: int, negligible: float = 0.01
    ) -> None:
        super().__init__(
            task, step=step, passes=passes, negligible=negligible, stage_length=1, output="last"
        )

    def _move_cost(self) -> float:
        return 0

    def _move(self, samples: Tensor, done: int) -> dict[str, Tensor]:
        assert self.reference
        ascent = self.optimiser.step * self.reference.gradient
        self.delta = self.optimiser.project(self.delta + ascent)
        return {"loss": self.reference.loss}


class AnchoredCSHT(PaperCSHT):
    """Descend the loss, so that perturbed images of one class outrank clean ones of `towards`.

    Not in the paper, and without a reference point. The score is the logit gap in favour of
    `towards`, which never saturates. The loss ignores a shift of all scores, and a shift is what
    fools a classifier; holding one class at its clean scores lets the loss see it.
    """

    ascend = False

    def __init__(self, task: AttackProblem, *, towards: int, **options: Any) -> None:
        self.towards = towards
        super().__init__(task, variance_reduction=False, output="last", **options)

    def _positives(self) -> Tensor:
        return self.task.images.labels != self.towards

    def _move_cost(self) -> float:
        return self.optimiser.draws

    def score(self, delta: Tensor, rows: Tensor) -> Tensor:
        """`rows` holds the positives, which alone are perturbed, and then as many negatives."""
        moved, held = rows.tensor_split(2)
        images = self.task.images
        gaps = torch.cat([self.task.target.gaps(images.pixels[moved], delta), images.clean[held]])
        return gaps if self.towards else -gaps
