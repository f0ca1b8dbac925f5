"""Ranks across datasets, against SciPy and cases worked by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sparseauc.core.errors import InputError
from sparseauc.experiments.reporting.ranks import holm, rank_methods

NOISE = np.random.default_rng(0).normal(size=(20, 4))
SCORES = pd.DataFrame(NOISE + [0, 0.1, 9, 9.1], columns=list("abcd"))


def test_friedman_matches_scipy_with_ties():
    tied = pd.DataFrame(NOISE.round())
    expected = stats.friedmanchisquare(*tied.to_numpy().T).pvalue
    assert rank_methods(tied).friedman_p == pytest.approx(expected)


def test_holm_steps_down_and_never_falls():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_cliques_join_the_methods_that_do_not_differ():
    ranking = rank_methods(SCORES)
    assert [set(clique) for clique in ranking.cliques()] == [{"c", "d"}, {"a", "b"}]
    assert ranking.pairwise_p.loc["a", "d"] == pytest.approx(6 * 2 / 2**20)
    lowest_first = rank_methods(SCORES, higher_is_better=False)
    assert list(lowest_first.mean_ranks) == list(ranking.mean_ranks)[::-1]


def test_equal_methods_and_missing_scores():
    ranking = rank_methods(pd.DataFrame({"a": [1, 2, 3], "b": [1, 2, None]}))
    assert (ranking.n_datasets, ranking.friedman_p, ranking.cliques()) == (2, 1, [["a", "b"]])
    with pytest.raises(InputError, match="two or more methods"):
        rank_methods(SCORES[["a"]])
