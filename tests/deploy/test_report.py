"""What the report states, against counts made by hand from the rows."""

import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics
from statsmodels.stats.proportion import confint_proportions_2indep

from sparseauc import InputError, Scorecard, SparseAUCClassifier
from sparseauc.cli import main
from sparseauc.deploy import report_pictures, thresholds
from sparseauc.deploy.challenger import comparison_section
from sparseauc.deploy.findings import segment_findings
from sparseauc.deploy.lettering import short_labels, text_width
from sparseauc.deploy.protected import Protected, rate_ratio
from sparseauc.deploy.report import Report
from sparseauc.deploy.segments import segments
from sparseauc.model.measures import wilson
from sparseauc.model.roles import Roles

pytestmark = pytest.mark.xdist_group("report")
INPUTS = ["income", "district"]


def applicants(n, seed):
    """`district` stands in for `race`, and `income` does not. `sex` is unrelated to both."""
    rng = np.random.default_rng(seed)
    race = rng.choice(["A", "B"], n, p=[0.7, 0.3])
    is_east = rng.random(n) < np.where(race == "B", 0.8, 0.2)
    rows = pd.DataFrame({"income": rng.normal(50, 10, n).round(2), "race": race})
    rows["district"] = np.where(is_east, "east", "west")
    rows["sex"], rows["amount"] = rng.choice(["F", "M"], n), rng.normal(100, 80, n).round()
    risks = expit((50 - rows["income"]) / 10 + 1.5 * is_east - 3)
    return rows.assign(is_fraud=(rng.random(n) < risks).astype(int))


TRAINING, X = applicants(4000, 0), applicants(3000, 1)
Y = X["is_fraud"]


@pytest.fixture(scope="module")
def model():
    return SparseAUCClassifier(kernel="linear").fit(TRAINING[INPUTS], TRAINING["is_fraud"])


@pytest.fixture(scope="module", params=[{}, {"pdo": 20}], ids=["plain", "credit"])
def card(request):
    return Scorecard(5, **request.param).fit(TRAINING[INPUTS], TRAINING["is_fraud"])


@pytest.fixture
def undrawn(monkeypatch):
    """Pages without their pictures, which take most of the time."""
    monkeypatch.setattr(
        report_pictures, "picture", lambda *_, **__: dict(title="", caption="", data="")
    )


def number(cell):
    return float(re.match(r"[-+]?[\d,.]+", cell)[0].replace(",", ""))


def test_an_all_clear_names_the_outcome_and_what_it_could_not_check(model):
    labelled, unlabelled = Report(model._review(X, Y)), Report(model._review(X, None))
    assert labelled.findings == [] and "Outcome: is_fraud = 1" in labelled.lines()
    assert labelled.lines()[-1] == "Checked: ranking, calibration, stability against training."
    assert "Not checked: ranking and calibration" in unlabelled.lines()[-1]


def test_rows_without_a_label_are_left_out_and_counted(model):
    y = Y.astype(object).mask(X.index < 600, "pending").mask(X.index < 100, None)
    review = model._review(X, y, by="sex", sample_weight=X["income"])
    assert review.whole.auc().value == pytest.approx(
        model.score(X[600:], Y[600:], X["income"][600:])
    )
    assert review.by["sex"].tolist() == X["sex"][600:].tolist()
    assert "600 of 3,000 rows have no label (500 'pending', 100 missing)" in "".join(
        Report(review).findings
    )
    with pytest.raises(InputError, match="3,000 of 3,000 rows have no label"):
        model._review(X, ["pending"] * 3000)


def test_a_new_level_is_named_even_in_rows_without_a_label(model):
    rows = X.assign(district=X["district"].mask(X.index < 600, "north"))
    found = Report(model._review(rows, Y.mask(X.index < 600))).findings
    assert any(finding.startswith("district") and "'north'" in finding for finding in found)


def test_risks_that_are_too_extreme_are_a_finding(model):
    rng, odds = np.random.default_rng(0), model.decision_function(X)
    y = rng.random(3000) < expit(0.4 * odds / odds.std() - 2)
    assert "the risks are too extreme" in "".join(Report(model._review(X, y)).findings)


def test_a_breakdown_by_an_input_says_so_first(model):
    assert Report(model._review(X, Y, by="district")).lines()[1].startswith("- district is itself")
    assert "is protected, but" in Report(model._review(X, Y, protected="income")).findings[0]
    assert Report(model._review(X, Y, by="sex")).findings == []


def test_sound_segments_rarely_draw_a_finding_and_a_wrong_one_does(model):
    rng, lots, risks = np.random.default_rng(0), np.arange(3000) % 12, model.predict_risk(X)
    review = model._review(X, Y)
    redrawn = (replace(review, positive=rng.random(3000) < risks) for _ in range(40))
    wrongly_named = [
        any(segment_findings(rows, "", rows.ranked(lots == lot)) for lot in range(12))
        for rows in redrawn
    ]
    assert np.mean(wrongly_named) <= 0.1  # 95% intervals would give nearly half
    found = Report(model._review(X, Y.mask(lots == 3, 0), by={"lot": lots})).findings
    assert "Where lot is 3, the rate is predicted at" in "".join(found)


def test_a_fault_of_all_the_rows_is_not_told_again_for_each_segment(model):
    found = Report(model._review(X, Y.mask(X.index % 3 > 0, 0), by="sex")).findings
    assert "The rate of positives is" in "".join(found) and "Where sex" not in "".join(found)


def test_each_printed_probability_gives_its_alerts_and_its_measures(model):
    review, risks = model._review(X, Y), model.predict_risk(X)
    for row in thresholds.alert_rows(review):
        assert np.sum(risks > float(row["Probability above"])) == number(row["Alerts"])
    for row in (rows := thresholds.decision_rows(review)):
        cut = float(row["Probability above"])
        quiet, false, missed, true = metrics.confusion_matrix(Y, risks > cut).ravel()
        shown = [number(row[name]) for name in ("Specificity", "Negative predictive value")]
        expected = 100 * quiet / (quiet + false), 100 * quiet / (quiet + missed)
        assert shown == pytest.approx(expected, abs=0.051)
        benefit = (true - false * cut / (1 - cut)) / 3000
        assert number(row["Net benefit"]) == pytest.approx(benefit, abs=5.1e-5)
    assert {"The model's threshold", "Top 5%", "A risk of 20%"} <= {row["Rule"] for row in rows}


def test_a_cards_cuts_in_points_give_their_counts_and_rates(card):
    review, points, risks = card._review(X, Y), card.points(X), card.predict_risk(X)

    def meeting(cell):
        return points >= number(cell) if cell.endswith("more") else points <= number(cell)

    alerting = [row for row in thresholds.alert_rows(review) if row["Points"]]
    for row in alerting:
        assert meeting(row["Points"]).sum() == number(row["Alerts"])
        assert np.array_equal(risks > float(row["Probability above"]), meeting(row["Points"]))
    for row in (cuts := thresholds.point_rows(review)):
        passed = meeting(row["Passed"])
        assert passed.sum() == number(row["Rows passed"])
        assert risks[passed].max() < risks[~passed].min()
        assert number(row["Their rate"]) == pytest.approx(100 * Y[passed].mean(), abs=0.051)
    assert len(alerting) >= 3 and len(cuts) >= 4


def test_the_value_caught_is_an_amount_and_refunds_count_as_zero(model):
    row = thresholds.alert_rows(model._review(X, Y, value="amount"))[0]
    losses = X["amount"].clip(lower=0) * Y
    caught = losses[model.predict(X) == 1].sum()
    assert row["Value caught"] == f"{caught:,.0f} ({caught / losses.sum():.1%})"


def test_a_challenger_is_measured_at_the_same_budget(model):
    rival, alerts = X["amount"] / 100 - X["income"] + np.linspace(0, 1e-4, 3000), model.predict(X)
    section = comparison_section(model._review(X, Y, against=rival).comparison, "rival")
    theirs = rival.rank(ascending=False) <= alerts.sum()
    scored = (model.predict_risk(X), alerts), (rival, theirs)
    for row, (scores, raised) in zip(section.measures, scored, strict=True):
        assert row["Average precision"] == f"{metrics.average_precision_score(Y, scores):.3f}"
        recall = row[f"Recall in the top {alerts.mean():.1%}"]
        assert recall == f"{metrics.recall_score(Y, raised):.1%}"
    assert number(section.swaps[2]["Rows"]) == np.sum(theirs & (alerts == 0))


def test_a_page_on_near_certain_risks_is_worded_plainly(undrawn):
    rows = X[["income", "amount"]]
    y = (rows["income"] > 50) & (rows["amount"] > 100)
    for model in (SparseAUCClassifier(kernel="additive"), Scorecard(6, pdo=20)):
        page = html.unescape(Report(model.fit(rows, y)._review(rows, y)).page())
        assert "Reference AUC" in page and re.search(r">0\.000\d", page)
        assert not re.search(r"\de-\d|>99% to >99%|kernel|k = |Validation AUC", page)


def test_each_of_three_classes_has_its_own_auc_and_the_alerts_of_predict():
    y = np.where(Y == 1, "fraud", np.where(X["amount"] > 150, "large", "plain"))
    model = SparseAUCClassifier(kernel="linear").fit(rows := X[["income", "amount"]], y)
    for at, label in enumerate(model.classes_):
        review = model._review(rows, y, label)
        auc = metrics.roc_auc_score(y == label, model.predict_proba(rows)[:, at])
        assert review.whole.auc().value == pytest.approx(auc)
        assert np.array_equal(review.alerts, model.predict(rows) == label)
        assert not any("AUC" in fact for fact in review.facts) and review.outcome.endswith(label)


def test_protected_groups_are_measured_by_weight_and_their_proxy_is_named(model):
    weights, alerts, is_b = X["income"].to_numpy(), model.predict(X), X["race"] == "B"
    review = model._review(X, Y, sample_weight=weights, protected=["race", "sex"])
    race, sex = Protected.of(review, "race"), Protected.of(review, "sex")
    rates = [np.average(alerts[rows], weights=weights[rows]) for rows in (is_b, ~is_b)]
    assert race.reference == "A" and race.ratio("B").value == pytest.approx(rates[0] / rates[1])
    auc = model.score(X, Y, weights * is_b)
    assert number(race.measure_rows()[1]["AUC"]) == pytest.approx(auc, abs=5.1e-4)
    (proxy,) = race.proxies
    assert proxy[:2] == ("district", "B") and proxy.auc.low < 0.8 < proxy.auc.high
    assert proxy.log_odds == pytest.approx(1.5 * (0.8 - 0.2), abs=0.2)
    assert len(race.findings()) == 2 and sex.findings() == [] and sex.proxies == []


@pytest.mark.parametrize(("size", "is_judged"), [(1, False), (9, False), (10, True)])
def test_a_protected_group_of_a_few_rows_is_not_judged(model, size, is_judged):
    alerted = np.flatnonzero(model.predict(X))[:size]
    origin = np.where(X.index.isin(alerted), "rare", "common")
    found = Protected.of(model._review(X, None, protected={"origin": origin}), "origin")
    assert any("Where origin is rare" in finding for finding in found.findings()) is is_judged
    assert ("  rare: too few rows to judge" in found.lines()) is not is_judged


@pytest.mark.parametrize("counts", [(30, 200, 300, 1000), (3, 40, 50, 900)])
def test_the_interval_of_a_ratio_of_alert_rates_is_near_the_score_interval(counts):
    found = rate_ratio(*(wilson(k / n, n) for k, n in (counts[:2], counts[2:])))
    expected = confint_proportions_2indep(*counts, method="score", compare="ratio")
    assert found[1:] == pytest.approx(expected, rel=0.03)


def test_segments_hold_exactly_the_values_that_their_labels_name():
    rng = np.random.default_rng(0)
    for values in (rng.lognormal(3, 2, 500), rng.integers(1980, 2020, 500), 5e4 + rng.random(500)):
        for label, rows in (found := segments(values)).items():
            ends = [end.replace("≤", "<=").replace(",", "") for end in label.split(", ")]
            named = pd.DataFrame({"x": values}).eval(" and ".join(f"x {end}" for end in ends))
            assert np.array_equal(named, rows)
        assert len(found) == 5
    assert list(segments(np.arange(1990, 2040)))[:2] == ["≤ 1999", "> 1999, ≤ 2009"]
    found = segments([*(f"shop {at % 30}" for at in range(300)), None])
    assert list(found)[-2:] == ["(18 other values)", "(missing)"]
    assert np.array_equal(np.sum([*found.values()], axis=0), np.ones(301))


def test_the_rarer_levels_of_a_table_share_a_row(undrawn):
    rng = np.random.default_rng(0)
    shops = rng.integers(60, size=3000)
    rows, y = pd.DataFrame({"shop": [f"s{n}" for n in shops]}), rng.random(3000) < shops / 100
    page = Report(SparseAUCClassifier(kernel="additive").fit(rows, y)._review(rows, y)).page()
    counts = re.findall(r'data-heading="Here"><bdi>([\d,]+)', page)
    assert "(40 rarer levels)" in page and sum(map(number, counts)) == 3000


@pytest.mark.parametrize(
    "texts",
    [
        [f"number_of_transactions_in_the_last_{n}_days_by_card_and_merchant" for n in (7, 70, 90)],
        [
            "直近十二か月間における延滞回数の合計（本人）",
            "直近十二か月間における延滞回数の合計（家族）",
        ],
        ["x" * 91, "x" * 92, "a\tb", "a b"],
    ],
)
def test_shortened_labels_fit_and_differ(texts):
    labels = short_labels(texts, 26)
    assert len(set(labels)) == len(texts) and max(map(text_width, labels)) < 30


@pytest.fixture
def explain(model, undrawn, tmp_path, monkeypatch, capsys):
    """Runs the command on some rows, and gives what it printed and its page."""
    monkeypatch.chdir(tmp_path)

    def run(rows, *options, roles=None):
        saved = SparseAUCClassifier(kernel="linear")
        vars(saved).update(vars(model), model_=replace(model.model_, roles=roles or Roles()))
        saved.save("model.parquet")
        rows.to_csv("rows.csv", index=False)
        labels = [] if roles else ["--label", "is_fraud"]
        main(["explain", "model.parquet", "rows.csv", "-o", "page.html", *labels, *options])
        return capsys.readouterr().out, Path("page.html").read_text()

    return run


def test_the_command_follows_the_stored_roles(model, explain):
    roles = Roles("is_fraud", group="person", weight="share", protected=["race", "age"])
    rows = X.assign(share=X["income"], is_fraud=Y.astype(object).mask(X.index < 50, "pending"))
    said, page = explain(rows, roles=roles)
    assert f"AUC: {model.score(X[50:], Y[50:], X['income'][50:]):.3f}" in said
    assert "(50 'pending')" in said and "Inputs that stand in for race most: district" in said
    assert "Not checked: the groups of age" in said and "lacks training&#39;s group column" in page
    assert "<title>Model report: is_fraud = 1</title>" in page and "Ratio of alert rates" in page


def test_the_command_compares_with_a_model_file_or_a_column(model, explain, tmp_path):
    other = SparseAUCClassifier(kernel="linear", pos_label=0).fit(X[["income"]], Y)
    other.save(tmp_path / "old.parquet")
    difference = f"a difference of {model.score(X, Y) - other.score(X, Y):+.3f}"
    said, page = explain(X, "--against", "old.parquet")
    assert difference in said and "This model ranks better" in said and "(swap out)" in page
    said, _ = explain(X.assign(bureau=X["income"] * 10), "--against", "bureau")
    assert difference in said and "bureau falls as the risk rises" in said
    said, _ = explain(X.assign(truth=Y.mask(X.index < 9)), "--against", "truth")
    assert "- truth ranks these rows better" in said and "no score for 9 rows" in said
    with pytest.raises(SystemExit, match="no such model file, and no such column"):
        explain(X, "--against", "nothing")
