"""The options of `sparseauc monitor`."""

from sparseauc.cli.options.common import Parser, add_labels, add_model
from sparseauc.cli.options.explain import add_against


def add_options(parser: Parser) -> None:
    add_model(parser)
    add = parser.add_argument
    add("data", help="new rows, with or without labels")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="also write the result as an HTML page, or as JSON if FILE ends in .json",
    )
    add(
        "--fail",
        action="store_const",
        const="minor",
        dest="fail_on",
        help="exit with status 3 if anything is found",
    )
    add(
        "--fail-on",
        choices=["minor", "major"],
        help="exit with status 3 if a finding is at least this severe",
    )
    add_labels(parser, "as in training, if this file has them")
    add("--weight", metavar="COLUMN", help="the column of sample weights (default: as in training)")
    add(
        "--group",
        metavar="COLUMN",
        help="a column whose value is shared by dependent rows (default: as in training)",
    )
    add_against(parser)
