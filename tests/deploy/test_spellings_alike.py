"""In an export, a level's spellings and the words among numbers have Python's score or none."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sparseauc import SparseAUCClassifier

pytestmark = [
    pytest.mark.xdist_group("export"),
    pytest.mark.filterwarnings("ignore::sparseauc.DataWarning"),
]
LEVELS = [
    "Sales",
    "R&D [lab]*",
    "Zürich",
    "Straße",
    "Οδός",
    "etc..",
    "m²",
    "（株）",
    "NA",
    "ab",
    "AB",
]
LEVELS += ["0", "7", "-2.5", "0.5", "2024-01-31", "123456789012345678"]
OTHERS = ["new", "Gießen", "Омск", "", " ", ".", "n/a", "NA.", "#DIV/0!", "\\N", "Ab", "STRASSE"]
OTHERS += ["007", "+7", "7,00", "70", "-7", "-02.50", ".5", "-0", "00", "123456789012345679"]
OTHERS += ["2024-01-31 00:00:00", "R&D \t [LAB]*", "R&D lab", "（株）", None]
UNNORMALISED = ["Zu\u0308rich", "Ｓａｌｅｓ", "Sales\u3000", "（株） "]


def of_levels(levels):
    """A model that gives each level a risk of its own."""
    frame = pd.DataFrame({"x": pd.Categorical(np.repeat([*levels, None], 200))})
    rates = np.repeat(np.linspace(0.05, 0.95, len(levels) + 1), 200)
    y = np.resize(np.arange(200), rates.size) < 200 * rates
    return SparseAUCClassifier(len(levels), kernel="linear").fit(frame, y)


def check_spellings(engine):
    forms = ["{}", "{}.", "{}..", "  {} ", "\t{}\xa0\r\n"]
    cased = [case(x) for x in LEVELS if x != "（株）" for case in (str, str.upper, str.swapcase)]
    values = [*(form.format(x) for x in cased for form in forms), *OTHERS]
    values = [x for x in values if x not in ("0..", "7..", "123456789012345678..")]
    model, frame = of_levels(LEVELS), pd.DataFrame({"x": [*values, *UNNORMALISED]})
    expected = model.predict_risk(frame)
    assert np.unique(expected.round(6)).size > 15
    expected[len(values) :] = np.nan
    found = engine(model, frame).ravel()
    assert frame["x"][~np.isclose(found, expected, atol=1e-6, equal_nan=True)].tolist() == []


def check_words(db):
    rng = np.random.default_rng(0)
    dose = rng.random(600).round(3)
    frame = pd.DataFrame({"x": np.where(dose < 0.1, "<0.1", dose.astype(str))})
    frame.loc[0, "x"] = "Don't know"
    words = ["NÉANT", "Отказ", "Not  done", "n.d.", "ΑΓΝΩΣΤΟΣ", "İPTAL", "＜0.1", "<1 µg", "[?]"]
    frame.loc[10 : 9 + len(words), "x"] = words
    model = SparseAUCClassifier().fit(frame, rng.random(600) < dose)
    frame.loc[1:6, "x"] = [" don't KNOW ", "NA", None, "néant\xa0", "ОТКАЗ", "not done"]
    assert_allclose(db(model, frame).ravel(), model.predict_risk(frame), atol=1e-6)
    return model


def test_every_spelling_of_a_level(engine):
    check_spellings(engine)


def test_synonyms_of_yes_and_no(engine):
    model = of_levels(["yes", "no"])
    frame = pd.DataFrame({"x": ["Y.", " TRUE", "1.0", "0", "f", "maybe", "2"]})
    assert_allclose(engine(model, frame).ravel(), model.predict_risk(frame), atol=1e-6)


def test_trainings_words_are_missing_and_another_has_no_score(db):
    model, new = check_words(db), pd.DataFrame({"x": ["0.5", "lost"]})
    if db.dialect == "sqlite":
        assert np.isnan(db(model, new)).ravel().tolist() == [False, True]
    else:
        with pytest.raises(Exception, match="lost"):  # each driver has a class of its own
            db(model, new)


def test_a_code_that_counts_as_missing(engine):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": np.r_[np.full(10, 99_999_999), rng.random(400)]})
    model = SparseAUCClassifier(kernel="linear").fit(frame, rng.random(410) < frame["x"] % 1)
    expected = model.predict_risk(frame.mask(frame > 1))
    assert np.ptp(expected) > 0.5
    assert_allclose(engine(model, frame).ravel(), expected, atol=1e-6)
