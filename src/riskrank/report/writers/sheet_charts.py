"""Charts as Excel's own, which can be restyled and pasted. They read a sheet of data, even for their words."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from xlsxwriter.utility import xl_range_formula

from riskrank.report.blocks import Cell, Column, Number
from riskrank.report.drawing import GREY, INK, Axis, Chart, Point, Series
from riskrank.report.formats import GENERAL
from riskrank.report.thinning import drawn_points
from riskrank.report.writers.sheets import Sheet

_HEADINGS = ("Chart", "X axis", "Y axis", "Series", "X", "Y", "Interval below", "Interval above")
_TITLE, _X_TITLE, _Y_TITLE, _NAME, _X, _Y, _BELOW, _ABOVE = range(len(_HEADINGS))
_SIZE = {"width": 860, "height": 340}
_ROWS_HIGH = 18
_MARKERS = {"circle": "circle", "square": "square", "diamond": "diamond", "cross": "plus"}
_DASHES = {(): "solid", (2,): "round_dot", (4,): "square_dot", (6,): "long_dash_dot", (7,): "dash", (9,): "dash_dot"}
"""By the length of a pen's first stroke."""
_FONT = {"size": 10, "bold": False, "color": INK}


class _Rows(NamedTuple):
    """Where a series lies on the sheet of data."""

    sheet: str
    first: int
    last: int

    def column(self, at: int) -> list[str | int]:
        return [self.sheet, self.first, at, self.last, at]

    def cell(self, at: int) -> list[str | int]:
        return [self.sheet, self.first, at]


def draw_charts(charts: Sequence[Chart], gallery: Sheet, data: Sheet) -> None:
    rows: list[list[Cell]] = []
    gallery.start_prose()
    ends = []
    for chart in charts:
        placed = []
        for series in _listed(chart):
            first = len(rows) + 1
            rows += _rows(chart, series)
            placed.append((series, _Rows(data.name, first, len(rows))))
        if placed:
            gallery.prose(chart.reading, "note")
            gallery.page.insert_chart(gallery.row, 0, _native(chart, placed, gallery.book.workbook))
            gallery.row += _ROWS_HIGH
            ends.append(gallery.row)
    gallery.page.set_portrait()
    gallery.page.set_h_pagebreaks(ends[2::3])
    data.tidy([Column(heading, [row[at] for row in rows]) for at, heading in enumerate(_HEADINGS)])


def _listed(chart: Chart) -> list[Series]:
    """A shaded band becomes its two edges. Volumes need the second axis of a chart of lines."""
    listed = []
    for one in chart.drawn:
        edge = one.pen._replace(colour="#b9c4cf", width=1)
        edges = [Series(f"{one.name}: {end}", edge, one.x, getattr(one, end)) for end in ("low", "high")]
        listed += edges if one.pen.is_band else [one]
    if chart.bars and chart.x.labels and listed and not any(one.pen.is_bar for one in listed):
        listed.append(chart.bars)
    return [one for one in listed if one.points]


def _rows(chart: Chart, series: Series) -> list[list[Cell]]:
    places: list[tuple[Cell, Point | None]]
    if chart.x.labels:
        found = {round(point.x): point for point in series.points}
        places = [(label, found.get(at)) for at, label in enumerate(chart.x.labels)]
    else:
        places = [(Number(point.x, GENERAL), point) for point in drawn_points(series)]
    words = [chart.title, chart.x.title, chart.y.title, series.name or chart.y.title]
    return [[*words, x, *(Number(value, GENERAL) for value in _heights(point))] for x, point in places]


def _heights(point: Point | None) -> list[float | None]:
    if point is None or point.low is None or point.high is None:
        return [point.y if point else None, None, None]
    return [point.y, point.y - point.low, point.high - point.y]


def _native(chart: Chart, placed: Sequence[tuple[Series, _Rows]], workbook: Any) -> Any:
    by_kind: dict[str, Any] = {}
    for series, rows in sorted(placed, key=lambda pair: not pair[0].pen.is_bar):
        is_volume = series is chart.bars
        kind = "scatter" if not chart.x.labels else "column" if series.pen.is_bar or is_volume else "line"
        if kind not in by_kind:
            by_kind[kind] = workbook.add_chart({"type": kind})
        where = {"name": rows.cell(_NAME), "categories": rows.column(_X), "values": rows.column(_Y)}
        if kind == "column":
            fill = {"color": GREY, "transparency": 80} if is_volume else {"color": series.pen.colour}
            by_kind[kind].add_series(where | {"fill": fill, "gap": 25, "y2_axis": is_volume})
        else:
            by_kind[kind].add_series(where | _strokes(series, rows))
        if is_volume:
            scale = {"min": 0, "max": chart.volume_top, "num_format": "#,##0", "line": {"none": True}}
            by_kind[kind].set_y2_axis(scale | {"name": rows.cell(_NAME), "name_font": _FONT})
    native, *others = by_kind.values()
    for other in others:
        native.combine(other)
    rows = placed[0][1]
    native.set_title({"name": rows.cell(_TITLE), "name_font": _FONT | {"size": 13, "bold": True}})
    native.set_x_axis(_axis(chart.x) | {"name": rows.cell(_X_TITLE), "label_position": "low"})
    grid = {"visible": True, "line": {"color": "#e9edf1"}}
    native.set_y_axis(
        _axis(chart.y._replace(ends=_rounded_out(*chart.span)))
        | {"name": rows.cell(_Y_TITLE), "major_gridlines": grid, "line": {"none": True}}
    )
    native.set_legend({"position": "bottom"})
    native.set_size(_SIZE)
    return native


def _strokes(series: Series, rows: _Rows) -> dict[str, Any]:
    pen = series.pen
    paint = {"color": pen.colour}
    dash = _DASHES.get(pen.dash[:1], "long_dash")
    marker = {"type": _MARKERS.get(pen.marker or "", "triangle"), "size": 6, "fill": paint, "border": paint}
    strokes: dict[str, Any] = {
        "line": paint | {"width": pen.width, "dash_type": dash} if pen.width else {"none": True},
        "marker": marker if pen.marker else {"type": "none"},
    }
    if any(value is not None for value in series.low):
        limits = {
            "minus_values": xl_range_formula(*rows.column(_BELOW)),
            "plus_values": xl_range_formula(*rows.column(_ABOVE)),
        }
        strokes["y_error_bars"] = limits | {"type": "custom", "end_style": 0, "line": paint}
    return strokes


def _rounded_out(low: float, high: float) -> tuple[float, float]:
    """A spreadsheet counts its ticks from the lower end, and may leave the intervals out of its own scale."""
    step = 10.0 ** math.floor(math.log10(max((high - low) / 2, 1e-300)))
    return math.floor(round(low / step, 6)) * step, math.ceil(round(high / step, 6)) * step


def _percent(axis: Axis) -> str:
    return "0%" if axis.ends and axis.ends[1] >= 0.5 else "0.0%"


def _axis(axis: Axis) -> dict[str, Any]:
    ends = dict(zip(("min", "max"), axis.ends or (), strict=False))
    return ends | {"name_font": _FONT, "num_format": _percent(axis) if axis.percent else "General"}
