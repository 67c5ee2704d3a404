"""Which points of a long curve are drawn."""

from typing import Any

import numpy as np

from riskrank.report.drawing import Point, Series

_STEPS = 160
"""A curve keeps about this many of its points, evenly spaced along it."""


def drawn_points(series: Series) -> list[Point]:
    """Every marker. Of a bare line: the ends, the corners of long segments, and even steps between."""
    if series.pen.marker or len(series.x) <= _STEPS:
        return series.points
    places = np.array([series.x, series.y], dtype=float)
    known = np.flatnonzero(np.isfinite(places).all(axis=0))
    if len(known) > _STEPS:
        places = places[:, known]
        moves = np.hypot(*np.diff(places) / np.maximum(np.ptp(places, axis=1, keepdims=True), 1e-300))
        step = moves.sum() / _STEPS or 1
        keep = np.append(True, np.diff(np.cumsum(moves) // step, prepend=0) > 0) | np.append(moves > step, True)
        known = known[keep]
    columns: list[Any] = [column for column in (series.x, series.y, series.low, series.high) if len(column)]
    return [Point(*(column[at] for column in columns)) for at in known.tolist()]
