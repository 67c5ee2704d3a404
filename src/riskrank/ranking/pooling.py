"""Pool the rows of arrays by key, without tracking where each row went. This is all that a point estimate needs."""

from collections.abc import Sequence
from typing import NamedTuple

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
_MANY_EVENTS = 0.05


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
    if order := shortcuts.as_sorted(keys):
        return shortcuts.pool_sorted(order, keys, columns, weights, reduce)
    marks = columns[0] if compact else None
    shape = _shape_of(keys, marks)
    if shape.distinct <= shortcuts.MOST_HASHED_KEYS and (few := shortcuts.hashed(keys, columns, weights)):
        return [reduce(*_pool_slice(few[0], list(few[1]), None, compact=False))]
    only_counts = binary and weights is None and len(columns) == 2 and columns[1] is None
    if only_counts and marks is not None and shape.marked > _MANY_EVENTS:
        return shortcuts.pool_classes(keys, marks, reduce)
    if min(shape.marked * len(keys), shape.distinct) <= MOST_PIVOTS:
        return [reduce(*_pool_slice(keys, columns, weights, compact))]

    # With few pivots among its rows, a longer range still fits in the cache.
    cutting = Cutting(keys, BLOCK_ROWS if shape.marked > 0.25 else 2 * BLOCK_ROWS)
    keys = cutting.arranged(keys)
    types = [np.uint8 if binary else None] + [None] * len(columns)
    moved = [
        None if column is None else cutting.arranged(column, dtype)
        for column, dtype in zip([*columns, weights], types, strict=True)
    ]

    def pool_range(rows: slice) -> Result:
        *own_columns, own_weights = (part_of(column, rows) for column in moved)
        return reduce(*_pool_slice(keys[rows], own_columns, own_weights, compact))

    return in_parallel(pool_range, cutting.ranges)


class _Shape(NamedTuple):
    """What a probe of the rows suggests. It picks a way to pool them, and every way gives the same sums."""

    marked: float
    """The share of rows whose key must be a pivot."""
    distinct: float


def _shape_of(keys: Numbers, marks: Numbers | None) -> _Shape:
    rows = probe_rows(len(keys), 2048)
    _, repeats = np.unique(keys[rows], return_counts=True)
    once, twice = np.count_nonzero(repeats == 1), np.count_nonzero(repeats == 2)
    return _Shape(
        marked=1.0 if marks is None else float(np.count_nonzero(marks[rows]) / len(rows)),
        distinct=float(len(repeats) + once**2 / (2 * twice + 1)),  # Chao's estimate.
    )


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
