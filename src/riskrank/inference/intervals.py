"""From a value and its standard error to an interval and a test."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from riskrank.errors import UndefinedError
from riskrank.inference.variance import Error

TOO_FEW_EVENTS = "With fewer than two events there is no variance to estimate."
NO_VARIANCE = "No row moves this figure, or one alone decides it, so there is no variance to estimate."
ROUNDING = 1e-13
"""A standard error below this is rounding error."""


@dataclass(frozen=True)
class Interval:
    """A measure with its standard error and confidence interval."""

    value: float
    se: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison(Interval):
    """One model's measure minus another's on the same rows, with the two-sided p of there being no difference."""

    p: float


def standard_error(error: Error, at: int) -> float:
    if error.events[at] < 2:
        raise UndefinedError(TOO_FEW_EVENTS)
    if not ROUNDING < error.se[at] < np.inf:
        raise UndefinedError(NO_VARIANCE)
    return float(error.se[at])


def symmetric(
    value: float, error: Error, at: int, level: float, bounds: tuple[float, float] = (-np.inf, np.inf)
) -> Interval:
    """Student's interval for the level ``at``, held within bounds that the value respects."""
    se = standard_error(error, at)
    margin = se * float(stdtrit(error.freedom[at], (1 + level) / 2))
    low, high = bounds if bounds[0] <= value <= bounds[1] else (-np.inf, np.inf)
    return Interval(value, se, max(low, value - margin), min(high, value + margin))


def wilson(value: float, error: Error, at: int, level: float, most: float) -> Interval:
    """Wilson's interval for a share of ``most``, with the sample size that its standard error implies."""
    plain, share = symmetric(value, error, at, level), value / most
    if not 0 < share < 1:
        return plain
    pull = ((plain.high - value) / most) ** 2 / (share * (1 - share))
    centre, margin = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return Interval(value, plain.se, most * (centre - margin) / (1 + pull), most * (centre + margin) / (1 + pull))


def paired(difference: float, error: Error, level: float, at: int = 0) -> Comparison:
    if abs(difference) <= ROUNDING and error.se[at] <= ROUNDING:
        return Comparison(0.0, 0.0, 0.0, 0.0, 1.0)  # The models agree on every row.
    found = symmetric(difference, error, at, level)
    return Comparison(**vars(found), p=2 * lower_tail(-abs(difference) / found.se, float(error.freedom[at])))


def lower_tail(statistic: float, freedom: float) -> float:
    return float(stdtr(freedom, statistic))
