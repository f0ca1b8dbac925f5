"""The verbs of the command. Nothing heavy is imported here, so that `--help` is quick."""

import argparse

from sparseauc import __version__
from sparseauc.cli.options import explain, export, fit, monitor, predict
from sparseauc.cli.options.common import Parser, add_spelling, whole_number

DESCRIPTION = "Fit, explain, export and run small models that rank rare positives well."
EPILOG = """examples:
  sparseauc fit claims.csv --label fraud --max-inputs 6 -o model.parquet
  sparseauc predict model.parquet april.csv --id claim --reasons 3 -o scores.csv
  sparseauc explain model.parquet test.csv -o model.html
  sparseauc monitor model.parquet april.csv --fail
  sparseauc export model.parquet --sql postgres --table claims
  sparseauc run --cores 4 --configfile config/quick.yaml

If `run` does not find a relative --configfile or --profile in the current folder, it looks in
the folder that `sparseauc path` prints."""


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
        ("fit", fit.add_options, "fit a model on a file, and measure it on held-out rows"),
        ("predict", predict.add_options, "score a file of any length"),
        ("explain", explain.add_options, "write an HTML report on a model for a reviewer"),
        ("monitor", monitor.add_options, "check new rows for drift from the training data"),
        ("export", export.add_options, "write a model as SQL or ONNX"),
    ):
        description = f"{summary[0].upper()}{summary[1:]}."
        verb_parser = verbs.add_parser(
            verb, help=summary, description=description, allow_abbrev=False
        )
        add_options(verb_parser)
        verb_parser.add_argument(
            "--force",
            action="store_true",
            help="overwrite an output file even if it holds something else",
        )
        if verb in ("fit", "predict"):
            verb_parser.add_argument(
                "--scheduler",
                metavar="ADDRESS",
                help="the address of a Dask scheduler, whose workers then read the rows",
            )
        if verb != "export":
            add_spelling(verb_parser)
            verb_parser.add_argument(
                "-j", "--jobs", type=whole_number(1), metavar="N", help="the number of threads"
            )
            verb_parser.add_argument(
                "-q", "--quiet", action="store_true", help="show no progress bars"
            )
    verbs.add_parser("run", help="run the workflow here, with Snakemake's arguments")
    verbs.add_parser("path", help="print the folder of the workflow's Snakefile and config")
    return parser
