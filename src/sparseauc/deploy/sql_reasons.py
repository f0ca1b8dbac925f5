"""The reasons of a sum of tables, in SQL.

Each part's size and place make one whole number, its key. A row's first reason is its greatest
key, and each further one the greatest below the last.
"""

from collections.abc import Iterable, Sequence
from functools import reduce

from sqlglot import exp

from sparseauc.core.errors import InputError
from sparseauc.deploy import sql_parts as q
from sparseauc.deploy.reason_wording import Cases
from sparseauc.deploy.reasons import Reasons
from sparseauc.deploy.sql_levels import as_text
from sparseauc.deploy.sql_parts import Sql
from sparseauc.deploy.sql_terms import Writer
from sparseauc.model.tables import Axis
from sparseauc.model.wording import OTHER

MAX_REASONS = 8  # SQLite's parser allows few more nested queries
_RUN = 100  # arguments of a function; SQLite's limit is 127


def reason_keys(reasons: Reasons, writer: Writer) -> dict[str, Sql]:
    """The key of each part, which is below their number unless it raises the risk."""
    if reasons.tables is None:
        raise InputError("reasons in SQL need an additive model or a card.")
    if reasons.count > MAX_REASONS:
        raise InputError(f"SQL gives at most {MAX_REASONS} reasons; got {reasons.count}.")
    keys, count = {}, len(reasons.tables)
    for at, group in enumerate(reasons.tables):
        steps = [writer.table(t, lambda x: exp.Literal.number(int(x) * count)) for t in group]
        keys[f"key{at}"] = q.total([*steps, exp.Literal.number(count - 1 - at)])
    return keys


def next_reason(reasons: Reasons, rank: int, dialect: str) -> dict[str, Sql]:
    """The key of a row's reason of that `rank`, from 0, or NULL."""
    keys = [q.own(f"key{at}") for at in range(len(reasons.names))]
    zero = exp.Literal.number(len(keys) - 1)  # the greatest key of a size of 0
    if rank:
        last = q.own(f"best{rank - 1}")
        keys = [
            q.case([(exp.LT(this=key, expression=last.copy()), key.copy())], zero.copy())
            for key in keys
        ]
    greatest = "MAX" if dialect == "sqlite" else "GREATEST"
    runs = [
        q.call(greatest, zero.copy(), *keys[at : at + _RUN]) for at in range(0, len(keys), _RUN)
    ]
    return {
        f"best{rank}": q.call(
            "NULLIF", q.call(greatest, zero, *runs) if runs[1:] else runs[0], zero.copy()
        )
    }


def level_columns(writer: Writer) -> dict[str, Sql]:
    """Each category as the table has it, for the levels that have no bin of their own."""
    return {
        f"level{j}": exp.Trim(this=as_text(source))
        for j, source in writer.sources.items()
        if source.kind == "category"
    }


def _bin_name(reasons: Reasons, axis: Axis, writer: Writer) -> Sql:
    def write(label: str) -> Sql:
        is_other = axis.is_category and label == OTHER
        return q.own(f"level{axis.column}") if is_other else q.text(label)

    return writer.switch(axis, dict(enumerate(reasons.labels(axis))), None, write)


def _word(words: Sequence[str | None], varying: Sequence[Cases], writer: Writer) -> Sql:
    """The one of a part's `words` that fits the row, as `Worded.places` finds it."""
    if not varying:
        return exp.Null() if words[0] is None else q.text(words[0])
    (axis, of_bin, entries), *others = varying
    step = len(words) // len(entries)

    def write(case: int) -> Sql:
        return _word(words[case * step : (case + 1) * step], others, writer)

    return writer.switch(axis, dict(enumerate(of_bin.tolist())), None, write)


def reason_columns(reasons: Reasons, writer: Writer) -> dict[str, Sql]:
    """The columns of `Reasons.of`."""
    assert reasons.tables is not None
    count, wording = len(reasons.tables), reasons.wording
    columns: dict[str, Sql] = {}

    def bin_of(at: int) -> Sql:
        return reduce(
            lambda a, b: exp.DPipe(this=exp.DPipe(this=a, expression=q.text(" × ")), expression=b),
            [_bin_name(reasons, axis, writer) for axis in reasons.axes(at)],
        )

    for rank in range(reasons.count):
        best = q.own(f"best{rank}")
        place = exp.Mod(this=best, expression=exp.Literal.number(count))

        def by_table(values: Iterable[Sql], place: Sql = place) -> Sql:
            branches = [(exp.Literal.number(count - 1 - at), v) for at, v in enumerate(values)]
            return q.case(branches, exp.Null(), place.copy())

        size = q.over(
            q.double(q.minus(best.copy(), place.copy())), q.literal(count * reasons.steps)
        )
        if reasons.steps == 1:
            size = exp.Cast(this=size, to=exp.DataType(this=exp.DataType.Type.INT))
        expressions = {
            "": by_table(map(q.text, reasons.names)),
            "_value": by_table(map(bin_of, range(count))),
            "_size": size,
        }
        for key in wording.keys:
            expressions[f"_{key}"] = by_table(
                _word(wording.words(part, key), wording.varying(part), writer)
                for part in reasons.parts
            )
        columns |= {f"reason_{rank + 1}{suffix}": value for suffix, value in expressions.items()}
    return {name: columns[name] for name in reasons.headings()}
