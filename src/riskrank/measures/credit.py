"""The tests of predicted default rates, as formulas on sums. They count obligors and ignore weights.

Arguments are arrays with a value for each grade or period, and an empty one gives NaN.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, chdtrc, ndtr, ndtri, roots_hermitenorm

from riskrank.errors import UndefinedError
from riskrank.ranking.rows import Floats

_NODES = 48
_LEAST_VARIATION = 1e-12
"""A variance below this share of the mean square is rounding error."""


class Backtest(NamedTuple):
    """A test's statistic and its p. A small p is evidence against the model."""

    statistic: float
    p: float


def jeffreys_p(obligors: Floats, defaults: Floats, mean_pd: Floats) -> Floats:
    """The chance that the true rate is at most the PD, under Jeffreys' prior. Small when the PD is too low."""
    return np.where(obligors > 0, betainc(defaults + 0.5, obligors - defaults + 0.5, mean_pd), np.nan)


def binomial_p(obligors: Floats, defaults: Floats, mean_pd: Floats) -> Floats:
    """The chance of at least so many defaults if the PD is right."""
    p = np.where(defaults > 0, betainc(defaults, obligors - defaults + 1, mean_pd), 1.0)
    return np.where((obligors > 0) & ~np.isnan(mean_pd), p, np.nan)


def correlated_p(obligors: Floats, defaults: Floats, mean_pd: Floats, correlation: Floats | float) -> Floats:
    """``binomial_p`` when one normal factor, with this asset correlation, moves every obligor's PD.

    There are D defaults or more when the Dth smallest of N uniform draws, a Beta(D, N - D + 1), falls below the PD of
    the year. Quadrature runs over whichever of the two varies less, so that the other is smooth between the nodes.
    """
    nodes, weights = roots_hermitenorm(_NODES)
    n, d, pd, rho = (each[..., None] for each in np.broadcast_arrays(obligors, defaults, mean_pd, correlation))
    threshold, shared, own = ndtri(pd), np.sqrt(rho), np.sqrt(1 - rho)

    def draw(normal: Floats | float) -> Floats:
        return np.asarray(ndtri(betaincinv(d, n - d + 1, ndtr(normal))))

    with np.errstate(all="ignore"):
        given_year = betainc(d, n - d + 1, ndtr((threshold - shared * nodes) / own))
        given_draw = ndtr((threshold - own * draw(nodes)) / shared)
        year_varies_more = shared / own > (draw(1.0) - draw(-1.0)) / 2
    p = np.where(year_varies_more, given_draw, given_year) @ (weights / weights.sum())
    can_vary = (defaults > 0) & (mean_pd > 0) & (mean_pd < 1)
    return np.where(can_vary, np.minimum(p, 1), binomial_p(obligors, defaults, mean_pd))


def swing_terms(count: Floats, exposure: Floats, actual: Floats, pd: Floats) -> list[Floats]:
    """Each row's part in the sums that ``swing_p`` takes. ``exposure`` and ``actual`` are weighted."""
    return [count, exposure, actual, exposure * pd, exposure * sensitivity_of(pd)]


def swing_p(totals: Floats, correlation: float) -> tuple[Floats, Floats]:
    """The chance that one bad year gives so many defaults, and one good year so few, in a book of mixed PDs.

    Such a book swings less than one grade at its mean PD would. It is tested as the grade that swings as much.
    """
    obligors, exposure, *sums = totals
    with np.errstate(all="ignore"):
        rate, mean_pd, sensitivity = (total / exposure for total in sums)
        equivalent = correlation * np.square(sensitivity / sensitivity_of(mean_pd))
    defaults = obligors * rate
    too_many = correlated_p(obligors, defaults, mean_pd, equivalent)
    return too_many, correlated_p(obligors, obligors - defaults, 1 - mean_pd, equivalent)


def slope_in_year(mean_pd: float, rate: float, correlation: float) -> float:
    """About the calibration slope of right long-run PDs in a year with this default rate.

    The factor moves every PD by one step in probits, which is a longer step in log odds the smaller the PD.
    """
    both = np.array([mean_pd, rate])
    if not ((both > 0) & (both < 1)).all():
        return 1.0
    usual, this_year = sensitivity_of(both) / (both * (1 - both))
    return float(this_year / usual / np.sqrt(1 - correlation))


def accuracy_ratio_at(slope: float, accuracy_ratio: float) -> float:
    """About what an accuracy ratio becomes when the log odds are spread by this factor."""
    return float(2 * ndtr(slope * ndtri((1 + accuracy_ratio) / 2)) - 1)


def sensitivity_of(pd: Floats) -> Floats:
    """Proportional to how fast a PD moves with the shared factor."""
    return np.asarray(np.exp(-np.square(ndtri(pd)) / 2))


def most_prudent_pd(obligors: Floats, defaults: Floats, level: float) -> Floats:
    """For grades in order, safest first: the upper confidence limit of each one pooled with all riskier ones."""
    n, d = (np.cumsum(counts[::-1])[::-1] for counts in (obligors, defaults))
    return np.where(n > 0, np.where(d < n, betaincinv(d + 1, n - d, level), 1.0), np.nan)


def hosmer_lemeshow(obligors: Floats, defaults: Floats, mean_pd: Floats) -> Backtest:
    """The statistic and its p out of sample, with as many degrees of freedom as grades that hold an obligor."""
    obligors, defaults, mean_pd = (column[obligors > 0] for column in (obligors, defaults, mean_pd))
    variance = obligors * mean_pd * (1 - mean_pd)
    if not (variance > 0).all():
        raise UndefinedError("A grade has a mean PD of 0 or 1.")
    statistic = float((np.square(obligors * mean_pd - defaults) / variance).sum())
    return Backtest(statistic, float(chdtrc(len(obligors), statistic)))


def spiegelhalter_terms(obligors: Floats, defaults: Floats, pd: Floats) -> tuple[Floats, Floats]:
    """Each row's part in the numerator of z and in its variance."""
    slope = 1 - 2 * pd
    return (defaults - obligors * pd) * slope, obligors * slope**2 * pd * (1 - pd)


def spiegelhalter(numerator: float, variance: float) -> Backtest:
    """z and its two-sided p, from the totals of the terms."""
    if not variance > 0:
        raise UndefinedError("Every PD is 0, 0.5 or 1.")
    z = float(numerator / np.sqrt(variance))
    return Backtest(z, float(2 * ndtr(-abs(z))))


def studentised_mean(count: Floats, total: Floats, squares: Floats) -> Floats:
    """The mean of some values over its standard error, from their sums. NaN unless they vary."""
    with np.errstate(all="ignore"):
        variation = squares - np.square(total) / count
        statistic = total / np.sqrt(count * variation / (count - 1))
    return np.where((count > 1) & (variation > _LEAST_VARIATION * squares), statistic, np.nan)


def normal_z(obligors: Floats, defaults: Floats, mean_pd: Floats) -> Floats:
    """The statistic of the normal test. Periods run along the last axis, and empty ones are left out."""
    with np.errstate(all="ignore"):
        excess = np.where(obligors > 0, defaults / obligors - mean_pd, 0.0)
    return studentised_mean((obligors > 0).sum(axis=-1), excess.sum(axis=-1), np.square(excess).sum(axis=-1))


def normal(obligors: Floats, defaults: Floats, mean_pd: Floats) -> Backtest:
    """z and its one-sided p, small when defaults are above the PD from period to period."""
    if np.count_nonzero(obligors) < 2:
        raise UndefinedError("The normal test needs two periods or more.")
    z = float(normal_z(obligors, defaults, mean_pd))
    if np.isnan(z):
        raise UndefinedError("The default rate is the same distance from the PD in every period.")
    return Backtest(z, float(ndtr(-z)))


def fall_from(reference: float, value: float, se: float) -> Backtest:
    """z and its one-sided p, small when a measure has fallen below a stated value."""
    z = (reference - value) / se
    return Backtest(z, float(ndtr(-z)))


def inversion_p(safer: Floats, riskier: Floats) -> Floats:
    """Small when a grade defaults more often than a riskier one. Each holds a row of obligors and one of defaults.

    Given their total, the defaults are shared like the obligors, with the variance of draws without replacement.
    """
    obligors, defaults = safer + riskier
    with np.errstate(all="ignore"):
        surviving = 1 - defaults / obligors
        p = betainc(safer[1] / surviving, riskier[1] / surviving + 1, safer[0] / obligors)
        return np.where(safer[1] / safer[0] > riskier[1] / riskier[0], p, 1.0)
