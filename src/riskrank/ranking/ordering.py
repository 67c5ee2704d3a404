"""Ranks and sorting permutations, for work that must know where each row went."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.cutting import SLICE_ROWS, Cutting, rough_grid, sorted_probes
from riskrank.ranking.pivots import rough_ranks
from riskrank.ranking.pooling import grid_for, slots_in
from riskrank.ranking.rows import Floats, Integers, Numbers
from riskrank.ranking.sums import part_of
from riskrank.threads import in_parallel, spans

_MOST_UNCUT_ROWS = 2 * SLICE_ROWS
_PROBES = 4096
_MOST_TIED_SHARE = 0.6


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


@kernel
def _gathered(column: Numbers, rows: Integers) -> Numbers:
    """Twice as fast as NumPy's ``take``, which first widens the row numbers."""
    values = np.empty(len(rows), column.dtype)
    for at in range(len(rows)):
        values[at] = column[rows[at]]
    return values


@kernel
def _scatter(values: Numbers, rows: Integers, column: Numbers) -> None:
    for at in range(len(rows)):
        column[rows[at]] = values[at]


class Permuted:
    """A column that is read and written in another order, a span at a time, without a copy of the whole."""

    def __init__(self, column: Floats, order: Integers) -> None:
        self.column, self._order = column, order

    def __getitem__(self, span: slice) -> Floats:
        return _gathered(self.column, self._order[span])

    def __setitem__(self, span: slice, values: Floats) -> None:
        _scatter(values, self._order[span], self.column)


class Ordering:
    """Sorts columns by one permutation."""

    def __init__(self, order: Integers) -> None:
        self._order = order

    def sorted(self, column: Numbers) -> Numbers:
        return _gathered(column, self._order)

    def view(self, column: Floats) -> Floats | Permuted:
        """A column in this order, for reading by spans."""
        return Permuted(column, self._order)

    def blank(self) -> Floats | Permuted:
        """A new column, for writing by spans in this order."""
        return Permuted(np.empty(len(self._order)), self._order)

    def unsorted(self, blanks: Sequence[Any]) -> list[Floats]:
        """Filled blanks in the rows' own order. They are used up."""
        return [blank.column for blank in blanks]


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

    def view(self, column: Floats) -> Floats:
        return self.sorted(column)

    def blank(self) -> Floats:
        return np.empty(len(self._keys))

    def unsorted(self, blanks: Sequence[Any]) -> list[Floats]:
        # Fresh memory is slow to touch, so each column goes where the one before it was.
        places = [self.blank(), *blanks][:-1]
        for column, place in zip(blanks, places, strict=True):
            self._cutting.restore(self._permuted(column, True), place)
        return places

    def _permuted(self, column: Numbers, backwards: bool) -> Numbers:
        in_parallel(lambda part: _permute(column[part[0]], part[1], backwards), self._orders)
        return column


def ordering_of(keys: Numbers, levels: Numbers | None = None) -> Ordering:
    """By level and then by key, keeping equal rows in their order."""
    if len(keys) <= _MOST_UNCUT_ROWS:
        return Ordering(_order_in_cache(keys, levels))
    probes = sorted_probes(keys, _PROBES)
    common = probes[len(probes) // 2]
    if levels is None and np.mean(probes == common) > _MOST_TIED_SHARE:
        return Ordering(_order_around(common, keys))
    return _CutOrdering(keys, levels)


def order_by(keys: Numbers, levels: Numbers | None = None) -> Integers:
    """The permutation of ``ordering_of``, as row numbers."""
    return ordering_of(keys, levels).sorted(np.arange(len(keys), dtype=np.uint32))


@kernel
def _tied_and_others(keys: Numbers, common: float) -> tuple[Integers, Integers]:
    tied, others = np.empty(len(keys) + 1, np.uint32), np.empty(len(keys) + 1, np.uint32)
    count = np.uint64(0)
    for row in range(len(keys)):
        tied[count] = others[np.uint64(row) - count] = row
        count += np.uint64(keys[row] == common)
    return tied[:count], others[: np.uint64(len(keys)) - count]


def _order_around(common: float, keys: Numbers) -> Integers:
    """Most rows share one key, as those without a claim share an outcome. They are read in sequence, not moved."""
    tied, others = _tied_and_others(keys, common)
    if not len(others):
        return tied
    other_keys = _gathered(keys, others)
    others, lower = others[order_by(other_keys)], np.count_nonzero(other_keys < common)
    return np.concatenate([others[:lower], tied, others[lower:]])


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
