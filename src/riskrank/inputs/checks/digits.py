"""How finely numbers were written down."""

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Floats

MOST_DIGITS = 12
"""A number with more counts as unrounded."""


@kernel
def last_places(values: Floats) -> Floats:
    """The unit of each value's last decimal: 1 for a whole number, and about 1e-12 of the value if it is unrounded.

    >>> last_places(np.array([120.0, 0.25, 0.001])).tolist()
    [1.0, 0.01, 0.001]
    """
    places = np.empty(len(values))
    for row in range(len(values)):
        size, scale = abs(values[row]), 1.0
        while size * scale < 10.0**MOST_DIGITS and abs(size * scale - np.rint(size * scale)) > 1e-14 * size * scale:
            scale *= 10
        places[row] = 1 / scale
    return places
