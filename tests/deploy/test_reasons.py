"""A reason's wording follows the row's value, and its value is the row's own, by every route."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sparseauc import InputError, Scorecard, predictions

pytestmark = [
    pytest.mark.xdist_group("reasons"),
    pytest.mark.filterwarnings("ignore::sparseauc.core.errors.ColumnWarning"),
]

WORDING = """input,bin,code,text
income,,R1,Income insufficient
income,missing,R2,Income not stated
income,"> 10, <= 20",,Income low
income,0,R3,No income
job,,J1,Occupation
job,cook,J2,Seasonal work
"""
ROWS = pd.DataFrame(
    {"income": [np.nan, 0, 10, 20, 20.5, 90, 90, 90], "job": ["clerk"] * 5 + ["cook", "pilot", "x"]}
)
EXPECTED = {
    "reason_1": ["income"] * 5 + ["job"] * 3,
    "reason_1_code": ["R2", "R3", "R1", "R1", "R1", "J2", "J1", "J1"],
    "reason_1_text": [
        *("Income not stated", "No income", "Income insufficient", "Income low"),
        *("Income insufficient", "Seasonal work", "Occupation", "Occupation"),
    ],
}


@pytest.fixture(scope="module")
def card():
    """Of the jobs only clerks have a bin. Training never saw the job "x"."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"income": rng.integers(100, size=600).astype(float)})
    rows["job"] = rng.choice(["clerk", "cook", "pilot"], 600)
    rows["income"] = rows["income"].mask(rows.index < 60)
    y = rng.random(600) < 0.05 + 0.3 * ~(rows["income"] > 30) + 0.1 * (rows["job"] != "clerk")
    rules = ["income <= 30", "income is missing", "job in {clerk}"]
    lines = pd.DataFrame(
        {"input": ["income", "income", "job"], "rule": rules, "points": [3, 3, -1]}
    )
    return Scorecard.from_card(lines).calibrate(rows, y)


@pytest.fixture
def wording(tmp_path):
    (path := tmp_path / "wording.csv").write_text(WORDING)
    return path


def check(found):
    assert found[list(EXPECTED)].to_dict("list") == EXPECTED
    assert found["reason_1_value"].tolist()[5:] == ["cook", "pilot", "x"]


def test_in_python_and_from_a_file(card, wording, tmp_path):
    check(card.reasons(ROWS, 1, wording))
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    check(
        pa.concat_tables(
            predictions(card, tmp_path / "rows.csv", None, 1, wording=wording)
        ).to_pandas()
    )


def test_in_sql(card, wording, db):
    db.store(ROWS)
    check(db.query(card.to_sql("t", db.dialect, reasons=1, wording=wording)))


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        (("income", "low"), "'income' has no bin 'low'"),
        (("income", "> 5, < 2"), "'income' has no bin"),
        (("job", "baker"), "'job' has no bin 'baker'"),
        (("income × job", "missing"), "takes no bin"),
    ],
)
def test_a_bin_that_cannot_be_read_is_refused(card, key, cause):
    with pytest.raises(InputError, match=cause):
        card.reasons(ROWS, 1, {key: "Some words"})
