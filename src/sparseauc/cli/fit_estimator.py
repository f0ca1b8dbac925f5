"""The estimator that the options of `sparseauc fit` describe."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.estimators.cross_validated import SparseAUCClassifierCV
from sparseauc.estimators.deployment import cost_threshold
from sparseauc.estimators.scorecard import Scorecard
from sparseauc.families.registry import KERNELS

_OF_CARDS = ("max_points", "min_share", "pdo", "base")
_OF_A_SEARCH = (
    *_OF_CARDS,
    *("rules", "kernel", "k", "one_standard_error"),
    *("max_inputs", "required", "input_costs", "increasing", "decreasing"),
)


def special_values(given: Sequence[tuple[str, float]], numbers: Sequence[str]) -> Any:
    """`--special` as a list for all the columns, or as a mapping if any code names its own."""
    common = [code for name, code in given if not name]
    if len(common) == len(given):
        return common or None
    lists = {name: list(common) for name in numbers if common}
    for name, code in given:
        if name:
            lists.setdefault(name, []).append(code)
    return lists


def _refuse(options: Namespace, keys: Sequence[str], cause: str) -> None:
    for key in keys:
        if getattr(options, key) not in (None, False, []):
            raise InputError(f"--{key.replace('_', '-')} {cause}")


def _constraints(options: Namespace) -> dict[str, Any]:
    if both := set(options.increasing) & set(options.decreasing):
        raise InputError(f"column {both.pop()!r} is under both --increasing and --decreasing.")
    signs = dict.fromkeys(options.increasing, 1) | dict.fromkeys(options.decreasing, -1)
    return {
        "max_inputs": options.max_inputs,
        "required": options.required or None,
        "input_costs": dict(options.input_costs) if options.input_costs else None,
        "monotonic_cst": signs or None,
        "gaps": options.gaps,
    }


def estimator_of(options: Namespace) -> BaseSparseAUC:
    """An unfitted estimator. Options that do not go together are refused."""
    if options.kernel not in (None, *KERNELS):
        raise InputError(unknown_name("kernel", options.kernel, KERNELS))
    shared = {
        "threshold": cost_threshold(*options.costs) if options.costs else options.threshold,
        "n_jobs": options.jobs,
        "random_state": options.seed,
        "cv": options.folds,
    }
    if options.from_card:
        _refuse(
            options, _OF_A_SEARCH, "does not go with --from-card, which keeps the card as it is."
        )
        if options.gaps != "own" or not options.pairs:
            raise InputError("--gaps and --no-pairs do not go with --from-card.")
        card = Scorecard.from_card(options.from_card, keep_scale=options.keep_scale)
        return card.set_params(**shared)
    _refuse(options, ["keep_scale"], "is for an edited card: add --from-card.")
    if options.rules:
        if options.k or options.kernel or options.one_standard_error or not options.pairs:
            raise InputError("-k, --kernel, --no-pairs and --one-standard-error are not for cards.")
        card_options = {
            key: value for key in _OF_CARDS if (value := getattr(options, key)) is not None
        }
        return Scorecard(options.rules, **card_options, **shared, **_constraints(options))
    _refuse(options, [*_OF_CARDS, "card"], "is for a card: add --rules.")
    return SparseAUCClassifierCV(
        options.k,
        kernel=options.kernel,
        one_standard_error=options.one_standard_error,
        pairs=options.pairs,
        verbose=int(not options.quiet and sys.stderr.isatty()),
        **shared,
        **_constraints(options),
    )
