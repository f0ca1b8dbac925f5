"""How often `monitor` speaks of fresh rows, and how often it names a planted fault."""

import warnings
from collections import Counter
from functools import partial

import pytest
from monitored import FAULTS, draw, named

from sparseauc import Scorecard, SparseAUCClassifier
from sparseauc.core.errors import DataWarning

pytestmark = pytest.mark.slow

TRAITS = ["plain", "people", "one label", "copies", "thinned", "money", "shops", "dates"]
MODELS = [SparseAUCClassifier, partial(SparseAUCClassifier, kernel="linear"), Scorecard]
BATCHES = [100, 100, 500, 500, 2000, 2000, 5000, 20_000]


def test_fresh_batches_are_silent_and_planted_faults_are_named():
    seeds, false, missed, counts = iter(range(10**6, 10**7)), [], [], Counter()
    for trait in TRAITS:
        for make in MODELS:
            for n_training in (1000, 4000, 12_000):
                with warnings.catch_warnings(action="ignore", category=DataWarning):
                    model = make().fit(*draw(n_training, next(seeds), trait))
                for at, size in enumerate(BATCHES):
                    rows = draw(size, next(seeds), trait, later=True)
                    # Every other batch leaves its groups to be taken from training's.
                    result = model.monitor(*rows[:3], groups=rows.groups if at % 2 else None)
                    counts["fresh"] += 1
                    if result.findings:
                        false.append((trait, n_training, size, result.findings))
                if n_training < 4000:
                    continue
                rows = draw(8000, next(seeds), trait, later=True)
                for fault, plant in FAULTS.items():
                    if fault[1] in (None, *model.inputs_):
                        counts["planted"] += 1
                        faulty = plant(rows)
                        if fault not in named(model.monitor(*faulty[:3], groups=faulty.groups)):
                            missed.append((trait, n_training, fault))
    print(f"{len(false)} of {counts['fresh']} fresh batches draw a finding: {false}")
    print(f"{len(missed)} of {counts['planted']} faults are missed: {missed}")
    assert len(false) <= 0.01 * counts["fresh"]
    # The labels of a few hundred people may be too few to tell a rate from its double.
    assert all(trait == "one label" and fault[0] == "rate" for trait, _, fault in missed)
    assert len(missed) <= 0.01 * counts["planted"] and counts["planted"] > 250
