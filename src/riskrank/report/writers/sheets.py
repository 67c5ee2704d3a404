"""The sheets of a workbook, on which text is never a formula and is never cut in silence."""

import math
import re
import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any

from riskrank.errors import InputError
from riskrank.report.blocks import MARKS, Cell, Column, Marked, Number
from riskrank.report.drawing import GREY, INK, STATUS_COLOURS, colour
from riskrank.report.formats import fitted, printable

_LAST_ROW, _LONGEST_TEXT, _LONGEST_NAME = 1_048_576, 32_767, 31
_NOT_IN_A_NAME = re.compile(r"(?:[^\w%.,()+-]|[^\0-\uffff])+")
_NARROWEST, _WIDEST = 11, 64
_PROSE_WIDTHS = (24, *[14] * 7)
_LINE_HEIGHT, _MOST_LINES = 15, 24
"""A row can be no higher than 409 points."""
_LOOKS: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "caption": {"bold": True, "font_size": 12, "font_color": colour(0)},
    "heading": {"bold": True, "bg_color": "#eef2f6", "bottom": 1, "text_wrap": True, "valign": "bottom"},
    "text": {"text_wrap": True},
    "strong": {"text_wrap": True, "bold": True},
    "note": {"text_wrap": True, "font_color": GREY},
    "link": {"font_color": colour(0), "underline": 1},
}


class Book:
    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self.names = {"history"}  # Excel keeps this one for itself.
        plain = {"font_color": INK, "align": "left", "valign": "top"}
        self.format = cache(lambda look, **more: workbook.add_format(plain | _LOOKS[look] | more))

    def sheet(self, title: str) -> "Sheet":
        """Named with as much of both ends of the title as Excel allows."""
        whole = _NOT_IN_A_NAME.sub(" ", title.replace("A/E", "AE")).strip()
        name = whole if len(whole) <= _LONGEST_NAME else f"{whole[:19]}…{whole[-11:]}"
        stem, number = name[: _LONGEST_NAME - 6], 1
        while not name or name.lower() in self.names:
            number += 1
            name = f"{stem} {number}".strip()
        self.names.add(name.lower())
        return Sheet(self, self.workbook.add_worksheet(name))


class Sheet:
    """Filled from the top down."""

    def __init__(self, book: Book, page: Any) -> None:
        self.book, self.page, self.row = book, page, 0
        self.name: str = page.name
        self.widths: dict[int, int] = {}
        page.set_landscape()
        page.set_paper(9)
        page.fit_to_pages(1, 0)
        page.set_header("&L&A")

    def tidy(self, columns: Sequence[Column]) -> None:
        """One table and nothing else, under a heading row that stays in view."""
        self.table(columns)
        self.page.freeze_panes(1, 1)
        self.page.repeat_rows(0)
        self.page.autofilter(0, 0, self.row - 1, len(columns) - 1)

    def table(self, columns: Sequence[Column]) -> None:
        for at, column in enumerate(columns):
            words = [word + "  " for word in column.heading.split()]  # A filter's button needs room.
            self.widen(at, max(_NARROWEST, 2 + max(map(len, [*words, *map(_shown, column.cells), ""]))))
            self.cell(at, column.heading, "heading", align="right" if column.numeric else "left", indent=int(at > 0))
        self.row += 1
        for cells in zip(*(column.cells for column in columns), strict=True):
            for at, cell in enumerate(cells):
                self.cell(at, cell, "text", indent=int(at > 0))
            lines = max((_lines(cell, _WIDEST) for cell in cells if isinstance(cell, str)), default=1)
            if lines > 1:
                self.page.set_row(self.row, min(lines, _MOST_LINES) * _LINE_HEIGHT)
            self.row += 1

    def widen(self, at: int, width: int) -> None:
        if width > self.widths.get(at, 0):
            self.widths[at] = width
            self.page.set_column(at, at, min(width, _WIDEST))

    def start_prose(self) -> None:
        self.page.hide_gridlines(2)
        for at, width in enumerate(_PROSE_WIDTHS):
            self.widen(at, width)

    def line(self, text: str, look: str) -> None:
        self.cell(0, text, look)
        self.page.set_row(self.row, 1.5 * _LOOKS[look]["font_size"])
        self.row += 1

    def prose(self, text: str, look: str, name: str = "") -> None:
        """Across several columns, and over several rows if it is long. Excel does not fit a row to merged cells."""
        first = 1 if name else 0
        room = round(sum(_PROSE_WIDTHS[first:]) * 0.95)
        if name:
            self.cell(0, name, "strong")
        for piece in _pieces(printable(text, lines=True), room):
            self.page.merge_range(self.row, first, self.row, len(_PROSE_WIDTHS) - 1, "", self.book.format(look))
            self.page.set_row(self.row, _lines(piece, room) * _LINE_HEIGHT)
            self.cell(first, piece, look)
            self.row += 1

    def cell(self, at: int, cell: Cell, look: str, **more: Any) -> None:
        if self.row >= _LAST_ROW:
            raise InputError("The tables have more rows than an Excel sheet holds. Save the result as .json.")
        mark = ""
        if not isinstance(cell, str) and cell.status:
            mark = f"{MARKS[cell.status]} "
            more |= zip(("font_color", "bg_color"), STATUS_COLOURS[cell.status], strict=True)
        if isinstance(cell, Number):
            if cell.value is not None:
                # Behind a mark, the general format no longer rounds to fit its column.
                shown = fitted([cell.value], cell.style.digits) if mark and cell.style.kind == "general" else cell.style
                style = self.book.format(look, **more | {"align": "right", "num_format": shown.excel(mark)})
                self.page.write_number(self.row, at, cell.value, style)
            return
        text = printable(mark + cell.text if isinstance(cell, Marked) else cell, lines=True)
        if len(text) > _LONGEST_TEXT:
            text = f"[Cut from {len(text):,} characters, to fit a cell] {text}"[:_LONGEST_TEXT]
        if text.startswith("<r>"):  # Whole, XlsxWriter would take it for rich text's XML.
            self.page.write_rich_string(self.row, at, text[0], text[1], text[2:], self.book.format(look, **more))
        elif text:
            self.page.write_string(self.row, at, text, self.book.format(look, **more))


def _shown(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return "  " + (cell.text if isinstance(cell, Marked) else cell.style.text(cell.value or 0))


def _lines(text: str, room: int) -> int:
    return sum(math.ceil(len(line) / room) or 1 for line in text.split("\n"))


def _pieces(text: str, room: int) -> list[str]:
    """Each short enough for one row."""
    if _lines(text, room) <= _MOST_LINES:
        return [text]
    return [piece for line in text.split("\n") for piece in textwrap.wrap(line, room * _MOST_LINES)]
