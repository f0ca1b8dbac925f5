from dataclasses import fields, replace

import numpy as np
import pytest
from scipy import sparse

from sparseauc.families.tables.features import Tables
from sparseauc.model.tables import Axis, Lookup

RNG = np.random.default_rng(0)
AGE = Axis(0, False, np.linspace(-2, 2, 9))
FINE = Axis(3, False, np.linspace(-2, 2, 101))
JOB = Axis(2, True, np.array([0.0, 2.0, 5.0]))
TOWN = Axis(4, True, np.arange(0.0, 200.0, 2.0))
AGE = AGE._replace(specials=np.array([-1.5, 0.0]))
KEYS = np.sort(RNG.choice(TOWN.size * JOB.size, 200, replace=False))
LOOKUPS = [
    *(Lookup((axis,), RNG.normal(size=axis.size)) for axis in (AGE, FINE, JOB, TOWN)),
    Lookup((JOB, AGE), RNG.normal(size=JOB.size * AGE.size)),
    Lookup((TOWN, JOB), RNG.normal(size=201), KEYS),
    Lookup((Axis(0, False, np.zeros(0)),), np.array([0.0, 1.0])),
]
TABLES = Tables.of(LOOKUPS)
X = np.round(RNG.normal(size=(700, 5)) * 2) / 2  # many values lie on an edge
X[:, 2], X[:, 4] = RNG.integers(-1, 7, 700), RNG.integers(-1, 210, 700)
X[RNG.random(X.shape) < 0.1] = np.nan


def plain_value(lookup, row):
    cell = 0
    for column, is_category, cuts, specials in lookup.axes:
        x, cuts = row[column], cuts.tolist()
        if np.isnan(x):
            at = len(cuts) + len(specials) + 1
        elif x in specials:
            at = len(cuts) + 1 + specials.tolist().index(x)
        elif is_category:
            at = cuts.index(x) if x in cuts else len(cuts)
        else:
            at = sum(cut < x for cut in cuts)
        cell = cell * (len(cuts) + len(specials) + 2) + at
    if keys := lookup.keys.tolist():
        cell = keys.index(cell) if cell in keys else len(keys)
    return np.float32(lookup.values[cell])


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("compiled", [True, False])
def test_lookups_follow_the_stated_rules(form, compiled, monkeypatch):
    for module in ("model.tables", "families.tables.features"):
        monkeypatch.setattr(f"sparseauc.{module}.worth_compiling", lambda _: compiled)
    expected = np.array([[plain_value(lookup, row) for lookup in LOOKUPS] for row in X])
    weights = np.linspace(-1, 2, TABLES.size)
    np.testing.assert_array_equal(TABLES.transform(form(X)), expected)
    np.testing.assert_allclose(TABLES.scores(form(X), weights), expected @ weights, atol=1e-12)


def test_taking_and_rebasing_keep_the_values():
    taken = TABLES.take(np.array([4, 0]))
    assert taken.names(list("abcde")) == ["c × a", "a"]
    assert taken.columns().tolist() == [0, 2] and taken.source.size == 2
    moved = taken.rebased(np.array([1, -1, 0, -1, -1]))
    np.testing.assert_array_equal(moved.transform(X[:, [2, 0]]), TABLES.transform(X)[:, [4, 0]])


def test_no_tables_score_zero():
    np.testing.assert_array_equal(Tables.of([]).scores(X, np.zeros(0)), np.zeros(len(X)))


@pytest.mark.parametrize("name", [spec.name for spec in fields(Tables)][:-1])
def test_an_edited_array_is_refused(name):
    array = getattr(TABLES, name)
    edits = [array[:-1], array[None], array.astype(np.int8)]
    if name != "is_category":
        edits.append(array.copy())
        edits[-1].flat[1] = np.nan if array.dtype.kind == "f" else -5
    for edit in edits:
        with pytest.raises(ValueError, match="table"):
            replace(TABLES, **{name: edit})


def test_a_column_beyond_the_input_is_refused():
    with pytest.raises(ValueError, match="reads column 4"):
        TABLES.transform(X[:, :4])
