"""How a run differs from the recorded one: run with run, then case with case."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata, read_table
from sparseauc.deploy.tables import to_csv
from sparseauc.experiments import protocol
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.per_run import RUN
from sparseauc.experiments.reporting.recorded import digests, experiment_files, read_studies
from sparseauc.experiments.reporting.runs import deviation
from sparseauc.experiments.reporting.specs import MARGIN
from sparseauc.experiments.reporting.tables import TABLE_KINDS
from sparseauc.solvers.registry import BUILT_IN, parameter_names

# How far rounding moves the AUC of most runs. In a few, it tips a near tie of the tuning.
_ROUNDING = 2e-4
# It moves further where it can change a choice: the weights that hard thresholding keeps, or the
# cutting planes. Small test sets magnify that, so a share of the runs' spread is allowed too.
_ROUNDING_OF_A_CHOICE, _SHARE_OF_SPREAD = 3e-3, 0.25
_CUTTING_PLANES = ("SVM-perf", "CAPO")
_KINDS = ("runs", "cases", "verdicts")
_NOT_BUILT, _OTHER_ROWS = "not built here", "on other rows than those recorded"


@dataclass
class Comparison:
    """What differs from the record, and how much of the record was compared or left out."""

    differences: list[str] = field(default_factory=list)
    compared: Counter[str] = field(default_factory=Counter)
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)  # by reason and kind
    other_datasets: set[str] = field(default_factory=set)

    def notes(self) -> list[str]:
        """The counts, in sentences."""
        totals = Counter(self.compared)
        for (_, kind), count in self.left_out.items():
            totals[kind] += count
        shares = [f"{self.compared[kind]:,} of {totals[kind]:,} {kind}" for kind in _KINDS]
        notes = [f"Compared with the record: {', '.join(shares)}."]
        for reason in dict.fromkeys(reason for reason, _ in +self.left_out):
            counts = [f"{n:,} {kind}" for kind in _KINDS if (n := self.left_out[reason, kind])]
            names = f" ({', '.join(sorted(self.other_datasets))})" if reason == _OTHER_ROWS else ""
            notes.append(f"Left out, as {reason}{names}: {', '.join(counts)}.")
        return notes if len(notes) > 1 else [*notes, "Left out: nothing."]


def _read(path: Path) -> Frame:
    return pd.read_csv(path, dtype=str, keep_default_na=False) if path.exists() else pd.DataFrame()


def _recipe(settings: Section, method: str) -> Section:
    """All settings that shape a method's runs in an experiment."""
    recipe = {key: settings[key] for key in ("scaling", "split", "tuning")}
    recipe["grids"] = protocol.method_grid(settings, method)
    if protocol.uses_fourier(settings, method):
        recipe["fourier"] = {k: v for k, v in settings["fourier"].items() if k != "methods"}
    return recipe


def _changes(ours: Any, theirs: Any, key: str = "") -> Iterator[str]:
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        for name in dict.fromkeys([*ours, *theirs]):
            yield from _changes(ours.get(name), theirs.get(name), f"{key}.{name}".lstrip("."))
    elif ours != theirs:
        yield f"`{key}` is {ours}, recorded {theirs}"


def _aucs(records: Frame) -> Any:
    """The AUC of each run, at each swept value and at a trace's end; chance if it diverged."""
    keys = [name for name in (*RUN, "axis", "value") if name in records]
    last = records.fillna({"auc": 0.5, "value": -1}).drop_duplicates(keys, keep="last")
    return last.set_index(keys)["auc"]


def _disagreement(method: str, ours: Any, theirs: Any) -> str | None:
    """How a method's runs on a dataset differ by more than another processor's would."""
    allowance = _ROUNDING
    if method not in BUILT_IN or method in _CUTTING_PLANES or "k" in parameter_names(method):
        allowance = max(_ROUNDING_OF_A_CHOICE, _SHARE_OF_SPREAD * deviation(theirs))
    moved = int(((ours - theirs).abs() > allowance).sum())
    if 2 * moved > len(ours):
        return f"the AUC of {moved} of {len(ours)} runs is over {allowance:.2g} from the record"
    error = np.nan_to_num(theirs.sem())
    if abs(ours.mean() - theirs.mean()) > max(MARGIN, error):
        return f"the mean AUC is {ours.mean():.4f}, recorded {theirs.mean():.4f}"
    return None


def _compare_runs(
    name: str, ours: Frame, theirs: Frame, same: set[str], comparison: Comparison
) -> None:
    expected = _aucs(theirs)
    found = _aucs(ours).reindex(expected.index) if len(ours) else expected * np.nan
    runs = pd.DataFrame({"found": found, "expected": expected})
    for (dataset, method), own in runs.groupby(["dataset", "method"], sort=False):
        both = own.dropna()
        comparison.left_out[_NOT_BUILT, "runs"] += len(own) - len(both)
        if dataset not in same:
            comparison.left_out[_OTHER_ROWS, "runs"] += len(both)
        elif len(both):
            comparison.compared["runs"] += len(both)
            if cause := _disagreement(method, both["found"], both["expected"]):
                comparison.differences.append(f"{name}, {method} on {dataset}: {cause}.")


def _sources(results: Path, papers: Mapping[str, Section]) -> dict[str, tuple[Frame, Section]]:
    """The records and metadata of a run's experiments and studies, by their name in a record."""
    sources = {
        f"runs/{name}": (read_table(path).to_pandas(), read_metadata(path))
        for name, path in experiment_files(results, papers).items()
    }
    return sources | {f"studies/{name}": (own, facts) for name, own, facts in read_studies(results)}


def _recipes(name: str, metadata: Section) -> dict[str, Section]:
    settings = metadata["settings"]
    if name.startswith("studies/"):
        return {method: own | {"runs": None} for method, own in settings.items()}
    return {method: _recipe(settings, method) for method in settings["methods"]}


def _compare_tables(root: Path, files: Mapping[str, Path], config: Section) -> Iterator[str]:
    """A table must show its own runs. Those are then compared with the record's."""
    for paper, parts in config["papers"].items():
        for name, spec in parts.get("tables", {}).items():
            paths = [root / paper / f"{name}.csv"]
            if paper == "csht":  # its main tables have copies at the top of the folder
                paths.append(root / f"{name}.csv")
            for path in filter(Path.exists, paths if spec["experiment"] in files else []):
                table = TABLE_KINDS[spec["kind"]](str(files[spec["experiment"]]), spec)
                if to_csv(table.cells) != path.read_text("utf-8"):
                    yield f"{path} is not the table that its runs give."


def _exclusion(spec: Section, case: Any, found: Any, comparison: Comparison) -> str | None:
    """Why a recorded case cannot be compared with the one `found`, if so."""
    if "files" in spec:
        return "they are the attack's"
    if spec.get("metric", "").endswith("seconds"):
        return "they rest on times"
    if found is None:
        return _NOT_BUILT
    if comparison.other_datasets & set(case.datasets.split("; ")):
        return _OTHER_ROWS
    if (found.runs, found.datasets) != (case.runs, case.datasets):
        return "they have other runs"
    return None


def _compare_claims(ours: Path, theirs: Path, specs: Section, comparison: Comparison) -> None:
    """A case may change its outcome within its recorded interval. Otherwise nothing may change."""
    verdicts = {row.claim: row.verdict for row in _read(ours / "claims.csv").itertuples()}
    cases = {(row.claim, row.case): row for row in _read(ours / "cases.csv").itertuples()}
    recorded = list(_read(theirs / "cases.csv").itertuples())
    by_claim = {spec["claim"]: spec for spec in specs.values()}
    for row in _read(theirs / "claims.csv").itertuples():
        spec, reasons = by_claim.get(row.claim, {}), []
        own = [case for case in recorded if case.claim == row.claim]
        for case in own:
            found = cases.get((case.claim, case.case))
            if reason := _exclusion(spec, case, found, comparison):
                comparison.left_out[reason, "cases"] += 1
                reasons.append(reason)
            elif found is not None:
                comparison.compared["cases"] += 1
                if found.outcome == case.outcome:
                    continue
                reasons.append("a case on the edge of its test fell the other way")
                if not float(case.low) <= float(found.estimate) <= float(case.high):
                    comparison.differences.append(
                        f"{row.claim}, {case.case}: {found.outcome} at {found.estimate}, recorded "
                        f"{case.outcome} at {case.low} to {case.high}."
                    )
        if not own or row.claim not in verdicts:
            reasons.append("they are the attack's" if "files" in spec else _NOT_BUILT)
        elif sum(claim == row.claim for claim, _ in cases) > len(own):
            reasons.append("they have further datasets here")
        if reasons:
            comparison.left_out[reasons[0], "verdicts"] += 1
            continue
        comparison.compared["verdicts"] += 1
        if (verdict := verdicts[row.claim]) != row.verdict:
            comparison.differences.append(f"{row.claim}: {verdict}, recorded {row.verdict}.")


def compare(results: Path, folder: Path, config: Section) -> tuple[list[str], list[str]]:
    """Compare a run with a record.

    Parameters
    ----------
    results, folder : Path
        The run's results, and the folder that `record` wrote.
    config : dict
        The run's config.

    Returns
    -------
    differences, notes : list of str
        Each way in which the run differs, and how much was compared and left out.
    """
    comparison, sources = Comparison(), _sources(results, config["papers"])
    kept = dict(_read(folder / "datasets.csv").to_numpy().tolist())
    ours = digests(*(metadata for _, metadata in sources.values()))
    same = {name for name, digest in ours.items() if kept.get(name) == digest}
    comparison.other_datasets = (ours.keys() & kept.keys()) - same
    for path in [*sorted(folder.glob("runs/*.parquet")), *sorted(folder.glob("studies/*.parquet"))]:
        name = f"{path.parent.name}/{path.stem}"
        records, metadata = sources.get(name, (pd.DataFrame(), None))
        if metadata:
            found, expected = _recipes(name, metadata), _recipes(name, read_metadata(path))
            for method in (method for method in expected if method in found):
                changes = _changes(found[method], expected[method])
                comparison.differences += [f"{name} has another protocol: {c}." for c in changes]
        _compare_runs(name, records, read_table(path).to_pandas(), same, comparison)
    recorded = {path.stem: path for path in folder.glob("runs/*.parquet")}
    for root, files in ((results, experiment_files(results, config["papers"])), (folder, recorded)):
        comparison.differences += _compare_tables(root, files, config)
    for paper, specs in config["claims"].items():
        _compare_claims(results / paper, folder / paper, specs, comparison)
    if not comparison.compared.total():
        comparison.differences.append(f"Nothing in {results} can be compared with {folder}.")
    return list(dict.fromkeys(comparison.differences)), comparison.notes()
