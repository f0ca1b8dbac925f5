"""The classifiers under attack: a pretrained backbone with the paper's two-layer head."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from sparseauc.attack.sources import OFFICIAL_DIGESTS, torchvision_name
from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.core.digests import file_digest
from sparseauc.core.errors import InputError

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
# timm's VGG has convolutions for these linear layers of torchvision's.
_TIMM_VGG = {"pre_logits.fc1": 0, "pre_logits.fc2": 3, "head.fc": 6}
_UNSAFE = "torch cannot load it safely; use safetensors or torchvision's own file"


def _torchvision_state(path: Path) -> dict[str, Tensor]:
    if path.suffix == ".safetensors":
        state = load_file(path)
    else:
        # torch 2.16 loads files from before its zip format, such as three of torchvision's, only
        # with the full unpickler. That can run code, so no other file gets it.
        official = file_digest(path) in OFFICIAL_DIGESTS.values()
        state = torch.load(path, map_location="cpu", weights_only=not official)
    for layer, place in _TIMM_VGG.items():
        if f"{layer}.weight" in state:
            state[f"classifier.{place}.weight"] = state.pop(f"{layer}.weight").flatten(1)
            state[f"classifier.{place}.bias"] = state.pop(f"{layer}.bias")
    return {key: value for key, value in state.items() if not key.startswith("aux")}


def _torchvision_backbone(name: str, weights: Path | None) -> nn.Module:
    from torchvision.models import get_model

    # The pretrained GoogLeNet expects this rescaling of its input. Its side heads are not used.
    inception = {"transform_input": True, "aux_logits": False, "init_weights": False}
    with torch.device("meta"):  # initialising VGG's 140 million weights takes seconds
        model = get_model(name, **(inception if name == "googlenet" else {}))
    if weights:
        model.load_state_dict(_torchvision_state(weights), assign=True)
    if hasattr(model, "fc"):
        model.fc = nn.Identity()
    else:
        model.classifier[-1] = nn.Identity()
    if not weights:
        for tensor in model.to_empty(device="cpu").state_dict().values():
            tensor.zero_()
    return model


def _timm_backbone(name: str, weights: Path | None) -> nn.Module:
    import timm

    overlay = {"file": str(weights)} if weights else None
    return timm.create_model(
        name, pretrained=bool(weights), pretrained_cfg_overlay=overlay, num_classes=0
    )


class Classifier(nn.Module):
    """Maps pixels in 0-255, of shape (n, 3, side, side), to two logits.

    `name` is one of the paper's five networks or a timm name. Without `weights` the backbone is
    only a shell, for `load_state_dict` to fill.
    """

    def __init__(self, name: str, side: int, weights: Path | None) -> None:
        super().__init__()
        self.name, self.side = name, side
        known = torchvision_name(name)
        try:
            build = _torchvision_backbone if known else _timm_backbone
            self.backbone = build(known or name, weights).eval()
        except Exception as error:  # each weight format has exceptions of its own
            if weights is None:
                raise
            cause = _UNSAFE if "weights_only" in str(error) else str(error)[:200]
            raise InputError(f"{weights}: not the weights of {name} ({cause}).") from error
        statistics = getattr(self.backbone, "pretrained_cfg", _IMAGENET)
        for key in ("mean", "std"):
            self.register_buffer(key, 255 * torch.tensor(statistics[key]).view(3, 1, 1))
        self.head = nn.Sequential(
            nn.Linear(self._width(), 512), nn.ReLU(), nn.Dropout(), nn.Linear(512, 2)
        )
        self.eval()

    @property
    def precision(self) -> torch.dtype:
        """The type in which the backbone computes, which may be lower than the rest's."""
        return next(self.backbone.parameters()).dtype

    @torch.no_grad()
    def _width(self) -> int:
        try:
            return self.features(torch.zeros(1, 3, self.side, self.side)).shape[1]
        except (AssertionError, RuntimeError) as error:
            raise InputError(f"attack.side: {self.name} refuses {self.side} ({error}).") from error

    def features(self, pixels: Tensor) -> Tensor:
        scaled = ((pixels - self.mean) / self.std).to(self.precision)
        features = self.backbone(scaled.contiguous(memory_format=torch.channels_last))
        return features.to(self.get_buffer("mean").dtype)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.features(pixels))

    def write(self, path: str | Path, **metadata: object) -> None:
        state: Mapping[str, Tensor] = self.state_dict()
        values = [tensor.cpu().contiguous().numpy().tobytes() for tensor in state.values()]
        table = {"tensor": list(state), "values": values}
        write_table(table, path, model=self.name, side=self.side, **metadata)

    @classmethod
    def read(cls, path: str | Path) -> "Classifier":
        metadata, table = read_metadata(path), read_table(path)
        classifier = cls(metadata["model"], metadata["side"], None)
        stored = dict(zip(table["tensor"].to_pylist(), table["values"], strict=True))
        for key, tensor in classifier.state_dict().items():
            values = np.frombuffer(stored[key].as_buffer(), tensor.numpy().dtype)
            tensor.numpy()[...] = values.reshape(tensor.shape)
        return classifier
