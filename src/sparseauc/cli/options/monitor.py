"""The options of `sparseauc monitor`."""

from sparseauc.cli.options.common import Parser, add_labels, add_model


def add_options(parser: Parser) -> None:
    add_model(parser)
    parser.add_argument("data", help="new rows, with or without labels")
    parser.add_argument("-o", "--output", metavar="FILE", help="also write a page")
    parser.add_argument(
        "--fail", action="store_true", help="exit with status 3 if anything is found"
    )
    add_labels(parser, "as in training, if this file has them")
