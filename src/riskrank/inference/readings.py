"""Read a study's estimates as named measures with intervals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.intervals import TOO_FEW_EVENTS, Comparison, Interval, paired, symmetric
from riskrank.inference.study import Study
from riskrank.inference.variance import Error, errors_of
from riskrank.measures.amounts import UNSEEN_CLAIM, Claims, Kind
from riskrank.ranking.levels import WHOLE
from riskrank.ranking.rows import Batch, Floats, Rows

HALVED = {"auc": "accuracy_ratio", "concordance": "somers_d"}
"""Measures that are (1 + another) / 2."""
_WITHIN_ONE = {"lorenz_gini", "normalized_gini", "max_gini", "accuracy_ratio", "somers_d"}
_SCORES = {"deviance", "brier", "log_loss"}


def estimated_as(measure: str) -> str:
    return HALVED.get(measure, measure)


def _compared_as(measure: str) -> str:
    return f"{measure} cost" if measure in _SCORES else estimated_as(measure)


class Readings:
    """Runs the last pass over a study. ``pairs`` lists (model, model to subtract, measure)."""

    def __init__(self, study: Study, pairs: Sequence[tuple[str, str, str]] = (), *, with_errors: bool = True) -> None:
        self.study = study
        named = [((first, _compared_as(name)), (second, _compared_as(name))) for first, second, name in pairs]
        compared = {name for pair in named for name in pair}
        needed = {
            name: estimate
            for name, estimate in study.estimates.items()
            if np.isfinite(estimate.value).any() and (name in compared or not name[1].endswith(" cost"))
        }
        self._errors = errors_of(study.rows, study.levels, needed, list(dict.fromkeys(named))) if with_errors else {}

    @property
    def clusters(self) -> int:
        """How many clusters the errors rest on; zero without any."""
        return next((error.clusters for error in self._errors.values()), 0)

    def value(self, key: str, measure: str, at: int = 0) -> float:
        estimate = self.study.estimates[key, estimated_as(measure)]
        value = float(estimate.value[at])
        if not np.isfinite(value):
            raise UndefinedError(estimate.reason)
        return (1 + value) / 2 if measure in HALVED else value

    def error(self, key: str, measure: str) -> Error:
        return _scaled(self._errors[key, estimated_as(measure)], measure)

    def interval(self, key: str, measure: str, at: int = 0, level: float = 0.95) -> Interval:
        bounds = (0.0 if measure not in _WITHIN_ONE else -1.0, 1.0 if estimated_as(measure) in _WITHIN_ONE else np.inf)
        if measure not in {*_WITHIN_ONE, *HALVED, *_SCORES, "cumulative_lift"}:
            bounds = (-np.inf, np.inf)
        return symmetric(self.value(key, measure, at), self.error(key, measure), at, level, bounds)

    def difference(self, first: str, second: str, measure: str) -> float:
        name = _compared_as(measure)
        return (self.value(first, name) - self.value(second, name)) / (2 if measure in HALVED else 1)

    def comparison(self, first: str, second: str, measure: str, level: float = 0.95) -> Comparison:
        name, difference = _compared_as(measure), self.difference(first, second, measure)
        return paired(difference, _scaled(self._errors[(first, name), (second, name)], measure), level)


def _scaled(error: Error, measure: str) -> Error:
    return replace(error, se=error.se / 2) if measure in HALVED else error


class Portfolio(NamedTuple):
    """The claims of all rows, as a part of the portfolio and as the whole of it may expect them."""

    for_part: Claims
    for_whole: Claims
    spread: float


def portfolio_of(
    rows: Rows, kind: Kind, actual: str = "actual", spread: str = "spread", clustering: float = 1.0
) -> Portfolio:
    def visit(batch: Batch) -> Floats:
        return np.array([batch[actual].sum(), batch[spread].sum(), batch[actual].min(), batch[actual].max()])

    totals, spreads, lowest, highest = np.array(rows.scan(visit, (actual, spread))).T
    size = float(spreads.sum() / totals.sum()) if totals.sum() > 0 else 1.0
    recoveries = bool(lowest.min() < 0)
    whole_size = UNSEEN_CLAIM * float(highest.max()) if kind == "money" else size
    return Portfolio(
        Claims(kind, size, recoveries, clustering),
        Claims(kind, whole_size, recoveries, clustering),
        float(spreads.sum()),
    )


def clustering_of(readings: Readings, key: str, measure: str = "actual_to_expected") -> float:
    """How many times clusters multiply the variance of a whole portfolio's measure; at least once."""
    study = readings.study
    if "cluster" not in study.rows.columns or not np.isfinite(study.estimates[key, measure].value[0]):
        return 1.0
    alone = study.rows.select([name for name in study.rows.columns if name != "cluster"])
    independent = errors_of(alone, WHOLE, {(key, measure): study.estimates[key, measure]})[key, measure].se[0]
    return max(1.0, float(readings.error(key, measure).se[0] / independent) ** 2) if independent > 0 else 1.0


def level_intervals(
    claims: Claims, actual: Floats, spread: Floats, exposure: Floats, expected: Floats, level: float = 0.95
) -> list[Floats]:
    """A/E's standard error and skew-aware limits, for each level."""
    with np.errstate(all="ignore"):
        variance = spread * claims.clustering * (1 - actual / exposure if claims.kind == "events" else 1)
        return [amount / expected for amount in (np.sqrt(variance), *claims.limits(actual, spread, exposure, level))]


def require_sizes(kind: Kind, events: float) -> None:
    """Counts have an interval even when there are none, but one amount says nothing about how amounts vary."""
    if kind == "money" and events < 2:
        raise UndefinedError(TOO_FEW_EVENTS)
