"""The options of `sparseauc explain`."""

from sparseauc.cli.options.common import Parser, add_labels, add_model, add_review


def add_options(parser: Parser) -> None:
    add_model(parser)
    parser.add_argument("data", help="rows to describe the model on; best, rows it never saw")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the page to write")
    add_review(parser)
    add_labels(parser, "as in training, if this file has them")
