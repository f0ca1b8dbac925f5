"""What monitoring returns: a table, findings as values, and an account of what was checked."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import pandas as pd

from sparseauc.model.shifts import Direction, Severity


@dataclass(frozen=True)
class Finding:
    """One way in which new rows differ from training, by more than chance explains.

    Attributes
    ----------
    kind : str
        Of an input: "missing", "new_levels", "rescaled", "constant", "out_of_range" or "shift".
        Of the model: "score", "rate", "calibration" or "ranking".
    column : str or None
        The input, if the finding is about one.
    severity : {"major", "minor"}
    direction : {"up", "down"} or None
        None where the change has none, as between the levels of a category.
    value, reference : float
        The figure of these rows, and the one that it was compared with.
    sentence : str
    """

    kind: str
    column: str | None
    severity: Severity
    direction: Direction | None
    value: float
    reference: float
    sentence: str

    def __str__(self) -> str:
        return self.sentence


class Monitoring(pd.DataFrame):
    """The data frame that `monitor` returns. What pandas derives from it is a plain frame.

    Attributes
    ----------
    findings : list of Finding
        The major ones first.
    measures : list of str
        The mean risk, the alerts and, with labels, the AUC and the rate, beside their references.
    checked, unchecked : list of str
        What was checked, and what could not be and why.
    """

    _metadata = ["findings", "measures", "checked", "unchecked"]

    findings: list[Finding]
    measures: list[str]
    checked: list[str]
    unchecked: list[str]

    @property
    def verdict(self) -> Literal["clear", "minor", "major"]:
        """The severity of the worst finding, or "clear" if there is none."""
        return self.findings[0].severity if self.findings else "clear"

    @property
    def conclusion(self) -> str:
        """The verdict as a sentence."""
        if not self.findings:
            return "Nothing was found in what could be checked."
        severities = [finding.severity for finding in self.findings]
        counts = [f"{severities.count(one)} {one}" for one in dict.fromkeys(severities)]
        return f"{' and '.join(counts)} finding{'s' if len(severities) > 1 else ''}."

    def account(self) -> str:
        """All but the table, as text that ends with the findings."""
        lines = list(self.measures)
        for heading, sentences in (("Checked:", self.checked), ("Not checked:", self.unchecked)):
            if sentences:
                lines += [heading, *(f"  {sentence}" for sentence in sentences)]
        finding_lines = [f"  {finding.severity}: {finding}" for finding in self.findings]
        return "\n".join([*lines, self.conclusion, *finding_lines])

    def record(self) -> dict[str, Any]:
        """The verdict, the findings and the lists of checks, as values that JSON can hold."""
        return {
            "verdict": self.verdict,
            "findings": list(map(asdict, self.findings)),
            "measures": self.measures,
            "checked": self.checked,
            "unchecked": self.unchecked,
        }

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n{self.account()}"

    def _repr_html_(self) -> str:
        from html import escape

        return f"{pd.DataFrame(self)._repr_html_() or ''}<pre>{escape(self.account())}</pre>"
