"""How each dialect reads a raw column as a number, and knows a value that it cannot read."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from decimal import Decimal

from sqlglot import exp

from sparseauc.deploy import sql_parts as q
from sparseauc.deploy.plan import RawColumn
from sparseauc.deploy.sql_parts import Sql
from sparseauc.model.levels import UNSEEN

# Column {x} as a double, with NULL for a gap. A date is in seconds, UTC.
_NOT_NAN = "NULLIF(CAST({x} AS DOUBLE PRECISION), CAST('NaN' AS DOUBLE PRECISION))"
_SQLITE_NUMBER = "CASE WHEN {x} = CAST({x} AS NUMERIC) THEN CAST({x} AS REAL) END"  # or '' is 0
_BOOLEAN = "CASE LOWER(CAST({x} AS %s)) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE %s END"
_EPOCH = "CAST(EXTRACT(EPOCH FROM {x}) AS DOUBLE PRECISION)"
# DuckDB's EPOCH counts 400 days as a year and a rest, and version 2.0 misoptimises it.
_MICROS = "(CAST(EPOCH_US({x}) AS DOUBLE) / 1e6)"
_SPARK_NUMBER = "NULLIF(CAST({x} AS DOUBLE), CAST('NaN' AS DOUBLE))"
_READERS = {
    "sqlite": {
        "number": _SQLITE_NUMBER,
        "boolean": _BOOLEAN % ("TEXT", _SQLITE_NUMBER),
        "date": "CASE WHEN TRIM({x}) GLOB '[0-9][0-9][0-9][0-9]-*' "
        "THEN ROUND((JULIANDAY(TRIM({x})) - 2440587.5) * 86400000) / 1e3 END",
        "duration": _SQLITE_NUMBER,
    },
    "duckdb": {"number": _NOT_NAN, "boolean": _NOT_NAN, "date": _MICROS, "duration": _MICROS},
    "postgres": {
        "number": _NOT_NAN,
        "boolean": _BOOLEAN % ("TEXT", _NOT_NAN.replace("{x}", "CAST({x} AS TEXT)")),
        "date": _EPOCH,
        "duration": _EPOCH,
    },
    "spark": {
        "number": _SPARK_NUMBER,
        "boolean": _BOOLEAN % ("STRING", _SPARK_NUMBER.replace("{x}", "CAST({x} AS STRING)")),
        # Only a `timestamp` is an instant. The others must not pass through the session's zone.
        "date": "(CASE WHEN TYPEOF({x}) = 'timestamp' THEN UNIX_MICROS(CAST({x} AS TIMESTAMP)) "
        "ELSE TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', "
        "CAST({x} AS TIMESTAMP_NTZ)) END / 1e6)",
        "duration": "CAST(CAST(CAST({x} AS INTERVAL SECOND) AS DECIMAL(24, 6)) AS DOUBLE)",
    },
}
_IS_TEXT = {
    "sqlite": "TYPEOF({x}) = 'text'",
    "duckdb": "TYPEOF({x}) = 'VARCHAR'",
    "postgres": "CAST(PG_TYPEOF({x}) AS TEXT) IN ('text', 'character varying')",
    "spark": "TYPEOF({x}) = 'string'",
}
_EXACT_COLLATION = {"sqlite": "BINARY", "duckdb": '"C"', "postgres": '"C"'}
_GAPS = ("", "?", "-", ".", "na", "n/a", "nan", "none", "null", "#n/a", "<na>", "nat")


def _filled(template: str, source: RawColumn, dialect: str) -> Sql:
    return exp.Var(this=template.format(x=q.raw(source.name).sql(dialect)))


def _as_text(source: RawColumn) -> Sql:
    return exp.Cast(this=q.raw(source.name), to=exp.DataType(this=exp.DataType.Type.TEXT))


def read_column(source: RawColumn, dialect: str) -> Sql:
    """A raw column as a number: a category's code, or a date in the model's unit."""
    if source.kind == "category":
        return _code(source, dialect)
    if source.kind == "empty":
        return q.double(exp.Null())
    value = _filled(_READERS[dialect][source.kind], source, dialect)
    return value if source.seconds == 1 else q.over(value, q.literal(source.seconds))


def is_unreadable(source: RawColumn, dialect: str) -> Sql | None:
    """Whether a row's value is one that Python would refuse, or would read otherwise."""
    if source.kind in ("category", "empty"):
        return None
    value = read_column(source, dialect)
    faults: list[Sql] = [exp.GT(this=exp.Abs(this=value), expression=q.literal(sys.float_info.max))]
    if dialect in ("sqlite", "spark") or source.kind == "date":  # NULL, and no error
        is_gap = q.among(exp.Lower(this=exp.Trim(this=_as_text(source))), list(map(q.text, _GAPS)))
        faults.append(exp.and_(q.is_null(value.copy()), exp.Not(this=is_gap), copy=False))
    if source.has_decimal_comma:
        thousands = exp.Like(this=_as_text(source), expression=q.text("%.___"))
        faults.append(exp.and_(_filled(_IS_TEXT[dialect], source, dialect), thousands, copy=False))
    return exp.or_(*faults, copy=False)


def _by_meaning(
    codes: Mapping[str, int | None], key: Callable[[str], str | None]
) -> dict[str, int | None]:
    """The code of each `key` of the texts, where they agree on it."""
    meanings = defaultdict(set)
    for text, code in codes.items():
        meanings[key(text)].add(code)
    return {
        text: meant.pop()
        for text, meant in meanings.items()
        if text is not None and len(meant) == 1
    }


def _numeral(text: str) -> str | None:
    is_number = re.fullmatch(r"-?\d{1,18}(\.\d*)?", text)
    return f"{Decimal(text).normalize():f}" if is_number else None


def _code(source: RawColumn, dialect: str) -> Sql:
    """A level's own text; failing that, the text without case or outer spaces; or its number."""
    codes = {text: None if math.isnan(c) else int(c) for text, c in source.codes.items()}
    folded = _by_meaning(codes, lambda text: text.strip(" ").lower())
    # What LOWER does beyond ASCII depends on the database, and on its locale.
    own = set(source.levels)
    exact = {
        text: code
        for text, code in codes.items()
        if text in own or not text.isascii() or text.strip(" ").lower() not in folded
    }

    def switch(subject: Sql, cases: dict[str, int | None], default: Sql) -> Sql:
        branches = [
            (q.text(text), exp.Null() if code is None else exp.Literal.number(code))
            for text, code in cases.items()
            if code != UNSEEN
        ]
        return q.case(branches, default, subject)

    # A DECIMAL column writes 10 as 10.00.
    bare = _as_text(source)
    for end in "0.":
        bare = exp.Trim(this=bare, expression=q.text(end), position="TRAILING")
    found: Sql = exp.Literal.number(int(UNSEEN))
    if numerals := {
        text: code for text, code in _by_meaning(codes, _numeral).items() if code != UNSEEN
    }:
        has_point = exp.Like(this=_as_text(source), expression=q.text("%.%"))
        found = q.case([(has_point, switch(bare, numerals, found.copy()))], found)
    subject = _as_text(source)
    if dialect in _EXACT_COLLATION and len({level.strip(" ").lower() for level in own}) < len(own):
        subject = exp.Collate(this=subject, expression=exp.Var(this=_EXACT_COLLATION[dialect]))
    found = switch(
        subject, exact, switch(exp.Lower(this=exp.Trim(this=_as_text(source))), folded, found)
    )
    return q.case([(q.is_null(q.raw(source.name)), exp.Null())], found)
