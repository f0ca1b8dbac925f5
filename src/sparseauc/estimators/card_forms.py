"""A card's tables, and the forms in which it is printed and written."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from sparseauc.core.artifacts import write_text
from sparseauc.deploy import tables
from sparseauc.families.cards import sheets
from sparseauc.model.model import Model

_LINE_WIDTH = 100
_TOTALS_IN_A_LINE = 14


def _written(text: str, path: str | Path | None) -> str:
    if path is not None:
        write_text(text, path)
    return text


class CardFormsMixin:
    """Shows the card that is the `model_` of an estimator."""

    model_: Model

    @property
    def card_(self) -> pd.DataFrame:
        """A row for each rule: `input`, `rule`, `points`, `rows`, `rate` and `meaning`."""
        check_is_fitted(self)
        return sheets.rules_frame(self.model_)

    @property
    def risk_table_(self) -> pd.DataFrame:
        """The `risk` at each total of `points`, with its interval and its rows."""
        check_is_fitted(self)
        if sheets.card_of(self.model_).totals is None:
            raise AttributeError("a card from a file has risks after `fit` or `refit`.")
        return sheets.risks_frame(self.model_)

    def _shown(self) -> dict[str, Any]:
        check_is_fitted(self)
        model, card = self.model_, sheets.card_of(self.model_)
        risks = [] if card.totals is None else sheets.shown_risks(model)
        return {"note": sheets.note(model), "rules": sheets.shown_rules(model), "risks": risks}

    def __str__(self) -> str:
        if "model_" not in vars(self):
            return repr(self)
        note, rules, risks = self._shown().values()
        note = textwrap.fill(note, _LINE_WIDTH, break_long_words=False)
        parts = [note, tables.aligned_text(rules, list(rules[0]).index("Points"))]
        if len(risks) > _TOTALS_IN_A_LINE:
            parts.append(tables.aligned_text(risks))
        elif risks:
            strip = {"Total": "Risk"} | {row["Total"]: row["Risk"] for row in risks}
            parts.append(tables.aligned_text([strip]))
        return "\n\n".join(parts)

    def to_csv(self, path: str | Path | None = None) -> str:
        """Format `card_` as CSV, which a spreadsheet can edit and `from_card` can read.

        Parameters
        ----------
        path : str or Path, optional
            A file to write the text to as well.

        Returns
        -------
        str
            The CSV text.
        """
        # The mark tells a spreadsheet that the text is Unicode.
        text = tables.to_csv(self.card_.round({"rows": 2, "rate": 4}))
        _written(text if text.isascii() else f"\ufeff{text}", path)
        return text

    def _two_tables(self, write: Callable[..., str]) -> str:
        note, rules, risks = self._shown().values()
        parts = [write(pd.DataFrame(rules), note)]
        if risks:
            parts.append(write(pd.DataFrame(risks)))
        return "\n".join(parts)

    def to_markdown(self, path: str | Path | None = None) -> str:
        """Format the rules and the risks as Markdown tables.

        Parameters
        ----------
        path : str or Path, optional
            A file to write the text to as well.

        Returns
        -------
        str
            The Markdown text.
        """
        return _written(self._two_tables(tables.to_markdown), path)

    def to_latex(self, path: str | Path | None = None) -> str:
        """Format the rules and the risks as LaTeX tables, for the booktabs package.

        Parameters
        ----------
        path : str or Path, optional
            A file to write the text to as well.

        Returns
        -------
        str
            The LaTeX text.
        """
        return _written(self._two_tables(tables.to_latex), path)

    def to_html(self, path: str | Path | None = None) -> str:
        """Format the card as a page to print and fill in by hand.

        Parameters
        ----------
        path : str or Path, optional
            A file to write the text to as well.

        Returns
        -------
        str
            A self-contained HTML page.
        """
        from sparseauc.deploy.pages import rendered

        return _written(rendered("card", **self._shown()), path)
