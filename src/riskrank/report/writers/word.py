"""The Word report, to be edited: real headings, captions and tables, each in a named style."""

import io
from collections.abc import Mapping, Sequence
from itertools import count, groupby
from typing import Any

from docx.shared import Mm

from riskrank.report.blocks import Block, Facts, Figure, Remark, Remarks, Report, Reportable, ReportTable, Status
from riskrank.report.document import Chapter, Document, Part
from riskrank.report.drawing import GREY, STATUS_COLOURS, Drawing
from riskrank.report.formats import printable
from riskrank.report.grid import INTERVAL, Grid, TextColumn, grid_of, panels, widths_of
from riskrank.report.layout import rows_of
from riskrank.report.pictures import png_of
from riskrank.report.writers.word_parts import TEXT_WIDTH, add_bookmark, add_link, blank_document, element, rgb, shading

_ROOM, _GAP = 108, 2
"""In digits of a table's type."""
_MOST_UNBROKEN = 15
_CHART_WIDTH, _PPI = 800, 160
_TONES: dict[str, Status] = {"problem": "red", "warning": "amber", "good": "green"}


def content(result: Reportable) -> bytes:
    document = Document(result.reports("page"))
    writer = _Writer(document)
    if document.is_pack:
        writer.overview()
    for part in document.parts:
        writer.first_page(part)
    for part in document.parts:
        if document.is_pack:
            writer.heading(f"{part.report.title}: evidence", 1, f"{part.anchor}-front")
        writer.blocks(part.report.figures, part.anchors)
        writer.chapters(part.front, part.anchors)
    for part in document.parts:
        writer.heading(f"{part.report.title}: detail" if document.is_pack else "Detail", 1, f"{part.anchor}-back")
        writer.chapters(part.back, part.anchors)
    output = io.BytesIO()
    writer.word.save(output)
    return output.getvalue()


class _Writer:
    def __init__(self, document: Document) -> None:
        self.document, self.bookmarks = document, count()
        title = printable(document.title)
        self.word = blank_document(title, f"{title[:50]}    riskrank {document.version}")

    def overview(self) -> None:
        self.paragraph(self.document.title, "Title")
        for part in self.document.parts:
            self.heading(part.report.title, 2, f"{part.anchor}-overview")
            add_link(self.verdict(part.report, "Normal"), "In full", part.anchor)
            if part.report.highlights:
                self.remarks(part.report.highlights, part.anchors)
            self.blocks([*filter(None, [part.report.rules])], part.anchors)
        self.sign_off()

    def first_page(self, part: Part) -> None:
        report = part.report
        self.heading(report.title, 1, part.anchor)
        self.paragraph(f"{report.statement}. {report.source}", "Lead")
        totals = grid_of(report.totals).columns
        self.paragraph("; ".join(f"{column.heading} {column.values[0]}" for column in totals), "Lead")
        self.verdict(report, "Verdict")
        self.blocks([*report.opening, Facts("Particulars", part.particulars)], part.anchors)
        if not self.document.is_pack:
            self.sign_off()

    def verdict(self, report: Report, style: str) -> Any:
        paragraph = self.paragraph(report.recommendation, style)
        paragraph.runs[0].bold = True
        paragraph.add_run(printable(report.reasons))
        return paragraph

    def sign_off(self) -> None:
        if self.document.particulars:
            names, texts = zip(*self.document.particulars, strict=True)
            widths = [12 + min(len(text), 60) for text in texts]
            self.paragraph("Particulars", "Caption")
            self.table([names, texts], widths, ["Cell"] * len(names), headed=True)
        if self.document.signatories:
            self.paragraph("Sign-off", "Caption")
            rows = [(f"\n{role}", f"\n{name}", "", "") for role, name in self.document.signatories]
            self.table([("Role", "Name", "Signature", "Date"), *rows], [20, 32, 36, 20], ["Cell"] * 4, headed=True)

    def chapters(self, chapters: Sequence[Chapter], anchors: Mapping[str, str]) -> None:
        for chapter in chapters:
            self.heading(chapter.title, 2, chapter.anchor)
            if chapter.detail:
                add_link(self.paragraph(chapter.lead, "Lead"), "Detail", chapter.detail)
            elif chapter.lead:
                self.paragraph(chapter.lead, "Lead")
            self.blocks(chapter.blocks, anchors)

    def blocks(self, blocks: Sequence[Block], anchors: Mapping[str, str]) -> None:
        for are_figures, run in groupby(blocks, lambda block: isinstance(block, Figure)):
            if are_figures:
                for row in rows_of(list(run), 0):
                    self.figures([one.chart for one in row if isinstance(one, Figure)])
            else:
                self.texts(list(run), anchors)

    def texts(self, blocks: Sequence[Block], anchors: Mapping[str, str]) -> None:
        for block in blocks:
            if isinstance(block, ReportTable):
                self.panels(grid_of(block))
            elif isinstance(block, Facts) and block.facts:
                self.paragraph(block.title, "Caption")
                self.table(block.facts, [24, 84], ["Remark"] * 2, headed=False)
            elif isinstance(block, Remarks) and block.remarks:
                self.paragraph(block.title, "Caption")
                self.remarks(block.remarks, anchors)

    def figures(self, charts: Sequence[Drawing]) -> None:
        """Side by side, in a table with no lines."""
        row = self.word.add_table(1, len(charts)).rows[0]
        row._tr.get_or_add_trPr().append(element("cantSplit"))
        for cell, chart in zip(row.cells, charts, strict=True):
            _fill(cell.paragraphs[0], chart.title, "Caption").paragraph_format.keep_with_next = False
            picture = io.BytesIO(png_of(chart, _CHART_WIDTH // len(charts), _PPI))
            shape = cell.add_paragraph().add_run().add_picture(picture, width=TEXT_WIDTH // len(charts) - Mm(4))
            shape._inline.docPr.set("descr", printable(chart.title))
            _fill(cell.add_paragraph(), chart.reading, "Note")
        self.paragraph("", "Note")  # Word would join this table to the next.

    def remarks(self, remarks: Sequence[Remark], anchors: Mapping[str, str]) -> None:
        cells = self.table([(one.tag, one.text) for one in remarks], [12, 96], ["Remark"] * 2, headed=False)
        for (tag, words), remark in zip(cells, remarks, strict=True):
            _tint(tag, _TONES.get(remark.tone))
            if remark.advice:
                words.paragraphs[0].add_run(f" {printable(remark.advice)}").font.color.rgb = rgb(GREY)
            if remark.evidence in anchors:
                add_link(words.paragraphs[0], printable(f"See {remark.evidence}"), anchors[remark.evidence])

    def panels(self, grid: Grid) -> None:
        if any(grid.details):
            notes = TextColumn("Note", False, grid.details, [], [None] * len(grid.details))
            grid = grid._replace(columns=[*grid.columns, notes])
        for number, panel in enumerate(panels(grid, _ROOM, _GAP)):
            self.paragraph(grid.title + (" (continued)" if number else ""), "Caption")
            self.panel(panel)
        for note in grid.notes:
            self.paragraph(note, "Note")

    def panel(self, panel: Sequence[TextColumn]) -> None:
        texts, widths, styles, places = [], [], [], []  # type: ignore[var-annotated]
        for column, width in zip(panel, widths_of(panel, _ROOM, _GAP), strict=True):
            places.append(len(texts))
            texts.append([column.heading, *column.values])
            widths.append(width + _GAP)
            styles.append("Number" if column.numeric else "Cell")
            if column.intervals:
                texts.append([INTERVAL, *column.intervals])
                widths.append(column.interval_width + _GAP)
                styles.append("Interval")
        _, *rows = self.table(list(zip(*texts, strict=True)), widths, styles, headed=True)
        for column, place in zip(panel, places, strict=True):
            for cells, status in zip(rows, column.statuses, strict=True):
                _tint(cells[place], status)

    def table(
        self, rows: Sequence[Sequence[str]], widths: Sequence[int], styles: Sequence[str], *, headed: bool
    ) -> list[Any]:
        """Returns its cells, row by row. A narrow table is not stretched across the page."""
        table = self.word.add_table(0, len(widths), "Figures")
        table.autofit = False
        table._tbl.tblPr.replace(table._tbl.tblPr[-1], element("tblLook", val="0620" if headed else "0600"))
        for column, width in zip(table.columns, widths, strict=True):
            column.width = int(TEXT_WIDTH * width / max(sum(widths), _ROOM * 2 / 3))
        written = []
        for number, texts in enumerate(rows, 1):
            row = table.add_row()
            if sum(map(len, texts)) < 2000:
                row._tr.get_or_add_trPr().append(element("cantSplit"))
            if headed and number == 1:
                row._tr.get_or_add_trPr().append(element("tblHeader"))
            written.append(row.cells)
            for cell, text, style in zip(written[-1], texts, styles, strict=True):
                paragraph = _fill(cell.paragraphs[0], text, style)
                paragraph.runs[0].bold = (headed and number == 1) or None
                if number < len(rows) <= _MOST_UNBROKEN or number == 1 < len(rows):
                    paragraph.paragraph_format.keep_with_next = True
        return written

    def heading(self, text: str, level: int, anchor: str) -> None:
        paragraph = self.paragraph(text, f"Heading{level}")
        paragraph.paragraph_format.page_break_before = level == 1 or None
        add_bookmark(paragraph, anchor, next(self.bookmarks))

    def paragraph(self, text: str, style: str) -> Any:
        return _fill(self.word.add_paragraph(), text, style)


def _fill(paragraph: Any, text: str, style: str) -> Any:
    paragraph._p.style = style  # By its id: python-docx would search all the styles for each cell.
    paragraph.add_run(printable(text, lines=True))
    return paragraph


def _tint(cell: Any, status: Status | None) -> None:
    if status:
        ink, ground = STATUS_COLOURS[status]
        cell._tc.get_or_add_tcPr().append(shading(ground))
        cell.paragraphs[0].runs[0].font.color.rgb = rgb(ink)
