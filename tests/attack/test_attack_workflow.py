import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.experiments.provenance import processor

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"
MODEL = "test_resnet.r160_in1k"
CONFIG = {
    "offline": True,
    "data_dirs": ["data"],
    "attack": {
        "models": [MODEL],
        "side": 32,
        "seeds": [0],
        "images": {"path": "pets", "classes": ["=cat", "dog"]},
        "splits": {"finetune": 8, "fit": 4, "tune": 4, "evaluate": 4},
        "rows": ["CSHT"],
        "curve": {"methods": ["CSHT"], "shares": [0.25]},
        "passes": 1,
        "methods": {
            "CSHT": {"grids": [{"step": [1e7, 1e8]}], "stage_length": 2, "batch": 2, "passes": 14}
        },
    },
}


def snakemake(folder, *options, target="results/table3.csv", code=0):
    command = [sys.executable, "-m", "snakemake", "-s", SNAKEFILE, "-d", folder, "--cores", "1"]
    done = subprocess.run(
        [*command, "--configfile", folder / "config.yaml", *options, "--", *target.split()],
        capture_output=True,
        text=True,
        env=os.environ | {"HF_HUB_CACHE": str(folder / "hub"), "CUDA_VISIBLE_DEVICES": "-1"},
    )
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


def test_the_cpu_config_plans_its_table_and_the_gpu_check(tmp_path):
    shutil.copy(SNAKEFILE.parent / "config/cpu.yaml", tmp_path / "config.yaml")
    planned = snakemake(tmp_path, "--dry-run", target="results/cpu/table3.csv gpu_check")
    assert all(f"rule {name}:" in planned for name in ("table3", "gpu_check"))
    assert "sources/ResNet-34.json" in planned


def test_a_later_seed_waits_for_the_first_only_if_there_is_a_setting_to_choose(tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    path = f"results/work/attack/{MODEL}/{{}}/k0.25/seed{{}}/search.parquet".format
    planned = snakemake(tmp_path, "--dry-run", target=f"{path('CSHT', 1)} {path('Noise', 1)}")
    assert path("CSHT", 0) in planned
    assert path("Noise", 1) in planned and path("Noise", 0) not in planned


@pytest.mark.parametrize("gpus, asked", [(0, ""), (1, ":ngpus=1")])
def test_the_generic_profile_names_gpus_only_for_a_job_that_needs_one(gpus, asked):
    profile = SNAKEFILE.parent / "workflow/profiles/generic/config.yaml"
    command = yaml.safe_load(profile.read_text())["cluster-generic-submit-cmd"]
    resources = SimpleNamespace(mem_mb=5, runtime=9, gpu=gpus)
    command = "echo " + command.format(rule="job", threads=1, resources=resources)
    assert f"select=1:ncpus=1:mem=5mb{asked}" in subprocess.getoutput(command).split()


@pytest.mark.whole_run
def test_the_gpu_check_fails_without_a_card(tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    assert "gpu_check needs an NVIDIA GPU" in snakemake(tmp_path, target="gpu_check", code=1)
    assert not (tmp_path / "results/gpu_check.csv").exists()


@pytest.mark.whole_run
def test_table3_from_a_users_folder_once_the_weights_arrive(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("=cat", "dog"):
        (tmp_path / "pets" / name).mkdir(parents=True)
        for number in range(10):
            image = Image.fromarray(rng.integers(256, size=(40, 50), dtype=np.uint8))
            image.save(tmp_path / "pets" / name / f"{number}.PNG")
    (tmp_path / "pets/dog/broken.jpg").write_text("not an image")
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    results = tmp_path / "results"

    assert f"Put {MODEL}.safetensors in one of data_dirs" in snakemake(tmp_path)
    assert list(pd.read_csv(results / "table3.csv")[MODEL]) == ["unavailable"]

    (tmp_path / "data").mkdir()
    torch.manual_seed(0)
    torch.save(timm.create_model(MODEL).state_dict(), tmp_path / f"data/{MODEL}.pth")
    assert "Skipped pets/dog/broken.jpg" in snakemake(tmp_path)
    table, run = (pd.read_csv(results / f"table3{end}.csv").iloc[0] for end in ("", "_details"))
    assert table[MODEL] == f"{run['fooled_pct']:.2f} (one seed)"
    assert run["fooled_pct"] == (run["fooled_=cat_pct"] + run["fooled_dog_pct"]) / 2
    assert "skipped 1 corrupt" in table["protocol"]
    assert run["l0"] == 768 and 0 < run["l2"] <= 2000 * 32 / 224
    assert pd.read_csv(results / "table3_tuning.csv")["chosen"].sum() == 1
    assert pd.read_csv(results / "table3_passes.csv")["passes"].max() == run["passes"] <= 14
    # One pass pays for no stage, so at equal passes the perturbation is still empty.
    assert pd.read_csv(results / "table3_equal_passes.csv")[MODEL][0] == "0.00 (one seed)"
    kept = pd.read_csv(results / f"table3_runs/{MODEL}/CSHT/k0.25/seed0.csv").iloc[0]
    assert kept.equals(run) and run["network_difference"] == 0
    assert run["torch"] == torch.__version__ and run["cpu"] == processor()
    assert Image.open(results / "table3_examples.png").height > 500
    assert not list(results.rglob("*.checkpoint"))
    assert "Nothing to be done" in snakemake(tmp_path, "--dry-run")

    search = results / f"work/attack/{MODEL}/CSHT/k0.25/seed0/search.parquet"
    metadata = read_metadata(search)
    metadata["fingerprint"][0] += 0.1
    write_table(read_table(search), search, **metadata)
    assert "attacked another network" in snakemake(tmp_path, code=1)
