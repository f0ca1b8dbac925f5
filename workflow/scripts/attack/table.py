"""Write Table 3 under the paper's budgets and under one budget, with the figures behind it."""

import pandas as pd

from sparseauc.attack import summary
from sparseauc.attack.plan import planned_runs
from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, console, run


def notes(job: Job, runs: Frame) -> list[str]:
    """The protocol, and each network's clean accuracy or why it is missing."""
    images = read_metadata(job.input.images) if job.input.images else None
    lines = [summary.protocol(job.params.attack, images)]
    for model, reason in job.params.status.items():
        own = runs[runs["model"] == model]
        lines.append(reason or f"{model}: clean accuracy {own['clean_accuracy_pct'].iloc[0]:.1f}%.")
    if unchecked := runs["network_difference"].isna().sum():
        lines.append(f"{unchecked} searches have no fingerprint, so their network was not checked.")
    return list(dict.fromkeys(lines))


def main(job: Job) -> None:
    attack, out = job.params.attack, job.output
    runs = summary.details(job.input.searches, job.input.evaluations, job.input.clean)
    planned, lines = planned_runs(attack), notes(job, runs)
    stopped = runs.assign(fooled_pct=runs["equal_passes_fooled_pct"])
    equal_passes = f"One budget, and every run stopped within {attack['passes']} passes"
    for name, title, figures, rows in (
        ("paper", "The paper's budgets", runs, planned["paper"]),
        ("equal", "One budget", runs, planned["equal"]),
        ("equal_passes", equal_passes, stopped, planned["equal"]),
    ):
        table = summary.fooling_table(attack, figures, rows)
        write_formats(table.assign(protocol=f"{title}. {lines[0]}"), [out[name]])
        own = summary.search_notes(attack, runs, rows)
        write_formats(table, out[f"{name}_text"], " ".join([f"{title}.", *lines, *own]))
        console.info("%s\n", "\n".join([title, table.to_string(index=False), *own]))
    console.info("\n".join(lines))
    write_formats(summary.with_class_names(runs, attack["images"]["classes"]), [out.details])
    trials, rounds = summary.trial_tables(job.input.searches)
    write_formats(trials.round(2), [out.tuning])
    write_formats(rounds.round(6), [out.rounds])
    write_formats(summary.progress(job.input.searches).round(2), [out.progress])
    published = pd.read_csv(job.input.published)
    versus = summary.versus_paper(attack, published, runs, planned["paper"])
    write_formats(versus.round(2).assign(note=lines[0]), [out.versus])


run(main, globals())
