"""Check each of the product's promises on fresh rows of a case's population."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from simulated import routes
from simulated.cases import Case
from simulated.populations import LABEL, WEIGHT, Rows, file_of, population
from simulated.routes import BUDGET, Finding, Fitted
from sparseauc.core.arrays import Frame
from sparseauc.core.errors import DataWarning

TRAINING_ROWS, FRESH_ROWS, BATCH_ROWS, QUIET_BATCHES = 12_000, 60_000, 6_000, 3
TRAINING_YEAR, FRESH_YEAR = 2023, 2024
# Each promise, and the share of the trials in which it must hold.
PROMISES = {
    "interval": ("The printed interval holds the AUC of fresh rows", 0.9),
    "ranking": ("The AUC is within .02 of logistic regression's, or .04 for a card", 1),
    "risk": ("The mean risk is within 15% of the rate", 1),
    "budget": ("A budget of 5% alerts on 4% to 6%, ties aside", 1),
    "silence": ("`monitor` finds nothing in a fresh batch", 0.99),
    "faults": ("`monitor` names a planted fault, and no column that is intact", 1),
}
# The shift of the log-odds that about doubles the rate.
_DOUBLING = 0.9

# A promise, whether it held, and the figures or findings behind that.
Trial = tuple[str, bool, str]


def score_trials(case: Case, fitted: Fitted, training: Rows, fresh: Rows) -> Iterator[Trial]:
    """The promises on the model's scores and on the figure that was printed for it."""
    labels, weights = fresh.labels, fresh.weights
    risks = np.asarray(fitted.model.predict_risk(fresh.table))
    auc = roc_auc_score(labels, risks, sample_weight=weights)
    printed = f"{fitted.auc:.3f} ({fitted.low:.3f} to {fitted.high:.3f})"
    yield "interval", fitted.low <= auc <= fitted.high, f"printed {printed}, true {auc:.3f}"

    rival = LogisticRegression().fit(training.true_columns, training.labels, training.weights)
    best = roc_auc_score(labels, rival.decision_function(fresh.true_columns), sample_weight=weights)
    allowance = 0.02 if case.model == "default" else 0.04
    yield "ranking", auc >= best - allowance, f"{auc:.3f} against {best:.3f}"
    if case.rows == "oversampled":  # such a file does not show the population's rate
        return

    risk, rate = (np.average(values, weights=weights) for values in (risks, labels))
    yield "risk", abs(risk / rate - 1) <= 0.15, f"mean risk {risk:.4f}, rate {rate:.4f}"

    # Rows of one score alert together, so the budget may lie anywhere in the ties at the cut.
    alerts = np.asarray(fitted.model.predict(fresh.table)) == 1
    lowest_alert, highest_other = risks[alerts].min(initial=1), risks[~alerts].max(initial=0)
    share, least, most = (
        np.average(rows, weights=weights)
        for rows in (alerts, risks > lowest_alert, risks >= highest_other)
    )
    yield "budget", least <= 1.2 * BUDGET and most >= 0.8 * BUDGET, f"alerts on {share:.4f}"


def _faults(case: Case, rng: np.random.Generator) -> Iterator[tuple[Frame, Finding]]:
    """Batches with one fault each, and the finding that names it."""
    batch = file_of(case, BATCH_ROWS, FRESH_YEAR, rng).table
    chance = rng.random(len(batch))
    yield batch.assign(income=batch["income"] * 100), Finding("rescaled", "income", "up")
    yield batch.assign(score=batch["score"].mask(chance < 0.3)), Finding("missing", "score", "up")
    segments = batch["segment"].mask(chance < 0.1, "export")
    yield batch.assign(segment=segments), Finding("new_levels", "segment", "up")
    # The weight of a thinned negative belongs to its label. Other weights belong to the inputs.
    moved = [LABEL, WEIGHT] if case.weights == "thinned negatives" else [LABEL]
    shuffled = batch[moved].sample(frac=1, random_state=rng).reset_index(drop=True)
    yield batch.assign(**shuffled), Finding("ranking", None, "down")
    yield file_of(case, BATCH_ROWS, FRESH_YEAR, rng, _DOUBLING).table, Finding("rate", None, "up")


def _monitor_trials(
    case: Case, model: Any, folder: Path, rng: np.random.Generator
) -> Iterator[Trial]:
    def words(findings: list[Finding]) -> str:
        return "; ".join(" ".join(filter(None, one)) for one in findings) or "nothing"

    for _ in range(QUIET_BATCHES):
        batch = file_of(case, BATCH_ROWS, FRESH_YEAR, rng).table
        findings = routes.monitor(case, model, batch, folder)
        yield "silence", not findings, words(findings)
    for batch, planted in _faults(case, rng):
        if planted.column and planted.column not in model.inputs_:
            continue
        findings = routes.monitor(case, model, batch, folder)
        intact = [
            one for one in findings if planted.column and one.column not in (None, planted.column)
        ]
        held = planted in findings and not intact
        yield "faults", held, f"planted {words([planted])}, found {words(findings)}"


def check(case: Case) -> Frame:
    """A row for each trial of a promise. A file that is refused breaks every promise."""
    rng = np.random.default_rng(case.seed())
    training = file_of(case, TRAINING_ROWS, TRAINING_YEAR, rng)
    fresh = population(case, FRESH_ROWS, FRESH_YEAR, rng)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        try:
            fitted = routes.fit(case, training.table, Path(folder))
            trials = [
                *score_trials(case, fitted, training, fresh),
                *_monitor_trials(case, fitted.model, Path(folder), rng),
            ]
        except (ValueError, SystemExit) as refusal:
            trials = [(promise, False, f"refused: {refusal}") for promise in PROMISES]
    table = pd.DataFrame(trials, columns=["promise", "held", "evidence"])
    return table.assign(**case._asdict())[[*Case._fields, *table]]


def shares(trials: Frame) -> Frame:
    """For each promise, the share of its trials in which it held, beside the aim."""
    held = trials.groupby("promise")["held"]
    return pd.DataFrame(
        {
            "promise": name,
            "statement": statement,
            "trials": held.size()[name],
            "held": held.sum()[name],
            "share": round(held.mean()[name], 4),
            "aim": aim,
        }
        for name, (statement, aim) in PROMISES.items()
    )
