"""Run every attack for a few steps on a GPU, and compare it with itself and with the CPU."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sparseauc.attack.devices import search_precision
from sparseauc.attack.images import Images
from sparseauc.attack.methods import ALGORITHMS
from sparseauc.attack.methods.base import AttackProblem, ScoredImages
from sparseauc.attack.networks import Classifier
from sparseauc.attack.projections import Budget
from sparseauc.attack.target import Target

# The least cosine between a GPU's change to a perturbation and the CPU's. Rounding flips some
# ReLUs and thresholds, so the two are never equal.
LEAST_COSINE = 0.99
# Short steps, since long ones would magnify the rounding. With a finite margin, an untrained head
# could leave no gradient.
_SETTINGS: dict[str, dict[str, Any]] = {
    "csht": {"step": 1, "stages": 1, "stage_length": 2, "batch": 2, "output": "last"},
    "exact": {"step": 1},
    "anchored-csht": {"step": 0.001, "towards": 0, "stages": 1, "stage_length": 2},
    "df-uap": {"towards": 0, "margin": math.inf, "rate": 0.01},
    "hp-uap": {"towards": 0, "margin": math.inf, "rate": 0.01, "cutoff": 4},
    "nag": {"rate": 1e-5, "samples": 1},
}


def _change(target: Target, algorithm: str, count: int, width: int) -> Tensor:
    """What a few steps on `count` random images add to an attack's first perturbation."""
    side, settings = target.side, dict(_SETTINGS.get(algorithm, {}))
    pixels = np.random.default_rng(0).integers(256, size=(count, side, side, 3), dtype=np.uint8)
    images = Images(pixels, np.arange(count) % 2, [""] * count)
    on_device = target.pixels(images)
    scored = ScoredImages(on_device, torch.from_numpy(images.labels), target.all_gaps(on_device))
    # Adam's first steps are all of one size, so rounding alone would choose the k largest.
    adam = "rate" in settings
    budget = Budget(k=3 * side**2, linf=10) if adam else Budget(k=3 * side**2 // 4, l2=2000)
    settings |= {"passes": 2 * count} if settings else {}
    settings |= ({"batch": count} if adam else {}) | (
        {"width": width} if algorithm == "nag" else {}
    )
    attack = ALGORITHMS[algorithm](AttackProblem(target, scored, budget, 0), **settings)
    start = attack.perturbations().clone() if attack.ends else 0
    for step in range(max(attack.ends, default=0)):
        attack.step(step)
    return (attack.perturbations() - start).flatten().cpu().double()


def compare(
    classifier: Classifier, device: torch.device, precision: str, batch: int = 32, width: int = 64
) -> Iterator[dict[str, Any]]:
    """A row for each attack. `batch` and the generator's `width` are those of the timed runs."""
    kind = search_precision(device, precision)
    host, exact = Target(classifier, torch.device("cpu")), Target(classifier, device)
    fast = Target(classifier, device, kind) if kind != torch.float32 else exact
    for algorithm in ALGORITHMS:
        first = _change(fast, algorithm, batch, width)
        if on_gpu := device.type == "cuda":
            torch.cuda.reset_peak_memory_stats()
        fast.passes, started = 0, time.perf_counter()
        repeats = torch.equal(first, _change(fast, algorithm, batch, width))
        rate = fast.passes / (time.perf_counter() - started)
        here, there = (_change(target, algorithm, 2, 2) for target in (exact, host))
        cosine = float(here @ there / (here.norm() * there.norm()))
        yield {
            "model": classifier.name,
            "algorithm": algorithm,
            "precision": str(kind).removeprefix("torch."),
            "repeats": repeats,
            "cosine_with_cpu": round(cosine, 4),
            "passes_per_second": round(rate, 1),
            "peak_mb": round(torch.cuda.max_memory_allocated() / 1e6) if on_gpu else None,
            "passed": repeats and cosine >= LEAST_COSINE,
        }
