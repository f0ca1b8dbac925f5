"""The classifiers under attack: a pretrained backbone with the paper's two-layer head."""

from collections.abc import Mapping
from pathlib import Path
from pickle import UnpicklingError

import numpy as np
import torch
from torch import Tensor, nn

from sparseauc.attack.plan import torchvision_name
from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.core.errors import InputError

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


def _torchvision_backbone(name: str, weights: Path | None) -> nn.Module:
    from torchvision.models import get_model

    # The pretrained GoogLeNet expects this rescaling of its input. Its side heads are not used.
    inception = {"transform_input": True, "aux_logits": False, "init_weights": False}
    with torch.device("meta"):  # initialising VGG's 140 million weights takes seconds
        model = get_model(name, **(inception if name == "googlenet" else {}))
    if weights:
        state = torch.load(weights, map_location="cpu", weights_only=True)
        state = {key: value for key, value in state.items() if not key.startswith("aux")}
        model.to_empty(device="cpu").load_state_dict(state)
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
        self.precision = torch.float32  # the backbone's; the rest always computes in float32
        known = torchvision_name(name)
        try:
            build = _torchvision_backbone if known else _timm_backbone
            self.backbone = build(known or name, weights).eval()
        except Exception as error:  # each weight format has exceptions of its own
            if weights is None:
                raise
            cause = "unreadable" if isinstance(error, UnpicklingError) else str(error)[:200]
            raise InputError(f"{weights}: not the weights of {name} ({cause}).") from error
        statistics = getattr(self.backbone, "pretrained_cfg", _IMAGENET)
        for key in ("mean", "std"):
            self.register_buffer(key, 255 * torch.tensor(statistics[key]).view(3, 1, 1))
        self.head = nn.Sequential(
            nn.Linear(self._width(), 512), nn.ReLU(), nn.Dropout(), nn.Linear(512, 2)
        )
        self.eval()

    @torch.no_grad()
    def _width(self) -> int:
        try:
            return self.features(torch.zeros(1, 3, self.side, self.side)).shape[1]
        except (AssertionError, RuntimeError) as error:
            raise InputError(f"attack.side: {self.name} refuses {self.side} ({error}).") from error

    def features(self, pixels: Tensor) -> Tensor:
        scaled = ((pixels - self.mean) / self.std).to(self.precision)
        return self.backbone(scaled.contiguous(memory_format=torch.channels_last)).float()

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
