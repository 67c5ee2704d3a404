"""Actual against expected."""

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.measure import ALL_KINDS, Call, Measure, Statistic
from riskrank.inference.study import Study
from riskrank.inference.variance import Influence
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.inputs.arrays.sample import Sample, checked
from riskrank.measures.docstrings import documented
from riskrank.ranking.levels import Level
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Floats
from riskrank.ranking.sums import sum_of_products

NOTHING_EXPECTED = "The total expected is not above zero, so the prediction is no rate."
NO_ORDER = "Order plays no part."


@documented(NOTHING_EXPECTED, "The actuary's A/E ratio.")
def actual_to_expected(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    event: object = None,
) -> float:
    """Total actual over the total of predicted x exposure. Above 1, the predictions are too low.

    >>> actual_to_expected([18], [0.12], exposure=[200])
    0.75
    """
    return actual_to_expected_of(checked(actual, predicted, exposure, sample_weight, "riskier", trials, event))


def actual_to_expected_of(sample: Sample) -> float:
    expected = sum_of_products(sample.key, sample.exposure, sample.multiplier)
    if not 0 < expected < np.inf:
        raise UndefinedError(NOTHING_EXPECTED)
    return sum_of_products(sample.actual, sample.multiplier) / expected


def _influence(study: Study, key: str) -> Influence:
    actual, expected = study.conventions.ledger[0], study.weighted_sum(key)
    value = over(study.ledger[0], expected)

    def of_units(row: Batch, level: Level) -> Floats:
        change: Floats = (row[actual] - value[level] * row[key] * row["exposure"]) / expected[level]
        return change

    return Influence(value, NOTHING_EXPECTED, (actual, "exposure", key), of_units, limits="claims")


def _resampled(call: Call) -> Statistic:
    return lambda drawn: actual_to_expected_of(call.sample._replace(copies=drawn))


ACTUAL_TO_EXPECTED = Measure(
    "actual_to_expected",
    "A/E",
    "total actual / total expected",
    NO_ORDER,
    influence=_influence,
    needs_rates=True,
    function=actual_to_expected,
    resampled=_resampled,
    better="nearer 1",
    scale="ratio",
    reported=ALL_KINDS,
    by_level=ALL_KINDS,
)
