"""Verdicts on a paper's claims, computed from the results."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.experiments.datasets.catalogue import published_as
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.checks import CHECKS
from sparseauc.experiments.reporting.ranks import holm
from sparseauc.experiments.reporting.runs import read_records
from sparseauc.experiments.reporting.significance import LEVEL
from sparseauc.experiments.reporting.specs import WHOLE_TRACE, names_under

RULE = (
    "Each case is for the claim, against it, or open, at 95%. A claim holds if all cases are for "
    "it, and partly if most are. Otherwise it does not hold if any is against it, and is "
    "inconclusive if none is."
)
_SHOWN = 4  # with more cases than this, the evidence gives the best and the worst
_IMAGES = "Cat&Dog"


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
    """The rows that have a mean in a `table` of published.csv, which becomes a column."""
    rows = table[
        (table["method"] == spec["method"]) & (table["metric"] == spec.get("metric", "auc"))
    ]
    means = {name: row.mean for row in rows.itertuples() for name in (row.dataset, row.setting)}

    def mean(dataset: str) -> float | None:
        name, setting = published_as(dataset, catalogue.get(dataset, {}))
        return means.get(setting or name)

    return data.assign(published=data["dataset"].map(mean)).dropna(subset="published")


def judge(data: Frame, spec: Section) -> dict[str, Any]:
    """A claim's verdict, its cases for, against and open, its datasets, and the evidence.

    `data` holds the rows of the claim's source, and `spec` is its entry in the config's `claims`.
    """
    methods, metric = names_under(spec, "method", "rivals", "control"), spec.get("metric", "auc")
    if data.empty:
        data = pd.DataFrame(columns=["dataset", "method"])
    elif metric in data and "study" not in spec:
        data = data.dropna(subset=metric)
    found = data.loc[data["method"] == spec["method"], "dataset"].unique().tolist()
    wanted = spec.get("datasets", found)
    ran = [name for name in found if name in wanted]
    data = data[data["dataset"].isin(ran) & data["method"].isin(methods)]

    def verdict(word: str, evidence: str, counts: tuple[int, ...] = (0, 0, 0)) -> dict[str, Any]:
        cases = dict(zip(("for", "against", "open"), counts, strict=True))
        run = f"{len(ran)} of {len(wanted)}"
        return {
            "claim": spec.get("claim"),
            "verdict": word,
            **cases,
            "datasets": run,
            "evidence": evidence,
        }

    if found and not ran:
        return verdict("not run", f"The claim is not about {', '.join(found)}.")
    present = set(zip(data["dataset"], data["method"], strict=True))
    lacking = {m: [name for name in ran if (name, m) not in present] for m in methods}
    if missing := [f"{m} on {', '.join(names)}" for m, names in lacking.items() if names]:
        return verdict("not run", f"There are no results for {'; '.join(missing)}.")
    is_recorded = "metric" not in spec or metric in data or metric in WHOLE_TRACE
    cases = list(CHECKS[spec["check"]](data, spec)) if ran and is_recorded else []
    if not cases:
        return verdict("not run", "There are no results for it.")
    # Needing most cases bounds a false pass at 5%. One case can refute, so those are corrected.
    passed = sum(int(case.p_for < LEVEL) for case in cases)
    failed = int(sum(holm([case.p_against for case in cases]) < LEVEL))
    if len(cases) > _SHOWN and spec["check"] != "outranks":
        worst, *_, best = sorted(cases, key=lambda case: case.strength)
        evidence = f"Best, {best.name}: {best.figures}. Worst, {worst.name}: {worst.figures}."
    else:
        evidence = "; ".join(f"{case.name}: {case.figures}" for case in cases) + "."
    word = "does not hold" if failed else "inconclusive"
    word = "holds" if passed == len(cases) else "partly" if 2 * passed > len(cases) else word
    return verdict(word, evidence, (passed, failed, len(cases) - passed - failed))


def judge_files(
    paper: str, spec: Section, paths: list[str], published: str | Path, config: Mapping[str, Any]
) -> dict[str, Any]:
    """`judge` on the source's files. `published` is the path of published.csv."""
    data = read_attack(paths[0], spec) if paths and "files" in spec else read_records(paths)
    if spec["check"] == "published" and len(data):
        number = (
            spec.get("published") or config["papers"][paper]["tables"][spec["table"]]["published"]
        )
        table = pd.read_csv(published, dtype={"table": str})
        table = table[(table["paper"] == paper) & (table["table"] == number)]
        data = with_published(data, table, spec, config["catalogue"])
    return {"paper": paper} | judge(data, spec)
