"""The options of `sparseauc explain`."""

from sparseauc.cli.options.common import Parser, add_labels, add_model, add_names, add_review


def add_against(parser: Parser) -> None:
    parser.add_argument(
        "--against",
        metavar="MODEL|COLUMN",
        help="a model file, or a column of scores, to compare with on the same rows",
    )


def add_options(parser: Parser) -> None:
    add_model(parser)
    parser.add_argument("data", help="the rows to report on, preferably not those of training")
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="the HTML file to write"
    )
    add_review(parser)
    parser.add_argument(
        "--group",
        metavar="COLUMN",
        help="a column whose value is shared by dependent rows, which the intervals allow for "
        "(default: as in training)",
    )
    add_names(
        parser,
        "--protected",
        "protected attributes whose levels the report compares (default: as in training)",
    )
    add_against(parser)
    add_labels(parser, "as in training, if this file has them")
