"""Scatter rows into ranges of key, each small enough to be ranked inside the processor's cache."""

from itertools import pairwise

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.pivots import Grid, grid_of, pivots_of, rough_ranks, slots_of
from riskrank.ranking.prefetching import prefetch
from riskrank.ranking.rows import Floats, Integers, Numbers, blank_column
from riskrank.threads import in_parallel, spans

SLICE_ROWS = 1 << 16
_MOST_SLICES = 256
_PROBES_PER_SLICE = 32
_MOST_CHUNK_ROWS = 1 << 19
_AHEAD = 16


def probe_rows(length: int, count: int) -> Integers:
    """Row numbers spread without a period that data could share. They steer the work and never affect an answer."""
    turns = np.arange(count) * 0.6180339887498949
    return np.asarray((turns - np.floor(turns)) * length, np.intp)  # Several times faster than a remainder.


def rough_grid(keys: Numbers, count: int) -> Grid:
    """A grid on the keys of ``count`` probed rows."""
    return grid_of(sorted_probes(keys, count))


def sorted_probes(keys: Numbers, count: int) -> Floats:
    return np.sort(keys[probe_rows(len(keys), count)].astype(np.float64))


def _ranges_by_slot(probes: Floats, grid: Grid) -> Integers:
    """Each range takes about as many probes as the next. A key with more than that has a range to itself."""
    ends = np.append(probes.searchsorted(pivots_of(grid)), len(probes))
    ranges = (ends // _PROBES_PER_SLICE).repeat(2)
    ranges[1:-1:2] += np.diff(ends) >= 2 * _PROBES_PER_SLICE
    return np.asarray(ranges, np.uint8)


@kernel
def _label(slots: Integers, ranges: Integers, labels: Integers) -> Integers:
    counts = np.zeros(_MOST_SLICES, np.uint64)
    for row in range(len(slots)):
        labels[row] = label = ranges[slots[row]]
        counts[label] += np.uint64(1)
    return counts


@kernel
def _move(labels: Integers, starts: Integers, values: Numbers, moved: Numbers) -> None:
    """Copy each value to the next free place of its label, keeping the order within a label."""
    free = starts.copy()
    for row in range(len(labels)):
        place = free[labels[row]]
        free[labels[row]] = place + np.uint64(1)
        prefetch(moved, place + np.uint64(_AHEAD))
        moved[place] = values[row]


class Cutting:
    """An arrangement of rows in ascending ranges of key. Equal keys stay in one range, in their order."""

    def __init__(self, keys: Numbers, slice_rows: int = SLICE_ROWS) -> None:
        count = min(_MOST_SLICES, max(2, len(keys) // slice_rows))
        probes = sorted_probes(keys, _PROBES_PER_SLICE * count - 1)
        grid = grid_of(probes)
        ranges = _ranges_by_slot(probes, grid)
        # The grid alone is faster, and good enough unless probes crowd into one of its cells.
        is_crowded = np.bincount(rough_ranks(probes, *grid[1:])).max() > _PROBES_PER_SLICE
        self.labels = np.empty(len(keys), np.uint8)
        """Each row's range."""

        def label(chunk: slice) -> Integers:
            if is_crowded:
                return _label(slots_of(keys[chunk], *grid), ranges, self.labels[chunk])
            return _label(rough_ranks(keys[chunk], *grid[1:]), ranges[::2].copy(), self.labels[chunk])

        self._chunks = spans(len(keys), min(_MOST_CHUNK_ROWS, len(keys) // 8 + 1))
        counts = np.array(in_parallel(label, self._chunks))
        self._starts = np.ascontiguousarray(counts.T.cumsum().reshape(counts.T.shape).T - counts)
        self.ranges = [
            slice(start, end) for start, end in pairwise([*self._starts[0].tolist(), len(keys)]) if end > start
        ]

    def arranged(self, column: Numbers, dtype: type | None = None) -> Numbers:
        moved = blank_column(len(column), dtype or column.dtype)

        def copy(at: int) -> None:
            _move(self.labels[self._chunks[at]], self._starts[at], column[self._chunks[at]], moved)

        in_parallel(copy, range(len(self._chunks)))
        return moved
