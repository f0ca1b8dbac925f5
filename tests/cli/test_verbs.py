"""The command line, from a file to scores, a page and SQL."""

import io
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import sparseauc
from sparseauc.cli import USAGE, main, pipeline_root
from sparseauc.core.auc import roc_auc

pytestmark = pytest.mark.xdist_group("cli")
IDS = ["-Zx_9", "007", "=1+1", "-12", 'a,"b"', "@x"]


def claims(n, seed):
    rng = np.random.default_rng(seed)
    amount, city = rng.lognormal(5, 1, n).round(2), rng.choice(["Oslo", "Rome", "Zürich"], n)
    odds = 2 * np.log(amount) + 2 * (city == "Rome") - 13 + rng.logistic(size=n)
    return pd.DataFrame(
        {
            "claim": IDS + [f"c{i}" for i in range(n - len(IDS))],
            "=amount": np.where(rng.random(n) < 0.05, np.nan, amount),
            "city": city,
            "noise": rng.normal(size=n).round(3),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(n) // 4, "D"),
            "verdict": np.where(odds > 0, "fraud", "ok"),
        }
    )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    claims(1000, 0).to_csv(folder / "claims.csv", sep=";", decimal=",", index=False)
    claims(300, 1).to_csv(folder / "april.csv", index=False)
    options = "--label verdict --id claim --time day --max-inputs 2 --budget 5% -q"
    main(["fit", f"{folder}/claims.csv", *options.split(), "-o", f"{folder}/model.parquet"])
    return folder


@pytest.fixture
def run(files, monkeypatch, capsys):
    monkeypatch.chdir(files)

    def command(line):
        capsys.readouterr()
        main(line.split())
        return capsys.readouterr().out

    return command


def test_fit_prints_the_auc_of_the_latest_rows_and_the_inputs(run):
    options = "--label verdict --id claim --time day --max-inputs 2 --increasing =amount"
    said = run(f"fit claims.csv {options} --budget 5% -o own.parquet")
    model, rows = sparseauc.load("own.parquet"), claims(1000, 0)
    auc = roc_auc(rows["verdict"][800:] == "fraud", model.predict_risk(rows[800:]))
    assert auc > 0.8 and f"Held-out AUC: {auc:.3f} (95% interval" in said
    assert re.search(r"model reads 2 of 3 .*\n.*%  =amount \(chosen in 100%.*\n.*%  city ", said)
    assert 0.03 < np.mean(model.predict(rows[:800]) == "fraud") <= 0.05
    assert model.monotonic_cst == {"=amount": 1}

    run(f"fit claims.csv {options} --kernel linear --costs 3 1 --all-rows -o own.parquet")
    model = sparseauc.load("own.parquet")
    assert model.threshold_ == 0.25
    assert model.explain(rows)["city"].mean() == pytest.approx(0, abs=1e-9)  # centred on all rows


def test_predict_keeps_ids_exactly_in_parquet_and_guards_them_in_csv(run):
    model, rows = sparseauc.load("model.parquet"), claims(300, 1)
    said = run("predict model.parquet april.csv --id claim --reasons 3 -o scores.parquet")
    scores = pd.read_parquet("scores.parquet")
    assert list(scores)[:6] == ["claim", "probability", "alert", "reason_1", "reason_2", "reason_3"]
    assert scores["claim"].tolist() == rows["claim"].tolist()
    assert_allclose(scores["probability"], model.predict_risk(rows))
    assert scores["alert"].tolist() == (model.predict(rows) == "fraud").tolist()
    assert f"300 rows, {scores['alert'].sum()} with an alert" in said
    shares = model.explain(rows).drop(columns="baseline")
    first = shares.idxmax(axis=1).where(shares.max(axis=1) > 0)
    assert scores["reason_1"].fillna("").tolist() == first.fillna("").tolist()
    assert scores["reason_3"].isna().all()

    run("predict model.parquet april.csv --id claim --reasons 1 -o scores.csv")
    text = pd.read_csv("scores.csv", dtype={"claim": str})
    assert text["claim"][:6].tolist() == ["'-Zx_9", "007", "'=1+1", "-12", 'a,"b"', "'@x"]
    assert set(text["reason_1"].dropna()) == {"'=amount", "city"}
    assert_allclose(text["probability"], scores["probability"], rtol=1e-12)


def test_predict_numbers_the_rows_across_batches(run):
    rows = pd.concat([claims(300, 1)[["city", "=amount"]]] * 700)
    rows.to_parquet("long.parquet", index=False, row_group_size=50_000)
    run("predict model.parquet long.parquet -o scores.parquet")
    scores = pd.read_parquet("scores.parquet")
    assert np.array_equal(scores["row"], 1 + np.arange(210_000))
    printed = pd.read_csv(io.StringIO(run("predict model.parquet april.csv")))
    assert_allclose(scores["probability"], np.tile(printed["probability"], 700))


def test_predict_gives_a_column_a_class(run):
    rows = claims(300, 1)
    model = sparseauc.SparseAUCClassifier().fit(rows[["noise", "=amount"]], rows["city"])
    model.save("cities.parquet")
    scores = pd.read_csv(io.StringIO(run("predict cities.parquet april.csv")))
    assert_allclose(scores["probability_Rome"], model.predict_proba(rows)[:, 1])
    assert scores["class"].tolist() == model.predict(rows).tolist()


def test_a_libsvm_model_keeps_the_files_own_indices(run, files):
    lines = [f"{at % 2} 0:{at % 3} 4:{at % 2 + at % 5 / 9} 1200:1" for at in range(60)]
    (files / "words.svm").write_text("\n".join(lines))
    (files / "new.svm").write_text("0 4:0.1\n0 4:1.2\n")
    assert "linear model reads 1 of 1,201" in run("fit words.svm -k 1 -o words.parquet")
    scores = pd.read_csv(io.StringIO(run("predict words.parquet new.svm --reasons 1")))
    assert scores["alert"].tolist() == [0, 1] and scores["reason_1"][1] == "index 4"


def test_a_failed_predict_leaves_the_old_scores(run, files):
    lines = (files / "april.csv").read_text().splitlines()
    (files / "bad.csv").write_text("\n".join([*lines, "c,lots,Oslo,0,2024-01-01,ok"]))
    (files / "old.csv").write_text("old")
    with pytest.raises(SystemExit, match="bad.csv.*line 302.*lots"):
        run("predict model.parquet bad.csv -o old.csv --force")
    assert (files / "old.csv").read_text() == "old" and not list(files.glob(".partial*"))


def test_explain_finds_the_labels_of_training(run, files):
    run("explain model.parquet april.csv -o model.html")
    rows = claims(300, 1)
    auc = sparseauc.load("model.parquet").score(rows, rows["verdict"] == "fraud")
    assert f"{auc:.3f} (95% interval" in (files / "model.html").read_text()


def test_export_prints_sql_that_runs_and_writes_onnx(run):
    pytest.importorskip("sqlglot")
    model, rows = sparseauc.load("model.parquet"), claims(300, 1)
    sql = run("export model.parquet --sql sqlite --table claims --keep claim")
    with sqlite3.connect(":memory:") as connection:
        rows.to_sql("claims", connection)
        scores = pd.read_sql(sql, connection)
    assert scores["claim"].tolist() == rows["claim"].tolist()
    assert_allclose(scores["probability"], model.predict_risk(rows), atol=1e-6)
    onnx = pytest.importorskip("onnx")
    run("export model.parquet --onnx -o model.onnx")
    assert [given.name for given in onnx.load("model.onnx").graph.input] == ["=amount", "city"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv -o m", "absent.csv: no such file"),
        ("fit claims.csv --label verdikt -o m", "Did you mean 'verdict'"),
        ("fit claims.csv --kernel tree -o m", "unknown kernel 'tree'"),
        ("fit claims.csv --label verdict --id claim --required age -o m", "unknown column 'age'"),
        ("fit claims.csv --label verdict --id clam -o m", "'clam'"),
        ("fit claims.csv -o claims.csv", "would replace another file"),
        ("predict claims.csv april.csv", "claims.csv: not a saved model"),
        ("predict model.parquet april.csv --id number", "'number'"),
        ("predict model.parquet april.csv -o scores.xlsx", "must end in .csv or .parquet"),
        ("predict model.parquet april.csv -o .", "not a regular file"),
        ("export model.parquet --sql duckdb", "--table claims"),
        ("export model.parquet --onnx", "-o model.onnx"),
    ],
)
def test_an_error_is_one_line(run, files, line, message):
    with pytest.raises(SystemExit) as stop:
        run(line)
    assert message in stop.value.code and "\n" not in stop.value.code
    assert not (files / "m").exists()


@pytest.mark.parametrize("line", ["train", "fit claims.csv", "fit claims.csv -o m --budget 5"])
def test_a_wrong_option_is_one_line(run, capsys, line):
    with pytest.raises(SystemExit, match="2"):
        run(line)
    assert capsys.readouterr().err.count("\n") == 1


def test_help_imports_nothing_heavy_and_the_released_verbs_stay(run, capsys):
    program = (
        "import sys\nfrom sparseauc.cli import main\n"
        "for verb in ('fit', 'predict', 'explain', 'export'):\n"
        "    try: main([verb, '--help'])\n"
        "    except SystemExit as stop: assert stop.code == 0\n"
        "assert 'numpy' not in sys.modules"
    )
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    assert said.count(b"usage: sparseauc") == 4
    assert run("path") == f"{pipeline_root()}\n"
    main(["--version"])
    assert capsys.readouterr().out == f"{sparseauc.__version__}\n"
    assert run("") == run("--help") == USAGE


def test_scoring_tables_needs_neither_scikit_learn_nor_the_compiler(run):
    program = """
import sys
from sparseauc.cli import main
main(["predict", "model.parquet", "april.csv", "-o", "light.csv"])
assert not {"sklearn", "numba", "scipy.sparse", "scipy.special"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    run("predict model.parquet april.csv -o compiled.csv")
    assert Path("light.csv").read_text() == Path("compiled.csv").read_text()
