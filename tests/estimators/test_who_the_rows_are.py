"""Weights, copies, groups and dates, on populations whose risks are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from sparseauc import (
    InputError,
    Scorecard,
    SparseAUCClassifier,
    SparseAUCClassifierCV,
    evaluate,
    load,
)
from sparseauc.core.errors import ColumnWarning, IdWarning, UnlabelledWarning
from sparseauc.data.agreement import counted_codes
from sparseauc.families.tables.dependence import excess_scatter, likeness
from sparseauc.fitting.folds import make_folds
from sparseauc.fitting.weights import is_table_of_counts, observations
from sparseauc.model.calibration import Calibration
from sparseauc.model.roles import Roles

pytestmark = pytest.mark.filterwarnings("ignore::sparseauc.core.errors.DriftWarning")


def population(n_rows, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, rng.random(n_rows) < expit(0.9 * X.a + 0.5 * X.b - 2.5 + shift).to_numpy()


def with_shops(n_rows, seed):
    """A few large shops and very many small ones, each with a risk of its own."""
    rng, effects = np.random.default_rng(seed), np.random.default_rng(0).normal(0, 0.7, 2000)
    shops, a = (2000 * rng.random(n_rows) ** 3).astype(int), rng.normal(size=n_rows)
    y = rng.random(n_rows) < expit(0.6 * a + effects[shops] - 2.8)
    return pd.DataFrame({"a": a, "shop": pd.Categorical([f"s{shop}" for shop in shops])}), y


X, Y = population(3000, 0)
NEW, NEW_Y = population(20_000, 1)


def assert_calibrated(model, rows, labels, slope_within=0.2):
    risks = model.predict_risk(rows)
    assert risks.mean() == pytest.approx(labels.mean(), rel=0.15)
    assert Calibration.platt(logit(risks), labels, None).slope == pytest.approx(1, abs=slope_within)


def test_weights_that_are_constant_in_each_class_only_move_the_intercept():
    (rows, y), (new, new_y) = with_shops(12_000, 1), with_shops(12_000, 2)
    kept = y | (np.arange(y.size) % 3 == 0)
    rows, y = rows[kept], y[kept]
    plain = SparseAUCClassifier(required=["shop"]).fit(rows, y)
    weighted = SparseAUCClassifier(required=["shop"]).fit(rows, y, np.where(y, 1, 3))
    moves = logit(weighted.predict_risk(new)) - logit(plain.predict_risk(new))
    assert_allclose(moves, -np.log(3), atol=0.02)
    assert_calibrated(weighted, new, new_y)
    assert weighted.tables_["a"]["rows"].sum() == pytest.approx(np.where(y, 1, 3).sum())


@pytest.mark.parametrize("model", [SparseAUCClassifier(), SparseAUCClassifier(kernel="linear")])
def test_the_scale_of_the_weights_adds_no_evidence(model):
    weights = np.random.default_rng(0).integers(1, 4, 400)
    risks = model.fit(X[:400], Y[:400], weights).predict_risk(NEW[:50])
    reference = model.model_.held_out
    assert_allclose(model.fit(X[:400], Y[:400], 1000 * weights).predict_risk(NEW[:50]), risks, 1e-5)
    assert model.model_.held_out == pytest.approx(reference, rel=1e-4)


def test_weights_that_say_nothing_of_the_label_cost_no_ranking():
    money = np.exp(np.random.default_rng(0).normal(6, 1.3, Y.size))
    plain = SparseAUCClassifier().fit(X, Y).score(NEW, NEW_Y)
    assert SparseAUCClassifier().fit(X, Y, money).score(NEW, NEW_Y) > plain - 0.002


def test_weights_that_undo_sampling_by_outcome_are_used():
    rows, y = population(9000, 2)
    chances = np.where(y | (rows.c > 0), 1, 0.15)
    kept = np.random.default_rng(0).random(y.size) < chances
    model = SparseAUCClassifier().fit(rows[kept], y[kept], 1 / chances[kept])
    for side in (NEW.c > 0, NEW.c <= 0):
        assert_calibrated(model, NEW[side], NEW_Y[side])


@pytest.mark.parametrize("step", [1e-9, 0.3])
def test_copied_positives_are_not_memorised(step):
    rows, new = (X / step).round() * step, (NEW / step).round() * step
    copies = np.repeat(np.arange(Y.size), np.where(Y, 10, 1))
    model = SparseAUCClassifier().fit(rows.iloc[copies], Y[copies])
    auc = model.score(new, NEW_Y)
    assert auc > SparseAUCClassifier().fit(rows, Y).score(new, NEW_Y) - 0.005
    assert model.model_.held_out["auc_low"] < auc < model.model_.held_out["auc_high"]


@pytest.mark.parametrize("repeats", ["copies", "visits"])
def test_how_often_a_level_occurs_gives_no_label_away(repeats):
    rng = np.random.default_rng(0)
    rows, new = (t.assign(shop=rng.integers(2500, size=len(t))) for t in (X, NEW))
    rows, new = (t.astype({"shop": "category"}) for t in (rows, new))
    person = np.repeat(np.arange(Y.size), np.where(Y, 5, 1))
    rows, groups = rows.iloc[person], None
    if repeats == "visits":
        rows, groups = rows.assign(d=rng.normal(size=person.size)), person
    model = SparseAUCClassifier(required=["shop"]).fit(rows, Y[person], groups=groups)
    assert model.score(new, NEW_Y) > SparseAUCClassifier().fit(X, Y).score(NEW, NEW_Y) - 0.01


def test_a_card_lists_no_levels_that_chance_gave_a_positive():
    person = np.repeat(np.arange(Y.size), np.where(Y, 5, 1))
    rng = np.random.default_rng(0)
    rows = X.assign(shop=pd.Categorical(rng.integers(600, size=Y.size))).iloc[person]
    rows = rows.assign(d=rng.normal(size=person.size))
    card = Scorecard(12).fit(rows, Y[person], groups=person)
    assert {"a", "b"} <= set(card.inputs_) and "shop" not in card.inputs_


def test_observations_count_what_was_seen():
    coarse = X.round().assign(y=Y)
    counts = coarse.value_counts().reset_index()
    table = counts[list("abcd")].to_numpy(), counts.y.to_numpy(), counts["count"].to_numpy(float)
    thinned = X.round().to_numpy(), Y, np.where(Y, 1.0, 10.0)
    assert is_table_of_counts(*table) and not is_table_of_counts(*thinned)
    assert observations(*table).sum() == observations(*thinned).sum() == Y.size
    assert observations(X.to_numpy(), Y, np.arange(1.0, Y.size + 1)).sum() == Y.size
    assert observations(np.tile(X, (3, 1)), np.tile(Y, 3), None).sum() == pytest.approx(Y.size)


def test_money_beside_one_common_row_is_no_table_of_counts():
    rows = X.mul(np.arange(Y.size) % 2, axis=0).to_numpy()  # half of them are all zero
    money = np.random.default_rng(0).integers(1, 5000, Y.size).astype(float)
    assert not is_table_of_counts(rows, Y, money)
    assert observations(rows, Y, money).sum() <= Y.size


def people(n_people, seed):
    """Six visits each. Six columns and the label belong to the person, and one to the visit."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(n_people), 6)
    traits = pd.DataFrame(rng.normal(size=(n_people, 6))).add_prefix("t")
    y = rng.random(n_people) < expit(traits.t0 - 1.2).to_numpy()
    return traits.iloc[person].assign(visit=rng.normal(size=person.size)), y[person], person


@pytest.mark.parametrize(
    "model",
    [
        SparseAUCClassifier(),
        SparseAUCClassifier(max_inputs=3),
        SparseAUCClassifierCV(cv=3, random_state=0),
        Scorecard(6, cv=3),
    ],
)
def test_groups_are_not_memorised(model):
    (rows, y, person), (new, new_y, _) = people(600, 0), people(4000, 1)
    model.fit(rows, y, groups=person)
    best = SparseAUCClassifier(kernel="linear").fit(new[["t0"]], new_y).score(new[["t0"]], new_y)
    assert (auc := model.score(new, new_y)) > best - 0.03
    assert model.model_.held_out["auc_low"] < auc < model.model_.held_out["auc_high"]
    assert_calibrated(model, new, new_y, slope_within=0.3)


def test_an_input_that_varies_within_groups_keeps_its_evidence():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(40), 100)
    x = rng.uniform(0, 1, groups.size)
    y = rng.random(x.size) < expit(rng.normal(0, 1.5, 40)[groups] + np.sin(25 * x) - 1)
    model = SparseAUCClassifier().fit(x[:, None], y, groups=groups)
    grid = np.linspace(0, 1, 200)
    assert np.corrcoef(model.decision_function(grid[:, None]), np.sin(25 * grid))[0, 1] > 0.9


def test_a_few_sites_of_unlike_rates_do_not_flatten_the_risks():
    sites = np.arange(4000) % 4
    rows, y = population(4000, 2, np.array([-0.9, -0.3, 0.3, 0.9])[sites])
    assert_calibrated(SparseAUCClassifier().fit(rows, y, groups=sites), rows, y)


def test_groups_that_a_split_in_time_leaves_out_do_not_lower_the_risks():
    rows, y = population(8000, 3)
    rng, person = np.random.default_rng(0), np.repeat(np.arange(y.size), np.where(y, 4, 1))
    rows = rows.iloc[person].assign(d=rng.normal(size=person.size))
    month = rng.integers(10, size=person.size)  # so the positives more often have a late row
    with pytest.warns(UserWarning, match="early rows"):
        result = evaluate(SparseAUCClassifier(), rows, y[person], groups=person, time=month)
    assert result.model.predict_risk(rows).mean() == pytest.approx(y[person].mean(), rel=0.05)


def test_the_design_effect_has_its_closed_form():
    rng, groups, ones = np.random.default_rng(0), np.repeat(np.arange(4000), 5), np.ones(20_000)
    shared, free = rng.integers(8, size=4000)[groups], rng.integers(8, size=groups.size)
    for is_ordered in (True, False):
        assert likeness(groups, shared, ones, is_ordered) == pytest.approx(1)
        assert likeness(groups, free, ones, is_ordered) < 0.02
    residuals = rng.normal(size=4000)[groups] + rng.normal(size=groups.size)
    assert excess_scatter(groups, residuals, ones) == pytest.approx(4 * 0.5, abs=0.1)


@pytest.mark.parametrize("kind", [SparseAUCClassifier, Scorecard])
def test_a_fit_remembers_its_roles(kind, tmp_path):
    frame = X[:600].assign(fraud=Y[:600], w=2.0, clinic=np.arange(600) // 3)
    kind().fit(X[:600], frame.fraud, frame.w, frame.clinic).save(tmp_path / "model")
    assert load(tmp_path / "model").model_.roles == Roles("fraud", group="clinic", weight="w")


@pytest.mark.parametrize(
    "model",
    [
        SparseAUCClassifier(),
        SparseAUCClassifier(max_inputs=2),
        SparseAUCClassifier(3, kernel="linear"),
        SparseAUCClassifier(solver="logistic"),
        SparseAUCClassifier(64, kernel="rbf", n_components=128, random_state=0),
        SparseAUCClassifier(8, kernel="adaptive", random_state=0),
    ],
)
def test_every_kernel_stores_a_reference_auc_that_new_rows_bear_out(model):
    reference = model.fit(X, Y).model_.held_out
    assert reference["auc_low"] < model.score(NEW, NEW_Y) < reference["auc_high"]


def test_the_reference_auc_of_many_levels_is_not_that_of_training():
    (rows, y), new = with_shops(12_000, 1), with_shops(30_000, 2)
    model = SparseAUCClassifier(required=["shop"]).fit(rows, y)
    assert model.model_.held_out["auc"] == pytest.approx(model.score(*new), abs=0.025)
    assert model.score(rows, y) > model.model_.held_out["auc"] + 0.05


def test_a_counter_is_no_input():
    order = np.argsort(Y, kind="stable")
    with pytest.warns(IdWarning, match="'seq'"):
        model = SparseAUCClassifier().fit(X.iloc[order].assign(seq=range(Y.size)), Y[order])
    assert_calibrated(model, NEW.assign(seq=Y.size + np.arange(NEW_Y.size)), NEW_Y)


def test_rows_without_a_label_are_left_out_and_the_folds_keep_their_numbers():
    words = np.where(np.arange(Y.size) < 500, "pending", np.where(Y, "fraud", "ok"))
    rows = np.arange(Y.size)
    with pytest.warns(UnlabelledWarning, match="500 'pending'"):
        model = SparseAUCClassifierCV(cv=[(rows[:2000], rows[2000:])]).fit(X, words)
    clean = SparseAUCClassifierCV(cv=[(rows[:1500], rows[1500:2500])]).fit(X[500:], words[500:])
    assert_allclose(model.predict_risk(NEW[:50]), clean.predict_risk(NEW[:50]))


def dated(days):
    return pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")


@pytest.mark.parametrize("form", ["sorted", "hours", "days", "time"])
def test_the_time_of_the_event_spoils_no_budget(form):
    rng = np.random.default_rng(0)
    days = rng.uniform(0, 90, 8000)
    days = {"sorted": np.sort(np.floor(days)), "hours": days}.get(form, np.floor(days))
    rows, y = population(8000, 2, np.where(days > 80, -2.5, 0))  # the last days were calm
    rows = rows.assign(when=days if form == "time" else dated(days))
    with pytest.warns(ColumnWarning, match="'when' looks like the time of the event"):
        model = SparseAUCClassifier()._fit_rows(
            rows, y, None, time=days if form == "time" else None
        )
    alerts = model.set_threshold(rows, budget=0.02).predict(NEW)
    assert alerts.mean() == pytest.approx(0.02, rel=0.2)
    assert "when" in SparseAUCClassifier(required=["when"]).fit(rows, y).inputs_


@pytest.mark.parametrize("years", [60, 8])
def test_a_birth_date_stays_an_input(years):
    rng = np.random.default_rng(0)
    ages = rng.random(4000)
    rows, y = population(4000, 2, 3 * (ages - 0.5))
    rows = rows.assign(born=dated(-np.floor(365 * years * ages)))
    assert "born" in SparseAUCClassifier().fit(rows, y).inputs_
    with pytest.warns(ColumnWarning, match="'seen'"):
        model = SparseAUCClassifier().fit(rows.assign(seen=dated(np.arange(4000) / 40)), y)
    assert "born" in model.inputs_ and "seen" not in model.inputs_


@pytest.mark.parametrize(
    "model", [SparseAUCClassifierCV(), SparseAUCClassifierCV(kernel="linear"), Scorecard(4)]
)
@pytest.mark.parametrize("spike", [0, 1.5])
def test_late_rows_change_neither_the_training_rate_nor_the_mean_risk(model, spike):
    time = np.arange(4000)
    rows, y = population(4000, 3, spike * (time > 3300))
    model._fit_rows(rows, y, None, time=time)
    assert model.model_.rankers[0].calibration.prevalence == pytest.approx(y.mean())
    assert model.predict_risk(rows).mean() == pytest.approx(y.mean(), rel=1e-4)


def test_folds_go_forward_in_time_and_keep_groups_whole():
    time, visits = np.arange(Y.size) // 100, np.arange(Y.size) // 7
    folds = make_folds(3, None, Y, None, visits, 0, time)
    assert len(folds) == 3
    for train, valid in folds:
        assert time[train].max() < time[valid].min()
        assert not set(visits[train]) & set(visits[valid])
    panel = np.arange(Y.size) % 100
    for train, valid in make_folds(3, None, Y, None, panel, 0, time):
        assert not set(panel[train]) & set(panel[valid])


def test_bad_groups_are_refused_with_their_place():
    with pytest.raises(InputError, match="groups has a missing value at position 2"):
        SparseAUCClassifier().fit(X[:4], [0, 1, 0, 1], groups=["a", "b", None, "c"])
    with pytest.raises(InputError, match=r"groups has shape \(2,\); expected \(4,\)"):
        SparseAUCClassifier().fit(X[:4], [0, 1, 0, 1], groups=["a", "b"])


def test_stability_tells_a_true_input_from_noise():
    rng = np.random.default_rng(0)
    noise, labels = pd.DataFrame(rng.normal(size=(600, 12))).add_prefix("x"), rng.random(600) < 0.2
    model = Scorecard(2, cv=2)
    assert model.fit(noise, labels).stability(noise, labels).max() <= 0.7
    assert model.fit(X[:900], Y[:900]).stability(X[:900], Y[:900], refits=4)["a"] == 1


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.float32, np.float64])
def test_counting_whole_numbers_gives_the_codes_that_hashing_does(dtype):
    values = np.random.default_rng(0).integers(-128, 128, 300).astype(dtype)
    if values.dtype.kind == "f":
        for stray in (0.5, np.inf, 1e9):
            assert counted_codes(np.append(values, stray)) is None
        values[::7] = np.nan
    counted, hashed = counted_codes(values), pd.factorize(values, sort=True)
    assert [part.tolist() for part in counted] == [part.tolist() for part in hashed]
