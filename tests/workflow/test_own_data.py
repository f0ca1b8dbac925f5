"""The `compare` and `sharded` targets, run as a user would."""

import numpy as np
import pandas as pd
import pytest
from project import Project

import sparseauc
from sparseauc.cli import main
from sparseauc.core.errors import IdWarning
from sparseauc.sharding.generate import write_shards


def claims(n, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, n))
    return pd.DataFrame(
        {
            "claim": [f"{i:05d}" for i in range(n)],
            "x": x,
            "=y": np.where(rng.random(n) < 0.05, np.nan, y),
            "city": rng.choice(["Oslo", "Zürich"], n),
            "client": rng.integers(40, size=n),
            "outcome": np.where(np.hypot(x, y) < 0.8, "fraud", "ok"),
        }
    )


@pytest.mark.whole_run
def test_compare_ranks_the_methods_and_scores_new_rows(tmp_path):
    methods = ["greedy-linear", "greedy-rbf", "SPAM-L2"]
    diverging = {"SPAM-L2": {"step": 1e30, "l2": 0}}
    project = Project(tmp_path, compare={"methods": methods, "max_D": 64}, grids=diverging)
    old, new = claims(400, 0), claims(100, 1)
    old.assign(leak=old["outcome"]).to_csv(tmp_path / "csht.csv", sep=";", decimal=",", index=False)
    new.drop(columns=["outcome", "client"]).iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    keys = "data=csht.csv label=outcome drop=leak group=client predict=new.csv id=claim"
    arguments = ["compare", "--config", *keys.split()]
    assert "are positive (fraud)" in project.run(*arguments)

    assert [path.name for path in (tmp_path / "results").iterdir()] == ["csht-data"]
    out = tmp_path / "results/csht-data"
    table = pd.read_csv(out / "comparison.csv", index_col="method")
    assert list(table.index) == ["greedy-rbf", "greedy-linear", "SPAM-L2"]
    best, linear, failed = (row for _, row in table.iterrows())
    assert best["auc"] > 0.95 and best["remark"] == "best model"
    assert linear["auc_low"] < linear["auc"] < linear["auc_high"] < 0.9 and linear["gap_high"] < 0
    assert "diverged" in failed["remark"]
    features = pd.read_csv(out / "features.csv")
    assert (features["method"] == "greedy-rbf").sum() == best["k"]
    assert not features["feature"].str.startswith("=").any()
    for _, own in features.groupby("method"):
        assert own["importance"].is_monotonic_decreasing and own["rank"].is_monotonic_increasing
    page = (out / "model.html").read_text()
    assert "the best model, greedy-rbf" in page and "Shape of =y" in page
    assert all((out / name).stat().st_size > 10_000 for name in ("roc.png", "auc_vs_k.png"))

    scored = pd.read_csv(out / "predictions.csv", dtype={"claim": str})
    model = out / "model.parquet"
    model = sparseauc.load(model)
    assert list(model.feature_names_in_) == ["x", "=y", "city"]
    assert scored["claim"].tolist() == new["claim"].tolist()
    assert model.classes_.tolist() == ["fraud", "ok"]  # so the two scores run opposite ways
    np.testing.assert_allclose(scored["score"], -model.decision_function(new), atol=1e-6)
    assert sparseauc.roc_auc(new["outcome"] == "fraud", scored["probability"]) > 0.95
    assert "Nothing to be done" in project.run("-n", *arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare", "Name your file"),
        ("compare --config data=data/ring.csv label=z", "ring.csv: unknown label column 'z'"),
        ("compare --config data=data/ring.csv positive=0_1", "no row has the label '0_1'"),
        ("sharded --config shards=data", "no file matches"),
    ],
)
def test_mistakes_stop_with_their_cause(tmp_path, arguments, message):
    output = Project(tmp_path).run(*arguments.split(), succeeds=False)
    assert message in output
    assert not list(tmp_path.glob("results/**/*.parquet"))


@pytest.mark.whole_run
def test_sharded_model_equals_the_fit_in_memory(tmp_path):
    project = Project(tmp_path, sharded={"kernel": "rbf", "D": 64, "k": 10, "sample_rows": 2000})
    rows = pd.concat(map(pd.read_parquet, write_shards(tmp_path / "parts", 6000, 2)))
    arguments = ["sharded", "--config", "shards=parts/*.parquet", "label=label", "drop=x18,x19"]
    project.run(*arguments)

    X = rows.drop(columns=["label", "x18", "x19"])
    whole = sparseauc.SparseAUCClassifier(10, kernel="rbf", n_components=64, random_state=0)
    whole.fit(X, rows["label"])
    model = sparseauc.load(tmp_path / "results/parts/sharded/model.parquet")
    assert list(model.selected_features_) == list(whole.selected_features_)
    assert np.ptp(model.decision_function(X) - whole.decision_function(X)) < 1e-5
    assert "Nothing to be done" in project.run("-n", *arguments)
    write_shards(tmp_path / "parts", 6000, 2, seed=1)
    assert "Nothing to be done" not in project.run("-n", *arguments)


@pytest.mark.whole_run
@pytest.mark.filterwarnings("ignore::sparseauc.core.errors.IdWarning")
@pytest.mark.parametrize("n_clients", [700, 60], ids=["test rows", "cross-validation"])
def test_every_route_gives_the_same_figure_for_the_same_rows(tmp_path, n_clients):
    rng = np.random.default_rng(0)
    client = rng.permutation(np.arange(4 * n_clients) // 4)
    rows = pd.DataFrame({"x": rng.normal(size=client.size), "ref": [f"c{at}" for at in client]})
    rows["size"] = rng.normal(size=n_clients)[client]
    rows["label"] = rows.x + rows["size"] + 3 * rng.normal(size=n_clients)[client] > 1
    (tmp_path / "parts").mkdir()
    rows.to_parquet(tmp_path / "parts/rows.parquet", index=False)

    def stored(path):
        model = sparseauc.load(tmp_path / path).model_
        assert (model.roles.label, model.roles.group) == ("label", "ref")
        return tuple(model.held_out[key] for key in ("auc", "auc_low", "auc_high"))

    with pytest.warns(IdWarning):
        tuned = sparseauc.evaluate(
            sparseauc.SparseAUCClassifierCV(256, kernel="additive"), rows, "label"
        )
        linear = sparseauc.evaluate(sparseauc.SparseAUCClassifier(kernel="linear"), rows, "label")
    main(f"fit {tmp_path}/parts -k 256 --kernel additive -q -o {tmp_path}/model".split())
    project = Project(tmp_path, compare={"methods": ["additive"]})
    project.run("compare", "sharded", "--config", "data=parts/rows.parquet", "shards=parts")
    assert stored("model") == stored("results/rows/model.parquet") == tuned.auc
    assert stored("results/parts/sharded/model.parquet") == linear.auc
    table = pd.read_csv(tmp_path / "results/rows/comparison.csv")
    assert table.loc[0, ["auc", "auc_low", "auc_high"]].tolist() == pytest.approx(
        tuned.auc, abs=1e-4
    )
