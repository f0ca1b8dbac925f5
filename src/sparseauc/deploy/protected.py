"""How a model treats the groups of a protected column, and which inputs stand in for them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import dense
from sparseauc.deploy.findings import segment_findings
from sparseauc.deploy.review import Review
from sparseauc.deploy.segments import Segments, segments
from sparseauc.model.measures import UNDEFINED, Estimate, Ranked
from sparseauc.model.wording import count_text

_FOUR_FIFTHS = 0.8
_TRIED_INPUTS, _SHOWN_INPUTS = 100, 5
_TRIED_ROWS = 20_000
_LEAST_ROWS = 30  # in a group and outside it, for an input to be tried as its proxy
_LEAST_JUDGED = 10  # effective rows: with fewer, the interval of a share is too narrow
_BINS = 20
_PRIOR_ROWS = 10  # with which a bin's share of a group is drawn towards the overall share
_STRONG_PROXY = 0.7  # the lower end of its AUC


def rate_ratio(rate: Estimate, reference: Estimate) -> Estimate:
    """The ratio of two independent shares, with limits from theirs (Donner and Zou, 2012)."""
    if not reference.value > 0:
        return UNDEFINED
    product = rate.value * reference.value
    below = rate.low * (2 * rate.value - rate.low)
    above = rate.high * (2 * rate.value - rate.high)
    for_low = reference.high * (2 * reference.value - reference.high)
    for_high = reference.low * (2 * reference.value - reference.low)
    low = below / (product + np.sqrt(max(product**2 - below * for_low, 0))) if below else 0.0
    high = (product + np.sqrt(max(product**2 - above * for_high, 0))) / for_high
    return Estimate(rate.value / reference.value, float(low), float(high))


class Proxy(NamedTuple):
    """An input that predicts one protected group, and its effect on that group."""

    name: str
    group: str
    auc: Estimate
    log_odds: float  # that it adds to the group's rows, beyond what it adds to the others


def _bins(values: NDArray[np.float64], is_category: bool) -> NDArray[np.intp]:
    """A number for each level or each twentieth of the values, and one for missing values."""
    known = values[~np.isnan(values)]
    if not is_category and np.unique(known).size > _BINS:
        cuts = np.quantile(known, np.arange(1, _BINS) / _BINS, method="lower")
        values = np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))
    return np.unique(values, return_inverse=True)[1]


def _guesses(bins: NDArray, members: NDArray, weights: NDArray, half: NDArray) -> NDArray:
    """For each row, the group's excess share of its bin among the rows of the other half."""
    guesses = np.zeros(bins.size)
    for learned in (half, ~half):
        if learned.any():
            counted = learned * weights / weights[learned].mean()
            excess = counted * (members - np.average(members, weights=counted))
            shares = np.bincount(bins, excess) / (np.bincount(bins, counted) + _PRIOR_ROWS)
            guesses[~learned] = shares[bins[~learned]]
    return guesses


def _proxies(review: Review, groups: Segments) -> list[Proxy]:
    """The inputs that tell some group from the other rows better than chance, the best first."""
    rng, sample = np.random.default_rng(0), review.sample
    weights = np.ones(review.alerts.size) if review.weights is None else review.weights
    rows = np.sort(rng.permutation(np.flatnonzero(weights))[:_TRIED_ROWS])
    clusters = None if review.groups is None else review.groups[rows]
    units = (
        np.arange(rows.size) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    )
    if units.max() < _LEAST_ROWS:  # a few sites cannot be halved fairly
        units, clusters = np.arange(rows.size), None
    half, weights = rng.permutation(units.max() + 1)[units] % 2 == 0, weights[rows]
    tried = {
        label: members
        for label, members in groups.items()
        if _LEAST_ROWS <= members[rows].sum() <= rows.size - _LEAST_ROWS
    }
    order = np.argsort(-sample.explanation.importances(), kind="stable")[:_TRIED_INPUTS]
    proxies, coded = [], review.X.values[rows]
    for j in sample.explanation.columns[order].tolist() if tried else []:
        bins = _bins(dense(coded[:, [j]])[:, 0], sample.schema.kind(j) == "category")
        aucs = {}
        for label, members in tried.items():
            guesses = _guesses(bins, members[rows], weights, half)
            aucs[label] = Ranked.of(guesses, members[rows], weights, groups=clusters).auc()
        if len(groups) == 2:  # each tells the other, so name the smaller
            label = min(aucs, key=lambda label: tried[label].sum())
        else:
            label = max(aucs, key=lambda label: aucs[label].low)
        inside, shares = tried[label][review.sampled_rows], sample.shares(j)
        if aucs[label].low > 0.5 and 0 < inside.sum() < inside.size:
            added = float(shares[inside].mean() - shares[~inside].mean())
            proxies.append(Proxy(sample.names[j], label, aucs[label], added))
    return sorted(proxies, key=lambda proxy: -proxy.auc.value)[:_SHOWN_INPUTS]


class Group(NamedTuple):
    """The rows of one group by their probabilities, and by their alerts."""

    ranked: Ranked
    flagged: Ranked

    @property
    def is_small(self) -> bool:
        """Whether the group has too few rows for its rate of alerts to be judged."""
        return bool(self.ranked.rows.sum() ** 2 < _LEAST_JUDGED * self.ranked.sums[2:4].sum())


@dataclass(frozen=True)
class Protected:
    """The groups of one protected column.

    Attributes
    ----------
    name : str
    groups : dict of Group
    reference : str
        The largest group, with whose rate of alerts the others' are compared.
    proxies : list of Proxy
    """

    review: Review
    name: str
    groups: dict[str, Group]
    reference: str
    proxies: list[Proxy]

    @classmethod
    def of(cls, review: Review, name: str) -> Self:
        """Measure the groups of the column `review.protected[name]`."""
        members = segments(review.protected[name])
        groups = {
            label: Group(ranked, review.flagged(rows))
            for label, rows in members.items()
            if (ranked := review.ranked(rows)).rows.any()
        }
        reference = max(groups, key=lambda label: groups[label].ranked.rows.sum())
        return cls(review, name, groups, reference, _proxies(review, members))

    def ratio(self, label: str) -> Estimate:
        """A group's rate of alerts over that of the reference."""
        rates = (self.groups[group].flagged.alert_rate(0.5) for group in (label, self.reference))
        return rate_ratio(*rates)

    def _ratio_text(self, label: str) -> str:
        if label == self.reference:
            return "1 (reference)"
        if self.groups[label].is_small:
            return "too few rows to judge"
        return self.ratio(label).text(".2f")

    def alert_rows(self) -> list[dict[str, str]]:
        """For each group, its alerts and their errors."""
        rows = []
        for label, (ranked, flagged) in self.groups.items():
            row = {"Group": label, "Rows": count_text(ranked.rows.sum())}
            row["Alerts"] = flagged.alert_rate(0.5).text(".1%")
            row["Ratio of alert rates"] = self._ratio_text(label)
            if self.review.positive is not None:
                row["Recall"] = flagged.recall(0.5).text(".0%")
                row["Specificity"] = flagged.specificity(0.5).text(".1%")
            rows.append(row)
        return rows

    def measure_rows(self) -> list[dict[str, str]]:
        """For each group, its ranking and calibration. Without labels there are none."""
        if self.review.positive is None:
            return []
        return [
            {
                "Group": label,
                "Positives": count_text(ranked.sums[1].sum()),
                "AUC": ranked.auc().text(),
                "Predicted": f"{ranked.predicted():.1%}",
                "Observed": ranked.rate().text(".1%"),
                "Calibration slope": ranked.calibration_slope().text("z.2f"),
                "Calibration intercept": ranked.calibration_intercept().text("+z.2f"),
            }
            for label, (ranked, _) in self.groups.items()
        ]

    def proxy_rows(self) -> list[dict[str, str]]:
        """The inputs that stand in for the column most."""
        return [
            {
                "Input": proxy.name,
                "Tells apart": proxy.group,
                "With an AUC of": proxy.auc.text(".2f"),
                "Adds to that group's log-odds": f"{proxy.log_odds:+z.2f}",
            }
            for proxy in self.proxies
        ]

    def findings(self) -> list[str]:
        """Alert rates beyond the four-fifths rule, faults in a group, and strong proxies."""
        sentences = []
        for label, group in self.groups.items():
            if group.is_small:
                continue
            ratio = self.ratio(label)
            is_lower = ratio.value < _FOUR_FIFTHS and ratio.high < 1
            if is_lower or (ratio.value > 1 / _FOUR_FIFTHS and ratio.low > 1):
                sentences.append(
                    f"Where {self.name} is {label}, alerts are {ratio.text('.2f')} times as "
                    f"frequent as where it is {self.reference}."
                )
            sentences += segment_findings(self.review, f"{self.name} is {label}", group.ranked)
        return sentences + [
            f"The input {proxy.name} stands in for {self.name}: alone, it tells {proxy.group} "
            f"from the other rows with an AUC of {proxy.auc.value:.2f}."
            for proxy in self.proxies
            if proxy.auc.low >= _STRONG_PROXY and proxy.name != self.name
        ]

    def lines(self) -> list[str]:
        """For the console: the ratios of alert rates, and the proxies."""
        if len(self.groups) == 1:
            return [f"{self.name} is {self.reference} in all these rows: no groups to compare."]
        proxies = ", ".join(f"{p.name} (AUC {p.auc.value:.2f})" for p in self.proxies[:3])
        return [
            f"Alert rates by {self.name}, as ratios to that of its largest group:",
            *(f"  {label}: {self._ratio_text(label)}" for label in self.groups),
            f"Inputs that stand in for {self.name} most: {proxies or 'none was found'}.",
        ]
