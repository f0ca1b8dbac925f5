"""The tasks that a job reads, and the records that it writes."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.experiments.datasets.prepared import read_maps, read_prepared, read_runs
from sparseauc.experiments.jobs import Job
from sparseauc.experiments.provenance import commit, processor
from sparseauc.experiments.task import Record, Task
from sparseauc.solvers.registry import register

UNAVAILABLE = "unavailable"


def load_tasks(job: Job, settings: dict[str, Any]) -> Iterator[Task]:
    """The job's runs of one method: those of its seed, or of all seeds."""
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
    return f"{job.rule} {job.wildcards.dataset} {task.method} seed {task.run.seed}"


def write_records(job: Job, records: list[Record]) -> None:
    """Write the job's output, with the settings, data, code and machine that it came from."""
    names = dict.fromkeys(name for record in records for name in record)
    table = pa.table({name: [record.get(name) for record in records] for name in names})
    write_table(
        table,
        job.output[0],
        params=dict(job.params.items()),
        about=read_metadata(job.input.data)["about"],
        origin={"commit": commit(), "CPU": processor()},
    )


def with_derived(records: Frame) -> Frame:
    """Records of fits, with the measures that follow from the stored ones."""
    if records.empty:
        return records
    return records.assign(zero_weights_pct=100 * (1 - records["nonzeros"] / records["features"]))


def load_runs(path: str) -> tuple[Frame, list[dict[str, Any]], dict[str, Any]]:
    """An experiment's runs, the description of its datasets, and its settings."""
    metadata = read_metadata(path)
    return with_derived(read_table(path).to_pandas()), metadata["datasets"], metadata["settings"]
