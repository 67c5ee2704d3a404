"""Allow for how many things were looked at."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betainc

from riskrank.ranking.rows import Floats

MOST_FLAGS = 50


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for how many were looked at, by Holm's step-down method."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]


def off_level(actual: Floats, expected: Floats, claim_sizes: Floats, alpha: float, least_gap: float) -> list[int]:
    """Levels whose A/E differs from that of the others, clearly and by at least the share ``least_gap``.

    Given the total, a level's claims are binomial, with amounts counted in units of its claim size. The worst level
    is set aside before the next is judged, so that one mispriced level does not make the rest look wrong.
    """
    judged = np.flatnonzero((expected > 0) & (actual >= 0))
    threshold = alpha / max(1, len(judged))
    flagged: list[int] = []
    while len(judged) > 1 and len(flagged) < MOST_FLAGS:
        own, own_expected, size = actual[judged], expected[judged], claim_sizes[judged]
        rest, share = np.maximum(own.sum() - own, 0), own_expected / own_expected.sum()
        with np.errstate(all="ignore"):
            above = np.where(own > 0, betainc(own / size, rest / size + 1, share), 1.0)
            below = np.where(rest > 0, betainc(rest / size, own / size + 1, 1 - share), 1.0)
            gap = np.abs(np.log(own / rest * (1 - share) / share))
            p = np.where(gap >= np.log1p(least_gap), 2 * np.minimum(above, below), 1.0)
            # Of levels with equal evidence, such as the only two, the one further from its own expectation is at fault.
            worst = np.lexsort((-np.abs(np.log(own / own_expected)), np.log(np.maximum(p, 1e-300)).round(3)))[0]
        if not p[worst] < threshold:
            break
        flagged.append(int(judged[worst]))
        judged = np.delete(judged, worst)
    return flagged
