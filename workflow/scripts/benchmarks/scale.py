"""`sparseauc fit` beside LightGBM on generated rows: CPU time, peak memory and AUC."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from sparseauc import load, roc_auc
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run
from sparseauc.sharding.generate import write_shards

COLUMNS, SHARD_ROWS, TEST_ROWS = 30, 2_000_000, 500_000
LIGHTGBM = """
import sys, lightgbm, pandas
rows = pandas.read_parquet(sys.argv[1])
labels = rows.pop("label")
lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(rows, labels).booster_.save_model(sys.argv[2])
"""


def cost(*arguments: object) -> dict[str, float]:
    """Of a new Python process, with its imports and its reading."""
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"a benchmark failed with status {status}")
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return {"CPU seconds": round(used.ru_utime + used.ru_stime, 1), "peak MB": round(megabytes)}


def main(job: Job) -> None:
    from lightgbm import Booster

    results = []
    with tempfile.TemporaryDirectory() as name:
        folder, model = Path(name, "rows"), Path(name, "model")
        (new,) = write_shards(Path(name, "new"), TEST_ROWS, 1, 1, COLUMNS)
        ours = "-m", "sparseauc.cli", "fit", "-q", "-j1", "--force", "-o", model
        cost(*ours, new, "--max-rows", 20_000)  # compiles the kernels
        labels = (test := pd.read_parquet(new)).pop("label")
        for n_rows in sorted(job.params.rows):
            write_shards(folder, n_rows, -(-n_rows // SHARD_ROWS), 0, COLUMNS)
            used = cost(*ours, folder)
            auc = load(model).score(test, labels)
            results.append({"rows": n_rows, "model": "sparseauc fit", **used, "AUC": round(auc, 4)})
            if n_rows == job.params.beside:
                used = cost("-c", LIGHTGBM, folder, model)
                auc = roc_auc(labels, Booster(model_file=model).predict(test))
                results.append({"rows": n_rows, "model": "LightGBM", **used, "AUC": round(auc, 4)})
    write_formats(pd.DataFrame(results), job.output)


run(main, globals())
