"""What an array of actuals is, when no target says so."""

from riskrank.engines.memory import MemoryRows
from riskrank.inference.claims import Claims, Residuals, are_whole, claims_in
from riskrank.inputs.arrays.sample import Sample
from riskrank.ranking.sums import sum_of_products

_MOST_DISPERSED_COUNTS = 4.0
"""Whole numbers that vary more than this many times as much as Poisson counts are money, such as thousands."""


def residuals_of(sample: Sample, key: str) -> Residuals:
    """For a study of the sample whose predictions are the column ``key``. A score states no rate to subtract."""
    total, expected = (
        sum_of_products(sample.actual, sample.multiplier),
        sum_of_products(sample.key, sample.exposure, sample.multiplier),
    )
    if states_rates(sample):
        return Residuals.at_level("actual", key, total, expected)
    return Residuals.at_level("actual", None, total, float(sample.weighted(sample.exposure).sum()))


def states_rates(sample: Sample) -> bool:
    return bool(not sample.safer and sample.key.min() >= 0 and 0 < sample.key.max() < float("inf"))


def claims_of(sample: Sample, rows: MemoryRows, residuals: Residuals, counts: bool | None) -> Claims:
    """``rows`` are the sample's, in the columns of a study."""
    if counts is None and sample.is_events:
        return claims_in(rows, "events", residuals)
    are_counts = counts or (counts is None and are_whole(sample.actual))
    are_rates = counts is None and not are_counts and sample.weight is not None and are_whole(rows.data["actual"])
    if are_counts or are_rates:
        total = float(rows.data["actual"].sum())
        is_weighted = sample.weight is not None and not are_rates and total > 0
        size = sum_of_products(rows.data["actual"], sample.weight) / total if is_weighted else 1.0
        claims = claims_in(rows, "counts", residuals, size)
        if counts or claims.spread <= _MOST_DISPERSED_COUNTS * size * total:
            return claims
    return claims_in(rows, "money", residuals)
