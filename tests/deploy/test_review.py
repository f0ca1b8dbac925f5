"""The queue, reasons, intervals and the report."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from sparseauc import (
    SparseAUCClassifier,
    SparseAUCClassifierCV,
    predictions,
)
from sparseauc.data import sources
from sparseauc.model.measures import Ranked

pytestmark = pytest.mark.xdist_group("review")


def loans(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "estimate": np.where(rng.random(n) < 0.05, -9, rng.normal(72, 10, n).round()),
            "fault": rng.choice(["holder", "<i>third</i>"], n, p=[0.7, 0.3]),
            "policy": rng.choice(["full", "basic"], n),
            "amount": np.where(rng.random(n) < 0.05, np.nan, rng.lognormal(5, 1, n).round(2)),
        }
    )
    odds = np.where(X.estimate < 0, 0, (72 - X.estimate) / 10) + np.log(X.amount.fillna(150)) / 3
    return X, rng.random(n) < expit(odds + 3 * (X.fault == "holder") * (X.policy == "full") - 5.5)


@pytest.fixture(scope="module")
def model():
    return SparseAUCClassifierCV(random_state=0).fit(*loans(5000, 0))


X, Y = loans(3000, 1)


@pytest.fixture
def files(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sources, "_BLOCK_BYTES", 4000)
    model.save("model")
    X.assign(label=Y, note=X.index.map("{:05d}".format)).to_csv("rows.csv", index=False)


@pytest.mark.parametrize(("top", "count"), [(40, 40), (0.01, 30), (9999, 3000)])
@pytest.mark.parametrize("value", [None, "amount"])
def test_a_queue_has_exactly_the_best_rows_in_order(model, files, top, count, value):
    queue = pa.concat_tables(predictions(model, "rows.csv", top=top, value=value, keep=["note"]))
    keys = model.predict_risk(X) * (X.amount.fillna(-np.inf).to_numpy() if value else 1)
    best = np.argsort(-keys, kind="stable")[:count]
    assert queue["row"].to_pylist() == (best + 1).tolist()
    assert queue["note"].to_pylist() == [f"{at:05d}" for at in best]


def test_reasons_name_a_pair_with_its_bins_size_and_wording(model, tmp_path):
    (path := tmp_path / "words.csv").write_text(
        "Input;Code;Text\nfault;F1;At fault\npolicy;P2;Cover\n"
    )
    found = model.reasons(X, 4, path)
    both = (X.fault == "holder") & (X.policy == "full")
    row = found[both].iloc[0]
    said = [row[f"reason_1{end}"] for end in ("", "_value", "_code", "_text")]
    assert said == ["policy × fault", "full × holder", "P2+F1", "Cover; At fault"]
    shares = model.explain(X)[both][["fault", "policy"]].iloc[0]
    assert row["reason_1_size"] == pytest.approx(shares.sum(), abs=1e-3)
    blamed = found[~both][[f"reason_{rank}" for rank in "1234"]].stack().dropna()
    assert set(blamed) == {"estimate", "amount"}
    sizes = found.filter(like="_size").fillna(0).to_numpy()
    assert (np.diff(sizes, axis=1) <= 0).all() and found["reason_4"].isna().any()


@pytest.mark.parametrize("is_weighted", [False, True])
def test_intervals_on_auc_precision_and_recall_cover(is_weighted):
    rng = np.random.default_rng(0)

    def measured(n):
        y = rng.random(n) < 0.1
        rows = Ranked.of(rng.normal(1.5 * y), y, rng.gamma(3, size=n) if is_weighted else None)
        return np.array([rows.auc(), rows.above(1.5).rate(), rows.recall(1.5)])

    truth, found = measured(400_000)[:, 0], np.array([measured(500) for _ in range(400)])
    assert_allclose(
        ((found[..., 1] <= truth) & (truth <= found[..., 2])).mean(axis=0), 0.95, atol=0.035
    )


def test_the_bands_of_the_tables_cover():
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        rows = pd.DataFrame(rng.integers(20, size=(2000, 3)), columns=list("abc"))
        shapes = {"a": np.sin(np.arange(20) / 3), "b": np.arange(20) / 10}
        y = rng.random(2000) < expit(sum(shape[rows[j]] for j, shape in shapes.items()) - 3)
        tables = SparseAUCClassifier(pairs=False).fit(rows, y).tables_
        for j, shape in shapes.items():
            truth, table = shape - shape[rows[j]].mean(), tables[j][:20]
            covered += [*((table["low"] <= truth) & (truth <= table["high"]))]
    assert 0.91 < np.mean(covered) < 0.99


def test_stability_tells_a_sure_input_from_a_lucky_one():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 12))).add_prefix("n")
    rows = pd.concat([X[:300][["estimate"]], noise], axis=1)
    y = (rows.estimate + 8 * np.sin(np.arange(300)) > 78).to_numpy()
    chosen = SparseAUCClassifier(3, kernel="linear").fit(rows, y).stability(rows, y)
    assert chosen["estimate"] == 1 and chosen.min() < 0.5 and chosen.sum() == pytest.approx(3)


def test_the_report_opens_with_what_must_not_be_missed(model, tmp_path):
    def opening(y, **options):
        model.report(X, y, tmp_path / "page.html", **options)
        page = (tmp_path / "page.html").read_text()
        return page, page.partition("</section>")[0].partition("Do not miss")[2]

    page, found = opening(Y, by=X["fault"].rename("branch"), value="amount")
    assert "None of the checks" in found and "<script" not in page and "<i>" not in page
    assert all(
        part in page for part in ("KS", "Value caught", "&lt;i&gt;third", "PSI", "Rate here")
    )
    _, found = opening(np.where(X.index % 2, Y, Y[::-1]))
    assert "well below the reference AUC" in found and "The top decile is predicted at" in found
