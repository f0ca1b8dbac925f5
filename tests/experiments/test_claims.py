"""Every check can fail: on results where its claim is false, or the methods are equal."""

import numpy as np
import pandas as pd
import pytest
from project import ROOT, configured

from sparseauc.experiments.reporting.checks import CHECKS
from sparseauc.experiments.reporting.claims import judge, judge_files

CONFIG = configured({})[0]
STAGES = np.arange(1, 101)


def frame(**axes):
    index = pd.MultiIndex.from_product(axes.values(), names=list(axes))
    return index.to_frame(index=False).assign(fold=0)


def runs(rng, cases, lead, seeds=3):
    """A is ahead of B by `lead` standard deviations of the noise."""
    data = frame(dataset=[f"set{i}" for i in range(cases)], method=["A", "B"], seed=range(seeds))
    auc = 0.8 + 0.01 * (rng.normal(size=len(data)) + lead * (data["method"] == "A"))
    return data.assign(auc=auc, fit_seconds=np.exp(-100 * auc))


def short_of_published(rng, cases, lead):
    """Without a lead, it lacks just what must be ruled out: 0.01 and six standard errors."""
    theirs = {"published": 0.81 + 6 * 0.01 / 3**0.5, "published_std": 0.01}
    return runs(rng, cases, lead).assign(**theirs)


def by_share(rng, cases, lead):
    data = runs(rng, cases, lead)
    shares = np.where(data["method"] == "A", 0.5, 0.05)
    names = data["dataset"] + data["method"]
    return data.assign(
        true_support=data["dataset"], positive_share=shares, dataset=names, method="A"
    )


def traces(rng, cases, curve, method="A", noise=0.2, seeds=5):
    names = [f"set{i}" for i in range(cases)]
    data = frame(dataset=names, method=[method], seed=range(seeds), epochs=STAGES)
    excess = curve(data["epochs"]) * rng.lognormal(0, noise, len(data))
    return data.assign(axis="k_share", value=1.0, excess=excess)


def floors(rng, cases, lead):
    data = frame(dataset=[f"set{i}" for i in range(cases)], value=[0.25, 1], seed=range(5))
    full = 1e-6 * (1 + 0.01 * (rng.normal(size=len(data)) - lead))
    return data.assign(method="A", axis="k_share", gap=np.where(data["value"] < 1, 0.05, full))


def rates(rng, cases, lead):
    """Without a lead, a curve on the very edge: it falls 1.44 times as far in twice the stages."""
    return traces(rng, cases, lambda t: 0.9**t if lead else np.exp(-(t**0.525)))


AGAINST_B = {"method": "A", "rivals": ["B"]}
# Each check with results that lie on the edge of its claim, which is the hardest to refuse.
EDGES = {
    "leads": (runs, AGAINST_B | {"margin": 0}),
    "leads in time": (runs, AGAINST_B | {"metric": "fit_seconds", "within": 1}),
    "trails": (runs, {"method": "B", "rivals": ["A"], "margin": 0}),
    "published": (short_of_published, {"method": "A"}),
    "imbalance": (by_share, {"method": "A"}),
    "linear_rate": (rates, {"method": "A"}),
    "no_floor": (floors, {"method": "A"}),
}


def test_no_check_lacks_such_a_test():
    assert {name.split()[0] for name in EDGES} | {"outranks"} == set(CHECKS)


@pytest.mark.parametrize("name", EDGES)
def test_a_false_claim_passes_at_most_one_case_in_twenty_and_a_true_one_holds(name):
    (make, spec), rng = EDGES[name], np.random.default_rng(0)
    spec = spec | {"check": name.split()[0]}
    found = judge(make(rng, 200, 0), spec)
    assert len(found["cases"]) == 200
    assert found["for"] <= 10
    assert judge(make(rng, 3, 20), spec)["verdict"] == "holds"


@pytest.mark.parametrize(("check", "cases"), [("leads", 1), ("leads", 2), ("outranks", 8)])
def test_equal_methods_get_a_passing_verdict_at_most_once_in_twenty(check, cases):
    rng, spec = np.random.default_rng(0), AGAINST_B | {"check": check}
    verdicts = [judge(runs(rng, cases, 0), spec)["verdict"] for _ in range(60)]
    assert verdicts.count("holds") + verdicts.count("partly") <= 3
    assert verdicts.count("inconclusive") >= 54
    assert judge(runs(rng, cases, 20), spec)["verdict"] == "holds"
    assert judge(runs(rng, cases, -20), spec)["verdict"] == "does not hold"


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize(
    "curve",
    [
        lambda t: t**-0.5,
        lambda t: 1 / (t + 1),
        lambda t: 1 / np.log(t + 1),
        lambda t: 100 * t**-4.0,
        lambda t: 0.05 + 0.8**t,  # a floor above the exact one
    ],
)
def test_a_sublinear_rate_does_not_hold(curve, noise):
    data = traces(np.random.default_rng(0), 1, curve, noise=noise, seeds=10)
    assert judge(data, {"check": "linear_rate", "method": "A"})["verdict"] == "does not hold"


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("factor", [0.7, 0.9, 0.97])
def test_a_linear_rate_holds_however_slow(factor, noise):
    data = traces(np.random.default_rng(0), 1, lambda t: factor**t, noise=noise, seeds=40)
    assert judge(data, {"check": "linear_rate", "method": "A"})["verdict"] == "holds"


@pytest.mark.parametrize(("noise", "verdict"), [(0, "does not hold"), (0.3, "inconclusive")])
def test_a_stretched_exponential_is_no_linear_rate(noise, verdict):
    data = traces(np.random.default_rng(0), 1, lambda t: np.exp(-np.sqrt(t)), noise=noise, seeds=40)
    assert judge(data, {"check": "linear_rate", "method": "A"})["verdict"] == verdict


def test_a_diverged_run_counts_against_its_method():
    rng = np.random.default_rng(0)
    data = traces(rng, 1, lambda t: 0.9**t, seeds=40)
    data["excess"] = data["excess"].where(data["seed"] < 3)
    found = judge(data, {"check": "linear_rate", "method": "A"})
    assert found["verdict"] == "does not hold" and "37 of 40 runs diverge" in found["evidence"]
    data = runs(rng, 1, 20, seeds=20)
    data.loc[(data["method"] == "A") & (data["seed"] > 2), ["auc", "fit_seconds"]] = np.nan
    assert judge(data, AGAINST_B | {"check": "leads"})["verdict"] == "does not hold"
    assert judge(data, AGAINST_B | {"check": "leads", "metric": "fit_seconds"})["for"] == 0


def test_a_sensitive_method_is_not_saved_by_its_mean():
    data = frame(dataset=["heart"], method=["AdaOAM", "OPAUC"], seed=range(5), value=range(8))
    auc = np.where(data["method"] == "AdaOAM", 0.74 + 0.03 * data["value"], 0.8)
    data = data.assign(axis="step", auc=auc + 0.001 * np.random.default_rng(0).normal(size=80))
    spec = CONFIG["claims"]["adaoam"]["steps"]
    assert judge(data, spec)["verdict"] == "does not hold"
    assert judge(data, spec | {"method": "OPAUC", "rivals": ["AdaOAM"]})["verdict"] == "holds"
    one_value = AGAINST_B | {"check": "leads", "method": "AdaOAM", "rivals": ["OPAUC"]}
    found = [judge(data, one_value | {"at": at})["verdict"] for at in (0, 7, 8)]
    assert found == ["does not hold", "holds", "not run"]


@pytest.mark.parametrize("lead", [-0.0006, 0, 0.0006])
def test_a_lead_within_the_margin_is_a_tie(lead):
    data = runs(np.random.default_rng(0), 2, 0, seeds=15)
    data["auc"] = 0.8 + 0.01 * data["seed"] + lead * (data["method"] == "A")
    found = judge(data, AGAINST_B | {"check": "leads"})
    assert (found["verdict"], found["equivalent"]) == ("equivalent", 2)
    assert found["cases"][0]["estimate"] == pytest.approx(lead)


def test_either_variant_may_lead_and_the_interval_is_that_of_the_least_lead():
    data = frame(dataset=["d0", "d1"], method=list("ABCD"), seed=range(10))
    means = {"d0": [0.9, 0.7, 0.8, 0.6], "d1": [0.7, 0.9, 0.6, 0.85]}
    auc = np.repeat([*means["d0"], *means["d1"]], 10)
    data["auc"] = auc + 0.003 * np.random.default_rng(0).normal(size=80)
    spec = {"check": "leads", "method": "A", "rivals": ["C", "D"]}
    assert judge(data, spec)["verdict"] == "does not hold"
    found = judge(data, spec | {"variants": ["B"]})
    assert found["verdict"] == "holds"
    for case, truth in zip(found["cases"], [0.1, 0.05], strict=True):
        assert truth - 0.01 < case["low"] < truth < case["high"] < truth + 0.01


def test_the_runs_that_an_open_case_asks_for_mostly_settle_it():
    rng, spec = np.random.default_rng(0), AGAINST_B | {"check": "leads"}
    pilot = runs(rng, 1, 0, seeds=4)
    pilot["auc"] = 0.8 + np.append(0.01 + 0.02 * np.array([-1, 1, -1, 1]) * 0.75**0.5, [0] * 4)
    (case,) = judge(pilot, spec)["cases"]
    data = frame(dataset=range(200), method=["A", "B"], seed=range(case["runs_to_settle"]))
    data["auc"] = 0.8 + rng.normal(0.01, 0.02, len(data)) * (data["method"] == "A")
    data["dataset"] = data["dataset"].astype(str)
    assert case["outcome"] == "open" and 0.75 < judge(data, spec)["for"] / 200 < 0.92


def test_a_control_that_passes_or_is_missing_withholds_the_verdict():
    rng, spec = np.random.default_rng(0), {"check": "linear_rate", "method": "A", "control": "B"}
    ours = rates(rng, 1, 1)
    for curve, verdict in [(lambda t: 1 / t, "holds"), (lambda t: 0.9**t, "inconclusive")]:
        assert judge(pd.concat([ours, traces(rng, 1, curve, "B")]), spec)["verdict"] == verdict
    assert judge(ours, spec)["verdict"] == "not run"


WIN, LOSS, TIE, OPEN = (0.2, 0.001), (-0.2, 0.001), (0, 0.0005), (0, 0.05)


@pytest.mark.parametrize(
    ("cases", "every", "most", "overall"),
    [
        ([WIN] * 4 + [LOSS] * 3, "does not hold", "holds", "holds"),
        ([WIN, LOSS, LOSS], "does not hold", "does not hold", "does not hold"),
        ([WIN, WIN, OPEN], "partly", "holds", "holds"),
        ([WIN, TIE, TIE], "partly", "equivalent", "holds"),
        ([TIE, TIE, TIE], "equivalent", "equivalent", "equivalent"),
        ([TIE, TIE, OPEN], "equivalent", "equivalent", "inconclusive"),
        ([TIE, TIE, LOSS], "does not hold", "equivalent", "does not hold"),
        ([WIN, OPEN], "inconclusive", "inconclusive", "holds"),
    ],
)
def test_cases_and_their_scope_make_the_verdict(cases, every, most, overall):
    names = [f"d{i}" for i in range(len(cases))]
    data = frame(dataset=names, method=["A", "B"], seed=range(5))
    gaps = [[*(lead + spread * np.arange(-2, 3)), *[0] * 5] for lead, spread in cases]
    data["auc"] = 0.7 + np.ravel(gaps)
    spec = AGAINST_B | {"check": "leads", "datasets": [*names, "absent"]}
    found = [judge(data, spec | {"scope": scope}) for scope in ("every", "most", "overall")]
    assert [row["verdict"] for row in found] == [every, most, overall]
    counts = [found[0][key] for key in ("for", "against", "equivalent", "open")]
    assert counts == [cases.count(kind) for kind in (WIN, LOSS, TIE, OPEN)]
    assert found[0]["datasets"] == f"{len(cases)} of {len(cases) + 1}"


@pytest.mark.parametrize(
    ("spec", "verdict", "evidence"),
    [
        ({"margin": 0.3}, "does not hold", "against 0.800 for B"),
        ({"method": "B", "rivals": ["A"], "margin": -0.3}, "holds", "for A"),
        ({"rivals": ["B", "C"]}, "not run", "no results for C on set0, set1."),
        ({"datasets": ["other"]}, "not run", "not about set0, set1."),
        ({"method": "C"}, "not run", "no results"),
        ({"metric": "f1"}, "not run", "no results"),
    ],
)
def test_margins_and_what_is_missing(spec, verdict, evidence):
    found = judge(runs(np.random.default_rng(0), 2, 20, 30), AGAINST_B | {"check": "leads"} | spec)
    assert found["verdict"] == verdict and evidence in found["evidence"]


def test_one_run_each_is_no_evidence():
    data = runs(np.random.default_rng(0), 3, 20, seeds=1)
    assert judge(data, AGAINST_B | {"check": "leads"})["verdict"] == "inconclusive"


def test_a_trace_is_judged_at_its_end_at_some_passes_or_as_a_whole():
    late = runs(np.random.default_rng(0), 2, 20).assign(epochs=10, oracle_calls=100)
    early = late.assign(epochs=1, oracle_calls=10, auc=1 - late["auc"])
    data = pd.concat([early, early.assign(epochs=9, oracle_calls=90), late])
    verdicts = [
        judge(data, AGAINST_B | {"check": "leads"} | spec)["verdict"]
        for spec in ({}, {"passes": 1}, {"metric": "mean_auc"})
    ]
    assert verdicts == ["holds", "does not hold", "does not hold"]


def test_a_step_that_is_only_too_short_for_rare_positives_is_no_slowdown():
    data = frame(positive_share=[0.05, 0.5], seed=range(3), value=[1, 10], epochs=STAGES)
    speed = np.minimum(data["value"] * data["positive_share"], 0.5) / (1 + data["seed"] / 10)
    data = data.assign(objective=np.exp(-speed * data["epochs"]), axis="step", true_support=20)
    data = data.assign(dataset=data["positive_share"].astype(str), method="A")
    spec = {"check": "imbalance", "method": "A", "metric": "settling_epochs"}
    assert judge(data, spec)["verdict"] == "inconclusive"
    assert judge(data[data["value"] == 1], spec)["verdict"] == "holds"


def test_a_step_that_dips_and_then_diverges_has_not_settled():
    data = frame(positive_share=[0.05, 0.5], seed=range(3), value=[1, 10], epochs=STAGES)
    steady = np.exp(-data["positive_share"] * data["epochs"] / (1 + data["seed"] / 10))
    data = data.assign(objective=steady.where(data["value"] == 1, data["epochs"] - min(STAGES)))
    data = data.assign(dataset=data["positive_share"].astype(str), method="A", true_support=20)
    spec = {"check": "imbalance", "method": "A", "metric": "settling_epochs"}
    assert judge(data.assign(axis="step"), spec)["verdict"] == "holds"


ATTACK = """model,method,budget,seed,fooled_pct
{0},CSHT,k0.25,0,{1}.1
{0},CSHT,k0.25,1,{1}.9
{0},CSHT,k0.25,2,{1}.5
{0},CSHT,k0.016,0,1
{0},Exact,k0.25,0,60
{0},DF-UAP,linf,0,41
{0},DF-UAP,k0.25,0,99
{0},HP-UAP,linf,0,42
{0},GAN,linf,0,{2}
"""
HOLDS, FAILS, NONE = "holds", "does not hold", "not run"


@pytest.mark.parametrize(
    ("cells", "images", "verdicts", "evidence"),
    [
        (("ResNet-34", 45, 43), "Cat&Dog", [HOLDS, NONE, HOLDS], "45.5 against 43.0"),
        (("resnet34.tv_in1k", 45, "not run"), None, [HOLDS, NONE, NONE], "for GAN on"),
        (("ResNet-34", 20, ""), None, [FAILS, NONE, NONE], "for GAN on"),
        (("VGG-16", 48, 40), None, [HOLDS, HOLDS, NONE], "not about VGG-16"),
        (("resnet18.a1_in1k", 45, 1), None, [NONE] * 3, "not about resnet18"),
        (("ResNet-34", 45, 43), "pets", [NONE] * 3, "not about ResNet-34 on pets"),
    ],
)
def test_table_3_is_judged_on_the_papers_networks_and_budgets(
    tmp_path, cells, images, verdicts, evidence
):
    (path := tmp_path / "table3_details.csv").write_text(ATTACK.format(*cells))
    if images:
        (tmp_path / "table3_vs_paper.csv").write_text(f"dataset\n{images}\n")
    found = [
        judge_files("csht", spec, [str(path)], ROOT / "config/published.csv", CONFIG)
        for spec in CONFIG["claims"]["csht"].values()
        if "files" in spec
    ]
    assert [row["verdict"] for row in found] == verdicts
    assert evidence in found[2]["evidence"]
