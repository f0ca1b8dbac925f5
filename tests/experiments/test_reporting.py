"""Tables, figures and verdicts, from runs made up to have a known answer."""

import numpy as np
import pandas as pd
import pytest

from snakemake_logger_plugin_sparseauc import summary
from sparseauc.core.artifacts import write_table
from sparseauc.core.errors import InputError
from sparseauc.experiments.plots import papers, style
from sparseauc.experiments.reporting.claims import judge
from sparseauc.experiments.reporting.convergence import describe_descent
from sparseauc.experiments.reporting.specs import FIGURE_KINDS
from sparseauc.experiments.reporting.tables import TABLE_KINDS
from sparseauc.experiments.studies import least_pairwise_loss, pairwise_loss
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
STAGES = np.arange(1, 81)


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


@pytest.mark.parametrize(
    ("spec", "verdict", "evidence"),
    [
        ({"method": "A", "rivals": ["B", "C"]}, "holds", "8 of 8 datasets, significantly for 0"),
        ({"method": "A", "rivals": ["B"], "margin": 0.02}, "does not hold", "0.920 against 0.915"),
        ({"method": "B", "rivals": ["A"], "margin": -0.01}, "holds", "8 of 8"),
        ({"method": "C", "rivals": ["A", "B"], "metric": "fit_seconds"}, "holds", "0.5 for B"),
        (
            {"method": "A", "rivals": ["B"], "metric": "fit_seconds", "within": 3},
            "does not hold",
            "20",
        ),
        (
            {"method": "B", "rivals": ["A", "C"], "check": "outranks"},
            "partly",
            "C: win/tie/loss 8/0/0",
        ),
        ({"method": "A", "rivals": ["D"]}, "not run", "no results"),
        ({"method": "A", "rivals": ["B"], "datasets": ["other"]}, "not run", "no results"),
    ],
)
def test_verdicts_follow_the_runs(spec, verdict, evidence):
    found = judge(RUNS, {"check": "leads"} | spec)
    assert found[0] == verdict and evidence in found[1]


def test_a_trace_is_judged_where_it_ends():
    early = RUNS.assign(epochs=1, auc=1 - RUNS["auc"])
    traces, claim = pd.concat([early, RUNS.assign(epochs=2)]), {"check": "leads", "rivals": ["A"]}
    assert judge(traces, claim | {"method": "C"})[0] == "does not hold"
    assert judge(traces, claim | {"method": "C", "passes": 1})[0] == "holds"


def test_a_geometric_fall_is_told_from_a_power_law_and_from_a_level_line():
    descent = describe_descent(0.05 + 0.8**STAGES)
    assert descent.is_linear
    assert (descent.rate, descent.floor) == pytest.approx((0.8, 0.05), rel=0.02)
    assert not describe_descent(0.05 + 1.0 / STAGES**2).is_linear
    assert not describe_descent(np.ones(80)).is_linear


def test_the_objective_and_its_least_value_match_least_squares_over_all_pairs():
    X, positive = np.random.default_rng(0).normal(size=(30, 4)), np.arange(30) < 9
    X[:, 3] = X[:, 0]
    pairs = (X[positive, None] - X[None, ~positive]).reshape(-1, 4)
    best = np.linalg.lstsq(pairs, np.ones(len(pairs)))[0]
    least = np.mean((1 - pairs @ best) ** 2)
    assert pairwise_loss(X @ best, positive) == pytest.approx(least)
    assert least_pairwise_loss(Problem(X, positive)) == pytest.approx(least)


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
