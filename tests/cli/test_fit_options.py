"""Late labels, protected columns, edited cards and cross-validation in `sparseauc fit`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from sparseauc import load
from sparseauc.model.roles import Roles

pytestmark = pytest.mark.filterwarnings("default::sparseauc.DataWarning")


def loans(n=2000):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"debt": rng.normal(size=n).round(2), "sex": rng.choice(["f", "m"], n)})
    rows["late"] = rng.poisson(0.6, n)
    odds = rows.debt + 0.8 * rows.late + (rows.sex == "m") - 2.5
    return rows.assign(fate=np.where(rng.random(n) < expit(odds), "bad", "good"))


@pytest.mark.parametrize("option", ["", "--max-rows 1000"])
def test_rows_without_a_label_are_left_out_and_counted(sparseauc, option):
    rows = loans()
    rows.loc[:199, "fate"], rows.loc[200:249, "fate"] = "pending", None
    rows.to_csv("rows.csv", index=False)
    said = sparseauc(f"fit rows.csv --label fate --kernel linear {option} -o model")
    assert said.count("250 of 2,000 rows have no label (200 'pending', 50 missing)") == 1
    assert f"1,750 rows, 3 columns; {np.sum(rows.fate == 'bad')} are positive (bad)" in said
    assert load("model").classes_.tolist() == ["bad", "good"]


def test_a_protected_column_is_no_input_and_its_groups_are_compared(sparseauc):
    loans().to_csv("rows.csv", index=False)
    said = sparseauc("fit rows.csv --label fate --protected sex -o model")
    assert list(load("model").feature_names_in_) == ["debt", "late"] and "sex" in said
    assert load("model").model_.roles == Roles("fate", protected=["sex"])
    with pytest.raises(SystemExit, match="'sex' is --protected"):
        sparseauc("fit rows.csv --label fate --protected sex --required sex -o model")


@pytest.mark.slow
def test_the_console_says_first_that_a_segment_is_an_input(sparseauc):
    loans().to_csv("rows.csv", index=False)
    said = sparseauc("fit rows.csv --label fate --rules 4 --by sex --report page.html -q -o model")
    assert said.splitlines()[1].startswith("'sex' is an input of the model")
    assert "sex is itself an input" in Path("page.html").read_text()


@pytest.mark.slow
def test_an_edited_card_keeps_its_points_and_is_measured_on_the_same_rows(sparseauc):
    (rows := loans()).to_csv("rows.csv", index=False)
    first = sparseauc("fit rows.csv --label fate --positive good --rules 4 --card card.csv -q -o a")
    again = sparseauc("fit rows.csv --from-card card.csv -q -o b")
    assert first.splitlines()[:2] == again.splitlines()[:2] and "points were given" in again
    card = pd.read_csv("card.csv")
    card[card.input != "debt"].to_csv("edited.csv", index=False)
    edited = sparseauc("fit rows.csv --from-card edited.csv -q -o b")
    model = load("b")
    assert model.card_.points.tolist() == card.points[card.input != "debt"].tolist()
    assert model.pos_label_ == "good" and model.score(rows, rows.fate) > 0.6
    assert model.model_.held_out["auc"] < load("a").model_.held_out["auc"] - 0.02
    assert f"Held-out AUC: {model.model_.held_out['auc']:.3f}" in edited
    with pytest.raises(SystemExit, match="--rules does not go with --from-card"):
        sparseauc("fit rows.csv --from-card edited.csv --rules 3 -o b")


def test_cv_measures_by_folds_and_fits_on_every_row(sparseauc):
    (rows := loans(600)).to_csv("rows.csv", index=False)
    said = sparseauc("fit rows.csv --label fate --kernel linear --cv 2 -o model")
    assert "by 3 × 2-fold cross-validation" in said
    assert load("model").threshold_ == pytest.approx(np.mean(rows.fate == "bad"))


def test_a_missing_group_is_named_by_its_row(sparseauc):
    loans().assign(bank=["a", "b", None, "c"] * 500).to_csv("rows.csv", index=False)
    with pytest.raises(SystemExit, match="`group` column 'bank' is empty in data row 3"):
        sparseauc("fit rows.csv --label fate --group bank -o model")


def test_copies_stay_on_one_side_of_a_sampled_file(sparseauc):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(600, 6)).round(3)).add_prefix("x")
    rows["fate"] = rng.random(600) < 0.3
    rows.loc[rng.permutation(rows.index.repeat(20))].to_csv("rows.csv", index=False)
    said = sparseauc("fit rows.csv --label fate --max-rows 6000 -o model")
    assert "were sampled" in said and "with copies of a row kept together" in said
    assert "No signal" in said and load("model").model_.held_out["auc"] < 0.6
