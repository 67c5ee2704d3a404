"""A study's measures with their intervals, after the last pass over its rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.claims import Claims, Residuals, claims_in
from riskrank.inference.intervals import TOO_FEW_EVENTS, Comparison, Interval, paired, symmetric, wilson
from riskrank.inference.measure import Measure
from riskrank.inference.study import Study, name_of
from riskrank.inference.variance import Error, Influence, Name
from riskrank.ranking.rows import Floats
from riskrank.records import Difference, Estimate

Pair = tuple[str, str, Measure]
"""A model's key, that of the model to subtract, and the measure."""


class Estimates:
    """``no_intervals`` says why rows give no standard errors, if they do not. A study of levels borrows the size of
    its claims from the ``whole`` portfolio.
    """

    def __init__(
        self,
        study: Study,
        pairs: Sequence[Pair] = (),
        no_intervals: str | None = None,
        whole: "Estimates | None" = None,
    ) -> None:
        self.study, self.no_intervals, self._whole = study, no_intervals, whole
        named = self._named(pairs)
        self._influences = study.influences | {_contrast(name): each for name, each in study.contrasts.items()}
        wanted = {*study.influences, *(name for pair in named for name in pair)}
        defined = {
            name: each for name, each in self._influences.items() if name in wanted and np.isfinite(each.value).any()
        }
        self._errors = {} if no_intervals else study.errors(defined, named)

    def estimate(self, key: str, measure: Measure, at: int = 0) -> Estimate:
        value = partial(self.value, key, measure, at)
        if measure.interval != "analytic":
            return Estimate.of(value)
        is_sum = self._influences[name_of(key, measure)].limits == "claims"
        reason = self.no_claim_limits if is_sum else self.no_intervals
        return Estimate.of(value, reason or partial(self.interval, key, measure, at))

    def difference(self, first: str, second: str, measure: Measure, at: int = 0) -> Difference:
        test = self.no_intervals or partial(self.comparison, first, second, measure, at)
        return Difference.of(
            partial(self._gap, first, second, measure, at), test if measure.interval == "analytic" else None
        )

    def value(self, key: str, measure: Measure, at: int = 0) -> float:
        value = _defined(self._influences[name_of(key, measure)], at)
        return (1 + value) / 2 if measure.halves else value

    def error(self, key: str, measure: Measure) -> Error:
        return _scaled(self._errors[name_of(key, measure)], measure)

    def interval(self, key: str, measure: Measure, at: int = 0, level: float = 0.95) -> Interval:
        influence, value = self._influences[name_of(key, measure)], self.value(key, measure, at)
        if influence.limits == "claims":
            if self.too_few_sizes:
                raise UndefinedError(TOO_FEW_EVENTS)
            return Interval(value, *(float(column[at]) for column in self._claim_limits(key, level)))
        if influence.limits == "share":
            return wilson(value, self.error(key, measure), at, level, influence.whole)
        return symmetric(value, self.error(key, measure), at, level, measure.bounds)

    def comparison(self, first: str, second: str, measure: Measure, at: int = 0, level: float = 0.95) -> Comparison:
        gap = self._gap(first, second, measure, at)
        error = self._errors[self._compared(first, measure), self._compared(second, measure)]
        return paired(gap, _scaled(error, measure), level, at)

    @property
    def clusters(self) -> int:
        """How many clusters the errors rest on; zero without any."""
        return next((error.clusters for error in self._errors.values()), 0)

    @property
    def no_claim_limits(self) -> str | None:
        """Why sums of claims have no interval, if they have none. The counts of groups are still Poisson."""
        return None if self.study.conventions.kind == "counts" else self.no_intervals

    @property
    def too_few_sizes(self) -> bool:
        """Counts have an interval even when there are none, but one amount says nothing about how amounts vary."""
        return (
            self.study.conventions.kind in ("money", "shares") and (self._whole or self).study.totals.events.sum() < 2
        )

    def claims(self, key: str) -> Claims:
        """What the whole portfolio's ledger, less a model's rates, says about the claims that a part might have had."""
        if self._whole:
            return self._whole.claims(key)
        study, conventions = self.study, self.study.conventions

        def compute() -> Claims:
            expected = float(study.weighted_sum(key)[0])
            residuals = Residuals.at_level(conventions.ledger[0], key, study.ledger[0][0], expected)
            is_capped = bool(conventions.cap) and not conventions.rescales
            claims = claims_in(study.rows, conventions.kind, residuals, conventions.poisson_size, is_capped=is_capped)
            if not self.clusters:
                return claims
            name = next(name for name, each in study.influences.items() if name[0] == key and each.limits == "claims")
            return claims.clustered((float(self._errors[name].se[0]) * expected) ** 2)

        claims: Claims = study.once(("claims", key), compute)
        return claims

    def compare_also(self, pairs: Sequence[Pair]) -> None:
        """Make one more pass, for pairs that were not known at first."""
        named = self._named(pairs)
        wanted = {name: self._influences[name] for pair in named for name in pair}
        defined = {name: each for name, each in wanted.items() if np.isfinite(each.value).any()}
        if not self.no_intervals:
            self._errors = self.study.errors(defined, named) | self._errors

    def _named(self, pairs: Sequence[Pair]) -> list[tuple[Name, Name]]:
        named = ((self._compared(first, measure), self._compared(second, measure)) for first, second, measure in pairs)
        return list(dict.fromkeys(named))

    def _claim_limits(self, key: str, level: float) -> list[Floats]:
        """The standard error and skew-aware limits of actual over expected, for each level."""

        def compute() -> list[Floats]:
            claims = self.claims(key)
            spread = self.study.ledger[1] if self._whole else np.array([claims.spread])
            sums = self.study.ledger[0], spread, self.study.totals.exposure
            with np.errstate(all="ignore"):
                amounts = np.sqrt(claims.variance(*sums)), *claims.limits(*sums, level)
                return [amount / self.study.weighted_sum(key) for amount in amounts]

        limits: list[Floats] = self.study.once(("claim limits", key, level), compute)
        return limits

    def _compared(self, key: str, measure: Measure) -> Name:
        name = name_of(key, measure)
        return _contrast(name) if measure.estimated.contrast else name

    def _gap(self, first: str, second: str, measure: Measure, at: int) -> float:
        own, other = (_defined(self._influences[self._compared(key, measure)], at) for key in (first, second))
        return (own - other) / (2 if measure.halves else 1)


def gap_between(first: Estimate, second: Estimate, freedom: float) -> Difference:
    """One figure minus another that comes from other rows."""
    if first.value is None or second.value is None:
        return Difference.undefined(str(first.reason or second.reason))
    gap = first.value - second.value
    if not (first.se and second.se):
        return Difference.of(lambda: gap, first.reason or second.reason)
    error = Error(np.array([math.hypot(first.se, second.se)]), np.array([freedom]), np.array([np.inf]))
    return Difference.of(lambda: gap, partial(paired, gap, error, 0.95))


def _contrast(name: Name) -> Name:
    return name[0], f"{name[1]} contrast"


def _defined(influence: Influence, at: int) -> float:
    if not np.isfinite(influence.value[at]):
        raise UndefinedError(influence.reason)
    return float(influence.value[at])


def _scaled(error: Error, measure: Measure) -> Error:
    return replace(error, se=error.se / 2) if measure.halves else error
