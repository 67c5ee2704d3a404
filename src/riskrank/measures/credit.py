"""Tests of predicted default rates. They count obligors and ignore weights."""

import numpy as np
from scipy.special import betainc, chdtrc, ndtr

from riskrank.errors import UndefinedError
from riskrank.ranking.rows import Floats


def jeffreys_p(obligors: Floats, defaults: Floats, mean_pd: Floats) -> Floats:
    """The chance that the true rate is at most the PD, under Jeffreys' prior. Small when the PD is too low."""
    return np.asarray(betainc(defaults + 0.5, obligors - defaults + 0.5, mean_pd))


def binomial_p(obligors: Floats, defaults: Floats, mean_pd: Floats) -> Floats:
    """The chance of at least so many defaults if the PD is right."""
    return np.where(defaults > 0, betainc(defaults, obligors - defaults + 1, mean_pd), 1.0)


def hosmer_lemeshow(obligors: Floats, defaults: Floats, mean_pd: Floats) -> tuple[float, float]:
    """The statistic and its p out of sample, with as many degrees of freedom as grades."""
    variance = obligors * mean_pd * (1 - mean_pd)
    if not (variance > 0).all():
        raise UndefinedError("A grade has a mean PD of 0 or 1.")
    statistic = float((np.square(obligors * mean_pd - defaults) / variance).sum())
    return statistic, float(chdtrc(len(obligors), statistic))


def spiegelhalter_terms(obligors: Floats, defaults: Floats, pd: Floats) -> tuple[Floats, Floats]:
    """Each row's part in the numerator of z and in its variance."""
    slope = 1 - 2 * pd
    return (defaults - obligors * pd) * slope, obligors * slope**2 * pd * (1 - pd)


def spiegelhalter(numerator: float, variance: float) -> tuple[float, float]:
    """z and its two-sided p, from the totals of the terms."""
    if not variance > 0:
        raise UndefinedError("Every PD is 0, 0.5 or 1.")
    z = float(numerator / np.sqrt(variance))
    return z, float(2 * ndtr(-abs(z)))


def reference_auc_test(auc: float, se: float, reference: float) -> tuple[float, float]:
    """z and its one-sided p, small when the AUC has fallen below a stated value."""
    z = (reference - auc) / se
    return z, float(ndtr(-z))
