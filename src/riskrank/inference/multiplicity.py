"""Allow for how many things were looked at."""

from collections.abc import Sequence

import numpy as np

from riskrank.inference.relative import relative_p
from riskrank.ranking.rows import Floats

MOST_FLAGS = 50
_EVENLY = 0.05
"""The part of the chance that all levels share alike."""


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for how many were looked at, by Holm's step-down method."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]


def off_level(actual: Floats, expected: Floats, dispersion: Floats, alpha: float, least_gap: float) -> list[int]:
    """Levels whose A/E differs from that of the others, clearly and by at least the share ``least_gap``.

    The chance ``alpha`` of a false flag is shared out by size, since a small level can show only a gross fault anyway.
    The worst level is set aside before the next is judged, so that it does not make the rest look wrong.
    """
    judged = np.flatnonzero((expected > 0) | (actual > 0))
    if len(judged) < 2 or not expected.sum() > 0:
        return []
    size = np.minimum(expected, expected.sum() - expected)
    chances = alpha * ((1 - _EVENLY) * size / (size.sum() or 1.0) + _EVENLY / len(judged))
    flagged: list[int] = []
    while len(judged) > 1 and len(flagged) < MOST_FLAGS:
        own, own_expected = np.maximum(actual[judged], 0), expected[judged]
        p = relative_p(own, own_expected, own.sum(), own_expected.sum(), dispersion[judged])
        with np.errstate(all="ignore"):
            miss = np.log(own / own_expected)
            gap = miss - np.log((own.sum() - own) / (own_expected.sum() - own_expected))
        stand_out = np.flatnonzero((p < chances[judged]) & (np.abs(gap) >= np.log1p(least_gap)))
        if not len(stand_out):
            break
        # Of levels with equal evidence, such as the only two, the one further from its own expectation is at fault.
        evidence = np.log(np.maximum(p, 1e-300)).round(3)
        worst = stand_out[np.lexsort((-np.abs(miss[stand_out]), evidence[stand_out]))[0]]
        flagged.append(int(judged[worst]))
        judged = np.delete(judged, worst)
    return flagged
