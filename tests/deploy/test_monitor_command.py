"""`sparseauc monitor` on files and folders."""

import json
from pathlib import Path

import numpy as np
import pytest
from monitored import draw
from sklearn.metrics import roc_auc_score

from sparseauc import SparseAUCClassifier
from sparseauc.cli import main
from sparseauc.data import sources

pytestmark = pytest.mark.xdist_group("monitor command")


def table(n, seed):
    rows = draw(n, seed)
    return rows.X.assign(late=np.where(rows.y, "fraud", "ok"), w=1 + rows.X.index % 3)


ROWS = table(3000, 1)


@pytest.fixture(scope="module")
def model():
    rows = table(4000, 0)
    return SparseAUCClassifier().fit(rows.drop(columns=["late", "w"]), rows["late"], rows["w"])


@pytest.fixture(autouse=True)
def _folder(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sources, "_BLOCK_BYTES", 40_000)
    model.save("model")


def monitored(rows, *options):
    """The JSON that the command writes for some rows, or for those at a path."""
    if not isinstance(rows, str):
        rows.to_csv("rows.csv", index=False)
        rows = "rows.csv"
    main(["monitor", "model", rows, "-q", "-o", "found.json", *options])
    return json.loads(Path("found.json").read_text())


def test_a_file_in_batches_gives_the_result_of_python(model, capsys):
    rows = ROWS.assign(owed=ROWS.owed * 100, plan=ROWS.plan.mask(ROWS.index % 10 == 0, "trial"))
    found, expected = monitored(rows), model.monitor(rows)
    sentences = [finding["sentence"] for finding in found["findings"]]
    assert sentences == list(map(str, expected.findings)) and "'trial' (300 rows)" in str(sentences)
    assert [row["psi"] for row in found["table"]] == pytest.approx(expected["psi"].tolist())
    auc = roc_auc_score(ROWS.late == "fraud", model.predict_risk(ROWS), sample_weight=ROWS.w)
    assert monitored(ROWS)["table"][-1]["auc"] == pytest.approx(auc, abs=1e-4)
    assert f"major: {sentences[0]}" in capsys.readouterr().out


def test_the_exit_status_follows_the_severity():
    assert monitored(ROWS, "--fail")["verdict"] == "clear"
    assert monitored(ROWS.assign(age=ROWS.age - 4), "--fail-on", "major")["verdict"] == "minor"
    with pytest.raises(SystemExit, match="3"):
        monitored("rows.csv", "--fail")
    with pytest.raises(SystemExit, match="3"):
        monitored(ROWS.assign(late=ROWS.late.to_numpy()[::-1]), "--fail-on", "major")


def test_each_file_of_a_folder_gives_the_labels_that_it_has(model):
    Path("new").mkdir()
    ROWS[:500].drop(columns="late").to_csv("new/a.csv", index=False)
    ROWS[500:1000].assign(late=None).to_csv("new/b.csv", index=False)
    ROWS[1000:1200].assign(late="pending").to_csv("new/c.csv", index=False)
    ROWS[1200:].to_csv("new/d.csv", index=False)
    found, last = monitored("new"), ROWS[1200:]
    assert found["findings"] == [] and found["table"][-1]["labelled"] == 1800
    assert found["table"][-1]["auc"] == pytest.approx(
        model.score(last, last.late, last.w), abs=1e-4
    )
    assert (
        "1,200 of 3,000 rows have no label (1,000 missing, 200 'pending')" in found["unchecked"][0]
    )


def test_absent_labels_and_weights_are_said():
    found = monitored(ROWS.drop(columns=["late", "w"]))
    assert "no column 'late'" in found["unchecked"][0] and "no column 'w'" in found["measures"][0]


def test_labels_in_another_spelling_need_the_positive_one():
    rows = ROWS.assign(late=ROWS.late.map({"fraud": "bad", "ok": "good"}))
    with pytest.raises(SystemExit, match="no row has the label 'fraud'.*--positive: bad, good"):
        monitored(rows)
    assert monitored(rows, "--positive", "bad")["table"][-1]["labelled"] == 3000


@pytest.mark.parametrize("weight", [-1, None])
def test_a_bad_weight_is_refused_with_its_line(weight):
    with pytest.raises(SystemExit, match="rows.csv, line 9, column 'w': .* is no weight"):
        monitored(ROWS.assign(w=ROWS.w.mask(ROWS.index == 7, weight)))


def test_a_challenger_is_a_model_or_a_column(model):
    other = SparseAUCClassifier(kernel="linear", max_inputs=1).fit(ROWS[["age"]], ROWS["late"])
    other.save("other")
    rows = ROWS.assign(old=other.predict_risk(ROWS), late=ROWS.late.mask(ROWS.index < 500))
    known = rows[500:]
    ours, theirs = (one.score(known, known.late, known.w) for one in (model, other))
    for against in ("other", "old"):
        said = " ".join(monitored(rows, "--against", against)["measures"])
        assert f"AUC is {ours:.3f} against {theirs:.3f} for {against}" in said
    unlabelled = monitored(rows.drop(columns="late"), "--against", "old")
    assert "swap in" in unlabelled["measures"][-1]
