import multiprocessing
import os
import platform
import runpy
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("timm")

from sparseauc.attack import agreement, devices, networks  # noqa: E402
from sparseauc.attack.images import Images  # noqa: E402
from sparseauc.attack.methods import ALGORITHMS  # noqa: E402
from sparseauc.attack.methods.base import AttackProblem, ScoredImages  # noqa: E402
from sparseauc.attack.networks import Classifier  # noqa: E402
from sparseauc.attack.projections import Budget  # noqa: E402
from sparseauc.attack.target import Target  # noqa: E402
from sparseauc.core.errors import InputError  # noqa: E402

CPU, META = torch.device("cpu"), torch.device("meta")
SETTINGS = {
    "csht": dict(step=1, stages=1, stage_length=1, output="last", passes=1),
    "exact": dict(step=1, passes=1),
    "anchored-csht": dict(step=1, towards=0, stages=1, stage_length=1, passes=1),
    "df-uap": dict(towards=0, passes=1),
    "hp-uap": dict(towards=0, passes=1, cutoff=2),
    "nag": dict(passes=4, batch=2, width=1),
    "noise": {},
}
without_cuda = pytest.mark.skipif(torch.cuda.is_available(), reason="this torch can use a GPU")


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """Put an nvidia-smi on the path that prints what it is told to."""

    def install(listing):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return install


@without_cuda
def test_a_gpu_that_torch_cannot_use_stops_the_job(driver, monkeypatch):
    driver("GPU 0: Tesla V100 (UUID: GPU-1)")
    with pytest.raises(InputError, match="cannot use GPU 0: Tesla V100: .*CUDA 12 build"):
        devices.best_device()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert devices.best_device() == CPU


@without_cuda
def test_no_driver_or_no_card_means_the_cpu(driver):
    assert devices.best_device() == CPU
    driver("No devices were found")
    assert devices.best_device() == CPU


def test_a_gpu_is_set_up_to_repeat(driver, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    asked = []
    monkeypatch.setattr(torch, "use_deterministic_algorithms", lambda on, **_: asked.append(on))
    assert devices.best_device().type == "cuda"
    assert asked == [True] and not torch.backends.cudnn.allow_tf32
    assert os.environ["CUBLAS_WORKSPACE_CONFIG"] in (":4096:8", ":16:8")


def test_jobs_take_different_cards_and_a_killed_job_frees_its_own(tmp_path):
    with multiprocessing.get_context("fork").Pool(1) as other_job:
        assert other_job.apply(devices.claim_card, (3, tmp_path)) == 0
        assert devices.claim_card(3, tmp_path) == 1
    assert [devices.claim_card(3, tmp_path) for _ in range(4)] == [0, 2, 0, 1]


def test_a_job_computes_on_the_card_that_it_claimed(driver, monkeypatch, tmp_path):
    used = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", used.append)
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    monkeypatch.setattr(torch, "use_deterministic_algorithms", lambda *_, **__: None)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    chosen = [devices.best_device(), devices.best_device()]
    assert chosen == used == [torch.device("cuda:0"), torch.device("cuda:1")]


@pytest.mark.parametrize("fault", [None, "unsteady", "backwards"])
def test_the_gpu_check_passes_only_a_device_that_repeats_and_agrees(fault, monkeypatch):
    def tried(classifier, device, *precision):
        target = Target(classifier, device, *precision)
        if device is not card or not fault:
            return target
        change = {"unsteady": lambda g: g * (1 + torch.rand(g.shape) / 100), "backwards": torch.neg}

        def spoil(module, inputs):
            if inputs[0].requires_grad:
                inputs[0].register_hook(change[fault])

        target.model.backbone.register_forward_pre_hook(spoil)
        return target

    torch.manual_seed(0)
    card, layers = torch.device("cpu"), [torch.nn.Conv2d(3, 4, 3), torch.nn.Flatten()]
    monkeypatch.setattr(networks, "_timm_backbone", lambda *_: torch.nn.Sequential(*layers))
    monkeypatch.setattr(agreement, "Target", tried)
    model = Classifier("tiny", 16, None)
    model.head[-1].bias.data[0] += 3  # every image is in the targeted class already
    rows = list(agreement.compare(model, card, "float32", batch=2, width=1))
    assert [row["algorithm"] for row in rows] == list(ALGORITHMS)
    assert [row["passed"] for row in rows] == [not fault] * 6 + [True]
    assert [row["repeats"] for row in rows[:5]] == [fault != "unsteady"] * 5


@pytest.mark.parametrize("passed", [True, False])
def test_the_gpu_check_writes_its_table_only_if_every_attack_passes(passed, tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "best_device", lambda: torch.device("cuda"))
    monkeypatch.setattr(networks, "Classifier", lambda *_: None)
    monkeypatch.setattr(agreement, "compare", lambda *_: [{"passed": True}, {"passed": passed}])
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "A card")
    weights = {"A": {"reason": "No weights."}, "B": {"reason": None, "files": ["B.pth"]}}
    params, table = SimpleNamespace(weights=weights, side=16, precision="auto"), tmp_path / "t.csv"
    main = runpy.run_path(Path(__file__).parents[2] / "workflow/scripts/attack/gpu_check.py")[
        "main"
    ]
    with nullcontext() if passed else pytest.raises(InputError, match="did not repeat"):
        main(SimpleNamespace(threads=torch.get_num_threads(), params=params, output=[table]))
    assert table.read_text().count("True,A card") == 2 if passed else not table.exists()


@pytest.mark.parametrize("native, expected", [(True, torch.bfloat16), (False, torch.float32)])
def test_bfloat16_is_chosen_only_where_the_hardware_has_it(native, expected, monkeypatch):
    monkeypatch.setattr(devices.binding, "get_host_cpu_features", lambda: {"avx512bf16": native})
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation: native or including_emulation
    )
    for device in (CPU, torch.device("cuda")):
        assert devices.search_precision(device) == expected
        assert devices.search_precision(device, "float32") == torch.float32


@pytest.fixture
def blind(monkeypatch):
    """A meta tensor has no values, but refuses to meet a CPU tensor."""
    cpu = torch.Tensor.cpu
    monkeypatch.setattr(torch.Tensor, "cpu", lambda t: torch.ones(t.shape) if t.is_meta else cpu(t))


@pytest.mark.parametrize(
    "name, width, layer",
    [
        ("AlexNet", 4096, 256),
        ("ResNet-34", 512, 256),
        ("VGG-16", 4096, 512),
        ("VGG-19", 4096, 512),
        ("GoogleNet", 1024, 832),
    ],
)
def test_every_attack_on_the_papers_networks_stays_on_the_device(name, width, layer, blind):
    model = Classifier(name, 64, None)
    assert [tuple(p.shape) for p in model.head.parameters()][::2] == [(512, width), (2, 512)]
    target, maps = Target(model, META, torch.bfloat16), []
    assert not any(isinstance(part, torch.nn.BatchNorm2d) for part in target.model.modules())
    target.hidden_layer().register_forward_hook(lambda *call: maps.append(call[2]))
    pixels = target.pixels(Images(np.zeros((2, 64, 64, 3), np.uint8), np.arange(2), ["", ""]))
    images = ScoredImages(pixels, torch.arange(2), target.all_gaps(pixels))
    # Only NAG looks inside the network, so one network is enough for the others.
    for algorithm in SETTINGS if name == "AlexNet" else ["nag"]:
        problem = AttackProblem(target, images, Budget(k=99, l2=9), seed=0)
        attack = ALGORITHMS[algorithm](problem, **SETTINGS[algorithm])
        for step in range(max(attack.ends, default=0)):
            attack.step(step)
        deltas = attack.perturbations()
        assert deltas.is_meta and deltas.dtype == torch.float32 and deltas.shape[1:] == (3, 64, 64)
    assert maps[-1].shape[1] == layer and maps[-1].dtype == torch.bfloat16


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's allocator is set")
def test_a_freed_block_is_reused_without_fresh_pages():
    program = """
import resource
from sparseauc.attack.devices import keep_freed_memory

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    b"x" * 2**26
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

faults()
fresh = faults()
keep_freed_memory()
faults()
assert faults() < fresh / 10
"""
    subprocess.run([sys.executable, "-c", program], check=True)
