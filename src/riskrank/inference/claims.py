"""Intervals for sums of claims, which are too skewed for a symmetric interval.

A row's *spread* is its part in the variance of the sum: its amount times the size of its claims.
"""

from dataclasses import dataclass, replace

import numpy as np

from riskrank.inputs.arrays.columns import all_within
from riskrank.inputs.arrays.sample import Sample, product
from riskrank.ranking.rows import Batch, Floats, Numbers, Rows
from riskrank.targets import Kind

LARGEST_COUNT = 100.0
"""Whole numbers up to this are taken for counts when the caller has not said."""
UNSEEN_CLAIM = 2.0
"""A portfolio's upper limit allows for one more claim, this many times its largest."""


@dataclass(frozen=True)
class Claims:
    """What the whole portfolio says about the claims that a part of it might have had."""

    kind: Kind
    total: float
    spread: float
    smallest: float = 0.0
    largest: float = 0.0
    non_event_weight: float = 1.0
    """The weighted mean of the non-events' weights."""
    design_effect: float = 1.0
    """How many times clusters, or the uneven weights of events, multiply the variance."""

    @property
    def size(self) -> float:
        """1 for unweighted counts, and the size-weighted mean claim for money."""
        return self.spread / self.total if self.total > 0 else 1.0

    def unit(self, actual: Floats, spread: Floats, exposure: Floats) -> Floats:
        """How much of a part's actual is as certain as one independent, unweighted claim or event."""
        size = np.fmax(spread / actual, self.size)
        if self.kind == "events":  # The commoner the event, the more of the variance lies with the non-events.
            size += (self.non_event_weight - size) * actual / exposure
        return size * self.design_effect

    def variance(self, actual: Floats, spread: Floats, exposure: Floats) -> Floats:
        if self.kind == "events":
            return self.unit(actual, spread, exposure) * actual * (1 - actual / exposure)
        return spread * self.design_effect

    def _unseen(self, actual: Floats) -> Floats:
        """The further claim that an upper limit allows for. A part takes its share of the portfolio's."""
        share = np.clip(actual / self.total, 0, 1) if self.kind == "money" else 0.0
        return np.fmax(self.size, share * UNSEEN_CLAIM * self.largest)

    def limits(self, actual: Floats, spread: Floats, exposure: Floats, level: float = 0.95) -> tuple[Floats, Floats]:
        """The limits of each expected total: binomial for events, Fay and Feuer's gamma otherwise.

        The gamma limits of unweighted counts are the exact Poisson ones.
        """
        from scipy.special import betaincinv, gammaincinv, ndtri

        tail = (1 - level) / 2
        with np.errstate(all="ignore"):
            if self.kind == "events":
                size = self.unit(actual, spread, exposure)
                events, others = actual / size, (exposure - actual) / size
                low = np.where(events > 0, betaincinv(events, others + 1, tail), 0.0)
                return low * exposure, np.where(others > 0, betaincinv(events + 1, others, 1 - tail), 1.0) * exposure
            variance, extra = self.variance(actual, spread, exposure), self._unseen(actual) * self.design_effect
            low = np.where(actual > 0, gammaincinv(actual**2 / variance, tail) * variance / actual, 0.0)
            mean, wider = actual + extra, variance + extra**2
            high = gammaincinv(mean**2 / wider, 1 - tail) * wider / mean
            if self.smallest < 0:  # A gamma is never negative, but this total can be.
                margin = -ndtri(tail) * np.sqrt(wider)
                return np.fmin(low, actual - margin), np.fmax(high, actual + margin)
            return low, high


def claims_in(rows: Rows, kind: Kind, actual: str = "actual", spread: str = "spread") -> Claims:
    """From the columns of a study."""

    def visit(batch: Batch) -> Floats:
        amounts = batch[actual]
        others = non_event_sums(amounts, batch["exposure"], batch["count"]) if kind == "events" else (0.0, 0.0)
        return np.array([amounts.min(), amounts.max(), amounts.sum(), batch[spread].sum(), *others])

    parts = np.array(rows.scan(visit, (actual, spread, *(("exposure", "count") if kind == "events" else ()))))
    total, spreads, weight, squares = parts[:, 2:].sum(axis=0).tolist()
    claims = Claims(kind, total, spreads, parts[:, 0].min(), parts[:, 1].max())
    return replace(claims, non_event_weight=squares / weight if weight else claims.size)


def non_event_sums(actual: Floats, exposure: Floats, count: Floats) -> tuple[float, float]:
    """The weight of the non-events and its square, from rows that are weighted and stand for ``count`` cases."""
    weight = exposure - actual
    return float(weight.sum()), float((weight**2 / np.maximum(count, 1)).sum())


def kind_of(sample: Sample, counts: bool | None = None) -> tuple[Kind, bool]:
    """What an array of actuals is, and whether it holds frequencies that their weights turn back into counts."""
    if counts is None and sample.is_events:
        return "events", False
    if counts or (counts is None and are_counts(sample.actual)):
        return "counts", False
    if counts is None and sample.weight is not None and are_counts(sample.weighted(sample.actual)):
        return "counts", True
    return "money", False


def spread_of(sample: Sample, kind: Kind, are_rates: bool) -> Numbers:
    """Each row's spread, before the sample's multiplier."""
    size = None if are_rates else product(None if kind in ("events", "counts") else sample.actual, sample.weight)
    return sample.actual if size is None else np.multiply(sample.actual, size, dtype=np.float64)


def are_counts(values: Numbers) -> bool:
    if not all_within(values, 0.0, LARGEST_COUNT):
        return False
    claims = values[values != 0]
    return bool((np.abs(claims - np.rint(claims)) < 1e-9 * claims).all())
