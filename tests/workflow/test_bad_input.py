"""Bad input stops the workflow, by name, before any fit."""

import gzip

import pytest
from project import ROOT, Project, configured, ring_csv, ring_entry
from snakemake.cli import parse_config

from sparseauc.core.errors import InputError
from sparseauc.solvers import registry


def checked(changes):
    return configured(changes)[1]


def spec(part, name, **changes):
    return {"papers": {"csht": {part: {name: changes}}}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"datasets": ["a9b"]}, "`datasets`: unknown dataset 'a9b'. Did you mean 'a9a'"),
        ({"methods": ["CHST"]}, "`methods`: unknown method 'CHST'"),
        ({"tuning": {"max_row": 5}}, "`tuning.max_row`.*Did you mean 'max_rows'"),
        ({"experiments": {"genes": {"seeds": []}}}, "`experiments.genes.seeds`"),
        ({"name": "csht"}, "`name`"),
        ({"studies": {"online": {"experiment": "nope"}}}, "`studies.online.experiment`"),
        ({"studies": {"online": {"methods": ["OPUAC"]}}}, "`studies.online.methods`.*'OPAUC'"),
        (spec("tables", "table2", against="Typo"), "table2.against`.*Known: CSHT, HT-SVRG"),
        (spec("tables", "table2", kind="score"), "table2.kind`.*Did you mean 'scores'"),
        (spec("tables", "table2", metrics=["seconds"]), "Did you mean 'fit_seconds'"),
        (spec("tables", "table2", kind="markers"), "'dataset' is a required"),
        (spec("figures", "figure1", kind="calls"), "figure1.kind`.*Known: curves, oracle_calls"),
        (spec("figures", "figure1", kind="auc_by_k"), "draws from a study with `sweep`"),
        (spec("figures", "convergence", y=["gaps"]), "convergence.y`.*Did you mean 'gap'"),
        (spec("figures", "convergence", y=["variance"]), "needs `variance: true`"),
        ({"claims": {"csht": {"best": {"rivals": ["SOLAN"]}}}}, "`claims.csht.best.rivals`"),
        ({"catalogue": {"splice": {"sha256": [64 * "0"]}}}, "one digest per URL"),
        ({"catalogue": {"splice": {"mirrors": [["https://a.invalid/b"]]}}}, "one list per URL"),
        ({"solvers": {"mine.py": None}}, "'mine.py' is not of the form file.py:Class"),
        ({"solvers": {"absent.py:Mine": None}}, "`solvers.absent.py:Mine`.*does not exist"),
        ({"solvers": {"package:CSHT": None}}, "'CSHT' already. Give yours another `name`"),
    ],
)
def test_config_errors_name_the_key(changes, message):
    with pytest.raises(InputError, match=message):
        checked(changes)


def test_command_line_text_becomes_numbers():
    table2 = checked({"seeds": ["4"], "tuning": {"max_rows": "null"}, "datasets": "a9a"})["table2"]
    assert (table2["seeds"], table2["tuning"]["max_rows"], table2["datasets"]) == (
        [4],
        None,
        ["a9a"],
    )


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("positive=1_2", "1_2"),
        ("positive=007", "007"),
        ("positive=1.10", "1.10"),
        ("positive=nan", "nan"),
        ("positive=12", 12),
        ("label=-1", -1),
        ("label=1e3", "1e3"),
        ("data=2024_01", "2024_01"),
        ("offline=True", True),
    ],
)
def test_labels_and_names_stay_as_they_were_typed(argument, expected):
    parsed = parse_config([argument])
    found = configured(parsed, parsed, [argument])[0][argument.partition("=")[0]]
    assert (found, type(found)) == (expected, type(expected))


def test_datasets_restricts_every_experiment_and_study():
    own = {"datasets": ["german"], "experiments": {"genes": {"datasets": ["colon"]}}}
    config, experiments = configured(own)
    lists = {name: settings["datasets"] for name, settings in experiments.items()}
    assert lists["compositional"] == lists["adaoam"] == ["german"]
    assert config["studies"]["online"]["datasets"] == ["german"]
    assert (lists["adaoam_sparse"], lists["genes"]) == ([], ["colon"])
    assert configured(own, typed={"datasets": ["german"]})[1]["genes"]["datasets"] == []


@pytest.mark.parametrize("listed", [["ring"], ["german", "ring"]])
def test_an_own_dataset_goes_wherever_an_own_method_does(listed):
    solvers = {"package:Mine": {"joins": ["adaoam"]}}
    own = {"datasets": listed, "catalogue": {"ring": ring_entry()}, "solvers": solvers}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "_registered", {})
        config, experiments = configured(own)
    lists = [experiments[name]["datasets"] for name in ("table2", "compositional", "adaoam")]
    assert [*lists, config["studies"]["online"]["datasets"]] == [listed] * 4
    assert "ring" not in experiments["vrspam"]["datasets"]


@pytest.mark.parametrize("name", ["quick", "full", "cpu"])
def test_shipped_configs_are_valid(name):
    import yaml

    assert "table2" in checked(yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()))


LINES = ring_csv().splitlines(keepends=True)


@pytest.mark.parametrize(
    ("config", "content", "message"),
    [
        ({"sedes": [0]}, None, "Did you mean 'seeds'"),
        ({"grids": {"CSHT": {"k": 49}}}, None, "`grids.CSHT`, on ring: k = 49 exceeds"),
        ({"grids": {"CSHT": {"stpe": 1}}}, None, "Did you mean 'step'"),
        ({}, "".join(LINES[:100]), "ring.csv: 99 rows, but the catalogue expects 240"),
        ({}, gzip.compress(ring_csv().encode())[:-900], "ring.csv"),
        ({}, "".join([*LINES[:7], "1,NaN,1,1,0\n", *LINES[8:]]), "data row 7, column 'b'"),
        ({}, ring_csv(positives=0), "ring.csv: one class only"),
        ({}, ring_csv(positives=3), "2 positive rows are too few for 3-fold"),
    ],
    ids=["key", "k", "parameter", "short", "cut", "nan", "one class", "few positives"],
)
def test_the_workflow_stops_before_tuning(tmp_path, config, content, message):
    project = Project(tmp_path, **config)
    if content:
        (tmp_path / "data/ring.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
    output = project.run(succeeds=False)
    assert message in output
    assert not list(tmp_path.glob("results/logs/table2/ring/*/fit-*"))
