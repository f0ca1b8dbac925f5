"""Score further rows with the best model."""

import numpy as np
import pandas as pd

from sparseauc.core.errors import InputError
from sparseauc.data.reading import read_dataset
from sparseauc.deploy.tables import write_formats
from sparseauc.estimators import load
from sparseauc.experiments.comparison.cohort import read_layout
from sparseauc.experiments.jobs import Job, run, shown_warnings


def main(job: Job) -> None:
    path, row_id, layout = job.params.stamp["path"], job.params.id, read_layout(job.input.data)
    model = load(job.input.model)
    with shown_warnings():
        like = layout if layout.indices else model
        data = read_dataset(path, False, like=like, row_id=row_id, **job.params.spelling)
        rows = model.model_.read(data.X)
    if row_id is None:
        names = pd.Series(1 + np.arange(data.X.shape[0]), name="row")
    elif data.aside is None or str(row_id) not in data.aside:
        raise InputError(f"{path}: the `id` column {row_id!r} is not in this file.")
    else:
        names = data.aside[str(row_id)]
    scores = {
        "score": model.decision_function(rows) * (-1 if model.model_.flipped else 1),
        "probability": model.predict_risk(rows),
    }
    write_formats(pd.concat([names, pd.DataFrame(scores)], axis=1), job.output)


run(main, globals())
