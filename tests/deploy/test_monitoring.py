"""`monitor` in Python and the warning at scoring, on populations whose truth is known."""

import pickle
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from monitored import FAULTS, draw, named
from scipy import sparse
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from sparseauc import InputError, Scorecard, SparseAUCClassifier, load
from sparseauc.core.errors import DriftWarning, silenced

pytestmark = pytest.mark.xdist_group("monitoring")

TRAINING, FRESH = draw(5000, 0), draw(4000, 1)
X, Y = FRESH[:2]
RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture(scope="module")
def model():
    return SparseAUCClassifier().fit(*TRAINING)


def edited_card():
    rules = [
        ("age", "<= 35", 3),
        ("income", "<= 2000", 2),
        ("owed", "> 100", 4),
        ("plan", "in {plus}", 2),
    ]
    card = Scorecard.from_card(pd.DataFrame(rules, columns=["input", "rule", "points"]))
    return card.calibrate(*TRAINING[:2])


MODELS = {
    "additive": lambda: SparseAUCClassifier().fit(*TRAINING),
    "linear": lambda: SparseAUCClassifier(kernel="linear").fit(*TRAINING),
    "rbf": lambda: SparseAUCClassifier(kernel="rbf", k=32).fit(*TRAINING),
    "card": lambda: Scorecard().fit(*TRAINING),
    "edited card": edited_card,
}


@pytest.mark.parametrize("kind", MODELS)
def test_every_kind_of_model_is_silent_on_fresh_rows_and_names_each_fault(kind):
    model = MODELS[kind]()
    assert model.monitor(X, Y).findings == []
    for fault, plant in FAULTS.items():
        result = model.monitor(*plant(FRESH)[:2])
        assert fault in named(result) and result.verdict == "major"
        assert {finding.column for finding in result.findings} <= {fault[1], None}


def sentence(result, kind):
    (found,) = (finding for finding in result.findings if finding.kind == kind)
    return found.sentence


def test_sentences_give_the_true_figures(model):
    first = X.index < 1200
    result = model.monitor(X.assign(age=X.age.mask(first)))
    assert result["finding"]["age"] == "is missing in 30% of rows, against 0% in training"
    result = model.monitor(X.assign(age=0))
    assert sentence(result, "constant").startswith("age is 0 in 100% of rows, against 0% in")
    result = model.monitor(X.assign(age=X.age.mask(first, -999)))
    assert "in 30% of rows, down to -999." in sentence(result, "out_of_range")
    result = model.monitor(X.assign(owed=X.owed.mask(first, 0).mask(~first, 500)))
    assert result["drifted"]["owed"]
    result = model.monitor(X.assign(age=X.age + 10))
    cut = float(sentence(result, "shift").removeprefix("age is above ").split()[0])
    shares = (X.age + 10 > cut).mean(), (TRAINING.X.age > cut).mean()
    assert "in {:.0%} of rows, against {:.0%} in".format(*shares) in sentence(result, "shift")
    assert ("shift", "age", "up") in named(result)


def test_a_new_level_has_its_name_its_count_and_its_score(model):
    moved = X.assign(plan=X.plan.mask(X.index < 120, "trial"))
    effect = model.explain(moved[:1])["plan"].iloc[0]
    words = sentence(model.monitor(moved), "new_levels")
    assert "in 3.0% of rows: 'trial' (120 rows)" in words and f"adds {effect:+z.2f} to" in words
    assert "gives such a level 0 points" in sentence(edited_card().monitor(moved), "new_levels")


def test_one_new_level_stands_out_among_thousands_of_rare_ones():
    model = SparseAUCClassifier(required=["shop"]).fit(*draw(4000, 0, "shops"))
    rows = draw(3000, 1, "shops").X
    assert model.monitor(rows).findings == []
    result = model.monitor(rows.assign(shop=rows.shop.mask(rows.index < 90, "online")))
    assert "'online' (90 rows)" in sentence(result, "new_levels")


def test_a_flood_of_new_ids_is_found_among_hundreds_of_known_ones():
    def with_shop(rows, is_new):
        numbers = np.random.default_rng(0).integers(300, size=len(rows)) + 300 * is_new
        return rows.assign(shop=[f"S{number}" for number in numbers])

    model = SparseAUCClassifier(required=["shop"]).fit(with_shop(TRAINING.X, False), TRAINING.y)
    assert model.monitor(with_shop(X, False)).findings == []
    words = sentence(model.monitor(with_shop(X, X.index < 2800)), "new_levels")
    assert "does not know in 70% of rows" in words and "and 295 more" in words


def test_the_score_has_its_direction_its_mean_risk_and_its_alerts(model):
    younger = X.assign(age=X.age - 5)
    with silenced(DriftWarning):
        risks, alerts = model.predict_risk(younger), model.predict(younger).mean()
    trained = model.predict_risk(TRAINING.X)
    score = (result := model.monitor(younger)).loc["score"]
    assert [score["mean_risk"], score["alerts"]] == pytest.approx([risks.mean(), alerts])
    usual = trained.mean(), model.predict(TRAINING.X).mean()
    assert [score["training_mean_risk"], score["training_alerts"]] == pytest.approx(usual, rel=0.01)
    assert score["log_odds_shift"] == pytest.approx(logit(risks).mean() - logit(trained).mean())
    assert result["log_odds_shift"][:-1].sum() == pytest.approx(score["log_odds_shift"], abs=0.05)
    assert result.index[[0, -1]].tolist() == ["age", "score"]
    assert ("score", None, "up") in named(result) and score["severity"] == "minor"
    rise = f"alerts has risen from {score['training_alerts']:.0%} to {alerts:.0%}"
    assert rise in sentence(result, "score")


def test_trainings_alerts_follow_a_later_threshold():
    model = SparseAUCClassifier(kernel="linear").fit(*TRAINING)
    score = model.set_threshold(TRAINING.X, budget=0.02).monitor(X).loc["score"]
    assert score["training_alerts"] == pytest.approx(0.02, rel=0.05)


@pytest.mark.parametrize("kernel", ["additive", "linear"])
def test_a_change_that_moves_no_score_is_no_drift(kernel):
    rng = np.random.default_rng(0)
    rates = pd.DataFrame({"rate": rng.choice([3.5, 4.5, 6, 9, 14], 3000)})
    y = rng.random(3000) < expit(0.3 * rates.rate - 4)
    result = SparseAUCClassifier(kernel=kernel).fit(rates, y).monitor(rates + 0.001)
    assert result.findings == [] and result["psi"]["rate"] < 1e-9


def test_a_card_is_judged_on_its_own_cuts():
    older = X.assign(age=X.age.where(X.age <= 35, 55))
    result = edited_card().monitor(older)
    moved = abs((X.age <= 35).mean() - (TRAINING.X.age <= 35).mean())
    assert result.findings == [] and result["rows_moved"]["age"] == pytest.approx(moved, abs=1e-6)


def test_a_doubled_rate_is_found_although_the_model_follows_it(model):
    rows = draw(20_000, 2)
    kept = np.random.default_rng(0).random(20_000) < model.predict_risk(rows.X) ** 0.6
    result = model.monitor(rows.X[kept], rows.y[kept])
    assert ("rate", None, "up") in named(result)
    assert "calibration" not in {finding.kind for finding in result.findings}


def test_labels_add_the_documented_columns_and_are_found_by_their_name(model):
    score = model.monitor(X.assign(late=Y)).loc["score"]
    assert score["auc"] == pytest.approx(model.score(X, Y), abs=1e-4)
    assert score["observed"] == pytest.approx(Y.mean())
    assert score["predicted"] == pytest.approx(model.predict_risk(X).mean(), rel=1e-4)
    assert score["held_out_auc"] == model.model_.held_out["auc"]


def test_late_labels_are_left_out_and_counted_but_their_rows_still_drift(model):
    late = Y.astype(object).mask(X.index < 1000, "pending").mask(X.index < 200, None)
    result = model.monitor(X.assign(age=X.age.mask(X.index < 1000)), late)
    score, risks = result.loc["score"], model.predict_risk(X[1000:])
    assert [score["labelled"], score["unlabelled"]] == [3000, 1000]
    assert score["auc"] == pytest.approx(roc_auc_score(Y[1000:], risks), abs=1e-4)
    assert "is missing in 25% of rows" in sentence(result, "missing")
    assert "1,000 of 4,000 rows have no label (800 'pending', 200 missing)" in result.unchecked[0]


def test_an_all_clear_says_what_it_could_not_check(model):
    result = model.monitor(X)
    assert result.verdict == "clear" and not any("AUC" in line for line in result.checked)
    assert result.unchecked == [
        "The ranking, the rate and the calibration: the rows have no column 'late'."
    ]
    result = model.monitor(X[~Y][:20], Y[~Y][:20])
    assert result.verdict == "clear" and not any("AUC" in line for line in result.checked)
    assert "every labelled row is negative" in result.unchecked[0]
    assert "these rows are only 20" in repr(result)
    assert pickle.loads(pickle.dumps(result)).unchecked == result.unchecked


def test_the_fall_in_auc_that_would_be_found_is_stated(model):
    stated = []
    for n_shuffled in range(0, 2400, 200):
        order = np.r_[np.random.default_rng(0).permutation(n_shuffled), n_shuffled : Y.size]
        result = model.monitor(X, Y.to_numpy()[order.astype(int)])
        least = float(re.search(r"a fall of over ([\d.]+) from", result.checked[-1])[1])
        fall = result["held_out_auc"]["score"] - result["auc"]["score"]
        if abs(fall - least) > 0.005:
            assert (("ranking", None, "down") in named(result)) == (fall > least)
            stated.append(fall > least)
    assert set(stated) == {False, True}


def test_weights_stand_for_rows_in_training_and_in_the_batch():
    thinned, batch = draw(20_000, 0, "thinned"), draw(20_000, 1, "thinned")
    weights = pd.Series(thinned.weights, name="w")
    model = SparseAUCClassifier(kernel="linear").fit(thinned.X, thinned.y, weights)
    assert model.monitor(X, Y).findings == []
    assert model.monitor(batch.X, batch.y, batch.weights).findings == []
    assert model.monitor(batch.X.assign(w=batch.weights), batch.y).findings == []
    assert ("rate", None, "up") in named(model.monitor(batch.X, batch.y))


def test_weights_and_copies_add_no_evidence(model):
    few = X[:25]
    assert model.monitor(few, Y[:25], np.full(25, 1000)).findings == []
    copies = np.repeat(np.arange(25), 100)
    assert model.monitor(few.iloc[copies]).findings
    assert model.monitor(few.iloc[copies], groups=copies).findings == []


@pytest.mark.parametrize("n_sites", [1, 4])
def test_a_few_sites_are_not_taken_for_a_few_observations(n_sites):
    sites = pd.Series(TRAINING.X.index % 4, name="site")
    model = SparseAUCClassifier(kernel="linear").fit(*TRAINING[:2], groups=sites)
    assert model.model_.roles.group == "site"
    rows = X.assign(site=X.index % n_sites)
    result = model.monitor(rows, Y)
    assert result.findings == result.unchecked == []
    for fault, plant in FAULTS.items():
        assert fault in named(model.monitor(*plant(FRESH._replace(X=rows))[:2]))


def test_a_few_heavy_rows_do_not_hide_that_the_labels_are_shuffled(model):
    weights = np.random.default_rng(0).lognormal(0, 3.5, Y.size)
    assert model.monitor(X, Y, weights).findings == []
    result = model.monitor(X, FAULTS["ranking", None, "down"](FRESH).y, weights)
    assert result["auc_high"]["score"] > result["held_out_auc"]["score"] - 0.15
    assert "do not show that the model ranks" in sentence(result, "ranking")


def test_a_table_of_counts_is_as_sure_as_the_rows_that_it_counts():
    def counted(rows):
        table = rows.X[["plan"]].assign(old=rows.X.age > 50, late=rows.y).value_counts()
        table = table.rename("n").reset_index()
        return table[["plan", "old"]], table["late"], table["n"]

    model = SparseAUCClassifier().fit(*counted(TRAINING))
    assert model.monitor(*counted(FRESH)).findings == []
    older = FRESH._replace(X=X.assign(age=X.age + 12))
    assert ("shift", "old", "up") in named(model.monitor(*counted(older)))


def test_a_date_may_advance_but_not_jump():
    model = SparseAUCClassifier(kernel="linear", required=["day"]).fit(*draw(3000, 0, "dates"))
    rows = draw(2000, 1, "dates", later=True).X
    result = model.monitor(rows)
    assert not result["finding"]["day"] and "Shifts of day" in result.unchecked[0]
    result = model.monitor(rows.assign(day=pd.Timestamp("1970-01-01")))
    assert ("out_of_range", "day", "down") in named(result)


def test_a_dask_frame_gives_the_result_of_its_rows(model):
    dd = pytest.importorskip("dask.dataframe")
    rows = X.assign(late=Y, owed=X.owed / 100, plan=X.plan.mask(X.index % 20 == 0, "trial"))
    rows = rows.sort_values("age", ignore_index=True)
    parted, whole = model.monitor(dd.from_pandas(rows, npartitions=10)), model.monitor(rows)
    pd.testing.assert_frame_equal(parted, whole)
    assert list(map(str, parted.findings)) == list(map(str, whole.findings)) != []


def test_sparse_rows_and_one_of_three_classes():
    rng = np.random.default_rng(0)
    rows = sparse.csr_array(rng.lognormal(size=(4000, 6)) * (rng.random((4000, 6)) < 0.3))
    y = np.digitize(rows @ np.arange(6.0) + 3 * rng.normal(size=4000), [3, 10])
    model = SparseAUCClassifier(kernel="linear").fit(rows[:2000], y[:2000])
    result = model.monitor(rows[2000:], y[2000:], label=2)
    assert result.findings == [] and np.isnan(result["alerts"]["score"])
    assert result["observed"]["score"] == pytest.approx(np.mean(y[2000:] == 2))
    assert ("rescaled", "x5", "up") in named(model.monitor(rows[2000:] * 10, label=2))


def test_a_streamed_model_is_monitored_as_far_as_it_can_be():
    model = SparseAUCClassifier(kernel="linear").partial_fit(*TRAINING[:2], classes=[False, True])
    result = model.monitor(X, Y)
    assert result.findings == [] and result["psi"].isna().all()
    assert "lacks the counts of its training rows" in result.unchecked[0]
    for fault in [
        ("missing", "age", "up"),
        ("new_levels", "plan", "up"),
        ("ranking", None, "down"),
    ]:
        assert fault in named(model.monitor(*FAULTS[fault](FRESH)[:2]))


@pytest.mark.parametrize(
    ("release", "lack"),
    [
        ("571b81c", "lacks the counts"),
        ("bfe1bbc", "lacks the counts"),
        ("b3921c8", "earlier release"),
    ],
)
def test_a_stored_model_says_what_it_lacks(release, lack):
    old = load(RELEASED / release / "array.parquet")
    rows = np.random.default_rng(0).normal(size=(300, old.n_features_in_))
    result = old.monitor(rows, old.predict(rows) if release == "571b81c" else None)
    assert lack in result.unchecked[0] and 0 < result["mean_risk"]["score"] < 1


def test_bad_arguments_are_named(model):
    with pytest.raises(InputError, match="4,000 rows, but y has 10"):
        model.monitor(X, Y[:10])
    with pytest.raises(InputError, match="every weight is 0"):
        model.monitor(X, sample_weight=0)
    with pytest.raises(InputError, match="not negative"):
        model.monitor(X, sample_weight=-X.owed)


def test_scoring_warns_once_of_each_change():
    model, zeroed = SparseAUCClassifier().fit(*TRAINING), X.assign(age=0)
    with silenced(DriftWarning):
        model.predict(zeroed)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for rows in (zeroed, zeroed[:500], X.assign(plan="gold")):
            model.predict(rows), model.predict_risk(rows), model.explain(rows)
    assert [list(one.message.findings) for one in caught] == [["age"], ["plan"]]
    assert "'plan' is 'gold' in 100% of rows, against 18% in training" in str(caught[1].message)


@pytest.mark.parametrize("n_training", [100, 5000])
def test_fresh_rows_draw_no_warning_at_any_size(n_training):
    model, rows = SparseAUCClassifier(kernel="linear").fit(*draw(n_training, 2)), draw(9000, 3).X
    with warnings.catch_warnings(record=True, action="always") as caught:
        for size in (1, 5, 12, 40, 300, 9000):
            for start in range(0, min(15 * size, 9000), size):
                model.predict(rows[start : start + size])
    assert caught == []


def test_label_names_the_positive_class_in_another_spelling(model):
    expected = model.monitor(X, Y).loc["score", "auc"]
    for labels, label in ((np.where(Y, "yes", "no"), "yes"), (np.where(Y, 1, -1), 1), (Y + 1, 2)):
        assert model.monitor(X, labels, label=label).loc["score", "auc"] == expected
    with pytest.raises(InputError, match="no row has the label 'yse'"):
        model.monitor(X, np.where(Y, "yes", "no"), label="yse")


def test_labels_of_the_positives_alone_show_no_rate(model):
    result = model.monitor(X, np.where(Y, 1, -1))
    assert result.findings == [] and "every labelled row is positive" in result.unchecked[0]


def test_the_share_out_of_range_is_true_as_it_is_worded(model):
    income = X.income.mask(X.index % 5 == 0, -X.income)
    words = sentence(model.monitor(X.assign(income=income)), "out_of_range")
    margin, share = map(float, re.search(r"by more than (\d+) in ([\d.]+)%", words).groups())
    is_beyond = income.dropna() < TRAINING.X.income.min() - margin
    assert share == pytest.approx(100 * is_beyond.mean(), abs=0.6)
    assert share < 100 * (income.dropna() < 0).mean() - 1


@pytest.mark.parametrize("is_positive", [False, True])
def test_one_heavy_row_is_no_change_of_rate(model, is_positive):
    weights = np.ones(Y.size)
    weights[np.argmax(Y.to_numpy() == is_positive)] = 1e5
    result = model.monitor(X, Y, weights)
    assert result.findings == [] and "a few heavy rows" in result.unchecked[0]


def test_few_large_groups_are_named_as_the_cause_of_doubt(model):
    result = model.monitor(X, Y, groups=np.arange(Y.size) % 25)
    assert "groups of about 160, and each counts as one observation" in result.unchecked[0]
