"""What was written against a release's docs, or stored with it, keeps working."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from cases import CASES, predictions
from numpy.testing import assert_allclose
from sklearn.base import clone

from sparseauc import load

HERE = Path(__file__).parent
STORED = [
    pytest.param(path.parent / name, expected, id=f"{path.parent.name}-{name}")
    for path in sorted(HERE.glob("*/predictions.json"))
    for name, expected in json.loads(path.read_text()).items()
]


def assert_predicts(model, rows, expected):
    for kind, values in predictions(model, rows).items():
        assert_allclose(values, expected[kind], atol=1e-5, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
@pytest.mark.parametrize("form", [".parquet", ".pickle"])
@pytest.mark.parametrize(("stem", "expected"), STORED)
def test_stored_estimators_score_save_and_go_on(stem, expected, form, tmp_path):
    path, (fresh, rows, method) = stem.with_suffix(form), CASES[stem.name]
    model = load(path) if form == ".parquet" else pickle.loads(path.read_bytes())
    assert_predicts(model, rows, expected)
    assert clone(model).get_params() == fresh.get_params()
    model.save(tmp_path / "again.parquet")
    assert_predicts(load(tmp_path / "again.parquet"), rows, expected)
    assert_predicts(pickle.loads(pickle.dumps(model)), rows, expected)
    if method == "partial_fit":
        X, y = rows()
        assert_predicts(model.partial_fit(X[160:], y[160:]), rows, expected["continued"])


def test_a_new_process_opens_every_pickle():
    program = "import pickle, sys\nfor p in sys.argv[1:]: pickle.load(open(p, 'rb')).classes_"
    subprocess.run([sys.executable, "-c", program, *HERE.glob("*/*.pickle")], check=True)


@pytest.mark.whole_run
@pytest.mark.parametrize(
    "page", sorted(HERE.glob("*/examples/*.txt")), ids=lambda p: f"{p.parts[-3]}-{p.stem}"
)
def test_a_releases_examples_run(page, tmp_path):
    if "torch" in page.read_text():
        pytest.importorskip("torch")
    subprocess.run([sys.executable, page], cwd=tmp_path, check=True)
