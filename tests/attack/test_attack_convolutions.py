import copy

import pytest

torch = pytest.importorskip("torch")

from sparseauc.attack import winograd  # noqa: E402
from sparseauc.attack.convolutions import Stem, Winograd, accelerate  # noqa: E402

Conv2d = torch.nn.Conv2d


@pytest.mark.parametrize(
    "arguments, options, shape, kind",
    [
        ((16, 32, 3), dict(padding=1), (3, 8, 8), Winograd),
        ((32, 16, 3), dict(padding=1, bias=False), (19, 7, 5), Winograd),  # a short last group
        ((16, 16, 3), dict(padding=1), (2, 38, 33), Winograd),
        ((16, 16, 3), dict(padding=1), (1, 1, 1), Winograd),
        ((64, 128, 3), dict(padding=1), (3, 9, 14), Winograd),  # wide blocks, with AVX-512
        ((3, 8, 7), dict(stride=2, padding=3), (2, 16, 13), Stem),
        ((3, 8, 11), dict(stride=4, padding=2), (2, 21, 26), Stem),
        ((16, 16, 3), dict(padding=1, stride=2), (1, 6, 6), Conv2d),
        ((16, 16, 3), dict(padding=1, groups=2), (1, 6, 6), Conv2d),
        ((16, 16, 3), dict(padding=1, dilation=2), (1, 6, 6), Conv2d),
        ((16, 16, 3), dict(padding=1, padding_mode="reflect"), (1, 6, 6), Conv2d),
        ((16, 24, 3), dict(padding=1), (1, 6, 6), Conv2d),
        ((3, 8, 7), dict(stride=(2, 1), padding=3), (1, 9, 9), Conv2d),
    ],
)
def test_values_and_input_gradients_are_torchs(arguments, options, shape, kind):
    torch.manual_seed(0)
    plain = torch.nn.Sequential(Conv2d(*arguments, **options)).requires_grad_(False)
    fast = copy.deepcopy(plain)
    accelerate(fast)
    assert type(fast[0]) is kind
    maps = torch.randn(shape[0], arguments[0], *shape[1:], requires_grad=True)
    expected, found = plain(maps), fast(maps)
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-4)
    weights = torch.randn_like(expected) * (torch.rand_like(expected) < 0.3)
    gradients = [torch.autograd.grad(out, maps, weights)[0] for out in (found, expected)]
    torch.testing.assert_close(*gradients, rtol=0, atol=1e-4)


@pytest.mark.parametrize("avx512, lanes", [(False, 16), (True, 64)])
def test_either_width_of_block_gives_torchs_values_on_any_cpu(avx512, lanes, monkeypatch):
    monkeypatch.setattr(winograd, "get_host_cpu_features", lambda: {"avx512f": avx512})
    torch.manual_seed(0)
    layer, maps = Conv2d(32, 128, 3, padding=1).requires_grad_(False), torch.randn(3, 32, 9, 14)
    assert winograd.pack(layer.weight.numpy()).shape[3] == lanes
    torch.testing.assert_close(Winograd(layer)(maps), layer(maps), rtol=0, atol=1e-4)
