"""Draw the features that every shard computes."""

import numpy as np

from sparseauc.core.limits import require_memory
from sparseauc.experiments.jobs import Job, run
from sparseauc.model.files import read_model
from sparseauc.sharding.parts import estimator, write_part
from sparseauc.sharding.plan import adaptive_features


def main(job: Job) -> None:
    model = estimator(job.params.settings)
    if model.kernel == "adaptive":
        samples = [read_model(path) for path in job.input.samples]
        X, y = (np.concatenate([sample[part] for sample in samples]) for part in ("X", "y"))
        features = adaptive_features(model, X, y)
    else:
        features = model.feature_map(read_model(job.input.plan)["stats"])
    what = f"Merging the moments of {features.size:,} features"
    require_memory(64 * features.size**2, what, "Lower `sharded.D`, or `drop` some columns.")
    write_part(job.output[0], features=features)


run(main, globals())
