"""A formula's terms and signals as SQL expressions."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import groupby

import numpy as np
from sqlglot import exp

from sparseauc.deploy import sql_parts as q
from sparseauc.deploy.plan import RawColumn
from sparseauc.deploy.sql_parts import Sql
from sparseauc.model.formula import Curve, Formula, Line, Signal
from sparseauc.model.tables import Axis, Lookup, leeway


class Writer:
    """The expressions of one dialect, over the numbers that the innermost query has named."""

    def __init__(self, sources: Mapping[int, RawColumn], dialect: str) -> None:
        self.sources, self.dialect = sources, dialect
        self.aliases = {
            j: f"x{j}_{re.sub('[^a-z0-9]+', '_', source.name.lower())[:30]}".rstrip("_")
            for j, source in sources.items()
        }

    def value(self, j: int) -> Sql:
        """A reference to column j as a number."""
        return q.own(self.aliases[j])

    def signal(self, signal: Signal) -> Sql:
        """The value of a signal."""
        if isinstance(signal, Line):
            line = q.scaled(signal.slope, q.less(self.value(signal.column), signal.mean))
            return exp.Coalesce(this=line, expressions=[exp.Literal.number(0)])
        return self._curve(signal) if isinstance(signal, Curve) else self.table(signal)

    def _curve(self, curve: Curve) -> Sql:
        knots, levels = curve.knots, curve.levels
        scaled = q.over(q.less(self.value(curve.column), curve.centre), q.literal(curve.scale))
        slopes = np.diff(levels) / np.diff(knots)
        position = scaled
        if np.any(np.abs(slopes) * np.maximum(-knots[:-1], knots[1:]) > 16):
            # So steep that single precision shows. SQLite has no such type: Veltkamp's split.
            wide = q.scaled(2**29 + 1, exp.Paren(this=scaled))
            position = q.minus(wide, q.minus(wide.copy(), scaled.copy()))
        branches = [(q.is_null(self.value(curve.column)), q.literal(curve.gap))]
        for at, knot in enumerate(knots):
            level = q.literal(levels[max(at - 1, 0)])
            if at:
                level = q.plus(
                    level, q.scaled(slopes[at - 1], q.less(position.copy(), knots[at - 1]))
                )
            edge = q.literal(curve.centre + curve.scale * knot)
            below = exp.LTE(this=self.value(curve.column), expression=edge)
            if position is not scaled:
                below = exp.LTE(this=position.copy(), expression=q.literal(knot))
            branches.append((below, level))
        return q.case(branches, q.literal(levels[-1]))

    def table(self, table: Lookup, write: Callable[..., Sql] = q.literal) -> Sql:
        """The value of a table, each of whose cells is written by `write`."""
        first, *others = table.axes
        rest = float(table.values[-1]) if table.keys.size else None
        cells = table.keys if table.keys.size else np.arange(table.values.size)
        width = others[0].size if others else 1
        rows: dict[int, dict[int, float]] = defaultdict(dict)
        for cell, value in zip(cells.tolist(), table.values.tolist(), strict=False):
            rows[cell // width][cell % width] = value
        if not others:
            return self.switch(first, {b: row[0] for b, row in rows.items()}, rest, write)

        def inner(row: tuple[tuple[int, float], ...]) -> Sql:
            return self.switch(others[0], dict(row), rest, write)

        return self.switch(first, {b: tuple(row.items()) for b, row in rows.items()}, (), inner)

    def switch(self, axis: Axis, cells: dict, rest: object, write: Callable[..., Sql]) -> Sql:
        """`write(cells[bin])`, with `rest` for the bins that are not listed. Equal cells share."""
        size, column = axis.cuts.size, axis.column
        last, gap = cells.get(size, rest), cells.get(axis.size - 1, rest)
        branches = [] if gap == last else [(q.is_null(self.value(column)), write(gap))]
        if axis.is_category:
            codes = defaultdict(list)
            for at in cells if last == rest else range(size):
                if at < size and (cell := cells.get(at, rest)) != last:
                    codes[cell].append(exp.Literal.number(int(axis.cuts[at])))
            branches += [(q.among(self.value(column), c), write(cell)) for cell, c in codes.items()]
            return q.case(branches, write(last))
        for place, code in enumerate(axis.specials, size + 1):
            is_code: Sql = exp.EQ(this=self.value(column), expression=q.literal(code))
            if reach := leeway(code):
                ends = {"low": q.literal(code - reach, 17), "high": q.literal(code + reach, 17)}
                is_code = exp.Between(this=self.value(column), **ends)
            branches.append((is_code, write(cells.get(place, rest))))
        runs = groupby(range(size + 1), lambda at: cells.get(at, rest))
        # SQLite can misread the last bit of a short decimal, which would move a value on the edge.
        digits = 17 if self.dialect == "sqlite" else None
        for cell, end in [(cell, max(bins)) for cell, bins in runs][:-1]:
            edge = q.literal(axis.cuts[end], digits)
            branches.append((exp.LTE(this=self.value(column), expression=edge), write(cell)))
        return q.case(branches, write(last))

    def log_odds(self, formula: Formula, named: Mapping[int, str]) -> Sql:
        """The formula's value, given the aliases of some of its signals."""
        parts = [q.double(q.literal(formula.intercept)), *map(self.signal, formula.terms)]
        rows = formula.frequencies
        for at, amplitude in enumerate(formula.amplitudes):
            entries = slice(rows.indptr[at], rows.indptr[at + 1])
            angle = [q.double(q.literal(formula.phases[at]))] + [
                q.scaled(
                    frequency, q.own(named[s]) if s in named else self.signal(formula.signals[s])
                )
                for s, frequency in zip(
                    rows.indices[entries].tolist(), rows.data[entries], strict=True
                )
            ]
            parts.append(q.scaled(amplitude, exp.Cos(this=q.total(angle))))
        return q.total(parts)
