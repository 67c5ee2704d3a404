"""Intervals for A/E, from the claims of a study's rows."""

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.intervals import TOO_FEW_EVENTS
from riskrank.inference.readings import Readings
from riskrank.inference.variance import errors_of
from riskrank.measures.amounts import Claims, Kind
from riskrank.ranking.levels import WHOLE
from riskrank.ranking.rows import Batch, Floats, Rows


def claims_of(
    rows: Rows, kind: Kind, actual: str = "actual", spread: str = "spread", clustering: float = 1.0
) -> Claims:
    def visit(batch: Batch) -> Floats:
        return np.array([batch[actual].sum(), batch[spread].sum(), batch[actual].min(), batch[actual].max()])

    totals, spreads, lowest, highest = np.array(rows.scan(visit, (actual, spread))).T
    return Claims(kind, totals.sum(), spreads.sum(), lowest.min(), highest.max(), clustering)


def clustering_of(readings: Readings, key: str) -> float:
    """How many times clusters multiply the variance of a whole portfolio's A/E; at least once."""
    study, name = readings.study, (key, "actual_to_expected")
    if "cluster" not in study.rows.columns or not np.isfinite(study.estimates[name].value[0]):
        return 1.0
    alone = study.rows.select([column for column in study.rows.columns if column != "cluster"])
    independent = errors_of(alone, WHOLE, {name: study.estimates[name]})[name].se[0]
    return max(1.0, float(readings.error(*name).se[0] / independent) ** 2) if independent > 0 else 1.0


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
