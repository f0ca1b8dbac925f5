"""The workflow under conda, and on a Mac."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from project import ROOT, Project

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
FOR_SNAKEMAKE = {"jsonschema", "pygments", "snakemake"}  # no job imports them


@pytest.mark.parametrize(("name", "extras"), [("cpu", ["bench", "dask"]), ("gpu", ["attack"])])
def test_conda_pins_every_library_of_its_jobs_within_our_bounds(name, extras):
    listed = yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"][-1]["pip"]
    pins = dict(line.replace("_", "-").split("==") for line in listed)
    lines = sum((PROJECT["optional-dependencies"][key] for key in extras), PROJECT["dependencies"])
    needed = [one for one in map(Requirement, lines) if one.name not in FOR_SNAKEMAKE]
    assert [one.name for one in needed if one.name not in pins] == []
    assert [one for one in needed if not one.marker and pins[one.name] not in one.specifier] == []


@pytest.mark.slow
def test_the_console_is_quiet_where_psutil_cannot_count_reads_and_writes(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import psutil\ndel psutil.Process.io_counters\n")
    project = Project(tmp_path, methods=["SPAM-L2"], seeds=[0])
    project.variables = {"PYTHONPATH": f"{tmp_path}:{ROOT / 'src'}"}
    assert "unable to collect" not in project.run("results/table1.csv")
    assert "unable to collect" in next(tmp_path.glob(".snakemake/log/*")).read_text()
