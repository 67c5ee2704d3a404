"""Ranks and sorting permutations, for work that must know where each row went."""

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.cutting import cut
from riskrank.ranking.pooling import grid_for, needs_cutting, slots_in
from riskrank.ranking.rows import Integers, Numbers
from riskrank.threads import in_parallel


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


def _ranks(keys: Numbers) -> tuple[Integers, int]:
    slots, count = slots_in(grid_for(keys, None), keys)
    slots >>= 1
    return slots, count // 2 - 1


def _row_numbers(keys: Numbers) -> Integers:
    return np.arange(len(keys), dtype=np.uint32)


def in_rank_order(ranks: Integers, count: int) -> Integers:
    """The permutation that sorts ranks below ``count``."""
    return _in_rank_order(ranks, count, _row_numbers(ranks))


def dense_ranks(keys: Numbers) -> tuple[Integers, int]:
    """Each row's position among the distinct keys, and how many of those there are."""
    if not needs_cutting(keys, None):
        return _ranks(keys)
    (cut_keys, rows), slices = cut(keys, [keys, _row_numbers(keys)])
    ranks, count = np.empty(len(keys), np.uint32), 0
    for part, (local, distinct) in zip(slices, in_parallel(lambda part: _ranks(cut_keys[part]), slices), strict=True):
        ranks[rows[part]] = local + np.uint32(count)
        count += distinct
    return ranks, count


def order_by(keys: Numbers, levels: Numbers | None = None) -> Integers:
    """The permutation that sorts by level and then by key, keeping equal rows in their order."""
    if needs_cutting(keys, None):
        (cut_keys, order), slices = cut(keys, [keys, _row_numbers(keys)])

        def sort_slice(part: slice) -> None:
            order[part] = _in_rank_order(*_ranks(cut_keys[part]), order[part])

        in_parallel(sort_slice, slices)
    else:
        order = in_rank_order(*_ranks(keys))
    if levels is None:
        return order
    codes = levels.astype(np.uint32)
    return _in_rank_order(codes.take(order), int(codes.max()) + 1, order)
