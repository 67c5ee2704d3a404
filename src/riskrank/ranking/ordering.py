"""Ranks and sorting permutations, for work that must know where each row went."""

from typing import Any

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.cutting import SLICE_ROWS, Cutting, rough_grid
from riskrank.ranking.pivots import rough_ranks
from riskrank.ranking.pooling import grid_for, slots_in
from riskrank.ranking.rows import Floats, Integers, Numbers
from riskrank.ranking.sums import part_of
from riskrank.threads import in_parallel, spans

_MOST_UNCUT_ROWS = 2 * SLICE_ROWS
_PROBES = 4096


@kernel
def _in_rank_order(ranks: Integers, count: int, rows: Integers) -> Integers:
    free = np.zeros(count + 1, np.uint32)
    for rank in ranks:
        free[rank + np.uint32(1)] += 1
    for rank in range(count):
        free[rank + 1] += free[rank]
    order = np.empty(len(ranks), np.uint32)
    for row in range(len(ranks)):
        order[free[ranks[row]]] = rows[row]
        free[ranks[row]] += 1
    return order


def dense_ranks(keys: Numbers) -> tuple[Integers, int]:
    """Each row's position among the distinct keys, and how many of those there are. Fastest within the cache."""
    slots, count = slots_in(grid_for(keys, None), keys)
    slots >>= 1
    return slots, count // 2 - 1


def in_rank_order(ranks: Integers, count: int) -> Integers:
    """The permutation that sorts ranks below ``count``."""
    return _in_rank_order(ranks, count, np.arange(len(ranks), dtype=np.uint32))


@kernel
def _gather(column: Numbers, order: Integers, into: Numbers, start: int, end: int) -> None:
    # Reading the range in sequence brings it into the cache far faster than reading it at random would.
    for row in range(np.uint64(start), np.uint64(end)):
        into[row] = column[row]
    for row in range(np.uint64(start), np.uint64(end)):
        into[row] = column[order[row]]


class Ordering:
    """Sorts columns. Many rows are first cut into ranges, so that no step reads memory at random."""

    def __init__(self, order: Integers, cutting: Cutting | None = None) -> None:
        """``order`` is the permutation that sorts the rows as the cutting arranges them."""
        self.order, self.cutting = order, cutting
        self._pieces = [
            slice(rows.start + piece.start, rows.start + piece.stop)
            for rows in (cutting.ranges if cutting else [slice(0, len(order))])
            for piece in spans(rows.stop - rows.start, 4 * SLICE_ROWS)
        ]

    def sorted(self, *columns: Numbers) -> list[Numbers]:
        spare: dict[Any, Numbers] = {}  # Fresh memory is slow to touch, so columns share the copy in between.
        found = []
        for column in columns:
            if self.cutting:
                column = spare[column.dtype] = self.cutting.arranged(column, spare.get(column.dtype))
            found.append(self._permuted(column, self.order, np.empty_like(column)))
        return found

    def unsort(self, *columns: Floats) -> None:
        """Put sorted columns back in the rows' own order, in place."""
        inverse, spare = np.empty_like(self.order), np.empty(len(self.order))

        def invert(rows: slice) -> None:
            inverse[self.order[rows]] = np.arange(rows.start, rows.stop, dtype=inverse.dtype)

        in_parallel(invert, self._pieces if columns else ())
        for column in columns:
            self._permuted(column, inverse, spare)
            if self.cutting:
                self.cutting.restore(spare, column)
            else:
                column[:] = spare

    def _permuted(self, column: Numbers, order: Integers, into: Numbers) -> Numbers:
        in_parallel(lambda rows: _gather(column, order, into, rows.start, rows.stop), self._pieces)
        return into


def ordering_of(keys: Numbers, levels: Numbers | None = None) -> Ordering:
    """By level and then by key, keeping equal rows in their order."""
    if len(keys) <= _MOST_UNCUT_ROWS:
        return Ordering(_order_in_cache(keys, levels))
    cutting = Cutting(keys if levels is None else _rough_positions(keys, levels))
    cut_keys, cut_levels = cutting.arranged(keys), None if levels is None else cutting.arranged(levels)
    order = np.empty(len(keys), np.uint32)

    def order_range(rows: slice) -> None:
        np.add(_order_in_cache(cut_keys[rows], part_of(cut_levels, rows)), rows.start, out=order[rows])

    in_parallel(order_range, cutting.ranges)
    return Ordering(order, cutting)


def order_by(keys: Numbers, levels: Numbers | None = None) -> Integers:
    """The permutation of ``ordering_of``, as row numbers."""
    ordering = ordering_of(keys, levels)
    return ordering.sorted(np.arange(len(keys), dtype=np.uint32))[0] if ordering.cutting else ordering.order


def _order_in_cache(keys: Numbers, levels: Numbers | None) -> Integers:
    order = in_rank_order(*dense_ranks(keys))
    if levels is None:
        return order
    codes = levels.astype(np.uint32)
    return _in_rank_order(codes.take(order), int(codes.max()) + 1, order)


def _rough_positions(keys: Numbers, levels: Numbers) -> Numbers:
    """Numbers that never fall along the order by level and key."""
    cells, positions = rough_grid(keys, _PROBES)[1:], np.empty(len(keys))

    def fill(rows: slice) -> None:
        positions[rows] = levels[rows] * (_PROBES + 1) + rough_ranks(keys[rows], *cells)

    in_parallel(fill, spans(len(keys), SLICE_ROWS))
    return positions
