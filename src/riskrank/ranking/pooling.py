"""Pool the rows of arrays by key, without tracking where each row went. This is all that a point estimate needs."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.cutting import Cutting, probe_rows
from riskrank.ranking.pivots import Grid, grid_of, keys_where, pivots_of, slot_count, slots_of, tally
from riskrank.ranking.rows import Floats, Integers, Numbers
from riskrank.ranking.sums import part_of
from riskrank.threads import in_parallel, spans

Result = TypeVar("Result")
Columns = Sequence[Numbers | None]

BLOCK_ROWS = 1 << 16
MOST_PIVOTS = 150_000
"""Past this many, look-ups miss the cache so often that it pays to cut the rows into slices first."""


def pool(
    keys: Numbers,
    columns: Columns,
    weights: Numbers | None,
    reduce: Callable[[Floats, Floats], Result],
    *,
    compact: bool,
) -> list[Result]:
    """Sum the weighted columns by slot, and return ``reduce(pivots, sums)`` for each slice, lowest keys first.

    Every distinct key is a pivot, unless ``compact``: then only those of rows with a first column other than zero
    are, and the rows between two of them share a slot. That drops only points inside flat runs of a Lorenz curve,
    and spares sorting the policies without claims. A column of None stands for ones.
    """

    if not needs_cutting(keys, columns[0] if compact else None):
        return [reduce(*_pool_slice(keys, columns, weights, compact))]

    arrays = {id(array): array for array in (keys, *columns, weights) if array is not None}
    cutting = Cutting(keys)
    moved = {identity: cutting.arranged(array) for identity, array in arrays.items()}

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


def needs_cutting(keys: Numbers, marks: Numbers | None) -> bool:
    """Whether a probe of the rows suggests more pivots than fit in the cache."""
    if len(keys) <= MOST_PIVOTS:
        return False
    rows = probe_rows(len(keys), 2048)
    marked = 1.0 if marks is None else np.count_nonzero(marks[rows]) / len(rows)
    _, repeats = np.unique(keys[rows], return_counts=True)
    once, twice = np.count_nonzero(repeats == 1), np.count_nonzero(repeats == 2)
    distinct = once**2 / (2 * twice + 1)  # Chao's estimate of the values that the probe missed.
    return bool(min(marked * len(keys), distinct) > MOST_PIVOTS)


def grid_for(keys: Numbers, marks: Numbers | None) -> Grid:
    """Make a pivot of the key of every row, or of every marked row."""
    if len(keys) > 2 * BLOCK_ROWS:
        blocks = spans(len(keys), 2 * BLOCK_ROWS)
        parts = in_parallel(lambda rows: pivots_of(grid_for(keys[rows], part_of(marks, rows))).copy(), blocks)
        chosen = np.concatenate(parts)
    else:
        chosen = keys.astype(np.float64) if marks is None else keys_where(keys, marks)
    chosen.sort()
    return grid_of(chosen)


def slots_in(grid: Grid, keys: Numbers) -> tuple[Integers, int]:
    """Every row's slot, and the number of slots."""
    parts = in_parallel(lambda rows: slots_of(keys[rows], *grid), spans(len(keys), 2 * BLOCK_ROWS))
    return parts[0] if len(parts) == 1 else np.concatenate(parts), slot_count(grid)


def _pool_slice(keys: Numbers, columns: Columns, weights: Numbers | None, compact: bool) -> tuple[Floats, Floats]:
    grid = grid_for(keys, columns[0] if compact else None)
    return pivots_of(grid), sums_by_slot(grid, keys, columns, weights)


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


def add_by_slot(slots: Integers, columns: Columns, weights: Numbers | None, sums: Floats) -> Floats:
    """Add each weighted column to its row of ``sums``."""
    for index, column in enumerate(columns):
        tally(slots, column, weights, sums[index])
    return sums
