"""Ranks and sorting permutations, for work that must know where each row went."""

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.cutting import SLICE_ROWS, Cutting, rough_grid, sorted_probes
from riskrank.ranking.pivots import rough_ranks
from riskrank.ranking.pooling import grid_for, slots_in
from riskrank.ranking.prefetching import prefetch
from riskrank.ranking.rows import Integers, Numbers, blank_column
from riskrank.ranking.sums import part_of
from riskrank.threads import in_parallel, spans

_MOST_UNCUT_ROWS = 2 * SLICE_ROWS
_PROBES = 4096
_MOST_TIED_SHARE = 0.6
_AHEAD = 128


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
def _gather(column: Numbers, rows: Integers, values: Numbers) -> None:
    """Twice as fast as NumPy's ``take``, which first widens the row numbers."""
    for at in range(len(rows)):
        prefetch(column, rows[min(at + _AHEAD, len(rows) - 1)])
        values[at] = column[rows[at]]


@kernel
def scatter(values: Numbers, rows: Integers, column: Numbers) -> None:
    for at in range(len(rows)):
        prefetch(column, rows[min(at + _AHEAD, len(rows) - 1)])
        column[rows[at]] = values[at]


def reordered(column: Numbers, order: Integers) -> Numbers:
    """``column[order]``."""
    values = blank_column(len(order), column.dtype)
    in_parallel(lambda rows: _gather(column, order[rows], values[rows]), spans(len(order), _MOST_UNCUT_ROWS))
    return values


def order_by(keys: Numbers, levels: Numbers | None = None) -> Integers:
    """The row numbers in order of level and then of key. Equal rows keep their order."""
    if len(keys) <= _MOST_UNCUT_ROWS:
        return _order_in_cache(keys, levels)
    probes = sorted_probes(keys, _PROBES)
    common = probes[len(probes) // 2]
    if levels is None and np.mean(probes == common) > _MOST_TIED_SHARE:
        return _order_around(common, keys)

    cutting = Cutting(keys if levels is None else _rough_positions(keys, levels))
    order, cut_keys = cutting.arranged(np.arange(len(keys), dtype=np.uint32)), cutting.arranged(keys)
    cut_levels = None if levels is None else cutting.arranged(levels)

    def sort_range(rows: slice) -> None:
        own = cut_keys[rows]
        if levels is not None or own[0] != own[-1] or own.min() != own.max():
            _gather(order[rows].copy(), _order_in_cache(own, part_of(cut_levels, rows)), order[rows])

    in_parallel(sort_range, cutting.ranges)
    return order


@kernel
def _part_ties(keys: Numbers, common: float, rows: Integers) -> int:
    """Fill ``rows`` with the tied rows from the start and the others from the end. Returns how many are tied."""
    tied, last = np.uint64(0), np.uint64(len(keys) - 1)
    for row in range(len(keys)):
        rows[tied] = rows[last - (np.uint64(row) - tied)] = row
        tied += np.uint64(keys[row] == common)
    return int(tied)


def _order_around(common: float, keys: Numbers) -> Integers:
    """Most rows share one key, as those without a claim share an outcome. Only the others are sorted."""
    order = blank_column(len(keys), np.uint32)
    tied = _part_ties(keys, common, order)
    if tied < len(keys):
        others = order[tied:][::-1].copy()
        other_keys = reordered(keys, others)
        others, lower = reordered(others, order_by(other_keys)), np.count_nonzero(other_keys < common)
        order[lower : lower + tied] = order[:tied]
        order[:lower], order[lower + tied :] = others[:lower], others[lower:]
    return order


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
