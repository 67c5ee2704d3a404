"""The Excel report: every table in full, a sheet to a section, with numbers as numbers."""

import io
import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import xlsxwriter

from riskrank.errors import InputError
from riskrank.report.blocks import (
    MARKS,
    Block,
    Cell,
    Column,
    Facts,
    Figure,
    Marked,
    Number,
    Remarks,
    Report,
    Reportable,
    ReportTable,
    title_of,
)
from riskrank.report.drawing import GREY, INK, colour
from riskrank.report.formats import printable
from riskrank.report.pictures import png_of

_LAST_ROW = 1_048_576
_FIRST_WIDTH, _WIDTH, _WIDEST, _PROSE_COLUMNS = 24, 14, 64, 7
_LINE_HEIGHT, _TALLEST = 15, 409
_CHART_WIDTH, _PPI = 500, 144
_LOOKS: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "caption": {"bold": True, "font_size": 12, "font_color": colour(0)},
    "heading": {"bold": True, "bg_color": "#eef2f6", "bottom": 1, "text_wrap": True, "valign": "bottom"},
    "text": {"text_wrap": True},
    "strong": {"text_wrap": True, "bold": True},
    "note": {"text_wrap": True, "font_color": GREY},
    "number": {"align": "right"},
}


def content(result: Reportable) -> bytes:
    output = io.BytesIO()
    reports = result.reports("workbook")
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"title": printable(title_of(reports))[:255]})
        writer = _Writer(book)
        for number, (report, page) in enumerate(zip(reports, result.reports("page"), strict=True), 1):
            writer.prefix = f"{number} " if len(reports) > 1 else ""
            writer.report(report)
            writer.charts(page)
    return output.getvalue()


class _Writer:
    def __init__(self, book: Any) -> None:
        self.book, self.prefix, self.row = book, "", 0
        self.sheet: Any = None
        self.widths: dict[int, int] = {}
        self.format = cache(
            lambda look, **more: book.add_format(
                {"font_color": INK, "align": "left", "valign": "top"} | _LOOKS[look] | more
            )
        )

    def report(self, report: Report) -> None:
        self.start(report.target if self.prefix else "Summary", report.title, f"{report.statement}. {report.source}")
        self.prose(report.verdict, "strong")
        self.row += 1
        self.blocks([report.totals, report.headline, *report.notices])
        for section in [*report.sections, report.appendix]:
            if any(not isinstance(block, Figure) for block in section.blocks):
                self.start(section.title, section.title, section.lead)
                self.blocks(section.blocks)
        if curves := report.curve_tables:
            self.start("Curves", "Points of the curves", "Every point that the result holds.")
            self.blocks(curves)

    def charts(self, report: Report) -> None:
        charts = {exhibit.chart.title: exhibit.chart for exhibit in report.all_figures}
        self.start("Charts", "Charts", "These are pictures. Their figures are on the other sheets.")
        for chart in charts.values():
            picture = png_of(chart, _CHART_WIDTH, _PPI)
            options = {"image_data": io.BytesIO(picture), "description": printable(chart.title)}
            self.sheet.insert_image(self.row, 0, "chart.png", options)
            points = int.from_bytes(picture[20:24]) * 72 / _PPI  # The height, from the PNG's header.
            self.row += math.ceil(points / _LINE_HEIGHT) + 1

    def start(self, name: str, title: str, lead: str) -> None:
        self.sheet, self.row = self.book.add_worksheet(self.prefix + name), 0
        self.sheet.hide_gridlines(2)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        self.widths = {}
        for at in range(_PROSE_COLUMNS + 1):
            self.widen(at, _WIDTH if at else _FIRST_WIDTH)
        self.sheet.set_row(0, 24)
        self.line([title], "title")
        self.prose(lead, "note")
        self.row += 1

    def widen(self, at: int, width: int) -> None:
        if width > self.widths.get(at, 0):
            self.widths[at] = width
            self.sheet.set_column(at, at, min(width, _WIDEST))

    def blocks(self, blocks: Sequence[Block]) -> None:
        for block in blocks:
            if isinstance(block, Figure):
                continue
            self.line([block.title], "caption")
            if isinstance(block, Remarks):
                for remark in block.remarks:
                    self.prose(f"{remark.text} {remark.advice}".strip(), "text", remark.tag)
            elif isinstance(block, Facts):
                for name, text in block.facts:
                    self.prose(text, "text", name)
            else:
                self.table(block)
            self.row += 1

    def table(self, table: ReportTable) -> None:
        reasons = [
            " ".join(dict.fromkeys(cell.reason for cell in cells if isinstance(cell, Number) and cell.reason))
            for cells in zip(*(column.cells for column in table.columns), strict=True)
        ]
        remarks = [Column(table.details_are, table.details), Column("Why undefined", reasons)]
        columns = [part for column in table.columns for part in _with_intervals(column)]
        columns += [column for column in remarks if not column.blank]
        for at, column in enumerate(columns):
            texts = (
                cell.style.text(cell.value or 0) if isinstance(cell, Number) else str(cell) for cell in column.cells
            )
            self.widen(at, max(_WIDTH, 2 + max(map(len, [*texts, column.heading]))))
            side = {"align": "right"} if column.numeric else {"indent": int(at > 0)}
            self.cell(at, column.heading, "heading", **side)
        self.row += 1
        for cells in zip(*(column.cells for column in columns), strict=True):
            self.line(cells, "text")
        for note in table.notes:
            self.prose(note, "note")

    def line(self, cells: Sequence[Cell], look: str) -> None:
        for at, cell in enumerate(cells):
            self.cell(at, cell, look, indent=int(at > 0))
        self.row += 1

    def prose(self, text: str, look: str, name: str = "") -> None:
        """Across several columns. Excel does not fit a row to merged cells, so its height is worked out."""
        first = 1 if name else 0
        room = (_PROSE_COLUMNS * _WIDTH + (0 if name else _FIRST_WIDTH)) * 0.95
        lines = sum(math.ceil(len(line) / room) or 1 for line in text.split("\n"))
        self.sheet.merge_range(self.row, first, self.row, _PROSE_COLUMNS, "", self.format(look))
        self.sheet.set_row(self.row, min(lines * _LINE_HEIGHT, _TALLEST))
        if name:
            self.cell(0, name, "strong")
        self.cell(first, text, look)
        self.row += 1

    def cell(self, at: int, cell: Cell, look: str, **more: Any) -> None:
        if self.row >= _LAST_ROW:
            raise InputError("The tables have more rows than an Excel sheet holds. Save the result as .json.")
        if isinstance(cell, Marked):
            cell = f"{MARKS[cell.status]} {cell.text}"
        if isinstance(cell, Number):
            pattern = cell.style.excel(f"{MARKS[cell.status]} " if cell.status else "")
            if cell.value is not None:
                self.sheet.write_number(self.row, at, cell.value, self.format("number", num_format=pattern))
        elif (text := printable(cell, lines=True)).startswith("<r>"):
            # Whole, XlsxWriter would take it for rich text's XML.
            self.sheet.write_rich_string(self.row, at, text[0], text[1], text[2:], self.format(look, **more))
        elif text:
            self.sheet.write_string(self.row, at, text, self.format(look, **more))


def _with_intervals(column: Column) -> Iterator[Column]:
    yield column
    for end in ("low", "high"):
        cells = [Number(getattr(cell, end), cell.style) if isinstance(cell, Number) else "" for cell in column.cells]
        if not (limit := Column(f"95% {end}", cells)).blank:
            yield limit
