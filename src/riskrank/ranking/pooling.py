"""Pool the rows of arrays by key, without tracking where each row went. This is all that a point estimate needs."""

from collections.abc import Sequence

import numpy as np

from riskrank.ranking import pivots, shortcuts
from riskrank.ranking.compiling import kernel
from riskrank.ranking.cutting import Cutting, probe_rows
from riskrank.ranking.pivots import (
    Columns,
    Grid,
    add_by_slot,
    grid_of,
    keys_where,
    pivots_of,
    slot_count,
    slots_of,
    tally,
)
from riskrank.ranking.rows import Floats, Integers, Numbers
from riskrank.ranking.shortcuts import Reduce, Result
from riskrank.ranking.sums import part_of
from riskrank.threads import in_parallel, spans

BLOCK_ROWS = 1 << 16
MOST_PIVOTS = 150_000
"""Past this many, look-ups miss the cache so often that it pays to cut the rows into slices first."""
_MANY_EVENTS = 0.12


def pool(
    keys: Numbers,
    columns: Columns,
    weights: Numbers | None,
    reduce: Reduce[Result],
    *,
    compact: bool,
    binary: bool = False,
) -> list[Result]:
    """Sum the weighted columns by group, and reduce each slice of groups, lowest keys first.

    Every distinct key is a group. If ``compact``, the rows between two keys that have something in the first column
    may be one group. That drops only points inside flat runs of a Lorenz curve, and spares sorting the policies
    without claims. ``binary`` says that the first column is 0 or 1, and the keys finite.
    """
    if len(keys) <= BLOCK_ROWS:
        return [reduce(*_pool_slice(keys, columns, weights, compact))]
    probed = np.sort(probe_rows(len(keys), 2048))
    marked = np.count_nonzero(columns[0][probed]) / len(probed) if compact and columns[0] is not None else 1.0
    distinct, rises = _distinct(keys[probed]), np.sign(np.diff(keys[probed].clip(-1e300, 1e300, dtype=np.float64)))

    if distinct <= shortcuts.MOST_HASHED_KEYS and (few := shortcuts.hashed(keys, columns, weights)):
        return [reduce(*_pool_slice(few[0], list(few[1]), None, compact=False))]
    if not rises.min() < 0 < rises.max() and (parts := shortcuts.pool_sorted(keys, columns, weights, reduce)):
        return parts
    is_plain = binary and weights is None and len(columns) == 2 and columns[1] is None
    if is_plain and marked > _MANY_EVENTS and columns[0] is not None:
        return shortcuts.pool_classes(keys, columns[0], reduce)
    if min(marked * len(keys), distinct) <= MOST_PIVOTS:
        return [reduce(*_pool_slice(keys, columns, weights, compact))]

    cutting = Cutting(keys, BLOCK_ROWS if marked > 0.25 else 2 * BLOCK_ROWS)
    arrays = {id(array): array for array in (keys, *columns, weights) if array is not None}
    types = {id(columns[0]): np.uint8} if binary else {}
    moved = {identity: cutting.arranged(array, types.get(identity)) for identity, array in arrays.items()}

    def pool_range(rows: slice) -> Result:
        part = {identity: array[rows] for identity, array in moved.items()}
        cut_columns = [part.get(id(column)) for column in columns]
        return reduce(*_pool_slice(part[id(keys)], cut_columns, part.get(id(weights)), compact))

    return in_parallel(pool_range, cutting.ranges)


def pool_block(
    keys: Numbers, actual: Numbers, exposure: Numbers | None, weights: Numbers | None
) -> tuple[Floats, Floats]:
    """The compact sums of two columns in the fewest calls, which take most of the time when rows are few."""
    chosen = keys_where(keys, actual)
    chosen.sort()
    return _sums_at(chosen, keys, actual, exposure, weights)


@kernel
def _sums_at(
    chosen: Floats, keys: Numbers, actual: Numbers, exposure: Numbers | None, weights: Numbers | None
) -> tuple[Floats, Floats]:
    pivots, firsts, origin, scale, logarithmic = grid_of(chosen)
    slots = slots_of(keys, pivots, firsts, origin, scale, logarithmic)
    actuals, exposures = np.zeros(2 * len(pivots)), np.zeros(2 * len(pivots))
    tally(slots, actual, weights, actuals)
    tally(slots, exposure, weights, exposures)
    return actuals, exposures


def _distinct(probes: Numbers) -> float:
    """Chao's estimate of the number of distinct keys among all the rows."""
    _, repeats = np.unique(probes, return_counts=True)
    once, twice = np.count_nonzero(repeats == 1), np.count_nonzero(repeats == 2)
    return float(len(repeats) + once**2 / (2 * twice + 1))


def grid_for(keys: Numbers, marks: Numbers | None) -> Grid:
    """Make a pivot of the key of every row, or of every marked row."""

    def chosen(rows: slice) -> Floats:
        return keys[rows].astype(np.float64) if marks is None else keys_where(keys[rows], marks[rows])

    parts = in_parallel(chosen, spans(len(keys), 2 * BLOCK_ROWS))
    if sum(map(len, parts)) > 2 * MOST_PIVOTS:  # They hold many repeats, which each thread can drop.
        parts = in_parallel(lambda part: pivots_of(_grid_on(part)).copy(), parts)
    return _grid_on(parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts]))


def _grid_on(chosen: Floats) -> Grid:
    chosen.sort()
    return grid_of(chosen)


def slots_in(grid: Grid, keys: Numbers) -> tuple[Integers, int]:
    """Every row's slot, and the number of slots."""
    parts = in_parallel(lambda rows: slots_of(keys[rows], *grid), spans(len(keys), 2 * BLOCK_ROWS))
    return parts[0] if len(parts) == 1 else np.concatenate(parts), slot_count(grid)


def _pool_slice(keys: Numbers, columns: Columns, weights: Numbers | None, compact: bool) -> tuple[Floats, list[Floats]]:
    grid = grid_for(keys, columns[0] if compact else None)
    sums = sums_by_slot(grid, keys, columns, weights)
    return (pivots.slot_keys(grid), list(sums)) if compact else (pivots_of(grid), list(sums[:, 1:-1:2].copy()))


def slots_and_sums(grid: Grid, keys: Numbers, columns: Columns, weights: Numbers | None) -> tuple[Integers, Floats]:
    slots = np.empty(len(keys), np.uint32)
    return slots, sums_by_slot(grid, keys, columns, weights, slots)


def sums_by_slot(
    grid: Grid, keys: Numbers, columns: Columns, weights: Numbers | None, kept_slots: Integers | None = None
) -> Floats:
    """One row of weighted sums for each column."""
    shape = len(columns), slot_count(grid)
    if len(keys) <= BLOCK_ROWS and kept_slots is None:
        return add_by_slot(slots_of(keys, *grid), columns, weights, np.zeros(shape))

    def sum_share(blocks: Sequence[slice]) -> Floats:
        sums = np.zeros(shape)
        for rows in blocks:
            slots = slots_of(keys[rows], *grid)
            add_by_slot(slots, [part_of(column, rows) for column in columns], part_of(weights, rows), sums)
            if kept_slots is not None:
                kept_slots[rows] = slots
        return sums

    blocks = spans(len(keys), BLOCK_ROWS)
    # The shares depend on the data alone, so that the rounding is the same on any number of threads.
    shares = 8 if len(keys) > 64 * slot_count(grid) else 2 if len(keys) > 4 * slot_count(grid) else 1
    total, *others = in_parallel(sum_share, [blocks[share] for share in spans(len(blocks), -(-len(blocks) // shares))])
    for other in others:
        total += other
    return total
