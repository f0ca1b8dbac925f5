"""The pages in a real browser."""

import base64

import numpy as np
import pandas as pd
import pytest

from sparseauc import Scorecard, SparseAUCClassifier

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("pages")]


@pytest.mark.parametrize("overflow", ["auto", "hidden", "visible"])
def test_the_check_sees_a_clipped_column(browser, tmp_path, overflow):
    (page := tmp_path / "page.html").write_text(
        f'<!doctype html><div style="overflow-x: {overflow}"><table><tr>'
        '<td style="min-width: 300px">first<td style="min-width: 300px">second'
        '<td style="min-width: 300px">third</table></div>'
    )
    assert browser.clipped(page) == ["phone: <td> second", "phone: <td> third", "A4: <td> third"]


def test_the_check_sees_text_that_is_cut_off_or_overlaps(browser, tmp_path):
    (picture := tmp_path / "picture.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="90"><text x="-9" y="20">cut'
        '</text><text x="9" y="60">one</text><text x="20" y="60">two</text></svg>'
    )
    assert browser.illegible(picture) == ["cut is cut off", "one overlaps two"]


STEM = "number_of_transactions_in_the_last_twelve_months_"
NAMES = [
    f"{STEM}by_card",
    f"{STEM}by_cheque",
    "直近十二か月間における延滞回数の合計（本人と家族）",
    "المنطقة",
]
LEVELS = [
    "Self-employed_" * 6 + "person_",
    "東京都千代田区霞が関一丁目二番三号中央合同庁舎",
    "Zürich",
]


@pytest.fixture(scope="module")
def awkward():
    """Rows with long names that begin alike, long levels, and scripts other than Latin."""
    rng = np.random.default_rng(0)
    columns = rng.normal(5e6, 1e6, 3000), rng.lognormal(-9, 1, 3000), rng.integers(9, size=3000)
    X = pd.DataFrame(dict(zip(NAMES, [*columns, rng.choice(LEVELS, 3000)], strict=True)))
    odds = sum(column / column.std() for column in columns) + (X[NAMES[3]] == LEVELS[0])
    odds += 2 * (X[NAMES[3]] == LEVELS[1]) * (columns[2] > 4)
    X[NAMES[0]] = X[NAMES[0]].mask(rng.random(3000) < 0.1)
    return X, pd.Series(odds + rng.logistic(size=3000) > 9.5, name=f"{STEM}was_disputed")


@pytest.mark.parametrize(
    "model",
    [SparseAUCClassifier(kernel="additive"), Scorecard(8), Scorecard(8, pdo=20)],
    ids=["additive", "card", "credit card"],
)
def test_nothing_in_a_report_is_clipped(browser, awkward, tmp_path, model):
    X, y = awkward
    model.fit(X, y).report(
        X,
        y,
        page := tmp_path / "report.html",
        sample_weight=np.full(3000, 1000),
        by=NAMES[1:],
        value=X[NAMES[0]],
        protected={STEM: X[NAMES[3]]},
        against=NAMES[1],
    )
    assert browser.clipped(page) == []
    tab = browser.open(page)
    assert all(name in tab.inner_text("body") for name in NAMES + LEVELS)
    pictures = {i.get_attribute("alt"): i.get_attribute("src") for i in tab.locator("img").all()}
    for title, source in pictures.items():
        svg = base64.b64decode(source.partition(",")[2])
        (tmp_path / "picture.svg").write_bytes(svg)
        assert browser.illegible(tmp_path / "picture.svg") == [], title
    assert len(pictures) >= 12
