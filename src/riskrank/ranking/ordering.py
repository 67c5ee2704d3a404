"""Ranks and sorting permutations, for work that must know where each row went."""

from collections.abc import Sequence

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
def _permute(column: Numbers, order: Integers, backwards: bool) -> None:
    # Copying in sequence also brings the column into the cache, far faster than reading it at random would.
    before = np.empty_like(column)
    for row in range(len(column)):
        before[row] = column[row]
    for row in range(len(column)):
        if backwards:
            column[order[row]] = before[row]
        else:
            column[row] = before[order[row]]


class Ordering:
    """Sorts columns by one permutation."""

    def __init__(self, order: Integers) -> None:
        self._order = order

    def sorted(self, column: Numbers) -> Numbers:
        return column.take(self._order)

    def unsorted(self, columns: Sequence[Floats]) -> list[Floats]:
        """Sorted columns in the rows' own order. They are used up."""
        for column in columns:
            _permute(column, self._order, True)
        return list(columns)


class _CutOrdering(Ordering):
    """Cuts the rows into ranges and permutes each range, so that no step reads memory at random."""

    def __init__(self, keys: Numbers, levels: Numbers | None) -> None:
        self._cutting = Cutting(keys if levels is None else _rough_positions(keys, levels))
        self._keys, self._sorted_keys = keys, self._cutting.arranged(keys)
        cut_levels = None if levels is None else self._cutting.arranged(levels)

        def sort_range(rows: slice) -> tuple[slice, Integers] | None:
            own = self._sorted_keys[rows]
            if levels is None and own[0] == own[-1] and own.min() == own.max():
                return None
            order = _order_in_cache(own, part_of(cut_levels, rows))
            _permute(own, order, False)
            return rows, order

        self._orders = list(filter(None, in_parallel(sort_range, self._cutting.ranges)))

    def sorted(self, column: Numbers) -> Numbers:
        return self._sorted_keys if column is self._keys else self._permuted(self._cutting.arranged(column), False)

    def unsorted(self, columns: Sequence[Floats]) -> list[Floats]:
        # Fresh memory is slow to touch, so each column goes where the one before it was.
        places = [np.empty(len(self._keys)), *columns][:-1]
        for column, place in zip(columns, places, strict=True):
            self._cutting.restore(self._permuted(column, True), place)
        return places

    def _permuted(self, column: Numbers, backwards: bool) -> Numbers:
        in_parallel(lambda part: _permute(column[part[0]], part[1], backwards), self._orders)
        return column


def ordering_of(keys: Numbers, levels: Numbers | None = None) -> Ordering:
    """By level and then by key, keeping equal rows in their order."""
    return _CutOrdering(keys, levels) if len(keys) > _MOST_UNCUT_ROWS else Ordering(_order_in_cache(keys, levels))


def order_by(keys: Numbers, levels: Numbers | None = None) -> Integers:
    """The permutation of ``ordering_of``, as row numbers."""
    return ordering_of(keys, levels).sorted(np.arange(len(keys), dtype=np.uint32))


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
