"""Tables as a spreadsheet wants them: one heading row, and one unrounded value to a cell."""

import re
from collections.abc import Iterator

from riskrank.report.blocks import Cell, Column, Facts, Marked, Number, Remarks, ReportTable
from riskrank.report.formats import printable

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?%?")


def tidy_columns(table: ReportTable) -> list[Column]:
    """Intervals, statuses, flags and the reasons for undefined figures get columns of their own."""
    reasons = [
        " ".join(dict.fromkeys(cell.reason for cell in cells if isinstance(cell, Number) and cell.reason))
        for cells in zip(*(column.cells for column in table.columns), strict=True)
    ]
    remarks = [Column(table.details_are, table.details), Column("Why undefined", reasons)]
    columns = [part for column in table.columns for part in (column, *_companions(column))]
    return columns + [column for column in remarks if not column.blank]


def plain_rows(table: ReportTable) -> list[list[float | str | None]]:
    """For a CSV file or the clipboard, where only an apostrophe keeps text from being run as a formula."""
    columns = [[_plain(cell) for cell in (column.heading, *column.cells)] for column in tidy_columns(table)]
    return [list(row) for row in zip(*columns, strict=True)]


def as_table(block: ReportTable | Remarks | Facts) -> ReportTable:
    if isinstance(block, ReportTable):
        return block
    if isinstance(block, Facts):
        headings, rows = ["Item", "Value"], [list(fact) for fact in block.facts]
    else:
        headings = ["Kind", "Remark", "Advice", "Evidence"]
        rows = [[one.tag, one.text, one.advice, one.evidence] for one in block.remarks]
    return ReportTable(block.title, [Column(heading, [row[at] for row in rows]) for at, heading in enumerate(headings)])


def _companions(column: Column) -> Iterator[Column]:
    numbers = [cell if isinstance(cell, Number) else None for cell in column.cells]
    low = Column(f"{column.heading} 95% low", [Number(one.low, one.style) if one else "" for one in numbers])
    high = Column(f"{column.heading} 95% high", [Number(one.high, one.style) if one else "" for one in numbers])
    status = Column(f"{column.heading} status", [one.status or "" if one else "" for one in numbers])
    return (companion for companion in (low, high, status) if not companion.blank)


def _plain(cell: Cell) -> float | str | None:
    if isinstance(cell, Number):
        return cell.value
    text = printable(cell.text if isinstance(cell, Marked) else cell)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
