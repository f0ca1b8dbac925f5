"""The parser, and the options that several verbs share."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

SPELLING = ("header", "decimal", "dayfirst", "encoding", "sheet")


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Also takes `--special -9,-8`, whose value argparse would read as an option."""
        words = list(args or ())
        for at in reversed(range(len(words) - 1)):
            if words[at] == "--special":
                words[at : at + 2] = ["=".join(words[at : at + 2])]
        return super().parse_known_args(words, namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See `{self.prog} --help`.\n")


def bounded(kind: type, wanted: str, accepts: Callable[[float], bool]) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            value = float(text[:-1]) / 100 if kind is float and text.endswith("%") else kind(text)
            if accepts(value):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected {wanted}; got {text!r}")

    return convert


def whole_number(least: int) -> Callable[[str], float]:
    return bounded(int, f"a whole number of at least {least}", lambda value: value >= least)


share = bounded(float, "a share between 0 and 1, such as 0.05 or 5%", lambda x: 0 < x < 1)
positive_number = bounded(float, "a positive number", lambda x: 0 < x < float("inf"))


def names(text: str) -> list[str]:
    import csv

    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name]


def add_names(group: argparse._ActionsContainer, flag: str, help: str) -> None:
    group.add_argument(flag, type=names, action="extend", default=[], metavar="A,B", help=help)


def add_spelling(parser: Parser) -> None:
    add = parser.add_argument_group("file format (inferred by default)").add_argument
    either = argparse.BooleanOptionalAction
    add("--header", action=either, help="whether the first row names the columns")
    add("--decimal", choices=[".", ","], metavar=".|,", help="the decimal mark")
    add("--dayfirst", action=either, help="whether 01/02/2024 is in February")
    add(
        "--encoding",
        metavar="NAME",
        help="the encoding of text that is not Unicode, such as cp1251",
    )
    add("--sheet", metavar="NAME", help="the sheet to read from a workbook (default: the first)")


def add_labels(group: argparse._ActionsContainer, default: str) -> None:
    group.add_argument(
        "--label", metavar="COLUMN", help=f"the column of labels (default: {default})"
    )
    group.add_argument(
        "--positive",
        action="append",
        metavar="LABEL",
        help="the label of the positive class; may be repeated",
    )


def add_review(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--weight",
        metavar="COLUMN",
        help="the column that says how many rows of the population each row stands for",
    )
    add_names(group, "--by", "columns whose segments or periods the report measures separately")
    group.add_argument(
        "--value",
        metavar="COLUMN",
        help="a column of amounts; the report shows how much the alerts catch",
    )


def add_reasons(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--reasons",
        type=bounded(int, "a whole number from 0 to 100", lambda count: 0 <= count <= 100),
        default=0,
        metavar="N",
        help="add the N inputs or pairs that raise each row's risk most",
    )
    group.add_argument(
        "--wording",
        metavar="FILE",
        help="a table with your own reason code and text for each input",
    )


def add_model(parser: Parser) -> None:
    parser.add_argument("model", help="a model file, written by `sparseauc fit` or by `model.save`")
