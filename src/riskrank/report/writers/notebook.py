"""Results and tables in a notebook. They need no script, so they show in an untrusted or exported one too."""

import base64
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, Protocol

from riskrank.report import formats
from riskrank.report.blocks import Cell, Column, Number, Reportable, ReportTable
from riskrank.report.drawing import Drawing
from riskrank.report.writers.markup import render

_CHART_WIDTH = 440
_MOST_ROWS = 30
_END_ROWS = 5


class Columnar(Protocol):
    def __len__(self) -> int: ...

    def to_dict(self) -> Mapping[str, Any]: ...


def as_html(result: Reportable) -> str:
    """The report's first page, with the tables of each section folded away beneath it."""
    return render("notebook.html", reports=result.reports("page"), picture_of=_picture_of)


def table_html(table: Columnar, title: str = "") -> str:
    """A curve or table under the names of its columns. A long one shows its two ends."""
    size = len(table)
    rows = [*range(size)] if size <= _MOST_ROWS else [*range(_END_ROWS), None, *range(size - _END_ROWS, size)]
    columns = [Column("", ["…" if at is None else str(at) for at in rows])]
    for name, column in table.to_dict().items():
        values: list[Any] = ["…" if at is None else column[at] for at in rows]
        style = formats.amounts(value for value in values if _is_number(value) and math.isfinite(value))
        columns.append(Column(name, [_cell(value, style) for value in values]))
    notes = [f"{size:,} rows" if None in rows else ""]
    return render("table.html", shown=ReportTable(title or type(table).__name__, columns, notes))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _cell(value: Any, style: formats.Style) -> Cell:
    if _is_number(value):
        return Number(None if math.isnan(value) else float(value), style)
    return "" if value is None else str(value)


def _picture_of(chart: Drawing) -> str:
    from riskrank.report.pictures import svg_of

    return "data:image/svg+xml;base64," + base64.b64encode(svg_of(chart, _CHART_WIDTH).encode()).decode()
