"""A frozen classifier, made cheap to differentiate with respect to its input."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from sparseauc.attack.images import Images
from sparseauc.attack.networks import Classifier


def _trace(model: nn.Module, probe: Tensor) -> list[tuple[str, Any, Any]]:
    """The name, first input and output of every module, in the order in which they finish."""
    calls = []

    def recorder(name: str) -> Callable[..., None]:
        return lambda _, inputs, output: calls.append((name, inputs[0] if inputs else None, output))

    hooks = [part.register_forward_hook(recorder(name)) for name, part in model.named_modules()]
    model(probe)
    for hook in hooks:
        hook.remove()
    return calls


def _fold_batch_norm(model: nn.Module, probe: Tensor) -> nn.Module:
    """A copy with each batch norm merged into the convolution before it, where that is exact."""
    folded, parts, calls = copy.deepcopy(model), dict(model.named_modules()), _trace(model, probe)
    convolutions = {id(out): name for name, _, out in calls if type(parts[name]) is nn.Conv2d}
    for name, source, _ in calls:
        if type(parts[name]) is nn.BatchNorm2d and id(source) in convolutions:
            before = convolutions[id(source)]
            folded.set_submodule(before, fuse_conv_bn_eval(parts[before], parts[name]))
            folded.set_submodule(name, nn.Identity())
    # In some architectures a convolution also feeds a skip connection.
    exact = torch.allclose(folded.features(probe), model.features(probe), rtol=1e-3, atol=1e-3)
    return folded if exact else copy.deepcopy(model)


class Target:
    """A private copy of `classifier` in evaluation mode, which no attack can change."""

    def __init__(self, classifier: Classifier, device: torch.device) -> None:
        self.device, self.side = device, classifier.side
        self.passes = 0  # images sent forward and back
        # Small batches stay in a CPU's cache; large ones keep a GPU busy.
        self.chunk = 16 if device.type == "cpu" else 64
        shape = (1, 3, self.side, self.side)
        self._probe = 255 * torch.rand(shape, generator=torch.Generator().manual_seed(0))
        with torch.no_grad():
            model = _fold_batch_norm(classifier.cpu().eval(), self._probe)
        self.model = model.requires_grad_(False).to(device, memory_format=torch.channels_last)

    def pixels(self, images: Images) -> Tensor:
        """The images on the device, as uint8 of shape (n, 3, side, side)."""
        return torch.from_numpy(images.pixels).to(self.device).permute(0, 3, 1, 2)

    def gaps(self, pixels: Tensor, delta: Tensor) -> Tensor:
        """Logit of class 1 minus logit of class 0, after adding `delta` and clipping."""
        self.passes += len(pixels) * (delta.requires_grad and torch.is_grad_enabled())
        logits = self.model((pixels + delta).clamp(0, 255))
        return logits[:, 1] - logits[:, 0]

    @torch.no_grad()
    def all_gaps(self, pixels: Tensor, delta: Tensor | None = None) -> Tensor:
        """`gaps` of any number of images; the clean ones without `delta`."""
        delta = torch.zeros(()) if delta is None else delta
        delta = delta.to(self.device)
        return torch.cat([self.gaps(part, delta) for part in pixels.split(self.chunk)])

    @torch.no_grad()
    def hidden_layer(self) -> nn.Module:
        """The last feature map at about 1/16 of the input's side: res4f in a ResNet-50."""
        calls = _trace(self.model.backbone, self._probe.to(self.device))
        outputs = [(name, out) for name, _, out in calls if isinstance(out, Tensor)]
        if any(out.ndim == 3 for _, out in outputs):  # a transformer has tokens, not maps
            return self.model.backbone
        maps = [name for name, out in outputs if out.ndim == 4 and out.shape[2] >= self.side / 20]
        return self.model.backbone.get_submodule(maps[-1])
