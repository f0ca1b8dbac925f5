"""Every check can fail: on results where its claim is false, or the methods are equal."""

import numpy as np
import pandas as pd
import pytest
from project import ROOT, configured
from scipy import stats

from sparseauc.experiments.reporting.checks import CHECKS
from sparseauc.experiments.reporting.claims import judge, judge_files
from sparseauc.experiments.reporting.significance import p_above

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


def at_tolerance(rng, cases, lead):
    return runs(rng, cases, lead).assign(published=0.81)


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
    """Without a lead, a curve on the very edge: it falls 1.23 times as far in twice the stages."""
    return traces(rng, cases, lambda t: 0.9**t if lead else np.exp(-3.8 * t**0.3))


AGAINST_B = {"method": "A", "rivals": ["B"]}
# Each check with results that lie on the edge of its claim, which is the hardest to refuse.
EDGES = {
    "leads": (runs, AGAINST_B | {"margin": 0}),
    "leads in time": (runs, AGAINST_B | {"metric": "fit_seconds", "within": 1}),
    "trails": (runs, {"method": "B", "rivals": ["A"], "margin": 0}),
    "published": (at_tolerance, {"method": "A"}),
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
    assert found["for"] + found["against"] + found["open"] == 200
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


def test_a_control_that_passes_or_is_missing_withholds_the_verdict():
    rng, spec = np.random.default_rng(0), {"check": "linear_rate", "method": "A", "control": "B"}
    ours = rates(rng, 1, 1)
    for curve, verdict in [(lambda t: 1 / t, "holds"), (lambda t: 0.9**t, "inconclusive")]:
        assert judge(pd.concat([ours, traces(rng, 1, curve, "B")]), spec)["verdict"] == verdict
    assert judge(ours, spec)["verdict"] == "not run"


@pytest.mark.parametrize(
    ("leads", "verdict", "counts"),
    [
        ([20, 20, -20], "partly", [2, 1, 0]),
        ([20, -20], "does not hold", [1, 1, 0]),
        ([20, 0], "inconclusive", [1, 0, 1]),
    ],
)
def test_cases_make_the_verdict(leads, verdict, counts):
    rng = np.random.default_rng(0)
    data = pd.concat(runs(rng, 1, lead).assign(dataset=f"d{i}") for i, lead in enumerate(leads))
    names = [*data["dataset"].unique(), "absent"]
    found = judge(data, AGAINST_B | {"check": "leads", "datasets": names})
    assert [found[key] for key in ("verdict", "for", "against", "open")] == [verdict, *counts]
    assert found["datasets"] == f"{len(leads)} of {len(leads) + 1}"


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


def test_the_t_tests_are_scipys():
    rng = np.random.default_rng(0)
    a, b, c = (pd.Series(rng.normal(size=size)) for size in (5, 5, 8))
    expected = [
        stats.ttest_rel(a - 0.1, b, alternative="greater"),
        stats.ttest_ind(a - 0.1, c, equal_var=False, alternative="greater"),
        stats.ttest_ind(a - 0.1, b[:1], alternative="greater"),
        stats.ttest_1samp(a, 0.1, alternative="greater"),
    ]
    found = [p_above(a, 0.1, theirs) for theirs in (b, c, b[:1], None)]
    assert found == pytest.approx([test.pvalue for test in expected])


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
        (("ResNet-34", 45, 43), "Cat&Dog", [HOLDS, NONE, HOLDS, HOLDS], "45.5 against 43.0"),
        (("resnet34.tv_in1k", 45, "not run"), None, [HOLDS, NONE, NONE, HOLDS], "for GAN on"),
        (("ResNet-34", 20, ""), None, [FAILS, NONE, NONE, FAILS], "for GAN on"),
        (("VGG-16", 48, 40), None, [HOLDS, HOLDS, NONE, NONE], "not about VGG-16"),
        (("resnet18.a1_in1k", 45, 1), None, [NONE] * 4, "not about resnet18"),
        (("ResNet-34", 45, 43), "pets", [NONE] * 4, "not about ResNet-34 on pets"),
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
