"""The PDF report. Typst gets the content as JSON, so that no text is ever read as markup."""

import json
import math
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from riskrank.report.blocks import Block, Figure, Reportable, ReportTable
from riskrank.report.document import Chapter, Document, Part
from riskrank.report.formats import printable
from riskrank.report.grid import INTERVAL, grid_of, panels, widths_of
from riskrank.report.layout import is_narrow, rows_of
from riskrank.report.pictures import pdf_of

_ROOM, _HALF_ROOM, _GAP = 112, 53, 2
"""In digits of a table's type."""
_MOST_UNBROKEN = 15
"""A table of more rows than this, or of very long labels, may run on to the next page."""
_CHART_WIDTH, _HALF_CHART_WIDTH = 830, 400
_AS_THEY_ARE = ("title", "source", "statement", "recommendation", "reasons", "highlights")


def content(result: Reportable) -> bytes:
    document, typesetter = Document(result.reports("page")), _Typesetter()
    data = vars(document) | {"interval": INTERVAL, "parts": [typesetter.part(part) for part in document.parts]}
    sources = typesetter.charts | {
        "main.typ": (files("riskrank.report") / "templates" / "report.typ").read_bytes(),
        "report.json": json.dumps(_printable(data)).encode(),
    }
    with TemporaryDirectory(prefix="riskrank-") as folder:
        for name, source in sources.items():
            Path(folder, name).write_bytes(source)
        return typst.compile(Path(folder, "main.typ"))


class _Typesetter:
    def __init__(self) -> None:
        self.charts: dict[str, bytes] = {}

    def part(self, part: Part) -> dict[str, Any]:
        report = part.report
        return {
            **{key: getattr(report, key) for key in _AS_THEY_ARE},
            "anchor": part.anchor,
            "anchors": part.anchors,
            "particulars": part.particulars,
            "totals": [(column.heading, column.values[0]) for column in grid_of(report.totals).columns],
            "rules": report.rules and _table(report.rules, _ROOM),
            "opening": [[self.block(block, alone=True) | {"narrow": False}] for block in report.opening],
            "figures": self.rows(report.figures),
            "front": [self.chapter(chapter) for chapter in part.front],
            "back": [self.chapter(chapter) for chapter in part.back],
        }

    def chapter(self, chapter: Chapter) -> dict[str, Any]:
        return chapter._asdict() | {"blocks": self.rows(chapter.blocks)}

    def rows(self, blocks: Sequence[Block]) -> list[list[dict[str, Any]]]:
        return [[self.block(block, alone=len(row) == 1) for block in row] for row in rows_of(blocks, _HALF_ROOM)]

    def block(self, block: Block, *, alone: bool) -> dict[str, Any]:
        kind = {"kind": type(block).__name__}
        if isinstance(block, Figure):
            name = f"chart-{len(self.charts)}.pdf"
            self.charts[name] = pdf_of(block.chart, _CHART_WIDTH if alone else _HALF_CHART_WIDTH)
            return kind | {"title": block.chart.title, "reading": block.chart.reading, "file": name}
        if isinstance(block, ReportTable):
            narrow = is_narrow(block, _HALF_ROOM)
            return _table(block, _HALF_ROOM if narrow else _ROOM) | {"narrow": narrow}
        return kind | block._asdict()


def _table(table: ReportTable, room: int) -> dict[str, Any]:
    grid = grid_of(table)
    split = [
        [
            column._asdict() | {"width": width + _GAP, "interval_width": column.interval_width + _GAP}
            for column, width in zip(panel, widths_of(panel, room, _GAP), strict=True)
        ]
        for panel in panels(grid, room, _GAP)
    ]
    lines = sum(
        math.ceil(len(max(row, key=len)) / 14) for row in zip(*(one.values for one in grid.columns), strict=True)
    )
    long = len(grid.details) > _MOST_UNBROKEN or lines > 3 * _MOST_UNBROKEN
    layout = {"kind": "ReportTable", "long": long, "panels": split, "details_are": table.details_are}
    return grid._asdict() | {"columns": None} | layout


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _printable(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(part) for part in value]
    return printable(value, lines=True) if isinstance(value, str) else value
