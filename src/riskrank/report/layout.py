"""Which blocks stand side by side on a page."""

from collections.abc import Sequence

from riskrank.report.blocks import Block, Figure, ReportTable
from riskrank.report.drawing import HeatMap
from riskrank.report.grid import grid_of, width_of

_MOST_CELLS_IN_HALF = 8


def rows_of(blocks: Sequence[Block], half: int) -> list[list[Block]]:
    """Charts go in pairs, as do tables up to ``half`` characters wide. A chart left over takes such a table."""
    charted = {block.chart.title for block in blocks if isinstance(block, Figure)}

    def go_together(left: Block, right: Block) -> bool:
        if is_wide(left) or is_wide(right):
            return False
        if isinstance(left, Figure) and is_narrow(right, half):
            return isinstance(right, ReportTable) and right.title not in charted - {left.chart.title}
        if isinstance(left, Figure):
            return isinstance(right, Figure)
        return is_narrow(left, half) and is_narrow(right, half)

    rows: list[list[Block]] = []
    for block in blocks:
        if rows and len(rows[-1]) == 1 and go_together(rows[-1][0], block):
            rows[-1].append(block)
        else:
            rows.append([block])
    return rows


def is_wide(block: Block) -> bool:
    """Whether it is a heat map whose cells need the whole width."""
    chart = block.chart if isinstance(block, Figure) else None
    return isinstance(chart, HeatMap) and len(chart.x.labels) > _MOST_CELLS_IN_HALF


def is_narrow(block: Block, half: int) -> bool:
    """Whether it is a table that fits with none of its text wrapped."""
    if not isinstance(block, ReportTable) or any(block.details) or not block.keys:
        return False
    columns = grid_of(block).columns
    wrapped = sum(column.most - column.least for column in columns if not column.numeric)
    return width_of(columns, 2) + wrapped <= half
