"""A column as the search sees it: a few slots, and the runs of slots that a cell may ask for."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING, fold
from riskrank.ranking.compiling import kernel
from riskrank.ranking.edges import BANDS, Bands, Histogram
from riskrank.ranking.rows import Batch, Floats, Integers, Numbers

FINE_BANDS = 2 * BANDS
OTHERS = "(others)"
_CHANCES_OF_LEVELS, _CHANCES_OF_BANDS = (0.85, 0.12, 0.03), (0.15, 0.65, 0.2)
"""How an ordered column's false alarms are shared among single slots, open-ended ranges and closed ranges."""


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    column: str
    levels: tuple[str, ...]
    slots: Integers
    """The slot of each level, or -1 for a level without rows."""
    bands: Bands | None = None
    """Turns the column's numbers into levels. Without it, the column holds their positions."""
    is_ordered: bool = False
    has_others: bool = False
    """Whether the last slot pools small levels, which have nothing in common and so make no cell."""

    @cached_property
    def size(self) -> int:
        return int(self.slots.max()) + 1

    @cached_property
    def in_order(self) -> int:
        """So many slots, from the first, can be joined into ranges."""
        has_missing = self.levels[-1] == MISSING and self.slots[-1] >= 0
        return self.size - int(has_missing) if self.is_ordered else 0

    def place(self, batch: Batch, slots: Integers) -> None:
        """Write the slot of each row, as the last digit of any code that is there already."""
        _look_up(
            self.slots, self.size, self.bands.codes(batch[self.column]) if self.bands else batch[self.column], slots
        )

    def describe(self, start: int, stop: int) -> str:
        """The name of a run of slots."""
        if self.has_others and stop == self.size:
            return OTHERS
        first, last = map(int, np.flatnonzero((self.slots >= start) & (self.slots < stop))[[0, -1]])
        if first == last:
            return self.levels[first]
        return self.bands.name(first, last) if self.bands else f"{self.levels[first]} to {self.levels[last]}"

    @cached_property
    def conditions(self) -> tuple[Integers, Floats]:
        """The start and stop of each run that a cell may ask for, and their shares of the false alarms."""
        count = self.in_order
        single = [(slot, slot + 1) for slot in range(self.size - self.has_others)]
        ranges = [(start, stop) for start in range(count) for stop in range(start + 2, count + 1)]
        open_ended = [(start, stop) for start, stop in ranges if (start == 0) != (stop == count)]
        closed = [(start, stop) for start, stop in ranges if start > 0 and stop < count]
        kinds = zip((single, open_ended, closed), _CHANCES_OF_BANDS if self.bands else _CHANCES_OF_LEVELS, strict=True)
        chances = np.array([chance / len(runs) for runs, chance in kinds for _ in runs])
        return np.array(single + open_ended + closed, np.int64), chances / chances.sum()

    def grouped(self, sizes: Floats, most: int, least: float = 0.0) -> "Axis":
        """The same column in at most so many slots, given the size of each level. Labels below ``least`` are pooled."""
        present = sizes > 0
        if self.is_ordered:
            groups = np.arange(len(sizes))
            if present.sum() > most:  # As for bands, the groups thin out toward the tails.
                middles = np.clip((sizes.cumsum() - sizes / 2) / sizes.sum(), 0, 1)
                groups = np.minimum(np.arcsin(np.sqrt(middles)) * 2 / np.pi * (most - 1) + 1e-9, most - 2).astype(int)
                groups[-1] += self.levels[-1] == MISSING
            has_others = False
        else:
            ranks = np.argsort(-(sizes / sizes.max()).round(9), kind="stable").argsort()
            is_pooled = present & ((sizes < least) | (ranks >= most - (present.sum() > most)))
            groups, has_others = np.where(is_pooled, len(sizes), np.arange(len(sizes))), bool(is_pooled.any())
        slots = np.where(present, np.unique(groups[present]).searchsorted(groups), -1)
        return replace(self, slots=slots, has_others=has_others)

    @property
    def numbers(self) -> Floats:
        """About what each level holds. NaN for the open-ended bands, for blanks and for labels."""
        if self.bands:
            edges = np.array([math.nan, *self.bands.edges, math.nan, math.nan])
            middles: Floats = edges[:-1] / 2 + edges[1:] / 2
            return middles
        if not _are_ascending_numbers(self.levels):
            return np.full(len(self.levels), math.nan)
        return np.array([math.nan if level == MISSING else float(level) for level in self.levels])


@kernel
def _look_up(table: Integers, size: int, positions: Numbers, found: Integers) -> None:
    for row in range(len(positions)):
        # A row that adds nothing may have a level without a slot.
        found[row] = found[row] * size + max(table[np.uint32(positions[row])], 0)


def axes_of(factors: Sequence[Factor], histograms: Mapping[str, Histogram], codes: Collection[str] = ()) -> list[Axis]:
    """A slot for each level or fine band. ``codes`` names the columns whose numbers are labels."""
    axes, labelled = [], set(map(fold, codes))
    for factor in factors:
        if factor.levels:
            bands, levels = None, factor.levels
            is_ordered = factor.is_ordered or (fold(factor.name) not in labelled and _are_ascending_numbers(levels))
        else:
            bands = _fine_bands(histograms[factor.column], factor.edges or ())
            levels, is_ordered = (*bands.names, MISSING), True
        axes.append(Axis(factor.name, factor.column, levels, np.arange(len(levels)), bands, is_ordered))
    return axes


def _fine_bands(histogram: Histogram, own_edges: Sequence[float]) -> Bands:
    """Also cut at the user's own edges, unless they are too many to add anything."""
    bands = histogram.bands(FINE_BANDS)
    if not own_edges or len(own_edges) > FINE_BANDS:
        return bands
    opening = [edge + 1 for edge in bands.edges] if histogram.is_whole else bands.edges
    return histogram.bands(edges=list({*opening, *own_edges}))


def _are_ascending_numbers(levels: Sequence[str]) -> bool:
    try:
        numbers = [float(level) for level in levels if level != MISSING]
    except ValueError:
        return False
    return len(numbers) <= 2 * FINE_BANDS and bool(np.isfinite(numbers).all()) and numbers == sorted(numbers)
