"""Choose the device and the precision of a search."""

import ctypes
import fcntl
import itertools
import os
import platform
import shutil
import subprocess
from pathlib import Path

import torch
from llvmlite import binding

from sparseauc.core.errors import InputError

_ADVICE = (
    "PyPI's torch needs a driver and a card that run CUDA 13. For a CUDA 12 build: pip install "
    '--force-reinstall "torch<2.15" torchvision --index-url https://download.pytorch.org/whl/cu126'
    " . To use the CPU on purpose, set CUDA_VISIBLE_DEVICES=-1."
)


def _nvidia_gpu() -> str | None:
    """The first GPU that the driver offers this process, unless the user has hidden them all."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return None
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    return listing.split(" (UUID")[0].strip() if listing.startswith("GPU ") else None


def claim_card(cards: int, folder: Path) -> int:
    """The number of a card that no other job of this run holds, of `cards` on this machine.

    Snakemake counts the GPUs that are in use, but does not say which are free. So each job locks
    the first free file in `folder` until its process ends, however it ends. Jobs share the cards
    evenly if there are more jobs than cards.
    """
    if cards <= 1:
        return 0
    folder.mkdir(parents=True, exist_ok=True)
    for slot in itertools.count():
        descriptor = os.open(folder / f"{platform.node()}.{slot}", os.O_CREAT | os.O_RDWR, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(descriptor)
    return slot % cards


def best_device() -> torch.device:
    """A GPU that no other job holds, set up so that runs repeat. Without a GPU, the CPU.

    Raises
    ------
    InputError
        If the machine has an NVIDIA GPU that torch cannot use. Hours of work would otherwise
        become weeks on one CPU thread, with nothing to show why.
    """
    gpu = _nvidia_gpu()
    if not gpu and not torch.cuda.is_available():
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS reads it as it starts
    device = torch.device("cuda", claim_card(torch.cuda.device_count(), Path(".snakemake/cards")))
    try:
        torch.cuda.set_device(device)
        torch.ones(1, device=device).sum().item()  # a card can be seen and yet have no kernels
    except (AssertionError, AttributeError, RuntimeError) as error:
        build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "the CPU only"
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise InputError(
            f"torch {torch.__version__}, built for {build}, cannot use {gpu or 'the GPU'}: "
            f"{cause}. {_ADVICE}"
        ) from error
    # Only a warning, since the pooling in AlexNet and VGG has no deterministic backward kernel.
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.backends.cudnn.allow_tf32 = False  # it would round float32 inputs to ten bits
    return device


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks for the rest of this process, and not give them back.

    Otherwise every batch's activations are fresh pages, which cost a search a fifth of its time.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max, libc = -1, -4, ctypes.CDLL(None)  # the numbers of malloc.h
        libc.mallopt(mmap_max, 0)
        libc.mallopt(trim_threshold, 2**31 - 1)


def search_precision(device: torch.device, choice: str = "auto") -> torch.dtype:
    """The type that `choice` names. "auto" is bfloat16 where the hardware computes in it."""
    if choice != "auto":
        return {"float32": torch.float32, "bfloat16": torch.bfloat16}[choice]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and binding.get_host_cpu_features().get("avx512bf16", False)
    return torch.bfloat16 if native else torch.float32
