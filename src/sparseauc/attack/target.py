"""A frozen classifier, made cheap to differentiate with respect to its input."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from sparseauc.attack.convolutions import accelerate
from sparseauc.attack.images import Images
from sparseauc.attack.networks import Classifier


def _trace(model: nn.Module, probe: Tensor) -> list[tuple[str, object, object]]:
    """The name, first input and output of every module, in the order in which they finish."""
    calls: list[tuple[str, object, object]] = []

    def recorder(name: str) -> Callable[..., None]:
        return lambda _, inputs, output: calls.append((name, inputs[0] if inputs else None, output))

    hooks = [part.register_forward_hook(recorder(name)) for name, part in model.named_modules()]
    model(probe)
    for hook in hooks:
        hook.remove()
    return calls


def _fold_batch_norm(model: Classifier, probe: Tensor) -> Classifier:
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


def _gaps(model: Classifier, pixels: Tensor, delta: Tensor) -> Tensor:
    logits = model((pixels + delta).clamp(0, 255))
    return logits[:, 1] - logits[:, 0]


class Target:
    """A private copy of a classifier in evaluation mode, which no attack can change.

    Parameters
    ----------
    classifier : the network under attack.
    device : where it runs.
    precision : the type in which the backbone computes for a search. `all_gaps`, from which
        every reported figure comes, always computes in float32.

    Attributes
    ----------
    passes : the images that a search has sent forward and back. Forward alone counts half.
    """

    def __init__(
        self, classifier: Classifier, device: torch.device, precision: torch.dtype = torch.float32
    ) -> None:
        self.device, self.side, self.passes = device, classifier.side, 0.0
        # Small batches stay in a CPU's cache; large ones keep a GPU busy.
        self.chunk = 16 if device.type == "cpu" else 64
        shape = (1, 3, self.side, self.side)
        self._probe = 255 * torch.rand(shape, generator=torch.Generator().manual_seed(0))
        with torch.no_grad():
            model = _fold_batch_norm(classifier.cpu().eval(), self._probe)
        self.model = model.requires_grad_(False).to(device, memory_format=torch.channels_last)
        self.search_model = self.model
        if precision != torch.float32:
            self.search_model = copy.deepcopy(self.model)
            self.search_model.backbone.to(precision)
        if device.type == "cpu" and torch.get_num_threads() == 1:
            accelerate(self.model)

    def pixels(self, images: Images) -> Tensor:
        """The images on the device, as uint8 of shape (n, 3, side, side)."""
        return torch.from_numpy(images.pixels).to(self.device).permute(0, 3, 1, 2)

    def gaps(self, pixels: Tensor, delta: Tensor) -> Tensor:
        """Logit of class 1 minus logit of class 0, after adding `delta` and clipping."""
        self.passes += len(pixels) * (1 if delta.requires_grad and torch.is_grad_enabled() else 0.5)
        return _gaps(self.search_model, pixels, delta)

    @torch.enable_grad()
    def gaps_and_gradients(self, pixels: Tensor, delta: Tensor) -> tuple[Tensor, Tensor]:
        """`gaps`, and each image's own gradient, at the price of one pass an image."""
        gaps, gradients = delta.new_empty(len(pixels)), delta.new_empty(pixels.shape)
        for first in range(0, len(pixels), self.chunk):
            rows = slice(first, first + self.chunk)
            copies = (delta.detach() + torch.zeros_like(pixels[rows])).requires_grad_()
            part = self.gaps(pixels[rows], copies)
            gaps[rows], gradients[rows] = part.detach(), torch.autograd.grad(part.sum(), copies)[0]
        return gaps, gradients

    @torch.no_grad()
    def all_gaps(self, pixels: Tensor, delta: Tensor | None = None) -> Tensor:
        """The gaps of any number of images in float32; the clean ones without `delta`."""
        delta = (torch.zeros(()) if delta is None else delta).to(self.device)
        return torch.cat([_gaps(self.model, part, delta) for part in pixels.split(self.chunk)])

    @torch.no_grad()
    def hidden_layer(self) -> nn.Module:
        """The last feature map at about 1/16 of the input's side: res4f in a ResNet-50."""
        backbone = self.search_model.backbone
        calls = _trace(backbone, self._probe.to(self.device, self.search_model.precision))
        outputs = [(name, out) for name, _, out in calls if isinstance(out, Tensor)]
        if any(out.ndim == 3 for _, out in outputs):  # a transformer has tokens, not maps
            return backbone
        maps = [name for name, out in outputs if out.ndim == 4 and out.shape[2] >= self.side / 20]
        return backbone.get_submodule(maps[-1])
