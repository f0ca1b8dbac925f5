"""The names of the label, id, group, time and weight columns. None of them is an input."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Roles:
    """The names of the columns that had a role in training. A role that none had is None.

    Attributes
    ----------
    label : str, optional
        The outcome.
    id : str, optional
        The name of each row.
    group : str, optional
        Rows that share its value, such as the visits of one patient, are not independent.
    time : str, optional
        When each row arose.
    weight : str, optional
        How many rows of the population each row stands for.
    protected : list of str, optional
        Columns that were kept out of the model, and whose groups the report compares.
    """

    label: str | None = None
    id: str | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    protected: list[str] | None = None
