"""Scorecards: the printed card is the model, keeps its promises, and can be overruled."""

import csv
import io
import operator
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from sparseauc import InputError, Scorecard, SparseAUCClassifier, load

GRADES = list("EDCBA")
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def patients(n, seed):
    """Rows, labels and the true risks."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 95, n),
            "dose": rng.integers(1, 100, n) / 100,
            "months": np.where(rng.random(n) < 0.08, -9, rng.integers(0, 120, n)),
            "=pressure": np.where(rng.random(n) < 0.15, np.nan, rng.normal(120, 20, n).round()),
            "ward": rng.choice(["A, north", 'B "2"', "Zürich", "D"], n),
            "grade": pd.Categorical(rng.choice(GRADES, n), GRADES, ordered=True),
            "smoker": rng.random(n) < 0.3,
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1400, size=n), "D"),
            "noise": rng.normal(size=n),
        }
    )
    odds = 1.5 * (X.age > 60) + (X.dose >= 0.3) + 1.5 * (X.months == -9) - X.months.clip(0) / 90
    odds += (
        (X["=pressure"] < 100) - 1.5 * X["=pressure"].isna() + X.ward.isin(["A, north", "Zürich"])
    )
    odds += 0.8 * X.grade.isin(["A", "C"]) + X.smoker + (X.seen >= "2022-01-01") - 5
    return X, rng.random(n) < expit(odds), expit(odds).to_numpy()


X, Y, _ = patients(6000, 0)
NEW, NEW_Y, TRUE = patients(6000, 1)


def holds(name, rule, frame):
    """What a person would make of a rule's words."""
    column, words = frame[name], rule.replace(name, "x", 1)
    if found := re.fullmatch(r"(.*), or ([^{}]*)", rule):
        further = found[2].split(" or ")
        codes = [float(code) for code in further if code != "missing"]
        met = holds(name, found[1], frame) | column.isin(codes)
        return met | column.isna() if "missing" in further else met
    if words == "x is missing":
        return column.isna()
    if found := re.fullmatch(r"x (not )?in \{(.*)\}", words):
        inside = column.isin(next(csv.reader([found[2]], skipinitialspace=True)))
        return ~inside & column.notna() if found[1] else inside
    read = (
        pd.Timestamp
        if column.dtype.kind == "M"
        else lambda t: float({"True": 1, "False": 0}.get(t, t))
    )
    if words.startswith("x = "):
        return column.isin(list(map(read, words[4:].split(" or "))))
    words, _, apart = words.partition(", except ")
    met = column.notna() & ~column.isin([read(code) for code in apart.split(" and ") if code])
    left, right = (side.split() for side in words.replace("is filled", "").split("x"))
    met &= SIGNS[left[1]](read(left[0]), column) if left else True
    return met & (SIGNS[right[0]](column, read(right[1])) if right else True)


def by_hand(card, frame):
    return sum(
        row.points * (1 if row.input == "(base)" else holds(row.input, row.rule, frame))
        for row in card.itertuples()
    )


@pytest.fixture(scope="module")
def plain():
    return Scorecard(12).fit(X, Y)


@pytest.fixture(scope="module")
def credit():
    return Scorecard(12, pdo=20, base=(600, 50)).fit(X, Y)


@pytest.fixture(params=["plain", "credit"])
def model(request):
    return request.getfixturevalue(request.param)


def test_it_finds_the_true_rules_and_ranks_as_the_tables_do(plain):
    card = plain.card_
    assert len(card) == plain.k_ == 12 and card["points"].between(1, 9).all()
    assert {"months = -9", "smoker = True"} <= set(card["rule"]) and "noise" not in plain.inputs_
    assert {"age > 60", "age <= 60"} & set(card["rule"])
    assert plain.score(NEW, NEW_Y) > SparseAUCClassifier().fit(X, Y).score(NEW, NEW_Y) - 0.01
    curve = plain.validation_curve_
    assert curve["k"][[0, -1]].tolist() == [1, 12] and curve["auc"][-1] > curve["auc"][0] + 0.1
    assert curve["auc"][-1] == pytest.approx(plain.score(NEW, NEW_Y), abs=0.025)


@pytest.mark.filterwarnings("ignore::sparseauc.DataWarning")
def test_adding_up_the_card_by_hand_gives_the_points(model):
    odd = NEW.assign(
        age=NEW.age.mask(NEW.index < 99), ward=NEW.ward.mask(NEW.index % 9 == 0, "new")
    )
    assert model.points(odd).dtype == np.int64
    assert_array_equal(model.points(odd), by_hand(model.card_, odd))
    assert_array_equal(model.points(NEW.astype({"dose": np.float32})), model.points(NEW))
    for row in model.card_[model.card_["input"] != "(base)"].itertuples():
        met = holds(row.input, row.rule, X)
        assert row.rows == met.sum() and (not row.rows or row.rate == pytest.approx(Y[met].mean()))
    risks = model.risk_table_.set_index("points")
    assert_allclose(risks.loc[model.points(NEW), "risk"], model.predict_risk(NEW))
    assert risks["rows"].sum() == len(X) and (risks["low"] < risks["high"]).all()
    assert_allclose(model.explain(NEW).sum(axis=1), logit(model.predict_risk(NEW)), atol=1e-9)
    assert np.abs(model.predict_risk(NEW) - TRUE).mean() < 0.04


def test_the_credit_form_has_its_scale_and_one_bin_of_each_input(credit):
    good_to_bad = 1 / credit.predict_risk(NEW) - 1
    assert_allclose(good_to_bad, 50 * 2 ** ((credit.points(NEW) - 600) / 20))
    for name, bins in credit.card_[1:].groupby("input"):
        assert (sum(holds(name, rule, NEW) for rule in bins["rule"]) == 1).all()
    assert "More points mean a lower risk" in str(credit)


def test_every_form_shows_every_rule(plain):
    assert "higher risk" in str(plain) and str(Scorecard(3)) == "Scorecard(k=3)"
    assert all(rule in str(plain) for rule in plain.card_["rule"])
    assert plain.to_markdown().count("\n| ") > 12 and r"\textless{}" in plain.to_latex()
    page = plain.to_html()
    assert "smoker = True" in page and "<script" not in page and "<=" not in page
    assert "\n'=pressure,'=pressure" in plain.to_csv()


@pytest.mark.filterwarnings("ignore::sparseauc.DataWarning")
def test_constraints_hold():
    signs = {"age": -1, "months": -1, "grade": 1}
    asked = {"max_inputs": 6, "input_costs": {"dose": 9}, "required": ["noise", *signs]}
    model = Scorecard(9, max_points=4, monotonic_cst=signs, min_share=0.1, **asked).fit(X, Y)
    assert set(asked["required"]) <= set(model.inputs_) and len(model.inputs_) == 6
    assert "dose" not in model.inputs_ and model.card_["points"].abs().between(1, 4).all()
    for name, values in {"age": range(18, 95), "months": range(120), "grade": GRADES}.items():
        rows = X.iloc[[0] * len(values)].assign(**{name: values})
        assert (signs[name] * np.diff(model.points(rows)) >= 0).all()
    assert model.card_["rows"].min() >= 600
    for table in Scorecard(20, min_share=0.1).fit(X[["age", "dose"]], Y).tables_.values():
        assert table["rows"][:-1].min() >= 600


def test_a_neutral_blank_scores_as_the_median_row(plain):
    rows = X.iloc[[0, 0]].assign(**{"=pressure": [np.nan, 120]})
    assert np.ptp(plain.points(rows)) > 0
    assert np.ptp(Scorecard(12, gaps="neutral").fit(X, Y).points(rows)) == 0


def test_a_weight_of_two_is_a_repeated_row():
    weights = np.arange(1500) % 3
    rows = np.repeat(np.arange(1500), weights)
    weighted = Scorecard(5).fit(X[:1500], Y[:1500], weights)
    repeated = Scorecard(5).fit(X.iloc[rows], Y[rows])
    pd.testing.assert_frame_equal(weighted.card_, repeated.card_)


def test_it_survives_saving_and_pickling(model, tmp_path):
    model.save(tmp_path / "model.parquet")
    for twin in (load(tmp_path / "model.parquet"), pickle.loads(pickle.dumps(model))):
        assert str(twin) == str(model)
        assert_array_equal(twin.predict_risk(NEW), model.predict_risk(NEW))


@pytest.mark.parametrize("form", ["ours", "pandas", "semicolons", "workbook"])
def test_a_card_reads_back_as_itself(model, form, tmp_path):
    path = tmp_path / "card"
    if form == "workbook":
        pd.read_csv(io.StringIO(model.to_csv())).to_excel(
            path := path.with_suffix(".xlsx"), index=False
        )
    elif form == "ours":
        model.to_csv(path)
    else:
        card = model.card_ if form == "pandas" else model.card_.rename(columns=str.title)
        card.to_csv(path, sep="," if form == "pandas" else ";")
    twin = Scorecard.from_card(path)
    assert_array_equal(twin.points(NEW), model.points(NEW))
    assert twin.compare(model, NEW, NEW_Y) == (0, 0, 0)
    assert_array_equal(Scorecard.from_card(model.card_).points(NEW), model.points(NEW))
    for use in (lambda: twin.predict_risk(NEW), lambda: twin.save(path), lambda: twin.to_sql("t")):
        with pytest.raises(InputError, match="`calibrate` or `refit`"):
            use()
    assert_allclose(twin.calibrate(X, Y).predict_risk(NEW), model.predict_risk(NEW), atol=0.03)
    assert_array_equal(twin.points(NEW), model.points(NEW))
    assert twin.refit(X, Y).score(NEW, NEW_Y) == pytest.approx(model.score(NEW, NEW_Y), abs=0.002)


def test_an_edit_has_a_cost_that_new_points_partly_repair(plain, tmp_path):
    card = plain.card_.query("input != 'smoker'").replace(
        {"rule": {r"^(age \S+) 60": r"\1 70"}}, regex=True
    )
    card.loc[card["input"] == "ward", "points"] *= -1
    card.to_csv(path := tmp_path / "card.csv", index=False)
    words = np.where(Y, "sick", "well")
    edited = Scorecard.from_card(path).calibrate(X, words)
    assert_array_equal(edited.points(NEW), by_hand(card, NEW))
    assert edited.pos_label_ == "sick" and edited.predict_risk(X).mean() == pytest.approx(
        Y.mean(), abs=0.002
    )
    cost = edited.refit(X, Y).compare(plain, NEW, NEW_Y)
    assert Scorecard.from_card(path).compare(plain, NEW, NEW_Y).high < cost.low < cost.high < 0
    assert edited.card_["rule"].tolist() == card["rule"].tolist()


BASE = "(base),everyone; 600 points are 50 good to 1 bad; 20 more double those odds,500\n"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("age,age > sixty,1", "line 3: .*no number"),
        ('age,"age > 1,500",1', "line 3: .*may mean 1500 or 1.5;"),
        ("age,age > 1.500,1", "line 3: '1.500' may mean 1500 or 1.5;"),
        ('age,age > 2.125,1\nage,"age > 78,5",1', "line 3: '2.125' may mean 2125 or 2.1250;"),
        ("ward,ward = C or D,1", "line 3: .*write `ward in {C, D}`"),
        ("age,dose > 3,1", "line 3: .*no rule on 'age'"),
        ("age,70 < age <= 60,1", "line 3: .*no number lies"),
        ("age,age > 70,1.5", "line 3: points must be a whole number"),
        ("age,,1", "line 3: the column 'rule' is empty"),
        ("age,AGE>60,1", "line 3: the rule repeats that of line 2"),
        ("age,age in {old},1", "line 3: this rule is on a category"),
        ("age,age <= 65,1\n" + BASE, "line 3: the rule overlaps"),
        ("age,age <= 55,1\n" + BASE, "line 3: no bin holds"),
        ("(base),everyone,500", "line 3: the base must state the scale"),
        ("agee,agee > 3,1", "line 3: .*'agee'"),
        ("ward,ward > 3,1", "line 3: the rule is on a number, but 'ward' holds a category"),
    ],
)
def test_a_malformed_card_is_refused_with_its_line(lines, cause, tmp_path):
    (path := tmp_path / "card.csv").write_text(f"input,rule,points\nage,age > 60,2\n{lines}\n")
    with pytest.raises(InputError, match=f"card.csv, {cause}"):
        Scorecard.from_card(path).calibrate(X[["age", "ward"]][:300], Y[:300])


def test_a_card_of_an_array_reads_back_by_position(tmp_path):
    rows = X[["noise", "dose", "age"]].to_numpy()
    (model := Scorecard(3).fit(rows, Y)).to_csv(tmp_path / "card.csv")
    assert_array_equal(Scorecard.from_card(tmp_path / "card.csv").points(rows), model.points(rows))


def test_a_point_that_cannot_mark_thousands_is_read():
    rules = [
        ("a", "a > 2.125", 1),
        ("b 1.500", "b 1.500 > 0.500", 2),
        ("c", "c in {1,5, 1.500}", 4),
    ]
    card = Scorecard.from_card(pd.DataFrame(rules, columns=["input", "rule", "points"]))
    rows = pd.DataFrame({"a": [2.1, 2.2], "b 1.500": [0.4, 0.6], "c": ["x", "1.500"]})
    assert card.points(rows).tolist() == [0, 7]


@pytest.mark.parametrize("kept", [False, True])
def test_a_credit_card_that_lacks_a_truth_value_names_it(kept, tmp_path):
    lines = f"flag,flag = {kept},5\nflag,flag is missing,0\n"
    (path := tmp_path / "card.csv").write_text(f"input,rule,points\n{BASE}{lines}")
    with pytest.raises(InputError, match=f"Add a line with the rule `flag = {not kept}`"):
        Scorecard.from_card(path)
