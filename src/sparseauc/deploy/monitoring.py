"""New rows against training and the held-out rows: the table, the findings and the checks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError
from sparseauc.deploy.monitor_inputs import input_changes, input_checks, input_shift
from sparseauc.deploy.monitor_labels import LabelChecks, missing_labels
from sparseauc.deploy.monitor_result import Finding, Monitoring
from sparseauc.deploy.monitor_scores import (
    independent_rows,
    score_change,
    score_line,
    score_shift,
    training_scores,
)
from sparseauc.deploy.tally import Tally
from sparseauc.model.shifts import Change, Shift

_FEW_ROWS = 200
_VISIBLE_EFFECT = 0.05  # in log-odds; less may be the error of training's mean
_LABEL_COLUMNS = "auc auc_low auc_high predicted observed observed_low observed_high"


def _finding(change: Change, column: str | None, ending: str) -> Finding:
    sentence = f"{'The score' if column is None else column} {change.words}.{ending}"
    value, reference = float(change.value), float(change.reference)
    return Finding(
        change.kind, column, change.severity, change.direction, value, reference, sentence
    )


def _row(shift: Shift | None, log_odds_shift: float, changes: list[Change]) -> dict[str, object]:
    """A row of the table. Without a `shift`, the model has no bins of training."""
    severities = {change.severity for change in changes}
    return {
        "psi": np.nan if shift is None else shift.psi,
        "log_odds_shift": log_odds_shift,
        "drifted": "major" in severities,
        "finding": "; ".join(change.words for change in changes),
        "severity": min(severities, default=""),
        "rows_moved": np.nan if shift is None else shift.rows_moved,
    }


class Monitor(Tally):
    """A `Tally` that says what its rows show."""

    def _log_odds_shifts(self) -> NDArray[np.float64]:
        """What each profiled input, and last the score, has added to the mean log-odds."""
        profile = self.drift.profile
        if self.model.profile is None:
            return np.full(profile.inputs.size + 1, np.nan)
        slope = self.model.rankers[self.target].calibration.slope
        means = np.r_[self.contributions[profile.inputs] / self.weight, slope * self.mean_score]
        return means - slope * profile.means[self.target]

    def _causes(self, effects: NDArray) -> str:
        """A sentence on the inputs that have moved the mean log-odds most."""
        total, names = effects[-1], self.model.input_names
        if abs(total) < _VISIBLE_EFFECT or not self.is_explained:
            return ""
        order = np.argsort(-effects[:-1] / total, kind="stable")[:3]
        causes = [
            f"{effects[at]:+.2f} from {names[self.drift.profile.inputs[at]]}"
            for at in order
            if effects[at] / total >= 0.2
        ]
        parts = f", with {' and '.join(causes)}" if causes else ""
        return f" The mean log-odds have changed by {total:+.2f}{parts}."

    def _table(self) -> tuple[Frame, list[Finding]]:
        """A row for each input, the most shifted first, and one for the score; their findings."""
        effects, rows, findings, psis = self._log_odds_shifts(), {}, {}, {}
        for at, j in enumerate(self.drift.profile.inputs.tolist()):
            shift, name = input_shift(self, at), self.model.input_names[j]
            changes, ending = input_changes(self, at, shift), ""
            if abs(effects[at]) >= _VISIBLE_EFFECT:
                verb = "raises" if effects[at] > 0 else "lowers"
                ending = f" This input {verb} the mean log-odds by {abs(effects[at]):.2f}."
            key = f"{name} (input)" if name == "score" else name
            rows[key] = _row(shift if self.model.profile else None, effects[at], changes)
            psis[key] = shift.psi if self.model.profile else 0.0
            findings[key] = [_finding(change, name, ending) for change in changes]
        order = sorted(rows, key=lambda key: (not findings[key], -psis[key]))
        in_order = [finding for key in order for finding in findings[key]]
        scores = score_shift(self)
        change = scores and score_change(self, scores, effects[-1])
        rows["score"] = _row(scores, effects[-1], [change] if change else [])
        if change:
            in_order.append(_finding(change, None, self._causes(effects)))
        index = pd.Index([*order, "score"], name="input")
        return pd.DataFrame([rows[key] for key in index], index), in_order

    def _checks(self, labels: LabelChecks | None) -> tuple[list[str], list[str]]:
        checked, unchecked = input_checks(self)
        if self.drift.profile.quantiles is not None:
            alerts = "" if self.threshold is None else ", and the share of alerts"
            checked.append(f"The score: its distribution, the mean risk{alerts}.")
        elif score_shift(self):
            checked.append("The score: its distribution.")
        if labels:
            on_labels, off_labels = labels.checks()
            checked, unchecked = checked + on_labels, unchecked + off_labels
        unchecked += missing_labels(self)
        if (n_rows := independent_rows(self)) < _FEW_ROWS:
            worth = f"are only {self.rows:,}"
            if round(n_rows) < self.rows:
                worth = f"tell only as much as {max(n_rows, 1):.0f} independent ones"
            unchecked.append(f"All but gross changes: these rows {worth}.")
        return checked, unchecked

    def result(self, notes: Sequence[str] = ()) -> Monitoring:
        """What the rows show. `notes` are further lines for its `measures`."""
        if not self.rows:
            raise InputError("there is no row to monitor: the data is empty, or every weight is 0.")
        (table, findings), trained = self._table(), training_scores(self)
        labels = LabelChecks(self) if self.labelled else None
        measures = {
            "mean_risk": self.mean_risk,
            "training_mean_risk": trained.mean_risk,
            "alerts": self.alert_share,
            "training_alerts": trained.alerts,
        }
        if labels or self.unlabelled:
            held_out = self.model.held_out or {}
            measures |= {"labelled": self.labelled, "unlabelled": self.rows - self.labelled}
            measures |= (
                labels.columns() if labels else dict.fromkeys(_LABEL_COLUMNS.split(), np.nan)
            )
            for key in ("auc", "predicted", "observed"):
                measures[f"held_out_{key}"] = held_out.get(key, np.nan)
        result = Monitoring(table.join(pd.DataFrame(measures, ["score"], dtype=float)))
        result.index.name = "input"
        findings += labels.findings() if labels else []
        result.findings = sorted(findings, key=lambda finding: finding.severity)
        result.measures = [*notes, score_line(self), *(labels.lines() if labels else [])]
        result.checked, result.unchecked = self._checks(labels)
        return result
