"""Try an attack's settings, halve them on the tuning images, and survive interruption."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from sparseauc.attack.checkpoint import Checkpoint
from sparseauc.attack.methods import ALGORITHMS
from sparseauc.attack.methods.base import Attack, AttackProblem, ScoredImages
from sparseauc.attack.target import Target
from sparseauc.core.errors import InputError

log = logging.getLogger(__name__)

# The shares of a run after which the worse settings are dropped.
MARKS = (1 / 8, 1 / 4, 1 / 2)
# The further shares after which the workflow scores the tuning images, to draw a run's curve.
CURVE = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)


class Found(NamedTuple):
    """The result of a search.

    Attributes
    ----------
    deltas : Tensor of shape (samples, 3, side, side)
        The winner's perturbations.
    chosen : int
        The winner's place among the candidates.
    trials : list of dict
        For each candidate, its `settings`, the `passes` that it spent, the `curve` of its results
        on the tuning images, whether it `diverged`, and its `rounds`: the mean loss, the root mean
        square of the other diagnostics, and the passes so far.
    early_deltas : Tensor or None
        The winner's perturbations after its last round within `early_passes`, if those are given.
    """

    deltas: Tensor
    chosen: int
    trials: list[dict[str, Any]]
    early_deltas: Tensor | None


def judge(target: Target, images: ScoredImages, deltas: Tensor) -> dict[str, float]:
    """The share of images fooled, and the mean rise in the probability of the other class.

    A fall counts as none, or a targeted attack would be charged for the class that it favours.
    Several perturbations share the images between them, so that each image is scored once.
    """
    parts = zip(images.pixels.tensor_split(len(deltas)), deltas, strict=True)
    gaps = torch.cat([target.all_gaps(pixels, delta) for pixels, delta in parts if len(pixels)])
    was_positive = images.clean > 0
    rise = torch.where(was_positive, -gaps, gaps).sigmoid() - (-images.clean.abs()).sigmoid()
    return {
        "fooled": float(((gaps > 0) != was_positive).double().mean()),
        "doubt": float(rise.clamp(min=0).mean()),
    }


@dataclass
class _Trial:
    """One setting's run. Its state waits on disk, since a generator's takes 200 MB."""

    name: str
    checkpoint: Checkpoint
    record: dict[str, Any]
    early_passes: float | None

    def save(self, attack: Attack, now: bool = False) -> None:
        self.checkpoint.save(self.name, (self.record, attack.state_dict()), now)

    def run(
        self, kind: type[Attack], task: AttackProblem, share: float, report: Callable[[str], None]
    ) -> Attack:
        """The attack at the end of the round nearest to `share` of its steps."""
        record, attack = self.record, kind(task, **self.record["settings"])
        if saved := self.checkpoint.load(self.name):
            attack.load_state_dict(saved[1])
        ends, tally = attack.ends, record["tally"]
        last = min(ends, key=lambda end: abs(end - share * ends[-1]), default=0)
        for step in range(record["steps"], last):
            before = task.target.passes
            for name, value in attack.step(step).items():
                tally.setdefault(name, []).append(float(value))
            record["steps"] += 1
            record["passes"] += task.target.passes - before
            if step + 1 in ends:
                sizes = {name: math.hypot(*own) / len(own) ** 0.5 for name, own in tally.items()}
                loss = sum(tally["loss"]) / len(tally["loss"])
                record["rounds"].append(sizes | {"loss": loss, "passes": record["passes"]})
                log.info("%s, round %d: %s", self.name, len(record["rounds"]), record["rounds"][-1])
                tally.clear()
                if self.early_passes and record["passes"] <= self.early_passes:
                    self.checkpoint.save(f"{self.name} early", attack.perturbations(), now=True)
            self.save(attack)
            report(f"{self.name}, step {step + 1} of {ends[-1]}")
        return attack


def search(
    task: AttackProblem,
    algorithm: str,
    candidates: Sequence[Mapping[str, Any]],
    tuning: ScoredImages,
    checkpoint: Checkpoint,
    marks: Sequence[float] = MARKS,
    report: Callable[[str], None] = log.debug,
    *,
    curve: Sequence[float] = (),
    early_passes: float | None = None,
) -> Found:
    """Run the candidates side by side, and drop the worse half at each of the `marks`.

    Early on few predictions have changed, so the race goes by the rise in the probability of the
    other class. Too large a step leads at first, so two settings stay in until the last mark. Of
    those that finish, the one that fools most tuning images wins.

    The tuning images are also scored after the shares of the run in `curve`, where nothing is
    dropped. With `early_passes`, the winner's state at that cost is returned too, so that a long
    run can be compared with shorter ones.
    """
    kind, trials = ALGORITHMS[algorithm], []
    for number, settings in enumerate(candidates):
        fresh = {"settings": dict(settings), "steps": 0, "passes": 0, "diverged": False}
        name, fresh = f"trial {number}", fresh | {"tally": {}, "rounds": [], "curve": []}
        trials.append(_Trial(name, checkpoint, (checkpoint.load(name) or [fresh])[0], early_passes))
    racing = trials
    for place, share in enumerate(sorted({*marks, *curve, 1})):
        for trial in racing:
            record = trial.record
            if len(record["curve"]) == place and not record["diverged"]:
                attack = trial.run(kind, task, share, report)
                deltas = attack.perturbations()
                record["diverged"] = not bool(deltas.isfinite().all())
                if not record["diverged"]:
                    # Two marks may fall on one round, and then nothing has moved.
                    spent = {"passes": record["passes"]}
                    seen = [old for old in record["curve"] if old["passes"] == record["passes"]]
                    point = seen[0] if seen else judge(task.target, tuning, deltas) | spent
                    record["curve"].append(point)
                    log.info("%s, %s: %s", trial.name, record["settings"], point)
                trial.save(attack, now=True)
        racing = [trial for trial in racing if len(trial.record["curve"]) > place]
        racing.sort(key=lambda trial: -trial.record["curve"][place]["doubt"])
        if share in marks:
            del racing[max(2 if share < max(marks) else 1, math.ceil(len(racing) / 2)) :]
    if not racing:
        raise InputError(f"attack.methods: every setting of {algorithm} diverged; lower its step.")
    winner = max(racing, key=lambda trial: trial.record["curve"][-1]["fooled"])
    deltas = winner.run(kind, task, 1, report).perturbations().cpu()
    early = checkpoint.load(f"{winner.name} early")
    if early_passes and early is None:  # those passes do not pay for one round
        early = torch.zeros_like(deltas)
    return Found(deltas, trials.index(winner), [trial.record for trial in trials], early)
