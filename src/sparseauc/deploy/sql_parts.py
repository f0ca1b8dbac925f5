"""The pieces of a query. Users' text enters only as quoted identifiers and string literals."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import reduce

from sqlglot import exp

from sparseauc.core.errors import InputError

_RUN = 32  # terms added in a row; SQLite and DuckDB refuse expressions that are 1,000 deep


_LARGEST_EXPONENT = 700  # beyond which PostgreSQL's EXP raises an error


Sql = exp.Expr


def literal(value: float, digits: int | None = None) -> Sql:
    """A number with an exponent, so that DuckDB reads a double. A decimal could overflow."""
    text = repr(float(value)).removesuffix(".0") if digits is None else f"{value:.{digits}g}"
    return exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)


def double(value: Sql) -> Sql:
    """The value as a double."""
    return exp.Cast(this=value, to=exp.DataType(this=exp.DataType.Type.DOUBLE))


def identifier(text: str) -> exp.Identifier:
    """A quoted name."""
    if not text or "\0" in text:
        raise InputError(f"cannot export to SQL: a column cannot be named {text!r}.")
    return exp.Identifier(this=text, quoted=True)


def own(alias: str) -> Sql:
    """A column that an inner query named."""
    return exp.Column(this=exp.Identifier(this=alias, quoted=False))


def case(branches: Sequence[tuple[Sql, Sql]], default: Sql, subject: Sql | None = None) -> Sql:
    """CASE, or else the `default` if there are no branches."""
    if not branches:
        return default
    if default.is_number:  # or PostgreSQL would compute in slow decimals
        default = double(default) if "e" in default.name else default
    ifs = [exp.If(this=when, true=then) for when, then in branches]
    return exp.Case(this=subject, ifs=ifs, default=default)


def is_null(value: Sql) -> Sql:
    """IS NULL."""
    return exp.Is(this=value, expression=exp.Null())


def plus(left: Sql, right: Sql) -> Sql:
    """left + right"""
    return exp.Add(this=left, expression=right)


def minus(left: Sql, right: Sql) -> Sql:
    """(left - right)"""
    return exp.Paren(this=exp.Sub(this=left, expression=right))


def scaled(factor: float, value: Sql) -> Sql:
    """factor * value"""
    return exp.Mul(this=literal(factor), expression=value)


def over(top: Sql, bottom: Sql) -> Sql:
    """top / bottom"""
    return exp.Div(this=top, expression=bottom, typed=True, safe=False)  # both are doubles


def less(value: Sql, amount: float) -> Sql:
    """(value - amount)"""
    if amount < 0:
        return exp.Paren(this=plus(value, literal(-amount)))
    return minus(value, literal(amount))


def total(parts: Sequence[Sql]) -> Sql:
    """The sum of the parts."""
    while len(parts) > _RUN:
        runs = (parts[at : at + _RUN] for at in range(0, len(parts), _RUN))
        parts = [exp.Paren(this=reduce(plus, run)) for run in runs]
    return reduce(plus, parts)


def among(value: Sql, options: Sequence[Sql]) -> Sql:
    """Whether the value is one of the options."""
    if len(options) == 1:
        return exp.EQ(this=value, expression=options[0])
    return exp.In(this=value, expressions=list(options))


def raw(name: str) -> Sql:
    """A qualified column. SQLite would read a bare name that matches no column as a string."""
    return exp.Column(this=identifier(name), table=exp.Identifier(this="source", quoted=False))


def sigmoid_of(alias: str) -> Sql:
    """The probability at the log-odds `alias`, or NULL."""

    def below(bound: int) -> Sql:
        return exp.LT(this=own(alias), expression=literal(bound))

    odds = exp.Exp(this=exp.Neg(this=own(alias)))
    inside = over(literal(1), exp.Paren(this=plus(literal(1), odds)))
    least = literal(math.exp(-_LARGEST_EXPONENT))
    above = exp.GTE(this=own(alias), expression=literal(_LARGEST_EXPONENT))
    ends = [(below(-_LARGEST_EXPONENT), least), (above, literal(1))]
    return case(ends, inside)


def select(columns: Mapping[str, Sql], source: Sql, quoted: bool = False) -> exp.Select:
    """The named columns of `source`."""
    named = [
        value
        if isinstance(value, exp.Column) and not value.table and value.name == name
        else exp.Alias(this=value, alias=identifier(name) if quoted else exp.to_identifier(name))
        for name, value in columns.items()
    ]
    return exp.Select(expressions=named).from_(source, copy=False)


def fenced(query: exp.Select, alias: str, dialect: str) -> Sql:
    """OFFSET 0 keeps the planner from copying the query's expressions into each of their uses."""
    if dialect in ("postgres", "sqlite"):  # the others never do, and would lose their threads
        query = query.offset(0, copy=False)
    return query.subquery(alias, copy=False)


def table_named(name: str, dialect: str) -> Sql:
    """Up to three names joined by dots, as SQL spells them; anything else is one name as it is."""
    part = r'(?:[^\W\d]\w*|"(?:[^"]|"")+")'
    parts = [identifier(name)]
    if re.fullmatch(rf"{part}(\.{part}){{0,2}}", name):
        fold = str.lower if dialect == "postgres" else str
        words = re.findall(part, name)
        parts = [identifier(w[1:-1].replace('""', '"') if w[0] == '"' else fold(w)) for w in words]
    keys = dict(zip(("this", "db", "catalog"), reversed(parts), strict=False))
    return exp.Table(**keys, alias=exp.TableAlias(this=exp.to_identifier("source")))


def text(value: str) -> Sql:
    """A string literal."""
    if "\0" in value:
        raise InputError(f"cannot export to SQL: it cannot hold the text {value!r}.")
    return exp.Literal.string(value)


def call(function: str, *arguments: Sql) -> Sql:
    """A function by the name that the dialect knows."""
    return exp.Anonymous(this=function, expressions=list(arguments))
