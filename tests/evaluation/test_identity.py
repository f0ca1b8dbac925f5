"""Ids and copies are found by what they do, and measurements are left alone."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

from sparseauc.data.columns import DATE, Column, attach_notes
from sparseauc.data.dates import typed_days
from sparseauc.data.identity import identify


def visits(seed, people=300, scatter=None, traits=True):
    """Shuffled visits: with one label a person, or with a risk that people differ in."""
    rng = np.random.default_rng(seed)
    person = rng.permutation(np.repeat(np.arange(people), 1 + rng.poisson(7, people)))
    X = pd.DataFrame({"pulse": rng.normal(size=person.size).round(3)})
    if traits:
        X["height"] = rng.normal(170, 9, people).round(2)[person]
    if scatter is None:
        return X, (rng.random(people) < 0.25)[person], person
    odds = X.pulse.to_numpy() - 2 + rng.normal(0, scatter, people)[person]
    return X, rng.random(person.size) < expit(odds), person


def same_partition(first, second):
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def left_out(identity):
    return [found.name for found in identity.left_out.values()]


@pytest.mark.parametrize("scatter", [None, 2])
@pytest.mark.parametrize("form", [int, float, "D{}".format])
def test_a_repeated_id_is_found_whatever_its_name_or_type(form, scatter):
    X, positive, person = visits(0, scatter=scatter)
    numbers = np.random.default_rng(1).choice(10**7, 300, replace=False)
    found = identify(X.assign(q=[form(number) for number in numbers[person]]), positive)
    assert left_out(found) == found.keys == ["q"] and same_partition(found.groups, person)


def test_people_are_told_apart_by_their_traits_when_no_id_is_left():
    X, positive, person = visits(0, people=100)
    found = identify(X.assign(height=X.height + person / 1e5), positive)
    assert left_out(found) == [] and same_partition(found.groups, person)


def test_another_name_for_the_given_groups_is_no_input_but_their_traits_are():
    X, positive, person = visits(0)
    rng = np.random.default_rng(1)
    income = (rng.normal(size=300)[person] + 2 * positive) * 1e4 // 1
    X = X.assign(mrn=7 * person, income=income, town=rng.integers(60, size=300).astype(str)[person])
    found = identify(X, positive, person)
    assert left_out(found) == ["mrn"] and same_partition(found.groups, person)


def test_a_kept_column_is_no_id():
    X, positive, person = visits(0, traits=False)
    found = identify(X.assign(shop=person.astype(str)), positive, kept={1})
    assert not found.left_out and found.groups is None


def test_a_category_whose_levels_return_stays_and_is_noted():
    rng = np.random.default_rng(0)
    shop = (600 * rng.random(6000) ** 2).astype(int)
    positive = rng.random(6000) < expit(rng.normal(-2, 1.3, 600)[shop])
    found = identify(pd.DataFrame({"a": rng.normal(size=6000), "shop": shop.astype(str)}), positive)
    assert not found.left_out and found.groups is None and found.returning == ["shop"]


@pytest.mark.parametrize("seed", range(3))
def test_measurements_are_no_ids_even_when_sorted_or_decisive(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "score": np.sort(rng.normal(600, 70, 4000).round()),
            "loan": rng.lognormal(5, 0.6, 4000).round() * 100,
            "age": rng.integers(18, 90, 4000),
            "cents": rng.integers(10**9, size=4000),
            "ratio": rng.random(4000).round(2),
            "product": rng.integers(30, size=4000).astype(str),
        }
    )
    decided = (X.score < 520) | (X.age > 80) | (X["product"] < "11")
    for positive in (decided, rng.random(4000) < expit((550 - X.score) / 30 - X.loan / 2e4)):
        found = identify(X, positive.to_numpy())
        assert not found.left_out and found.groups is None


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray, sparse.csr_matrix])
def test_oversampled_rows_are_grouped_with_their_original(form):
    rng = np.random.default_rng(0)
    X, positive = rng.normal(size=(2000, 4)).round(2), rng.random(2000) < 0.04
    source = np.r_[np.arange(2000), np.repeat(np.flatnonzero(positive), 9)]
    found = identify(form(X[source]), positive[source])
    assert found.has_copies and same_partition(found.groups, source)


@pytest.mark.parametrize("label", [True, False])
def test_copies_are_found_where_they_outnumber_the_other_class(label):
    rng = np.random.default_rng(0)
    X, is_scarce = rng.normal(size=(700, 4)), rng.random(700) < 0.2
    source = np.r_[np.arange(700), np.repeat(np.flatnonzero(is_scarce), 19)]
    found = identify(X[source], is_scarce[source] == label)
    assert found.has_copies and same_partition(found.groups, source)


def test_copies_may_differ_in_a_row_id():
    rng = np.random.default_rng(0)
    source = np.tile(np.arange(300), 3)
    X = pd.DataFrame(rng.normal(size=(300, 3))[source]).assign(seq=np.arange(900))
    found = identify(X, (rng.random(300) < 0.3)[source])
    assert left_out(found) == ["seq"] and same_partition(found.groups, source)


@pytest.mark.parametrize("form", [int, "R{}".format])
@pytest.mark.parametrize("n_copied", [3, 120], ids=["a few rows twice", "oversampled"])
def test_a_row_id_is_found_though_it_was_copied_with_its_row(form, n_copied):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 3))).assign(ref=list(map(form, rng.permutation(2000))))
    source = rng.permutation(np.r_[np.arange(2000), np.repeat(np.arange(n_copied), 4)])
    assert left_out(identify(X.iloc[source], source < 120)) == ["ref"]


def test_serial_numbers_of_people_are_found_though_their_labels_hardly_agree():
    X, positive, person = visits(0, 3000, scatter=0)
    kept = np.random.default_rng(1).random(person.size) < 0.2
    found = identify(X.assign(ref=person)[kept], positive[kept])
    assert left_out(found) == found.keys == ["ref"] and same_partition(found.groups, person[kept])


def test_evenly_spread_whole_numbers_stay_if_they_fix_nothing_or_bear_on_the_label():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"metres": rng.integers(3000, size=6000), "lot": rng.integers(3000, size=6000)}
    )
    found = identify(X.assign(feet=X.metres * 3.28), rng.random(6000) < X.metres.to_numpy() / 9000)
    assert not found.left_out and found.groups is None


def test_a_level_is_no_id_for_having_one_distinct_row():
    rng = np.random.default_rng(0)
    town = rng.integers(40, size=4000)
    X = pd.DataFrame({"town": town.astype(str), "is_coastal": town % 2})
    assert not identify(X, rng.random(4000) < 0.2).left_out


def test_coarse_rows_that_meet_by_chance_are_no_copies():
    X = pd.DataFrame(np.random.default_rng(0).integers(4, size=(3000, 5)))
    assert identify(X, (X.sum(axis=1) > 10).to_numpy()).groups is None


def test_people_are_found_by_several_rounded_traits_together():
    rng = np.random.default_rng(0)
    person = rng.permutation(np.repeat(np.arange(1000), 6))
    X = pd.DataFrame(rng.normal(size=(1000, 5)).round(2)[person]).add_prefix("trait")
    found = identify(
        X.assign(pulse=rng.normal(size=6000).round(2)), (rng.random(1000) < 0.2)[person]
    )
    assert not found.left_out and same_partition(found.groups, person)


def test_every_copy_of_a_coarse_oversampled_row_is_grouped():
    rng = np.random.default_rng(0)
    X, positive = (rng.normal(size=(4000, 4)) / 0.3).round(), rng.random(4000) < 0.05
    source = np.r_[np.arange(4000), np.repeat(np.flatnonzero(positive), 9)]
    groups = identify(X[source], positive[source]).groups
    assert np.array_equal(groups, groups[source])


def test_thinning_the_negatives_makes_no_id_of_a_category():
    rng = np.random.default_rng(0)
    manager = (3000 * rng.random(30_000) ** 3).astype(int)
    positive = rng.random(30_000) < expit(rng.normal(-4, 2.2, 3000)[manager])
    kept = positive | (rng.random(30_000) < 0.2)
    X = pd.DataFrame({"a": rng.normal(size=30_000), "MGR_ID": manager.astype(str)})
    assert identify(X[kept], positive[kept]).returning == ["MGR_ID"]


@pytest.mark.parametrize("scatter", [None, 2])
@pytest.mark.parametrize(
    ("form", "placeholders"), [("u{}".format, ["guest"]), (int, [0]), (str, ["guest", "unknown"])]
)
def test_an_id_is_found_though_many_rows_have_a_placeholder(form, placeholders, scatter):
    X, positive, person = visits(0, 600, scatter)
    is_named = person % 2 == 0
    ids = [
        form(10**6 + who) if who % 2 == 0 else placeholders[who // 2 % len(placeholders)]
        for who in person
    ]
    found = identify(X.assign(q=ids), positive)
    assert left_out(found) == ["q"]
    assert pd.Series(found.groups[is_named]).groupby(person[is_named]).nunique().max() == 1
    assert np.bincount(found.groups).max() < 100  # the 2,400 rows of a placeholder are no group


DATE_FORMS = {
    "typed": lambda X: X,
    "zoned": lambda X: X.assign(day=X.day.dt.tz_localize("UTC")),
    "objects": lambda X: X.assign(day=X.day.dt.date),
    "text": lambda X: X.assign(day=X.day.dt.strftime("%d/%m/%Y")),
    "from a file": lambda X: attach_notes(
        X.assign(day=typed_days(X.day.to_numpy())), {"day": Column(DATE)}
    ),
}


@pytest.mark.parametrize("kept", [(), {1}])
@pytest.mark.parametrize("form", DATE_FORMS)
def test_a_birth_date_groups_the_rows_and_stays_an_input(form, kept):
    X, positive, person = visits(0, scatter=2, traits=False)
    born = np.random.default_rng(1).choice(20_000, 300, replace=False)[person]
    X = DATE_FORMS[form](X.assign(day=pd.Timestamp("1940") + pd.to_timedelta(born, "D")))
    found = identify(X, positive, kept=kept)
    assert not found.left_out and found.keys == ["day"] and same_partition(found.groups, person)


@pytest.mark.parametrize("form", DATE_FORMS)
def test_the_day_of_an_event_groups_nothing_though_the_rate_swings(form):
    rng = np.random.default_rng(0)
    day = np.sort(rng.integers(700, size=5000))
    X = pd.DataFrame({"a": rng.normal(size=5000), "day": pd.to_datetime(19_000 + day, unit="D")})
    positive = rng.random(5000) < expit(2 * np.sin(day / 40) - 1)
    assert identify(DATE_FORMS[form](X), positive).groups is None
