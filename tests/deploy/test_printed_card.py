"""The card's form in a real browser, used as the person who fills it in would use it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from sparseauc import Scorecard

pytestmark = pytest.mark.browser

LONG = "ratio_of_revolving_balance_to_total_credit_limit_over_the_last_twenty_four_months"
JAPANESE = "過去二十四か月間における三十日以上の延滞の回数"
ARABIC = "نسبة الدين إلى الدخل"
JOBS = [
    "Selbständigerwerbende" * 4,
    "会社員（正社員）",
    "<b>Sales</b>",
    *(f"J{n}" for n in range(30)),
]


def applicants(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            LONG: rng.random(n).round(2),
            JAPANESE: rng.poisson(1, n),
            ARABIC: np.where(rng.random(n) < 0.2, np.nan, rng.integers(0, 60, n)),
            "job": rng.choice(JOBS, n, p=[0.1] * 3 + [0.7 / 30] * 30),
        }
    )
    odds = 2 * X[LONG] + 0.6 * X[JAPANESE] + X[ARABIC].fillna(70) / 30 - 5
    odds += 1.5 * X["job"].isin(JOBS[:9]) - 1.5 * X["job"].isin(JOBS[-6:])
    return X, pd.Series(rng.random(n) < expit(odds), name="貸し倒れ")


@pytest.fixture(scope="module", params=[{}, {"max_points": 30}, {"pdo": 20}], ids=str)
def printed(request, tmp_path_factory):
    """A card and its page."""
    model = Scorecard(12, cv=2, **request.param).fit(*applicants(2000, 0))
    model.to_html(path := tmp_path_factory.mktemp("card") / "card.html")
    return model, path


def test_no_column_is_clipped_and_names_stay_text(browser, printed):
    assert browser.clipped(printed[1]) == []
    text = browser.open(printed[1], "A4").inner_text("body")
    for name in (LONG, JAPANESE, ARABIC, *JOBS[:3], "貸し倒れ"):
        assert name in text


def test_a_rule_on_an_arabic_name_reads_from_left_to_right(browser, tmp_path):
    rule = pd.DataFrame({"input": [ARABIC], "rule": [f"14 < {ARABIC} <= 31"], "points": [2]})
    Scorecard.from_card(rule).to_html(tmp_path / "card.html")
    cell = browser.open(tmp_path / "card.html").locator("td.text")
    lefts = cell.evaluate(
        """(cell, words) => words.map(word => {
          const range = new Range(), at = cell.textContent.indexOf(word);
          range.setStart(cell.firstChild, at);
          range.setEnd(cell.firstChild, at + word.length);
          return range.getBoundingClientRect().left;
        })""",
        ["14", ARABIC, "<=", "31"],
    )
    assert lefts == sorted(lefts)


def bounds(cell):
    """The least and the greatest number that a cell such as "9.1% to 12%" can stand for."""
    ends = []
    for word in cell.replace("%", "").split(" to "):
        number, half = float(word.lstrip("<>")), 0.5 * 10.0 ** -len(word.partition(".")[2])
        ends += {"<": [0, number], ">": [number, 100]}.get(word[0], [number - half, number + half])
    return min(ends), max(ends)


@pytest.mark.filterwarnings("ignore::sparseauc.DataWarning")
@pytest.mark.parametrize("medium", ["phone", "A4"])
def test_every_applicant_finds_the_risk_of_their_total(browser, printed, medium):
    model, path = printed
    rows = browser.open(path, medium).locator(".risks tbody tr").all_inner_texts()
    table = np.array([[bounds(cell) for cell in row.split("\t")[:2]] for row in rows])
    X, _ = applicants(20_000, 1)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    totals, risks = model.points(X), 100 * model.predict_risk(X)
    holds = (table[:, 0, 0] < totals[:, None]) & (totals[:, None] < table[:, 0, 1])
    assert (holds.sum(axis=1) == 1).all()
    low, high = table[holds.argmax(axis=1), 1].T
    assert ((low <= risks) & (risks <= high)).all()
    assert np.median(high / low) < 1.5
    possible = model.risk_table_["points"]
    assert table[0, 0, 0] < possible.min() and possible.max() < table[-1, 0, 1]
