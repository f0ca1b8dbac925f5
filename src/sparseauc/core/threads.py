"""Work on fixed chunks in threads, so that results do not depend on the thread count."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from sparseauc.core.limits import usable_cores

T = TypeVar("T")


def thread_count(n_jobs: int | None) -> int:
    """scikit-learn's convention: None is one thread, -1 is every core, -2 all but one."""
    if n_jobs is None or n_jobs >= 0:
        return n_jobs or 1
    return max(1, usable_cores() + 1 + n_jobs)


@cache
def _blas_libraries() -> list[Any]:
    # SciPy carries a BLAS of its own, and the controller sees only what is already loaded.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread per caller: its own threads change the order of sums."""
    # threadpoolctl's own `limit` describes every library on each call, which small fits notice.
    counts = [(library, library.get_num_threads()) for library in _blas_libraries()]
    try:
        for library, _ in counts:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in counts:
            library.set_num_threads(count)


def map_chunks(work: Callable[[slice], T], size: int, chunk: int, n_jobs: int | None) -> list[T]:
    """Call `work` on consecutive slices of `range(size)` and return the results in order."""
    slices = [slice(start, min(start + chunk, size)) for start in range(0, size, chunk)]
    threads = min(thread_count(n_jobs), len(slices))
    with single_threaded_blas():
        if threads <= 1:
            return [work(part) for part in slices]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, slices))


def fold_in_order(
    work: Callable[[int], T], fold: Callable[[int, T], None], count: int, ahead: int, threads: int
) -> None:
    """Call `fold(index, work(index))` for each index below `count`, in order.

    Threads go on working while the caller folds. At most `ahead` results are unfolded at a time,
    so `work` may use buffer `index % ahead`.
    """
    with single_threaded_blas():
        if threads <= 1:
            for index in range(count):
                fold(index, work(index))
            return
        with ThreadPoolExecutor(threads) as pool:
            pending: deque[Future[T]] = deque(
                pool.submit(work, i) for i in range(min(ahead, count))
            )
            for index in range(count):
                fold(index, pending.popleft().result())
                if index + ahead < count:
                    pending.append(pool.submit(work, index + ahead))
