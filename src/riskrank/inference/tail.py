"""The claim that a book has not seen yet, and that an upper limit must allow for."""

import math

import numpy as np

from riskrank.ranking.rows import Floats

MOST_IN_TAIL = 1000
_LEAST_IN_TAIL = 10
_RARITY = 1000
"""The unseen claim is this many times rarer than the claims of the tail."""
_HEAVY = 0.75
"""From this index on, the whole claim is allowed for."""


def largest(amounts: Floats, count: int = MOST_IN_TAIL + 1) -> Floats:
    """The largest positive amounts, in no order."""
    positive = amounts[amounts > 0]
    return positive if len(positive) <= count else np.partition(positive, -count)[-count:]


def unseen_claim(amounts: Floats, claims: float, typical: float) -> float:
    """How far one more claim may exceed a ``typical`` row, from the largest ``amounts`` of this many ``claims``.

    Hill's index h of the tail extends it as a Pareto law, to at least twice the largest claim. A tail that is clearly
    light needs little of that, so the claim shrinks with the cube of an upper limit for h.

    >>> round(unseen_claim(1000 / np.arange(1.0, 101), claims=100, typical=0))
    28907
    >>> unseen_claim(np.full(100, 1000.0), claims=100, typical=0)
    0.0
    """
    in_tail = min(max(_LEAST_IN_TAIL, int(2 * math.sqrt(claims))), MOST_IN_TAIL, len(amounts) - 1)
    if in_tail < 1:
        return 2 * float(amounts.sum())
    tail = np.sort(amounts)[-in_tail - 1 :]
    index = float(np.log(tail[1:] / tail[0]).mean())
    claim = max(2 * (tail[-1] - typical), tail[0] * _RARITY ** min(index, 1.0) - typical, 0.0)
    return float(claim * min(1.0, index * (1 + 2 / math.sqrt(in_tail)) / _HEAVY) ** 3)
