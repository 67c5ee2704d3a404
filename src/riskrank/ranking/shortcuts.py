"""Faster ways to pool rows of a special shape: already sorted, with few distinct keys, or of two plain classes."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np

from riskrank.ranking.balance import Summary
from riskrank.ranking.compiling import kernel, summing_kernel
from riskrank.ranking.cutting import sorted_probes
from riskrank.ranking.pivots import Columns
from riskrank.ranking.rows import Floats, Integers, Numbers
from riskrank.ranking.sums import part_of
from riskrank.threads import in_parallel, spans

Result = TypeVar("Result")
Reduce = Callable[[Floats, Sequence[Floats]], Result]
"""Takes the keys of a slice's groups in ascending order, and the sums of each column."""

_BLOCK_ROWS = 1 << 15
_SHORT_ROWS = 1024
_TABLE_BITS = 15
MOST_HASHED_KEYS = 1 << (_TABLE_BITS - 3)
"""A sparse table has few collisions. It gives up at four times this."""


@kernel
def _falls_and_rises(keys: Numbers) -> tuple[int, int]:
    falls = rises = 0
    for row in range(len(keys) - 1):
        falls += keys[row] > keys[row + 1]
        rises += keys[row] < keys[row + 1]
    return falls, rises


@kernel
def _sum_runs(keys: Numbers, values: Numbers | None, weights: Numbers | None) -> Floats:
    sums, run, total = np.empty(len(keys)), np.uint64(0), 0.0
    for row in range(len(keys)):
        total += (1.0 if values is None else 1.0 * values[row]) * (1.0 if weights is None else weights[row])
        if row + 1 == len(keys) or keys[row + 1] != keys[row]:
            sums[run], run, total = total, run + np.uint64(1), 0.0
    return sums[:run]


class Sorted(NamedTuple):
    """Rows whose keys are in order already."""

    step: int
    """1 if the keys rise, and -1 if they fall."""
    blocks: list[slice]
    """Spans of rows that cut no tie, lowest keys first."""
    has_ties: bool


def as_sorted(keys: Numbers, block_rows: int = 2 * _BLOCK_ROWS) -> Sorted | None:
    step = 1 if keys[0] <= keys[-1] else -1
    rising = keys[::step]
    probes = rising[:: len(keys) // 64 + 1]
    if (probes[1:] < probes[:-1]).any():
        return None
    falls, rises = _falls_and_rises(keys)
    if falls and rises:
        return None
    cuts = {bisect_left(rising, key) for key in rising[::block_rows]} | {len(keys)}
    ends = sorted(cuts if step == 1 else {len(keys) - cut for cut in cuts})
    return Sorted(step, [slice(*pair) for pair in pairwise(ends)][::step], falls + rises < len(keys) - 1)


def pool_sorted(
    order: Sorted, keys: Numbers, columns: Columns, weights: Numbers | None, reduce: Reduce[Result]
) -> list[Result]:
    """One group for each distinct key."""

    def pool_block(rows: slice) -> Result:
        own = keys[rows]
        sums = [_sum_runs(own, part_of(column, rows), part_of(weights, rows)) for column in columns]
        distinct = own if len(sums[0]) == len(own) else own[np.append(True, own[1:] != own[:-1])]
        key, *rising = (np.ascontiguousarray(column[:: order.step], np.float64) for column in (distinct, *sums))
        return reduce(key, rising)

    return in_parallel(pool_block, order.blocks)


@kernel
def _summarise_rows(keys: Numbers, actual: Numbers, exposure: Numbers | None, weights: Numbers | None) -> Summary:
    total_actual = total_exposure = actual_before = exposure_before = balance = 0.0
    previous = keys[0]
    for row in range(len(keys)):
        weight = 1.0 if weights is None else 1.0 * weights[row]
        amount, size = actual[row] * weight, weight if exposure is None else exposure[row] * weight
        if keys[row] != previous:
            actual_before, exposure_before = total_actual, total_exposure
        previous = keys[row]
        balance += amount * exposure_before - size * actual_before
        total_actual, total_exposure = total_actual + amount, total_exposure + size
    return total_actual, total_exposure, balance


@summing_kernel
def _summarise_by_position(actual: Numbers) -> Summary:
    """Without ties, exposure or weights, a row's position says what lies below and above it."""
    total = balance = 0.0
    for row in range(len(actual)):
        total += actual[row]
        balance += actual[row] * np.float64(2 * row + 1 - len(actual))
    return total, float(len(actual)), balance


def summarise_sorted(
    order: Sorted, keys: Numbers, actual: Numbers, exposure: Numbers | None, weights: Numbers | None
) -> list[Summary]:
    """The summary of each block, for which the rows need no pooling."""

    def summarise(rows: slice) -> Summary:
        if exposure is None and weights is None and not order.has_ties:
            found = _summarise_by_position(actual[rows])
        else:
            found = _summarise_rows(keys[rows], actual[rows], part_of(exposure, rows), part_of(weights, rows))
        return found[0], found[1], order.step * found[2]

    return in_parallel(summarise, order.blocks)


@kernel
def _hash_pair(keys: Numbers, first: Numbers | None, second: Numbers | None, weights: Numbers | None) -> Floats:
    """The distinct keys and the sums of two weighted columns, as three rows. Empty if the table gets half full."""
    held, sums = np.full(1 << _TABLE_BITS, np.nan), np.empty((1 << _TABLE_BITS, 2))
    taken, count, last = np.empty(len(held) // 2, np.uint64), 0, np.uint64(len(held) - 1)
    for row in range(len(keys)):
        key = np.float64(keys[row] + 0.0)  # Adding zero turns -0.0 into 0.0.
        bits = key.view(np.uint64)
        at = ((bits ^ (bits >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - _TABLE_BITS)
        while held[at] != key:
            if not np.isnan(held[at]):
                at = (at + np.uint64(1)) & last
            elif count == len(taken):
                return np.empty((3, 0))
            else:
                held[at], sums[at, 0], sums[at, 1], taken[count] = key, 0.0, 0.0, at
                count += 1
        weight = 1.0 if weights is None else 1.0 * weights[row]
        sums[at, 0] += weight if first is None else first[row] * weight
        sums[at, 1] += weight if second is None else second[row] * weight
    found = np.empty((3, count))
    for place, at in enumerate(taken[:count]):
        found[0, place], found[1, place], found[2, place] = held[at], sums[at, 0], sums[at, 1]
    return found


def hashed(keys: Numbers, columns: Columns, weights: Numbers | None) -> tuple[Floats, Floats] | None:
    """Far fewer rows with the same weighted sums by key, in no order. None if there are too many distinct keys."""

    def pool_share(rows: slice) -> Floats:
        own = [part_of(column, rows) for column in columns]
        tables = [_hash_pair(keys[rows], *pair, part_of(weights, rows)) for pair in zip_longest(own[::2], own[1::2])]
        return np.vstack([tables[0][:1], *(table[1:] for table in tables)])[: 1 + len(columns)]

    tables = in_parallel(pool_share, spans(len(keys), min(1 << 19, -(-len(keys) // 2))))
    if not all(table.size for table in tables):
        return None
    joined = np.concatenate(tables, axis=1)
    return joined[0], joined[1:]


@kernel
def _marked_keys(keys: Numbers, events: Numbers, low: float, high: float) -> tuple[Integers, int]:
    """The keys from ``low`` up to below ``high`` as integers, and how many of those keys are negative.

    An integer has the key's bits without the sign, and then a bit that is 0 for an event. Within one sign they sort
    as the keys do, with the events of a tie first.
    """
    kept, count, negatives = np.empty(len(keys) + 1, np.int64), np.uint64(0), 0
    marked, inside = np.empty(_SHORT_ROWS, np.int64), np.empty(_SHORT_ROWS, np.uint8)
    for start in range(0, len(keys), _SHORT_ROWS):  # The first loop vectorises only when it is apart from the second.
        own_keys, own_events = keys[start : start + _SHORT_ROWS], events[start : start + _SHORT_ROWS]
        for row in range(len(own_keys)):
            key = np.float64(own_keys[row] + 0.0)  # Adding zero turns -0.0 into 0.0.
            bits, is_inside = key.view(np.int64), (key >= low) & (key < high)
            rank = (bits if bits >= 0 else ~bits) - (1 << 62)
            marked[row], inside[row] = 2 * rank + (own_events[row] == 0), is_inside
            negatives += int(is_inside & (key < 0))
        for row in range(len(own_keys)):
            kept[count] = marked[row]
            count += np.uint64(inside[row])
    return kept[:count], negatives


@kernel
def _count_classes(marked: Integers) -> tuple[Floats, Floats]:
    """From sorted marked keys: the events and cases of each tie that has an event, and of each run between those."""
    cases_through, events_through = np.empty(len(marked) + 1, np.int64), np.empty(len(marked) + 1, np.int64)
    cases_through[0] = events_through[0] = events = 0
    group, previous, has_event = np.uint64(0), 1 << 62, True  # No key is as high.
    for row in range(len(marked)):  # Free of branches that the data would make unpredictable.
        key, is_event = marked[row] >> 1, marked[row] & 1 == 0
        starts_group = (key != previous) & (is_event | has_event)
        has_event = is_event if starts_group else has_event
        group, events, previous = group + np.uint64(starts_group), events + is_event, key
        cases_through[group], events_through[group] = row + 1, events
    actual, cases = np.empty(group), np.empty(group)
    for at in range(len(actual)):
        actual[at], cases[at] = events_through[at + 1] - events_through[at], cases_through[at + 1] - cases_through[at]
    return actual, cases


def pool_classes(keys: Numbers, events: Numbers, reduce: Reduce[Result]) -> list[Result]:
    """Compact groups of unweighted events and cases with finite keys. No row is looked up, and no true key is given."""
    # Each range reads all the keys, so there are only as many as it takes to busy a few threads.
    count = 2 if len(keys) < 1 << 24 else 4
    bounds = [-np.inf, *sorted_probes(keys, 1024 * count)[1024::1024].tolist(), np.inf]

    def pool_range(ends: tuple[float, float]) -> list[Result]:
        marked, negatives = _marked_keys(keys, events, *ends)
        if 0 < negatives < len(marked):
            return pool_range((ends[0], 0.0)) + pool_range((0.0, ends[1]))
        marked.sort()
        tie_starts = marked.searchsorted(marked[2 * _BLOCK_ROWS :: 2 * _BLOCK_ROWS] & ~1)
        return [reduce(np.zeros(len(sums[0])), sums) for sums in map(_count_classes, np.split(marked, tie_starts))]

    return [part for parts in in_parallel(pool_range, pairwise(bounds)) for part in parts]
