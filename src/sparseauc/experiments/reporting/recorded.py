"""The recorded results: a run's tables and verdicts as CSV, and how another run differs."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.protocol import Section, merged
from sparseauc.experiments.reporting.specs import MEASURES


def _digests(results: Path) -> dict[str, str]:
    abouts = (read_metadata(path)["about"] for path in sorted(results.glob("work/data/*.parquet")))
    return {about["dataset"]: about["digest"] for about in abouts}


def _read(path: Path) -> Frame:
    return pd.read_csv(path, dtype=str, keep_default_na=False) if path.exists() else pd.DataFrame()


def record(results: Path, folder: Path, papers: Mapping[str, Section]) -> None:
    """Copy a whole run's tables and verdicts to `folder`, with what they came from."""
    for paper, parts in papers.items():
        (folder / paper).mkdir(parents=True, exist_ok=True)
        for name in (*parts.get("tables", {}), "claims"):
            if (table := results / paper / f"{name}.csv").exists():
                shutil.copyfile(table, folder / paper / table.name)
    facts = pd.DataFrame(
        (item, value)
        for path in sorted(results.glob("work/*/runs.parquet"))
        for item, values in read_metadata(path)["provenance"].items()
        for value in values
    ).set_axis(["item", "value"], axis=1)
    write_formats(facts.drop_duplicates(), [folder / "provenance.csv"])
    digests = pd.DataFrame(_digests(results).items(), columns=["dataset", "digest"])
    write_formats(digests, [folder / "datasets.csv"])


def _cells(table: Frame, spec: Section) -> dict[tuple[str, str, str], str]:
    metric = spec.get("metrics", ["auc"])[0]
    return {
        (row["dataset"], method, row.get("metric", metric)): row[method]
        for row in table.to_dict("records")
        for method in table.columns.difference(["dataset", "metric", "note"])
    }


def _scores(
    ours: Frame, theirs: Frame, spec: Section, same: set[str], runs: int
) -> Iterator[str | None]:
    found = _cells(ours, spec)
    for key, expected in _cells(theirs, spec).items():
        dataset, method, metric = key
        allowance, spread = MEASURES[metric].tolerance / 2, re.match(r"(.+)±([\d.]+)", expected)
        if key in found and dataset in same and allowance and spread:
            mean = pd.to_numeric(found[key].partition("±")[0], errors="coerce")
            allowance = max(allowance, 2 * float(spread[2]) / runs**0.5)
            agrees = abs(mean - float(spread[1])) <= allowance + 1e-9
            yield None if agrees else f"{method} on {dataset}: {found[key]}, recorded {expected}"


def _verdicts(ours: Frame, theirs: Frame, specs: Section, other: set[str]) -> Iterator[str | None]:
    found, recorded = ({row.claim: row.verdict for row in t.itertuples()} for t in (ours, theirs))
    for spec in specs.values():
        claim, is_timed = spec["claim"], spec.get("metric", "").endswith("seconds")
        is_alike = "files" not in spec and not other & set(spec.get("datasets", other))
        if claim in found and claim in recorded and is_alike and not is_timed:
            agrees = found[claim] == recorded[claim]
            yield None if agrees else f"{claim}: {found[claim]}, recorded {recorded[claim]}"


def compare(results: Path, folder: Path, config: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """How a run differs from the results recorded in `folder`, and what was compared.

    A mean may move by half its measure's tolerance, or two of its recorded standard errors if
    that is more. Only datasets with the recorded rows count, and no times.
    """
    digests = _digests(results)
    kept = dict(_read(folder / "datasets.csv").to_numpy().tolist())
    same = {name for name, digest in digests.items() if kept.get(name) == digest}
    other, differences, counts = {*digests, *kept} - same, [], Counter[str]()
    for paper, parts in config["papers"].items():
        specs: dict[str, Section] = {**parts.get("tables", {}), "claims": {}}
        for name, spec in specs.items():
            both = _read(results / paper / f"{name}.csv"), _read(folder / paper / f"{name}.csv")
            if spec.get("kind") == "scores":
                own = merged(config, config["experiments"][spec["experiment"]])
                runs = len(own["seeds"]) * (own["split"]["folds"] or 1)
                kind, outcomes = "means", _scores(*both, spec, same, runs)
            elif not spec:
                kind, outcomes = (
                    "verdicts",
                    _verdicts(*both, config["claims"].get(paper, {}), other),
                )
            else:
                continue
            for outcome in outcomes:
                counts[kind] += 1
                differences += [f"{paper}/{name}.csv: {outcome}"] * bool(outcome)
    if not counts:
        differences.append(f"Nothing in {results} can be compared with {folder}.")
    notes = [f"Compared {counts['means']} means and {counts['verdicts']} verdicts."]
    if left := sorted(digests.keys() - same):
        notes.append(f"Left out, as other rows than those recorded: {', '.join(left)}.")
    return differences, notes
