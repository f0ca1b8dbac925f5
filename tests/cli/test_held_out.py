"""The figure that `sparseauc fit` prints is one that new rows will give."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from sparseauc import load

pytestmark = pytest.mark.filterwarnings("default::sparseauc.DataWarning")


def noise(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, 3)).round(3), columns=list("abc")), rng


def figures(said, start="Held-out AUC"):
    found = re.search(start + r": ([\d.]+) \(95% interval ([\d.]+) to ([\d.]+)\)", said)
    return tuple(map(float, found.groups()))


@pytest.mark.parametrize(
    ("name", "ids", "option"),
    [("patient_id", "{}", ""), ("patient", "P{}", ""), ("who", "{}", "--id who")],
)
def test_a_repeated_id_is_no_input_and_stays_on_one_side(sparseauc, name, ids, option):
    rows, rng = noise(2400)
    patient = rng.integers(300, size=2400)
    rows["c"] = rng.normal(size=300)[patient].round(3)  # which could name the patient too
    rows[name], rows["label"] = list(map(ids.format, patient)), (rng.random(300) < 0.3)[patient]
    rows.to_csv("rows.csv", index=False)
    said = sparseauc(f"fit rows.csv {option} -o model")
    auc, low, high = figures(said)
    assert low < 0.5 < high and auc < 0.65 and f"by group '{name}'" in said
    assert name not in load("model").feature_names_in_


@pytest.mark.parametrize("ids", [np.r_[np.nan, 1:1500], np.arange(1500) // 2])
def test_an_id_in_a_file_sorted_by_label_is_no_input(sparseauc, ids):
    noise(1500)[0].assign(claim_id=ids, label=np.arange(1500) < 300).to_csv("rows.csv", index=False)
    said = sparseauc("fit rows.csv -o model")
    assert figures(said)[0] < 0.6 and "'claim_id'" in said


def test_a_model_that_leans_on_a_date_is_measured_on_later_rows_too(sparseauc):
    rows, rng = noise(4000)
    days = rng.integers(720, size=4000)
    rows["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    rows["label"] = rng.random(4000) < rng.permutation([0.02, 0.5] * 12)[days // 30]
    rows.to_csv("rows.csv", index=False)
    assert figures(sparseauc("fit rows.csv -o model"))[0] < 0.6  # the date is left out
    said = sparseauc("fit rows.csv --required day -o model")
    assert figures(said)[0] > 0.7 and figures(said, "later rows .* AUC")[0] < 0.6


def test_a_copy_of_the_label_is_named(sparseauc):
    rows, rng = noise(800)
    rows["label"] = rng.random(800) < 0.2
    rows.assign(paid=np.where(rows.label, "no", "yes")).to_csv("rows.csv", index=False)
    assert re.search("'paid' .* likely leak", sparseauc("fit rows.csv -o model"))


def test_few_rows_are_measured_by_repeated_cross_validation(sparseauc):
    rows, rng = noise(60)
    rows.assign(label=rng.random(60) < expit(2 * rows.a)).to_csv("rows.csv", index=False)
    said = [sparseauc(f"fit rows.csv -o model --seed {seed} --kernel linear") for seed in (0, 1)]
    (auc, low, high), other = map(figures, said)
    assert "cross-validation" in said[0] and high - low > 0.15 and abs(auc - other[0]) < 0.05


def test_two_years_can_be_split_by_time(sparseauc):
    rows, rng = noise(2000)
    rows["label"] = rng.random(2000) < expit(2 * rows.a - 2)
    rows["Year"] = np.repeat([2021, 2022], 1000)
    rows.to_csv("rows.csv", index=False)
    said = sparseauc("fit rows.csv --time Year -o model")
    assert "1,000 test rows" in said and figures(said)[0] > 0.8


@pytest.mark.parametrize(("labels", "option"), [((1, 0), "--positive 0"), (("ok", "fraud"), "")])
def test_the_model_keeps_the_files_labels(sparseauc, labels, option):
    rows, rng = noise(1000)
    is_rare = rng.random(1000) < expit(2 * rows.a - 2)
    rows.assign(label=np.take(labels, is_rare.astype(int))).to_csv("rows.csv", index=False)
    sparseauc(f"fit rows.csv {option} -o model")
    model, file = load("model"), pd.read_csv("rows.csv")
    assert model.classes_.tolist() == sorted(labels) and model.pos_label_ == labels[1]
    assert model.score(file, file.label) > 0.8


def test_a_table_of_counts_is_measured_as_its_rows(sparseauc):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"a": rng.integers(6, size=20_000), "b": rng.integers(5, size=20_000)})
    rows["label"] = rng.random(20_000) < expit(0.5 * rows.a - 3)
    rows.value_counts().reset_index().to_csv("counts.csv", index=False)
    auc, low, high = figures(sparseauc("fit counts.csv --weight count -o model"))
    assert high - low < 0.05 and auc == pytest.approx(
        load("model").score(rows, rows.label), abs=0.02
    )


def test_a_card_is_printed_written_and_scored(sparseauc):
    rows, rng = noise(1500)
    rows["a"] = rows.a.round()
    rows.assign(label=rng.random(1500) < expit(3 * (rows.a > 1) - 2)).to_csv(
        "rows.csv", index=False
    )
    said = sparseauc("fit rows.csv --rules 1 -o model --card card.csv --report page.html")
    assert re.search(r"\na > 1 +\+1", said) and pd.read_csv("card.csv").rule.tolist() == ["a > 1"]
    sparseauc("predict model rows.csv -o scores.csv")
    assert pd.read_csv("scores.csv").points.tolist() == (rows.a > 1).tolist()
    with pytest.raises(SystemExit, match="may hold your edits"):
        sparseauc("fit rows.csv --rules 1 -o model --card card.csv")
