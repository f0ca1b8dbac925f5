"""results/ranking.csv from end to end, on a table with text and gaps."""

import numpy as np
import pandas as pd
import pytest
from project import Project, ring_entry


@pytest.mark.whole_run
def test_each_model_gets_a_row_and_a_missing_table_says_so(tmp_path):
    catalogue = {
        "ring": ring_entry(label="y"),
        "late": ring_entry(files=["late.csv"]),
        "visits": ring_entry(files=["visits.csv"], label="y", drop=["group"]),
    }
    ranking = {
        "tables": ["ring", "late"],
        "panels": ["visits"],
        "methods": ["additive", "logistic"],
    }
    project = Project(tmp_path, catalogue=catalogue, ranking=ranking)
    rows = pd.read_csv(tmp_path / "data/ring.csv")
    rows.assign(c=np.where(rows.c > 0, "up", "down"), d=rows.d.where(rows.d < 1)).to_csv(
        tmp_path / "data/ring.csv", index=False
    )
    people = rows.index // 4  # their rows are alike, and their labels are noise
    visits = (
        rows.drop(columns="y").iloc[people].reset_index(drop=True) + rows.drop(columns="y") / 1e3
    )
    visits.assign(y=rows.y.to_numpy()[::-1][people], group=people).to_csv(
        tmp_path / "data/visits.csv", index=False
    )
    assert "Put late.csv" in project.run("results/ranking.csv")
    table = pd.read_csv(tmp_path / "results/ranking.csv", index_col=["table", "method"])
    assert table.auc["ring", "additive"] > 0.9 > 0.7 > table.auc["ring", "logistic"]
    assert table.inputs["ring", "logistic"] == 4
    assert table.note["late"].tolist() == ["unavailable"] * 2
    summary = pd.read_csv(tmp_path / "results/ranking_summary.csv")
    assert summary.suite.tolist() == ["tables", "tables", "panels", "panels"]
    assert summary.method[:2].tolist() == ["additive", "logistic"]
    assert table.auc["visits", "additive"] < 0.65
    assert (tmp_path / "results/ranking.png").stat().st_size > 5000
