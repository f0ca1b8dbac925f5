"""Find pretrained weights and images: in the data folders, in a cache, or upstream."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sparseauc.attack.plan import find_files, torchvision_name, weight_patterns
from sparseauc.core.errors import InputError, unknown_name


class Unavailable(Exception):
    """Nothing local, and no download. The message says why, and where to put the file."""


def _torchvision_weights(name: str, offline: bool) -> Path:
    import torch
    from torchvision.models import get_model_weights

    url = get_model_weights(name).IMAGENET1K_V1.url
    path = Path(torch.hub.get_dir(), "checkpoints", url.rsplit("/", 1)[1])
    if not path.exists():
        if offline:
            raise OSError(f"offline is set, so {url} was not tried")
        path.parent.mkdir(parents=True, exist_ok=True)
        digest = re.split(r"[-.]", path.name)[-2]
        torch.hub.download_url_to_file(url, str(path), digest, progress=False)
    return path


def _timm_weights(name: str, offline: bool) -> Path:
    import timm
    from huggingface_hub import hf_hub_download

    known = timm.list_pretrained()
    if name not in known and name not in timm.list_models(pretrained=True, include_tags=False):
        hint = unknown_name("network", name, known).split(" Known:")[0]
        raise InputError(f"attack.models: {hint} Use one of the paper's five or a timm name.")
    repository = timm.get_pretrained_cfg(name).hf_hub_id
    if not repository:
        raise OSError("timm keeps these weights outside the Hugging Face Hub")
    return Path(hf_hub_download(repository, "model.safetensors", local_files_only=offline))


def find_weights(model: str, folders: Sequence[str | Path], offline: bool) -> Path:
    """The file of pretrained weights for `model`."""
    patterns, known = weight_patterns(model), torchvision_name(model)
    if found := find_files(patterns, folders):
        return found[0]
    try:
        return _torchvision_weights(known, offline) if known else _timm_weights(model, offline)
    except (InputError, ImportError):
        raise
    except Exception as error:  # the two hubs' HTTP clients share no base class
        raise Unavailable(
            f"No weights for {model}: {str(error).strip().rstrip('.')}. "
            f"Put {patterns[0]} in one of data_dirs and run again."
        ) from error


def find_images(
    images: Mapping[str, Any], folders: Sequence[str | Path], cache: str | Path, offline: bool
) -> list[Path]:
    """The user's `path` if there is one, otherwise the paper's cats and dogs."""
    if images["path"]:
        if found := find_files([images["path"]], [*folders]):
            return found
        raise InputError(f"attack.images.path: {images['path']} does not exist.")
    if found := find_files(images["files"], [*folders, cache]):
        return found
    url, cause = images["url"], "offline is set"
    name = url.rsplit("/", 1)[-1]
    if not offline:
        import pooch

        try:
            return [Path(pooch.retrieve(url, images["sha256"], fname=name, path=cache))]
        except (OSError, ValueError) as error:
            cause = str(error)
    raise Unavailable(f"No images: {cause}. Put {url} in one of data_dirs and run again.")
