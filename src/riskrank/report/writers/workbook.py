"""The Excel report: a summary, an index, the charts, and every table in full on a sheet of its own."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import xlsxwriter

from riskrank.report.blocks import Block, Column, Facts, Figure, Number, Remarks, Report, Reportable, ReportTable
from riskrank.report.document import Document
from riskrank.report.drawing import Chart, HeatMap
from riskrank.report.formats import printable
from riskrank.report.tidy import as_table, tidy_columns
from riskrank.report.writers.sheet_charts import draw_charts
from riskrank.report.writers.sheets import Book, Sheet


class _Entry(NamedTuple):
    """A line of the index."""

    sheet: str
    section: str
    holds: str
    notes: str = ""


def content(result: Reportable) -> bytes:
    output, document = io.BytesIO(), Document(result.reports("workbook"))
    with xlsxwriter.Workbook(output, {"in_memory": True}) as workbook:
        workbook.set_properties({"title": printable(document.title)[:255]})
        book = Book(workbook)
        _write_summary(document, book.sheet("Summary"))
        index, entries = book.sheet("Index"), []
        for number, (part, on_page) in enumerate(zip(document.parts, result.reports("page"), strict=True), 1):
            prefix, label = (f"{number} ", f"{part.report.title}: ") if document.is_pack else ("", "")
            written = [*_write_charts(on_page, book, prefix), *_write_tables(part.report, book, prefix)]
            entries += [entry._replace(section=label + entry.section) for entry in written]
        _write_index(entries, index)
    return output.getvalue()


def _write_summary(document: Document, sheet: Sheet) -> None:
    sheet.start_prose()
    if document.is_pack:
        sheet.line(document.title, "title")
        sheet.row += 1
    for report, _, particulars in document.parts:
        sheet.line(report.title, "title")
        sheet.prose(f"{report.statement}. {report.source}", "note")
        sheet.prose(report.verdict, "strong")
        sheet.row += 1
        _write_blocks([*report.opening, Facts("Particulars", particulars)], sheet)
    _write_blocks([Facts("Particulars", [*document.particulars, *document.signatories])], sheet)


def _write_blocks(blocks: Sequence[Block], sheet: Sheet) -> None:
    for block in blocks:
        if isinstance(block, Figure) or not as_table(block).details:
            continue
        sheet.line(block.title, "caption")
        if isinstance(block, ReportTable):
            sheet.table(tidy_columns(block))
            for note in block.notes:
                sheet.prose(note, "note")
        elif isinstance(block, Remarks):
            for remark in block.remarks:
                words = [remark.text, remark.advice, remark.evidence and f"See {remark.evidence} in the index."]
                sheet.prose(" ".join(filter(None, words)), "text", remark.tag)
        else:
            for name, text in block.facts:
                sheet.prose(text, "text", name)
        sheet.row += 1


def _write_charts(report: Report, book: Book, prefix: str) -> Iterator[_Entry]:
    drawings = {figure.chart.title: figure.chart for figure in report.all_figures}.values()
    if charts := [one for one in drawings if isinstance(one, Chart)]:
        gallery, data = book.sheet(f"{prefix}Charts"), book.sheet(f"{prefix}Chart data")
        draw_charts(charts, gallery, data)
        yield _Entry(gallery.name, "Charts", "Every chart")
        yield _Entry(data.name, "Charts", "The points that the charts draw")
    for heat_map in (one for one in drawings if isinstance(one, HeatMap)):
        sheet = book.sheet(prefix + heat_map.title)
        _write_heat_map(heat_map, sheet)
        yield _Entry(sheet.name, "Charts", heat_map.title, heat_map.reading)


def _write_heat_map(chart: HeatMap, sheet: Sheet) -> None:
    columns = [
        Column(label, [Number(row[at], chart.style) for row in chart.values]) for at, label in enumerate(chart.x.labels)
    ]
    sheet.tidy([Column(f"{chart.y.title} \\ {chart.x.title}", chart.y.labels), *columns])
    for row, at, value in chart.cells:
        sheet.row = row + 1
        outline = {"bold": True, "border": 2} if (row, at) in chart.marked else {}
        sheet.cell(at + 1, Number(value, chart.style), "text", bg_color=chart.shade(value), **outline)


def _write_tables(report: Report, book: Book, prefix: str) -> Iterator[_Entry]:
    sections = [
        ("Summary", [block for block in report.opening if isinstance(block, ReportTable)]),
        *((section.title, section.blocks) for section in report.sections),
        ("Charts", report.curve_tables),
        (report.appendix.title, report.appendix.blocks),
    ]
    for title, blocks in sections:
        for table in (as_table(block) for block in blocks if not isinstance(block, Figure)):
            sheet = book.sheet(prefix + table.title)
            sheet.tidy(tidy_columns(table))
            yield _Entry(sheet.name, title, table.title, " ".join(table.notes))


def _write_index(entries: Sequence[_Entry], sheet: Sheet) -> None:
    sheet.tidy([Column(name.capitalize(), [entry[at] for entry in entries]) for at, name in enumerate(_Entry._fields)])
    for row, entry in enumerate(entries, 1):
        sheet.page.write_url(row, 0, f"internal:'{entry.sheet}'!A1", sheet.book.format("link"), entry.sheet)
