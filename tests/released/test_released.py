"""What was written against a release's docs, or stored with it, keeps working."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from cases import CASES, loans, predictions
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from sparseauc import Scorecard, load

HERE = Path(__file__).parent


def listed(pattern):
    return [
        pytest.param(path.parent / name, expected, id=f"{path.relative_to(HERE).parts[0]}-{name}")
        for path in sorted(HERE.glob(pattern))
        for name, expected in json.loads(path.read_text()).items()
    ]


STORED, CARDS = listed("*/predictions.json"), listed("*/cards/totals.json")


def parameters(model):
    """A model file holds a tuple as a list."""
    found = model.get_params().items()
    return {name: list(value) if isinstance(value, tuple) else value for name, value in found}


def assert_predicts(model, rows, expected):
    for kind, values in predictions(model, rows).items():
        assert_allclose(values, expected[kind], atol=1e-5, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
@pytest.mark.parametrize("form", [".parquet", ".pickle"])
@pytest.mark.parametrize(("stem", "expected"), STORED)
def test_stored_estimators_score_save_and_go_on(stem, expected, form, tmp_path):
    path = stem.with_suffix(form)
    fresh, rows, method = CASES.get(stem.name, (None, loans, None))
    model = load(path) if form == ".parquet" else pickle.loads(path.read_bytes())
    assert_predicts(model, rows, expected)
    if fresh is not None:
        assert parameters(clone(model)) == parameters(fresh)
    model.save(tmp_path / "again.parquet")
    assert_predicts(load(tmp_path / "again.parquet"), rows, expected)
    assert_predicts(pickle.loads(pickle.dumps(model)), rows, expected)
    if method == "partial_fit":
        X, y = rows()
        assert_predicts(model.partial_fit(X[160:], y[160:]), rows, expected["continued"])


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
@pytest.mark.parametrize("form", [".csv", ".pickle"])
@pytest.mark.parametrize(("stem", "expected"), CARDS)
def test_stored_cards_give_their_totals_and_risks_in_their_direction(stem, expected, form):
    """The pickles are of cards that were read from these files, and have met no rows."""
    path, (X, y) = stem.with_suffix(form), loans()
    card = Scorecard.from_card(path) if form == ".csv" else pickle.loads(path.read_bytes())
    assert card.points(X[:42]).tolist() == expected["points"]
    assert card.score(X, y) == pytest.approx(expected["auc"])
    card.calibrate(X, y)
    assert card.points(X[:42]).tolist() == expected["points"]
    assert roc_auc_score(y == "bad", card.predict_risk(X)) == pytest.approx(expected["auc"])


def test_a_new_process_opens_every_pickle():
    program = "import pickle, sys\nfor p in sys.argv[1:]: pickle.load(open(p, 'rb')).classes_"
    subprocess.run([sys.executable, "-c", program, *HERE.glob("**/*.pickle")], check=True)


@pytest.mark.whole_run
@pytest.mark.parametrize(
    "page", sorted(HERE.glob("*/examples/*.txt")), ids=lambda p: f"{p.parts[-3]}-{p.stem}"
)
def test_a_releases_examples_run(page, tmp_path):
    if "torch" in page.read_text():
        pytest.importorskip("torch")
    subprocess.run([sys.executable, page], cwd=tmp_path, check=True)
