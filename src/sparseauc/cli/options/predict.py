"""The options of `sparseauc predict`."""

from sparseauc.cli.options.common import (
    Parser,
    add_model,
    add_names,
    add_reasons,
    share,
    whole_number,
)


def _top(text: str) -> float:
    if text.isdecimal():
        return whole_number(1)(text)
    return share(text)


def add_options(parser: Parser) -> None:
    add_model(parser)
    add = parser.add_argument
    add("data", help="a file with the model's inputs")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="the .csv or .parquet file to write (default: print CSV)",
    )
    add("--id", metavar="COLUMN", help="copy this column (default: number the rows from 1)")
    add_names(parser, "--keep", "further columns to copy")
    add(
        "--top",
        type=_top,
        metavar="N",
        help="keep only the N riskiest rows, or a share such as 1%%",
    )
    add(
        "--value",
        metavar="COLUMN",
        help="a column of amounts; adds expected_value, the amount times the risk, for --top",
    )
    add_reasons(parser)
