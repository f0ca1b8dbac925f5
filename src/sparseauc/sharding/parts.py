"""What the jobs of a sharded fit hand to each other, stamped with what each job cost."""

import resource
import sys
import time
from typing import Any

from sparseauc.data.layout import Layout
from sparseauc.estimators import SparseAUCClassifier
from sparseauc.model.files import read_model, write_model
from sparseauc.sharding.plan import Plan

_IMPORTED = time.process_time()


def cost() -> dict[str, float]:
    """Of this job so far."""
    unit = 1 if sys.platform == "darwin" else 1024
    return {
        "cpu_seconds": time.process_time(),
        "cpu_seconds_after_imports": time.process_time() - _IMPORTED,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6,
    }


def write_part(path: str, **content: Any) -> None:
    """Store a job's result, with what the job has cost."""
    write_model(content | {"cost": cost()}, path)


def read_plan(path: str) -> Plan:
    """The plan that the `shards_plan` job stored."""
    content = read_model(path)
    return Plan(Layout(**content["layout"]), content["encoding"], content["counts"])


def estimator(settings: dict[str, Any]) -> SparseAUCClassifier:
    """The estimator that the `sharded` settings describe."""
    return SparseAUCClassifier(
        settings["k"],
        kernel=settings["kernel"],
        ridge=settings["ridge"],
        bandwidth=settings["bandwidth"],
        n_components=settings["D"],
        random_state=settings["seed"],
    )
