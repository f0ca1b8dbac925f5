import contextlib
import copy
import inspect
from unittest.mock import Mock

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("timm")

from sparseauc.attack import networks, plan  # noqa: E402
from sparseauc.attack.checkpoint import Checkpoint  # noqa: E402
from sparseauc.attack.csht import CSHT  # noqa: E402
from sparseauc.attack.finetune import finetune  # noqa: E402
from sparseauc.attack.images import Images  # noqa: E402
from sparseauc.attack.methods import ALGORITHMS  # noqa: E402
from sparseauc.attack.methods.base import AttackProblem, ScoredImages  # noqa: E402
from sparseauc.attack.networks import Classifier  # noqa: E402
from sparseauc.attack.projections import Budget  # noqa: E402
from sparseauc.attack.search import judge, search  # noqa: E402
from sparseauc.attack.target import Target  # noqa: E402
from sparseauc.core.errors import InputError  # noqa: E402

CPU, SIDE, ENTRIES = torch.device("cpu"), 16, 3 * 16 * 16
SETTINGS = {
    "csht": dict(step=3e4, temperature=8, stages=2, stage_length=8, draws=8, output="last"),
    "exact": dict(step=3e6, passes=400),
    "anchored-csht": dict(towards=0, step=300, stages=2, stage_length=16, draws=4),
    "df-uap": dict(towards=0, rate=4, steps=52, batch=4, margin=5),
    "hp-uap": dict(towards=0, rate=4, steps=52, batch=4, margin=5, cutoff=2),
    "nag": dict(epochs=2, batch=8, width=2, samples=2, rate=0.03, diversity=0.01),
    "noise": {},
}
SETTINGS = {name: own and {"passes": 1} | own for name, own in SETTINGS.items()}
SEARCHES = [name for name in ALGORITHMS if name != "noise"]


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
def classifier(images, tmp_path_factory):
    model, checkpoint = tiny_classifier(), Checkpoint(tmp_path_factory.mktemp("tuning"), "key")
    finetune(
        model, images, CPU, checkpoint, epochs=15, batch=16, head_rate=0.003, backbone_rate=0.003
    )
    return model


@pytest.fixture
def target(classifier):
    return Target(classifier, CPU)


@pytest.fixture
def sample(target, images):
    pixels = target.pixels(images)
    return ScoredImages(pixels, torch.from_numpy(images.labels), target.all_gaps(pixels))


def run(target, sample, algorithm, budget, path, candidates=None, key="key", **options):
    task, checkpoint = AttackProblem(target, sample, budget, 0), Checkpoint(path, key)
    return search(
        task, algorithm, candidates or [SETTINGS[algorithm]], sample, checkpoint, **options
    )


def finished(task, algorithm, **settings):
    attack = ALGORITHMS[algorithm](task, **settings)
    for step in range(attack.ends[-1]):
        attack.step(step)
    return attack


def fooling_ratio(target, sample, deltas):
    return judge(target, sample, deltas)["fooled"]


def full_gradient(target, sample, delta):
    """Of the loss as equation (1) writes it, over all pairs."""
    delta, positive = delta.clone().requires_grad_(), sample.labels == 1
    h = target.model((sample.pixels + delta).clamp(0, 255)).double().softmax(1)[:, 1]
    return torch.autograd.grad((1 - h[positive, None] + h[~positive]).square().mean(), delta)[0]


def same_state(first, second):
    return all(torch.equal(first[key], second[key]) for key in first)


def test_a_zero_perturbation_fools_nobody(target, sample):
    assert torch.equal(sample.clean > 0, sample.labels == 1)
    assert fooling_ratio(target, sample, torch.zeros(1, 3, SIDE, SIDE)) == 0


def test_head_only_tuning_leaves_the_backbone(images, tmp_path):
    model = tiny_classifier()
    before = copy.deepcopy(model)
    rates = dict(head_rate=0.01, backbone_rate=0)
    finetune(model, images, CPU, Checkpoint(tmp_path, "key"), epochs=1, batch=16, **rates)
    assert same_state(before.backbone.state_dict(), model.backbone.state_dict())
    assert not same_state(before.head.state_dict(), model.head.state_dict())


def test_in_float64_the_order_of_sums_does_not_change_the_network(images, tmp_path):
    """Reversing the colours of images and filters alike changes the rounding and nothing else."""

    def tuned(precision, colours):
        model = tiny_classifier()
        filters = model.backbone[0].weight
        filters.data = filters.data[:, colours]
        model.mean, model.std = model.mean[colours], model.std[colours]
        own = Images(images.pixels[..., colours], images.labels, [""] * 48)
        settings = dict(epochs=5, batch=16, head_rate=0.01, backbone_rate=0.01, precision=precision)
        finetune(model, own, CPU, Checkpoint(tmp_path, f"{precision}{colours[0]}"), **settings)
        assert {tensor.dtype for tensor in model.parameters()} == {torch.float32}
        target = Target(model, CPU)
        return target.all_gaps(target.pixels(own))

    def difference(precision):
        return (tuned(precision, [0, 1, 2]) - tuned(precision, [2, 1, 0])).abs().max()

    assert difference("float64") < 1e-4 < difference("float32")


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("backbone_rate", [0, 0.01])
def test_interrupted_fine_tuning_resumes_exactly(images, backbone_rate, precision, tmp_path):
    rates = dict(head_rate=0.01, backbone_rate=backbone_rate)
    settings, steps = dict(epochs=2, batch=16, precision=precision, **rates), []

    def stop_once(message):
        steps.append(message)
        if len(steps) == 4:
            raise KeyboardInterrupt

    whole = tiny_classifier()
    finetune(whole, images, CPU, Checkpoint(tmp_path / "whole", "key"), **settings)
    for _ in range(2):
        resumed = tiny_classifier()
        with contextlib.suppress(KeyboardInterrupt):
            finetune(resumed, images, CPU, Checkpoint(tmp_path, "key", 0), stop_once, **settings)
    assert len(steps) == 6 and same_state(whole.state_dict(), resumed.state_dict())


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
    if algorithm not in ("csht", "exact", "anchored-csht"):
        deltas = run(target, sample, algorithm, Budget(ENTRIES, linf=3), tmp_path, key="other")[0]
        assert 2 < deltas.abs().max() <= 3
    assert all(map(same_state, before, (model.state_dict() for model in models)))


@pytest.mark.parametrize("algorithm", SEARCHES)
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


def test_df_uap_is_adam_on_the_clamped_logit_gap(target, sample):
    task = AttackProblem(target, sample, Budget(ENTRIES, linf=3), seed=0)
    attack = finished(task, "df-uap", towards=1, rate=1, margin=2, batch=8, passes=48)
    delta = task.zeros().requires_grad_()
    optimizer = torch.optim.Adam([delta], 1)
    for rows in attack.batches:
        z = target.model((sample.pixels[rows] + delta).clamp(0, 255))
        optimizer.zero_grad()
        torch.maximum(z[:, 0] - z[:, 1], torch.tensor(-2)).mean().backward()
        optimizer.step()
        delta.data.clamp_(-3, 3)
    assert sorted(attack.batches.flatten().tolist()) == list(range(48))
    torch.testing.assert_close(attack.perturbations()[0], delta.detach())


def test_hp_uap_has_no_low_frequencies(target, sample, tmp_path):
    delta = run(target, sample, "hp-uap", Budget(ENTRIES, l2=100), tmp_path)[0][0]
    spectrum, frequency = np.abs(np.fft.fft2(delta.numpy())), np.fft.fftfreq(SIDE, 1 / SIDE)
    low = np.hypot(frequency[:, None], frequency) <= 2
    assert spectrum[:, low].max() < 1e-4 * spectrum[:, ~low].max()


def test_nag_loss_is_the_stated_one(target, sample):
    attack = ALGORITHMS["nag"](
        AttackProblem(target, sample, Budget(ENTRIES, linf=10), 0), width=2, batch=4, passes=8
    )
    deltas, pixels = 10 * torch.randn(4, 3, SIDE, SIDE), sample.pixels[:4]
    own, other = ((pixels + d).clamp(0, 255) for d in (deltas, deltas[[3, 0, 1, 2]]))
    q = target.model(own).softmax(1)[range(4), (sample.clean[:4] > 0).long()].double().mean()
    features = [target.model.features(x) for x in (own, other)]  # 1 x 1 maps, flattened
    expected = -(1 - q).log() - 10 * (features[0] - features[1]).square().mean()
    assert float(attack.loss(torch.arange(4), deltas)) == pytest.approx(float(expected), rel=1e-3)


@pytest.mark.parametrize("algorithm", SEARCHES)
def test_an_interrupted_search_loses_no_step(target, sample, algorithm, tmp_path):
    settings = SETTINGS[algorithm] | {
        "csht": dict(stage_length=3, draws=2, negligible=0.3),
        "exact": dict(passes=96),
        "anchored-csht": dict(stage_length=2),
        "nag": dict(epochs=1, batch=16),
    }.get(algorithm, dict(steps=3))
    expected = run(target, sample, algorithm, Budget(200, 100), tmp_path / "whole", [settings])
    task, steps = AttackProblem(target, sample, Budget(200, 100), 0), []

    def stop(message):
        steps.append(message)
        raise KeyboardInterrupt

    for _ in range(30):
        with contextlib.suppress(KeyboardInterrupt):
            checkpoint = Checkpoint(tmp_path, "key", 0)
            found = search(task, algorithm, [settings], sample, checkpoint, report=stop)
            break
    assert len(steps) == len(set(steps)) == expected[2][0]["steps"]
    assert torch.equal(found[0], expected[0]) and repr(found[1:]) == repr(expected[1:])


def test_a_stale_or_damaged_checkpoint_is_ignored(tmp_path):
    Checkpoint(tmp_path, "old", 0).save("state", [1])
    assert Checkpoint(tmp_path, "old").load("state") == [1]
    assert Checkpoint(tmp_path, "new").load("state") is None
    (tmp_path / "state.pt").write_bytes((tmp_path / "state.pt").read_bytes()[:100])
    assert Checkpoint(tmp_path, "old").load("state") is None


def test_scoring_goes_on_from_the_last_part_saved(tmp_path):
    with pytest.raises(ZeroDivisionError):
        Checkpoint(tmp_path, "key", 0).map("parts", lambda n: 6 // n, [1, 2, 0])
    assert Checkpoint(tmp_path, "key").map("parts", lambda n: -n, [1, 2, 3]) == [6, 3, -3]


def test_tuning_keeps_the_best_and_survives_divergence(target, sample, tmp_path):
    grid = [SETTINGS["exact"] | {"step": step} for step in (float("inf"), 1e-3, 3e6, 1e-2)]
    deltas, chosen, trials, _ = run(target, sample, "exact", Budget(400, 250), tmp_path, grid)
    assert chosen == 2 and [trial["diverged"] for trial in trials] == [True, False, False, False]
    fooled = [trial["curve"][-1]["fooled"] for trial in trials[2:]]
    assert fooling_ratio(target, sample, deltas) == fooled[0] > fooled[1]
    with pytest.raises(InputError, match="every setting of exact diverged"):
        run(target, sample, "exact", Budget(400, 250), tmp_path, grid[:1], key="other")


def test_bad_settings_are_halved_and_the_winner_runs_as_if_alone(target, sample, tmp_path):
    grid = [SETTINGS["df-uap"] | {"rate": rate, "steps": 16} for rate in (1e-4, 0.1, 1, 1e-3, 0.01)]
    deltas, chosen, trials, _ = run(target, sample, "df-uap", Budget(400, 250), tmp_path, grid)
    assert chosen == 2 and [len(trial["rounds"]) for trial in trials] == [2, 8, 16, 2, 4]
    assert [point["passes"] for point in trials[2]["curve"]] == [8, 16, 32, 64]
    alone = run(target, sample, "df-uap", Budget(400, 250), tmp_path, grid[2:3], key="alone")[0]
    assert torch.equal(deltas, alone)


@pytest.mark.parametrize(
    "options, rounds", [({}, [2, 2, 8, 16]), ({"marks": [0.75, 0.25]}, [4, 4, 12, 16])]
)
def test_two_settings_stay_in_until_the_last_mark(target, sample, options, rounds, tmp_path):
    grid = [SETTINGS["df-uap"] | {"rate": rate, "steps": 16} for rate in (1e-3, 0.01, 0.1, 1)]
    trials = run(target, sample, "df-uap", Budget(400, 250), tmp_path, grid, **options)[2]
    assert [len(trial["rounds"]) for trial in trials] == rounds


def test_a_long_run_keeps_what_a_run_of_fewer_passes_would_have_found(target, sample, tmp_path):
    def found(steps, **options):
        grid, key = [SETTINGS["df-uap"] | {"steps": steps}], repr((steps, options))
        return run(target, sample, "df-uap", Budget(400, 250), tmp_path, grid, key, **options)

    long, short = found(32, early_passes=4 * 8 + 3), found(8)
    assert torch.equal(long.early_deltas, short.deltas) and short.early_deltas is None
    assert not torch.equal(long.early_deltas, long.deltas)
    assert not found(32, early_passes=1).early_deltas.any()


def test_the_points_of_the_curve_drop_no_setting(target, sample, tmp_path):
    grid = [SETTINGS["df-uap"] | {"rate": rate, "steps": 16} for rate in (1e-3, 0.01, 0.1, 1)]
    options = {"marks": [0.5], "curve": [0.25, 0.5, 0.75]}
    trials = run(target, sample, "df-uap", Budget(400, 250), tmp_path, grid, **options).trials
    passes = [[point["passes"] for point in trial["curve"]] for trial in trials]
    assert passes == [[16, 32]] * 2 + [[16, 32, 48, 64]] * 2


def test_marks_on_one_round_score_the_tuning_images_once(target, sample, tmp_path, monkeypatch):
    judged = Mock(wraps=judge)
    monkeypatch.setattr("sparseauc.attack.search.judge", judged)
    grid, marks = [SETTINGS["df-uap"] | {"steps": 16}], [0.49, 0.51]
    trial = run(target, sample, "df-uap", Budget(400, 250), tmp_path, grid, marks=marks)[2][0]
    assert [point["passes"] for point in trial["curve"]] == [32, 32, 64]
    assert judged.call_count == 2


def test_a_checkpoint_file_holds_one_generator_however_many_race(target, sample, tmp_path):
    for count in (1, 3):
        grid = [SETTINGS["nag"] | {"epochs": 1, "batch": 48}] * count
        run(target, sample, "nag", Budget(99, 9), tmp_path / str(count), grid, marks=[])
    alone, raced = ([path.stat().st_size for path in (tmp_path / n).iterdir()] for n in "13")
    assert raced == 3 * alone


def test_a_race_resumes_exactly_wherever_it_is_interrupted(target, sample, tmp_path, monkeypatch):
    settings = dict(temperature=8, stages=2, passes=112, draws=4, all_pairs=True, output="last")
    grid = [settings | {"step": step} for step in (1e2, 3e4, 1e3)]
    expected = run(target, sample, "csht", Budget(400, 250), tmp_path / "whole", grid)
    save = Checkpoint.save

    def save_and_stop(self, name, state, now=False):
        save(self, name, state, now=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    for interruptions in range(100):  # noqa: B007
        with contextlib.suppress(KeyboardInterrupt):
            found = run(target, sample, "csht", Budget(400, 250), tmp_path, grid)
            break
    assert interruptions > 15 and torch.equal(found[0], expected[0])
    assert repr(found[1:]) == repr(expected[1:])


@pytest.mark.parametrize(
    "algorithm, settings, unit",
    [
        ("csht", dict(step=1, stage_length=9, batch=4, negligible=0), 48 + 8 * 4),
        ("csht", dict(step=1, stages=2, draws=4, all_pairs=True, output="last", negligible=0), 16),
        ("csht", dict(step=1, stages=2, draws=4, variance_reduction=False, output="last"), 16),
        ("exact", dict(step=1, negligible=0), 48),
        ("anchored-csht", dict(step=1, towards=0, stages=2, draws=4), 8),
        ("df-uap", dict(towards=0, batch=8), 8),
        ("nag", dict(batch=24, width=2, samples=1), 48),
    ],
)
def test_every_row_spends_its_passes_and_no_more(
    target, sample, algorithm, settings, unit, tmp_path
):
    trials = run(target, sample, algorithm, Budget(99, 9), tmp_path, [settings | {"passes": 240}])[
        2
    ]
    assert 240 - unit < target.passes == trials[0]["passes"] <= 240


def test_too_few_passes_for_the_reference_points_is_explained(target, sample, tmp_path):
    with pytest.raises(InputError, match="attack.passes: 100 cannot pay for 3 stages"):
        run(target, sample, "csht", Budget(99, 9), tmp_path, [dict(step=1, stages=3, passes=100)])


def printed_algorithm(target, sample, budget, S, m, A, eta, seed):
    """Algorithm 1, ascending, with G and F of equations (3) and (4) differentiated by autograd."""
    n, y, r = len(sample.labels), sample.labels, sample.labels.double().mean()

    def h(w, rows):
        return target.model((sample.pixels[rows] + w).clamp(0, 255)).double().softmax(1)[:, 1]

    def G(w, rows):  # the mean of G_j over `rows`, but for its first part, which is w
        scores = h(w, rows)
        return torch.stack([scores * y[rows] / r, scores * (1 - y[rows]) / (1 - r)]).mean(1)

    def term(w, mu, i, j):  # the Jacobian of G_j at w, times the gradient of F_i at (w, mu)
        w, mu = w.clone().requires_grad_(), mu.clone().requires_grad_()
        own = (h(w, [i]) - mu[0]) ** 2 / r if y[i] else (h(w, [i]) - mu[1]) ** 2 / (1 - r)
        by_w, by_mu = torch.autograd.grad((1 + mu[1] - mu[0]) ** 2 + own, [w, mu])
        return by_w + torch.autograd.grad(G(w, [j]), w, by_mu)[0]

    reference = torch.zeros(3, SIDE, SIDE)
    for s in range(S):
        rng = np.random.default_rng([seed, s])
        r_s, iterates = rng.integers(m), [reference]
        G_ref, f_ref = G(reference, range(n)), full_gradient(target, sample, reference)
        for i, j, *batch in rng.integers(n, size=(m, 2 + A)):
            w = iterates[-1]
            G_hat = G_ref - (G(reference, batch) - G(w, batch))
            b = w + eta * (term(w, G_hat, i, j) - term(reference, G_ref, i, j) + f_ref)
            kept = b * (b.abs() >= b.abs().flatten().topk(budget.k).values[-1])
            iterates.append(kept / max(1, kept.norm() / budget.l2))
        reference = iterates[r_s]
    return reference


@pytest.mark.parametrize("m, eta", [(6, 5e3), (2, 3e4)])
def test_the_row_csht_is_algorithm_1_line_for_line(target, sample, m, eta):
    task = AttackProblem(target, sample, Budget(ENTRIES // 4, l2=2), seed=3)
    settings = dict(step=eta, stages=5, stage_length=m, batch=3, passes=1, negligible=0)
    found = finished(task, "csht", **settings).perturbations()[0]
    expected = printed_algorithm(target, sample, task.budget, 5, m, 3, eta, seed=3)
    assert expected.norm() == pytest.approx(2) and (found - expected).norm() < 2e-3


@pytest.mark.parametrize("options", [{"all_pairs": True}, {"variance_reduction": False}])
def test_the_attack_takes_the_optimisers_options(target, sample, options):
    task = AttackProblem(target, sample, Budget(ENTRIES, l2=250), seed=3)
    settings = SETTINGS["csht"] | {"step": 300, "decay": True, "negligible": 0} | options
    attack = finished(task, "csht", **settings)
    plain = attack.optimiser.fit(attack.score, task.zeros(), attack.positive, seed=3)
    assert (attack.delta - plain).norm() < 1e-3 * plain.norm()


def test_exact_follows_the_full_gradient_as_does_csht_with_stages_of_two(target, sample):
    task = AttackProblem(target, sample, Budget(ENTRIES // 4, l2=2), seed=3)
    expected = task.zeros()
    for _ in range(3):
        expected = task.budget.project(expected + 3e4 * full_gradient(target, sample, expected))
    settings = dict(step=3e4, passes=3 * 51, negligible=0)
    for name, own in {"exact": {}, "csht": dict(stage_length=2, batch=1)}.items():
        assert (finished(task, name, **settings | own).delta - expected).norm() < 2e-3


def test_skipping_negligible_images_keeps_the_gradient_and_saves_passes(target, sample):
    # Tripled logits make the network sure of most images. The long first step changes which.
    target.model.head[-1].weight *= 3
    target.model.head[-1].bias *= 3
    sample = ScoredImages(sample.pixels, sample.labels, target.all_gaps(sample.pixels))
    task = AttackProblem(target, sample, Budget(ENTRIES, l2=60), seed=0)
    attack, kept = ALGORITHMS["exact"](task, step=1e12, passes=96), []
    for first, end in zip([0, *attack.ends], attack.ends, strict=False):
        for step in range(first, end - 1):
            attack.step(step)
        expected = full_gradient(target, sample, attack.delta)
        assert (attack._reference().gradient - expected).norm() < 0.02 * expected.norm()
        kept.append(attack.kept.clone())
        attack.step(end - 1)
    assert (kept[1] & ~kept[0]).any() and target.passes < 0.9 * 96


def test_a_skipped_image_is_differentiated_once_it_is_drawn(target, sample):
    # At w_0 the two terms of (6) cancel only if both have the gradients of i and j.
    task = AttackProblem(target, sample, Budget(ENTRIES, l2=1e9), seed=0)
    settings = dict(step=1e3, passes=48, negligible=0.9)
    exact = finished(task, "exact", **settings).delta
    csht = finished(task, "csht", **settings, stage_length=2, draws=8).delta
    assert (csht - exact).norm() < 1e-3 * exact.norm()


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
    takers += [CSHT] * (algorithm == "csht")
    taken = {name for taker in takers for name in inspect.signature(taker).parameters}
    internal = {"task", "options", "settings", "k", "radius", "ascend", "chunk"}
    if algorithm == "anchored-csht":  # it hands on those of CSHT's that need no reference point
        taken |= {"step", "stages", "stage_length", "draws", "decay", "passes"}
    assert set(" ".join(plan._KEYS[algorithm]).split()) - {"linf_rate"} == taken - internal
