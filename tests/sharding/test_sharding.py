"""A model gathered from shards is the model of all the rows."""

import numpy as np
import pandas as pd
import pytest

from sparseauc import InputError, SparseAUCClassifier, read_dataset
from sparseauc.sharding import survey as surveys
from sparseauc.sharding.generate import write_shards
from sparseauc.sharding.plan import Plan, adaptive_features, gathered_model
from sparseauc.sharding.survey import Survey, shared_layout, survey_shard


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    n = 3000
    x, drift = rng.normal(size=n), 1e6 + np.linspace(0, 5, n) + rng.normal(size=n)
    city = np.where(np.arange(n) > 2500, "late", rng.choice(["a", "b", None], n))
    odds = x**2 + x + (city == "a") + (drift - 1e6) / 2 - 5
    label = np.where(rng.random(n) < 1 / (1 + np.exp(-odds)), "fraud", "ok")
    label[:400] = "ok"
    holes = np.where((np.arange(n) > 1000) & (rng.random(n) < 0.2), np.nan, rng.normal(size=n))
    return pd.DataFrame(dict(x=x, city=city, drift=drift, holes=holes, outcome=label))


@pytest.fixture
def shards(frame, tmp_path, monkeypatch):
    """Unlike in size, classes, categories and column order; one is empty. Each takes chunks."""
    monkeypatch.setattr(surveys, "_CHUNK_CELLS", 1)
    parts = [frame[:400], frame[400:2100].iloc[:, ::-1], frame[:0], frame[2100:]]
    paths = [tmp_path / f"{index}.parquet" for index in range(len(parts))]
    for part, path in zip(parts, paths, strict=True):
        part.to_parquet(path)
    return paths


def make_plan(paths):
    layout = shared_layout(paths[0], "outcome")
    survey = Survey.empty(layout)
    for path in paths:
        survey = survey.merged(survey_shard(path, layout), path)
    plan = Plan.of(survey, layout, None, "shards")
    return plan, survey.stats(layout, plan.encoding)


def gather(model, plan, features, paths):
    return gathered_model(model, plan, features, (plan.moments(path, features) for path in paths))


@pytest.mark.parametrize(("kernel", "k"), [("linear", 5), ("rbf", 20)])
def test_gathered_model_equals_the_fit_in_memory(frame, shards, kernel, k):
    options = dict(k=k, kernel=kernel, n_components=300, random_state=3)
    X, y = frame.drop(columns="outcome"), (frame["outcome"] == "fraud").astype(int)
    whole = SparseAUCClassifier(**options).fit(X, y)
    plan, stats = make_plan(shards)
    model = SparseAUCClassifier(**options)
    model = gather(model, plan, model.feature_map(stats), shards)
    assert list(model.selected_features_) == list(whole.selected_features_)
    np.testing.assert_allclose(model.selected_weights_, whole.selected_weights_, rtol=1e-3)
    assert np.ptp(model.decision_function(X) - whole.decision_function(X)) < 1e-4


def test_adaptive_features_come_from_a_sample_and_weights_from_all_rows(frame, shards):
    plan, _ = make_plan(shards)
    samples = [plan.sample(path, 600, [0, index]) for index, path in enumerate(shards)]
    X, y = (np.concatenate(parts) for parts in zip(*samples, strict=True))
    assert np.bincount(y) == pytest.approx([300, 300], abs=50)
    model = SparseAUCClassifier(8, kernel="adaptive", random_state=0)
    model = gather(model, plan, adaptive_features(model, X, y), shards)
    positive = (frame["outcome"] == "fraud").astype(int)
    linear = SparseAUCClassifier(kernel="linear").fit(frame.drop(columns="outcome"), positive)
    assert model.score(frame, positive) > linear.score(frame, positive) + 0.01
    assert model.predict_proba(frame)[:, 1].mean() == pytest.approx(positive.mean(), abs=0.04)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns="x"), ": unknown feature column 'x'"),
        (lambda f: f.assign(x="high"), ", row 1, column 'x': 'high' is not a number"),
        (lambda f: f.assign(x=np.where(f.index == 700, np.inf, 0)), ", row 701, .* infinite"),
        (lambda f: f.assign(outcome=f.outcome.mask(f.index == 300)), ", row 301, .* not a label"),
        (lambda f: f.assign(city=f.index.astype(str)), ": column 'city' has over 1,000 categ"),
    ],
)
def test_a_faulty_shard_is_named(frame, shards, change, message):
    change(frame).to_parquet(shards[1])
    with pytest.raises(InputError, match="1.parquet" + message):
        make_plan(shards)


def test_truncated_shard_and_single_class(shards):
    with pytest.raises(InputError, match="one class"):
        make_plan(shards[:1])
    shards[1].write_bytes(shards[1].read_bytes()[:-50])
    with pytest.raises(InputError, match="1.parquet: truncated"):
        make_plan(shards)


def test_generator_writes_the_rows_asked_for(tmp_path):
    parts = [read_dataset(path) for path in write_shards(tmp_path, 3001, 3)]
    assert [part.X.shape for part in parts] == [(1000, 20), (1000, 20), (1001, 20)]
    assert not parts[0].X.equals(parts[1].X)
    assert all(0.03 < part.y.mean() < 0.12 for part in parts)
