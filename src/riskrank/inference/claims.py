"""Intervals for sums of claims, which are too skewed for a symmetric interval.

A row's *spread* is its part in the variance of the sum: the square of its residual. No law is assumed for it.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from riskrank.inference.tail import largest, unseen_claim
from riskrank.inference.variance import Influence, standard_errors
from riskrank.inputs.arrays.columns import LARGEST_FLOAT, all_within
from riskrank.ranking.compiling import kernel
from riskrank.ranking.levels import WHOLE
from riskrank.ranking.rows import Batch, Floats, Numbers, Rows
from riskrank.targets import Kind

_LEAST_ROWS = 30
"""Fewer rows cannot tell the dispersion of counts from a poor fit, so their counts are taken to be Poisson."""
_TIES_AT_A_CAP = 5
"""If the largest loss occurs so often, the losses were capped, and no larger one is to come."""


@kernel
def _squared_residuals(actual: Floats, exposure: Floats, count: Floats, rates: Floats | None, scale: float) -> Floats:
    squares = np.empty(len(actual))
    for row in range(len(actual)):
        expected = scale * exposure[row] * (1.0 if rates is None else rates[row])
        squares[row] = (actual[row] - expected) ** 2 / max(count[row], 1.0)
    return squares


class Residuals(NamedTuple):
    """A study's column ``actual``, less the rates ``key`` brought to its total. Without a key, the rate is flat."""

    actual: str
    key: str | None
    scale: float

    @classmethod
    def at_level(cls, actual: str, key: str | None, total: float, expected: float) -> "Residuals":
        """Without a key, ``expected`` is the total exposure."""
        scale = float(total) / float(expected) if expected > 0 else 0.0
        return cls(actual, key, scale if math.isfinite(scale) else 0.0)

    @property
    def reads(self) -> tuple[str, ...]:
        return self.actual, "exposure", "count", *([self.key] if self.key else [])

    def of(self, batch: Batch) -> Floats:
        return batch[self.actual] - self.scale * batch["exposure"] * (batch[self.key] if self.key else 1.0)

    def spread(self, batch: Batch) -> Floats:
        rates = batch[self.key] if self.key else None
        return _squared_residuals(batch[self.actual], batch["exposure"], batch["count"], rates, self.scale)


@dataclass(frozen=True)
class Claims:
    """What the whole portfolio says about the claims that a part of it might have had."""

    kind: Kind
    total: float
    exposure: float
    units: float
    spread: float
    has_recoveries: bool = False
    least_size: float = 0.0
    """The variance of a sum over its mean, if its claims were Poisson counts or rare events: 1 without weights."""
    non_event_weight: float = 1.0
    """The weighted mean of the non-events' weights."""
    unseen: float = 0.0
    """The further claim that the portfolio's upper limit allows for."""
    design_effect: float = 1.0
    """How many times clusters multiply the variance."""

    @property
    def dispersion(self) -> float:
        """The variance of the total over its mean. For money, that is about the size-weighted mean claim."""
        if self._is_poisson or not self.total > 0:
            return self.least_size * self.design_effect
        found = self.spread * self.design_effect / self.total
        return max(found, self.least_size) if self.kind == "counts" else found

    def clustered(self, variance: float) -> "Claims":
        """Given the variance of the total when clusters are the sampled units."""
        return replace(self, design_effect=max(1.0, variance / self.spread)) if self.spread > 0 else self

    def variance(self, actual: Floats, spread: Floats, exposure: Floats) -> Floats:
        if self.kind == "events":
            return self._event_size(actual, spread, exposure) * actual * (1 - actual / exposure)
        if self._is_poisson:
            return actual * self.dispersion
        # A part varies most if it is one claim. Any more spread is the model's miss.
        own = spread if self.has_recoveries else np.minimum(spread, actual**2)
        return np.maximum(own * self.design_effect, self.least_size * actual)

    def limits(self, actual: Floats, spread: Floats, exposure: Floats, level: float = 0.95) -> tuple[Floats, Floats]:
        """The limits of each expected total: binomial for events, Fay and Feuer's gamma otherwise.

        The gamma limits of Poisson counts are the exact ones.
        """
        from scipy.special import betaincinv, gammainccinv, gammaincinv, ndtri

        with np.errstate(all="ignore"):
            tail = self._tail((1 - level) / 2, exposure)
            if self.kind == "events":
                size = self._event_size(actual, spread, exposure)
                events, others = actual / size, (exposure - actual) / size
                low = np.where(events > 0, betaincinv(events, others + 1, tail), 0.0)
                return low * exposure, np.where(others > 0, betaincinv(events + 1, others, 1 - tail), 1.0) * exposure
            variance = self.variance(actual, spread, exposure)
            extra = np.fmax(self.dispersion, np.clip(actual / self.total, 0, 1) * self.unseen)
            mean, wider = actual + extra, variance + extra**2
            low = np.where(variance > 0, gammaincinv(actual**2 / variance, tail) * variance / actual, actual)
            high = np.where(wider > 0, gammainccinv(mean**2 / wider, tail) * wider / mean, actual)
            if self.has_recoveries:  # A gamma is never negative, but this total can be.
                margin = -ndtri(tail) * np.sqrt(wider)
                return np.fmin(low, actual - margin), np.fmax(high, actual + margin)
            return low, high

    @property
    def _is_poisson(self) -> bool:
        return self.kind == "counts" and self.units < _LEAST_ROWS

    def _tail(self, tail: float, exposure: Floats) -> Floats | float:
        """Amounts have no law to fall back on, so a part with few rows takes the tail that Student's t would give."""
        from scipy.special import ndtr, stdtrit

        if self.kind in ("events", "counts"):
            return tail
        rows = np.fmax(self.units * exposure / self.exposure, 3)
        smaller: Floats = ndtr(stdtrit(rows - 1, tail) * np.sqrt(rows / (rows - 1)))
        return smaller

    def _event_size(self, actual: Floats, spread: Floats, exposure: Floats) -> Floats:
        """How much of a part's actual is as certain as one independent, unweighted event."""
        rate = actual / exposure  # The commoner the event, the more of the variance lies with the non-events.
        size = self.least_size + (self.non_event_weight - self.least_size) * rate
        if not math.isclose(self.non_event_weight, self.least_size):
            size = np.where((rate > 0) & (rate < 1), np.fmax(size, spread / (actual * (1 - rate))), size)
        return size * self.design_effect


def claims_in(
    rows: Rows, kind: Kind, residuals: Residuals, poisson_size: float = 1.0, *, is_capped: bool = False
) -> Claims:
    """From the columns of a study. ``poisson_size`` is what weights make of the dispersion of Poisson counts."""

    def visit(batch: Batch) -> tuple[Floats, Floats, Floats]:
        actual, exposure, count = batch[residuals.actual], batch["exposure"], batch["count"]
        sums = [actual.sum(), exposure.sum(), count.sum(), residuals.spread(batch).sum(), actual.min() < 0]
        if kind == "events":
            squares = [(weight**2 / np.maximum(count, 1)).sum() for weight in (actual, exposure - actual)]
            return np.array([*sums, *squares]), np.empty(0), np.empty(0)
        if kind == "counts":
            return np.array(sums), np.empty(0), np.empty(0)
        losses = np.flatnonzero(actual > 0)
        excess = residuals.of({name: column[losses] for name, column in batch.items()})
        return np.array([*sums, len(losses)]), largest(excess), largest(actual[losses], _TIES_AT_A_CAP)

    parts, excesses, tops = zip(*rows.scan(visit, residuals.reads), strict=True)
    total, exposure, units, spread, recoveries, *more = np.sum(parts, axis=0).tolist()
    claims = Claims(kind, total, exposure, units, spread, recoveries > 0)
    if kind == "counts":
        return replace(claims, least_size=poisson_size)
    if kind == "events":
        size = more[0] / total if total > 0 else more[1] / exposure if exposure > 0 else 1.0
        others = exposure - total
        return replace(claims, least_size=size, non_event_weight=more[1] / others if others > 0 else size)
    # What the rows would have been had each expected the same, so that a fleet is not taken for a large claim.
    typical = max(total, 0.0) / max(units, 1.0)
    excess, top = largest(np.concatenate(excesses)), largest(np.concatenate(tops), _TIES_AT_A_CAP)
    unseen = unseen_claim(excess + typical, more[0], typical)
    if is_capped or (len(top) == _TIES_AT_A_CAP and top.min() == top.max()):
        unseen = min(unseen, excess.max(initial=0.0))
    return replace(claims, unseen=unseen)


def clustered_claims(
    rows: Rows, kind: Kind, residuals: Residuals, poisson_size: float = 1.0, *, is_capped: bool = False
) -> Claims:
    """As ``claims_in``, with the effect of clusters."""
    return with_clusters(claims_in(rows, kind, residuals, poisson_size, is_capped=is_capped), rows, residuals)


def with_clusters(claims: Claims, rows: Rows, residuals: Residuals) -> Claims:
    """Add the effect of clusters, if the rows have any. That takes one more ordering."""
    if "cluster" not in rows.columns:
        return claims
    name, total = ("total", "residual"), Influence(np.zeros(1), "", residuals.reads, lambda row, _: residuals.of(row))
    return claims.clustered(float(standard_errors(rows, WHOLE, {name: total})[name].se[0]) ** 2)


def are_whole(values: Numbers) -> bool:
    if not all_within(values, 0.0, LARGEST_FLOAT):
        return False
    claims = values[values != 0]
    return bool((np.abs(claims - np.rint(claims)) < 1e-9 * claims).all())
