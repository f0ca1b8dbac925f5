"""Tabulate and draw the speed benchmarks."""

from sparseauc.core.artifacts import read_tables
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.plots.style import log_axis, panels, save

COLUMNS = [
    "work",
    "ours",
    "peer",
    "ratio",
    "target",
    "met",
    "seconds",
    "peer_seconds",
    "auc",
    "peer_auc",
    "peak_mb",
    "peer_peak_mb",
    "gb_per_second",
    "peer_gb_per_second",
    "compile_seconds",
    "peer_compile_seconds",
    "threads",
    "peer_threads",
    "note",
]


def main(job: Job) -> None:
    table = read_tables(job.input).to_pandas().reindex(columns=COLUMNS)
    digits = {"ratio": 3, "target": 3, "peak_mb": 0, "peer_peak_mb": 0}
    digits |= {"gb_per_second": 1, "peer_gb_per_second": 1}
    write_formats(
        table.round(5).round(digits),
        job.output.tables,
        "ratio is the peer's median time over ours.",
    )
    shown = table[table["ratio"].notna() & ~table["work"].str.startswith("Growth")][::-1]
    figure, ((axis,),) = panels(1, 1, width=11, height=1 + 0.22 * len(shown))
    labels = [f"{row.work}: {row.ours} vs {row.peer}" for row in shown.itertuples()]
    axis.axvline(1, color="grey", linewidth=1)
    axis.plot(shown["ratio"], labels, "o", color="black")
    axis.margins(y=0.02)
    log_axis(axis)
    axis.set(xlabel="peer's time / ours")
    axis.tick_params(axis="y", labelsize=7.5)
    save(figure, [job.output.png])


run(main, globals())
