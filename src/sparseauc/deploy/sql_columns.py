"""How each dialect reads a raw column as a number, and knows a value that it cannot read."""

import sys

from sqlglot import exp

from sparseauc.deploy import sql_parts as q
from sparseauc.deploy.plan import RawColumn
from sparseauc.deploy.sql_levels import as_text, is_known_word, is_unnormalised, level_code
from sparseauc.deploy.sql_parts import Sql
from sparseauc.model.tables import leeway

# Column {x} as a double, with NULL for a missing value. A date is in seconds, UTC.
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
_GAPS = ("", "?", "-", ".", "na", "n/a", "nan", "none", "null", "#n/a", "<na>", "nat")


def _filled(template: str, source: RawColumn, dialect: str) -> Sql:
    return exp.Var(this=template.format(x=q.raw(source.name).sql(dialect)))


def _is_missing(source: RawColumn, dialect: str) -> Sql:
    """Whether a cell's text is a mark of a missing value, or one of training's words."""
    is_mark = q.among(exp.Lower(this=exp.Trim(this=as_text(source))), list(map(q.text, _GAPS)))
    if not source.column.words:
        return is_mark
    return exp.Paren(this=exp.or_(is_mark, is_known_word(source, dialect), copy=False))


def read_column(source: RawColumn, dialect: str) -> Sql:
    """A raw column as a number: a category's code, or a date in the model's unit."""
    if source.spellings is not None:
        return level_code(source, source.spellings, dialect)
    if source.kind == "empty":
        return q.double(exp.Null())
    value = _number(source, dialect)
    codes = [
        exp.Between(
            this=value.copy(),
            low=q.literal(code - leeway(code)),
            high=q.literal(code + leeway(code)),
        )
        for code in source.missing_codes
    ]
    return q.case([(is_code, exp.Null()) for is_code in codes], value)


def _number(source: RawColumn, dialect: str) -> Sql:
    """A column that is no category, in the model's unit."""
    value = _filled(_READERS[dialect][source.kind], source, dialect)
    if source.column.words:
        value = q.case([(_is_missing(source, dialect), exp.Null())], value)
    return value if source.seconds == 1 else q.over(value, q.literal(source.seconds))


def is_unreadable(source: RawColumn, dialect: str) -> Sql | None:
    """Whether a row's value is one that Python would refuse, or would read otherwise."""
    if source.spellings is not None:
        return is_unnormalised(source, source.spellings, dialect)
    if source.kind == "empty":
        return None
    value = _number(source, dialect)
    faults: list[Sql] = [exp.GT(this=exp.Abs(this=value), expression=q.literal(sys.float_info.max))]
    if dialect in ("sqlite", "spark") or source.kind == "date":  # NULL, and no error
        is_filled = exp.Not(this=_is_missing(source, dialect))
        faults.append(exp.and_(q.is_null(value.copy()), is_filled, copy=False))
    if source.column.spelling == ",":
        thousands = exp.Like(this=as_text(source), expression=q.text("%.___"))
        faults.append(exp.and_(_filled(_IS_TEXT[dialect], source, dialect), thousands, copy=False))
    return exp.or_(*faults, copy=False)
