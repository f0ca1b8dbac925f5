"""The one warning for rows that plainly differ from those of training."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import warn
from sparseauc.data.columns import DATE, EMPTY
from sparseauc.model.levels import UNSEEN
from sparseauc.model.schema import Doubts, Schema

_LEAST_ROWS = 5
_LEAST_SHARE = 0.02  # of oddities, allowed for even where training had none
_SURPRISE = 14  # chance gives such a batch less than once in e**14, about a million, times
_MARGIN = 0.05  # of the range
_DATE_MARGIN = 5 * 365  # days: new rows are expected to be later than the old ones
_NAMED = 10


def _entropy(share: NDArray, usual: NDArray | float) -> NDArray:
    return share * np.log(np.maximum(share, 1e-300) / usual)


def _is_plain(count: NDArray, total: NDArray | int, usual: NDArray | float) -> NDArray[np.bool_]:
    """Whether a share lies over halfway from its usual value to 1, and by no chance (Chernoff)."""
    share, usual = count / np.maximum(total, 1), np.maximum(usual, _LEAST_SHARE)
    usual = np.minimum(usual, 1 - 1e-9)
    surprise = total * (_entropy(share, usual) + _entropy(1 - share, 1 - usual))
    return (share > (1 + usual) / 2) & (surprise > _SURPRISE) & (total >= _LEAST_ROWS)


class Drift:
    """Counts of gaps and strange values in the columns of `schema`, over one batch or many."""

    def __init__(self, schema: Schema, names: list[str]) -> None:
        self.schema, self.names, self.rows = schema, names, 0
        self.gaps, self.strange = np.zeros(schema.n_columns), np.zeros(schema.n_columns)
        self.doubts: Doubts = {}

    def _bounds(self) -> tuple[NDArray, NDArray]:
        schema = self.schema
        if schema.low is None or schema.high is None:
            low, high = np.full((2, schema.n_columns), np.nan)
        else:
            margin = _MARGIN * (schema.high - schema.low)
            margin[schema.of_kind(DATE)] += _DATE_MARGIN
            low, high = schema.low - margin, schema.high + margin
        low[list(map(int, schema.levels))] = UNSEEN / 2
        return low, high

    def add(self, values: NDArray) -> None:
        """Count rows of `Schema.values`."""
        low, high = self._bounds()
        self.rows += len(values)
        self.gaps += np.count_nonzero(np.isnan(values), axis=0)
        self.strange += np.count_nonzero((values < low) | (values > high), axis=0)

    def check(self, values: NDArray) -> None:
        """Warn of a whole batch. A few rows show nothing, and must stay quick to score."""
        if len(values) >= _LEAST_ROWS:
            self.add(values[:: max(1, len(values) // 2000) | 1])
        if self.rows or any(self.doubts.values()):
            self.warn()

    def _findings(self) -> dict[int, str]:
        schema, found = self.schema, {}
        present = self.rows - self.gaps
        usual = np.zeros(schema.n_columns) if schema.unseen is None else schema.unseen
        for j in np.flatnonzero(_is_plain(self.strange, present, usual)).tolist():
            share = f"{self.strange[j] / present[j]:.0%} of its values"
            if str(j) in schema.levels:
                found[j] = f"has no known level in {share}"
            elif schema.low is not None and schema.high is not None:
                span = f"{schema.low[j]:.6g} to {schema.high[j]:.6g} {schema.unit(j) or ''}".strip()
                found[j] = f"has {share} outside the training range, {span}"
        if schema.gaps is not None:
            for j in np.flatnonzero(_is_plain(self.gaps, self.rows, schema.gaps)).tolist():
                if schema.kind(j) != EMPTY:
                    shares = f"{self.gaps[j] / self.rows:.0%} of rows, against {schema.gaps[j]:.0%}"
                    found[j] = f"is empty in {shares} in training"
        return found

    def warn(self) -> None:
        """Issue the warning, if there is cause."""
        found = self._findings() if self.rows else {}
        for j, doubts in self.doubts.items():
            for text, levels in list(doubts.items())[:1]:
                found[j] = f"has {text!r}, which may be {' or '.join(map(repr, levels[:3]))}"
        if found:
            listed = [f"{self.names[j]!r} {found[j]}" for j in sorted(found)[:_NAMED]]
            listed += [f"and {len(found) - _NAMED:,} more"] * (len(found) > _NAMED)
            warn(f"these rows differ from training, so check their scores: {'; '.join(listed)}.")
