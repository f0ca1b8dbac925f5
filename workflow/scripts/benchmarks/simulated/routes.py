"""Fit and monitor a case as its user would: through the public API or the command line."""

import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import sparseauc
from simulated.cases import Case
from simulated.populations import LABEL, roles
from sparseauc import cli
from sparseauc.core.arrays import Frame

BUDGET, RULES, POINTS_TO_DOUBLE = 0.05, 12, 20
_PRINTED_AUC = re.compile(r"AUC: ([\d.]+) \(95% interval ([\d.]+) to ([\d.]+)\)")


class Fitted(NamedTuple):
    """A model, and the held-out AUC that was printed for it, with its interval."""

    model: Any
    auc: float
    low: float
    high: float


class Finding(NamedTuple):
    """What `monitor` said, less its sentence and figures."""

    kind: str
    column: str | None
    direction: str | None


def _command(*arguments: object) -> str:
    """What the command line prints."""
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
        cli.main(list(map(str, arguments)))
    return printed.getvalue()


def _as_dask(case: Case, table: Frame, folder: Path) -> Any:
    import dask.dataframe as dd

    if case.route == "Dask from Parquet":
        dd.from_pandas(table, npartitions=4).to_parquet(folder / "rows", write_index=False)
        return dd.read_parquet(folder / "rows")
    keyed = table.reset_index(names="key")
    inputs = dd.from_pandas(keyed.drop(columns=LABEL), npartitions=4)
    labels = dd.from_pandas(keyed[["key", LABEL]][::-1], npartitions=3, sort=False)
    return inputs.merge(labels, on="key").drop(columns="key")


def _fit_by_command(case: Case, table: Frame, folder: Path, card: Path | None) -> Fitted:
    table.to_csv(folder / "rows.csv", index=False)
    options: list[object] = ["--label", LABEL, "--budget", BUDGET]
    for role, column in roles(case).items():
        options += [f"--{role}", column]
    if case.route == "sampled":
        options += ["--max-rows", len(table) * 2 // 3]
    if card:
        options += ["--from-card", card]
    elif case.model != "default":
        options += ["--rules", RULES]
    if case.model == "credit card":
        options += ["--pdo", POINTS_TO_DOUBLE]
    printed = _command("fit", folder / "rows.csv", "-o", folder / "model.parquet", *options)
    figures = _PRINTED_AUC.search(printed)
    assert figures, printed
    return Fitted(sparseauc.load(folder / "model.parquet"), *map(float, figures.groups()))


def _fit_in_python(case: Case, table: Frame, folder: Path, card: Path | None) -> Fitted:
    if card:
        estimator = sparseauc.Scorecard.from_card(card)
    elif case.model == "default":
        estimator = sparseauc.SparseAUCClassifier()
    else:
        pdo = POINTS_TO_DOUBLE if case.model == "credit card" else None
        estimator = sparseauc.Scorecard(k=RULES, pdo=pdo)
    declared = roles(case)
    result = sparseauc.evaluate(
        estimator,
        table if case.route == "Python" else _as_dask(case, table, folder),
        LABEL,
        groups=declared.get("group"),
        time=declared.get("time"),
        sample_weight=declared.get("weight"),
        budget=BUDGET,
    )
    return Fitted(result.model, result.auc.value, result.auc.low, result.auc.high)


def fit(case: Case, table: Frame, folder: Path) -> Fitted:
    """Fit the case's model by its route. An edited card is a card with one rule overruled."""
    by_command = case.route in ("command line", "sampled")
    route = _fit_by_command if by_command else _fit_in_python
    fitted = route(case, table, folder, None)
    if case.model != "edited card":
        return fitted
    rules = fitted.model.card_.copy()
    rules.loc[rules.index[0], "points"] += 1
    rules.to_csv(folder / "edited.csv", index=False)
    return route(case, table, folder, folder / "edited.csv")


def monitor(case: Case, model: Any, batch: Frame, folder: Path) -> list[Finding]:
    """The findings on a labelled batch. The model knows the names of the weight and the group."""
    if case.route == "command line":
        batch.to_csv(folder / "batch.csv", index=False)
        result = folder / "findings.json"
        _command("monitor", folder / "model.parquet", folder / "batch.csv", "-o", result)
        findings = json.loads(result.read_text("utf-8"))["findings"]
    else:
        findings = map(vars, model.monitor(batch, batch[LABEL]).findings)
    return [Finding(one["kind"], one["column"], one["direction"]) for one in findings]
