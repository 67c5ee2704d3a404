"""Faster ways to pool rows of a special shape: already sorted, with few distinct keys, or of two plain classes."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.cutting import sorted_probes
from riskrank.ranking.pivots import Columns, add_by_slot
from riskrank.ranking.rows import Floats, Integers, Numbers
from riskrank.ranking.sums import part_of
from riskrank.threads import in_parallel, spans

Result = TypeVar("Result")
Reduce = Callable[[Floats, Sequence[Floats]], Result]
"""Takes the keys of a slice's groups in ascending order, and the sums of each column."""

_BLOCK_ROWS = 1 << 15
_TABLE_BITS = 15
MOST_HASHED_KEYS = 1 << (_TABLE_BITS - 3)
"""A sparse table has few collisions. It gives up at four times this."""


@kernel
def _descents(keys: Numbers) -> int:
    count = 0
    for row in range(len(keys) - 1):
        count += keys[row] > keys[row + 1]
    return count


@kernel
def _sum_runs(keys: Numbers, values: Numbers | None, weights: Numbers | None) -> Floats:
    sums, run, total = np.empty(len(keys)), np.uint64(0), 0.0
    for row in range(len(keys)):
        total += (1.0 if values is None else 1.0 * values[row]) * (1.0 if weights is None else weights[row])
        if row + 1 == len(keys) or keys[row + 1] != keys[row]:
            sums[run], run, total = total, run + np.uint64(1), 0.0
    return sums[:run]


def pool_sorted(
    keys: Numbers, columns: Columns, weights: Numbers | None, reduce: Reduce[Result]
) -> list[Result] | None:
    """One group for each distinct key, if the keys are in ascending or descending order."""
    step = 1 if keys[0] <= keys[-1] else -1
    blocks = spans(len(keys), 8 * _BLOCK_ROWS)

    def ascending(column: Numbers | None, rows: slice) -> Numbers | None:
        return None if column is None else np.ascontiguousarray(column[::step][rows])

    if any(_descents(np.ascontiguousarray(keys[::step][rows.start : rows.stop + 1])) for rows in blocks):
        return None

    def pool_block(rows: slice) -> Result:
        own, own_weights = np.ascontiguousarray(keys[::step][rows]), ascending(weights, rows)
        sums = [_sum_runs(own, ascending(column, rows), own_weights) for column in columns]
        distinct = own if len(sums[0]) == len(own) else own[np.append(True, own[1:] != own[:-1])]
        return reduce(distinct.astype(np.float64, copy=False), sums)

    cuts = sorted({bisect_left(keys[::step], key) for key in keys[::step][:: 2 * _BLOCK_ROWS]})
    return in_parallel(pool_block, [slice(*ends) for ends in pairwise([*cuts, len(keys)])])


@kernel
def _places(keys: Numbers, table: Floats) -> Integers:
    """Each key's place in a hash table whose free places hold NaN. Empty if the table is half full."""
    places, last = np.empty(len(keys), np.uint32), np.uint64(len(table) - 1)
    free = len(table) // 2
    for held in table:
        free -= held == held
    for row in range(len(keys)):
        key = np.float64(keys[row] + 0.0)  # Adding zero turns -0.0 into 0.0.
        bits = key.view(np.uint64)
        place = ((bits ^ (bits >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - _TABLE_BITS)
        while table[place] != key:
            if np.isnan(table[place]):
                table[place], free = key, free - 1
                if free < 0:
                    return places[:0]
            else:
                place = (place + np.uint64(1)) & last
        places[row] = place
    return places


def hashed(keys: Numbers, columns: Columns, weights: Numbers | None) -> tuple[Floats, Floats] | None:
    """Far fewer rows with the same weighted sums by key, in no order. None if there are too many distinct keys."""

    def pool_share(share: slice) -> Floats | None:
        table = np.zeros((1 + len(columns), 1 << _TABLE_BITS))
        table[0] = np.nan
        for start in range(share.start, share.stop, 4 * _BLOCK_ROWS):
            rows = slice(start, min(share.stop, start + 4 * _BLOCK_ROWS))
            if not len(places := _places(keys[rows], table[0])):
                return None
            add_by_slot(places, [part_of(column, rows) for column in columns], part_of(weights, rows), table[1:])
        return table.take(np.flatnonzero(table[0] == table[0]), axis=1)

    tables = in_parallel(pool_share, spans(len(keys), min(1 << 19, -(-len(keys) // 2))))
    found = [table for table in tables if table is not None]
    joined = np.concatenate(found, axis=1) if len(found) == len(tables) else None
    return None if joined is None else (joined[0], joined[1:])


@kernel
def _split(keys: Numbers, events: Numbers, low: float, high: float) -> tuple[Floats, Floats]:
    """The keys from ``low`` up to below ``high``: those of the events, and the others."""
    first, second = np.empty(len(keys) + 1), np.empty(len(keys) + 1)
    firsts = seconds = np.uint64(0)
    for row in range(len(keys)):
        key, is_event = np.float64(keys[row]), events[row] != 0
        first[firsts] = second[seconds] = key
        inside = (key >= low) & (key < high)
        firsts, seconds = firsts + np.uint64(inside & is_event), seconds + np.uint64(inside & ~is_event)
    return first[:firsts], second[:seconds]


@kernel
def _interleave(events: Floats, others: Floats) -> tuple[Floats, Floats, Floats]:
    """From the sorted keys of each class: a group for each key of an event, and one for each gap around those."""
    below, at, passed = np.full(len(events), len(others)), np.uint64(0), np.uint64(0)
    while at < len(events) and passed < len(others):  # Free of branches that the data would make unpredictable.
        is_lower = np.uint64(others[passed] < events[at])
        below[at] = passed + is_lower
        at, passed = at + np.uint64(1) - is_lower, passed + is_lower
    key, actual, cases = np.empty(2 * len(events) + 1), np.zeros(2 * len(events) + 1), np.zeros(2 * len(events) + 1)
    key[0], gap, counted = -np.inf, 0, 0
    for row, event in enumerate(events):
        if gap == 0 or event != key[gap]:
            cases[gap], counted = below[row] - counted, below[row]
            while counted < len(others) and others[counted] == event:
                counted += 1
            cases[gap + 1], key[gap + 1], key[gap + 2] = counted - below[row], event, event
            gap += 2
        actual[gap - 1] += 1
        cases[gap - 1] += 1
    cases[gap] = len(others) - counted
    return key[: gap + 1], actual[: gap + 1], cases[: gap + 1]


def pool_classes(keys: Numbers, events: Numbers, reduce: Reduce[Result]) -> list[Result]:
    """Compact groups of unweighted events and cases with finite keys. Each class is sorted, and no row is looked up."""
    # Each range reads all the keys, so there are only as many as it takes to busy a few threads.
    count = 2 if len(keys) < 1 << 24 else 4
    bounds = [-np.inf, *sorted_probes(keys, 512 * count)[512::512].tolist(), np.inf]

    def pool_range(ends: tuple[float, float]) -> list[Result]:
        classes = _split(keys, events, *ends)
        for own in classes:
            own.sort()
        cuts = classes[0][_BLOCK_ROWS::_BLOCK_ROWS]
        blocks = zip(*(np.split(own, own.searchsorted(cuts)) for own in classes), strict=True)
        return [reduce(key, sums) for key, *sums in (_interleave(*block) for block in blocks)]

    return [part for parts in in_parallel(pool_range, pairwise(bounds)) for part in parts]
