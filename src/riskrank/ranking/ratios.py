"""Ratios that are fit to be ordered."""

import numpy as np

from riskrank.ranking.rows import Floats

_DROPPED_BITS = 16


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Divide, keeping 37 significant bits (11 digits), so that rounding in the division does not split a tie.

    Anything else over zero is infinite, and zero over zero is zero.

    >>> exposure = np.array([0.7, 3.0])
    >>> len(set(0.1 * exposure / exposure)), len(set(ratio(0.1 * exposure, exposure)))
    (2, 1)
    """
    quotient = rate(numerator, denominator)
    bits = quotient.view(np.int64)
    bits += 1 << (_DROPPED_BITS - 1)
    bits &= -1 << _DROPPED_BITS
    return quotient


def over(numerator: Floats, denominator: Floats) -> Floats:
    """Divide where the denominator is above zero, and give NaN elsewhere."""
    quotient = np.full(len(numerator), np.nan)
    with np.errstate(over="ignore"):
        np.divide(numerator, denominator, out=quotient, where=denominator > 0)
    return quotient


def rate(actual: Floats, exposure: Floats) -> Floats:
    """Divide exactly. Anything else over zero is infinite, and zero over zero is zero."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        quotient = actual / (exposure + 0.0)  # Adding zero turns -0.0 into 0.0.
    np.copyto(quotient, 0.0, where=actual == 0)
    return quotient
