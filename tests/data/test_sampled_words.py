"""A word too rare for a sample to catch is still known to the model of that sample."""

import numpy as np
import pandas as pd
import pytest

from sparseauc import SparseAUCClassifier, load
from sparseauc.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::sparseauc.DataWarning")
RNG = np.random.default_rng(0)
AGE = RNG.integers(18, 90, 12_000)
ROWS = pd.DataFrame({"age": AGE.astype(str), "city": RNG.choice(["Oslo", "Rome"], AGE.size)})
ROWS["label"] = (RNG.logistic(size=AGE.size) > 8 - AGE / 14).astype(int)
ROWS.loc[[5, 11_000], ["age", "label"]] = [["unknown", 0], [">89", 0]]


def check(model):
    assert model.model_.schema.words == {"0": [">89", "unknown"]}
    assert model.score(ROWS, ROWS["label"]) > 0.78


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_sampled_file(tmp_path, form):
    getattr(ROWS, f"to_{form}")(tmp_path / "rows", index=False)
    options = ["--max-rows", "1000", "--kernel", "linear", "-q", "-o", str(tmp_path / "model")]
    main(["fit", str(tmp_path / "rows"), *options])
    check(load(tmp_path / "model"))


def test_a_sampled_dask_frame():
    dd, dask = pytest.importorskip("dask.dataframe"), pytest.importorskip("dask")
    rows = dd.from_pandas(ROWS, npartitions=4)
    with dask.config.set({"sparseauc.max-rows": 1000, "scheduler": "synchronous"}):
        model = SparseAUCClassifier(kernel="linear").fit(rows[["age", "city"]], rows["label"])
        assert model.predict_risk(rows).compute().size == len(ROWS)
    check(model)
