import contextlib
import copy
import inspect

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("timm")

from sparseauc.attack import networks, plan, sources  # noqa: E402
from sparseauc.attack.csht import CSHT  # noqa: E402
from sparseauc.attack.finetune import finetune  # noqa: E402
from sparseauc.attack.images import Images  # noqa: E402
from sparseauc.attack.methods import ALGORITHMS, auc  # noqa: E402
from sparseauc.attack.methods.base import AttackProblem, ScoredImages  # noqa: E402
from sparseauc.attack.networks import Classifier  # noqa: E402
from sparseauc.attack.projections import Budget  # noqa: E402
from sparseauc.attack.search import Checkpoint, fooling_ratio, search  # noqa: E402
from sparseauc.attack.target import Target  # noqa: E402
from sparseauc.core.errors import InputError  # noqa: E402

CPU, SIDE, ENTRIES = torch.device("cpu"), 16, 3 * 16 * 16
SETTINGS = {
    "csht": dict(step=3e4, temperature=8, stages=2, stage_length=8, draws=8, output="last"),
    "anchored-csht": dict(towards=0, step=300, stages=2, stage_length=8, draws=4, output="last"),
    "df-uap": dict(towards=0, rate=4, steps=52, batch=4, margin=5),
    "hp-uap": dict(towards=0, rate=4, steps=52, batch=4, margin=5, cutoff=2),
    "nag": dict(epochs=2, batch=8, width=2, samples=2, rate=0.03, diversity=0.01),
    "noise": {},
}


def tiny_backbone(name, weights):
    nn = torch.nn
    layers = nn.Conv2d(3, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU(), nn.AdaptiveAvgPool2d(1)
    return nn.Sequential(*layers, nn.Flatten())


def tiny_classifier():
    torch.manual_seed(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(networks, "_timm_backbone", tiny_backbone)
        return Classifier("tiny", SIDE, None)


@pytest.fixture(scope="module")
def images():
    """Class 1 is a little redder."""
    labels = np.arange(48) % 2
    pixels = np.random.default_rng(0).integers(100, 140, (48, SIDE, SIDE, 3))
    pixels[..., 0] += 12 * labels[:, None, None]
    return Images(pixels.astype(np.uint8), labels, [""] * 48)


@pytest.fixture(scope="module")
def classifier(images):
    model = tiny_classifier()
    finetune(model, images, CPU, epochs=15, batch=16, head_rate=0.003, backbone_rate=0.003)
    return model


@pytest.fixture
def target(classifier):
    return Target(classifier, CPU)


@pytest.fixture
def sample(target, images):
    pixels = target.pixels(images)
    return ScoredImages(pixels, torch.from_numpy(images.labels), target.all_gaps(pixels))


def run(target, sample, algorithm, budget, path, candidates=None, key="key"):
    task, checkpoint = (
        AttackProblem(target, sample, budget, 0),
        Checkpoint(path / "saved.pt", key, 0),
    )
    return search(task, algorithm, candidates or [SETTINGS[algorithm]], sample, checkpoint)


def same_state(first, second):
    return all(torch.equal(first[key], second[key]) for key in first)


def test_a_zero_perturbation_fools_nobody(target, sample):
    assert torch.equal(sample.clean > 0, sample.labels == 1)
    assert fooling_ratio(target, sample, torch.zeros(1, 3, SIDE, SIDE)) == 0


def test_head_only_tuning_leaves_the_backbone(images):
    model = tiny_classifier()
    before = copy.deepcopy(model)
    finetune(model, images, CPU, epochs=1, batch=16, head_rate=0.01, backbone_rate=0)
    assert same_state(before.backbone.state_dict(), model.backbone.state_dict())
    assert not same_state(before.head.state_dict(), model.head.state_dict())


def test_the_order_is_add_clip_normalise(classifier, target, sample):
    delta = 200 * torch.randn(3, SIDE, SIDE)
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    scaled = ((sample.pixels + delta).clamp(0, 255) / 255 - mean) / std
    logits = classifier.head(classifier.backbone(scaled)).detach()
    expected = logits[:, 1] - logits[:, 0]
    torch.testing.assert_close(
        target.all_gaps(sample.pixels, delta), expected, rtol=1e-4, atol=1e-3
    )


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_budgets_hold_and_the_target_is_untouched(classifier, target, sample, algorithm, tmp_path):
    models = classifier, target.model
    before = [copy.deepcopy(model.state_dict()) for model in models]
    deltas = run(target, sample, algorithm, Budget(k=100, l2=5), tmp_path)[0].flatten(1).double()
    assert (deltas.count_nonzero(1) == 100).all()
    assert deltas.norm(dim=1).min() > 4 and deltas.norm(dim=1).max() <= 5
    if "csht" not in algorithm:
        deltas = run(target, sample, algorithm, Budget(ENTRIES, linf=3), tmp_path, key="other")[0]
        assert 2 < deltas.abs().max() <= 3
    assert all(map(same_state, before, (model.state_dict() for model in models)))


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != "noise"])
def test_every_search_beats_noise(target, sample, algorithm, tmp_path):
    budget = Budget(k=ENTRIES // 2, l2=250)
    noise, found = (
        fooling_ratio(target, sample, run(target, sample, name, budget, tmp_path, key=name)[0])
        for name in ("noise", algorithm)
    )
    assert found >= noise + 0.25


@pytest.mark.parametrize("towards", [0, 1])
@pytest.mark.parametrize("algorithm", ["df-uap", "anchored-csht"])
def test_a_targeted_attack_goes_the_way_it_is_told(target, sample, algorithm, towards, tmp_path):
    settings = [SETTINGS[algorithm] | {"towards": towards}]
    delta = run(target, sample, algorithm, Budget(ENTRIES, l2=250), tmp_path, settings)[0][0]
    assert ((target.all_gaps(sample.pixels, delta) > 0) == bool(towards)).all()


def test_hp_uap_has_no_low_frequencies(target, sample, tmp_path):
    delta = run(target, sample, "hp-uap", Budget(ENTRIES, l2=100), tmp_path)[0][0]
    spectrum, frequency = np.abs(np.fft.fft2(delta.numpy())), np.fft.fftfreq(SIDE, 1 / SIDE)
    low = np.hypot(frequency[:, None], frequency) <= 2
    assert spectrum[:, low].max() < 1e-4 * spectrum[:, ~low].max()


def test_nag_loss_is_the_stated_one(target, sample):
    attack = ALGORITHMS["nag"](
        AttackProblem(target, sample, Budget(ENTRIES, linf=10), 0), width=2, batch=4
    )
    deltas, pixels = 10 * torch.randn(4, 3, SIDE, SIDE), sample.pixels[:4]
    own, other = ((pixels + d).clamp(0, 255) for d in (deltas, deltas[[3, 0, 1, 2]]))
    q = target.model(own).softmax(1)[range(4), (sample.clean[:4] > 0).long()].double().mean()
    features = [target.model.features(x) for x in (own, other)]  # 1 x 1 maps, flattened
    expected = -(1 - q).log() - 10 * (features[0] - features[1]).square().mean()
    assert float(attack.loss(torch.arange(4), deltas)) == pytest.approx(float(expected), rel=1e-3)


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != "noise"])
def test_an_interrupted_search_resumes_exactly(target, sample, algorithm, tmp_path, monkeypatch):
    budget, kind = Budget(k=200, l2=100), ALGORITHMS[algorithm]
    expected = run(target, sample, algorithm, budget, tmp_path / "whole")[0]
    advance, rounds = kind.advance, []

    def fail_once(self, round_):
        rounds.append(round_)
        if rounds == [0, 1]:
            raise KeyboardInterrupt
        return advance(self, round_)

    monkeypatch.setattr(kind, "advance", fail_once)
    with pytest.raises(KeyboardInterrupt):
        run(target, sample, algorithm, budget, tmp_path)
    assert torch.equal(run(target, sample, algorithm, budget, tmp_path)[0], expected)
    assert rounds[:4] == [0, 1, 1, 2]


def test_a_stale_or_damaged_checkpoint_is_ignored(tmp_path):
    path = tmp_path / "saved.pt"
    Checkpoint(path, "old", 0).save({"trials": [1]})
    assert Checkpoint(path, "old").load() == {"trials": [1]}
    assert Checkpoint(path, "new").load() == {}
    path.write_bytes(path.read_bytes()[:100])
    assert Checkpoint(path, "old").load() == {}


def test_tuning_keeps_the_best_and_survives_divergence(target, sample, tmp_path):
    grid = [SETTINGS["anchored-csht"] | {"step": step} for step in (float("inf"), 1e-3, 300, 1e-2)]
    deltas, chosen, trials = run(target, sample, "anchored-csht", Budget(400, 250), tmp_path, grid)
    assert chosen == 2 and [trial["diverged"] for trial in trials] == [True, False, False, False]
    assert fooling_ratio(target, sample, deltas) == trials[2]["fooled"] > trials[3]["fooled"]


def test_bad_settings_are_halved_and_the_winner_runs_as_if_alone(target, sample, tmp_path):
    grid = [SETTINGS["df-uap"] | {"rate": rate, "steps": 16} for rate in (1e-4, 0.1, 1, 1e-3, 0.01)]
    deltas, chosen, trials = run(target, sample, "df-uap", Budget(400, 250), tmp_path, grid)
    assert chosen == 2 and [len(trial["rounds"]) for trial in trials] == [2, 8, 16, 2, 4]
    assert [point["passes"] for point in trials[2]["curve"]] == [8, 16, 32, 64]
    alone = run(target, sample, "df-uap", Budget(400, 250), tmp_path, grid[2:3], key="alone")[0]
    assert torch.equal(deltas, alone)


def test_two_settings_stay_in_the_race_until_halfway(target, sample, tmp_path):
    grid = [SETTINGS["df-uap"] | {"rate": rate, "steps": 16} for rate in (1e-3, 0.01, 0.1, 1)]
    trials = run(target, sample, "df-uap", Budget(400, 250), tmp_path, grid)[2]
    assert [len(trial["rounds"]) for trial in trials] == [2, 2, 8, 16]


def test_a_race_resumes_exactly_wherever_it_is_interrupted(target, sample, tmp_path, monkeypatch):
    settings = dict(temperature=8, stages=3, passes=200, draws=2, all_pairs=True, output="last")
    grid = [settings | {"step": step} for step in (1e2, 3e4, 1e3)]
    expected = run(target, sample, "csht", Budget(400, 250), tmp_path / "whole", grid)
    save = Checkpoint.save

    def save_and_stop(self, progress):
        fresh = repr(self.load().get("records")) != repr(progress["records"])
        save(self, progress)
        if fresh:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    for interruptions in range(100):  # noqa: B007
        with contextlib.suppress(KeyboardInterrupt):
            found = run(target, sample, "csht", Budget(400, 250), tmp_path, grid)
            break
    assert interruptions > 15 and torch.equal(found[0], expected[0])
    assert repr(found[1:]) == repr(expected[1:])


@pytest.mark.parametrize("keeps_gradients", [True, False])
@pytest.mark.parametrize(
    "algorithm, settings",
    [
        ("csht", dict(step=1, stages=2, batch=4)),
        ("csht", dict(step=1, stages=2, draws=4, all_pairs=True, output="last")),
        ("anchored-csht", dict(step=1, towards=0, stages=3, draws=2, batch=4)),
        ("anchored-csht", dict(step=1, towards=0, draws=4, variance_reduction=False)),
        ("df-uap", dict(towards=0, batch=8)),
        ("nag", dict(batch=8, width=2, samples=1)),
    ],
)
def test_every_row_spends_its_passes_and_no_more(
    target, sample, algorithm, settings, keeps_gradients, tmp_path, monkeypatch
):
    monkeypatch.setattr(auc, "keeps_row_gradients", lambda size: keeps_gradients)
    trials = run(target, sample, algorithm, Budget(99, 9), tmp_path, [settings | {"passes": 240}])[
        2
    ]
    assert 240 - 16 < target.passes == trials[0]["curve"][-1]["passes"] <= 240


def test_too_few_passes_for_the_reference_points_is_explained(target, sample, tmp_path):
    with pytest.raises(InputError, match="attack.passes: 100 cannot pay for 3 stages"):
        run(target, sample, "csht", Budget(99, 9), tmp_path, [dict(step=1, stages=3, passes=100)])


@pytest.mark.parametrize("all_pairs", [False, True])
@pytest.mark.parametrize("algorithm", ["csht", "anchored-csht"])
def test_kept_gradients_and_rounds_change_nothing(target, sample, algorithm, all_pairs):
    problem = AttackProblem(target, sample, Budget(ENTRIES, l2=250), seed=3)
    settings = SETTINGS[algorithm] | {"all_pairs": all_pairs, "stage_length": 9, "decay": True}
    attack = ALGORITHMS[algorithm](problem, **settings | {"step": settings["step"] / 100})
    for round_ in range(attack.rounds):
        attack.advance(round_)
    cached = target.passes
    plain = attack.optimiser.fit(attack.score, problem.zeros(), attack.positive, seed=3)
    assert (attack.delta - plain).norm() < 1e-3 * plain.norm()
    assert cached < 0.75 * (target.passes - cached)


@pytest.mark.parametrize("keeps_gradients", [False, True])
def test_a_jittered_step_on_all_images_is_the_gradient_on_their_views(
    target, sample, keeps_gradients
):
    problem = AttackProblem(target, sample, Budget(ENTRIES, l2=1e6), seed=3)
    half = int(sample.labels.sum())
    assert 2 * half == len(sample.labels)
    settings = dict(step=3e4, temperature=8, draws=half, all_pairs=True, output="last", jitter=2)
    attack = ALGORITHMS["csht"](problem, stages=1, stage_length=2, **settings)
    attack.keeps_gradients = keeps_gradients
    for round_ in range(2):
        before = attack.delta.clone().requires_grad_()
        scores = torch.sigmoid(target.gaps(problem.views(2, round_), before) / 8)
        loss = (1 - scores[sample.labels == 1, None] + scores[sample.labels == 0]).square().mean()
        step = 3e4 * torch.autograd.grad(loss, before)[0]
        attack.advance(round_)
        assert (attack.delta - before.detach() - step).norm() < 1e-3 * step.norm()


def test_a_search_in_bfloat16_is_judged_in_float32(classifier, target, sample, tmp_path):
    rounded, zero = Target(classifier, CPU, torch.bfloat16), torch.zeros(3, SIDE, SIDE)
    assert torch.equal(rounded.all_gaps(sample.pixels), sample.clean)
    assert 0 < (rounded.gaps(sample.pixels, zero) - sample.clean).abs().max() < 0.3
    for name in ("csht", "nag"):
        deltas = run(rounded, sample, name, Budget(ENTRIES // 2, l2=250), tmp_path, key=name)[0]
        assert deltas.dtype == torch.float32 and fooling_ratio(target, sample, deltas) > 0.25


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_config_offers_the_settings_that_an_algorithm_takes(algorithm):
    kind = ALGORITHMS[algorithm]
    takers = [kind, *{"hp-uap": [ALGORITHMS["df-uap"]]}.get(algorithm, [])]
    takers += [CSHT, kind.__base__] * ("csht" in algorithm)
    taken = {name for taker in takers for name in inspect.signature(taker).parameters}
    internal = {"task", "options", "settings", "k", "radius", "ascend", "chunk"}
    internal |= {"positive", "exposed"}
    assert set(sum(plan._KEYS[algorithm], [])) == taken - internal


def test_torchvision_weights_load_and_survive_storage(tmp_path):
    from torchvision.models import googlenet

    original = googlenet(transform_input=True, init_weights=False)  # with the side heads
    torch.save(original.state_dict(), tmp_path / "googlenet-1378be20.pth")
    weights = sources.find_weights("GoogleNet", [tmp_path], offline=True)
    Classifier("GoogleNet", 32, weights).write(tmp_path / "model.parquet")
    model, pixels = Classifier.read(tmp_path / "model.parquet"), 255 * torch.rand(2, 3, 32, 32)
    original.fc = torch.nn.Identity()
    expected = original.eval()((pixels - model.mean) / model.std)
    torch.testing.assert_close(model.features(pixels), expected)
    with pytest.raises(InputError, match="not the weights of ResNet-34"):
        Classifier("ResNet-34", 32, weights)


def test_weights_that_cannot_be_had_are_unavailable(tmp_path, monkeypatch):
    def refuse(url, *arguments, **options):
        raise OSError(f"no route to {url}")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", refuse)
    with pytest.raises(sources.Unavailable, match=r"offline is set.*Put vgg16-\*.pth"):
        sources.find_weights("VGG-16", [tmp_path], offline=True)
    with pytest.raises(sources.Unavailable, match="no route to .*vgg16-397923af.pth"):
        sources.find_weights("VGG-16", [tmp_path], offline=False)
    with pytest.raises(InputError, match="Did you mean 'resnet18.a1_in1k'"):
        sources.find_weights("resnet18.a1_in1", [tmp_path], offline=True)
