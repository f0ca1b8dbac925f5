"""How SQL finds the level that a value means, as `Levels` does in Python."""

from collections.abc import Mapping
from functools import reduce

from sqlglot import exp

from sparseauc.data.numerals import word_key
from sparseauc.deploy import sql_parts as q
from sparseauc.deploy.plan import RawColumn
from sparseauc.deploy.spellings import SPACES, UNNORMALISED, Spellings, digits_of
from sparseauc.deploy.sql_parts import Sql
from sparseauc.model.levels import UNSEEN

_MISSING = ("", "?", "na", "n/a", "<na>", "nan", "nat", "null", "\\n", "#n/a")
_SPREADSHEET_ERRORS = ("#calc!", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!")
_EXACT_COLLATION = {"sqlite": "BINARY", "duckdb": '"C"', "postgres": '"C"'}
_FEW_CODES = 10
_OPEN, _CLOSE = "\x01", "\x02"  # marks that no level holds


def as_text(source: RawColumn) -> Sql:
    """A raw column of any type, as text."""
    return exp.Cast(this=q.raw(source.name), to=exp.DataType(this=exp.DataType.Type.TEXT))


def _joined(*parts: Sql) -> Sql:
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)


def _characters(text: str) -> Sql:
    """Text whose unprintable characters are given by their numbers."""
    if text.isprintable():
        return q.text(text)
    return _joined(
        *(
            q.text(one)
            if one.isprintable()
            else exp.Chr(expressions=[exp.Literal.number(ord(one))])
            for one in text
        )
    )


def _replaced(value: Sql, *pairs: tuple[str, str]) -> Sql:
    for old, new in pairs:
        value = q.call("REPLACE", value, _characters(old), _characters(new))
    return value


def _trimmed(source: RawColumn) -> Sql:
    return exp.Trim(this=as_text(source), expression=exp.Paren(this=_characters(SPACES)))


def _switch(subject: Sql, codes: Mapping[str, int], default: Sql) -> Sql:
    branches = [(q.text(text), exp.Literal.number(code)) for text, code in codes.items()]
    return q.case(branches, default, subject)


def _looked_up(subject: Sql, codes: Mapping[str, int], default: Sql, dialect: str) -> Sql:
    """`_switch` on a costly subject, which DuckDB and Spark would work out again for each code."""
    if dialect not in ("duckdb", "spark") or len(codes) <= _FEW_CODES:
        return _switch(subject, codes, default)
    texts, numbers = list(map(q.text, codes)), list(map(exp.Literal.number, codes.values()))
    if dialect == "duckdb":
        place = q.call("LIST_POSITION", q.call("LIST_VALUE", *texts), subject)
        looked_up = q.call("LIST_EXTRACT", q.call("LIST_VALUE", *numbers), place)
    else:
        table = q.call("MAP_FROM_ARRAYS", q.call("ARRAY", *texts), q.call("ARRAY", *numbers))
        looked_up = q.call("TRY_ELEMENT_AT", table, subject)
    return q.call("COALESCE", looked_up, default)


def _capitals(key: str) -> dict[str, str]:
    """The other forms of the letters beyond ASCII, which LOWER may or may not know."""
    letters = {one.upper(): one for one in key if not one.isascii() and len(one.upper()) == 1}
    letters |= {"ς": "σ"} if "σ" in key else {}
    return {other: one for other, one in letters.items() if other != one}


def _glob(key: str) -> str:
    """SQLite's pattern for a key in any letter case."""
    capitals = _capitals(key)
    forms = ("".join([one, *(c for c in capitals if capitals[c] == one)]) for one in key)
    return "".join(
        f"[{letters}]" if len(letters) > 1 or letters in "*?[" else letters for letters in forms
    )


def _folded(source: RawColumn, alphabet: str, dialect: str) -> Sql:
    """The column's text in lower case and with single spaces, as far as `alphabet` needs that.

    SQLite lowers only ASCII, so its other capitals are left to `_by_key`.
    """
    value = _trimmed(source)
    if (capitals := _capitals(alphabet)) and dialect != "sqlite":
        value = q.call(
            "TRANSLATE", value, *(q.text("".join(c)) for c in zip(*capitals.items(), strict=True))
        )
    value = exp.Lower(this=value)
    if " " in alphabet:  # each space becomes a pair of marks, and those within a run cancel
        marked = ((space, _OPEN + _CLOSE) for space in SPACES)
        value = _replaced(value, *marked, (_CLOSE + _OPEN, ""), (_OPEN + _CLOSE, " "))
    return value


def _by_key(value: Sql, words: Mapping[str, int], dialect: str, default: Sql) -> Sql:
    """The code of the one of `words` that a `_folded` value spells."""
    if dialect != "sqlite" or not _capitals("".join(words)):
        return _looked_up(value, words, default, dialect)
    patterns = [
        (exp.Glob(this=q.own("folded"), expression=q.text(_glob(key))), exp.Literal.number(code))
        for key, code in words.items()
    ]
    named = exp.Select(expressions=[exp.Alias(this=value, alias=exp.to_identifier("folded"))])
    return q.select({"code": q.case(patterns, default)}, named.subquery()).subquery()


def _by_words(source: RawColumn, words: Mapping[str, int], dialect: str, default: Sql) -> Sql:
    alphabet = "\n".join(words)
    value = _folded(source, alphabet, dialect)
    if "ss" in alphabet:
        value = _replaced(value, ("ß", "ss"))
    value = _replaced(_joined(value, _characters(_CLOSE)), ("." + _CLOSE, ""), (_CLOSE, ""))
    return _by_key(value, words, dialect, default)


def is_known_word(source: RawColumn, dialect: str) -> Sql:
    """Whether a cell is one of the words that training had among the column's numbers or dates."""
    words = source.column.words
    keys = {word.replace("ς", "σ"): 1 for word in words if word == word_key(word)}
    found = _by_key(_folded(source, "\n".join(keys), dialect), keys, dialect, exp.Literal.number(0))
    exact = {word.strip(SPACES): 1 for word in words if word != word_key(word)}
    return exp.EQ(this=_switch(_trimmed(source), exact, found), expression=exp.Literal.number(1))


def _by_number(source: RawColumn, spellings: Spellings, dialect: str, default: Sql) -> Sql:
    """The key of -012.50 is -12.5, and that of 7 is 7 with a full stop."""
    keys: dict[str, int] = {}
    for number, code in spellings.numbers.items():
        signs = ["", "-"] if number == 0 else ["-" if number < 0 else ""]
        keys |= {sign + ".".join(digits_of(number)): code for sign in signs}
    if not keys:
        return default

    def stripped(value: Sql, characters: str, side: str = "LEADING") -> Sql:
        return exp.Trim(this=value, expression=q.text(characters), position=side)

    def text_if(value: Sql, pattern: str, then: str, otherwise: str) -> Sql:
        test = exp.Like(this=value, expression=q.text(pattern))
        return q.case([(test, q.text(then))], q.text(otherwise))

    pointed = _replaced(_trimmed(source), (",", "."))
    point = text_if(_replaced(as_text(source), (",", ".")), "%.%", "", ".")
    digits = stripped(_joined(stripped(stripped(pointed, "+-"), "0"), point), "0", "TRAILING")
    key = _joined(text_if(_trimmed(source), "-%", "-", ""), digits)
    one = exp.Literal.number(1)
    first = q.call("SUBSTR", stripped(_trimmed(source), "+-"), one, one.copy())
    is_numeral = q.among(first, list(map(q.text, "0123456789")))
    return q.case([(is_numeral, _looked_up(key, keys, default.copy(), dialect))], default)


def _exactly(source: RawColumn, dialect: str) -> Sql:
    """The column's text, compared letter by letter where two levels differ only in their case."""
    has_twins = len({level.strip(" ").lower() for level in source.levels}) < len(source.levels)
    if has_twins and dialect in _EXACT_COLLATION:
        return exp.Collate(this=as_text(source), expression=exp.Var(this=_EXACT_COLLATION[dialect]))
    return as_text(source)


def level_code(source: RawColumn, spellings: Spellings, dialect: str) -> Sql:
    """The code of a category's value: NULL if it is missing, and -1 if it is no known level."""
    expression = _by_number(source, spellings, dialect, exp.Literal.number(int(UNSEEN)))
    expression = _by_words(source, spellings.words, dialect, expression)
    marks = list(map(q.text, (*_MISSING, *_SPREADSHEET_ERRORS)))
    is_missing = q.among(exp.Lower(this=_trimmed(source)), marks)
    expression = q.case(
        [(q.is_null(q.raw(source.name)), exp.Null()), (is_missing, exp.Null())], expression
    )
    return _switch(_exactly(source, dialect), spellings.exact, expression)


def is_unnormalised(source: RawColumn, spellings: Spellings, dialect: str) -> Sql:
    """Whether only Unicode's normal form, which Python has, could tell a value's level."""
    if dialect == "sqlite":
        condition: Sql = exp.Glob(this=as_text(source), expression=q.text(f"*{UNNORMALISED}*"))
    else:
        condition = exp.RegexpLike(this=as_text(source), expression=q.text(UNNORMALISED))
    if not spellings.unnormalised:
        return condition
    is_level = q.among(as_text(source), list(map(q.text, spellings.unnormalised)))
    return exp.and_(condition, exp.Not(this=exp.Paren(this=is_level)), copy=False)
