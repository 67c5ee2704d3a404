"""Intervals for A/E, from the claims of a study's rows."""

import math
from dataclasses import replace

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.intervals import TOO_FEW_EVENTS
from riskrank.inference.readings import Readings
from riskrank.inference.variance import errors_of
from riskrank.measures.amounts import Claims, Kind, non_event_sums
from riskrank.ranking.levels import WHOLE
from riskrank.ranking.rows import Batch, Floats, Rows


def claims_of(rows: Rows, kind: Kind, actual: str = "actual", spread: str = "spread") -> Claims:
    def visit(batch: Batch) -> Floats:
        amounts = batch[actual]
        others = non_event_sums(amounts, batch["exposure"], batch["count"]) if kind == "events" else (0.0, 0.0)
        return np.array([amounts.min(), amounts.max(), amounts.sum(), batch[spread].sum(), *others])

    parts = np.array(rows.scan(visit, (actual, spread, *(("exposure", "count") if kind == "events" else ()))))
    total, spreads, weight, squares = parts[:, 2:].sum(axis=0).tolist()
    claims = Claims(kind, total, spreads, parts[:, 0].min(), parts[:, 1].max())
    return replace(claims, non_event_weight=squares / weight if weight else claims.size)


def design_effect_of(readings: Readings, key: str, claims: Claims) -> float:
    """How far the variance of a whole portfolio's A/E exceeds the formula's, through clusters or uneven weights."""
    study, name, effect = readings.study, (key, "actual_to_expected"), 1.0
    if not np.isfinite(study.estimates[name].value[0]):
        return effect
    found = independent = float(readings.error(*name).se[0]) ** 2
    if "cluster" in study.rows.columns:
        alone = study.rows.select([column for column in study.rows.columns if column != "cluster"])
        independent = float(errors_of(alone, WHOLE, {name: study.estimates[name]})[name].se[0]) ** 2
        effect = max(1.0, found / independent) if independent > 0 else 1.0
    actual, exposure = study.totals[:2]
    if claims.kind == "events" and 0 < actual < exposure and not math.isclose(claims.non_event_weight, claims.size):
        by_formula = claims.variance(actual, np.array([claims.spread]), exposure) / study.expected(key) ** 2
        effect *= max(1.0, independent / float(by_formula[0]))
    return effect


def level_intervals(
    claims: Claims, actual: Floats, spread: Floats, exposure: Floats, expected: Floats, level: float = 0.95
) -> list[Floats]:
    """A/E's standard error and skew-aware limits, for each level."""
    with np.errstate(all="ignore"):
        variance = claims.variance(actual, spread, exposure)
        return [amount / expected for amount in (np.sqrt(variance), *claims.limits(actual, spread, exposure, level))]


def require_sizes(kind: Kind, events: float) -> None:
    """Counts have an interval even when there are none, but one amount says nothing about how amounts vary."""
    if kind == "money" and events < 2:
        raise UndefinedError(TOO_FEW_EVENTS)
