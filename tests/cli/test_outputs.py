"""No command loses a file, its permissions or a fit."""

import stat
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from sparseauc import load


@pytest.fixture(autouse=True)
def files(sparseauc):
    x = np.random.default_rng(0).normal(size=600)
    rows = pd.DataFrame({"x": x, "label": x + np.sin(np.arange(600)) > 1})
    rows.to_csv("rows.csv", index=False)
    rows.to_csv("april.csv", index=False)
    rows.to_parquet("april.parquet")
    sparseauc("fit rows.csv -o model.parquet")


@pytest.mark.parametrize(
    "line",
    [
        "fit rows.csv -o april.parquet",
        "fit rows.csv -o other --report april.csv",
        "predict model.parquet rows.csv -o april.csv",
        "predict model.parquet rows.csv -o april.parquet",
        "explain model.parquet rows.csv -o april.csv",
        "monitor model.parquet rows.csv -o april.csv",
        "export model.parquet --sql sqlite --table t -o april.csv",
    ],
)
def test_a_data_file_is_replaced_only_by_force_and_an_earlier_output_freely(sparseauc, line):
    before = (path := Path(line.split()[-1])).read_bytes()
    with pytest.raises(SystemExit, match="--force"):
        sparseauc(line)
    assert path.read_bytes() == before
    sparseauc(f"{line} --force")
    assert path.read_bytes() != before
    sparseauc(line)


def test_a_mode_and_a_link_are_kept(sparseauc):
    (model := Path("model.parquet")).chmod(0o600)
    (link := Path("latest")).symlink_to(model)
    sparseauc("fit rows.csv --kernel linear -o latest")
    assert link.is_symlink() and stat.S_IMODE(model.stat().st_mode) == 0o600
    assert load(model).kernel_ == "linear"


@pytest.mark.parametrize("outputs", ["-o rows.csv/model", "-o model --report rows.csv/page.html"])
def test_an_output_that_cannot_be_written_is_found_first(sparseauc, capsys, outputs):
    with pytest.raises(SystemExit, match="rows.csv/"):
        sparseauc(f"fit april.csv {outputs}")
    assert capsys.readouterr() == ("", "")


def test_a_threshold_near_one_is_not_printed_as_one(sparseauc):
    assert "probability of 0.999994:" in sparseauc("fit rows.csv --threshold 0.999994 -o model")


def test_a_reader_that_stops_after_one_line_does_not_cost_the_page(sparseauc, monkeypatch):
    def one_line(*lines, **_):
        if len(lines) > 1:
            raise BrokenPipeError

    monkeypatch.setattr("sparseauc.cli.fit.print", one_line, raising=False)
    monkeypatch.setattr("sparseauc.cli.os", Mock())  # which would redirect the real output
    monkeypatch.setattr("sys.stdout.fileno", Mock())
    with pytest.raises(SystemExit, match="141"):
        sparseauc("fit rows.csv -o other.parquet --report page.html")
    assert "</html>" in Path("page.html").read_text("utf-8")
