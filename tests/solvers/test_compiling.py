"""What a user meets while kernels compile."""

import gc
import sys

import numba
import pytest
from numba.core import event

from sparseauc.kernels import waiting
from sparseauc.model import tables


def compile_watched(function, is_cached=True, is_ours=True):
    watcher, compiled = waiting.CompilationWatcher(lambda: is_cached), numba.njit(function)
    if is_ours:
        watcher.kernels.add(compiled)
    with event.install_listener("numba:compile", watcher):
        compiled(1)
        compiled(1.5)


@pytest.mark.parametrize(
    ("is_terminal", "is_cached", "is_ours", "expected"),
    [
        (True, True, True, "Later runs will reuse them."),
        (True, False, True, "Set NUMBA_CACHE_DIR"),
        (False, True, True, None),
        (True, True, False, None),
    ],
)
def test_a_terminal_is_told_once(is_terminal, is_cached, is_ours, expected, capsys, monkeypatch):
    monkeypatch.setattr(waiting, "_PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    compile_watched(lambda x: x + 1, is_cached, is_ours)
    lines = capsys.readouterr().err.splitlines()
    if expected is None:
        assert not lines
    else:
        assert len(lines) == 1 and "is compiling" in lines[0] and expected in lines[0]


def test_garbage_collection_resumes_after_a_failed_compilation():
    with pytest.raises(numba.TypingError):
        compile_watched(lambda x: x.no_such_member)
    assert gc.isenabled()


def test_small_work_is_compiled_only_once_it_has_added_up(monkeypatch):
    monkeypatch.setattr(tables, "_cells_so_far", 0)
    answers = [tables.worth_compiling(300) for _ in range(5000)]
    assert not any(answers[:1000]) and all(answers[-1000:])
    monkeypatch.setattr(tables, "_cells_so_far", 0)
    assert tables.worth_compiling(10**6)
