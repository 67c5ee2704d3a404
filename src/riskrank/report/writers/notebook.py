"""Results and tables in a notebook. They need no script, so they show in an untrusted or exported one too."""

import base64
import math
from typing import TYPE_CHECKING

from riskrank.report import formats
from riskrank.report.blocks import Column, Number, Reportable, ReportTable
from riskrank.report.drawing import Drawing
from riskrank.report.writers.markup import render

if TYPE_CHECKING:
    from riskrank.measures import tables

_CHART_WIDTH = 440
_MOST_ROWS = 30
_END_ROWS = 5


def as_html(result: Reportable) -> str:
    """The report's first page, with the tables of each section folded away beneath it."""
    return render("notebook.html", reports=result.reports("page"), picture_of=_picture_of)


def table_html(table: "tables.Table") -> str:
    """A curve or table of a measure, under its attributes' names. A long one shows its two ends."""
    size = len(table)
    rows = [*range(size)] if size <= _MOST_ROWS else [*range(_END_ROWS), None, *range(size - _END_ROWS, size)]
    columns = [Column("", ["…" if at is None else str(at) for at in rows])]
    for name, column in table.to_dict().items():
        values = {at: float(column[at]) for at in rows if at is not None and not math.isnan(column[at])}
        style = formats.fitted(value for value in values.values() if math.isfinite(value))
        columns.append(Column(name, ["…" if at is None else Number(values.get(at), style) for at in rows]))
    return render(
        "table.html", shown=ReportTable(type(table).__name__, columns, [f"{size:,} rows" if None in rows else ""])
    )


def _picture_of(chart: Drawing) -> str:
    from riskrank.report.pictures import svg_of

    return "data:image/svg+xml;base64," + base64.b64encode(svg_of(chart, _CHART_WIDTH).encode()).decode()
