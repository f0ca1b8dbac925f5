"""The monitoring page, and the table that it shares with the console."""

import numpy as np

from sparseauc.deploy.challenger import Section
from sparseauc.deploy.monitor_result import Monitoring
from sparseauc.deploy.monitoring import Monitor
from sparseauc.deploy.pages import rendered

_SHOWN_INPUTS = 40


def table_rows(result: Monitoring) -> list[dict[str, str]]:
    """The most shifted inputs and the score, as text."""

    def text(value: float, form: str) -> str:
        return "" if np.isnan(value) else format(value, form)

    return [
        {
            "Input": str(name),
            "PSI": text(row.psi, ".3f"),
            "Rows moved": text(row.rows_moved, ".1%"),
            "Mean log-odds": text(row.log_odds_shift, "+z.3f"),
            "Finding": row.severity,
        }
        for name, row in result.drop(result.index[_SHOWN_INPUTS:-1]).iterrows()
    ]


def monitor_page(monitor: Monitor, result: Monitoring, note: str, rival: Section | None) -> str:
    """The page's HTML."""
    curves = []
    if (ranked := monitor.ranked) is not None and ranked.has_both:
        from sparseauc.deploy.report_pictures import curve_pictures

        prevalence = monitor.model.rankers[monitor.target].calibration.prevalence
        curves = curve_pictures(ranked, ranked.above(monitor.threshold or prevalence))
    return rendered(
        "monitor",
        result=result,
        note=note,
        rival=rival,
        curves=curves,
        rows=table_rows(result),
        n_hidden=max(len(result) - 1 - _SHOWN_INPUTS, 0),
    )
