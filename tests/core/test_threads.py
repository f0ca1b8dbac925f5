"""Holding BLAS to one thread."""

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from sparseauc.core.threads import single_threaded_blas


def counts():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_blas_has_one_thread_inside_and_its_own_number_again_after_an_error():
    with single_threaded_blas():  # which loads SciPy's BLAS
        pass
    with threadpool_limits(2, "blas"):
        before = counts()
        with pytest.raises(KeyError), single_threaded_blas():
            inside = counts()
            raise KeyError
        assert counts() == before
    assert inside == [1] * len(before)
