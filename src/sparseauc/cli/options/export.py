"""The options of `sparseauc export`."""

from sparseauc.cli.options.common import Parser, add_model, add_names, add_reasons


def add_options(parser: Parser) -> None:
    add_model(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--sql", metavar="DIALECT", help="write SQL for postgres, duckdb, sqlite or spark")
    add("--onnx", action="store_true", help="write an ONNX graph to the file given by -o")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="the file to write (default: print the SQL)"
    )
    group = parser.add_argument_group("SQL")
    group.add_argument("--table", metavar="NAME", help="the table or view to score")
    add_names(group, "--keep", "columns of the table to select as well, such as its key")
    group.add_argument(
        "--alert", action="store_true", help="add a column `alert`, which is 1 above the threshold"
    )
    add_reasons(group)
