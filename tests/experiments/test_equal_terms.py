"""The benchmark on equal terms: its tracks, the digests of its runs, and its standings."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from project import ROOT, configured
from scipy.io import savemat
from scipy.sparse import csr_array
from scipy.stats import ttest_rel

from sparseauc.core.artifacts import read_table
from sparseauc.core.errors import InputError
from sparseauc.deploy.tables import to_latex
from sparseauc.experiments.datasets.prepared import Prepared, Run
from sparseauc.experiments.datasets.sources import read_copy
from sparseauc.experiments.equal_terms.page import leaderboard_latex, leaderboard_page
from sparseauc.experiments.equal_terms.runs import _commonest_words, dataset_runs
from sparseauc.experiments.equal_terms.standings import standings, versus_best
from sparseauc.experiments.equal_terms.tracks import grid_size, resolve_tracks
from sparseauc.experiments.reporting.tables import PaperTable
from sparseauc.solvers import registry

CONFIG = configured({})[0]
TRACKS = resolve_tracks(CONFIG)
SHIPPED = ROOT / "recorded/equal_terms"


def test_the_shipped_tracks_are_on_equal_terms():
    datasets = {name for track in TRACKS.values() for name in track["datasets"]}
    assert len(datasets) >= 20 and {"card_fraud", "protein-h"} <= datasets
    for entry in (CONFIG["catalogue"][name] for name in datasets):
        assert entry.get("urls") or entry["format"] == "builtin"
    for track in TRACKS.values():
        tuned = [own for own in track["entrants"].values() if "grid" in own]
        assert {grid_size(own["grid"]) for own in tuned} == {CONFIG["equal_terms"]["grid_points"]}
        limits = [(own["grid"]["max_weights"], own["grid"]["max_passes"]) for own in tuned]
        terms = [own | {"grid": limit} for own, limit in zip(tuned, limits, strict=True)]
        assert all(own == terms[0] for own in terms)


@pytest.fixture
def entry(tmp_path, monkeypatch):
    """Makes the config of a newcomer's method."""
    monkeypatch.setattr(registry, "_registered", {})
    (tmp_path / "mine.py").touch()
    return lambda **own: {"solvers": {f"{tmp_path}/mine.py:Mine": {"joins": ["equal_terms"]} | own}}


def test_a_newcomer_joins_every_track_or_those_named_and_changes_no_rival(entry):
    config, experiments = configured(entry(grid={"step": [1, 2]}))
    assert "Mine" not in experiments["table2"]["methods"]
    for name, track in resolve_tracks(config).items():
        assert grid_size(track["entrants"].pop("Mine")["grid"]) == 2
        assert track == TRACKS[name]
    tracks = resolve_tracks(configured(entry(tracks=["wide_20"]))[0])
    joined = [name for name, track in tracks.items() if "Mine" in track["entrants"]]
    assert joined == ["wide_20", "wide_20_thinned"]


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"grid": {"a": "2^[1:4]", "b": "2^[1:4]"}}, r"Mine\.grid`: 16 grid points, .* gets 15"),
        ({"grid": {"k": [5, 10]}}, r"Mine\.grid\.k`: .* sets the number of weights.*grids\.Mine`"),
        ({"grid": {"passes": 50}}, r"Mine\.grid\.passes`: .* sets the number of passes"),
        ({"name": "mine (v2)"}, r"Mine\.name`: 'mine \(v2\)' is not a name of letters, digits"),
        ({"name": "default model"}, "is the name of a reference"),
        ({"tracks": ["dens"]}, r"Mine\.tracks`.*Did you mean 'dense'"),
        ({"joins": ["equal_term"]}, "Did you mean 'equal_terms'"),
    ],
)
def test_a_bad_entry_is_refused(entry, own, message):
    with pytest.raises(InputError, match=message):
        configured(entry(**own))


def test_a_grid_over_k_for_the_papers_tables_stands_beside_one_for_the_benchmark(entry):
    given = entry(grid={"k": [5, 10]}, joins=["table2", "equal_terms"])
    config, experiments = configured(given | {"equal_terms": {"grids": {"Mine": {"step": 2}}}})
    assert experiments["table2"]["grids"]["Mine"] == {"k": [5, 10]}
    grid = resolve_tracks(config)["wide_20"]["entrants"]["Mine"]["grid"]
    assert grid == {"step": [2], "max_weights": [20], "max_passes": [15]}


def test_a_mistyped_dataset_ends_with_the_suggestion():
    with pytest.raises(InputError, match=r"dataset 'card_frod'. Did you mean 'card_fraud'\?$"):
        configured({"datasets": ["card_frod"]})
    with pytest.raises(InputError, match="dataset 'zzz'. Known: .*card_fraud"):
        configured({"datasets": ["zzz"]})


def population(rows=400, share=0.3, digest="one"):
    rng = np.random.default_rng(0)
    positive = np.arange(rows) < share * rows
    X = rng.normal(size=(rows, 30)) + np.outer(positive, np.arange(30) < 4)
    return Prepared(X.astype(np.float32), positive, {"dataset": "toy", "digest": digest})


def runs_of(data, track, methods, recorded=(), **changes):
    """The runs of some methods, with two values of each grid's first axis."""
    entrants = {}
    for method in methods:
        settings = TRACKS[track]["entrants"][method]
        grid = {axis: values[len(values) // 2 :][:1] for axis, values in settings["grid"].items()}
        first = next(iter(grid))
        grid[first] = settings["grid"][first][1:3]
        entrants[method] = settings | {"grid": grid} | changes
    known = {record["digest"]: record for record in recorded}
    return list(dataset_runs(data, {track: entrants}, known, lambda message: None))


def test_every_method_keeps_to_the_weights_and_passes_of_its_track():
    methods = ["greedy", "SHT-AUC", "SPAM-L1", "FTRL-AUC", "l1 logistic"]
    runs = pd.DataFrame(runs_of(population(), "wide_20", methods))
    assert len(runs) == 15 and runs["auc"].min() > 0.75
    assert runs["weights"].max() == 20 and runs["passes"].max() == 15


def test_a_track_without_a_limit_uses_every_weight_and_records_no_limit():
    runs = runs_of(population(), "dense", ["SHT-AUC"])
    assert [run["weights"] for run in runs] == [30] * 3
    assert json.loads(runs[0]["params"]).keys() == {"step", "block", "max_passes"}


def test_a_recorded_run_serves_only_the_same_data_split_and_settings():
    data, methods = population(), ["exact pairwise"]
    first = runs_of(data, "dense", methods)
    assert [run["recorded"] for run in first] == [False] * 3
    marked = [run | {"auc": 0.123} for run in first]
    again = runs_of(data, "dense", [*methods, "logistic"], marked, seeds=[0, 1])
    taken = [(run["method"], run["seed"], run["auc"]) for run in again if run["recorded"]]
    assert taken == [("exact pairwise", 0, 0.123)] * 3
    settings = TRACKS["dense"]["entrants"]["exact pairwise"]
    for other, changes in [
        (population(digest="two"), {}),
        (data, {"split": settings["split"] | {"max_rows": 200}}),
        (data, {"scaling": ["standard"]}),
        (data, {"tuning": settings["tuning"] | {"measure": "partial_auc"}}),
        (data, {"grid": settings["grid"] | {"l2": [0.5]}}),
    ]:
        runs = runs_of(other, "dense", methods, marked, **changes)
        assert [run["recorded"] for run in runs] == [False] * 3


def test_a_dataset_is_thinned_only_where_thirty_positives_remain():
    assert runs_of(population(6000), "dense_thinned", ["exact pairwise"]) == []
    runs = runs_of(population(6600), "dense_thinned", ["exact pairwise"])
    assert [(run["training_positives"], run["training_rows"]) for run in runs] == [(31, 3111)] * 3


def test_the_commonest_words_are_counted_on_the_training_rows():
    """Column 0 is the commonest of all, but no training row has it."""
    X = csr_array(np.array([[0, 1, 2], [0, 0, 3], [4, 0, 0], [5, 0, 0], [6, 0, 0]], np.float32))
    run = Run(0, 0, np.arange(2), np.arange(2, 5))
    kept = _commonest_words(Prepared(X, np.arange(5) > 1, {}), run, 2).X
    np.testing.assert_array_equal(kept.toarray(), X.toarray()[:, 1:])


def planted(gaps, datasets=12, noise=0.002, seed=0):
    """AUC by dataset and method, where each method truly lies its gap above a common level."""
    rng = np.random.default_rng(seed)
    levels = rng.uniform(0.7, 0.9, (datasets, 1))
    errors = rng.normal(0, noise, (datasets, len(gaps)))
    return pd.DataFrame(levels + list(gaps.values()) + errors, columns=list(gaps))


def as_runs(aucs, recorded=()):
    runs = aucs.rename_axis("dataset").reset_index().melt("dataset", None, "method", "auc")
    return runs.assign(
        dataset=runs["dataset"].map("set {}".format),
        track="t",
        partial_auc=1 - runs["auc"],
        average_precision=runs["auc"] / 2,
        ranked=runs["method"] != "trees",
        recorded=runs["method"].isin(recorded),
        cpu_seconds=runs["dataset"] + 1.0,
        **dict(weights=5, passes=15, grid_points=15, edge="", cpu="a CPU", commit="abc"),
    )


GAPS = {"control": 0, "top": 0.021, "twin": 0.02, "poor": -0.02, "trees": 0.05}
ONE_TRACK = {"t": {"title": "A track", "control": "control"}}


def test_standings_recover_planted_gaps():
    aucs = planted(GAPS)
    table = standings(as_runs(aucs), ONE_TRACK).set_index("method")
    assert list(table.index) == ["top", "twin", "control", "poor", "trees"]
    assert list(table["versus_best"][:4]) == ["best", "equivalent", "worse", "worse"]
    assert table["mean_rank"].sum() == 10 and table.loc["poor", "mean_rank"] == 4
    assert table.loc["poor", "partial_auc_mean_rank"] == 1
    assert table.loc["trees", "role"] == "reference" and math.isnan(table.loc["trees", "mean_rank"])
    for method in ("top", "poor", "trees"):
        expected = ttest_rel(aucs[method], aucs["control"]).confidence_interval()
        assert list(table.loc[method, ["lead_low", "lead_high"]]) == pytest.approx(list(expected))


def test_passes_are_uncounted_if_any_run_did_not_count_them():
    runs = as_runs(planted(GAPS, datasets=3))
    runs.loc[(runs["method"] == "top") & (runs["dataset"] == "set 2"), "passes"] = None
    passes = standings(runs, ONE_TRACK).set_index("method")["passes"]
    assert math.isnan(passes["top"]) and passes["twin"] == 15


def test_false_standings_are_rare():
    """A truly best method is seldom worse, and one past the margin is seldom equivalent."""
    gaps = dict.fromkeys("abcdef", 0) | {"g": -0.005}
    found = pd.DataFrame(versus_best(planted(gaps, 9, 0.003, seed)) for seed in range(150))
    assert (found[list("abcdef")] == "worse").to_numpy().mean() <= 0.05
    assert (found["g"] == "equivalent").mean() <= 0.05


def test_recorded_times_are_kept_apart_from_those_of_this_machine():
    runs = as_runs(planted(GAPS, datasets=3), recorded=["control", "top", "poor", "trees"])
    runs.loc[(runs["method"] == "top") & (runs["dataset"] == "set 2"), "recorded"] = False
    table = standings(runs, ONE_TRACK)
    rows = table.set_index("method")
    assert rows["cpu_seconds"].dropna().to_dict() == {"twin": 2}
    # The dataset that one rival ran here counts for none of them.
    assert rows["recorded_cpu_seconds"].dropna().to_dict() == dict.fromkeys(
        ["top", "control", "poor", "trees"], 1.5
    )
    sources = rows.loc[["control", "top", "twin"], "source"]
    assert list(sources) == ["recorded", "partly recorded", "computed"]
    page = leaderboard_page(runs, table, ONE_TRACK, CONFIG["equal_terms"], ["<b>a note</b>"])
    assert "AUC against recorded time, without the methods timed here" in page
    assert "Behind it: poor." in page and "&lt;b&gt;a note" in page and page.count("<img") == 3


def test_one_dataset_gives_no_interval_and_no_verdict():
    runs = as_runs(planted(GAPS, datasets=1))
    table = standings(runs, ONE_TRACK)
    assert table["lead_low"].isna().all()
    assert set(table["versus_best"].dropna()) == {"best", "undecided"}
    latex = leaderboard_latex(runs, table, ONE_TRACK)
    assert "$N = 1$" in latex and r"95\%" in latex and latex.count(r"\begin{table}") == 3


def test_the_printed_tables_are_narrow_and_leave_out_no_dataset():
    aucs = planted(GAPS, datasets=16)
    latex = leaderboard_latex(runs := as_runs(aucs), standings(runs, ONE_TRACK), ONE_TRACK)
    assert max(line.count(" & ") for line in latex.splitlines()) == 8
    for dataset, auc in aucs["top"].items():
        assert f"& set {dataset} " in latex and f"{auc:.3f}" in latex


def test_a_caption_may_hold_mathematics_but_prices_and_cells_stay_text(tmp_path):
    cells, paths = pd.DataFrame({"a": ["$x$"]}), [tmp_path / "t.tex", tmp_path / "t.md"]
    PaperTable(cells).write(paths, r"The $\ell_0$ norm & $k$, from $5 to $9.")
    latex, markdown = (path.read_text() for path in paths)
    assert r"\caption{The $\ell_0$ norm \& $k$, from \$5 to \$9.}" in latex and r"\$x\$" in latex
    assert r"The $\ell_0$ norm" in markdown
    assert r"\caption{\$k\$}" in to_latex(cells, "$k$")


@pytest.mark.parametrize("layout", [np.asarray, csr_array], ids=["dense", "sparse"])
def test_a_matlab_file_gives_the_rows_of_its_libsvm_copy(layout, tmp_path):
    counts = np.array([[0, 2, 1], [3, 0, 0]], np.float64)
    savemat(path := tmp_path / "words.mat", {"fea": layout(counts), "gnd": [[1], [2]]})
    entry = {"format": "matlab", "matrix": "fea", "label": "gnd", "positive": [1], "sparse": True}
    X, positive = read_copy(entry, [str(path)])
    assert (X.data.tolist(), X.indices.tolist()) == ([2, 1, 3], [1, 2, 0])
    assert positive.tolist() == [True, False]
    with pytest.raises(InputError, match="words.mat: .*variable 'X'"):
        read_copy(entry | {"matrix": "X"}, [str(path)])
    for damaged in (path.read_bytes()[:-20], b"<html>Not found</html>", b"<p>" * 100):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="words.mat: not a whole MATLAB file"):
            read_copy(entry, [str(path)])


def test_the_recorded_leaderboard_follows_from_the_recorded_runs():
    runs = read_table(SHIPPED / "runs.parquet").to_pandas()
    table, recorded = standings(runs, TRACKS), pd.read_csv(SHIPPED / "leaderboard.csv")
    columns = ["track", "method", "auc", "mean_rank", "lead_low", "lead_high", "weights"]
    pd.testing.assert_frame_equal(table[columns], recorded[columns], check_dtype=False, atol=1e-5)
    expected = {(name, method) for name, track in TRACKS.items() for method in track["entrants"]}
    assert set(zip(table["track"], table["method"], strict=True)) == expected


def manual_table(recorded):
    """Mean AUC by method and track, with marks for those ahead of and behind the control."""
    lines = ["| Method | " + " | ".join(f"`{name}`" for name in TRACKS) + " |"]
    lines.append("|---|" + "--:|" * len(TRACKS))
    counts = recorded.groupby("track")["datasets"].max()
    lines.append("| *Datasets* | " + " | ".join(str(counts[name]) for name in TRACKS) + " |")
    for method, rows in recorded.sort_values("role", kind="stable").groupby("method", sort=False):
        cells = dict.fromkeys(TRACKS, "")
        for row in rows.itertuples():
            cell = f"**{row.auc:.3f}**" if row.versus_best == "best" else f"{row.auc:.3f}"
            if row.lead_low > 0:
                cell += " ▲"
            elif row.lead_high < 0:
                cell += " ▼"
            cells[row.track] = cell
        lines.append(f"| {method} | " + " | ".join(cells.values()) + " |")
    return "\n".join(lines)


def test_the_manual_shows_the_recorded_leaderboard():
    expected = manual_table(pd.read_csv(SHIPPED / "leaderboard.csv"))
    assert expected in (ROOT / "docs/equal-terms.md").read_text(encoding="utf-8"), expected
