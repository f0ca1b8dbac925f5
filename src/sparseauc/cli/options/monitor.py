"""The options of `sparseauc monitor`."""

from sparseauc.cli.options.common import Parser, add_labels, add_model
from sparseauc.cli.options.explain import add_against


def add_options(parser: Parser) -> None:
    add_model(parser)
    add = parser.add_argument
    add("data", help="new rows, with or without labels")
    add(
        "-o", "--output", metavar="FILE", help="also write a page or, to a .json file, the findings"
    )
    add(
        "--fail",
        action="store_const",
        const="minor",
        dest="fail_on",
        help="exit with status 3 if anything is found",
    )
    add("--fail-on", choices=["minor", "major"], help="the same, from this severity on")
    add_labels(parser, "as in training, if this file has them")
    add("--weight", metavar="COLUMN", help="the rows that each stands for (default: training's)")
    add("--group", metavar="COLUMN", help="what dependent rows share (default: training's)")
    add_against(parser)
