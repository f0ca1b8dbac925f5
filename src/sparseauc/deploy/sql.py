"""A model as one SELECT.

Four nested queries each name what the next one uses more than once: the raw columns as numbers,
the signals of the cosines, the log-odds, and the probability. Users' text enters only as sqlglot's
quoted identifiers and string literals.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import groupby

import numpy as np
from sqlglot import exp, parse_one

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.deploy.plan import Plan, RawColumn, plan
from sparseauc.model.calibration import logit
from sparseauc.model.formula import Curve, Formula, Line, Signal
from sparseauc.model.levels import UNSEEN
from sparseauc.model.model import Model
from sparseauc.model.tables import Axis, Lookup

DIALECTS = {
    "sqlite": "sqlite",
    "duckdb": "duckdb",
    "postgres": "postgres",
    "postgresql": "postgres",
}
MAX_COLUMNS = 1600  # of a PostgreSQL table; SQLite's limit is 2,000
MAX_NUMBERS = 250_000
_INDENTED = 10_000  # numbers; nobody reads a longer query, and indenting it is slow
_RUN = 32  # terms added in a row; SQLite and DuckDB refuse expressions that are 1,000 deep
_LARGEST_EXPONENT = 700  # beyond which PostgreSQL's EXP raises an error

Sql = exp.Expr

# How each dialect reads column `x` as a double, with NULL for a gap. A date is in seconds, UTC.
_NOT_NAN = "NULLIF(CAST(x AS DOUBLE PRECISION), CAST('NaN' AS DOUBLE PRECISION))"
_SQLITE_NUMBER = "CASE WHEN x = CAST(x AS NUMERIC) THEN CAST(x AS REAL) END"  # or '' would be 0
_EPOCH = "CAST(EXTRACT(EPOCH FROM x) AS DOUBLE PRECISION)"
_BOOLEAN = "CASE LOWER(CAST(x AS TEXT)) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {} END"
_READERS = {
    "sqlite": {
        "number": _SQLITE_NUMBER,
        "boolean": _BOOLEAN.format(_SQLITE_NUMBER),
        "date": "ROUND((JULIANDAY(x) - 2440587.5) * 86400000) / 1e3",
        "duration": _SQLITE_NUMBER,
    },
    "duckdb": {"number": _NOT_NAN, "boolean": _NOT_NAN, "date": _EPOCH, "duration": _EPOCH},
    "postgres": {
        "number": _NOT_NAN,
        "boolean": _BOOLEAN.format(_NOT_NAN.replace("x", "CAST(x AS TEXT)")),
        "date": _EPOCH,
        "duration": _EPOCH,
    },
}


def _number(value: float, digits: int | None = None) -> Sql:
    """With an exponent, so that DuckDB reads a double and not a decimal, which can overflow."""
    text = repr(float(value)).removesuffix(".0") if digits is None else f"{value:.{digits}g}"
    return exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)


def _double(value: Sql) -> Sql:
    return exp.Cast(this=value, to=exp.DataType(this=exp.DataType.Type.DOUBLE))


def _name(text: str) -> exp.Identifier:
    if not text or "\0" in text:
        raise InputError(f"cannot export to SQL: a column cannot be named {text!r}.")
    return exp.Identifier(this=text, quoted=True)


def _own(alias: str) -> Sql:
    return exp.Column(this=exp.Identifier(this=alias, quoted=False))


def _case(branches: Sequence[tuple[Sql, Sql]], default: Sql, subject: Sql | None = None) -> Sql:
    if not branches:
        return default
    if default.is_number:  # or PostgreSQL would compute in slow decimals
        default = _double(default) if "e" in default.name else default
    ifs = [exp.If(this=when, true=then) for when, then in branches]
    return exp.Case(this=subject, ifs=ifs, default=default)


def _is_null(value: Sql) -> Sql:
    return exp.Is(this=value, expression=exp.Null())


def _plus(left: Sql, right: Sql) -> Sql:
    return exp.Add(this=left, expression=right)


def _minus(left: Sql, right: Sql) -> Sql:
    return exp.Paren(this=exp.Sub(this=left, expression=right))


def _times(factor: float, value: Sql) -> Sql:
    return exp.Mul(this=_number(factor), expression=value)


def _over(top: Sql, bottom: Sql) -> Sql:
    return exp.Div(this=top, expression=bottom, typed=True, safe=False)  # both are doubles


def _less(value: Sql, amount: float) -> Sql:
    if amount < 0:
        return exp.Paren(this=_plus(value, _number(-amount)))
    return _minus(value, _number(amount))


def _sum(parts: Sequence[Sql]) -> Sql:
    while len(parts) > _RUN:
        runs = (parts[at : at + _RUN] for at in range(0, len(parts), _RUN))
        parts = [exp.Paren(this=reduce(_plus, run)) for run in runs]
    return reduce(_plus, parts)


def _among(value: Sql, options: Sequence[Sql]) -> Sql:
    if len(options) == 1:
        return exp.EQ(this=value, expression=options[0])
    return exp.In(this=value, expressions=list(options))


class _Writer:
    """The expressions of one dialect, over the numbers that the innermost query has named."""

    def __init__(self, sources: Mapping[int, RawColumn], dialect: str) -> None:
        self.sources, self.dialect = sources, dialect
        self.aliases = {
            j: f"x{j}_{re.sub('[^a-z0-9]+', '_', source.name.lower())[:30]}".rstrip("_")
            for j, source in sources.items()
        }

    def read(self, j: int) -> Sql:
        """Raw column j as a number: a category's code, or a date in the model's unit."""
        source = self.sources[j]
        column = _raw(source.name)
        if source.kind == "category":
            return self._code(column, source)
        if source.kind == "empty":
            return _double(exp.Null())
        template = parse_one(_READERS[self.dialect][source.kind], dialect=self.dialect)
        for placeholder in list(template.find_all(exp.Column)):
            placeholder.replace(column.copy())
        return template if source.seconds == 1 else _over(template, _number(source.seconds))

    def _code(self, column: Sql, source: RawColumn) -> Sql:
        """A level's own text, and failing that the text without case or outer spaces."""
        codes = {text: None if math.isnan(c) else int(c) for text, c in source.codes.items()}
        meanings = defaultdict(set)
        for text, code in codes.items():
            meanings[text.strip(" ").lower()].add(code)
        folded = {key: meant.pop() for key, meant in meanings.items() if len(meant) == 1}
        # What LOWER does beyond ASCII depends on the database, and on its locale.
        own = set(source.levels)
        exact = {
            text: code
            for text, code in codes.items()
            if text in own or not text.isascii() or text.strip(" ").lower() not in folded
        }

        def switch(subject: Sql, cases: dict[str, int | None], default: Sql) -> Sql:
            branches = [
                (exp.Literal.string(text), exp.Null() if code is None else exp.Literal.number(code))
                for text, code in cases.items()
                if code != UNSEEN
            ]
            if bad := [when.name for when, _ in branches if "\0" in when.name]:
                raise InputError(f"cannot export to SQL: {source.name!r} has the level {bad[0]!r}.")
            return _case(branches, default, subject)

        as_text = exp.Cast(this=column.copy(), to=exp.DataType(this=exp.DataType.Type.TEXT))
        lowered = exp.Lower(this=exp.Trim(this=as_text.copy()))
        found = switch(as_text, exact, switch(lowered, folded, exp.Literal.number(int(UNSEEN))))
        return _case([(_is_null(column), exp.Null())], found)

    def value(self, j: int) -> Sql:
        """A reference to what `read` gave."""
        return _own(self.aliases[j])

    def signal(self, signal: Signal) -> Sql:
        """The value of a signal."""
        if isinstance(signal, Line):
            line = _times(signal.slope, _less(self.value(signal.column), signal.mean))
            return exp.Coalesce(this=line, expressions=[exp.Literal.number(0)])
        return self._curve(signal) if isinstance(signal, Curve) else self._table(signal)

    def _curve(self, curve: Curve) -> Sql:
        knots, levels = curve.knots, curve.levels
        scaled = _over(_less(self.value(curve.column), curve.centre), _number(curve.scale))
        slopes = np.diff(levels) / np.diff(knots)
        position = scaled
        if np.any(np.abs(slopes) * np.maximum(-knots[:-1], knots[1:]) > 16):
            # So steep that single precision shows. SQLite has no such type: Veltkamp's split.
            wide = _times(2**29 + 1, exp.Paren(this=scaled))
            position = _minus(wide, _minus(wide.copy(), scaled.copy()))
        branches = [(_is_null(self.value(curve.column)), _number(curve.gap))]
        for at, knot in enumerate(knots):
            level = _number(levels[max(at - 1, 0)])
            if at:
                level = _plus(level, _times(slopes[at - 1], _less(position.copy(), knots[at - 1])))
            edge = _number(curve.centre + curve.scale * knot)
            below = exp.LTE(this=self.value(curve.column), expression=edge)
            if position is not scaled:
                below = exp.LTE(this=position.copy(), expression=_number(knot))
            branches.append((below, level))
        return _case(branches, _number(levels[-1]))

    def _table(self, table: Lookup) -> Sql:
        first, *others = table.axes
        rest = float(table.values[-1]) if table.keys.size else None
        cells = table.keys if table.keys.size else np.arange(table.values.size)
        width = others[0].size if others else 1
        rows: dict[int, dict[int, float]] = defaultdict(dict)
        for cell, value in zip(cells.tolist(), table.values.tolist(), strict=False):
            rows[cell // width][cell % width] = value
        if not others:
            return self._switch(first, {b: row[0] for b, row in rows.items()}, rest, _number)

        def inner(row: tuple[tuple[int, float], ...]) -> Sql:
            return self._switch(others[0], dict(row), rest, _number)

        return self._switch(first, {b: tuple(row.items()) for b, row in rows.items()}, (), inner)

    def _switch(self, axis: Axis, cells: dict, rest: object, write: Callable[..., Sql]) -> Sql:
        """`write(cells[bin])`, with `rest` for the bins that are not listed. Equal cells share."""
        size, column = axis.cuts.size, axis.column
        last, gap = cells.get(size, rest), cells.get(size + 1, rest)
        branches = [] if gap == last else [(_is_null(self.value(column)), write(gap))]
        if axis.is_category:
            codes = defaultdict(list)
            for at in cells if last == rest else range(size):
                if at < size and (cell := cells.get(at, rest)) != last:
                    codes[cell].append(exp.Literal.number(int(axis.cuts[at])))
            branches += [(_among(self.value(column), c), write(cell)) for cell, c in codes.items()]
            return _case(branches, write(last))
        runs = groupby(range(size + 1), lambda at: cells.get(at, rest))
        # SQLite can misread the last bit of a short decimal, which would move a value on the edge.
        digits = 17 if self.dialect == "sqlite" else None
        for cell, end in [(cell, max(bins)) for cell, bins in runs][:-1]:
            edge = _number(axis.cuts[end], digits)
            branches.append((exp.LTE(this=self.value(column), expression=edge), write(cell)))
        return _case(branches, write(last))

    def log_odds(self, formula: Formula, named: Mapping[int, str]) -> Sql:
        """The formula's value, given the aliases of some of its signals."""
        parts = [_double(_number(formula.intercept)), *map(self.signal, formula.terms)]
        rows = formula.frequencies
        for at, amplitude in enumerate(formula.amplitudes):
            own = slice(rows.indptr[at], rows.indptr[at + 1])
            angle = [_double(_number(formula.phases[at]))] + [
                _times(frequency, _own(named[s]) if s in named else self.signal(formula.signals[s]))
                for s, frequency in zip(rows.indices[own].tolist(), rows.data[own], strict=True)
            ]
            parts.append(_times(amplitude, exp.Cos(this=_sum(angle))))
        return _sum(parts)


def _raw(name: str) -> Sql:
    """Qualified, as SQLite takes a bare quoted name that matches no column for a string."""
    return exp.Column(this=_name(name), table=exp.Identifier(this="source", quoted=False))


def _sigmoid(alias: str) -> Sql:
    def below(bound: int) -> Sql:
        return exp.LT(this=_own(alias), expression=_number(bound))

    odds = exp.Exp(this=exp.Neg(this=_own(alias)))
    inside = _over(_number(1), exp.Paren(this=_plus(_number(1), odds)))
    least = _number(math.exp(-_LARGEST_EXPONENT))
    return _case(
        [(below(-_LARGEST_EXPONENT), least), (below(_LARGEST_EXPONENT), inside)], _number(1)
    )


def _select(columns: Mapping[str, Sql], source: Sql, quoted: bool = False) -> exp.Select:
    named = [
        value
        if isinstance(value, exp.Column) and not value.table and value.name == name
        else exp.Alias(this=value, alias=_name(name) if quoted else exp.to_identifier(name))
        for name, value in columns.items()
    ]
    return exp.Select(expressions=named).from_(source, copy=False)


def _fenced(query: exp.Select, alias: str, dialect: str) -> Sql:
    """OFFSET 0 keeps the planner from copying the query's expressions into each of their uses."""
    if dialect != "duckdb":  # which never does, and would lose its threads
        query = query.offset(0, copy=False)
    return query.subquery(alias, copy=False)


def _table_named(name: str, dialect: str) -> Sql:
    """Up to three names joined by dots, as SQL spells them; anything else is one name as it is."""
    part = r'(?:[^\W\d]\w*|"(?:[^"]|"")+")'
    parts = [_name(name)]
    if re.fullmatch(rf"{part}(\.{part}){{0,2}}", name):
        fold = str.lower if dialect == "postgres" else str
        words = re.findall(part, name)
        parts = [_name(w[1:-1].replace('""', '"') if w[0] == '"' else fold(w)) for w in words]
    keys = dict(zip(("this", "db", "catalog"), reversed(parts), strict=False))
    return exp.Table(**keys, alias=exp.TableAlias(this=exp.to_identifier("source")))


def _checked_size(found: Plan, kept: int) -> int:
    """How many numbers and levels the query will hold."""
    if (width := len(found.sources) + kept) > MAX_COLUMNS:
        raise InputError(f"cannot export {width:,} columns to SQL; the limit is {MAX_COLUMNS:,}.")
    numbers = sum(len(source.levels) for source in found.sources.values()) + sum(
        formula.frequencies.nnz + sum(np.size(getattr(t, "values", 0)) for t in formula.terms)
        for formula in found.formulas
    )
    if numbers > MAX_NUMBERS:
        raise InputError(
            f"cannot export {numbers:,} coefficients to SQL; the limit is {MAX_NUMBERS:,}. "
            f"Lower k, or export to ONNX."
        )
    return numbers


def to_sql(
    model: Model, table: str, dialect: str, keep: Sequence[str] = (), alert: float | None = None
) -> str:
    """The SELECT that scores `table`.

    Parameters
    ----------
    model : Model
    table : str
    dialect : {"sqlite", "duckdb", "postgres"}
    keep : sequence of str
        Columns of the table to put before the probability.
    alert : float, optional
        The probability above which a further column, `alert`, is 1 rather than 0.

    Returns
    -------
    str
    """
    if dialect not in DIALECTS:
        raise InputError(unknown_name("SQL dialect", dialect, dict.fromkeys(DIALECTS.values())))
    found, dialect = plan(model), DIALECTS[dialect]
    size = _checked_size(found, len(keep))
    writer, kept = _Writer(found.sources, dialect), [f"kept{at}" for at in range(len(keep))]

    def passed(aliases: Sequence[str]) -> dict[str, Sql]:
        return {alias: _own(alias) for alias in aliases}

    columns = dict(zip(kept, map(_raw, keep), strict=True))
    columns |= {alias: writer.read(j) for j, alias in writer.aliases.items()}
    query = _select(columns or {"one": exp.Literal.number(1)}, _table_named(table, dialect))
    source = _fenced(query, "inputs", dialect)

    # Where the columns run out, the signals of single levels are the cheapest to repeat.
    signals = [(f, s, x) for f, one in enumerate(found.formulas) for s, x in enumerate(one.signals)]
    signals = sorted(signals, key=lambda item: isinstance(item[2], Lookup))
    named: list[dict[int, str]] = [{} for _ in found.formulas]
    if signals := signals[: MAX_COLUMNS - len(columns)]:
        columns = passed(list(columns))
        for f, s, signal in signals:
            named[f][s] = f"s{f}_{s}"
            columns[named[f][s]] = writer.signal(signal)
        source = _fenced(_select(columns, source), "signals", dialect)

    odds = ["log_odds"] if len(named) == 1 else [f"log_odds{f}" for f in range(len(named))]
    sums = map(writer.log_odds, found.formulas, named)
    query = _select(passed(kept) | dict(zip(odds, sums, strict=True)), source)
    source = _fenced(query, "scores", dialect)
    outputs = {"probability": _sigmoid(odds[0])}
    if len(odds) > 1:
        total = {"total": _sum([_sigmoid(alias) for alias in odds])}
        source = _fenced(_select(passed(kept + odds) | total, source), "totals", dialect)
        outputs = {
            f"probability_{label}": _over(_sigmoid(alias), _own("total"))
            for label, alias in zip(model.classes.tolist(), odds, strict=True)
        }
    elif alert is not None:
        above = exp.GT(this=_own(odds[0]), expression=_number(logit(alert)))
        outputs["alert"] = _case([(above, exp.Literal.number(1))], exp.Literal.number(0))
    if twice := [name for name, count in Counter([*keep, *outputs]).items() if count > 1]:
        raise InputError(f"the query would have two columns named {twice[0]!r}.")
    query = _select(dict(zip(keep, map(_own, kept), strict=True)) | outputs, source, quoted=True)
    return query.sql(dialect, copy=False, pretty=size <= _INDENTED)
