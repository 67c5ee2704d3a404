"""Rates and totals are told apart by how a column grows with exposure, and by which reading balances."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from riskrank.inputs.checks.outcomes import has_outcome
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.ranking.sums import sum_of_products


class Scaling(NamedTuple):
    """Of one column. The sums are weighted, and are over the rows that have an outcome."""

    slope: float
    """Of its log on log exposure, where both exist."""
    error: float
    positive: int
    total: float
    times_exposure: float

    def is_near(self, slope: float) -> bool:
        return abs(self.slope - slope) + 2 * self.error < 0.5


def scalings(rows: Rows, keys: Sequence[str]) -> dict[str, Scaling]:
    sums = rows.total(lambda batch: _sums(batch, keys), rows.columns)
    return dict(zip(keys, map(_scaling, sums), strict=True))


def imbalance(actual: float, expected: float) -> float:
    """The size of log A/E."""
    if not (0 < actual < math.inf and 0 < expected < math.inf):
        return math.inf
    return abs(math.log(actual) - math.log(expected))


def _sums(batch: Batch, keys: Sequence[str]) -> Floats:
    exposure, weight = batch["exposure"], has_outcome(batch) * batch.get("weight", 1.0)
    sums = []
    with np.errstate(all="ignore"):
        log_exposure = _rough_log(exposure)
        for key in keys:
            x, y = log_exposure, _rough_log(batch[key])
            if not np.isfinite(sum_of_products(x, y)):
                usable = np.isfinite(x + y)
                x, y = x[usable], y[usable]
            weighted = batch[key] * weight
            products = (x,), (y,), (x, x), (x, y), (y, y), (weighted, exposure), (weighted,)
            sums.append([len(x), *(sum_of_products(*factors) for factors in products)])
    return np.array(sums)


def _rough_log(values: Floats) -> Floats:
    """Seven digits are plenty for the slope, and come three times as fast."""
    return np.log(values, dtype=np.float32).astype(np.float64)


def _scaling(sums: Floats) -> Scaling:
    count, x, y, xx, xy, yy, times_exposure, total = map(float, sums)
    spread = xx - x * x / max(count, 1)
    if count < 4 or spread <= 1e-9 * max(xx, 1):
        return Scaling(0.0, math.inf, int(count), total, times_exposure)
    slope = (xy - x * y / count) / spread
    error = math.sqrt(max(yy - y * y / count - slope * slope * spread, 0) / (count - 2) / spread)
    return Scaling(slope, error, int(count), total, times_exposure)
