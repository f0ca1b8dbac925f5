"""A card from a file: it keeps its points, class, direction and scale, and is a full model."""

import io
import pickle
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from sparseauc import ArtifactError, DataWarning, InputError, Scorecard, load, read_dataset
from sparseauc.families.cards.edited import read_card
from sparseauc.families.cards.points import counting_up
from sparseauc.families.cards.sheets import rules_frame


def loans(n, seed):
    """Rows and a label named `repaid`, whose rare class is 0."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": np.where(rng.random(n) < 0.1, np.nan, rng.integers(0, 1000, n) / 10),
            "months": np.where(rng.random(n) < 0.1, -9, rng.integers(0, 120, n)),
            "job": rng.choice(["sales", "office", "self", "other"], n),
        }
    )
    odds = 1.5 * (X.debt > 60) + 2 * X.debt.isna() + (X.job == "sales") - (X.job == "office")
    odds += X.months.between(0, 12) - 2.5
    return X, pd.Series(rng.random(n) > expit(odds), name="repaid").astype(int)


X, REPAID = loans(3000, 0)
NEW, NEW_REPAID = loans(3000, 1)
SCALE = "everyone; 600 points are 50 good to 1 bad; 20 more double those odds"


def card_frame(lines, meaning):
    return pd.DataFrame(lines, columns=["input", "rule", "points"]).assign(meaning=meaning)


PLAIN = card_frame(
    [
        ("debt", "debt > 60.5, or missing", 3),
        ("debt", "debt is missing", 1),
        ("months", "months <= 12, except -9", 2),
        ("job", "job in {sales}", 2),
        ("job", "job in {office}", -2),
    ],
    "More points mean a higher risk of repaid = 0",
)
CREDIT = card_frame(
    [
        ("(base)", SCALE, 400),
        ("debt", "debt <= 60.5", 58),
        ("debt", "debt > 60.5", 15),
        ("debt", "debt is missing", 0),
        ("months", "months <= 12, except -9", 0),
        ("months", "months > 12", 29),
        ("months", "months = -9", 29),
        ("months", "months is missing", 29),
        ("job", "job in {sales}", 0),
        ("job", "job in {office}", 58),
        ("job", "job not in {office, sales}", 29),
        ("job", "job is missing", 29),
    ],
    "More points mean a lower risk of repaid = 0",
)


def plain_totals(rows):
    debt = 3 * ~(rows.debt <= 60.5) + rows.debt.isna()
    job = rows.job.map({"sales": 2, "office": -2}).fillna(0)
    return (debt + 2 * rows.months.between(0, 12) + job).to_numpy()


def note(model):
    """The instructions above a printed card."""
    return " ".join(str(model).partition("\n\n")[0].split())


@pytest.fixture(params=["plain", "credit"])
def card(request):
    return PLAIN if request.param == "plain" else CREDIT


def test_the_fit_of_a_clone_keeps_the_points_and_makes_a_full_model(tmp_path):
    model = clone(Scorecard.from_card(PLAIN)).fit(X, REPAID)
    assert_array_equal(model.points(NEW), plain_totals(NEW))
    assert model.pos_label_ == 0 and model.model_.roles.label == "repaid"
    assert model.predict_risk(X).mean() == pytest.approx(1 - REPAID.mean(), abs=0.001)
    auc = roc_auc_score(REPAID == 0, plain_totals(X))
    assert model.model_.held_out["auc"] == pytest.approx(auc)
    model.save(tmp_path / "model.parquet")
    for twin in (load(tmp_path / "model.parquet"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(twin.predict_risk(NEW), model.predict_risk(NEW))
        assert_array_equal(clone(twin).fit(NEW, NEW_REPAID).points(X), plain_totals(X))


def test_monitoring_tells_an_edited_card_that_still_ranks_from_one_that_does_not(card):
    model = Scorecard.from_card(card).fit(X, REPAID)
    assert model.monitor(NEW, NEW_REPAID).verdict == "clear"
    assert any("AUC" in str(found) for found in model.monitor(NEW, REPAID).findings)


def test_an_edited_card_is_exported_with_its_points(card):
    pytest.importorskip("sqlglot")
    model = Scorecard.from_card(card).fit(X, REPAID)
    with closing(sqlite3.connect(":memory:")) as database:
        NEW.to_sql("loans", database)
        scored = pd.read_sql(model.to_sql("loans", "sqlite"), database)
    assert_array_equal(scored["points"], Scorecard.from_card(card).points(NEW))
    assert_allclose(scored["probability"], model.predict_risk(NEW))


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ({"debt <= 44": -9}, {"debt > 44, or missing": 9}),
        ({"debt <= 44": -6, "debt is missing": -2}, {"debt > 44": 6, "debt is missing": 4}),
        ({"debt <= 44": -6, "debt is missing": -6}, {"debt > 44": 6}),
        (
            {"debt < 44": -6, "debt is missing": 5},
            {"debt >= 44, or missing": 6, "debt is missing": 5},
        ),
        ({"debt > 44": 2, "debt is missing": -3}, {"debt > 44": 2, "debt is filled": 3}),
        ({"months <= 6, except -9 and 99": -1}, {"months > 6, or -9 or missing": 1}),
        ({"months = -9": -1}, {"months is filled, except -9, or missing": 1}),
        ({"job in {office, self}": -4}, {"job not in {office, self}, or missing": 4}),
    ],
)
def test_points_count_up_with_the_same_risks(points, expected):
    lines = [(rule.split()[0], rule, own) for rule, own in points.items()]
    before = read_card(card_frame(lines, None)).model
    after = replace(before, rankers=[counting_up(before.rankers[0], 9)])
    written = rules_frame(after)
    assert dict(zip(written["rule"], written["points"], strict=True)) == expected
    rows = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    assert_allclose(after.log_odds(rows), before.log_odds(rows))
    assert_array_equal(Scorecard.from_card(written).points(rows), after.points(rows))


def test_the_sheet_says_what_a_missing_value_does():
    assert 'only the rules that end in "missing"' in note(Scorecard.from_card(PLAIN))
    assert "missing value is not a zero: it meets no rule" in note(Scorecard.from_card(PLAIN[2:]))
    assert 'takes the bin that ends in "missing"' in note(Scorecard.from_card(CREDIT))


def as_a_spreadsheet_saves(text):
    """Sorted by points, under a title, with empty rows, semicolons and decimal commas."""
    frame = pd.read_csv(io.StringIO(text)).sort_values("points").astype({"points": float})
    frame["rule"] = frame["rule"].str.replace(".", ",")
    header, *rows = frame.to_csv(sep=";", decimal=",", index=False).splitlines()
    return "\r\n".join(["Our card, March;;;;;", ";;;;;", header, *rows[:2], ";;;;;", *rows[2:]])


def test_class_direction_and_scale_survive_a_spreadsheet(card, tmp_path):
    model = Scorecard.from_card(card).fit(X, REPAID)
    (path := tmp_path / "card.csv").write_text(as_a_spreadsheet_saves(model.to_csv()), newline="")
    with pytest.warns(DataWarning, match="above the data"):
        twin = Scorecard.from_card(path)
    assert_array_equal(twin.points(NEW), model.points(NEW))
    assert twin.score(NEW, NEW_REPAID) == model.score(NEW, NEW_REPAID) > 0.7
    assert note(twin) == note(model)
    assert_allclose(twin.fit(X, REPAID).predict_risk(NEW), model.predict_risk(NEW))


@pytest.mark.parametrize(
    ("outcome", "label", "positive"),
    [
        ("class 007", None, ["007"]),
        ("days in care = more than 3", "days in care", ["more than 3"]),
        ('readmitted in {<30, ">=30, late"}', "readmitted", ["<30", ">=30, late"]),
    ],
)
def test_any_outcome_is_written_as_it_is_read(outcome, label, positive):
    stated = PLAIN.assign(meaning=f"More points mean a higher risk of {outcome}")
    assert (read_card(stated).label, read_card(stated).positive) == (label, positive)
    assert Scorecard.from_card(stated).card_["meaning"].equals(stated["meaning"])


@pytest.mark.parametrize("positive", [0, 1])
def test_the_class_is_found_among_the_marks_of_a_file(positive, tmp_path):
    X.assign(repaid=REPAID).to_csv(path := tmp_path / "loans.csv", index=False)
    data = read_dataset(path, label="repaid", positive=positive)
    model = Scorecard.from_card(PLAIN).fit(data.X, data.y)
    assert model.predict_risk(X).mean() == pytest.approx(1 - REPAID.mean(), abs=0.001)
    assert model.card_["meaning"].equals(PLAIN["meaning"])
    later = read_dataset(path, like=model)
    assert_allclose(clone(model).fit(later.X, later.y).predict_risk(X), model.predict_risk(X))


def test_a_refusal_names_the_class_as_the_file_spells_it(tmp_path):
    X.assign(repaid=1 - REPAID).to_csv(path := tmp_path / "loans.csv", index=False)
    data = read_dataset(path, label="repaid", positive=0)
    with pytest.raises(InputError, match="should mean a higher risk of class 0,"):
        Scorecard.from_card(PLAIN).fit(data.X, data.y)


def test_a_card_in_place_of_a_model_is_told_how_to_become_one(tmp_path):
    PLAIN.to_csv(path := tmp_path / "edited.csv")
    with pytest.raises(ArtifactError, match=r"--from-card .*edited\.csv"):
        load(path)


def test_a_file_that_states_no_class_opens_but_never_backwards(card):
    unstated = card.drop(columns="meaning")
    for use in ("fit", "calibrate", "score"):
        with pytest.raises(InputError, match="run backwards.*pos_label"):
            getattr(Scorecard.from_card(unstated), use)(X, REPAID)
    with pytest.warns(DataWarning, match="ran the other way"):
        Scorecard.from_card(unstated).refit(X, REPAID)
    for model in (Scorecard.from_card(unstated, 0).fit(X, REPAID), Scorecard.from_card(card)):
        assert model.score(X, REPAID) > 0.7
    assert Scorecard.from_card(unstated).fit(X, 1 - REPAID).score(X, 1 - REPAID) > 0.7


def test_a_credit_card_without_its_base_is_refused():
    with pytest.raises(InputError, match=r"row 1: .*\(base\) is gone"):
        Scorecard.from_card(CREDIT[1:])
    with pytest.raises(InputError, match=r"run backwards.*\(base\)"):
        Scorecard.from_card(CREDIT[1:].drop(columns="meaning"), 0).fit(X, REPAID)


@pytest.mark.parametrize(
    ("meaning", "cause"),
    [
        ("More points mean a higher risk of repaid = 1", "row 5: `meaning` differs from .* row 1"),
        ("points are good", "row 5: `meaning` must read like"),
    ],
)
def test_lines_must_agree_on_their_meaning(meaning, cause):
    first = PLAIN["meaning"][0]
    assert read_card(PLAIN.assign(meaning=[None] * 4 + [first])).positive == ["0"]
    with pytest.raises(InputError, match=cause):
        Scorecard.from_card(PLAIN.assign(meaning=[first] * 4 + [meaning]))


@pytest.mark.parametrize(
    ("rule", "hole"),
    [
        ("job in {sales}", "the level 'sales'"),
        ("job not in {office, sales}", "the other levels"),
        ("job is missing", "a missing value"),
        ("months = -9", "the value -9"),
        ("months > 12", "the numbers next to this one"),
    ],
)
def test_a_bin_that_is_deleted_leaves_a_hole(rule, hole):
    with pytest.raises(InputError, match=f"no bin.* holds {hole}"):
        Scorecard.from_card(CREDIT[CREDIT["rule"] != rule])


def test_a_credit_card_keeps_its_edits_and_its_scale():
    model = clone(Scorecard.from_card(CREDIT, keep_scale=True)).fit(X, REPAID)
    kept = (NEW_REPAID == 1) | (NEW.index % 2 == 0)  # half as many defaults
    for rows, y in ((X, REPAID), (NEW[kept], NEW_REPAID[kept])):
        if rows is not X:
            model.calibrate(rows, y)
        assert model.card_["points"][1:].equals(CREDIT["points"][1:])
        assert model.card_["rule"][0] == SCALE
        risks = model.predict_risk(rows)
        assert_allclose(1 / risks - 1, 50 * 2 ** ((model.points(rows) - 600) / 20))
        assert risks.mean() == pytest.approx(1 - y.mean(), rel=0.02)
    free = Scorecard.from_card(CREDIT).fit(X, REPAID)
    assert free.card_["points"].equals(CREDIT["points"]) and free.card_["rule"][0] != SCALE


def test_a_scale_that_the_points_no_longer_have_is_named():
    doubled = CREDIT.assign(points=2 * CREDIT["points"])
    with pytest.warns(DataWarning, match=r"20 points double the odds, but .* takes (39|4\d)"):
        Scorecard.from_card(doubled, keep_scale=True).fit(X, REPAID)
    with pytest.raises(InputError, match="has no scale"):
        Scorecard.from_card(PLAIN, keep_scale=True)


@pytest.mark.filterwarnings("ignore::sparseauc.DataWarning")
@pytest.mark.parametrize(("risky", "twin"), [("250.10", "250.1"), ("007", "7"), ("7", "007")])
def test_levels_that_look_alike_stay_apart(risky, twin, tmp_path):
    rng = np.random.default_rng(0)
    codes = pd.DataFrame({"code": pd.Categorical(rng.choice([risky, twin, "V45", "E11"], 600))})
    y = rng.random(600) < np.where(codes["code"] == risky, 0.6, 0.05)
    (model := Scorecard(1).fit(codes, y)).to_csv(path := tmp_path / "card.csv")
    expected = (codes["code"] == risky).to_numpy()
    assert_array_equal(model.points(codes), expected)
    assert not Scorecard.from_card(path).points(codes[~expected]).any()
    bare = model.card_[["input", "rule", "points"]]
    assert_array_equal(Scorecard.from_card(bare).points(codes), expected)
    for absent in (twin, "V45"):
        kept = (codes["code"] != absent).to_numpy()
        refitted = Scorecard.from_card(path).fit(codes[kept], y[kept])
        assert_array_equal(refitted.points(codes), expected)


def test_a_word_that_counts_as_missing_stays_with_the_card():
    worded = X.assign(debt=X["debt"].astype(object).mask(X.index < 9, "withheld"))
    with pytest.warns(DataWarning, match="withheld"):
        model = Scorecard.from_card(PLAIN).fit(worded, REPAID)
    assert "In debt, any of {withheld} counts as missing." in note(model)
    expected = plain_totals(X.assign(debt=X["debt"].mask(X.index < 9)))
    twin = Scorecard.from_card(model.card_)
    assert_array_equal(twin.points(worded), expected)
    assert_array_equal(twin.fit(X, REPAID).points(worded), expected)


def test_refit_reads_only_the_inputs_of_the_card(card):
    alone = Scorecard.from_card(card).refit(X, REPAID)
    further = X.assign(repaid=REPAID, noise=np.random.default_rng(0).random(len(X)))
    beside = Scorecard.from_card(card).refit(further, REPAID)
    pd.testing.assert_frame_equal(beside.card_, alone.card_)
    assert_array_equal(clone(beside).fit(NEW, NEW_REPAID).points(X), alone.points(X))
    assert not alone.card_["points"].equals(card["points"])
