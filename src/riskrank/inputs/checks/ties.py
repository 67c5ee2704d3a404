"""Rounded totals, once divided, split one rate into many. Rates that agree to the digits given are tied again.

Each row allows a range of rates. The fewest rates that leave one in every range are found from the narrowest ranges,
which do not depend on how the rows are batched.
"""

import numpy as np

from riskrank.inputs.checks.digits import last_places
from riskrank.ranking.rows import Batch, Floats, Rows

MOST_RATES = 5000
"""A model with more is no tariff, and has no ties worth keeping."""
_ROWS_PER_RATE = 3
_WIDEST = 1e-3
"""Ranges wider than this share of the rate would tie rates that really differ."""
_SINGLE_PRECISION = 2.0**-22


def tariff_rates(rows: Rows, key: str) -> Floats | None:
    """The few rates, ascending, that explain every total in the column, or None if there are no such rates."""
    parts = rows.scan(lambda batch: _precision(batch, key), [key, "exposure"])
    (place, share), (exposure_place, exposure_share) = np.min([part[0] for part in parts], axis=0)
    count = sum(part[1] for part in parts)
    if exposure_share > 1e-4:  # A short exposure, such as 0.25, is exact.
        exposure_place = exposure_share = 0.0
    if max(share, exposure_share) < 1e-11:
        return None

    def narrowest(batch: Batch) -> Floats | None:
        total, exposure = _divisible(batch, key)
        with np.errstate(over="ignore", invalid="ignore"):
            error = _error(total, place, share) + _error(exposure, exposure_place, exposure_share)
            ranges = _narrowest(total / exposure * np.array([1 - error, 1 + error]))
        return None if np.count_nonzero(ranges[0, 1:] > ranges[1, :-1]) > MOST_RATES else ranges

    found = rows.scan(narrowest, [key, "exposure"])
    if not count or any(ranges is None for ranges in found):
        return None
    low, high = _narrowest(np.concatenate([ranges for ranges in found if ranges is not None], axis=1))
    rates, widths, first = list[float](), list[float](), 0
    while first < len(low) and len(rates) <= MOST_RATES:
        end = max(int(low.searchsorted(high[first], "right")), first + 1)
        rates.append((low[end - 1] + high[first]) / 2)
        widths.append((high[first:end] - low[first:end]).min() / rates[-1])
        first = end
    are_few = 0 < len(rates) <= min(MOST_RATES, count / _ROWS_PER_RATE)
    return np.array(rates) if are_few and np.median(widths) < _WIDEST else None


def tied(rates: Floats, tariff: Floats) -> Floats:
    """Each positive rate becomes the tariff's nearest."""
    return np.where(rates > 0, tariff[((tariff[:-1] + tariff[1:]) / 2).searchsorted(rates)], rates)


def _divisible(batch: Batch, key: str) -> tuple[Floats, Floats]:
    rows = (batch[key] > 0) & (batch["exposure"] > 0)
    return batch[key][rows], batch["exposure"][rows]


def _precision(batch: Batch, key: str) -> tuple[list[tuple[float, float]], int]:
    """For totals and exposures, the finest last place, and the finest as a share of the leading digit's place."""

    def finest(values: Floats) -> tuple[float, float]:
        places = last_places(values)
        shares = places / _leading_places(values)
        with np.errstate(over="ignore"):
            is_single = values == values.astype(np.float32)
        shares[is_single] = np.maximum(shares[is_single], 20 * _SINGLE_PRECISION)
        return places.min(initial=1.0), shares.min(initial=1.0)

    total, exposure = _divisible(batch, key)
    return [finest(total), finest(exposure)], len(total)


def _leading_places(values: Floats) -> Floats:
    return np.asarray(10.0 ** np.floor(np.log10(values)).clip(min=-300))


def _error(values: Floats, place: float, share: float) -> Floats:
    """The relative error of values saved to a number of decimals, or to a number of significant digits."""
    return np.asarray(0.501 * np.maximum(place, share * _leading_places(values)) / values)


def _narrowest(ranges: Floats) -> Floats:
    """Those that hold no other, in order. Lows are in the first row, and highs in the second."""
    low, high = ranges[:, np.isfinite(ranges).all(axis=0)]
    order = np.lexsort((-low, high))
    low, high = low[order], high[order]
    is_narrow = low > np.maximum.accumulate(np.r_[-np.inf, low[:-1]])[: len(low)]
    return np.array([low[is_narrow], high[is_narrow]])
