"""The promises of docs/truth.md, on seeded cases in which every pair of traits meets."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from simulated import promises
from simulated.cases import TRAITS, Case, covering
from simulated.populations import file_of, population
from simulated.routes import Fitted
from sklearn.linear_model import LogisticRegression

PLAIN = Case("independent", "none", "none", "codes", "Python", "default")


@pytest.fixture(scope="module")
def trials():
    return pd.concat(map(promises.check, covering(2)))


@pytest.mark.xdist_group("truth")
@pytest.mark.parametrize("promise", promises.PROMISES)
def test_a_promise_holds_as_often_as_it_says(trials, promise):
    own, aim = trials[trials["promise"] == promise], promises.PROMISES[promise][1]
    broken = own[~own["held"]]
    # A promise that is kept at exactly its aim fails more often than this once in twenty.
    allowed = binom.ppf(0.95, len(own), 1 - aim)
    assert len(own) >= 30 and len(broken) <= allowed, broken.to_string()


def test_every_pair_of_traits_meets_in_some_case():
    cases = pd.DataFrame(covering(2))
    for first, second in itertools.combinations(TRAITS, 2):
        met = cases[[first, second]].drop_duplicates()
        assert len(met) == len(TRAITS[first]) * len(TRAITS[second])


@pytest.mark.parametrize("weights", ["thinned negatives", "survey"])
def test_a_weighted_file_stands_for_its_population(weights):
    case, rng = PLAIN._replace(weights=weights), np.random.default_rng(0)
    rate = population(case, 100_000, 2024, rng).labels.mean()
    sample = file_of(case, 30_000, 2023, rng)
    assert np.average(sample.labels, weights=sample.weights) == pytest.approx(rate, rel=0.05)
    assert sample.labels.mean() > 1.3 * rate


@pytest.mark.parametrize("sound", [True, False])
def test_the_checks_pass_a_true_model_and_fail_a_false_one(sound):
    rng = np.random.default_rng(0)
    training, fresh = file_of(PLAIN, 8000, 2023, rng), population(PLAIN, 20_000, 2024, rng)
    oracle = LogisticRegression().fit(training.true_columns, training.labels)
    risks = oracle.predict_proba(fresh.true_columns)[:, 1]
    if not sound:
        risks = risks / 2 * rng.random(len(risks)) ** 3

    class Model:
        def predict_risk(self, table):
            return risks

        def predict(self, table):
            return risks > np.quantile(risks, 0.95 if sound else 0.97)

    checked = promises.score_trials(PLAIN, Fitted(Model(), 0.82, 0.8, 0.84), training, fresh)
    assert [held for _, held, _ in checked] == [sound] * 4
