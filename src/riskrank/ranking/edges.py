"""Round band edges for numeric columns, from two passes that order no rows.

The first pass finds each column's extent, and the second its exposure in a few thousand bins. The bins follow the bits
of a float, so they are even over a narrow column and logarithmic over a wide one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Batch, Floats, Integers, Rows

BANDS = 12
_BIN_BITS = 13
_BINS = (1 << _BIN_BITS) + 2
_NEGLIGIBLE = 2.0**-40
"""Numbers this much smaller than a column's largest share the bin of zero."""
_HAIR = 1e-9
"""Keeps a quantile off the exact shares, such as a half, where the rounding of a sum would decide."""


@dataclass(frozen=True)
class Bands:
    """Bands of a numeric column. The first and last are open-ended.

    >>> Bands((0, 25, 26), is_whole=True, lowest=0).names
    ('0', '1 to 25', '26', 'over 26')
    >>> Bands((0.5, 2)).names
    ('up to 0.5', '0.5 to 2', 'over 2')
    >>> Bands((25, 35), is_whole=True, edges_open=True).names
    ('under 25', '25 to 34', '35 and over')
    """

    edges: tuple[float, ...]
    is_whole: bool = False
    """Whether the column holds only whole numbers."""
    lowest: float | None = None
    """Its least value, which names a first band that holds nothing else."""
    edges_open: bool = False
    """Whether an edge belongs to the band above it, as the user's own do. Otherwise it closes the band below."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.name(band, band) for band in range(len(self.edges) + 1))

    def name(self, first: int, last: int) -> str:
        """Of the bands from ``first`` to ``last``, taken together."""
        below, above = ("under {}", "{} and over") if self.edges_open else ("up to {}", "over {}")
        if last == len(self.edges):
            return above.format(_written(self.edges[first - 1])) if first else "all"
        high = self.edges[last]
        if not first:
            return _written(high) if high == self.lowest and not self.edges_open else below.format(_written(high))
        low = self.edges[first - 1]
        least, most = (math.floor(edge) for edge in self._closing[[first - 1, last]])
        if self.is_whole and least < most:
            low, high = least + 1, most
        return _written(high) if low == high else f"{_written(low)} to {_written(high)}"

    def codes(self, values: Floats) -> Integers:
        """Each value's position in ``names``. A missing value comes one after the last."""
        return _count_below(self._closing, values)

    @property
    def _closing(self) -> Floats:
        edges = np.array(self.edges, np.float64)
        return np.nextafter(edges, -np.inf) if self.edges_open else edges


def _written(number: float) -> str:
    """Years keep their four digits together."""
    digits = Decimal(repr(float(number) + 0.0)).normalize()
    if number and not 1e-6 <= abs(number) < 1e15:
        return f"{digits:g}"
    return f"{digits:,f}" if abs(number) >= 10_000 else f"{digits:f}"


@kernel
def _count_below(edges: Floats, values: Floats) -> Integers:
    codes = np.zeros(len(values), np.int32)
    for start in range(0, len(values), 2048):  # Comparing with every edge vectorises, which bisection does not.
        some, counts = values[start : start + 2048], codes[start : start + 2048]
        for edge in edges:
            for row in range(len(some)):
                counts[row] += some[row] > edge
        for row in range(len(some)):
            counts[row] = len(edges) + 1 if np.isnan(some[row]) else counts[row]
    return codes


class _Scale(NamedTuple):
    """A number's key is its sign times the bits by which its size exceeds ``zero``. Its bin is the key's high bits."""

    zero: int
    shift: int
    first: int
    last: int

    @classmethod
    def between(cls, lowest: float, highest: float, is_whole: bool) -> "_Scale":
        zero = _bits(0.5 if is_whole else max(-lowest, highest) * _NEGLIGIBLE)
        low, high = (int(np.sign(end)) * max(_bits(abs(end)) - zero, 0) for end in (lowest, highest))
        shift = max((high - low).bit_length() - _BIN_BITS, 0)
        return cls(zero, shift, low >> shift, high >> shift)

    def start(self, position: int) -> float:
        """The least number in a bin."""
        key = (position + self.first) << self.shift
        bits = min(abs(key) + self.zero, _bits(math.inf))
        return math.copysign(float(np.int64(bits).view(np.float64)), key) if key else 0.0


def _bits(number: float) -> int:
    return int(np.float64(abs(number)).view(np.int64))


@kernel
def _add_to_bins(values: Floats, exposure: Floats, zero: int, shift: int, first: int, last: int, bins: Floats) -> None:
    bits = values.view(np.int64)
    for row in range(len(values)):
        size = max((bits[row] & 0x7FFF_FFFF_FFFF_FFFF) - zero, 0)
        key = -size if bits[row] < 0 else size
        bins[min(max(key >> shift, first), last) - first] += 0.0 if np.isnan(values[row]) else exposure[row]


@dataclass(frozen=True)
class Histogram:
    """How a numeric column's exposure is spread."""

    lowest: float
    highest: float
    is_whole: bool
    scale: _Scale
    exposure: Floats

    def bands(self, most: int = BANDS, edges: Sequence[float] | None = None) -> Bands:
        """At most so many bands, or those that the user's own ``edges`` open.

        Edge k lies near the share sin^2(90 degrees x k / most) of exposure, so that bands thin out toward the tails.
        """
        if edges:
            return Bands(tuple(sorted(map(float, edges))), self.is_whole, edges_open=True)
        found = {self._edge(step, most) for step in range(1, most)} if self.exposure.any() else set()
        return Bands(tuple(sorted(edge for edge in found if edge < self.highest)), self.is_whole, self.lowest)

    def _edge(self, step: int, most: int) -> float:
        """An edge may move by half a band to be round."""
        shares = np.sin(np.pi / 2 * (step + np.array([-0.5, 0, 0.5])) / most) ** 2
        through = self.exposure.cumsum()
        low, middle, high = through.searchsorted((shares - _HAIR) * through[-1]).tolist()
        starts = [self.scale.start(position) for position in (low, middle, max(high, low + 1))]
        start, aim, stop = np.clip(starts, self.lowest, self.highest).tolist()
        return _roundest(start, stop, aim, self.is_whole)


def _roundest(start: float, stop: float, aim: float, is_whole: bool) -> float:
    """The roundest number from ``start`` up to but not including ``stop``, and of those the nearest to ``aim``."""
    if start <= 0 < stop:
        return 0.0
    low, high, near = (Decimal(repr(number)) for number in (start, stop, aim))
    top = max(abs(low), abs(high)).adjusted()
    for power in range(top, -1 if is_whole else top - 17, -1):
        for step in (Decimal(5).scaleb(power), Decimal(1).scaleb(power)):
            first, last = math.ceil(low / step), math.ceil(high / step) - 1
            if first <= last:
                return float(min(max(round(near / step), first), last) * step)
    return start


def _extent(values: Floats) -> tuple[float, float, bool]:
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    if not np.isfinite([lowest, highest]).all():
        values = values[np.isfinite(values)]
        lowest, highest = values.min(initial=np.inf), values.max(initial=-np.inf)
    return lowest, highest, not (np.floor(values) < values).any()


def histograms(rows: Rows, columns: Sequence[str], weight: str = "exposure") -> dict[str, Histogram]:
    """The histogram of each column, in which NaN is missing. It is the same for any order or batching of the rows.

    >>> from riskrank.engines.memory import MemoryRows
    >>> rows = MemoryRows({"age": np.arange(18.0, 91), "exposure": np.ones(73)})
    >>> histograms(rows, ["age"])["age"].bands(5).names
    ('up to 20', '21 to 50', '51 to 60', '61 to 80', 'over 80')
    """
    if not columns:
        return {}
    parts = np.array(rows.scan(lambda batch: [_extent(batch[column]) for column in columns], columns))
    extents = [
        (lowest, highest, bool(is_whole)) if lowest <= highest else (0.0, 0.0, True)
        for (lowest, _, is_whole), (_, highest, _) in zip(parts.min(0).tolist(), parts.max(0).tolist(), strict=True)
    ]
    scales = [_Scale.between(*extent) for extent in extents]

    def visit(batch: Batch) -> Floats:
        bins = np.zeros((len(columns), _BINS))
        for column, scale, own in zip(columns, scales, bins, strict=True):
            _add_to_bins(np.ascontiguousarray(batch[column]), batch[weight], *scale, own)
        return bins

    totals = rows.total(visit, list(dict.fromkeys([*columns, weight])))
    return {
        column: Histogram(lowest, highest, is_whole, scale, bins)
        for column, (lowest, highest, is_whole), scale, bins in zip(columns, extents, scales, totals, strict=True)
    }
