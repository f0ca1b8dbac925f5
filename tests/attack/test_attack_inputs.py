"""Images, settings and figures: the parts that need no torch."""

import copy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from snakemake.utils import update_config

from sparseauc.attack import plan, sources, summary
from sparseauc.attack.fingerprints import FINGERPRINT_IMAGES, network_difference
from sparseauc.attack.images import Images, split_images
from sparseauc.core.artifacts import write_table
from sparseauc.core.errors import InputError

CONFIG = Path(__file__).parents[2] / "config"
ATTACK = yaml.safe_load((CONFIG / "attack.yaml").read_text(encoding="utf-8"))["attack"]
SIZES = {"evaluate": 4, "tune": 2, "fit": 3, "finetune": 2}


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("Cats", "dog"):
        (tmp_path / "pets" / name).mkdir(parents=True)
        for number, (suffix, shape) in enumerate(
            [("JPG", (20, 30, 3)), ("png", (25, 9)), ("PNG", (16, 16, 4))] * 2
        ):
            image = Image.fromarray(rng.integers(256, size=shape, dtype=np.uint8))
            image.save(tmp_path / "pets" / name / f"{number}.{suffix}")
    return tmp_path / "pets"


def test_odd_images_are_read_and_bad_ones_named(folder):
    (folder / "dog/cut.jpg").write_bytes((folder / "dog/0.JPG").read_bytes()[:-200])
    (folder / "Cats/empty.png").touch()
    (folder / "Cats/Thumbs.db").write_text("not an image")
    shutil.copy(folder / "dog/1.png", folder / "dog/copy.png")
    splits, corrupt, repeated = split_images([folder], ["cat", "dog"], SIZES, 12)
    assert corrupt == ["pets/Cats/empty.png", "pets/dog/cut.jpg"] and repeated == 1
    assert {name: split.pixels.shape for name, split in splits.items()} == {
        name: (size, 12, 12, 3) for name, size in SIZES.items()
    }
    assert len({image.tobytes() for split in splits.values() for image in split.pixels}) == 11
    for split in splits.values():
        assert ["dog" in name for name in split.names] == list(split.labels)


def test_sixteen_bit_greys_are_scaled_and_the_centre_is_kept(folder):
    wide = np.zeros((12, 60), np.uint16)
    wide[:, 16:44] = 100 * 256
    Image.fromarray(wide).save(folder / "dog/1.png")
    splits = split_images([folder], ["cat", "dog"], SIZES | {"fit": 4}, 12)[0]
    pixels = {n: p for s in splits.values() for n, p in zip(s.names, s.pixels, strict=True)}
    assert (pixels["pets/dog/1.png"] == 100).all()


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_evaluation_images_depend_on_neither_packing_nor_other_splits(folder, kind, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "packed", kind, folder))
    loose = split_images([folder], ["cat", "dog"], SIZES, 12)[0]["evaluate"]
    packed = split_images([archive], ["cat", "dog"], SIZES | {"fit": 2}, 12)[0]["evaluate"]
    packed.write(tmp_path / "split.parquet")
    np.testing.assert_array_equal(Images.read(tmp_path / "split.parquet").pixels, loose.pixels)
    archive.write_bytes(archive.read_bytes()[:500])
    with pytest.raises(InputError, match="packed.*not a folder or a sound zip or tar"):
        split_images([archive], ["cat", "dog"], SIZES, 12)


def test_too_few_images_is_explained(folder):
    with pytest.raises(InputError, match="needs 9 images in folders named 'cat', and there are 6"):
        split_images([folder], ["cat", "dog"], SIZES | {"fit": 10}, 12)


def test_missing_images(tmp_path):
    with pytest.raises(sources.Unavailable, match="offline is set"):
        sources.find_images(ATTACK["images"], [tmp_path], tmp_path, None)
    with pytest.raises(InputError, match="attack.images.path: no-such does not exist"):
        sources.find_images(ATTACK["images"] | {"path": "no-such"}, [tmp_path], tmp_path, None)


def test_the_archive_is_downloaded_once_with_its_digest(tmp_path):
    images, calls = ATTACK["images"], []

    def download(url, path, sha256):
        calls.append((url, sha256))
        path.touch()

    for _ in range(2):
        found = sources.find_images(images, [], tmp_path, download)
    assert found == [tmp_path / images["files"][-1]]
    assert calls == [(images["url"], images["sha256"])]


def shipped(name):
    attack = copy.deepcopy(ATTACK)
    update_config(attack, yaml.safe_load((CONFIG / name).read_text(encoding="utf-8"))["attack"])
    return attack


def test_the_default_plan_is_the_papers():
    runs = plan.planned_runs(ATTACK)
    limits = {run.method: plan.budget_limits(ATTACK, run.budget) for run in runs["paper"]}
    assert limits["CSHT"] == {"k": 37632, "l2": 2000}
    assert limits["DF-UAP"] == limits["HP-UAP"] == limits["GAN"] == {"k": 150528, "linf": 10}
    assert {run.budget for run in runs["equal"]} == {"k0.25"}
    assert plan.budget_limits(ATTACK | {"side": 112}, "k1") == {"k": 37632, "l2": 1000}


def test_only_rows_with_more_passes_are_also_stopped_early():
    attack = shipped("attack.yaml")
    attack["methods"]["CSHT"]["passes"] = 2 * attack["passes"]
    early = {row: plan.early_passes(attack, row) for row in attack["rows"]}
    assert early == dict.fromkeys(attack["rows"]) | {"CSHT": attack["passes"]}


@pytest.mark.parametrize(
    "fooled, rise", [([0.4, 0.45, 0.45], 0), ([0.1, 0.2, 0.4], 20), ([0.1, 0.3, 0.25], -5)]
)
def test_a_curve_that_rises_in_its_second_half_is_named(fooled, rise):
    curve = [{"passes": n, "fooled": share} for n, share in zip([20, 50, 100], fooled, strict=True)]
    run = dict.fromkeys(summary.RUN, "x") | {"late_rise_pct": summary.late_rise(curve)}
    assert run["late_rise_pct"] == pytest.approx(rise)
    assert len(summary.still_rising(pd.DataFrame([run]))) == (rise > 0)


def test_a_table_has_notes_on_its_own_rows_alone():
    rows = [("net", "GAN", "linf", 0, 9, ""), ("net", "GAN", "k0.25", 0, 0, "rate")]
    runs = pd.DataFrame(rows, columns=[*summary.RUN, "late_rise_pct", "on_edge"])
    (rising,) = summary.search_notes(ATTACK, runs, [plan.AttackRun("GAN", "linf")])
    (edge,) = summary.search_notes(ATTACK, runs, [plan.AttackRun("GAN", "k0.25")])
    assert rising.startswith("GAN (net, l∞ ≤ 10) may gain") and "9.0 points" in rising
    assert edge.endswith("won on its grid's edge: rate.")
    assert summary.search_notes(ATTACK, runs.iloc[:0], [plan.AttackRun("GAN", "linf")]) == []


def test_a_search_on_another_network_is_refused_and_rounding_is_not(tmp_path):
    gaps, clean, search = np.linspace(-9, 9, 200), tmp_path / "clean", tmp_path / "search"
    write_table({"split": ["fit"] * 100 + ["tune"] * 100, "gap": gaps}, clean)
    fingerprint = gaps[100 : 100 + FINGERPRINT_IMAGES]
    write_table({"delta": [0]}, search, fingerprint=list(fingerprint + 1e-4))
    assert network_difference(search, clean) == pytest.approx(1e-4)
    # No prediction changes sign, yet the network is another.
    for other in (fingerprint * 1.01, fingerprint[:9], fingerprint * np.nan):
        write_table({"delta": [0]}, search, fingerprint=list(other))
        with pytest.raises(InputError, match="search: this search attacked another network"):
            network_difference(search, clean)
    write_table({"delta": [0]}, search)
    assert np.isnan(network_difference(search, clean))


def test_the_cpu_config_fixes_its_seeds_trials_and_precision():
    attack = shipped("cpu.yaml")
    assert attack["precision"] == "float32"
    for run in plan.distinct_runs(attack):
        # Exact draws nothing, so further seeds would repeat its first.
        seeds = {"CSHT": 5, "Exact": 1}.get(run.method, 3)
        trials = {"CSHT": 1, "Exact": 3, "Noise": 1}.get(run.method, 2)
        assert len(plan.seeds_of(attack, run)) == seeds
        assert len(plan.candidates(plan.search_settings(attack, run))) == trials
    longer = {row: plan.early_passes(attack, row) for row in attack["rows"]}
    assert {row for row, passes in longer.items() if passes} == {"GAN", "CSHT", "Exact"}
    assert set(longer.values()) == {None, attack["passes"]}


def test_every_row_of_the_default_config_has_the_same_passes_and_trials():
    attack = shipped("attack.yaml")
    runs = [run for run in plan.planned_runs(attack)["equal"] if run.method != "Noise"]
    grids = {run.method: plan.candidates(plan.search_settings(attack, run)) for run in runs}
    every = sum(grids.values(), [])
    assert {one["passes"] for one in every} == {attack["passes"]}
    for one in every:  # none of these, which would override the passes
        assert not one.keys() & {"steps", "epochs"} and not one.keys() >= {"stages", "stage_length"}
    exact = [one["step"] for one in grids.pop("Exact")]
    assert exact == [one["step"] for one in grids["CSHT"] if one["stage_length"] == 2]
    assert len({len(grid) for grid in grids.values()}) == 1


@pytest.mark.parametrize("name", ["attack.yaml", "cpu.yaml"])
def test_the_shipped_csht_is_the_papers_algorithm_in_the_papers_setting(name):
    attack, run = shipped(name), plan.AttackRun("CSHT", "k0.25")
    for one in plan.candidates(plan.search_settings(attack, run)):
        assert one.keys() == {"step", "stage_length", "batch", "passes"}
    assert plan.seeds_of(attack, run)[:3] == [0, 1, 2] and "ResNet-34" in attack["models"]
    runs = pd.DataFrame([("ResNet-34", *run, 42)], columns=[*summary.RUN[:3], "fooled_pct"])
    table = summary.versus_paper(attack, pd.read_csv(CONFIG / "published.csv"), runs, [run])
    assert list(table.dropna(subset="difference")["verdict"]) == ["matches"]


def test_a_methods_own_settings_apply_to_each_of_its_grids():
    grids = [{"step": [1, 2], "stage_length": 2}, {"step": 3, "stage_length": 9}]
    found = plan.candidates({"algorithm": "csht", "grids": grids, "marks": [0.5], "batch": 4})
    assert [tuple(one.values()) for one in found] == [(1, 2, 4), (2, 2, 4), (3, 9, 4)]
    found = plan.candidates({"algorithm": "csht", "grids": grids, "step": 7})
    assert [tuple(one.values()) for one in found] == [(7, 2), (7, 9)]


def test_a_figure_or_a_method_may_take_fewer_seeds():
    attack = ATTACK | {"longer": {"methods": ["x", "GAN"], "seeds": 1}}
    attack["methods"] = ATTACK["methods"] | {"x": {"algorithm": "csht", "step": 1, "passes": 9}}
    runs = [*plan.planned_runs(attack)["longer"], plan.AttackRun("Exact", "k0.25")]
    assert [plan.seeds_of(attack, run) for run in runs] == [[0], [0, 1, 2], [0]]
    assert [plan.search_settings(attack, run)["passes"] for run in runs] == [9, 120000, 120000]


def test_the_l_infinity_budget_may_have_rates_of_its_own():
    attack = ATTACK | {"methods": {"x": {"algorithm": "nag", "rate": 1, "linf_rate": [2, 3]}}}
    runs = [plan.AttackRun("x", budget) for budget in ("k0.25", "linf")]
    grids = [plan.candidates(plan.search_settings(attack, run)) for run in runs]
    assert grids == [[{"passes": 120000, "rate": rate} for rate in own] for own in ([1], [2, 3])]


def test_a_winner_on_the_edge_of_its_grid_is_named():
    grid = plan.candidates({"algorithm": "df-uap", "towards": [0, 1], "rate": [9, 1, 3]})
    trials = [{"settings": settings} for settings in grid]
    assert [summary.on_edge(trials, chosen) for chosen in range(3)] == [["rate"], ["rate"], []]


@pytest.mark.parametrize(
    "method, message",
    [
        ({"algorithm": "df-uap", "towards": 0, "step": 1}, "Did you mean 'steps'"),
        ({"algorithm": "hp-uap", "towards": 0}, "hp-uap needs `cutoff`"),
        ({"algorithm": "exact", "grids": [{"step": 1}, {"step": 1, "batch": 2}]}, "'batch'"),
    ],
)
def test_bad_settings_are_refused_before_any_job(method, message):
    with pytest.raises(InputError, match=message):
        plan.planned_runs(ATTACK | {"rows": ["x"], "methods": ATTACK["methods"] | {"x": method}})


def test_fooling_is_against_the_clean_prediction():
    labels, clean = np.array([0, 0, 1, 1]), np.array([-2.0, -1, 3, -0.5])
    figures = summary.measure(labels, clean, np.array([clean - 9]), np.array([[[0, 3, -4.0]]]))
    assert figures == {
        "clean_accuracy_pct": 75,
        "clean_auc": 1,
        "fooled_pct": 25,
        "fooled_class0_pct": 0,
        "fooled_class1_pct": 50,
        "auc": 1,
        "l0": 2,
        "l2": 5,
        "linf": 4,
    }


def test_no_network_stands_in_for_a_published_one():
    runs = pd.DataFrame(
        [(m, "CSHT", "k0.25", f) for m in ("alexnet", "other") for f in (40, 44)],
        columns=["model", "method", "budget", "fooled_pct"],
    )
    published, rows = pd.read_csv(CONFIG / "published.csv"), [plan.AttackRun("CSHT", "k0.25")]
    attack = ATTACK | {"models": ["alexnet", "VGG-16", "other"]}
    few = {"splits": ATTACK["splits"] | {"evaluate": 999}}
    for change in ({"side": 64}, {"finetune": {"backbone_rate": 0}}, few):
        reduced = summary.versus_paper(attack | change, published, runs, rows)
        assert list(reduced.dropna(subset="difference")["verdict"]) == ["not comparable"]
    table = summary.versus_paper(attack, published, runs, rows)
    cells = table[table["method"] == "CSHT"].set_index("setting")
    assert cells.loc["alexnet", "difference"] == pytest.approx(42 - 48.17)
    assert list(cells.loc[["alexnet", "VGG-16", "VGG-19", "other"], "verdict"]) == [
        "lower",
        "unavailable",
        "not run",
        "not in the paper",
    ]
    cell = summary.fooling_table(ATTACK | {"models": ["other"]}, runs, rows).loc[0, "other"]
    assert cell == "42.00±2.83"
    cell = summary.fooling_table(ATTACK | {"models": ["other"]}, runs[:3], rows).loc[0, "other"]
    assert cell == "40.00 (one seed)"
