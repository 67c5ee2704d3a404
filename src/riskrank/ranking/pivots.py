"""Find each row's place among sorted pivots, in constant time on most data and by bisection on the rest.

Sorting bare keys is several times faster than sorting rows. So only keys are sorted, and each row then looks up its
slot: ``2 k + 1`` when it equals pivot ``k``, and ``2 k`` when it lies in the gap below that pivot. The grid only
says where to start looking. Exact comparisons decide.
"""

from collections.abc import Sequence

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Floats, Integers, Numbers

Grid = tuple[Floats, Integers, float, float, bool]
"""The padded pivots, the first pivot of each cell, and the origin, scale and kind of the map from key to cell."""

Columns = Sequence[Numbers | None]
"""None stands for a column of ones."""

PADDING = 4


@kernel
def keys_where(keys: Numbers, marks: Numbers) -> Floats:
    """The keys of the rows whose mark is not zero."""
    kept = np.empty(len(keys) + 1)
    count = np.uint64(0)
    for row in range(len(keys)):
        kept[count] = keys[row]
        count += np.uint64(marks[row] != 0)
    return kept[:count]


@kernel
def _coordinate(key: float, logarithmic: bool) -> float:
    # The bits of a positive float grow like its logarithm. Made the mantissa of 2^52, they vectorise as a float.
    bits = np.float64(key if key > 0.0 else 0.0).view(np.uint64)
    logarithm = np.uint64((bits >> np.uint64(12)) | np.uint64(0x433 << 52)).view(np.float64)
    return logarithm if logarithmic else key


@kernel
def _cell(key: float, origin: float, scale: float, logarithmic: bool, last: float) -> np.uint32:
    position = (_coordinate(key, logarithmic) - origin) * scale
    position = position if position > 0.0 else 0.0  # Also catches NaN, from an infinite key.
    return np.uint32(np.int32(position if position < last else last))


@kernel
def grid_of(sorted_keys: Floats) -> Grid:
    """Index the distinct values among sorted keys."""
    pivots = np.empty(len(sorted_keys) + PADDING)
    count, previous = 0, np.nan
    for key in sorted_keys:
        pivots[count] = key
        count += key != previous
        previous = key
    for pad in range(PADDING):
        pivots[count + pad] = np.inf

    # Ignore outliers, and take whichever scale puts the median nearer the middle.
    trimmed = count >> 10
    low, middle, high = pivots[trimmed], pivots[count >> 1], pivots[count - 1 - trimmed]
    logarithmic = low > 0 and middle < (np.sqrt(low * high) + (low + high) / 2) / 2
    origin = _coordinate(low, logarithmic)
    cells = 2 * count + 1
    scale = cells / (_coordinate(high, logarithmic) - origin) if high > low else 0.0

    firsts = np.zeros(cells + 1, np.uint32)
    for pivot in range(count):
        firsts[_cell(pivots[pivot], origin, scale, logarithmic, cells - 1.0) + np.uint32(1)] += 1
    running = np.uint32(0)
    for cell in range(cells + 1):
        running += firsts[cell]
        firsts[cell] = running
    return pivots[: count + PADDING], firsts, origin, scale, logarithmic


@kernel
def rough_ranks(keys: Numbers, firsts: Integers, origin: float, scale: float, logarithmic: bool) -> Integers:
    """How many pivots lie in cells below each key's own. Takes the parts of a grid after its pivots."""
    ranks = np.empty(len(keys), np.uint32)
    # Short loops vectorise, and let the processor overlap their cache misses.
    for row in range(len(keys)):
        ranks[row] = _cell(np.float64(keys[row]), origin, scale, logarithmic, len(firsts) - 2.0)
    for row in range(len(keys)):
        ranks[row] = firsts[ranks[row]]
    return ranks


@kernel
def slots_of(
    keys: Numbers, pivots: Floats, firsts: Integers, origin: float, scale: float, logarithmic: bool
) -> Integers:
    """Each key's slot. Takes the parts of a grid."""
    slots = rough_ranks(keys, firsts, origin, scale, logarithmic)
    last, one, two = len(firsts) - 2.0, np.uint64(1), np.uint64(2)
    for row in range(len(keys)):
        key, at = np.float64(keys[row]), np.uint64(slots[row])
        at += np.uint64(pivots[at] < key) + np.uint64(pivots[at + one] < key) + np.uint64(pivots[at + two] < key)
        if pivots[at] < key:
            end = np.uint64(firsts[_cell(key, origin, scale, logarithmic, last) + np.uint32(1)])
            while end - at > one:
                half = (at + end) >> one
                at, end = (half, end) if pivots[half] < key else (at, half)
            at = end
        slots[row] = two * at + np.uint64(pivots[at] == key)
    return slots


@kernel
def tally(slots: Integers, values: Numbers | None, weights: Numbers | None, sums: Floats) -> None:
    """Add each row's value times its weight to its slot. None stands for ones."""
    for row in range(len(slots)):
        amount = 1.0
        if values is not None:
            amount *= values[row]
        if weights is not None:
            amount *= weights[row]
        # Zero can be added anywhere, so it goes to a low slot, which is in the cache.
        sums[slots[row] & np.uint32(0xFF | -np.int32(amount != 0))] += amount


@kernel
def rows_in(slots: Integers, chosen: Numbers) -> Integers:
    """The rows whose slot is chosen."""
    rows = np.empty(len(slots) + 1, np.int64)
    count = np.uint64(0)
    for row in range(len(slots)):
        rows[count] = row
        count += np.uint64(chosen[slots[row]])
    return rows[:count]


def add_by_slot(slots: Integers, columns: Columns, weights: Numbers | None, sums: Floats) -> Floats:
    """Add each weighted column to its row of ``sums``."""
    for index, column in enumerate(columns):
        tally(slots, column, weights, sums[index])
    return sums


def slot_keys(grid: Grid) -> Floats:
    """Keys in the order of the slots. A gap has that of the pivot below it."""
    return np.concatenate([[-np.inf], pivots_of(grid).repeat(2), [np.inf]])


def pivots_of(grid: Grid) -> Floats:
    return grid[0][:-PADDING]


def slot_count(grid: Grid) -> int:
    # One more than the gaps and pivots: an infinite key that is no pivot equals the padding.
    return 2 * (len(grid[0]) - PADDING) + 2
