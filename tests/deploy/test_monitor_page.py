"""The monitoring page in a real browser."""

import pytest
from monitored import draw

from sparseauc import SparseAUCClassifier
from sparseauc.cli import main

pytestmark = pytest.mark.browser

NAMES = {
    "age": "age_of_the_principal_account_holder_at_the_time_of_the_application_in_whole_years",
    "income": "申込者の直近十二か月における税引前の平均月収および賞与の合計額",
    "plan": "خطة الاشتراك <b>",
}
LEVEL = "<script>alert(1)</script>" + "x" * 80


@pytest.mark.parametrize("is_faulty", [False, True])
def test_the_page_is_whole_on_a_phone_and_on_paper(browser, tmp_path, monkeypatch, is_faulty):
    monkeypatch.chdir(tmp_path)
    training, (rows, y, *_) = draw(4000, 0), draw(3000, 1)
    SparseAUCClassifier().fit(training.X.rename(columns=NAMES), training.y).save("model")
    options = []
    if is_faulty:
        broken = {"age": rows.age.mask(rows.index < 900), "income": rows.income * 100}
        rows = rows.assign(plan=rows.plan.mask(rows.index < 200, LEVEL), late=y, **broken)
        options = ["--against", "visits"]
    rows.rename(columns=NAMES).to_csv("rows.csv", index=False)
    main(["monitor", "model", "rows.csv", "-q", "-o", "page.html", *options])
    assert browser.clipped("page.html") == []
    page = browser.open("page.html", "phone")
    found, text = page.inner_text(".findings"), page.inner_text("body")
    assert page.locator("script").count() == 0 and all(name in text for name in NAMES.values())
    if is_faulty:
        assert f"{NAMES['age']} is missing in 30% of rows" in found and LEVEL[:40] in found
        assert "Against visits" in text and page.locator("img").count() >= 4
    else:
        assert "Nothing was found" in found and "the rows have no column 'late'" in text
