"""What a chart says when it is pointed at: one tooltip for each position, with every series in it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from riskrank.report import formats
from riskrank.report.blocks import Number, ReportTable
from riskrank.report.drawing import Axis, Chart, HeatMap, Point, Series, Values
from riskrank.report.formats import Style, printable

Styles = Mapping[float, Style]
"""How the tables write each of their values."""
_STEPS = 100


class Tooltip(NamedTuple):
    at: float
    text: str
    """The position, then a line for each series. Tabs part its name, its value and any interval."""


def table_styles(tables: Iterable[ReportTable]) -> Styles:
    cells = [cell for table in tables for column in table.columns for cell in column.cells]
    # 0 and 1 occur in every kind of column.
    return {cell.value: cell.style for cell in cells if isinstance(cell, Number) and cell.value and cell.value != 1}


def tooltips(chart: Chart, styles: Styles) -> list[Tooltip]:
    """From left to right. A curve is read where it crosses the position."""
    listed = [one for one in (*chart.drawn, chart.bars) if one and one.name]
    if not listed:
        return []
    heights = _style([value for one in chart.drawn for value in one.y], chart.y, styles)
    along = _style([value for one in listed for value in one.x], chart.x, styles)
    readers = []
    for one in listed:
        style = _style(one.y, chart.y, styles, formats.amounts(one.y) if one is chart.bars else heights)
        readers.append(_Reader(one, chart, along, style))
    # Positions that would read alike are one.
    positions = range(len(chart.x.labels)) or list({along.text(at): at for at in _positions(chart)}.values())
    found = []
    for at in positions:
        name = chart.x.labels[round(at)] if chart.x.labels else along.text(at)
        if lines := [line for reader in readers if (line := reader.line(at))]:
            found.append(Tooltip(at, "\n".join([printable(f"{chart.x.title.split(', ')[0]}: {name}"), *lines])))
    return found


def cell_tooltip(chart: HeatMap, row: int, column: int, value: float) -> str:
    place = f"{chart.y.title}: {chart.y.labels[row]}, {chart.x.title}: {chart.x.labels[column]}"
    return f"{printable(place)}\n{printable(chart.measure)}\t{chart.style.text(value)}"


class _Reader:
    def __init__(self, series: Series, chart: Chart, along: Style, style: Style) -> None:
        self.name, self.style, self.is_band = printable(series.name), style, series.pen.is_band
        self.place: Callable[[float], object] = round if chart.x.labels else along.text if series.pen.marker else float
        self.points: dict[object, list[Point]] = {}
        for point in series.points:
            self.points.setdefault(self.place(point.x), []).append(point)
        self.is_continuous = not chart.x.labels and bool(series.pen.width or self.is_band)
        self.is_band &= self.is_continuous
        self.x, *self.columns = np.array(sorted(series.points, key=lambda point: point[:2]), float).reshape(-1, 4).T

    def line(self, at: float) -> str:
        points = self.points.get(self.place(at)) or self.between(at)
        if not points:
            return ""
        low, high = points[0].low, points[0].high
        limits = [] if low is None or high is None else [self.span([low, high])]
        values = [] if self.is_band else [self.span([point.y for point in points])]
        return "\t".join([self.name, *values, *limits])

    def between(self, at: float) -> list[Point]:
        if not (self.is_continuous and self.x[0] < at < self.x[-1]):
            return []
        y, *limits = (float(np.interp(at, self.x, column)) for column in self.columns)
        return [Point(at, y, *(limits if self.is_band else ()))]

    def span(self, values: Sequence[float]) -> str:
        return " to ".join(self.style.text(value) for value in sorted({min(values), max(values)}))


def _positions(chart: Chart) -> list[float]:
    """Every marker and, away from those, even steps if there is a curve to read."""
    markers = {point.x for one in chart.drawn if one.pen.marker for point in one.points}
    on_curves = [point.x for one in chart.drawn if not one.pen.marker and len(one.x) > 2 for point in one.points]
    spread = on_curves or [point.x for one in chart.drawn for point in one.points] or [0]
    first, last = chart.x.ends or (min(spread), max(spread))
    steps = [first + (last - first) * step / _STEPS for step in range(_STEPS + 1)] if on_curves or not markers else []
    clear = [at for at in steps if all(abs(at - marker) > (last - first) / _STEPS for marker in markers)]
    return sorted(at for at in {*markers, *clear} if not chart.x.ends or first <= at <= last)


def _style(values: Values, axis: Axis, styles: Styles, otherwise: Style | None = None) -> Style:
    """That of the table which holds most of the values, so that a tooltip and its table agree."""
    votes = Counter(styles[value] for value in values if value and value in styles)
    if votes:
        return votes.most_common(1)[0][0]
    return otherwise or (formats.percentages(values) if axis.percent else formats.fitted(values))
