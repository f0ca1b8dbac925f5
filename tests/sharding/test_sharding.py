"""Rows beyond the limit give nearly the model of all of them, by file or on Dask."""

import os
import re
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from sparseauc import DataWarning, InputError, Scorecard, SparseAUCClassifier, load, read_dataset
from sparseauc.cli import main
from sparseauc.evaluation.cohort import Plan
from sparseauc.evaluation.files import Files, cohort_of
from sparseauc.evaluation.measuring import fitted
from sparseauc.model.roles import Roles
from sparseauc.sharding.generate import write_shards

pytestmark = pytest.mark.xdist_group("sharding")
LIMIT = 4000


def rows(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "x": rng.normal(size=n).round(3),
            "holes": np.where(rng.random(n) < 0.2, np.nan, 1e6 + rng.normal(size=n).round(3)),
            "city": rng.choice(["Oslo", "Rome", "Bern"], n),
            "region": np.sort(rng.choice(["north", "south"], n)),
        }
    )
    odds = X.x**2 / 2 + X.x + (X.city == "Oslo") + X.holes.isna() + (X.region == "south") - 6
    return X, np.where(rng.random(n) < expit(odds), "fraud", "ok")


(X, Y), (NEW, NEW_Y) = rows(24_000, 0), rows(20_000, 1)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("parts")
    whole = X.assign(label=Y, who=np.arange(len(X)) // 6, day=np.arange(len(X)) % 100)
    for form in ("csv", "parquet"):
        for at, part in whole.groupby([whole.region, whole.index // 7000]):
            (folder := root / form / f"region={at[0]}").mkdir(parents=True, exist_ok=True)
            part = part.drop(columns="region").iloc[:, :: 1 - 2 * (at[1] % 2)]
            getattr(part, f"to_{form}")(folder / f"{at[1]}.{form}", index=False)
    return root


def fit(path, output, options=""):
    own = f"--drop who,day --max-rows {LIMIT} {options} -o"
    main(["fit", str(path), *own.split(), str(output)])
    return load(output)


@pytest.mark.filterwarnings("error::sparseauc.DataWarning")
@pytest.mark.parametrize(
    ("form", "options"), [("csv", ""), ("parquet", "--rules 10 --increasing holes")]
)
def test_a_sampled_fit_ranks_and_is_calibrated_as_the_full_one(
    folders, tmp_path, capsys, form, options
):
    model = fit(folders / form, tmp_path / "model", f"--all-rows --budget 5% {options}")
    said = capsys.readouterr().out
    full = (Scorecard() if options else SparseAUCClassifier()).fit(X, Y)
    assert f"24,000 rows, 4 columns; {np.sum(Y == 'fraud'):,} are positive (fraud)" in said
    kept, positives = re.search(
        r"([\d,]+) rows with ([\d,]+) positives were sampled", said
    ).groups()
    assert (
        abs(int(kept.replace(",", "")) - LIMIT) < 300 and positives == f"{np.sum(Y == 'fraud'):,}"
    )
    low, high = map(float, re.search(r"interval ([\d.]+) to ([\d.]+)", said).groups())
    assert low < model.score(NEW, NEW_Y) < high
    assert model.score(NEW, NEW_Y) > full.score(NEW, NEW_Y) - 0.004
    assert model.predict_risk(NEW).mean() == pytest.approx(np.mean(Y == "fraud"), rel=0.06)
    assert np.mean(model.predict(NEW) == "fraud") == pytest.approx(0.045, abs=0.012)


def test_small_data_is_never_sampled(folders):
    rows = cohort_of(Files(folders / "csv", {"drop": ["who"]}), Plan()).rows
    assert rows.weights is None and rows.positive.size == len(X)


def test_test_rows_are_the_latest_or_whole_groups_and_sway_nothing(folders, tmp_path):
    def cohort(path=folders / "parquet", **roles):
        return cohort_of(
            Files(path, {"drop": [] if "group" in roles else ["who"]}, Roles(**roles)),
            Plan(),
            LIMIT,
        )

    groups = (grouped := cohort(group="who")).rows.strata.group
    assert not set(groups[grouped.train]) & set(groups[grouped.held_out])
    time = (timed := cohort(time="day")).rows.strata.time
    assert time[timed.train].max() < time[timed.held_out].min() == pytest.approx(80, abs=2)
    assert timed.rows.weights[timed.held_out].sum() == pytest.approx(0.2 * len(X), rel=0.15)
    whole = read_dataset(folders / "parquet").X.assign(label=Y)
    samples = []
    for shift in (0, 5):
        whole.assign(x=whole.x + shift * (whole.day > 85)).to_parquet(tmp_path / "rows.parquet")
        own = cohort(tmp_path / "rows.parquet", time="day")
        samples.append(
            own.rows.X.iloc[own.train]
            .assign(weight=own.rows.weights[own.train])
            .reset_index(drop=True)
        )
    pd.testing.assert_frame_equal(*samples)


@pytest.mark.parametrize(
    "options", [{"kernel": "linear", "k": 5}, {"kernel": "rbf", "k": 20, "n_components": 64}]
)
def test_linear_and_rbf_have_the_exact_moments_of_the_training_rows(folders, options):
    cohort = cohort_of(
        Files(folders / "parquet", {"drop": ["who"]}, Roles(time="day")), Plan(), LIMIT
    )
    data = read_dataset(folders / "parquet", drop="who", aside="day")
    early = data.aside["day"] < cohort.rows.strata.time[cohort.held_out].min()
    for which, kept in ((cohort.train, early), (cohort.rows.numbers, early | True)):
        model = fitted(SparseAUCClassifier(random_state=3, **options), cohort.rows, which, 0)
        whole = SparseAUCClassifier(random_state=3, **options).fit(data.X[kept], data.y[kept])
        assert list(model.selected_features_) == list(whole.selected_features_)
        assert_allclose(model.selected_weights_, whole.selected_weights_, rtol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns="x"), "b.parquet: lacks the column 'x'"),
        (lambda f: f.assign(x=f.x.mask(f.index == 700, np.inf)), "b.parquet, row 701, .* infinite"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, change, message):
    X.assign(label=Y).to_parquet(tmp_path / "a.parquet")
    change(X.assign(label=Y)).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match=message):
        cohort_of(Files(tmp_path), Plan(), LIMIT)


def test_generator_writes_the_rows_asked_for(tmp_path):
    parts = [read_dataset(path) for path in write_shards(tmp_path, 3001, 3)]
    assert [part.X.shape for part in parts] == [(1000, 20), (1000, 20), (1001, 20)]
    assert not parts[0].X.equals(parts[1].X)
    assert all(0.03 < part.y.mean() < 0.12 for part in parts)


@pytest.fixture
def dask():
    dask = pytest.importorskip("dask")
    with dask.config.set({"sparseauc.max-rows": LIMIT}):
        yield dask


def frames(n_partitions):
    import dask.dataframe as dd

    whole = dd.from_pandas(X.assign(label=Y), n_partitions)
    return whole.drop(columns="label"), whole["label"]


def sampled(model, *rows):
    with pytest.warns(DataWarning, match="of the 24,000 rows were sampled"):
        return model.fit(*rows)


def test_a_small_dask_frame_gives_the_model_of_its_rows_and_scores_stay_lazy(dask):
    table, y = frames(5)
    with dask.config.set({"sparseauc.max-rows": None}):
        model = Scorecard().fit(table, y)
    assert str(model) == str(Scorecard().fit(X, pd.Series(Y, name="label")))
    table = table.map_partitions(
        lambda part: part[part.index >= 5000]
    )  # the first partition is then empty
    for method in ("predict", "predict_proba", "predict_risk", "points", "explain", "reasons"):
        lazy, expected = getattr(model, method)(table), getattr(model, method)(X[5000:])
        assert dask.is_dask_collection(lazy) and lazy.npartitions == 5
        found, expected = (
            pd.DataFrame(np.asarray(own), dtype=object).fillna(0)
            for own in (lazy.compute(), expected)
        )
        pd.testing.assert_frame_equal(found, expected)
    assert model.score(*frames(3)) == model.score(X, Y)
    model.predict_risk(table.map_partitions(lambda _: 1 / 0, meta=table._meta))  # nothing runs


def test_the_model_of_a_dask_frame_does_not_depend_on_its_partitions(dask):
    one, other = (sampled(SparseAUCClassifier(), *frames(n)) for n in (2, 9))
    assert_array_equal(one.predict_risk(NEW), other.predict_risk(NEW))
    assert one.pos_label_ == "fraud"
    assert one.score(NEW, NEW_Y) > SparseAUCClassifier().fit(X, Y).score(NEW, NEW_Y) - 0.004
    linear = sampled(SparseAUCClassifier(kernel="linear"), frames(3)[0], Y)
    expected = SparseAUCClassifier(kernel="linear").fit(X, Y).selected_weights_
    assert_allclose(linear.selected_weights_, expected, rtol=1e-3)
    apart = sampled(SparseAUCClassifier(), frames(3)[0], frames(4)[1])
    assert_array_equal(apart.predict_risk(NEW), one.predict_risk(NEW))


@pytest.mark.whole_run
def test_a_cluster_gives_the_same_model_and_scores_though_a_worker_dies(dask, folders, tmp_path):
    from distributed import Client, LocalCluster

    expected = sampled(SparseAUCClassifier(), *frames(6)).predict_risk(NEW)
    local = fit(folders / "parquet", tmp_path / "local", "-q").predict_risk(NEW)
    mark, home = tmp_path / "killed", os.getpid()

    def fatal(part):
        """The last pass over one partition kills its worker, once."""
        if part.index[0] == 8000 and os.getpid() != home:
            with open(mark, "a") as passes:
                passes.write("x")
            if Path(mark).read_text() == "xxx":
                os.kill(os.getpid(), signal.SIGKILL)
        return part

    def scores(name, options):
        main(
            [
                "predict",
                str(tmp_path / "local"),
                str(folders / "csv"),
                "-o",
                str(tmp_path / name),
                *options.split(),
            ]
        )
        return (tmp_path / name).read_text()

    with LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
    ) as cluster:
        with Client(cluster):
            table, y = frames(6)
            model = sampled(SparseAUCClassifier(), table.map_partitions(fatal, meta=table._meta), y)
        assert mark.read_text() == "xxxx"
        assert_array_equal(model.predict_risk(NEW), expected)
        there = f"--scheduler {cluster.scheduler_address}"
        assert_array_equal(
            fit(folders / "parquet", tmp_path / "far", there).predict_risk(NEW), local
        )
        for options in ("--reasons 1", "--top 1% --keep city"):
            assert scores("a.csv", f"{options} {there}") == scores("b.csv", options)
