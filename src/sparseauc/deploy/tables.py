"""Tables for people: CSV, Markdown, LaTeX and HTML, in which text stays text."""

import csv
import html
import io
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import write_text

_NUMERIC = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?(±[\d.]+)?")
_FORMULA = re.compile(r" *[-=+@\t\r]")
# As in Pandoc: no space just inside either sign, and no digit after the second, as in "$5 to $9".
_MATHEMATICS = re.compile(r"(\$[^\s$](?:[^$]*[^\s$])?\$)(?!\d)")
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "•": r"$\bullet$",
    "◦": r"$\circ$",
    "×": r"$\times$",
    "≤": r"$\le$",
    "∞": r"$\infty$",
    "≥": r"$\ge$",
    "−": "$-$",
    "≈": r"$\approx$",
    "…": r"\dots{}",
    "σ": r"$\sigma$",
    "η": r"$\eta$",
    "ξ": r"$\xi$",
    "λ": r"$\lambda$",
    "ℓ": r"$\ell$",
    "\n": " ",
    "\r": "",
}
# A hyphen that is the sign of a number or of its exponent, as in "-0.5" and "1e-06".
_MINUS = re.compile(r"(?:(?<![^\s(\[,=])|(?<=\de))-(?=\.?\d)")
_LIGATURE = re.compile(r"([-',])(?=\1)")  # TeX would set "--" as one dash
_LONGEST_UNBROKEN = 50  # characters in a table's first column
# Scoped, because the report's front page embeds these pages.
_STYLE = (
    ".sparseauc{font:14px sans-serif;margin:2em}.sparseauc table{border-collapse:collapse}"
    ".sparseauc :is(td,th){padding:.3em .8em;border-bottom:1px solid #ccc;text-align:left}"
)

Cells = Collection[tuple[int, str]]  # each a row's position and a column's name


def _cells(frame: Frame) -> list[list[str]]:
    body = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return [[str(cell) for cell in row] for row in [list(frame.columns), *body]]


def _inert(cell: str) -> str:
    """Quote what a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMERIC.fullmatch(cell) else cell


def inert_table(table: pa.Table) -> pa.Table:
    """An Arrow table with its names and its text quoted as in `to_csv`."""
    columns = []
    for column in table.columns:
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if column.type in (pa.string(), pa.large_string(), pa.string_view()):
            column = column.cast(pa.string())
            is_number = pc.match_substring_regex(column, f"^(?:{_NUMERIC.pattern})$")
            quoted = pc.replace_substring_regex(column, f"^({_FORMULA.pattern})", r"'\1")
            column = pc.if_else(is_number, column, quoted)
        columns.append(column)
    return pa.table(columns, list(map(_inert, table.column_names)))


def to_csv(frame: Frame) -> str:
    """A data frame as CSV, without its index."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in _cells(frame))
    return text.getvalue()


def _marked(frame: Frame, plain: Callable[[str], str], bold: Cells, strong: str) -> list[list[str]]:
    """The header and rows, escaped by `plain`, with the `bold` cells put in the form `strong`."""
    return [
        [
            (strong if (position, column) in bold else "%s") % plain(cell)
            for column, cell in zip(frame.columns, row, strict=True)
        ]
        for position, row in enumerate(_cells(frame), -1)
    ]


def _plain_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.splitlines()))


def _escaped_note(note: str, plain: Callable[[str], str], mathematics: bool) -> str:
    """A note as text, but for what stands between dollar signs if `mathematics` is allowed."""
    parts = _MATHEMATICS.split(note) if mathematics else [note]
    parts[::2] = map(plain, parts[::2])
    return "".join(parts)


def to_markdown(
    frame: Frame, note: str = "", *, bold: Cells = (), mathematics: bool = False
) -> str:
    """A data frame as a pipe table, with `note` below it."""
    header, *body = _marked(frame, _plain_markdown, bold, "**%s**")
    lines = [f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *body]]
    note = _escaped_note(note, _plain_markdown, mathematics)
    return "".join(lines) + (f"\n{note}\n" if note else "")


def _plain_latex(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in _MINUS.sub("−", text))
    return _LIGATURE.sub(r"\1{}", escaped)


def to_latex(
    frame: Frame, note: str = "", *, bold: Cells = (), label: str = "", mathematics: bool = False
) -> str:
    """A data frame as a booktabs `table`, with `note` as its caption, shrunk if it is too wide."""
    note = _escaped_note(note, _plain_latex, mathematics)
    marked = _marked(frame, _plain_latex, bold, r"{\bfseries\boldmath %s}")
    header, *body = (" & ".join(row) + r" \\" for row in marked)
    is_long = any(len(row[0]) > _LONGEST_UNBROKEN for row in _cells(frame))
    first_column = "p{24em}" if is_long else "l"
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"\centering",
        *([rf"\caption{{{note}}}"] if note or label else []),
        *([rf"\label{{{label}}}"] if label else []),
        r"\smallskip",
        r"\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        r"\begin{tabular}{" + first_column + "c" * (frame.shape[1] - 1) + "}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def to_html(frame: Frame, note: str = "", *, bold: Cells = ()) -> str:
    """A data frame as a page of its own, with `note` below it."""
    header, *body = _marked(frame, html.escape, bold, "<b>%s</b>")
    rows = ["<tr><th>" + "<th>".join(header), *("<tr><td>" + "<td>".join(row) for row in body)]
    head = f'<!doctype html><meta charset="utf-8"><title>sparseauc</title><style>{_STYLE}</style>'
    table = ['<div class="sparseauc"><table>', *rows, "</table>"]
    return "\n".join([head, *table, f"<p>{html.escape(note)}</p></div>\n"])


def write_formats(
    frame: Frame,
    paths: Iterable[str | Path],
    note: str = "",
    *,
    bold: Cells = (),
    mathematics: bool = False,
) -> None:
    """Write `frame` to each of `paths`, in the format that its suffix names.

    CSV has neither the note nor bold cells. The LaTeX label of `a/b.tex` is `tab:a-b`.
    With `mathematics`, LaTeX and Markdown keep what the note has between dollar signs as it is.
    """
    for path in map(Path, paths):
        if path.suffix == ".tex":
            name = re.sub(r"[^\w.]+", "-", f"{path.parent.name}-{path.stem}", flags=re.ASCII)
            text = to_latex(
                frame, note, bold=bold, label=f"tab:{name.strip('-')}", mathematics=mathematics
            )
        elif path.suffix == ".md":
            text = to_markdown(frame, note, bold=bold, mathematics=mathematics)
        elif path.suffix == ".html":
            text = to_html(frame, note, bold=bold)
        else:
            text = to_csv(frame)
        write_text(text, path)


def aligned_text(rows: Sequence[Mapping[str, str]], left: int = 1) -> str:
    """Rows of text under their headings. The first `left` columns are words, the rest numbers."""
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [min(60, max(map(len, column))) for column in zip(*lines, strict=True)]
    cells = (enumerate(zip(line, widths, strict=True)) for line in lines)
    return "\n".join(
        "  ".join(
            cell.ljust(width) if at < left else cell.rjust(width) for at, (cell, width) in line
        ).rstrip()
        for line in cells
    )
