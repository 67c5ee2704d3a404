"""A cell of two columns among its neighbours, in a grid small enough for a heat map."""

from itertools import pairwise

import numpy as np

from riskrank.ranking.rows import Floats
from riskrank.records import Record
from riskrank.search.axes import Axis
from riskrank.search.cells import ACTUAL, EXPECTED

_MOST_LABELS = 8
_RANGES_EACH_SIDE = 3
_LEAST_SHOWN = 1 / 3
"""Of the expected amount that a cell needs. A thinner square is left empty."""


class Grid(Record):
    rows: list[str]
    columns: list[str]
    relative: list[list[float | None]]


def grid_around(axes: tuple[Axis, Axis], runs: tuple[slice, slice], table: Floats, least_expected: float) -> Grid:
    """The cell is one square. ``table`` holds the sums of the two columns' slots."""
    expected = table[..., EXPECTED] * table[..., ACTUAL].sum() / table[..., EXPECTED].sum()
    down, across = _runs(axes[0], runs[0], expected.sum(axis=1)), _runs(axes[1], runs[1], expected.sum(axis=0))

    def relative(row: slice, column: slice) -> float | None:
        due = expected[row, column].sum()
        actual = table[row, column, ACTUAL].sum()
        return float(actual / due) if due > 0 and max(due, actual / 2) >= _LEAST_SHOWN * least_expected else None

    return Grid(
        [axes[0].describe(run.start, run.stop) for run in down],
        [axes[1].describe(run.start, run.stop) for run in across],
        [[relative(row, column) for column in across] for row in down],
    )


def _runs(axis: Axis, own: slice, sizes: Floats) -> list[slice]:
    if not axis.is_ordered:
        largest = np.argsort(-(sizes / sizes.sum()).round(9), kind="stable")[:_MOST_LABELS].tolist()
        return [slice(slot, slot + 1) for slot in sorted({*largest, own.start})]
    cuts = {own.start, own.stop, axis.size}
    for start, stop in ((0, min(own.start, axis.in_order)), (min(own.stop, axis.in_order), axis.in_order)):
        cuts.update(np.linspace(start, stop, _RANGES_EACH_SIDE + 1).round().astype(int).tolist())
    return [slice(start, stop) for start, stop in pairwise(sorted(cuts))]
