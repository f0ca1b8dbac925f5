import hashlib
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")

from safetensors.torch import save_file  # noqa: E402
from torchvision.models import get_model, get_model_weights  # noqa: E402

from sparseauc.attack import networks, sources  # noqa: E402
from sparseauc.attack.networks import Classifier  # noqa: E402
from sparseauc.core.errors import InputError  # noqa: E402


@pytest.fixture(autouse=True)
def empty_torch_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))


def test_torchvision_weights_load_and_survive_storage(tmp_path):
    original = get_model("googlenet", transform_input=True, init_weights=False)  # with side heads
    torch.save(original.state_dict(), tmp_path / "googlenet-1378be20.pth")
    weights = sources.find_weights("GoogleNet", [tmp_path], tmp_path, None)
    Classifier("GoogleNet", 32, weights).write(tmp_path / "model.parquet")
    model, pixels = Classifier.read(tmp_path / "model.parquet"), 255 * torch.rand(2, 3, 32, 32)
    original.fc = torch.nn.Identity()
    expected = original.eval()((pixels - model.mean) / model.std)
    torch.testing.assert_close(model.features(pixels), expected)
    with pytest.raises(InputError, match="not the weights of ResNet-34"):
        Classifier("ResNet-34", 32, weights)


@pytest.mark.parametrize("name", ["resnet34", "vgg16", "vgg19"])
def test_timms_files_have_a_tensor_for_each_of_torchvisions(name, monkeypatch):
    with torch.device("meta"):
        stored, wanted = timm.create_model(name).state_dict(), get_model(name).state_dict()
    monkeypatch.setattr(networks, "load_file", lambda path: stored)
    found = networks._torchvision_state(Path("model.safetensors"))
    assert {k: v.shape for k, v in found.items()} == {k: v.shape for k, v in wanted.items()}


def test_only_an_official_file_is_fully_unpickled(tmp_path, monkeypatch):
    path = tmp_path / "vgg16-397923af.pth"
    # The safe loader refuses a range, as torch 2.16's does any file in this old format.
    torch.save({"weight": range(3)}, path, _use_new_zipfile_serialization=False)
    with pytest.raises(InputError, match="cannot load it safely; use safetensors"):
        Classifier("VGG-16", 32, path)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    monkeypatch.setitem(sources.OFFICIAL_DIGESTS, "vgg16", digest)
    assert networks._torchvision_state(path) == {"weight": range(3)}


@pytest.mark.parametrize("name, digest", sources.OFFICIAL_DIGESTS.items())
def test_the_digests_begin_as_torchvisions_file_names_say(name, digest):
    assert get_model_weights(name).IMAGENET1K_V1.url.endswith(f"-{digest[:8]}.pth")


def test_the_papers_names_take_safetensors_from_the_hub_where_it_has_them(tmp_path, monkeypatch):
    def download(url, path, sha256):
        path.write_text(f"{url} {sha256}")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *parts, **_: "/".join(parts))
    found = {
        model: sources.find_weights(model, [], tmp_path, download)
        for model in ("ResNet-34", "VGG-19", "AlexNet")
    }
    assert found["ResNet-34"] == Path("timm/resnet34.tv_in1k/model.safetensors")
    assert found["VGG-19"] == Path("timm/vgg19.tv_in1k/model.safetensors")
    assert found["AlexNet"].read_text().endswith(f".pth {sources.OFFICIAL_DIGESTS['alexnet']}")
    (tmp_path / "vgg19-dcbb9e9d.pth").touch()
    save_file({}, tmp_path / "vgg19.tv_in1k.safetensors")
    assert sources.find_weights("VGG-19", [tmp_path], tmp_path, None).suffix == ".safetensors"


def test_weights_that_cannot_be_had_are_unavailable(tmp_path, monkeypatch):
    def refuse(url, *arguments, **options):
        raise InputError(f"no route to {url}")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(sources.Unavailable, match=r"no route.*Put vgg16.tv_in1k.safetensors"):
        sources.find_weights("VGG-16", [tmp_path], tmp_path, refuse)
    with pytest.raises(sources.Unavailable, match="offline is set.*googlenet-1378be20.pth"):
        sources.find_weights("GoogleNet", [tmp_path], tmp_path, None)
    with pytest.raises(sources.Unavailable, match="no route to .*googlenet-1378be20.pth"):
        sources.find_weights("GoogleNet", [tmp_path], tmp_path, refuse)
    with pytest.raises(InputError, match="Did you mean 'resnet18.a1_in1k'"):
        sources.find_weights("resnet18.a1_in1", [tmp_path], tmp_path, None)
