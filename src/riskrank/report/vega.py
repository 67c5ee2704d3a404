"""A chart as Vega-Lite. It is built as plain data, because Altair takes most of a second to import."""

import json
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from riskrank.report import formats
from riskrank.report.drawing import GREY, INK, Axis, Chart, Drawing, HeatMap, Pen, Series, Values

Spec = dict[str, Any]

SANS = "-apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif"
_HEIGHT, _TALLEST = 240, 860
_STEPS = 160
"""A curve keeps about this many of its points, evenly spaced along it."""
_LONGEST_LABEL = 26
_LETTER = 6
"""The usual width of a label's letter, in pixels."""
_BAR_SHARE = 0.25
_LINE_SYMBOL = "M-2.2,0H2.2"


def spec_of(chart: Drawing, width: int | None = None, font: str = SANS, *, tooltips: bool = True) -> Spec:
    """Without a width, the chart fills its container."""
    return (_heat_map(chart) if isinstance(chart, HeatMap) else _plot(chart, width, tooltips=tooltips)) | {
        "width": width or "container",
        "autosize": {"type": "fit-x", "contains": "padding"},
        "padding": {"left": 1, "right": 4, "top": 2, "bottom": 2},
        "description": formats.printable(f"{chart.title}. {chart.reading}"),
        "config": _theme(font),
    }


def _heat_map(chart: HeatMap) -> Spec:
    marked = set(chart.marked)
    cells = [
        {"x": at - 0.5, "x2": at + 0.5, "y": row - 0.5, "y2": row + 0.5, "across": at, "down": row}
        | {"fill": chart.shade(value), "text": chart.style.text(value), "marked": (row, at) in marked}
        for row, at, value in chart.cells
    ]
    x, y = _categories("x", chart.x, down=False), _categories("y", chart.y, down=True)
    box = {"x": x, "y": y, "x2": {"field": "x2"}, "y2": {"field": "y2"}}
    longest = max((len(str(cell["text"])) for cell in cells), default=1)
    # Text shrinks with its cell, and is left out when it could not be read.
    size = f"min(11.5, (width / {len(chart.x.labels)} - 4) / {0.56 * longest:.2f})"
    text = {"type": "text", "color": INK, "fontSize": {"expr": size}, "opacity": {"expr": f"{size} < 7 ? 0 : 1"}}
    layers = [
        {"mark": {"type": "rect", "stroke": "white"}, "encoding": box | {"fill": {"field": "fill", "scale": None}}},
        {
            "mark": {"type": "rect", "filled": False, "stroke": INK, "strokeWidth": 2},
            "transform": [{"filter": "datum.marked"}],
            "encoding": box,
        },
        {
            "mark": text | {"fontWeight": {"expr": "datum.marked ? 'bold' : 'normal'"}},
            "encoding": {"x": x | {"field": "across"}, "y": y | {"field": "down"}, "text": {"field": "text"}},
        },
    ]
    rows = len(chart.y.labels)
    return {"data": {"values": cells}, "layer": layers, "height": min(max(24 * rows, min(44 * rows, 200)), _TALLEST)}


def _plot(chart: Chart, width: int | None, *, tooltips: bool) -> Spec:
    series = [one for one in chart.series if any(value is not None for value in one.y)]
    layers = [_rule(chart)] if chart.rule is not None else []
    bars = [one for one in series if one.pen.is_bar]
    layers = [_bar_layer(chart, one, place, len(bars)) for place, one in enumerate(bars)] + layers
    # Drawn last is drawn on top, so guides and bands go first.
    for one in sorted(series, key=lambda one: (bool(one.pen.marker), one.pen.colour == INK, one.pen.width)):
        layers += [] if one.pen.is_bar else _layers(chart, one, tooltips=tooltips)
    plot: Spec = {"layer": [*layers, _legend([*series, *filter(None, [chart.bars])], chart, width)]}
    if chart.bars:
        plot = {"layer": [_bars(chart, chart.bars), plot], "resolve": {"scale": {"y": "independent"}}}
    height = min(_HEIGHT, round(0.52 * width)) if width else _HEIGHT
    if chart.sideways:
        height = min(max(len(chart.x.labels) * (12 + 6 * len(series)), _HEIGHT * 2 // 3), _TALLEST)
    return plot | {"height": height}


def _bar_layer(chart: Chart, series: Series, place: int, count: int) -> Spec:
    (x, y), thickness = _channels(chart), 0.8 / count
    start = place * thickness - 0.4
    rows = _rows(chart, series, range(len(series.x)))
    return {
        "data": {"values": [row | {"from": row["x"] + start, "to": row["x"] + start + thickness} for row in rows]},
        "mark": {"type": "rect", "color": series.pen.colour, "clip": True, "aria": False},
        "encoding": {
            x: _position("x", chart.x, chart) | {"field": "from"},
            f"{x}2": {"field": "to"},
            y: _position("y", chart.y, chart),
            f"{y}2": {"datum": 0},
        },
    }


def titled(spec: Spec, chart: Drawing) -> Spec:
    """For a chart that stands outside a report."""
    return spec | {"title": {"text": _short(chart.title, 64), "subtitle": textwrap.wrap(chart.reading, 76)}}


def thinned(x: Values, y: Values) -> list[int]:
    """Which points to draw: the ends, the corners of long segments, and even steps between."""
    points = np.array([x, y], dtype=float)
    known = np.flatnonzero(np.isfinite(points).all(axis=0))
    if len(known) > _STEPS:
        points = points[:, known]
        moves = np.hypot(*np.diff(points) / np.maximum(np.ptp(points, axis=1, keepdims=True), 1e-300))
        step = moves.sum() / _STEPS or 1
        keep = np.append(True, np.diff(np.cumsum(moves) // step, prepend=0) > 0) | np.append(moves > step, True)
        known = known[keep]
    return list(known.tolist())


def _layers(chart: Chart, series: Series, *, tooltips: bool) -> list[Spec]:
    pen, (x, y) = series.pen, _channels(chart)
    rows = _rows(chart, series, thinned(series.x, series.y) if not pen.marker else range(len(series.x)))
    if len(rows) == 1 and pen.width:
        pen = pen._replace(marker=pen.marker or "square")  # A line needs two points.
    place = {x: _position("x", chart.x, chart), y: _position("y", chart.y, chart)}
    span = place | {y: place[y] | {"field": "low"}, f"{y}2": {"field": "high"}}
    ink = {"color": pen.colour, "clip": True, "aria": False}
    layers: list[Spec] = []
    if not pen.width and not pen.marker:
        layers.append({"mark": {"type": "area", "orient": "vertical"} | ink, "encoding": span})
    elif any("low" in row for row in rows):
        mark = {"type": "rule", "strokeWidth": 1.25, "opacity": 0.75} | ink
        layers.append({"mark": mark, "encoding": span, "transform": [{"filter": "isValid(datum.low)"}]})
    if pen.width:
        mark = {"type": "line", "strokeWidth": pen.width, "strokeDash": list(pen.dash), "strokeJoin": "round"} | ink
        layers.append({"mark": mark | {"order": False}, "encoding": place})
    if pen.marker or (tooltips and len(rows) > 2):
        # Unseen points give a line its tooltips. Markers on the frame are left whole.
        look = (
            {"shape": pen.marker, "opacity": 1, "size": 64 if "triangle" in pen.marker else 42}
            if pen.marker
            else {"opacity": 0, "size": 120}
        )
        beyond = any(not _within(row["x"], chart.x) or not _within(row["y"], chart.y) for row in rows)
        mark = {"type": "point", "filled": True} | ink | look | {"clip": beyond}
        tips = {"tooltip": _tooltip(chart, rows)} if tooltips else {}
        layers.append({"mark": mark, "encoding": place | tips})
    named = [{"calculate": _pick([formats.printable(series.name)], "0"), "as": "series"}]
    return [{"data": {"values": rows}, "transform": named, "layer": layers}]


def _rows(chart: Chart, series: Series, kept: Sequence[int]) -> list[Spec]:
    columns = {"x": series.x, "y": series.y, "low": series.low, "high": series.high}
    rows = []
    for at in kept:
        row: Spec = {
            key: float(f"{column[at]:.6g}") for key, column in columns.items() if len(column) and column[at] is not None
        }
        if "x" in row and "y" in row:
            rows.append(row | {"at": formats.printable(chart.x.labels[round(row["x"])])} if chart.x.labels else row)
    return rows


def _channels(chart: Chart) -> tuple[str, str]:
    return ("y", "x") if chart.sideways else ("x", "y")


def _within(value: float, axis: Axis) -> bool:
    return not axis.ends or axis.ends[0] <= value <= axis.ends[1]


def _position(field: str, axis: Axis, chart: Chart) -> Spec:
    if axis.labels:
        return _categories(field, axis, down=chart.sideways)
    guide: Spec = {"title": _short(axis.title, 60), "format": "%" if axis.percent else ",f", "tickCount": 5}
    scale: Spec = {"domain": list(axis.ends), "nice": False} if axis.ends else {"zero": field == "y" and not chart.rule}
    if field == "y" and chart.bars:
        guide |= {"orient": "left", "grid": True}
    return {"field": field, "type": "quantitative", "scale": scale, "axis": guide}


def _categories(field: str, axis: Axis, *, down: bool) -> Spec:
    names = [_short(label, _LONGEST_LABEL) for label in axis.labels]
    slanted = not down and max(map(len, names)) > 4 and sum(map(len, names)) > 44
    guide = {
        "title": _short(axis.title, 60),
        "values": list(range(len(names))),
        "tickCount": len(names),
        "labelExpr": _pick(names),
        "labelOverlap": not down and len(names) > 12 and "greedy",
        "labelFlush": False,
        "labelAngle": -40 if slanted else 0,
        "grid": False,
    }
    scale = {"domain": [-0.5, len(names) - 0.5], "nice": False, "zero": False, "reverse": down}
    return {"field": field, "type": "quantitative", "scale": scale, "axis": guide}


def _tooltip(chart: Chart, rows: Sequence[Spec]) -> list[Spec]:
    def number(field: str, title: str, axis: Axis) -> Spec:
        return {"field": field, "title": title, "type": "quantitative", "format": ".2%" if axis.percent else ",.5~r"}

    # Vega-Lite writes these titles into an expression, so a user's column name is not among them.
    x = {"field": "at", "title": "At"} if chart.x.labels else number("x", chart.x.title.split(",")[0], chart.x)
    ends = [number(end, f"95% {end}", chart.y) for end in ("low", "high") if any(end in row for row in rows)]
    return [{"field": "series", "title": "Series"}, x, number("y", chart.y.title, chart.y), *ends]


def _rule(chart: Chart) -> Spec:
    _, y = _channels(chart)
    return {
        "data": {"values": [{"y": chart.rule}]},
        "mark": {"type": "rule", "color": GREY, "aria": False},
        "encoding": {y: _position("y", chart.y, chart)},
    }


def _bars(chart: Chart, bars: Series) -> Spec:
    rows = [row | {"from": row["x"] - 0.4, "to": row["x"] + 0.4} for row in _rows(chart, bars, range(len(bars.x)))]
    tallest = max((row["y"] for row in rows), default=0) or 1
    axis = {"title": bars.name, "orient": "right", "grid": False, "values": [0, float(f"{tallest:.2g}")]}
    axis |= {"format": ".2~s" if tallest >= 1000 else ".2~r", "titleAnchor": "start", "titleAngle": -90}
    axis |= {"titleBaseline": "top", "titleFontWeight": "normal", "titleColor": GREY}
    scale = {"domain": [0, tallest / _BAR_SHARE], "nice": False}
    return {
        "data": {"values": rows},
        "mark": {"type": "rect", "color": bars.pen.colour, "aria": False},
        "encoding": {
            "x": _position("x", chart.x, chart) | {"field": "from"},
            "x2": {"field": "to"},
            "y": {"field": "y", "type": "quantitative", "scale": scale, "axis": axis},
            "y2": {"datum": 0},
            "tooltip": [{"field": "at", "title": "At"}, {"field": "y", "title": bars.name, "format": ",.6~r"}],
        },
    }


def _legend(series: Sequence[Series], chart: Chart, width: int | None) -> Spec:
    """A layer with no points, whose scales merge into one legend. It goes by position, since names can repeat."""
    listed = [one for one in series if one.name]
    names, pens = [_short(one.name, _LONGEST_LABEL) for one in listed], [one.pen for one in listed]
    entry = math.ceil(max(map(len, names), default=0) * _LETTER + 32)
    in_one_row = sum(len(name) * _LETTER + 32 for name in names)
    # The plot's own width would not do here: it depends on the legend's.
    margin = 60 + chart.sideways * _LETTER * min(max(map(len, chart.x.labels), default=0), _LONGEST_LABEL)
    room = f"({width or 'containerSize()[0]'} - {margin:.0f})"
    legend = {
        "title": None,
        "labelExpr": _pick(names),
        "columns": {"expr": f"{room} > {in_one_row:.0f} ? 0 : max(1, floor({room} / {entry}))"},
    }
    ranges: dict[str, list[Any]] = {
        "stroke": [pen.colour for pen in pens],
        "fill": [pen.colour for pen in pens],
        "shape": [_symbol(pen) for pen in pens],
        "strokeDash": [list(pen.dash or (1, 0)) for pen in pens],
    }
    domain = list(range(len(listed)))
    encoding = {
        channel: {"field": "key", "type": "nominal", "scale": {"domain": domain, "range": values}, "legend": legend}
        for channel, values in ranges.items()
    }
    return {"data": {"values": []}, "mark": {"type": "point", "aria": False}, "encoding": encoding if listed else {}}


def _symbol(pen: Pen) -> str:
    return pen.marker or (_LINE_SYMBOL if pen.width else "M-1.5,-0.9h3v1.8h-3z")


def _theme(font: str) -> Spec:
    text = {"labelFontSize": 11.5, "labelColor": INK, "labelLimit": 0}
    return {
        "font": font,
        "background": "white",
        "view": {"stroke": None},
        "axis": text
        | {"titleFontSize": 11.5, "titleFontWeight": "normal", "titleColor": INK, "titlePadding": 8}
        | {"labelColor": "#55616e", "gridColor": "#e9edf1", "domain": False, "ticks": False, "labelPadding": 6},
        "axisX": {"labelOverlap": True, "labelSeparation": 6},
        "legend": text
        | {"orient": "top", "direction": "horizontal", "offset": 12, "columnPadding": 14, "gridAlign": "each"}
        | {"symbolSize": 60, "symbolStrokeWidth": 1.75, "symbolOpacity": 1, "symbolLimit": 0, "labelOffset": 9}
        | {"symbolOffset": 5},
        "title": {"anchor": "start", "color": INK, "fontSize": 14, "subtitleColor": GREY, "offset": 10},
    }


def _short(label: str, most: int) -> str:
    """Long names lose their middle, as their ends tell them apart. The tables give them in full."""
    label = formats.printable(label)
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


def _pick(texts: Sequence[str], at: str = "datum.value") -> str:
    """An expression for one of the texts.

    The space keeps Vega from reading "if" or "constructor" as a name. The escaped dot keeps Vega-Lite from rewriting
    "datum.label".
    """
    listed = json.dumps([f" {text}" for text in texts]).replace(".", r"\u002e")
    return f"slice({listed}[{at}] || '', 1)"
