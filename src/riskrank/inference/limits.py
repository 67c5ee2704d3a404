"""Figures with their 95% limits for several parts at once, and the limits of their ratios and differences."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit

from riskrank.inference.intervals import NO_VARIANCE, ROUNDING
from riskrank.inference.variance import Error
from riskrank.ranking.rows import Floats
from riskrank.records import Estimate

_TAIL = 0.025


class Limits(NamedTuple):
    """NaN marks what does not exist."""

    value: Floats
    low: Floats
    high: Floats

    @classmethod
    def logarithmic(cls, value: Floats, error: Error) -> "Limits":
        """Student's interval for the logarithm of a positive figure."""
        with np.errstate(all="ignore"):
            factor = np.where(value > 0, np.exp(stdtrit(error.freedom, 1 - _TAIL) * error.se / value), np.nan)
            return cls(value, value / factor, value * factor)

    @classmethod
    def binomial(cls, share: Floats, error: Error, units: Floats) -> "Limits":
        """Clopper and Pearson's, on the sample size that the error implies, or on ``units`` where nothing varies."""
        with np.errstate(all="ignore"):
            share = np.clip(share, 0, 1)
            size = np.where(error.se > ROUNDING, share * (1 - share) / error.se**2, units)
            some, rest = share * size, (1 - share) * size
            low = np.where(some == 0, 0.0, betaincinv(some, rest + 1, _TAIL))
            return cls(share, low, np.where(rest == 0, 1.0, betaincinv(some + 1, rest, 1 - _TAIL)))

    def times(self, factor: float) -> "Limits":
        return Limits(*(figures * factor for figures in self))

    def per(self, divisor: Floats | float) -> "Limits":
        """Over a known amount above zero."""
        with np.errstate(all="ignore"):
            return Limits(*(np.where(divisor > 0, figures / divisor, np.nan) for figures in self))

    def less(self, other: "Limits") -> "Limits":
        """Minus an independent figure. Each side's margins add in squares (Zou and Donner, 2008)."""
        value = self.value - other.value
        below = np.hypot(self.value - self.low, other.high - other.value)
        above = np.hypot(self.high - self.value, other.value - other.low)
        return Limits(value, value - below, value + above)

    def over_part(self, reference: int) -> "Limits":
        """Each part's figure over that of one of them, taken as a difference of logarithms."""
        with np.errstate(all="ignore"):
            logs = np.log(self)
            _, low, high = np.exp(Limits(*logs).less(Limits(*logs[:, reference])))
            is_zero = (self.value == 0) & (self.low == 0)
            ratios = np.array([self.value / self.value[reference], low, high])
            ratios[1, is_zero], ratios[2, is_zero] = 0.0, self.high[is_zero] / self.low[reference]
        ratios[:, reference] = 1.0
        return Limits(*ratios) if self.value[reference] > 0 else Limits(*ratios * np.nan)

    def at(self, part: int, no_limits: str | None = None) -> Estimate | None:
        """None if there is no such figure. ``no_limits`` says why its limits are withheld, if they are."""
        value, low, high = (float(figures[part]) for figures in self)
        if not np.isfinite(value):
            return None
        if no_limits or not np.isfinite([low, high]).all():
            return Estimate(value=value, se=None, low=None, high=None, reason=no_limits or NO_VARIANCE)
        return Estimate(value=value, se=None, low=low, high=high)
