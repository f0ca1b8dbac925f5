"""Tables and figures, from runs made up to have a known answer."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import rgb_to_hsv, to_rgb

from snakemake_logger_plugin_sparseauc import summary
from sparseauc.core.artifacts import write_table
from sparseauc.core.errors import InputError
from sparseauc.experiments.datasets.prepared import Prepared
from sparseauc.experiments.datasets.splits import make_runs
from sparseauc.experiments.plots import papers, style
from sparseauc.experiments.reporting.claims import judge
from sparseauc.experiments.reporting.specs import FIGURE_KINDS
from sparseauc.experiments.reporting.tables import TABLE_KINDS
from sparseauc.experiments.studies import least_pairwise_loss, run_study
from sparseauc.experiments.task import Task
from sparseauc.solvers.loops.losses import pairwise_loss
from sparseauc.solvers.problem import Problem

# A is best, B is level with it within noise, and C is always behind.
AUCS = {"A": [0.90, 0.92, 0.94], "B": [0.92, 0.90, 0.925], "C": [0.80, 0.821, 0.84]}
SECONDS = {"A": 20.0, "B": 0.5, "C": 0.00123}
NAMES = [f"set{i}" for i in range(8)]
RUNS = pd.DataFrame(
    {"dataset": name, "method": method, "seed": seed, "fold": 0, "auc": auc}
    | {"fit_seconds": SECONDS[method], "nonzeros": 1, "features": 2}
    for name in NAMES
    for method, aucs in AUCS.items()
    for seed, auc in enumerate(aucs)
)


def table(tmp_path, kind, **spec):
    settings = {
        "methods": list(AUCS),
        "seeds": [0, 1, 2],
        "split": {"folds": None},
        "fourier": {"methods": ["A", "B"], "max_D": None},
        "tuning": {"max_rows": 8000},
    }
    datasets = [{"dataset": name, "note": "", "rows": 9000} for name in NAMES]
    write_table(RUNS, tmp_path / "runs.parquet", datasets=datasets, settings=settings)
    return TABLE_KINDS[kind](tmp_path / "runs.parquet", spec)


def test_the_best_and_its_peers_are_bold_in_every_format_but_csv(tmp_path):
    paths = [tmp_path / f"paper/t.{suffix}" for suffix in ("csv", "md", "tex", "html")]
    table(tmp_path, "scores").write(paths, "AUC & more.")
    csv, markdown, latex, html = (path.read_text() for path in paths)
    assert "set0,0.920±0.020,0.915±0.013,0.820±0.020\n" in csv
    assert "| set0 | **0.920±0.020** | **0.915±0.013** | 0.820±0.020 |" in markdown
    assert html.count("<b>") == latex.count(r"\bfseries") == 16
    assert r"\caption{AUC \& more." in latex and r"\label{tab:paper-t}" in latex
    assert "Only A and B get Fourier features" in markdown and "capped at 8,000" in markdown
    assert summary.table_lines(paths[1])[1] == "set0     0.920±0.020*  0.915±0.013*  0.820±0.020"


def test_time_can_be_a_table_and_the_least_is_best(tmp_path):
    built = table(tmp_path, "scores", metrics=["fit_seconds", "f1"], against="A")
    assert built.cells.loc[0, ["A", "C"]].tolist() == ["20.0±0.0", "0.00123±0.00000 •"]
    assert built.bold == {(row, "C") for row in range(8)}
    assert built.cells["C"].tolist()[-2:] == ["unavailable", "0/0/8"]


def test_ranks_across_datasets(tmp_path):
    built = table(tmp_path, "ranks")
    assert built.cells["mean_rank"].tolist() == ["1.00", "2.00", "3.00"]
    assert built.cells["holm_p"].tolist()[1:] == [f"{3 * 2 / 2**8:.2g}"] * 2


def test_the_objective_and_its_least_value_match_least_squares_over_all_pairs():
    X, positive = np.random.default_rng(0).normal(size=(30, 4)), np.arange(30) < 9
    X[:, 3] = X[:, 0]
    pairs = (X[positive, None] - X[None, ~positive]).reshape(-1, 4)
    best = np.linalg.lstsq(pairs, np.ones(len(pairs)))[0]
    least = np.mean((1 - pairs @ best) ** 2)
    assert pairwise_loss(X @ best, positive) == pytest.approx(least)
    on_support = least_pairwise_loss(Problem(X, positive))
    assert on_support(np.arange(4)) == pytest.approx(least)
    assert on_support([1, 2]) == pytest.approx(
        np.linalg.lstsq(pairs[:, 1:3], np.ones(189))[1] / 189
    )


def test_on_real_traces_csht_has_a_linear_rate_and_asc_pg_has_not():
    X = np.random.default_rng(0).normal(size=(300, 8)).astype(np.float32)
    data = Prepared(X, X[:, 0] + X[:, 1] + X[:, 2] ** 2 > 2, {})
    study = {
        "trace": 1,
        "fixed": {"stages": 50, "stage_length": 0.15, "output": "last", "passes": 60, "l1": 0},
        "sweep": {"k": [2, 8]},
    }
    traces = pd.DataFrame(
        record | {"dataset": "toy"}
        for method in ("CSHT", "ASC-PG")
        for run in make_runs(data.positive, {"folds": 8}, [0, 1], 2)
        for record in run_study(Task(method, data, run, ["standard"]), [{}], study)
    )
    found = judge(traces, {"check": "linear_rate", "method": "CSHT", "control": "ASC-PG"})
    assert (found["verdict"], found["for"]) == ("holds", 2)
    assert judge(traces, {"check": "linear_rate", "method": "ASC-PG"})["verdict"] == "does not hold"
    assert judge(traces, {"check": "no_floor", "method": "CSHT"})["verdict"] == "holds"
    assert [len(axis.lines) for axis in papers.floors(traces).axes] == [3, 3]


def test_a_users_method_stands_out():
    trace = RUNS[:9].assign(seed=0, epochs=[1, 2, 3] * 3, oracle_calls=0, training_rows=100)
    trace["method"] = trace["method"].map({"A": "CSHT", "B": "Mine", "C": "C-SAGA"})
    lines = {line.get_label().split()[0]: line for line in papers.oracle_calls(trace).axes[0].lines}
    mine = lines.pop("Mine")
    assert rgb_to_hsv(to_rgb(mine.get_color()))[1] > 0.9
    for other in lines.values():
        assert mine.get_linewidth() > 2 * other.get_linewidth() and mine.zorder > other.zorder


def test_every_kind_of_figure_can_be_drawn():
    assert all(callable(getattr(papers, kind)) for kind in FIGURE_KINDS)


def test_a_method_without_oracle_calls_gets_a_curve_or_an_error(tmp_path):
    trace = RUNS[:3].assign(seed=0, epochs=[1, 2, 3], oracle_calls=0, training_rows=100)
    figure = papers.oracle_calls(trace)
    (line,) = figure.axes[0].lines
    assert (line.get_label(), list(line.get_xdata())) == (
        "A (a call per row read)",
        [100, 200, 300],
    )
    style.save(figure, [tmp_path / "figure.pdf"])
    content = (tmp_path / "figure.pdf").read_bytes()
    assert b"/CIDFontType2" in content and b"/Type3" not in content
    with pytest.raises(InputError, match="A reports no `oracle_calls`"):
        papers.oracle_calls(trace.assign(epochs=0))
