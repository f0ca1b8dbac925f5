"""Verdicts on a paper's claims, computed from the results."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.experiments.datasets.catalogue import published_as
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.checks import CHECKS
from sparseauc.experiments.reporting.runs import read_records
from sparseauc.experiments.reporting.specs import WHOLE_SWEEP, WHOLE_TRACE, claim_methods
from sparseauc.experiments.reporting.verdicts import OUTCOMES, case_row, decide, evidence

_IMAGES = "Cat&Dog"
_CASE_COLUMNS = [
    *("paper", "claim", "case", "outcome", "estimate", "low", "high", "bar"),
    *("runs", "runs_to_settle", "figures", "datasets"),
]


def _plain(network: str) -> str:
    """`ResNet-34` and `resnet34.tv_in1k` are one network."""
    return re.sub(r"\W", "", re.sub(r"\.\S*", "", network).lower())


def read_attack(path: str | Path, spec: Section) -> Frame:
    """The runs in a file like table3_details.csv, at the claim's `budgets`, by network."""
    runs = pd.read_csv(path).rename(columns={"setting": "model", "measured": "fooled_pct"})
    if "budget" in runs:
        wanted = runs["method"].map(spec.get("budgets", {})).fillna(runs["budget"])
        runs = runs[runs["budget"] == wanted]
    networks, versus = runs["model"].astype(str), Path(path).with_name("table3_vs_paper.csv")
    if versus.exists() and _IMAGES not in (images := pd.read_csv(versus)["dataset"].unique()):
        networks += f" on {images[0]}"
    known = {_plain(name): name for name in spec.get("datasets", [])}
    columns = {
        "dataset": networks.map(lambda name: known.get(_plain(name), name)),
        "method": runs["method"],
        "seed": runs.get("seed", 0),
        "fold": 0,
        spec.get("metric", "auc"): pd.to_numeric(runs["fooled_pct"], errors="coerce"),
    }
    return pd.DataFrame(columns).dropna()


def with_published(data: Frame, table: Frame, spec: Section, catalogue: Mapping) -> Frame:
    """The rows that are in a `table` of published.csv, with its mean and deviation as columns."""
    rows = table[
        (table["method"] == spec["method"]) & (table["metric"] == spec.get("metric", "auc"))
    ]
    theirs = {name: row for row in rows.itertuples() for name in (row.dataset, row.setting)}
    means, spreads = {}, {}
    for dataset in data["dataset"].unique():
        name, setting = published_as(dataset, catalogue.get(dataset, {}))
        if row := theirs.get(setting or name):
            means[dataset], spreads[dataset] = row.mean, row.std
    data = data[data["dataset"].isin(means)]
    return data.assign(
        published=data["dataset"].map(means), published_std=data["dataset"].map(spreads)
    )


def judge(data: Frame, spec: Section) -> dict[str, Any]:
    """A claim's verdict.

    Parameters
    ----------
    data : DataFrame
        The rows of the claim's source.
    spec : dict
        Its entry in the config's `claims`.

    Returns
    -------
    dict
        Its row of claims.csv and, under "cases", its rows of cases.csv.
    """
    methods, metric = claim_methods(spec), spec.get("metric", "auc")
    if data.empty:
        data = pd.DataFrame(columns=["dataset", "method"])
    elif metric in data and metric != "auc" and "study" not in spec:
        # A fit without an AUC diverged. Any other missing value was just not measured.
        data = data[data[metric].notna() | (data["auc"].isna() if "auc" in data else False)]
    found = data.loc[data["method"] == spec["method"], "dataset"].unique().tolist()
    wanted = spec.get("datasets", found)
    ran = [name for name in found if name in wanted]
    data = data[data["dataset"].isin(ran) & data["method"].isin(methods)]

    def verdict(word: str, reason: str, rows: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
        return {
            "claim": spec.get("claim"),
            "verdict": word,
            **{name: sum(row["outcome"] == name for row in rows) for name in OUTCOMES},
            "datasets": f"{len(ran)} of {len(wanted)}",
            "section": spec.get("section", ""),
            "evidence": reason,
            "cases": list(rows),
        }

    if found and not ran:
        return verdict("not run", f"The claim is not about {', '.join(found)}.")
    if "at" in spec and ran and not (data["value"] == spec["at"]).any():
        return verdict("not run", f"The study did not try {spec['at']}.")
    present = set(zip(data["dataset"], data["method"], strict=True))
    lacking = {m: [name for name in ran if (name, m) not in present] for m in methods}
    if missing := [f"{m} on {', '.join(names)}" for m, names in lacking.items() if names]:
        return verdict("not run", f"There are no results for {'; '.join(missing)}.")
    is_recorded = "metric" not in spec or metric in {*data, *WHOLE_TRACE, *WHOLE_SWEEP}
    cases = list(CHECKS[spec["check"]](data, spec)) if ran and is_recorded else []
    if not cases:
        return verdict("not run", "There are no results for it.")
    word, outcomes = decide(cases, spec.get("scope", "every"))
    rows = [case_row(*pair, len(cases)) for pair in zip(cases, outcomes, strict=True)]
    return verdict(word, evidence(rows), rows)


def judge_files(
    paper: str, spec: Section, paths: list[str], published: str | Path, config: Mapping[str, Any]
) -> dict[str, Any]:
    """`judge` on the source's files. `published` is the path of published.csv."""
    data = read_attack(paths[0], spec) if paths and "files" in spec else read_records(paths)
    if spec["check"] == "published" and len(data):
        if "table" in spec:
            own = config["papers"][paper]["tables"][spec["table"]]
            spec = {key: own[key] for key in ("published", "published_runs") if key in own} | spec
        table = pd.read_csv(published, dtype={"table": str})
        table = table[(table["paper"] == paper) & (table["table"] == spec["published"])]
        data = with_published(data, table, spec, config["catalogue"])
    return {"paper": paper} | judge(data, spec)


def verdict_tables(judged: Sequence[dict[str, Any]]) -> tuple[Frame, Frame]:
    """What `judge_files` gave for some claims, as claims.csv and cases.csv."""
    cases = [
        {"paper": claim["paper"], "claim": claim["claim"]} | row
        for claim in judged
        for row in claim["cases"]
    ]
    return pd.DataFrame(judged).drop(columns="cases"), pd.DataFrame(cases, columns=_CASE_COLUMNS)
