"""A part's A/E relative to the whole portfolio's, from sums alone."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv

from riskrank.ranking.rows import Floats

Sums = Floats | float


class Relative(NamedTuple):
    value: Floats
    low: Floats
    high: Floats
    p: Floats
    """Two-sided, of the part having the portfolio's A/E."""


def relative(
    actual: Sums, expected: Sums, total_actual: Sums, total_expected: Sums, dispersion: Sums, level: float = 0.95
) -> Relative:
    """Each part's share of the actual over its share of the expected. The arguments broadcast.

    Given the total, a part's actual is binomial once amounts are counted in units of ``dispersion``, the variance of a
    sum over its mean. The limits are Clopper and Pearson's. A part with claims where none were expected has an infinite
    value and a p of 0. Without a total, everything is NaN.

    >>> [round(float(figure), 4) for figure in relative(30, 20, 100, 100, dispersion=1)]
    [1.5, 1.062, 1.9991, 0.0225]
    """
    tail = (1 - level) / 2
    with np.errstate(all="ignore"):
        own, rest, share = _counted(actual, expected, total_actual, total_expected, dispersion)
        value = np.divide(actual, total_actual) / share
        low = np.where(own == 0, 0.0, betaincinv(own, rest + 1, tail)) / share
        high = np.where(rest == 0, 1.0, betaincinv(own + 1, rest, 1 - tail)) / share
    p = relative_p(actual, expected, total_actual, total_expected, dispersion)
    # Recoveries can take a part's share below 0 or above 1.
    return Relative(value, np.minimum(low, value), np.maximum(high, value), p)


def relative_p(actual: Sums, expected: Sums, total_actual: Sums, total_expected: Sums, dispersion: Sums) -> Floats:
    """The p of ``relative`` alone, which is much cheaper than its limits."""
    with np.errstate(all="ignore"):
        own, rest, share = _counted(actual, expected, total_actual, total_expected, dispersion)
        as_many = np.where(own == 0, 1.0, betainc(own, rest + 1, share))
        as_few = np.where(rest == 0, 1.0, betainc(rest, own + 1, 1 - share))
    p: Floats = np.minimum(1.0, 2 * np.minimum(as_many, as_few))
    return p


def _counted(
    actual: Sums, expected: Sums, total_actual: Sums, total_expected: Sums, dispersion: Sums
) -> tuple[Floats, Floats, Floats]:
    """The part's and the rest's actual as counts of independent claims, and the part's share of the expected."""
    total = np.where(np.greater(total_actual, 0) & np.greater(total_expected, 0), total_actual, np.nan)
    own = np.clip(actual, 0, total)
    share = np.where(np.isnan(total), np.nan, np.divide(expected, total_expected))
    return own / dispersion, (total - own) / dispersion, np.clip(share, 0, 1)
