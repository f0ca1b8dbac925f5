"""The options of `sparseauc fit`."""

import argparse

from sparseauc.cli.options.common import (
    Parser,
    add_labels,
    add_names,
    add_review,
    bounded,
    names,
    positive_number,
    share,
    whole_number,
)

CARD_FORMS = {".csv": "csv", ".md": "markdown", ".tex": "latex", ".html": "html"}


def _card(text: str) -> str:
    if not text.lower().endswith(tuple(CARD_FORMS)):
        raise argparse.ArgumentTypeError(
            f"expected a name in {', '.join(CARD_FORMS)}; got {text!r}"
        )
    return text


def _costs(text: str) -> list[tuple[str, float]]:
    parts = [item.rpartition("=") for item in names(text)]
    return [(name, positive_number(cost)) for name, _, cost in parts]


def _special(text: str) -> list[tuple[str, float]]:
    code = bounded(float, "numbers, such as -9,-8 or months=99", lambda x: abs(x) < 1e38)
    return [(name, code(value)) for name, _, value in (i.rpartition("=") for i in names(text))]


def add_options(parser: Parser) -> None:
    parser.add_argument(
        "data", help="a delimited, Excel, Parquet or LIBSVM file, folder or pattern"
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the model to write")
    parser.add_argument(
        "--report", metavar="FILE", help="also write an HTML report on the held-out rows"
    )

    group = parser.add_argument_group("columns")
    add_labels(group, "the column named label, target, class, outcome or y")
    add_names(group, "--drop", "columns to ignore")
    add_names(group, "--categories", "columns of numbers to read as categories")
    group.add_argument(
        "--id", metavar="COLUMN", help="the column that names the rows; it is never an input"
    )
    add_names(
        group,
        "--protected",
        "protected attributes, which the model leaves out and the report compares",
    )
    add_review(group)

    group = parser.add_argument_group("model")
    add = group.add_argument
    add(
        "--kernel",
        metavar="NAME",
        help="the kind of model: additive, auto, linear, adaptive or rbf (default: additive; "
        "linear for sparse rows, or for more columns than rows)",
    )
    add(
        "--max-inputs",
        type=positive_number,
        metavar="N",
        help="read at most N columns or, with --input-costs, columns that cost at most N in total",
    )
    add("-k", "--k", type=whole_number(1), metavar="N", help="use at most N tables or features")
    add_names(group, "--required", "columns that the model must read")
    add(
        "--input-costs",
        type=_costs,
        action="extend",
        metavar="A=2,B=5",
        help="the cost of each column for --max-inputs; unlisted columns cost 1",
    )
    add_names(group, "--increasing", "the risk must never fall as these columns rise")
    add_names(group, "--decreasing", "the risk must never rise as these columns rise")
    add(
        "--special",
        type=_special,
        action="extend",
        metavar="-9,A=99",
        help="numbers that are codes, not amounts: in every column, or in the one named",
    )
    add(
        "--gaps",
        choices=["own", "neutral"],
        default="own",
        help="whether a missing value gets its own effect, or none (default: own)",
    )
    add(
        "--pairs",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="whether tables may span two columns",
    )
    add(
        "--one-standard-error",
        action="store_true",
        help="take the smallest model within one standard error of the best validation AUC",
    )

    add = parser.add_argument_group("scorecard").add_argument
    add("--rules", type=whole_number(1), metavar="K", help="fit a card of at most K rules")
    add(
        "--max-points",
        type=whole_number(1),
        metavar="N",
        help="the most points for one rule (default: 9)",
    )
    add(
        "--min-share",
        type=share,
        metavar="SHARE",
        help="the smallest share of the rows that a bin may hold",
    )
    add(
        "--pdo",
        type=positive_number,
        metavar="N",
        help="fit a credit card, on which N more points double the odds of good to bad",
    )
    add(
        "--base",
        type=float,
        nargs=2,
        metavar=("POINTS", "ODDS"),
        help="on a credit card, POINTS stand for ODDS good rows to one bad (default: 600 50)",
    )
    add(
        "--from-card",
        metavar="FILE",
        help="measure and save the card in this file, keeping its rules and points",
    )
    add(
        "--keep-scale",
        action="store_true",
        help="with --from-card: keep the scale of a credit card too, by moving its base",
    )
    add("--card", type=_card, metavar="FILE", help="also write the card: .csv, .md, .tex or .html")

    group = parser.add_argument_group("alerts (default: above the rate of positives)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--budget", type=share, metavar="SHARE", help="alert on this share of rows, such as 5%%")
    add("--threshold", type=share, metavar="P", help="alert above this probability")
    add(
        "--costs",
        type=positive_number,
        nargs=2,
        metavar=("MISS", "FALSE_ALARM"),
        help="set the threshold from the costs of a missed positive and of a false alarm",
    )

    add = parser.add_argument_group("validation").add_argument
    add("--time", metavar="COLUMN", help="hold out the latest rows by this column")
    add("--group", metavar="COLUMN", help="keep rows that share this column's value together")
    add(
        "--test-share",
        type=share,
        default=0.2,
        metavar="SHARE",
        help="the share of the rows to hold out (default: 0.2)",
    )
    add(
        "--cv",
        type=whole_number(2),
        metavar="N",
        help="measure by repeated N-fold cross-validation, and fit on every row",
    )
    add(
        "--folds",
        type=whole_number(2),
        default=3,
        metavar="N",
        help="the number of folds for tuning (default: 3)",
    )
    add("--all-rows", action="store_true", help="after measuring, fit again on every row")
    add(
        "--max-rows",
        type=whole_number(1000),
        metavar="N",
        help="fit on a sample of N rows if the file is longer",
    )
    add(
        "--seed",
        type=whole_number(0),
        default=0,
        metavar="N",
        help="the seed of the split and the fit (default: 0)",
    )
