"""Draw one figure of a paper and store the rows behind it."""

from sparseauc.core.artifacts import write_table
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.plots import papers as figures
from sparseauc.experiments.plots.style import save
from sparseauc.experiments.reporting.runs import read_records
from sparseauc.experiments.reporting.specs import MEASURES


def main(job: Job) -> None:
    spec, data = job.params.spec, read_records(job.input)
    if len(data) and "methods" in spec:
        data = data[data["method"].isin(spec["methods"])]
    options = {key: spec[key] for key in ("x", "y", "metric") if key in spec}
    if "metric" in spec:
        options["higher_is_better"] = MEASURES[spec["metric"]].sign > 0
    figure = getattr(figures, spec["kind"])(data, **options) if len(data) else figures.unavailable()
    save(figure, [job.output.png, job.output.pdf])
    write_table(data, job.output.data, spec=spec)


run(main, globals())
