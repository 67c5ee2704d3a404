"""Which blocks stand side by side on a page."""

from collections.abc import Iterable

from riskrank.report.blocks import Block, Exhibit, Table
from riskrank.report.grid import grid_of, width_of


def rows_of(blocks: Iterable[Block], half: int) -> list[list[Block]]:
    """Charts go in pairs, as do tables up to ``half`` characters wide. A chart left over takes such a table."""
    rows: list[list[Block]] = []
    waiting: Block | None = None
    for block in blocks:
        small = isinstance(block, Exhibit) or (isinstance(block, Table) and _width(block) <= half)
        if small and waiting and not (isinstance(waiting, Table) and isinstance(block, Exhibit)):
            rows[-1].append(block)
            waiting = None
        else:
            rows.append([block])
            waiting = block if small else None
    return rows


def _width(table: Table) -> int:
    return width_of(grid_of(table).columns, 2)
