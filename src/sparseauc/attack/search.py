"""Try an attack's settings, halve them on the tuning images, and survive interruption."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from sparseauc.attack.csht import DivergenceError
from sparseauc.attack.methods import ALGORITHMS
from sparseauc.attack.methods.base import Attack, AttackProblem, ScoredImages
from sparseauc.attack.target import Target
from sparseauc.core.artifacts import atomic_path
from sparseauc.core.errors import InputError

log = logging.getLogger(__name__)

# The shares of a run after which the tuning images are scored, and the worse settings dropped.
MARKS = (1 / 8, 1 / 4, 1 / 2, 1)


@dataclass
class Checkpoint:
    """Progress in a file, saved at most every `seconds`. `key` stands for all of the inputs."""

    path: Path
    key: str
    seconds: float = 60
    saved_at: float = field(default_factory=time.monotonic)

    def load(self) -> dict[str, Any]:
        """The saved progress, or nothing if it is missing, damaged or from other inputs."""
        if not self.path.exists():
            return {}
        try:
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
        except Exception as error:  # a damaged pickle can raise nearly anything
            log.warning("%s is damaged (%s); starting again.", self.path, type(error).__name__)
            return {}
        if saved["key"] != self.key:
            log.info("%s is from other inputs or settings; starting again.", self.path)
            return {}
        log.info("Resuming from %s.", self.path)
        return saved["progress"]

    def save(self, progress: dict[str, Any]) -> None:
        """Write `progress` atomically, if it is time."""
        if time.monotonic() - self.saved_at >= self.seconds:
            with atomic_path(self.path) as partial, open(partial, "wb") as stream:
                torch.save({"key": self.key, "progress": progress}, stream)
            self.saved_at = time.monotonic()


def fooling_ratio(target: Target, images: ScoredImages, deltas: Tensor) -> float:
    """The share of predictions that change, averaged over the perturbations."""
    gaps = torch.stack([target.all_gaps(images.pixels, delta) for delta in deltas])
    return float(((gaps > 0) != (images.clean > 0)).double().mean())


def _judge(target: Target, images: ScoredImages, deltas: Tensor) -> dict[str, float]:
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
class _Trials:
    """Every setting's record, and the states of those that are still in the race."""

    task: AttackProblem
    kind: type[Attack]
    checkpoint: Checkpoint
    records: list[dict[str, Any]]
    states: dict[int, dict[str, Any] | None]
    # One attack at a time: a reference point holds a gradient for every image.
    current: tuple[int, Attack] | None = None

    def attack(self, number: int) -> Attack:
        if self.current is None or self.current[0] != number:
            self.current = number, self.kind(self.task, **self.records[number]["settings"])
            if state := self.states[number]:
                self.current[1].load_state_dict(state)
        return self.current[1]

    def save(self) -> None:
        self.checkpoint.save({"records": self.records, "states": self.states})

    def run_until(self, number: int, share: float) -> Tensor | None:
        """A setting's perturbations after `share` of its run, or None if it diverges."""
        attack, rounds = self.attack(number), self.records[number]["rounds"]
        for round_ in range(len(rounds), math.ceil(share * attack.rounds)):
            before = self.task.target.passes
            try:
                rounds.append(attack.advance(round_) | {"passes": self.task.target.passes - before})
            except DivergenceError:
                return None
            log.info("Trial %d, round %d of %d: %s", number, round_ + 1, attack.rounds, rounds[-1])
            self.states[number] = attack.state_dict()
            self.save()
        deltas = attack.perturbations()
        return deltas if bool(deltas.isfinite().all()) else None


def search(
    task: AttackProblem,
    algorithm: str,
    candidates: Sequence[Mapping[str, Any]],
    tuning: ScoredImages,
    checkpoint: Checkpoint,
    marks: Sequence[float] = MARKS,
) -> tuple[Tensor, int, list[dict[str, Any]]]:
    """Run the candidates side by side, and drop the worse half at each of the `marks`.

    Early on few predictions have changed, so the race goes by the rise in the probability of the
    other class. Too large a step leads at first, so two settings stay in until halfway. Of the
    settings that finish, the one that fools most tuning images wins.

    Returns
    -------
    deltas : the winner's perturbations, of shape (samples, 3, side, side).
    chosen : its place in `candidates`.
    trials : for each candidate, its `settings`, its `rounds`, the `curve` of its results on the
        tuning images, the share `fooled` when it stopped, and whether it `diverged`.
    """
    progress = checkpoint.load() or {
        "records": [
            {"settings": dict(own), "fooled": None, "diverged": False, "rounds": [], "curve": []}
            for own in candidates
        ],
        "states": dict.fromkeys(range(len(candidates))),
    }
    trials = _Trials(task, ALGORITHMS[algorithm], checkpoint, **progress)
    records, racing = trials.records, trials.states
    for place, share in enumerate(marks):
        due = [number for number in racing if len(records[number]["curve"]) == place]
        for number in due:
            record, deltas = records[number], trials.run_until(number, share)
            if deltas is None:
                record.update(diverged=True, fooled=None)
                del racing[number]
                continue
            point = _judge(task.target, tuning, deltas)
            point["passes"] = sum(part["passes"] for part in record["rounds"])
            record.update(fooled=point["fooled"], curve=[*record["curve"], point])
            log.info("Trial %d, %s: %s", number, record["settings"], point)
        if due and share < 1:
            ranked = sorted(racing, key=lambda number: -records[number]["curve"][place]["doubt"])
            fewest = 2 if share < 1 / 2 else 1
            for number in ranked[max(fewest, math.ceil(len(ranked) / 2)) :]:
                del racing[number]
        trials.save()
    chosen = max(racing, key=lambda number: records[number]["fooled"] or 0, default=None)
    deltas = None if chosen is None else trials.run_until(chosen, 1)
    if chosen is None or deltas is None:
        raise InputError(f"attack.methods: every setting of {algorithm} diverged; lower its step.")
    return deltas.cpu().clone(), chosen, records
