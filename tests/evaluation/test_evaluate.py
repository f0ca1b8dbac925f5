"""`evaluate` gives the figure that new rows will give, and the same one by every route."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from sparseauc import (
    InputError,
    Scorecard,
    SparseAUCClassifier,
    SparseAUCClassifierCV,
    evaluate,
    load,
    roc_auc,
)
from sparseauc.cli import main
from sparseauc.core.errors import DriftWarning, IdWarning, LeakWarning, UnlabelledWarning, silenced
from sparseauc.model.roles import Roles

LINEAR = SparseAUCClassifier(kernel="linear")
QUICK = SparseAUCClassifier(pairs=False)


def people(n, seed, intercept=-1.5):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.normal(size=(n, 4)).round(3), columns=list("abcd"))
    return rows.assign(label=(rng.random(n) < expit(intercept + rows.a)).astype(int))


def holds(result, fresh):
    auc = roc_auc(fresh.label, result.model.model_.log_odds(fresh)[:, 0])
    return result.auc.low < auc < result.auc.high


def visits(n, seed, each=6):
    rows = people(n, seed).assign(nbr=np.random.default_rng(seed).choice(10**7, n, replace=False))
    rows = rows.loc[rows.index.repeat(each)].reset_index(drop=True)
    return rows.assign(d=np.random.default_rng(seed).normal(size=len(rows)).round(3))


def test_roles_by_name_and_by_value_give_one_result_which_the_model_remembers(tmp_path):
    rows = visits(700, 0, each=3)
    rows["w"] = np.where(rows.label, 1.0, 2.0)
    named = evaluate(QUICK, rows, "label", "nbr", sample_weight="w", protected="c")
    X = rows[["a", "b", "d"]]
    given = evaluate(QUICK, X, rows.label, rows.nbr.to_numpy(), sample_weight=rows.w.tolist())
    assert named.auc == given.auc and list(named.model.feature_names_in_) == list(X)
    assert not set(rows.nbr[named.rows]) & set(rows.nbr.drop(named.rows))
    named.model.save(tmp_path / "model")
    stored = load(tmp_path / "model").model_
    assert stored.roles == Roles("label", None, "nbr", None, "w", ["c"])
    assert stored.held_out["auc"] == named.auc.value and not hasattr(QUICK, "model_")


@pytest.mark.filterwarnings("default::sparseauc.DataWarning")
def test_python_dask_and_the_command_line_give_the_same_figure(tmp_path, capsys):
    dd = pytest.importorskip("dask.dataframe")
    rows = visits(700, 0, each=3).assign(label=lambda rows: np.where(rows.label, "ill", "well"))
    rows.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.warns(IdWarning, match="'nbr'"):
        result = evaluate(SparseAUCClassifierCV(), rows, "label", budget=0.1)
        lazy = evaluate(SparseAUCClassifierCV(), dd.from_pandas(rows, 3), "label", budget=0.1)
    main(f"fit {tmp_path}/rows.csv --budget 10% -o {tmp_path}/model".split())
    assert lazy.auc == result.auc and "\n".join(result.lines()) in capsys.readouterr().out
    np.testing.assert_allclose(
        load(tmp_path / "model").predict_risk(rows), result.model.predict_risk(rows)
    )


def test_an_unnamed_id_gives_the_figure_for_new_people_and_that_for_known_ones():
    with pytest.warns(IdWarning, match="'nbr' looks like an id"):
        result = evaluate(QUICK, visits(600, 0), "label")
    assert result.auc == evaluate(QUICK, visits(600, 0), "label", groups="nbr").auc
    assert result.auc.value < 0.8 and result.model.model_.roles.group == "nbr"
    ((words, known),) = result.other_aucs.items()
    assert "same values of 'nbr' return" in words and known.value > 0.95


def test_a_category_that_returns_is_kept_and_new_levels_get_a_figure_too():
    rng, rows = np.random.default_rng(0), people(6000, 0)
    shop = (400 * rng.random(6000) ** 2).astype(int)
    odds = rows.a / 2 - 2 + rng.normal(0, 1.4, 400)[shop]
    rows = rows.assign(shop=[f"s{at}" for at in shop], label=rng.random(6000) < expit(odds))
    result = evaluate(QUICK, rows, "label")
    ((words, new),) = result.other_aucs.items()
    assert "shop" in result.model.inputs_ and "'shop'" in words and new.high < result.auc.low


def test_copies_neither_leak_nor_narrow_the_interval():
    rows = people(3000, 0, -3)
    copied = pd.concat([rows, *[rows[rows.label == 1]] * 9])
    plain, result = (evaluate(QUICK, own, "label") for own in (rows, copied))
    assert holds(result, people(50_000, 1, -3)) and "copies" in str(result)
    assert np.ptp(result.auc) > 0.8 * np.ptp(plain.auc)


def test_a_large_dask_frame_is_sampled_and_its_copies_stay_together():
    dask, dd = map(pytest.importorskip, ("dask", "dask.dataframe"))
    rows = people(1500, 0)
    frame = dd.from_pandas(rows.loc[rows.index.repeat(6)].reset_index(drop=True), 4)
    with dask.config.set({"sparseauc.max-rows": 5000}), pytest.warns(UserWarning, match="sampled"):
        result = evaluate(QUICK, frame, "label")
    assert holds(result, people(20_000, 1)) and "copies" in str(result)


def test_a_budget_is_a_share_of_the_population_that_the_weights_stand_for():
    rows = people(20_000, 0, -3)
    rows = rows[(rows.label == 1) | (np.arange(20_000) % 10 == 0)]
    result = evaluate(LINEAR, rows, "label", sample_weight=10 - 9 * rows.label.values, budget=0.05)
    fresh = people(50_000, 1, -3)
    assert result.model.predict(fresh).mean() == pytest.approx(0.05, rel=0.2)
    alerts, labels = result.risks > result.model.threshold_, rows.label.values[result.rows]
    assert result.alert_share.value == pytest.approx(np.average(alerts, weights=10 - 9 * labels))
    assert holds(result, fresh)


def sales(n, seed):
    """Rows of 3,000 shops, most of them small, which differ much in their risk."""
    rng, effects = np.random.default_rng(seed), np.random.default_rng(99).normal(0, 1.5, 3000)
    shop, amount = (3000 * rng.random(n) ** 2).astype(int), rng.normal(size=n)
    label = rng.random(n) < expit(amount + effects[shop] - 3.3)
    return pd.DataFrame({"amount": amount, "shop": [f"S{at}" for at in shop], "label": label})


@pytest.mark.parametrize("model", [QUICK, LINEAR], ids=["additive", "linear"])
def test_a_budget_is_met_on_new_rows_though_rare_levels_flatter_those_of_training(model):
    rows, fresh = sales(12_000, 0), sales(60_000, 1)
    result = evaluate(model, rows, "label", keep="shop", budget=0.05)
    with silenced(DriftWarning):
        on_training, on_fresh = (result.model.predict(own).mean() for own in (rows, fresh))
    assert on_fresh == pytest.approx(0.05, rel=0.1) and on_training > 1.1 * on_fresh


@pytest.mark.parametrize(
    "form",
    [
        lambda month: month,
        lambda month: pd.Period("2023-01", "M") + month,
        lambda month: pd.Timestamp("2023-01-05") + pd.DateOffset(months=month),
        lambda month: f"{pd.Timestamp('2023-01-25') + pd.DateOffset(months=month):%d/%m/%Y}",
    ],
)
def test_monthly_snapshots_hold_out_the_latest_months(form):
    rows = people(3000, 0).assign(customer=np.arange(3000) % 200)
    months = np.arange(3000) // 200
    time = pd.Series([form(month) for month in range(15)]).take(months)
    result = evaluate(LINEAR, rows, "label", "customer", time)
    assert set(months[result.rows]) == {12, 13, 14} and "2,400 training rows" in str(result)
    assert list(result.other_aucs) == ["On later rows of new values of 'customer'"]


def test_four_sites_are_each_left_out_in_turn():
    rows = people(1200, 0).assign(site=np.arange(1200) % 4)
    rows.loc[rows.site == 3, "label"] = 0
    result = evaluate(SparseAUCClassifierCV(kernel="linear", cv=2), rows, "label", "site")
    assert "by 4-fold cross-validation" in result.lines()[0] and holds(result, people(9000, 1))
    rows.loc[rows.site == 2, "label"] = 0
    with pytest.raises(InputError, match="only 2 of the 4 groups"):
        evaluate(LINEAR, rows, "label", "site")


def test_cross_validation_scores_every_row_and_fits_on_all():
    rows = people(800, 0)
    result = evaluate(LINEAR, rows, "label", cv=4)
    whole = SparseAUCClassifier(kernel="linear").fit(rows.drop(columns="label"), rows.label)
    np.testing.assert_allclose(result.model.coef_, whole.coef_)
    assert result.rows.tolist() == list(range(800)) and "3 × 4-fold" in str(result)
    assert result.auc.value == pytest.approx(roc_auc(rows.label, result.risks), abs=0.01)


def test_the_test_rows_do_not_shape_the_model():
    rows = people(1500, 0)
    first = evaluate(SparseAUCClassifierCV(), rows, "label", budget=0.1)
    rows.loc[first.rows, ["a", "b"]] *= -50
    second = evaluate(SparseAUCClassifierCV(), rows, "label", budget=0.1)
    fresh = people(500, 1)
    assert first.auc.low > 0.5 > second.auc.high
    assert first.model.threshold_ == second.model.threshold_
    np.testing.assert_array_equal(*(one.model.predict_risk(fresh) for one in (first, second)))


def test_noise_is_called_no_signal():
    rows = people(600, 0)
    noise = evaluate(Scorecard(3), rows.drop(columns="a"), "label")
    assert not noise.has_signal and noise.lines()[1].startswith("No signal")
    assert "No signal" not in str(evaluate(Scorecard(3), rows, "label"))


@pytest.mark.parametrize("form", ["K{}".format, int])
def test_a_leak_of_many_levels_is_named(form):
    rng, rows = np.random.default_rng(0), people(4000, 0)
    codes = rng.permutation(60)[np.where(rows.label, *rng.integers([0, 20], [20, 60], (4000, 2)).T)]
    with pytest.warns(LeakWarning, match="'code'"):
        evaluate(LINEAR, rows.assign(code=list(map(form, codes))), "label")


def test_rows_without_a_label_are_left_out_and_counted():
    rows = people(1500, 0)
    y = pd.Series(np.where(rows.pop("label"), "yes", "no"), dtype=object)
    y[:100], y[100:130] = "pending", None
    with pytest.warns(UnlabelledWarning, match="100 'pending', 30 missing"):
        result = evaluate(LINEAR, rows, y)
    assert result.rows.min() >= 130 and result.model.pos_label_ == "yes"
    assert roc_auc(y[result.rows] == "yes", result.risks) == pytest.approx(result.auc.value)


def test_constraints_by_position_mean_the_columns_that_were_given():
    rows = people(1000, 0)[["label", "b", "a"]]
    model = SparseAUCClassifier(kernel="linear", monotonic_cst=[0, 0, -1], required=[1])
    fitted = evaluate(model, rows, "label").model
    assert fitted.monotonic_cst == {"a": -1} and fitted.required == ["b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": "lable"}, "Did you mean 'label'"),
        ({"y": np.arange(200) % 3}, "needs two classes"),
        ({"groups": [1, 2]}, r"groups has shape \(2,\)"),
        ({"groups": [*range(199), None]}, "groups is empty at position 199"),
        ({"time": ["early", "late"] * 100}, "time must hold dates or numbers"),
        ({"cv": 1}, "at least 2"),
        ({"budget": 5}, "between 0 and 1"),
        ({"protected": "sex"}, "unknown column 'sex'"),
        ({"keep": "shop"}, "unknown column 'shop'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(LINEAR, people(200, 0), **{"y": "label"} | arguments)


def drawn(kind, seed):
    """A training file and its roles, from the population of `people`."""
    rows, rng = people(6000 if kind == "survey" else 700, seed), np.random.default_rng(seed)
    if kind == "survey":
        chance = expit(rows.a - 1)
        return rows.assign(w=1 / chance)[rng.random(6000) < chance], {"sample_weight": "w"}
    if kind == "groups":
        return visits(700, seed), {"groups": "nbr"}
    return pd.concat([rows, *[rows[rows.label == 1]] * 9]), {}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["groups", "copies", "survey"])
def test_the_interval_holds_the_auc_of_fresh_rows(kind):
    model, fresh = SparseAUCClassifier(2, kernel="linear", ridge=0.01), people(50_000, 1000)
    files = (drawn(kind, seed) for seed in range(40))
    results = [evaluate(model, rows, "label", **roles) for rows, roles in files]
    with silenced(DriftWarning):  # fresh rows do differ from oversampled ones
        assert sum(holds(result, fresh) for result in results) >= 35


def test_a_time_of_dtype_category_is_read_as_its_dates():
    days = pd.Series(pd.date_range("2022", periods=900).strftime("%d/%m/%Y"), dtype="category")
    result = evaluate(LINEAR, people(900, 0), "label", time=days)
    assert result.rows.tolist() == list(range(720, 900))
