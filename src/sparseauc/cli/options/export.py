"""The options of `sparseauc export`."""

from sparseauc.cli.options.common import Parser, add_model, add_names, add_reasons


def add_options(parser: Parser) -> None:
    add_model(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--sql", metavar="DIALECT", help="postgres, duckdb, sqlite or spark")
    add("--onnx", action="store_true", help="needs -o")
    parser.add_argument("-o", "--output", metavar="FILE", help="(default: print the SQL)")
    group = parser.add_argument_group("SQL")
    group.add_argument("--table", metavar="NAME", help="the table or view to score")
    add_names(group, "--keep", "columns of the table to select as well, such as its key")
    group.add_argument("--alert", action="store_true", help="add the column `alert`")
    add_reasons(group)
