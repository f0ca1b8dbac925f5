"""Artifacts and the compile cache under faults."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sparseauc
from sparseauc.core import artifacts
from sparseauc.core.errors import ArtifactError
from sparseauc.deploy import tables

# `_dense_sums` calls `row_add`, which is in another file.
PROGRAM = (
    "from sparseauc.solvers.problem import Problem, _dense_sums as k;"
    "print(Problem([[1.0], [3.0]], [0, 1]).class_means[1, 0], sum(k.stats.cache_hits.values()))"
)


def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path):
    path = tmp_path / "kept.txt"
    artifacts.write_text("old", path)
    with (
        pytest.raises(ArtifactError, match="kept.txt.*Free some space"),
        artifacts.atomic_path(path) as partial,
    ):
        partial.write_text("ha")
        raise OSError(errno.ENOSPC, "full")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("kept.txt", "old")]


def test_a_flipped_bit_and_a_newer_format_are_refused(tmp_path):
    path = tmp_path / "a.parquet"
    artifacts.write_table({"x": np.random.default_rng(0).random(1000)}, path)
    content = bytearray(path.read_bytes())
    content[3000] ^= 1
    path.write_bytes(content)
    with pytest.raises(ArtifactError, match="a.parquet: damaged"):
        artifacts.read_table(path)
    artifacts.write_table({"x": [1]}, path, format=99)
    with pytest.raises(ArtifactError, match="Upgrade"):
        artifacts.read_table(path)


def test_text_stays_text():
    frame = pd.DataFrame({"a|b": ["=1+1", "-0.5", "<b>50%_"]})
    assert tables.to_csv(frame).split() == ["a|b", "'=1+1", "-0.5", "<b>50%_"]
    assert r"| a\|b |" in tables.to_markdown(frame)
    assert r"50\%\_" in tables.to_latex(frame)
    assert "&lt;b&gt;" in tables.to_html(frame)


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("-0.5 (-.7 to +0.1)", "$-$0.5 ($-$.7 to +0.1)"),
        ("2.6e-06", "2.6e$-$06"),
        ("a--b---c", "a-{}-b-{}-{}-c"),
        ("!`a''", r"!\textasciigrave{}a'{}'"),
        ("SPAM-L1 on 2020-01-31, page-2", "SPAM-L1 on 2020-01-31, page-2"),
    ],
)
def test_latex_sets_minus_signs_and_joins_no_characters(text, latex):
    assert tables.to_latex(pd.DataFrame({"a": [text]}), text).count(latex) == 2


@pytest.fixture
def install(tmp_path):
    shutil.copytree(Path(sparseauc.__file__).parent, tmp_path / "sparseauc")

    def start(**changes):
        paths = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.Popen(
            [sys.executable, "-c", PROGRAM],
            env=os.environ | paths | changes,
            stdout=subprocess.PIPE,
            text=True,
        )

    return start


def printed(process):
    return process.communicate()[0].split()


@pytest.mark.whole_run
def test_cache_survives_a_crowd_damage_and_an_edit_to_a_helper(install, tmp_path):
    crowd = [install() for _ in range(8)]
    assert [printed(process)[0] for process in crowd] == ["3.0"] * 8
    assert printed(install()) == ["3.0", "1"]
    for path in (tmp_path / "cache").rglob("*.nbc"):
        path.write_bytes(path.read_bytes()[:-9])
    assert printed(install()) == ["3.0", "0"]
    helper = tmp_path / "sparseauc/kernels/rows.py"
    helper.write_text(helper.read_text().replace("np.float32(factor)", "np.float32(2 * factor)"))
    assert printed(install()) == ["6.0", "0"]


def test_an_unwritable_home_falls_back_and_the_install_is_not_written_to(install, tmp_path):
    # A path below a file is unwritable even for root.
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], f"{os.devnull}/home")
    settings = nowhere | {"TMPDIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    before = set((tmp_path / "sparseauc").rglob("*"))
    assert [printed(install(**settings)) for _ in range(2)] == [["3.0", "0"], ["3.0", "1"]]
    assert set((tmp_path / "sparseauc").rglob("*")) == before


@pytest.mark.parametrize(
    "change", ["FunctionCache", "Cache._load_overload", "Cache._save_overload"]
)
def test_kernels_run_uncached_if_numba_changes_inside(change, tmp_path):
    started = "import numba; numba.njit(lambda: 1)()"  # numba itself needs them until then
    program = f"{started}; del numba.core.caching.{change}; {PROGRAM}"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert done.stdout.split() == [b"3.0", b"0"], done.stderr
