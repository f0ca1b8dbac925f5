"""The size and power of every shipped claim, simulated at its recorded spreads and run counts."""

import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from project import ROOT

from sparseauc.experiments.reporting import claims
from sparseauc.experiments.reporting.cases import Lead
from sparseauc.experiments.reporting.significance import gap_to_published
from sparseauc.experiments.reporting.verdicts import decide

MANUAL = runpy.run_path(str(ROOT / "docs/verdicts.py"))
CLAIMS = {
    f"{paper}.{name}": (paper, spec)
    for paper, own in MANUAL["CONFIG"]["claims"].items()
    for name, spec in own.items()
    if "files" not in spec
}
TRIALS = 200
# How far above its bar a true claim lies. Times, variances and rates are in decades.
TRUE_LEADS = {
    "auc": 0.03,
    "fresh_auc": 0.06,
    "mean_auc": 0.05,
    "auc_range": 0.25,
    "f1": 0.25,
    "recall": 0.03,
    "zero_weights_pct": 70,
    "settling_epochs": 0.15,
    "fit_seconds": 0.3,
    "variance": 5,
    "linear_rate": 0.8,
    "no_floor": 0.8,
}
# These must lead on every dataset, one of which has few runs or a tiny test set.
WEAKER = {
    "csht.best": 0.06,
    "csht.nonlinear": 0.08,
    "sht_auc.imbalance_auc": 0.04,
    "sht_auc.genes": 0.04,
    "adaoam.never_loses": 0.04,
}
pytestmark = pytest.mark.slow


def redrawn(gap, truth, rng):
    """Another outcome of the same runs, if the recorded spread is the true one."""
    error = gap.error * np.sqrt(rng.chisquare(gap.freedom) / gap.freedom)
    return replace(gap, mean=rng.normal(truth, gap.error), error=error)


def replicated(case, published_runs):
    """The case if our runs had the paper's own spread."""
    ((gap,),) = case.lead.options
    spread, ours = gap.fixed_error * published_runs**0.5, pd.Series(range(gap.runs))
    gap = gap_to_published(ours * spread / ours.std(), 0, spread, published_runs)
    return replace(case, lead=Lead.over(gap))


def simulated(cases, scope, truth):
    """The share of each verdict when every gap of a case is truly `truth(case)`."""
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(TRIALS):
        drawn = []
        for case in cases:
            options = [[redrawn(g, truth(case), rng) for g in gaps] for gaps in case.lead.options]
            drawn.append(replace(case, lead=Lead(options), p_values=None))
        verdicts.append(decide(drawn, scope)[0])
    return pd.Series(verdicts).value_counts(normalize=True)


@pytest.mark.parametrize("name", CLAIMS)
def test_the_record_gives_the_verdict_and_its_runs_give_size_and_power(name, monkeypatch):
    (paper, spec), seen = CLAIMS[name], []
    monkeypatch.setattr(claims, "decide", lambda *given: seen.append(given) or decide(*given))
    found = MANUAL["judged"](paper, spec, ROOT / "recorded")
    recorded = pd.read_csv(ROOT / f"recorded/{paper}/claims.csv", index_col="claim")
    assert found["verdict"] == recorded.loc[spec["claim"], "verdict"]

    ((cases, scope),) = seen
    false = simulated(cases, scope, lambda case: case.bar - (case.shortfall or 0))
    assert false.get("holds", 0) + false.get("partly", 0) <= 0.05
    if spec["check"] != "published":
        measure = spec["check"] if spec["check"] in TRUE_LEADS else spec.get("metric", "auc")
        lead = WEAKER.get(name, TRUE_LEADS[measure])
        assert simulated(cases, scope, lambda case: case.bar + lead).get("holds", 0) >= 0.8
        return
    true = simulated(cases, scope, lambda case: 0)
    assert true.get("holds", 0) + true.get("partly", 0) >= 0.8
    published_runs = MANUAL["CONFIG"]["papers"][paper]["tables"][spec["table"]]["published_runs"]
    replicas = [replicated(case, published_runs) for case in cases]
    assert simulated(replicas, scope, lambda case: 0).get("holds", 0) >= 0.8
