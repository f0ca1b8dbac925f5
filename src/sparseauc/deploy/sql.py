"""A model as one SELECT.

Nested queries each name what the next one uses more than once: the raw columns as numbers, the
signals of the cosines, the log-odds, and the probability.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from sqlglot import exp

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.deploy import sql_parts as q
from sparseauc.deploy.plan import Plan, plan
from sparseauc.deploy.reasons import Reasons
from sparseauc.deploy.sql_columns import is_unreadable, read_column
from sparseauc.deploy.sql_parts import Sql
from sparseauc.deploy.sql_reasons import level_columns, next_reason, reason_columns, reason_keys
from sparseauc.deploy.sql_terms import Writer
from sparseauc.model.calibration import logit
from sparseauc.model.model import Model
from sparseauc.model.tables import Lookup

DIALECTS = {name: name for name in ("sqlite", "duckdb", "postgres", "spark")} | {
    "postgresql": "postgres"
}
MAX_COLUMNS = 1600  # of a PostgreSQL table; SQLite's limit is 2,000
MAX_NUMBERS = 250_000
_INDENTED = 10_000  # numbers; nobody reads a longer query, and indenting it is slow


def _checked_size(export_plan: Plan, kept: int) -> int:
    """How many numbers and levels the query will hold."""
    if (width := len(export_plan.sources) + kept) >= MAX_COLUMNS:
        raise InputError(
            f"cannot export {width:,} columns to SQL; the limit is {MAX_COLUMNS - 1:,}."
        )
    numbers = sum(len(source.levels) for source in export_plan.sources.values()) + sum(
        formula.frequencies.nnz + sum(np.size(getattr(t, "values", 0)) for t in formula.terms)
        for formula in export_plan.formulas
    )
    if numbers > MAX_NUMBERS:
        raise InputError(
            f"cannot export {numbers:,} coefficients to SQL; the limit is {MAX_NUMBERS:,}. "
            f"Lower k, or export to ONNX."
        )
    return numbers


def _refuse_twins(read: Sequence[str], others: Sequence[str], dialect: str) -> None:
    """Refuse names that differ only in letter case, which only PostgreSQL tells apart."""
    spellings = defaultdict(set)
    for name in (*read, *others):
        spellings[name.lower()].add(name)
    for name in read if dialect != "postgres" else ():
        if len(twins := sorted(spellings[name.lower()])) > 1:
            raise InputError(
                f"cannot export to {dialect}: it takes the columns {twins[0]!r} and {twins[1]!r} "
                f"for one. Rename one of them and fit again."
            )


def to_sql(
    model: Model,
    table: str,
    dialect: str,
    keep: Sequence[str] = (),
    alert: float | None = None,
    reasons: Reasons | None = None,
) -> str:
    """The SELECT that scores `table`. `alert` is the threshold of a column of that name."""
    if dialect not in DIALECTS:
        raise InputError(unknown_name("SQL dialect", dialect, dict.fromkeys(DIALECTS.values())))
    worded = [cases.axis for cases in reasons.wording.cases.values()] if reasons else []
    export_plan, dialect = plan(model, worded), DIALECTS[dialect]
    size, read = (
        _checked_size(export_plan, len(keep)),
        [one.name for one in export_plan.sources.values()],
    )
    _refuse_twins(read, model.schema.names or (), dialect)
    writer, kept = Writer(export_plan.sources, dialect), [f"kept{at}" for at in range(len(keep))]

    def passed(aliases: Iterable[str]) -> dict[str, Sql]:
        return {alias: q.own(alias) for alias in aliases}

    columns = dict(zip(kept, map(q.raw, keep), strict=True))
    columns |= {
        alias: read_column(export_plan.sources[j], dialect) for j, alias in writer.aliases.items()
    }
    levels = level_columns(writer) if reasons else {}
    columns |= levels
    faults = filter(None, (is_unreadable(one, dialect) for one in export_plan.sources.values()))
    # It is NULL where a value is unreadable, and then so is every result.
    columns["sound"] = q.case([(fault, exp.Null()) for fault in faults], exp.Literal.number(0))
    source = q.fenced(q.select(columns, q.table_named(table, dialect)), "inputs", dialect)

    # Where the columns run out, the signals of single levels are the cheapest to repeat.
    signals = [
        (f, s, x) for f, one in enumerate(export_plan.formulas) for s, x in enumerate(one.signals)
    ]
    signals = sorted(signals, key=lambda item: isinstance(item[2], Lookup))
    named: list[dict[int, str]] = [{} for _ in export_plan.formulas]
    if signals := signals[: MAX_COLUMNS - len(columns)]:
        columns = passed(columns)
        for f, s, signal in signals:
            named[f][s] = f"s{f}_{s}"
            columns[named[f][s]] = writer.signal(signal)
        source = q.fenced(q.select(columns, source), "signals", dialect)

    def sound(value: Sql) -> Sql:
        return q.case([(exp.Not(this=q.is_null(q.own("sound"))), value)], exp.Null())

    odds = ["log_odds"] if len(named) == 1 else [f"log_odds{f}" for f in range(len(named))]
    sums = map(sound, map(writer.log_odds, export_plan.formulas, named))
    columns, outputs = passed(kept) | dict(zip(odds, sums, strict=True)), {}
    if export_plan.points:
        terms = [
            writer.table(term, lambda x: exp.Literal.number(int(x))) for term in export_plan.points
        ]
        columns["points"], outputs["points"] = sound(q.total(terms)), q.own("points")
    if reasons:
        columns |= passed([*writer.aliases.values(), *levels])
        columns |= {name: sound(key) for name, key in reason_keys(reasons, writer).items()}
    source = q.fenced(q.select(columns, source), "scores", dialect)

    outputs = {"probability": q.sigmoid_of(odds[0])} | outputs
    if len(odds) > 1:
        total = {"total": q.total([q.sigmoid_of(alias) for alias in odds])}
        source = q.fenced(q.select(passed(kept + odds) | total, source), "totals", dialect)
        outputs = {
            f"probability_{label}": q.over(q.sigmoid_of(alias), q.own("total"))
            for label, alias in zip(model.classes.tolist(), odds, strict=True)
        }
    elif alert is not None:
        sides = [
            kind(this=q.own(odds[0]), expression=q.literal(logit(alert)))
            for kind in (exp.LTE, exp.GT)
        ]
        outputs["alert"] = q.case(
            [(side, exp.Literal.number(at)) for at, side in enumerate(sides)], exp.Null()
        )
    if reasons:
        for rank in range(reasons.count):
            columns = passed(columns) | next_reason(reasons, rank, dialect)
            source = q.fenced(q.select(columns, source), f"reasons{rank + 1}", dialect)
        outputs |= reason_columns(reasons, writer)
    if twice := [name for name, count in Counter([*keep, *outputs]).items() if count > 1]:
        raise InputError(f"the query would have two columns named {twice[0]!r}.")
    query = q.select(dict(zip(keep, map(q.own, kept), strict=True)) | outputs, source, quoted=True)
    # Indenting would add spaces to a name that holds a line break.
    is_plain = not re.search(r"[\n\r]", "".join([*read, *keep, *outputs, table]))
    text = query.sql(dialect, copy=False, pretty=size <= _INDENTED and is_plain)
    if dialect == "spark" and "${" in text:
        raise InputError(
            "cannot export to spark: it would take '${' in a name or level for a variable."
        )
    return text
