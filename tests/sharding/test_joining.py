"""On Dask, every row keeps its own label, weight and group, wherever the frame came from."""

import warnings
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from sparseauc import DataWarning, InputError, Scorecard, SparseAUCClassifier, evaluate
from sparseauc.core.errors import DriftWarning, UnlabelledWarning
from sparseauc.sharding.gathering import in_memory

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
pytestmark = pytest.mark.xdist_group("joining")

INPUTS = ["debt", "age"]
SOURCES = ["parquet", "csv", "filter", "merge", "shuffle", "reordered"]
EACH_SOURCE = pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in ("parquet", "merge") else pytest.mark.slow)
        for name in SOURCES
    ],
)


def population(n=3000):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"debt": rng.normal(size=n).round(4), "age": rng.integers(18, 80, n)})
    label = (rng.random(n) < expit(3 * rows.debt - 2)).astype(int)
    spare = {f"spare{at}": float(at) for at in range(8)}
    shop = rng.integers(0, 300, n)
    return rows.assign(id=np.arange(n), bad=label, weight=3.0 - 2 * label, shop=shop, **spare)


ROWS = population()


@pytest.fixture(scope="module")
def model():
    return SparseAUCClassifier(kernel="linear").fit(ROWS[INPUTS], ROWS.bad)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Makes a Dask frame that has all of ROWS, in some order."""
    root = tmp_path_factory.mktemp("rows")
    for at in range(6):
        part = ROWS[at * 500 : (at + 1) * 500]
        part.to_parquet(root / f"{at}.parquet", index=False)
        part.to_csv(root / f"{at}.csv", index=False)

    def frame(name):
        rows = dd.read_parquet(root / "*.parquet")
        if name == "csv":
            return dd.read_csv(str(root / "*.csv"))
        if name == "filter":
            rows = dd.concat([rows, rows.assign(id=-1)])
            return rows[rows.id >= 0]
        if name == "merge":
            shops = dd.from_pandas(pd.DataFrame({"shop": range(300), "size": 1.0}), npartitions=5)
            return rows.merge(shops, on="shop", broadcast=False)
        if name == "shuffle":
            return rows.shuffle("shop")
        if name == "reordered":  # by a step of the user's own, differently each time that it runs
            return rows.map_partitions(lambda part: part.sample(frac=1), meta=rows._meta)
        return rows

    with dask.config.set(num_workers=3):
        yield frame


def assert_own_values(X, given):
    truth = ROWS.loc[X["id"]]
    assert_array_equal(given["y"], truth.bad)
    assert_array_equal(given["groups"], truth.shop)
    assert given["y"].name == "bad"


def check_gathering(rows):
    from sparseauc.sharding.frames import gathered

    X = rows[["id", *INPUTS]]
    given = {"y": rows.bad, "sample_weight": rows.weight * 1, "groups": rows.shop, "time": None}
    for table, own in (in_memory(X, given), gathered(X, given, 0)[:2]):
        assert sorted(table["id"]) == list(ROWS.id) and own["time"] is None
        assert_own_values(table, own)
        assert_array_equal(own["sample_weight"], ROWS.weight[table["id"]])
    with dask.config.set({"sparseauc.max-rows": 1000}), pytest.warns(DataWarning, match="sampled"):
        table, own, _ = gathered(X, given, 0)
    assert len(table) < 1200
    assert_own_values(table, own)
    assert own["sample_weight"].sum() == pytest.approx(ROWS.weight.sum(), rel=0.15)


def check_verbs(rows, model):
    here, there = ((own[INPUTS], own.bad, own.weight) for own in (ROWS, rows))
    assert model.score(*there) == pytest.approx(model.score(*here))
    found, expected = (deepcopy(model).calibrate(*own) for own in (there, here))
    assert_allclose(found.predict_risk(ROWS), expected.predict_risk(ROWS), rtol=1e-6)
    found.set_threshold(rows, budget=0.05, sample_weight=rows.weight)
    assert np.average(found.predict(ROWS), weights=ROWS.weight) == pytest.approx(0.05, abs=1e-3)


def check_assigning(rows, model):
    risk = model.predict_risk(rows)
    expected = model.predict_risk(ROWS)
    for scored in (
        rows.assign(risk=risk),
        rows.assign(risk=risk)[["id", "risk"]],
        rows[["id"]].assign(risk=model.predict_proba(rows)[1]),
    ):
        assert_allclose(scored.compute().sort_values("id")["risk"], expected)


@EACH_SOURCE
def test_rows_are_gathered_with_their_own_values_whole_or_sampled(source, name):
    check_gathering(source(name))


@EACH_SOURCE
def test_score_calibrate_and_threshold_are_those_of_the_rows_in_memory(source, model, name):
    check_verbs(source(name), model)


@EACH_SOURCE
def test_lazy_scores_can_be_assigned_back(source, model, name):
    check_assigning(source(name), model)


def check_fit(rows, model):
    with dask.config.set({"sparseauc.max-rows": 1000}), pytest.warns(DataWarning, match="sampled"):
        found = SparseAUCClassifier(kernel="linear").fit(rows[INPUTS], rows.bad)
    assert np.abs(found.predict_risk(ROWS) - model.predict_risk(ROWS)).mean() < 0.02


@pytest.mark.parametrize("name", ["parquet", "merge"])
def test_a_sampled_fit_learns_the_risks(source, model, name):
    check_fit(source(name), model)


@pytest.mark.parametrize("max_rows", [1000, None])
def test_rows_without_a_label_are_left_out_whole_or_sampled(model, max_rows):
    labels = ROWS.bad.map({0: "ok", 1: "fraud"}).mask(ROWS.id < 600).mask(ROWS.id > 2700, "pending")
    rows = dd.from_pandas(ROWS.assign(bad=labels), npartitions=6)
    with dask.config.set({"sparseauc.max-rows": max_rows}), pytest.warns(DataWarning) as caught:
        found = SparseAUCClassifier(kernel="linear").fit(rows[INPUTS], rows.bad)
    (counts,) = (one.message.counts for one in caught if one.category is UnlabelledWarning)
    assert counts == {"": labels.isna().sum(), "pending": (labels == "pending").sum()}
    assert found.classes_.tolist() == ["fraud", "ok"]
    assert np.abs(found.predict_risk(ROWS) - model.predict_risk(ROWS)).mean() < 0.02


@pytest.mark.parametrize("max_rows", [1000, None])
def test_a_word_such_as_pending_is_a_class_if_it_is_the_positive_one(model, max_rows):
    labels = ROWS.bad.map({0: "paid", 1: "pending"}).mask(ROWS.id < 300, "unknown")
    rows = dd.from_pandas(ROWS.assign(bad=labels), npartitions=3)
    with dask.config.set({"sparseauc.max-rows": max_rows}), pytest.warns(DataWarning):
        found = SparseAUCClassifier(kernel="linear", pos_label="pending").fit(
            rows[INPUTS], rows.bad
        )
    assert np.abs(found.predict_risk(ROWS) - model.predict_risk(ROWS)).mean() < 0.02


@pytest.mark.parametrize("max_rows", [1500, pytest.param(None, marks=pytest.mark.slow)])
def test_the_budget_of_evaluate_is_a_share_of_the_weighted_population(source, max_rows):
    rows = source("parquet")[[*INPUTS, "bad", "weight"]]
    with dask.config.set({"sparseauc.max-rows": max_rows}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* rows were sampled")
        estimator = SparseAUCClassifier(kernel="linear")
        found = evaluate(estimator, rows, "bad", sample_weight="weight", budget=0.1).model
    assert np.average(found.predict(ROWS), weights=ROWS.weight) == pytest.approx(0.1, rel=0.2)
    rate = np.average(ROWS.bad, weights=ROWS.weight)
    assert np.average(found.predict_risk(ROWS), weights=ROWS.weight) == pytest.approx(rate, rel=0.1)


def check_other_verbs(rows, model):
    """Each of these has its own way to the rows."""
    auc, X = model.score(ROWS, ROWS.bad), rows[INPUTS]
    assert model.monitor(X, rows.bad).loc["score", "auc"] == pytest.approx(auc, abs=0.002)
    card = Scorecard(k=4).fit(X, rows.bad)
    assert card.score(X, rows.bad) == card.score(ROWS, ROWS.bad) > auc - 0.03
    assert card.compare(model, X, rows.bad) == pytest.approx(card.compare(model, ROWS, ROWS.bad))
    edited = Scorecard.from_card(card.card_)
    for verb in (card.calibrate, card.refit, edited.calibrate):
        risks = verb(X, rows.bad).predict_risk(ROWS)
        assert risks[ROWS.debt > 1.5].mean() > 0.7 > 0.05 > risks[ROWS.debt < -1].mean()
    assert evaluate(model, X, rows.bad, groups=rows.shop).auc.value == pytest.approx(auc, abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["parquet", "merge", "reordered"])
def test_cards_monitor_compare_and_evaluate_keep_rows_with_their_labels(source, model, name):
    check_other_verbs(source(name), model)


@pytest.mark.whole_run
def test_all_of_that_holds_on_a_cluster(source, model):
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster):
        for name in SOURCES:
            check_gathering(source(name))
            for check in (check_verbs, check_assigning, check_fit):
                check(source(name), model)
        check_other_verbs(source("merge"), model)


@pytest.mark.parametrize(
    "labels",
    [
        lambda: ROWS.bad.to_numpy(),
        lambda: ROWS.bad.tolist(),
        lambda: dd.from_pandas(ROWS.bad, npartitions=11),
        lambda: dd.from_pandas(ROWS.bad, npartitions=2).to_dask_array(),
    ],
)
def test_labels_from_elsewhere_are_matched_by_position(source, model, labels):
    assert model.score(source("filter"), labels()) == model.score(ROWS, ROWS.bad)
    with pytest.raises(InputError, match="cannot be matched with those of y: X comes from a merge"):
        model.score(source("merge"), labels())


def test_dask_arrays_are_scored_as_arrays():
    import dask.array as da

    X, y = ROWS[INPUTS].to_numpy(), ROWS.bad.to_numpy()
    lazy = da.from_array(X, chunks=(700, 1))
    model = SparseAUCClassifier(kernel="linear").fit(lazy, da.from_array(y, chunks=900))
    expected = SparseAUCClassifier(kernel="linear").fit(X, y).predict_proba(X)
    assert_allclose(model.predict_proba(lazy)[:, 1].compute(), expected[:, 1])


def test_what_cannot_be_matched_is_refused(source, model):
    rows, merged = source("parquet"), source("merge")
    for X in (rows, ROWS):
        with pytest.raises(InputError, match="y comes from a merge"):
            model.score(X, merged.bad)
    with pytest.raises(InputError, match="X comes from a merge"):
        model.score(merged, merged.bad.to_dask_array())
    with pytest.raises(InputError, match="X has 3,000 rows, but y has 2,999"):
        model.score(rows, ROWS.bad[1:])
    with pytest.raises(InputError, match="Filter the frame first"):
        model.score(rows[rows.age > 30], rows.bad)


def test_drift_is_judged_on_the_whole_frame(model):
    ordered = dd.from_pandas(ROWS.sort_values("debt", ignore_index=True), npartitions=8)
    with warnings.catch_warnings(action="error"):
        model.predict_risk(ordered).compute()
        model.score(ordered, ordered.bad)
    shifted = ordered.assign(debt=ordered.debt + 2)
    for verb in (
        lambda own: own.predict_risk(shifted).compute(),
        lambda own: own.score(shifted, shifted.bad),
    ):
        with pytest.warns(DriftWarning, match="debt") as caught:
            verb(deepcopy(model))
        assert len(caught) == 1
