"""Find pretrained weights and images: in the data folders, in a cache, or upstream."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sparseauc.core.errors import InputError, unknown_name

# (address, file to write, SHA-256); None stands for a run that is offline.
Download = Callable[[str, Path, str | None], object] | None

# The paper's networks by torchvision's names, and where timm keeps the same weights as safetensors.
_PAPERS = ("alexnet", "resnet-34", "vgg-16", "vgg-19", "googlenet")
_ON_THE_HUB = {"resnet34": "resnet34.tv_in1k", "vgg16": "vgg16.tv_in1k", "vgg19": "vgg19.tv_in1k"}
# The SHA-256 of torchvision's own files.
OFFICIAL_DIGESTS = {
    "alexnet": "7be5be791159472b1fbf3c69796f7cb30dca7ad8466c2df70058c37116cdee02",
    "googlenet": "1378be20a8e875cf1568b8a71654e704449655e34711a959a38b04fb34905cef",
    "vgg16": "397923af8e79cdbb6a7127f12361acd7a2f83e06b05044ddf496e83de57a5bf0",
    "vgg19": "dcbb9e9dad569fff7a846263a77324fc34978fea2bfb039c012d710e1776ae44",
}


class Unavailable(Exception):
    """Nothing local, and no download. The message says why, and where to put the file."""


def torchvision_name(model: str) -> str | None:
    """torchvision's name for one of the paper's five networks, or None for any other."""
    return model.lower().replace("-", "") if model.lower() in _PAPERS else None


def _find(patterns: Iterable[str], folders: Sequence[str | Path]) -> list[Path]:
    """The matches of the first pattern that has any: as a path, or anywhere below a folder."""
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if path.exists():
            return [path]
        if path.is_absolute():
            found = sorted(path.parent.glob(path.name))
        else:
            found = next(filter(None, (sorted(Path(f).rglob(pattern)) for f in folders)), [])
        if found:
            return found
    return []


def _fetch(what: str, url: str, sha256: str | None, cache: Path, download: Download) -> Path:
    path, cause = cache / url.rsplit("/", 1)[-1], "offline is set"
    try:
        if download and not path.exists():
            download(url, path, sha256)
    except InputError as error:
        cause = str(error)
    if not path.exists():
        raise Unavailable(f"No {what}: {cause}. Put {url} in one of data_dirs and run again.")
    return path


def _from_the_hub(model: str, name: str, offline: bool) -> Path:
    import timm
    from huggingface_hub import hf_hub_download

    known = timm.list_pretrained()
    if name not in known and name not in timm.list_models(pretrained=True, include_tags=False):
        hint = unknown_name("network", name, known).split(" Known:")[0]
        raise InputError(f"attack.models: {hint} Use one of the paper's five or a timm name.")
    try:
        if not (repository := timm.get_pretrained_cfg(name).hf_hub_id):
            raise OSError("timm keeps these weights outside the Hugging Face Hub")
        return Path(hf_hub_download(repository, "model.safetensors", local_files_only=offline))
    except Exception as error:  # the hub's HTTP errors share no base class
        raise Unavailable(
            f"No weights for {model}: {str(error).strip().rstrip('.')}. "
            f"Put {name}.safetensors in one of data_dirs and run again."
        ) from error


def find_weights(
    model: str, folders: Sequence[str | Path], cache: Path, download: Download
) -> Path:
    """The file of pretrained weights for `model`, as safetensors where those exist."""
    import torch
    from torchvision.models import get_model_weights

    known = torchvision_name(model)
    name = _ON_THE_HUB.get(known, known) if known else model
    patterns = [f"{name}.safetensors", f"{known or name}.pth"]
    if known:
        patterns, folders = [*patterns, f"{known}-*.pth"], [*folders, torch.hub.get_dir()]
    if found := _find(patterns, folders):
        return found[0]
    if name != known:
        return _from_the_hub(model, name, offline=not download)
    url = get_model_weights(name).IMAGENET1K_V1.url
    return _fetch(f"weights for {model}", url, OFFICIAL_DIGESTS[name], cache, download)


def find_images(
    images: Mapping[str, Any], folders: Sequence[str | Path], cache: Path, download: Download
) -> list[Path]:
    """The user's `path` if there is one, otherwise the paper's cats and dogs."""
    if images["path"]:
        if found := _find([images["path"]], folders):
            return found
        raise InputError(f"attack.images.path: {images['path']} does not exist.")
    found = _find(images["files"], [*folders, cache])
    return found or [_fetch("images", images["url"], images["sha256"], cache, download)]
