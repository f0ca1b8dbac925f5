"""Where the columns of training stand in a data frame."""

from collections.abc import Sequence
from numbers import Real

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError
from sparseauc.data.columns import name_key, shifted_from


def wrong_width(given: int, expected: int, owner: str) -> InputError:
    """The refusal of columns that go by position, in scikit-learn's words."""
    return InputError(
        f"X has {given} features, but {owner} is expecting {expected} features as input."
    )


def is_numbered(frame: Frame) -> bool:
    """Whether a frame's columns have numbers for names, which scikit-learn takes as none."""
    return all(isinstance(name, Real) for name in frame.columns)


def places_by_name(
    given: Sequence[object], wanted: Sequence[str], trained: Sequence[str], owner: str
) -> list[int]:
    """The place in `given` of each of `wanted`, some of the `trained` names, whatever its case."""
    names = list(map(str, given))
    exact: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        exact.setdefault(name, []).append(place)
    matches = {name: exact.get(name, []) for name in wanted}
    if not all(matches.values()):
        loose: dict[str, list[int]] = {}
        for name in exact.keys() - set(trained):
            loose.setdefault(name_key(name), []).extend(exact[name])
        matches = {
            name: places or loose.get(name_key(name), []) for name, places in matches.items()
        }
    if absent := [name for name in wanted if not matches[name]] or shifted_from(trained, exact):
        raise InputError(f"X lacks columns that {owner} was fitted on: {absent[:10]}.")
    if twice := [name for name in wanted if len(matches[name]) > 1]:
        raise InputError(f"X has two columns named {twice[0]!r}.")
    return [matches[name][0] for name in wanted]


def quick_places(frame: Frame, wanted: Sequence[str]) -> list[int] | None:
    """The place of each name if all are there once, at no cost for the frame's other columns."""
    try:
        places = list(map(frame.columns.get_loc, wanted))
    except (KeyError, TypeError):
        return None
    return places if all(type(place) is int for place in places) else None
