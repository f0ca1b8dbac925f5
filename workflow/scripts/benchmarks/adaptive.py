"""Fit and test the adaptive model on each split of a dataset."""

import tempfile
import time
from pathlib import Path
from typing import Any

from sparseauc import SparseAUCClassifier, SparseAUCClassifierCV
from sparseauc.core.auc import roc_auc
from sparseauc.experiments.datasets.prepared import Prepared, Run, read_prepared, read_runs
from sparseauc.experiments.jobs import Job, progress_reporter, run
from sparseauc.experiments.records import write_records


def measure(model: Any, name: str, data: Prepared, split: Run) -> dict[str, Any]:
    rows, started = data.X[split.test], time.process_time()
    model.fit(data.X[split.train], data.positive[split.train])
    seconds = time.process_time() - started
    scores = model.decision_function(rows)
    started = time.process_time()
    model.decision_function(rows)
    scoring = time.process_time() - started
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.parquet"))
        stored = Path(folder, "model.parquet").stat().st_size
    return {
        "method": name,
        "seed": split.seed,
        "fold": split.fold,
        "auc": roc_auc(data.positive[split.test], scores),
        "size": int(model.k_),
        "bytes": stored,
        "fit_seconds": seconds,
        "score_seconds": scoring,
        "scores": scores,
        "labels": data.positive[split.test],
    }


def main(job: Job) -> None:
    data, records = read_prepared(job.input.data), []
    progress = progress_reporter(f"adaptive {job.wildcards.dataset}")
    for split in read_runs(job.input.splits):
        tuned = SparseAUCClassifierCV(kernel="adaptive", pos_label=True, random_state=split.seed)
        records.append(measure(tuned, "adaptive", data, split))
        for k in job.params.sizes:
            small = SparseAUCClassifier(
                k, kernel="adaptive", ridge=tuned.ridge_, pos_label=True, random_state=split.seed
            )
            records.append(measure(small, f"adaptive, k = {k}", data, split))
        progress(f"seed {split.seed} done")
    write_records(job, records, job.output[0])


run(main, globals())
