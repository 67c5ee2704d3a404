"""Divide an ordering into ranges of about equal size, for rows that are held in numbered parts.

Rows are compared by level, then key, then where they lie now. So a tie of any size is spread over several ranges, and
a row falls in the same range however often its part is visited.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.ordering import in_rank_order
from riskrank.ranking.rows import Batch, Floats, Integers

_PROBES_PER_RANGE = 256


@kernel
def _ranges_of(levels: Floats, keys: Floats, places: Floats, cuts: Floats) -> Integers:
    """How many cuts each row has reached. The cuts are padded to one less than a power of two."""
    ranges = np.zeros(len(keys), np.uint32)
    step = (len(cuts) + 1) // 2
    while step:  # Bisecting all the rows a step at a time leaves the processor no branch to guess.
        for row in range(len(keys)):
            cut = ranges[row] + np.uint32(step - 1)
            by_key = (keys[row] > cuts[cut, 1]) | ((keys[row] == cuts[cut, 1]) & (places[row] >= cuts[cut, 2]))
            ranges[row] += step * ((levels[row] > cuts[cut, 0]) | ((levels[row] == cuts[cut, 0]) & by_key))
        step //= 2
    return ranges


@dataclass(frozen=True)
class Splitter:
    key: str
    within: str | None
    range_rows: int

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.within, self.key) if self.within else (self.key,)

    def probe(self, part: int, batch: Batch) -> Floats:
        """A few rows of a part. They steer the work and never affect an answer."""
        length, random = len(batch[self.key]), np.random.default_rng(part)
        rows = random.choice(length, random.binomial(length, self._probed_share), replace=False)
        return np.column_stack([column[rows] for column in self._coordinates(part, batch)])

    def cuts(self, probes: Sequence[Floats]) -> Floats:
        """The first row of each range after the first. No range is empty."""
        rows = np.concatenate(probes)
        count = -(-len(rows) // min(_PROBES_PER_RANGE, self.range_rows))
        cuts: Floats = rows[np.lexsort(rows.T[::-1])[np.arange(1, count) * len(rows) // max(count, 1)]]
        return cuts

    def split(self, part: int, batch: Batch, cuts: Floats) -> tuple[Integers, Integers]:
        """The permutation that groups a part's rows by range, and the number of its rows in each range."""
        padded = np.full((2 ** len(cuts).bit_length() - 1, 3), np.inf)
        padded[: len(cuts)] = cuts
        ranges = _ranges_of(*self._coordinates(part, batch), padded)
        return in_rank_order(ranges, len(cuts) + 1), np.bincount(ranges, minlength=len(cuts) + 1)

    @property
    def _probed_share(self) -> float:
        return min(1.0, _PROBES_PER_RANGE / self.range_rows)

    def _coordinates(self, part: int, batch: Batch) -> tuple[Floats, Floats, Floats]:
        keys = batch[self.key]
        levels = batch[self.within] if self.within else np.zeros(len(keys))
        return levels, keys, np.linspace(part, part + 1, len(keys), endpoint=False)
