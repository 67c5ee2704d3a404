"""Ratios that are fit to be ordered."""

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Floats, Numbers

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


@kernel
def rate(actual: Numbers, exposure: Numbers) -> Floats:
    """Divide exactly. Anything else over zero is infinite, and zero over anything is 0.0."""
    quotient = np.empty(len(actual))
    for row in range(len(actual)):
        divided = np.float64(actual[row]) / (exposure[row] + 0.0)  # Adding zero turns -0.0 into 0.0.
        quotient[row] = 0.0 if actual[row] == 0 else divided
    return quotient
