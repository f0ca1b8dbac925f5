"""Table 2 from end to end, and what a second invocation does."""

import re
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from project import ROOT, Project, configured, ring_csv, ring_entry

from sparseauc.core.artifacts import read_metadata
from sparseauc.core.limits import usable_cores
from sparseauc.experiments.machine import is_local_run
from sparseauc.experiments.reporting.recorded import record

pytestmark = pytest.mark.xdist_group("table2")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    for name in ("src", "workflow", "config", "envs", "profiles"):
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "Snakefile", root)
    catalogue = {"ring": ring_entry(), "late": ring_entry(files=["late.csv"])}
    project = Project(
        tmp_path_factory.mktemp("built"), root, catalogue=catalogue, datasets=["ring", "late"]
    )
    project.log = project.run("results/table2.csv")
    return project


@pytest.fixture
def project(built, tmp_path):
    """A copy to change, with the finished run's timestamps."""
    copy = Project(tmp_path, built.root)
    shutil.copytree(built.folder, tmp_path, dirs_exist_ok=True)
    copy.config = dict(built.config)
    return copy


def test_outputs(built):
    table, results = built.table(), built.folder / "results"
    assert list(table.columns) == ["SPAM-L2", "CSHT"]
    runs = pd.read_parquet(results / "runs.parquet")
    csht = runs[runs["method"] == "CSHT"]
    assert table.loc["ring", "CSHT"] == f"{csht['auc'].mean():.3f}±{csht['auc'].std():.3f}"
    assert csht["auc"].min() > 0.8 > runs.loc[runs["method"] == "SPAM-L2", "auc"].max()
    assert csht[["seed", "features", "nonzeros"]].to_numpy().tolist() == [[0, 48, 12], [1, 48, 12]]
    assert built.table("table1").loc["ring", "positive_rate"] == "0.250"
    assert r"$\pm$" in (results / "table2.tex").read_text()
    assert len(pd.read_csv(results / "table2_vs_paper.csv")) == 56


def test_the_console_is_short_and_ends_with_the_results(built):
    lines, cell = built.log.splitlines(), built.table().loc["ring", "CSHT"]
    assert len(lines) < 45
    assert "rule fit" not in built.log
    assert "rule fit" in next(built.folder.glob(".snakemake/log/*")).read_text()
    assert sum(line.startswith("ring ") and line.endswith(f"{cell}*") for line in lines) == 1
    assert "  results/table2.{csv,md,tex}" in lines
    assert lines[-1].startswith("late is unavailable")


def test_a_local_run_keeps_to_the_machine(built):
    log = next(built.folder.glob(".snakemake/log/*")).read_text()
    totals = re.search("Provided resources: (.*)", log)[1]
    assert re.search(rf"cpus\D+{usable_cores()}\b.*mem_mb\D+[1-9]", totals)
    assert log.count("rule fit:") == len(re.findall(r"rule fit:\n(?:    .*\n)*.*cpus=1", log)) == 2


@pytest.mark.parametrize(
    ("flags", "is_local"),
    [("-np --cores 4", True), ("--profile slurm", False), ("-e slurm -j 9", False)],
)
def test_a_cluster_is_left_its_own_limits(flags, is_local, monkeypatch):
    monkeypatch.setattr("sys.argv", ["snakemake", "all", *flags.split()])
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)
    assert is_local_run() == is_local


def test_a_fit_imports_neither_pandas_nor_scikit_learn(built):
    versions = read_metadata(built.folder / "results/work/table2/ring/CSHT/fit-all.parquet")
    assert "sklearn" not in versions["versions"]
    program = (
        "import sys, pyarrow as pa; from sparseauc.experiments import records;"
        "records._spare_pandas(); table = pa.table({'a': [1]}); assert 'pandas' not in sys.modules;"
        "assert table.to_pandas().shape == (1, 1)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def alter(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.whole_run
def test_one_claim_is_built_alone_and_verify_passes_until_a_table_is_altered(project):
    claim = {"claim": "It wins", "check": "leads", "experiments": ["table2"], "method": "CSHT"}
    project.config["claims"] = {"csht": {"mine": claim | {"rivals": ["SPAM-L2"]}}}
    project.config["methods"] = [*project.config["methods"], "SOLAM"]
    assert project.planned_fits("results/csht/claims/mine.csv") == set()
    assert "It wins" in project.run("results/csht/claims/mine.csv")
    cases = pd.read_csv(project.folder / "results/csht/cases/mine.csv")
    assert cases["case"].tolist() == ["ring"] and cases["estimate"][0] > 0.2
    assert "claim 'mien'" in project.run("results/csht/claims/mien.csv", succeeds=False)

    project.config |= {"recorded": "kept", "methods": project.config["methods"][:2]}
    record(project.folder / "results", project.folder / "kept", configured({})[0]["papers"])
    assert "4 of 4 runs" in project.run("verify")
    alter(project.folder / "results/csht/table2.csv", project.table().loc["ring", "CSHT"], "0.5±0")
    assert "not the table that its runs give" in project.run("verify", succeeds=False)


def test_a_diverged_point_is_recorded_and_never_wins(built):
    grid = pd.read_parquet(built.folder / "results/work/table2/ring/SPAM-L2/grid-all.parquet")
    assert grid.groupby("rank")["diverged"].all().tolist() == [False, True]


def test_a_missing_dataset_is_a_row_and_is_picked_up_later(built, project):
    assert (built.table().loc["late"] == "unavailable").all()
    assert "Put late.csv" in built.log
    (project.folder / "data/late.csv").write_text(ring_csv(seed=1))
    assert project.planned_fits() == {("late", "SPAM-L2"), ("late", "CSHT")}


def test_strict_refuses_a_missing_dataset(project):
    assert "Error: late is unavailable" in project.run("--config", "strict=true", succeeds=False)


def test_only_what_changed_reruns(project):
    (project.root / "README.md").write_text("edited")
    assert "Nothing to be done" in project.run()
    project.config["grids"] = project.config["grids"] | {"CSHT": {"step": [0.1, 0.2]}}
    assert project.planned_fits() == {("ring", "CSHT")}


@pytest.mark.parametrize(
    ("module", "methods"),
    [("solvers/csht.py", ["CSHT"]), ("experiments/task.py", ["CSHT", "SPAM-L2"])],
)
def test_changed_code_reruns_the_methods_that_use_it(project, module, methods):
    source = project.root / "src/sparseauc" / module
    original = source.read_text()
    source.write_text(original + "\nEDITED = True\n")
    try:
        assert project.planned_fits() == {("ring", method) for method in methods}
    finally:
        source.write_text(original)


@pytest.mark.whole_run
def test_a_damaged_artifact_is_named_and_the_advice_works(built, project):
    name = "results/work/table2/ring/CSHT/fit-all.parquet"
    path = project.folder / name
    path.write_bytes(path.read_bytes()[:-50])
    ending = project.run(succeeds=False).partition("A `collect` job failed")[2]
    assert f"{name}: damaged" in ending
    path.unlink()
    project.run("results/table2.csv", name)
    assert project.aucs() == built.aucs()


QSUB = """#!/bin/bash
echo "$@" >> submitted
id=$(wc -l < submitted)
if [ "$id" = 1 ]; then status=271; else bash "${@: -1}" >> jobs.log 2>&1; status=$?; fi
printf 'Job Id: %s\\n    job_state = F\\n    Exit_status = %s\\n' "$id" "$status" > "job$id"
echo "$id"
"""
QSTAT = """#!/bin/bash
[ "$1" = -x ] && exec cat "job${@: -1}"
echo "qstat: ${@: -1} Job has finished, use -x or -H to obtain historical job information" >&2
exit 35
"""


@pytest.mark.whole_run
def test_generic_cluster_profile_gives_the_local_result(built, project):
    """Through a mock PBS that kills its first job. Neither the executor nor the order matters."""
    for name, script in {"qsub": QSUB, "qstat": QSTAT}.items():
        (project.folder / name).write_text(script)
        (project.folder / name).chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(project.folder), prepend=":")
        profile = str(project.root / "workflow/profiles/generic")
        project.run(
            "--profile",
            profile,
            "--jobs",
            "1",
            "--seconds-between-status-checks",
            "1",
            "--forcerun",
            "fit",
        )
    submitted = (project.folder / "submitted").read_text()
    assert submitted.count("-N fit -l select=1:ncpus=1:mem=") == 3
    assert "ngpus" not in submitted  # OpenPBS would reject the job
    assert project.aucs() == built.aucs()


def test_report_holds_the_tables(project):
    project.run("--report", "report.zip")
    report = zipfile.ZipFile(project.folder / "report.zip")
    names = report.namelist()
    front = report.read(next(name for name in names if name.endswith("report.html"))).decode()
    assert project.table().loc["ring", "CSHT"].partition("±")[0] in front
    assert "<td>commit<td>" in front
    assert {"report.html", "table2.html", "table2_vs_paper.html"} <= {
        n.split("/")[-1] for n in names
    }
