import numpy as np
import pytest
import transcriptions as plain

from sparseauc.solvers.loops.projections import FIRST_CUT, clip_l1_norm, keep_largest


@pytest.mark.parametrize("levels", [1, 3, 10**6], ids=["zeros", "ties", "distinct"])
def test_selection_equals_a_stable_sort_from_any_starting_cut(levels):
    rng, cut = np.random.default_rng(0), FIRST_CUT
    for _ in range(300):
        size = rng.integers(1, 200)
        w = (rng.integers(1 - levels, levels, size) * 10.0 ** rng.integers(-40, 30)).astype("f4")
        k = int(rng.integers(1, size + 1))
        expected = plain.hard(w, k)
        cut = keep_largest(w, k, cut)
        np.testing.assert_array_equal(w, expected)


def test_selection_keeps_nan():
    w = np.array([5, np.nan, -7, 1], np.float32)
    keep_largest(w, 2, FIRST_CUT)
    np.testing.assert_array_equal(w, [0, np.nan, -7, 0])


@pytest.mark.parametrize("radius", [0.01, 3, 1000])
def test_l1_projection_equals_the_sorting_one(radius):
    w = np.random.default_rng(0).normal(size=300).astype(np.float32)
    expected = plain.ball1(w.astype(float), radius)
    clip_l1_norm(w, radius)
    np.testing.assert_allclose(w, expected, atol=1e-5)
