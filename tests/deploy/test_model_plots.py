"""The plots draw the model's own numbers, and the report keeps users' text as text."""

import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from sparseauc import InputError, SparseAUCClassifier, SparseAUCClassifierCV

NAME, LEVEL = "<script>$x^$", '"><img src=x>\x01東京'


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    x, days = rng.normal(size=800), rng.integers(700, size=800)
    X = pd.DataFrame({NAME: x, "town": rng.choice(["Oslo", LEVEL], 800), "idle": rng.random(800)})
    X["day"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D")
    y = x * np.where(X["town"] == "Oslo", 3, -1) + days / 200 + rng.logistic(size=800) > 3
    return X.assign(**{NAME: np.where(rng.random(800) < 0.1, np.nan, x)}), y


@pytest.fixture(scope="module")
def model(rows):
    return SparseAUCClassifierCV(kernel="additive", max_inputs=3, cv=2, random_state=0).fit(*rows)


def axes():
    return Figure().add_subplot()


def widths(ax):
    return [bar.get_width() for bar in ax.patches]


def test_bars_are_the_importances_and_a_rows_shares(model, rows):
    ax = axes()
    assert model.plot_importance(2, ax=ax) is ax
    assert_allclose(widths(ax), np.sort(model.feature_importances_)[:-3:-1])
    shares = model.explain(rows[0]).iloc[7, :-1]
    ax = model.plot_reasons(rows[0], 7, top=2, ax=axes())
    assert sorted(widths(ax)) == pytest.approx(sorted(shares))
    assert f"{model.predict_proba(rows[0])[7, 1]:.1%}" in ax.get_title()


def test_a_linear_shape_is_its_line_in_the_users_units(rows):
    X, y = rows[0][["idle"]] * 1000, rows[1]
    model = SparseAUCClassifier(kernel="linear").fit(X, y)
    x, height = model.plot_shape(X, "idle", ax=axes()).lines[0].get_data()
    assert x.max() > 950
    assert_allclose(height, model.explain(pd.DataFrame({"idle": x}))["idle"])


def test_a_pair_shows_the_interaction(model, rows):
    ax = model.plot_pair(rows[0], NAME, "town", ax=axes())
    oslo = [label.get_text() for label in ax.get_yticklabels()].index("Oslo")
    cells = ax.collections[0].get_array()
    rises = cells[:, -2] - cells[:, 0]  # the last column holds the gaps
    assert rises[oslo] > 1 and rises[1 - oslo] < -1


def test_cosines_are_drawn_too_and_unknown_inputs_refused(rows):
    X, y = rows
    model = SparseAUCClassifier(8, kernel="adaptive", random_state=0).fit(X, y)
    dots = model.plot_shape(X, NAME, ax=axes()).lines[0].get_ydata()
    assert np.isin(dots, model.explain(X)[NAME]).all()
    assert model.plot_pair(X, "town", NAME, ax=axes()).collections[0].get_array().shape == (9, 2)
    with pytest.raises(InputError, match="unknown input 'Town'. Did you mean 'town'"):
        model.plot_shape(X, "Town")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.pictures = set(), "", {}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            attributes = dict(attributes)
            svg = base64.b64decode(attributes["src"].removeprefix("data:image/svg+xml;base64,"))
            self.pictures[attributes["alt"]] = "".join(ElementTree.fromstring(svg).itertext())

    def handle_data(self, data):
        self.text += data


@pytest.mark.filterwarnings("error")
def test_the_report_is_one_inert_page(model, rows, tmp_path):
    model.report(*rows, tmp_path / "model.html", notes=["<b>Draft"])
    page = Page(tmp_path / "model.html")
    assert not page.tags & {"script", "link", "a", "b"}
    assert NAME in page.text and "<b>Draft" in page.text
    assert re.search(rf"AUC{model.score(*rows):.3f} \(95% interval", page.text)
    curves = {"ROC curve", "Precision against recall", "Lift", "Calibration"}
    assert curves | {"AUC against the number of inputs", "Shape of day"} <= page.pictures.keys()
    assert NAME in page.pictures[f"Shape of {NAME}"] and "東京" in page.pictures["Shape of town"]


def test_a_report_needs_both_classes_or_no_labels(rows, tmp_path):
    X, y = rows[0][["idle"]], rows[1]
    model, path = SparseAUCClassifier(kernel="linear").fit(X, y), tmp_path / "model.html"
    with pytest.raises(InputError, match="pass y=None"):
        model.report(X[y], y[y], path)
    assert not path.exists()
    model.report(X[:1], None, path)
    assert "Shape of idle" in Page(path).pictures and "Lift" not in Page(path).pictures


def test_a_pair_of_whole_numbers_is_labelled_with_whole_numbers():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(4, size=(2000, 2)), columns=["a", "b"])
    y = 4 * ((X["a"] > 0) ^ (X["b"] > 1)) + rng.logistic(size=2000) > 4
    ax = SparseAUCClassifier().fit(X, y).plot_pair(X, "a", "b", ax=axes())
    labels = [label.get_text() for label in (*ax.get_xticklabels(), *ax.get_yticklabels())]
    assert "pair" in ax.figure.axes[1].get_ylabel()
    assert labels[0] == "≤ 0" and not any("." in label for label in labels)
