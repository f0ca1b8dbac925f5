"""`sparseauc predict`: scores, alerts and reasons for a file of any length."""

import sys
from argparse import Namespace
from collections.abc import Iterator

import pyarrow as pa

from sparseauc.cli.cluster import client
from sparseauc.cli.options.common import SPELLING
from sparseauc.core.progress import Progress
from sparseauc.deploy.scoring import Scorer
from sparseauc.deploy.writing import write_csv, write_predictions
from sparseauc.model.files import read_scorer


def main(options: Namespace) -> None:
    """Stream the file through the model."""
    model, threshold = read_scorer(options.model)
    spelling = {key: getattr(options, key) for key in SPELLING}
    output_options = {
        key: getattr(options, key) for key in ("reasons", "wording", "keep", "value", "top")
    }
    scorer = Scorer(
        model, threshold, options.id, n_jobs=options.jobs, spelling=spelling, **output_options
    )
    rows = alerts = 0

    def counted() -> Iterator[pa.Table]:
        nonlocal rows, alerts
        with client(options.scheduler) as workers, Progress("Scoring", options.quiet) as progress:
            for table in scorer.batches(options.data, progress, workers):
                yield table
                rows += len(table)
                alerts += table["alert"].to_numpy().sum() if threshold else 0

    if not options.output:
        write_csv(counted(), sys.stdout.buffer)
        return
    write_predictions(counted(), options.output)
    flagged = f", {alerts:,} with an alert ({alerts / max(rows, 1):.1%})" if threshold else ""
    print(f"Saved {options.output}: {rows:,} rows{flagged}")
