"""Write the leaderboard of the benchmark on equal terms, as a page, CSV and LaTeX."""

from sparseauc.core.artifacts import read_metadata, read_tables, write_table, write_text
from sparseauc.core.errors import InputError
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.equal_terms.page import leaderboard_latex, leaderboard_page
from sparseauc.experiments.equal_terms.standings import standings
from sparseauc.experiments.jobs import Job, console, run


def main(job: Job) -> None:
    missing = [reason for reason in job.params.status.values() if reason]
    if missing and (job.params.strict or not job.input):
        raise InputError(missing[0])
    for source in job.params.absent:
        console.warning("Warning: %s is not ranked. Give it `joins: [equal_terms]`.", source)
    runs, tracks = read_tables(job.input).to_pandas(), job.params.tracks
    table = standings(runs, tracks)
    abouts = [read_metadata(path)["about"] for path in job.input]
    notes = dict.fromkeys(f"{a['dataset']}: {a['note']}." for a in abouts if a["note"])
    page = leaderboard_page(runs, table, tracks, job.params.settings, [*notes, *missing])
    write_text(page, job.output.page)
    write_text(leaderboard_latex(runs, table, tracks), job.output.latex)
    write_formats(table.convert_dtypes(), [job.output.table])
    write_table(runs, job.output.runs)


run(main, globals())
