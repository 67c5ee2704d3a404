"""Sums over the slots of many columns, and of many pairs of columns, in one pass."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from riskrank.ranking.compiling import kernel
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Floats, Integers, Rows
from riskrank.search.axes import Axis

Crossing = tuple[Axis, Axis | None]
"""One column, or two."""
Terms = Callable[[Batch], Sequence[Floats]]

_LANES = 4
"""So many terms are added by one instruction."""
_BLOCK_ROWS = 4096
"""Their terms stay in the cache while they are added to every table."""
_MOST_JOINT_SLOTS, _MOST_BUNDLED = 30, 40
"""Joint tables are larger, so beyond so many columns they would not fit in a pass."""
_MOST_SUMS = 1 << 21
"""In one pass. An engine may hold a few dozen copies of them."""


def table_sums(
    rows: Rows, crossings: Sequence[Crossing], reads: Sequence[str], terms: Terms, count: int
) -> list[Floats]:
    """For each crossing, its slots-by-slots-by-terms sums of the ``count`` terms. One column has a second of one slot.

    Terms are added four at a time, and rows on which all four are zero cost next to nothing.
    """
    groups = -(-count // _LANES)
    return [
        table[..., :count]
        for some in _passes(crossings, _MOST_SUMS // (groups * _LANES))
        for table in _sum_once(rows, some, reads, terms, groups)
    ]


def _shape(crossing: Crossing) -> tuple[int, int]:
    first, second = crossing
    return first.size, second.size if second else 1


def _passes(crossings: Sequence[Crossing], most_cells: int) -> Iterator[list[Crossing]]:
    waiting: list[Crossing] = []
    cells = 0
    for crossing in crossings:
        height, width = _shape(crossing)
        if waiting and cells + height * width > most_cells:
            yield waiting
            waiting, cells = [], 0
        waiting.append(crossing)
        cells += height * width
    if waiting:
        yield waiting


def _bundles(axes: Sequence[Axis]) -> list[tuple[Axis, ...]]:
    """Columns of few slots share one code, so that one table holds the sums of several pairs."""
    bundles: list[tuple[Axis, ...]] = []
    for axis in sorted(axes, key=lambda axis: -axis.size):
        roomy = (at for at, bundle in enumerate(bundles) if _size(bundle) * axis.size <= _MOST_JOINT_SLOTS)
        if (at := next(roomy, None)) is None:
            bundles.append((axis,))
        else:
            bundles[at] += (axis,)
    return bundles


def _size(bundle: Sequence[Axis]) -> int:
    return math.prod(axis.size for axis in bundle)


def _sum_once(rows: Rows, crossings: list[Crossing], reads: Sequence[str], terms: Terms, groups: int) -> list[Floats]:
    axes = list(dict.fromkeys(axis for crossing in crossings for axis in crossing if axis))
    bundles = [(), *(_bundles(axes) if len(axes) <= _MOST_BUNDLED else [(axis,) for axis in axes])]
    positions = {axis: position for position, bundle in enumerate(bundles) for axis in bundle}
    homes = [tuple(sorted([0, *{positions[axis] for axis in crossing if axis}])[-2:]) for crossing in crossings]
    joint = np.array(list(dict.fromkeys(homes)))
    shapes = np.array(list(map(_size, bundles)))[joint]
    starts = np.append(0, shapes.prod(axis=1).cumsum())
    layout = np.column_stack([joint, shapes[:, 1], starts[:-1]])
    columns = unique([axis.column for axis in axes])

    def place(batch: Batch, length: int) -> Integers:
        slots = np.zeros((len(bundles), length), np.int32)
        for bundle, own in zip(bundles, slots, strict=True):
            for axis in bundle:
                axis.place(batch, own)
        return slots

    def visit(batch: Batch) -> Floats:
        sums, found = _aligned_zeros(groups * starts[-1]).reshape(groups, -1, _LANES), terms(batch)
        for group, own in enumerate(sums):
            some, placed = found[group * _LANES : (group + 1) * _LANES], batch
            kept = np.flatnonzero(np.logical_or.reduce([term != 0 for term in some]))
            if len(kept) < 0.8 * len(some[0]):
                some, placed = [term.take(kept) for term in some], {name: batch[name].take(kept) for name in columns}
            values = _aligned_zeros(len(some[0]))
            for lane, term in enumerate(some):
                values[:, lane] = term
            _add_to_tables(place(placed, len(values)), values, layout, own)
        return sums

    cells = np.hstack(list(rows.total(visit, unique(columns, reads))))
    tables = dict(zip(dict.fromkeys(homes), np.split(cells, starts[1:-1]), strict=True))
    return [
        _margin(tables[home], bundles[home[0]] + bundles[home[1]], crossing)
        for crossing, home in zip(crossings, homes, strict=True)
    ]


def _margin(table: Floats, axes: tuple[Axis, ...], crossing: Crossing) -> Floats:
    """Sum out the columns of a joint table that are not in the crossing."""
    kept = [*(axes.index(axis) for axis in crossing if axis), len(axes)]
    kept_last = np.moveaxis(table.reshape(*(axis.size for axis in axes), -1), kept, range(-len(kept), 0))
    margin: Floats = kept_last.reshape(-1, *_shape(crossing), table.shape[-1]).sum(axis=0)
    return margin


def _aligned_zeros(length: int) -> Floats:
    """So many rows of lanes, none of which straddles two lines of the cache."""
    spare = np.zeros((length + 1) * _LANES)
    skipped = -spare.ctypes.data // spare.itemsize % _LANES
    return spare[skipped : skipped + length * _LANES].reshape(length, _LANES)


@intrinsic  # type: ignore[untyped-decorator]
def _add_lanes(_: Any, sums: Any, cell: Any, values: Any, row: Any) -> Any:
    """``sums[cell] += values[row]`` as one vector addition, over twice as fast as the four that Numba would make."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(array: int, index: int) -> Any:
            start = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            vector = ir.VectorType(ir.DoubleType(), _LANES)
            return builder.gep(builder.bitcast(start, vector.as_pointer()), [arguments[index]])

        target, source = address(0, 1), address(2, 3)
        builder.store(builder.fadd(builder.load(target, align=8), builder.load(source, align=8)), target, align=8)

    return numba.void(sums, numba.intp, values, numba.intp), generate


@kernel
def _add_to_tables(slots: Integers, values: Floats, layout: Integers, sums: Floats) -> None:
    for block in range(0, len(values), _BLOCK_ROWS):
        stop = block + _BLOCK_ROWS
        some = values[block:stop]
        for first, second, width, start in layout:
            down, across, table = slots[first, block:stop], slots[second, block:stop], sums[start:]
            for row in range(len(some)):
                _add_lanes(table, down[row] * width + across[row], some, row)
