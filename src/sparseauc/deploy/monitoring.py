"""New rows against training and the held-out rows, a batch at a time."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, dense, sigmoid
from sparseauc.core.errors import InputError
from sparseauc.deploy.findings import auc_finding, calibration_finding
from sparseauc.model.drift import LARGE_PSI
from sparseauc.model.explanations import explain
from sparseauc.model.measures import Ranked
from sparseauc.model.model import Coded, Model

_EXPLAINED_ROWS = 20_000  # of a batch, for a model that is slow to explain


class Monitor:
    """Sums what `frame` needs of any number of rows, for one ranker of a model."""

    def __init__(self, model: Model, target: int = 0) -> None:
        if model.profile is None:
            raise InputError(
                "this model lacks the counts of its training rows, as any from release 0.1, from "
                "`partial_fit` or from moments does. Fit it again with `fit` to monitor it."
            )
        self.model, self.profile, self.target = model, model.profile, target
        self.drift = model.drift()
        self.sums, self.weight = np.zeros(model.inputs.size + 1), 0.0
        self.ranked: Ranked | None = None

    def add(
        self, X: Coded, positive: NDArray | None = None, weights: NDArray | None = None
    ) -> None:
        """Count some rows, with their labels if they have any. `weights` count rows."""
        model, n_rows, inputs = self.model, X.values.shape[0], self.profile.inputs
        ranker, own = model.rankers[self.target], np.ones(n_rows) if weights is None else weights
        # Few heavy rows are no surer than their effective number.
        surety = 1.0 if np.all(own % 1 == 0) else own.sum() / (own @ own)
        for at, column in enumerate(dense(X.values[:, inputs]).T):
            self.drift.count(at, column, surety * own)
        scores = model.scores(X)[:, self.target]
        self.drift.count(inputs.size + self.target, scores, surety * own)
        self.sums[-1] += ranker.calibration.slope * own @ scores
        self.weight += own.sum()
        if not np.isnan(self.profile.means[self.target, :-1]).all():
            for first in range(0, n_rows, _EXPLAINED_ROWS):
                rows = slice(first, first + _EXPLAINED_ROWS)
                found = explain(model, Coded(X.values[rows]), self.target)
                self.sums[np.searchsorted(model.inputs, found.columns)] += (
                    own[rows] @ found.contributions
                )
        if positive is not None:  # rounded, so that memory does not grow with the rows
            odds = np.round(ranker.calibration.slope * scores + ranker.calibration.intercept, 4)
            ranked = Ranked.of(sigmoid(odds), positive, weights, counts=surety == 1)
            self.ranked = ranked if self.ranked is None else self.ranked + ranked

    def frame(self) -> Frame:
        """A row for each input, the most shifted first, and one for the score."""
        model, inputs = self.model, self.profile.inputs
        shifts = [self.drift.shift(at) for at in (*range(inputs.size), inputs.size + self.target)]
        trained = model.rankers[self.target].calibration.slope * self.profile.means[self.target]
        drifted = [shift.is_sure and shift.psi >= LARGE_PSI for shift in shifts]
        names = [
            model.input_names[j] + " (input)" * (model.input_names[j] == "score") for j in inputs
        ]
        columns = {
            "psi": [shift.psi for shift in shifts],
            "log_odds_shift": self.sums[np.r_[inputs, -1]] / self.weight - trained,
            "drifted": drifted,
            "finding": [
                shift.finding * moved for shift, moved in zip(shifts, drifted, strict=True)
            ],
        }
        frame = pd.DataFrame(columns, pd.Index([*names, "score"], name="input"))
        frame = frame.iloc[
            np.r_[np.argsort(-frame["psi"].to_numpy()[:-1], kind="stable"), -1]
        ].copy()
        if self.ranked is not None:
            held = model.held_out or {}
            measures = self.ranked.summary()
            measures |= {
                f"held_out_{key}": held.get(key, np.nan) for key in ("auc", "predicted", "observed")
            }
            for name, value in measures.items():
                frame[name] = pd.Series({"score": value})
        return frame

    def measures(self) -> list[str]:
        """Lines on the labelled rows, beside the held-out ones."""
        if (ranked := self.ranked) is None:
            return []
        held, lines = self.model.held_out, []
        if ranked.has_both:
            lines.append(
                f"AUC: {ranked.auc().text()}" + (f"; held out, {held['auc']:.3f}" if held else "")
            )
        before = f"; held out, {held['predicted']:.2%} and {held['observed']:.2%}" if held else ""
        return [
            *lines,
            f"Predicted {ranked.predicted():.2%}, observed {ranked.rate().text('.2%')}{before}",
        ]

    def findings(self) -> list[str]:
        """What has gone wrong, as sentences."""
        frame, ranked = self.frame(), self.ranked
        found = [
            f"{'The score' if name == 'score' else name} {row.finding} (PSI {row.psi:.2f})"
            for name, row in frame[frame["drifted"]].iterrows()
        ]
        if ranked is not None and ranked.has_both:
            found += filter(None, [auc_finding(ranked.auc(), self.model.held_out)])
        if ranked is not None and (off := calibration_finding(ranked)):
            found.append(f"The rate of positives is {off}")
        return [f"{sentence}." for sentence in found]
