"""The verbs and their options. Nothing heavy is imported here, so that `--help` is quick."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from sparseauc import __version__

DESCRIPTION = "Fit, explain, export and run small models that rank rare positives well."
EPILOG = """examples:
  sparseauc fit claims.csv --label fraud --max-inputs 6 -o model.parquet
  sparseauc predict model.parquet april.csv --id claim --reasons 3 -o scores.csv
  sparseauc explain model.parquet test.csv -o model.html
  sparseauc monitor model.parquet april.csv --fail
  sparseauc export model.parquet --sql postgres --table claims
  sparseauc run --cores 4 --configfile config/quick.yaml

`run` looks up a relative --configfile or --profile that is not here in the folder of `path`."""
CARD_FORMS = {".csv": "csv", ".md": "markdown", ".tex": "latex", ".html": "html"}
SPELLING = ("header", "decimal", "dayfirst", "encoding", "sheet")


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Also takes `--special -9,-8`, whose value argparse would read as an option."""
        words = list(args or ())
        for at in reversed(range(len(words) - 1)):
            if words[at] == "--special":
                words[at : at + 2] = ["=".join(words[at : at + 2])]
        return super().parse_known_args(words, namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See `{self.prog} --help`.\n")


def _bounded(kind: type, wanted: str, accepts: Callable[[float], bool]) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            value = float(text[:-1]) / 100 if kind is float and text.endswith("%") else kind(text)
            if accepts(value):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected {wanted}; got {text!r}")

    return convert


def _whole(least: int) -> Callable[[str], float]:
    return _bounded(int, f"a whole number of at least {least}", lambda value: value >= least)


_share = _bounded(float, "a share between 0 and 1, such as 0.05 or 5%", lambda x: 0 < x < 1)
_positive = _bounded(float, "a positive number", lambda x: 0 < x < float("inf"))


def _top(text: str) -> float:
    if text.isdecimal():
        return _whole(1)(text)
    return _share(text)


def _card(text: str) -> str:
    if not text.lower().endswith(tuple(CARD_FORMS)):
        raise argparse.ArgumentTypeError(
            f"expected a name in {', '.join(CARD_FORMS)}; got {text!r}"
        )
    return text


def _names(text: str) -> list[str]:
    import csv

    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name]


def _costs(text: str) -> list[tuple[str, float]]:
    parts = [item.rpartition("=") for item in _names(text)]
    return [(name, _positive(cost)) for name, _, cost in parts]


def _special(text: str) -> list[tuple[str, float]]:
    code = _bounded(float, "numbers, such as -9,-8 or months=99", lambda x: abs(x) < 1e38)
    return [(name, code(value)) for name, _, value in (i.rpartition("=") for i in _names(text))]


def _add_names(group: argparse._ActionsContainer, flag: str, help: str) -> None:
    group.add_argument(flag, type=_names, action="extend", default=[], metavar="A,B", help=help)


def _add_spelling(parser: Parser) -> None:
    add = parser.add_argument_group("reading, where the file leaves it open").add_argument
    either = argparse.BooleanOptionalAction
    add("--header", action=either, help="whether the first row names the columns")
    add("--decimal", choices=[".", ","], metavar=".|,", help="the decimal mark")
    add("--dayfirst", action=either, help="whether 01/02/2024 is in February")
    add("--encoding", metavar="NAME", help="of text that is not Unicode, such as cp1251")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first)")


def _add_labels(group: argparse._ActionsContainer, default: str) -> None:
    group.add_argument("--label", metavar="COLUMN", help=f"the labels (default: {default})")
    group.add_argument(
        "--positive", action="append", metavar="LABEL", help="the label to rank first; repeatable"
    )


def _add_review(group: argparse._ActionsContainer) -> None:
    group.add_argument("--weight", metavar="COLUMN", help="counts, or how much each row matters")
    _add_names(group, "--by", "columns whose segments or periods the page measures apart")
    group.add_argument("--value", metavar="COLUMN", help="amounts: the page shows the share caught")


def _add_fit(parser: Parser) -> None:
    parser.add_argument(
        "data", help="a delimited, Excel, Parquet or LIBSVM file, folder or pattern"
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the model to write")
    parser.add_argument("--report", metavar="FILE", help="also write a page on the held-out rows")

    group = parser.add_argument_group("columns")
    _add_labels(group, "the column named label, target, class, outcome or y")
    _add_names(group, "--drop", "columns to ignore")
    _add_names(group, "--categories", "columns of numbers to read as categories")
    group.add_argument("--id", metavar="COLUMN", help="names the rows; never an input")
    _add_review(group)

    group = parser.add_argument_group("model")
    add = group.add_argument
    add(
        "--kernel",
        metavar="NAME",
        help="additive, auto, linear, adaptive or rbf (default: additive; linear for sparse "
        "rows, or more columns than rows)",
    )
    add("--max-inputs", type=_positive, metavar="N", help="read at most N columns, or N in costs")
    add("-k", "--k", type=_whole(1), metavar="N", help="use at most N tables or features")
    _add_names(group, "--required", "columns that the model must read")
    add("--input-costs", type=_costs, action="extend", metavar="A=2,B=5", help="others cost 1")
    _add_names(group, "--increasing", "columns with which the score must never fall")
    _add_names(group, "--decreasing", "columns with which the score must never rise")
    add(
        "--special",
        type=_special,
        action="extend",
        metavar="-9,A=99",
        help="numbers that are codes: in every column, or in the one named",
    )
    add("--gaps", choices=["own", "neutral"], default="own", help="neutral: a blank has no effect")
    add(
        "--pairs", action=argparse.BooleanOptionalAction, default=True, help="tables of two columns"
    )
    add("--one-standard-error", action="store_true", help="take the smallest model near the best")

    add = parser.add_argument_group("scorecard").add_argument
    add("--rules", type=_whole(1), metavar="K", help="fit a card of at most K rules")
    add("--max-points", type=_whole(1), metavar="N", help="of one rule (default: 9)")
    add("--min-share", type=_share, metavar="SHARE", help="the least share of rows in a bin")
    add("--pdo", type=_positive, metavar="N", help="the credit form: N points double the odds")
    add("--base", type=float, nargs=2, metavar=("POINTS", "ODDS"), help="(default: 600 50)")
    add("--card", type=_card, metavar="FILE", help="also write the card: .csv, .md, .tex or .html")

    group = parser.add_argument_group("alerts (default: above the rate of positives)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--budget", type=_share, metavar="SHARE", help="alert on this share of rows, such as 5%%")
    add("--threshold", type=_share, metavar="P", help="alert above this probability")
    add(
        "--costs",
        type=_positive,
        nargs=2,
        metavar=("MISS", "FALSE_ALARM"),
        help="alert where that is cheaper, given what each error costs",
    )

    add = parser.add_argument_group("validation").add_argument
    add("--time", metavar="COLUMN", help="hold out the latest rows by this column")
    add("--group", metavar="COLUMN", help="keep rows that share this column's value together")
    add("--test-share", type=_share, default=0.2, metavar="SHARE", help="held out (default: 0.2)")
    add("--folds", type=_whole(2), default=3, metavar="N", help="for tuning (default: 3)")
    add("--all-rows", action="store_true", help="after measuring, fit again on every row")
    add("--max-rows", type=_whole(1000), metavar="N", help="sample a longer file to this many")
    add("--seed", type=_whole(0), default=0, metavar="N", help="(default: 0)")


def _add_reasons(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--reasons",
        type=_bounded(int, "a whole number from 0 to 100", lambda count: 0 <= count <= 100),
        default=0,
        metavar="N",
        help="the N inputs or pairs that raise each row's risk most",
    )
    group.add_argument("--wording", metavar="FILE", help="a table of each input's code and text")


def _add_model(parser: Parser) -> None:
    parser.add_argument("model", help="written by `sparseauc fit` or by `model.save`")


def _add_predict(parser: Parser) -> None:
    _add_model(parser)
    add = parser.add_argument
    add("data", help="a file with the model's inputs")
    add("-o", "--output", metavar="FILE", help=".csv or .parquet (default: print CSV)")
    add("--id", metavar="COLUMN", help="copy this column (default: number the rows from 1)")
    _add_names(parser, "--keep", "further columns to copy")
    add("--top", type=_top, metavar="N", help="only the best N rows, or a share such as 1%%")
    add(
        "--value",
        metavar="COLUMN",
        help="add expected_value, its product with the risk; --top goes by it",
    )
    _add_reasons(parser)


def _add_explain(parser: Parser) -> None:
    _add_model(parser)
    parser.add_argument("data", help="rows to describe the model on; best, rows it never saw")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the page to write")
    _add_review(parser)
    _add_labels(parser, "as in training, if this file has them")


def _add_monitor(parser: Parser) -> None:
    _add_model(parser)
    parser.add_argument("data", help="new rows, with or without labels")
    parser.add_argument("-o", "--output", metavar="FILE", help="also write a page")
    parser.add_argument(
        "--fail", action="store_true", help="exit with status 3 if anything is found"
    )
    _add_labels(parser, "as in training, if this file has them")


def _add_export(parser: Parser) -> None:
    _add_model(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--sql", metavar="DIALECT", help="postgres, duckdb, sqlite or spark")
    add("--onnx", action="store_true", help="needs -o")
    parser.add_argument("-o", "--output", metavar="FILE", help="(default: print the SQL)")
    group = parser.add_argument_group("SQL")
    group.add_argument("--table", metavar="NAME", help="the table or view to score")
    _add_names(group, "--keep", "columns of the table to select as well, such as its key")
    group.add_argument("--alert", action="store_true", help="add the column `alert`")
    _add_reasons(group)


def make_parser() -> Parser:
    """The parser of every verb but `run`, whose arguments are Snakemake's."""
    parser = Parser(
        "sparseauc",
        description=DESCRIPTION,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", title="verbs", required=True)
    for verb, add_options, summary in (
        ("fit", _add_fit, "fit a model on a file, and measure it on held-out rows"),
        ("predict", _add_predict, "score a file of any length"),
        ("explain", _add_explain, "write one HTML page on a model for a reviewer"),
        ("monitor", _add_monitor, "compare a file of any length with training"),
        ("export", _add_export, "write a model as SQL or ONNX"),
    ):
        description = f"{summary[0].upper()}{summary[1:]}."
        own = verbs.add_parser(verb, help=summary, description=description, allow_abbrev=False)
        add_options(own)
        own.add_argument("--force", action="store_true", help="replace a file of another kind")
        if verb in ("fit", "predict"):
            own.add_argument(
                "--scheduler", metavar="ADDRESS", help="let Dask's workers read the rows"
            )
        if verb != "export":
            _add_spelling(own)
            own.add_argument("-j", "--jobs", type=_whole(1), metavar="N", help="threads")
            own.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    verbs.add_parser("run", help="run the workflow here, with Snakemake's arguments")
    verbs.add_parser("path", help="print the folder of the workflow's Snakefile and config")
    return parser
