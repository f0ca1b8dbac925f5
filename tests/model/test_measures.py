"""The measures against scikit-learn, SciPy and statsmodels, and their intervals against truths."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit, logit, ndtr
from scipy.stats import binomtest, ks_2samp, sem
from sklearn import metrics

from sparseauc.model.comparison import Comparison, auc_difference
from sparseauc.model.measures import Ranked, probability_text

RNG = np.random.default_rng(0)
GROUPS = RNG.integers(400, size=3000)
ODDS = RNG.normal(-2, 1.2, 3000)
Y = RNG.random(3000) < expit(0.7 * ODDS - 0.3 + RNG.normal(0, 0.8, 400)[GROUPS])
RISKS = expit(ODDS.round(1))
RIVAL = (ODDS + RNG.normal(size=3000)).round()
WEIGHTS = RNG.gamma(2, size=3000)
EITHER = pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])


@EITHER
def test_the_estimates_are_scikit_learns(weights):
    rows, alerts, given = Ranked.of(RISKS, Y, weights), RISKS > 0.2, {"sample_weight": weights}
    ours_and_theirs = [
        (rows.auc().value, metrics.roc_auc_score(Y, RISKS, **given)),
        (rows.average_precision(), metrics.average_precision_score(Y, RISKS, **given)),
        (rows.brier(), metrics.brier_score_loss(Y, RISKS, **given)),
        (rows.alert_rate(0.2).value, np.average(alerts, weights=weights)),
        (rows.precision(0.2).value, metrics.precision_score(Y, alerts, **given)),
        (rows.recall(0.2).value, metrics.recall_score(Y, alerts, **given)),
        (rows.specificity(0.2).value, metrics.recall_score(~Y, ~alerts, **given)),
        (rows.negative_predictive_value(0.2).value, metrics.precision_score(~Y, ~alerts, **given)),
    ]
    _, false, _, true = metrics.confusion_matrix(Y, alerts, normalize="all", **given).ravel()
    ours_and_theirs.append((rows.net_benefit(0.2).value, true - false * 0.2 / 0.8))
    assert_allclose(*np.transpose(ours_and_theirs))


def test_ks_and_the_intervals_of_plain_rows_are_scipys():
    rows, passed = Ranked.of(RISKS, Y), RISKS <= 0.2
    assert rows.ks() == pytest.approx(ks_2samp(RISKS[Y], RISKS[~Y]).statistic)
    for ours, hits in [
        (rows.rate(), Y),
        (rows.specificity(0.2), passed[~Y]),
        (rows.negative_predictive_value(0.2), ~Y[passed]),
        (rows.recall(0.99), np.zeros(Y.sum(), bool)),
    ]:
        theirs = binomtest(hits.sum(), hits.size).proportion_ci(method="wilson")
        assert_allclose(ours[1:], theirs, atol=1e-7)
    benefit = rows.net_benefit(0.2)
    error = sem(~passed * np.where(Y, 1, -0.25), ddof=0)
    assert benefit.high - benefit.value == pytest.approx(1.959964 * error)


@EITHER
@pytest.mark.parametrize("groups", [None, GROUPS], ids=["independent", "grouped"])
def test_calibration_slope_and_intercept_are_statsmodels(weights, groups):
    rows, odds = Ranked.of(RISKS, Y, weights, groups=groups), logit(RISKS)
    for ours, design, offset in [
        (rows.calibration_slope(), sm.add_constant(odds), None),
        (rows.calibration_intercept(), np.ones((3000, 1)), odds),
    ]:
        regression = sm.GLM(Y * 1.0, design, sm.families.Binomial(), offset, var_weights=weights)
        fit = regression.fit(cov_type="HC0")
        reach = np.diff(fit.conf_int()[-1])[0] / 2
        if groups is not None:
            clustered = sm.stats.sandwich_covariance.cov_cluster(fit, groups, use_correction=False)
            reach = max(reach, 1.959964 * np.sqrt(clustered[-1, -1]))
        assert ours.value == pytest.approx(fit.params[-1], abs=1e-6)
        # With groups, ours allows for their finite number.
        assert ours.high - ours.value == pytest.approx(reach, rel=1e-4 if groups is None else 0.03)


def test_measures_that_the_rows_cannot_give_are_undefined():
    apart = Ranked.of(np.array([0.1, 0.2, 0.7, 0.8]), np.array([0, 0, 1, 1]))
    one_class = Ranked.of(RISKS, np.zeros(3000, bool))
    flat = Ranked.of(np.full(3000, 0.1), Y)
    for estimate in (
        apart.calibration_slope(),
        flat.calibration_slope(),
        one_class.auc(),
        one_class.calibration_intercept(),
        one_class.recall(0.1),
        flat.precision(0.5),
    ):
        assert estimate.text() == "undefined"
    assert flat.calibration_intercept().value == pytest.approx(logit(Y.mean()) - logit(0.1))


def _estimates(rows):
    return np.array([rows.auc(), rows.rate(), rows.recall(0.2), rows.calibration_slope()])


def test_weights_and_copies_add_no_evidence():
    plain = _estimates(Ranked.of(RISKS, Y))
    assert_allclose(_estimates(Ranked.of(RISKS, Y, np.full(3000, 50.0))), plain)
    copied = np.repeat(np.arange(3000), 5)
    assert_allclose(_estimates(Ranked.of(RISKS[copied], Y[copied], groups=copied)), plain, 2e-3)


def test_batches_merge_with_their_groups():
    parts = [
        Ranked.of(RISKS[rows], Y[rows], WEIGHTS[rows], groups=GROUPS[rows])
        for rows in (slice(1000), slice(1000, None))
    ]
    whole = Ranked.of(RISKS, Y, WEIGHTS, groups=GROUPS)
    assert_allclose(_estimates(parts[0] + parts[1]), _estimates(whole))
    assert_allclose(whole.above(0.2).rate(), whole.precision(0.2))


def _draw(rng, positives, negatives, size, thinned):
    """Groups of one class. Scores are normal, and 70% of their variance is the group's."""
    groups = np.repeat(np.arange(positives + negatives), size)
    y = groups < positives

    def noise():
        shared = rng.normal(size=positives + negatives)[groups]
        return np.sqrt(0.7) * shared + np.sqrt(0.3) * rng.normal(size=y.size)

    scores, rival = 1.5 * y + (common := noise()), y + 0.6 * common + 0.8 * noise()
    weights = None
    if thinned:  # low scores are kept one in five
        weights = np.where(scores < 0.5, 5.0, 1.0)
        weights *= rng.random(y.size) < 1 / weights
    return y, scores, rival, weights, groups if size > 1 else None


@pytest.mark.parametrize(
    "design",
    [(6, 200, 1, False), (60, 400, 1, False), (100, 800, 1, True), (12, 60, 8, False)],
    ids=["few positives", "plain", "weights", "groups"],
)
def test_the_intervals_hold_the_true_auc_and_the_true_difference(design):
    rng, truth, rivals = np.random.default_rng(1), ndtr(1.5 / np.sqrt(2)), ndtr(1 / np.sqrt(2))
    held = []
    for _ in range(300):
        y, scores, rival, weights, groups = _draw(rng, *design)
        auc = Ranked.of(scores, y, weights, groups=groups).auc()
        difference = auc_difference(y, scores, rival, weights, groups)
        held.append(
            [auc.low <= truth <= auc.high, difference.low <= truth - rivals <= difference.high]
        )
    coverage = np.mean(held, axis=0)
    assert np.all((coverage >= 0.92) & (coverage < 1)), coverage


@EITHER
def test_a_comparison_counts_the_rows_that_swap(weights):
    scores, other = ODDS, ODDS + np.sin(np.arange(3000))
    each = np.ones(3000) if weights is None else weights
    ours = scores > -1
    order = np.argsort(-other)
    theirs = np.isin(np.arange(3000), order[np.cumsum(each[order]) <= each @ ours])
    found = Comparison.of(Y, scores, other, np.average(ours, weights=each), weights)
    one_row = 1e-6 if weights is None else each.max()
    for swapped, rows in [
        (found.both, ours & theirs),
        (found.swapped_in, ours & ~theirs),
        (found.swapped_out, theirs & ~ours),
    ]:
        assert_allclose(swapped, [each @ rows, each @ (rows & Y)], atol=one_row)
    aucs = [metrics.roc_auc_score(Y, s, sample_weight=weights) for s in (scores, other)]
    assert found.difference.value == pytest.approx(aucs[0] - aucs[1])


def test_a_rival_that_runs_backwards_is_turned_round_with_or_without_labels():
    for y in (Y, None):
        forwards, backwards = (Comparison.of(y, RISKS, s * RIVAL, 0.1) for s in (1, -1))
        assert backwards.is_reversed and not forwards.is_reversed
        assert backwards.swapped_in == forwards.swapped_in


def test_one_misranked_positive_leaves_the_interval_of_use():
    y, scores = np.arange(200) < 40, -np.arange(200.0)
    scores[0] = -90
    auc = Ranked.of(scores, y).auc()
    assert 0.9 < auc.low < 0.97 and auc.value > 0.99


def test_tied_scores_spend_the_whole_budget_and_swap_nothing_with_themselves():
    found = Comparison.of(Y, RISKS, RIVAL, 0.1)
    assert found.both.rows + found.swapped_out.rows == pytest.approx(300)
    assert found.swapped_in.rows == pytest.approx(found.swapped_out.rows)
    assert Comparison.of(None, RIVAL, RIVAL, 0.1).swapped_in.rows == 0


def test_probabilities_are_written_without_an_exponent():
    written = [probability_text(p) for p in (8.87e-07, 0.05, 0.12345, 0.999912)]
    assert written == ["0.000000887", "0.05", "0.123", "0.999912"]


def test_the_aucs_interval_is_delongs_on_the_logit_scale():
    wins = (np.sign(RISKS[Y, None] - RISKS[~Y]) + 1) / 2
    auc, error = wins.mean(), np.hypot(sem(wins.mean(axis=0)), sem(wins.mean(axis=1)))
    ends = logit(Ranked.of(RISKS, Y).auc()[1:]) - logit(auc)
    # Student's quantile, which ours uses, is within 1% of the normal one on these rows.
    assert_allclose(ends, np.array([-1.96, 1.96]) * error / (auc * (1 - auc)), rtol=0.01)


def test_the_interval_of_a_difference_is_delongs_paired_one():
    other = ODDS + np.sin(np.arange(3000))
    ours, theirs = ((np.sign(s[Y, None] - s[~Y]) + 1) / 2 for s in (ODDS, other))
    gains = ours - theirs
    error = np.hypot(sem(gains.mean(axis=0)), sem(gains.mean(axis=1)))
    found = Comparison.of(Y, ODDS, other, 0.1).difference
    assert found.value == pytest.approx(gains.mean())
    assert_allclose(np.subtract(found[1:], found.value), [-1.96 * error, 1.96 * error], rtol=0.01)
