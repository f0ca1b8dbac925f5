"""The tasks that a job reads, and the records that it writes."""

import sys
from collections.abc import Iterator
from importlib.abc import MetaPathFinder
from typing import Any

import pyarrow as pa

from sparseauc.core.artifacts import read_metadata, write_table
from sparseauc.experiments.datasets.prepared import read_maps, read_prepared, read_runs
from sparseauc.experiments.jobs import Job
from sparseauc.experiments.provenance import commit, processor
from sparseauc.experiments.task import Record, Task
from sparseauc.solvers.registry import register


class _WithoutPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _spare_pandas() -> None:
    """Arrow imports pandas on its first conversion, which is a third of a small job's time.

    Arrow has no option against this. The import is in its `_PandasAPIShim`, which came with
    https://github.com/apache/arrow/pull/3893, and it is still there in pyarrow 27. Having once
    found pandas missing, Arrow looks again only when it is asked for a data frame.
    """
    sys.meta_path.insert(0, finder := _WithoutPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)


def load_tasks(job: Job, settings: dict[str, Any]) -> Iterator[Task]:
    """The job's runs of one method: those of its seed, or of all seeds."""
    _spare_pandas()
    if "source" in settings:
        register(settings["method"], settings["source"])
    data, batch = read_prepared(job.input.data), job.wildcards.get("batch", "all")
    maps = read_maps(job.input.maps) if settings["fourier"] else {}
    pa.default_memory_pool().release_unused()  # decoding leaves several times the data's size
    for split in read_runs(job.input.splits):
        if batch in ("all", str(split.seed)):
            drawn = data.for_seed(split.seed)
            yield Task(
                settings["method"],
                drawn,
                split,
                settings["scaling"],
                settings["fourier"],
                maps.get(split.seed),
            )


def trials_of(task: Task, trials: list[Record]) -> list[Record]:
    """The task's rows of a grid artifact, best first."""
    return [row for row in trials if (row["seed"], row["fold"]) == (task.run.seed, task.run.fold)]


def title(job: Job, task: Task) -> str:
    """How progress messages name a run."""
    return f"{task.method} on {job.wildcards.dataset}, seed {task.run.seed}"


def write_records(job: Job, records: list[Record], path: str) -> None:
    """Write an output of the job, with the settings, data, code and machine that it came from."""
    names = dict.fromkeys(name for record in records for name in record)
    table = pa.table({name: [record.get(name) for record in records] for name in names})
    write_table(
        table,
        path,
        params=dict(job.params.items()),
        about=read_metadata(job.input.data)["about"],
        origin={"commit": commit(), "CPU": processor()},
    )
