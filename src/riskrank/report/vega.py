"""A chart as Vega-Lite. It is built as plain data, because Altair takes most of a second to import."""

import json
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from riskrank.report import formats
from riskrank.report.drawing import GREY, INK, Axis, Chart, Drawing, HeatMap, Pen, Point, Series
from riskrank.report.thinning import drawn_points
from riskrank.report.tooltips import Styles, cell_tooltip, tooltips

Spec = dict[str, Any]

SANS = "-apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif"
_HEIGHT, _HEIGHT_ON_PAPER, _TALLEST = 240, 175, 860
_LONGEST_LABEL = 26
_LETTER = 6
"""The usual width of a label's letter, in pixels."""
_MARGIN, _SWATCH = 60, 38
_LINE_SYMBOL = "M-2.2,0H2.2"
# The look is part of each axis and legend, because Altair joins no chart that has a configuration.
_LABELS = {"labelFontSize": 11.5, "labelColor": INK, "labelLimit": 0}
_AXIS = (
    _LABELS
    | {"titleFontSize": 11.5, "titleFontWeight": "normal", "titleColor": INK, "titlePadding": 8}
    | {"labelColor": "#55616e", "gridColor": "#e9edf1", "domain": False, "ticks": False, "labelPadding": 6}
)
_LEGEND = (
    _LABELS
    | {"title": None, "orient": "top", "direction": "horizontal", "offset": 12, "columnPadding": 14}
    | {"symbolSize": 60, "symbolStrokeWidth": 1.75, "symbolOpacity": 1, "symbolLimit": 0, "symbolOffset": 5}
    | {"labelOffset": 9, "gridAlign": "each"}
)


def view_of(chart: Drawing, width: int | None, styles: Styles | None = None) -> Spec:
    """A part that can be joined to others. Without a width, the page sets it and the parameter ``room``.

    It has tooltips if it is given the styles of the tables, even none.
    """
    layers = _heat_map(chart, width, styles) if isinstance(chart, HeatMap) else _plot(chart, width, styles)
    description = formats.printable(f"{chart.title}. {chart.reading}")
    return layers | {"width": width, "view": {"stroke": None}, "description": description}


def spec_of(chart: Drawing, width: int | None = None, styles: Styles | None = None, font: str = SANS) -> Spec:
    """A chart on its own, whose width takes in its axes."""
    return view_of(chart, width, styles) | {
        "autosize": {"type": "fit-x", "contains": "padding"},
        "padding": {"left": 1, "right": 4, "top": 2, "bottom": 2},
        "config": {"font": font},
    }


def heading(chart: Drawing) -> Spec:
    """The title of a chart that stands outside a report."""
    words = {"text": textwrap.wrap(_short(chart.title, 180), 64), "subtitle": textwrap.wrap(chart.reading, 76)}
    return words | {"anchor": "start", "color": INK, "fontSize": 14, "subtitleColor": GREY, "offset": 10}


def _heat_map(chart: HeatMap, width: int | None, styles: Styles | None) -> Spec:
    marked = set(chart.marked)
    cells: list[Spec] = [
        {"x": at - 0.5, "x2": at + 0.5, "y": row - 0.5, "y2": row + 0.5, "across": at, "down": row}
        | {"fill": chart.shade(value), "text": chart.style.text(value), "marked": (row, at) in marked}
        | ({} if styles is None else {"tip": cell_tooltip(chart, row, at, value)})
        for row, at, value in chart.cells
    ]
    box = {"x": _field("x"), "y": _field("y"), "x2": {"field": "x2"}, "y2": {"field": "y2"}}
    axes = {"x": _categories(chart.x, width, _margin(chart.y)), "y": _categories(chart.y, width, None) | {"field": "y"}}
    longest = max((len(cell["text"]) for cell in cells), default=1)
    # Text shrinks with its cell, and is left out when it could not be read.
    size = f"min(11.5, (width / {len(chart.x.labels)} - 4) / {0.56 * longest:.2f})"
    text = {"type": "text", "color": INK, "fontSize": {"expr": size}, "opacity": {"expr": f"{size} < 7 ? 0 : 1"}}
    layers = [
        {
            "mark": {"type": "rect", "stroke": "white"},
            "encoding": box | axes | {"fill": {"field": "fill", "scale": None}},
        },
        {
            "mark": {"type": "rect", "filled": False, "stroke": INK, "strokeWidth": 2},
            "transform": [{"filter": "datum.marked"}],
            "encoding": box,
        },
        {
            "mark": text | {"fontWeight": {"expr": "datum.marked ? 'bold' : 'normal'"}},
            "encoding": {"x": _field("across"), "y": _field("down"), "text": {"field": "text"}},
        },
        *([] if styles is None else [_unseen(box)]),
    ]
    rows = len(chart.y.labels)
    return {"data": {"values": cells}, "layer": layers, "height": min(max(24 * rows, min(44 * rows, 200)), _TALLEST)}


def _plot(chart: Chart, width: int | None, styles: Styles | None) -> Spec:
    series = chart.drawn
    bars = [one for one in series if one.pen.is_bar]
    layers = [_frame(chart, width), *([_volumes(chart, chart.bars)] if chart.bars else [])]
    layers += [_bars(chart, one, place, len(bars)) for place, one in enumerate(bars)]
    layers += [] if chart.rule is None else [_rule(chart)]
    # Drawn last is drawn on top, so guides and bands go first.
    for one in sorted(series, key=lambda one: (bool(one.pen.marker), one.pen.colour == INK, one.pen.width)):
        layers += [] if one.pen.is_bar else [_lines(chart, one)]
    layers += [] if styles is None else [_positions(chart, styles)]
    is_on_paper = styles is None
    height = _HEIGHT_ON_PAPER if is_on_paper else _HEIGHT
    if chart.sideways:
        height = min(max(len(chart.x.labels) * (10 + 5 * len(series)), height // 2), _TALLEST)
    # Each chart keeps its own legend when it is joined to another.
    return {"layer": layers, "height": height, "resolve": {"scale": dict.fromkeys(_swatches([]), "independent")}}


def _frame(chart: Chart, width: int | None) -> Spec:
    """One unseen point, which carries the axes and the legend. That goes by position, since names can repeat."""
    x, y = _channels(chart)
    encoding = {x: _axis("x", chart.x, chart), y: _axis("y", chart.y, chart)}
    if chart.x.labels:
        encoding[x] = _categories(chart.x, width, None if chart.sideways else _MARGIN)
    listed = [one for one in (*chart.drawn, chart.bars) if one and one.name]
    names = [_short(one.name, _LONGEST_LABEL) for one in listed]
    # The plot's own width would not do here: it depends on the legend's.
    room = f"({width or 'room'} - {_margin(chart.x) if chart.sideways else _MARGIN})"
    counts = range(len(names), 1, -1)
    columns = "".join(f"{room} > {_legend_width(names, count)} ? {count} : " for count in counts) + "1"
    legend = _LEGEND | {"labelExpr": _pick(names), "columns": {"expr": columns}}
    for channel, values in _swatches([one.pen for one in listed]).items() if listed else ():
        scale = {"domain": list(range(len(listed))), "range": values}
        encoding[channel] = {"field": "key", "type": "nominal", "scale": scale, "legend": legend}
    point = next((point for one in chart.drawn for point in one.points), Point(0, 0))
    mark = {"type": "point", "opacity": 0, "clip": True, "aria": False}
    return {"data": {"values": [_row(point) | {"key": 0}]}, "mark": mark, "encoding": encoding}


def _legend_width(names: Sequence[str], columns: int) -> int:
    return sum(max(map(len, names[column::columns])) * _LETTER + _SWATCH for column in range(columns))


def _swatches(pens: Sequence[Pen]) -> dict[str, list[Any]]:
    return {
        "stroke": [pen.colour for pen in pens],
        "fill": [pen.colour for pen in pens],
        "shape": [pen.marker or (_LINE_SYMBOL if pen.width else "M-1.5,-0.9h3v1.8h-3z") for pen in pens],
        "strokeDash": [list(pen.dash or (1, 0)) for pen in pens],
    }


def _lines(chart: Chart, series: Series) -> Spec:
    pen, (x, y), rows = series.pen, _channels(chart), [_row(point) for point in drawn_points(series)]
    if len(rows) == 1 and pen.width:
        pen = pen._replace(marker=pen.marker or "square")  # A line needs two points.
    place = {x: _field("x"), y: _field("y")}
    span = place | {y: _field("low"), f"{y}2": {"field": "high"}}
    ink = {"color": pen.colour, "clip": True, "aria": False}
    layers: list[Spec] = []
    if pen.is_band:
        layers.append({"mark": {"type": "area", "orient": "vertical"} | ink, "encoding": span})
    elif any("low" in row for row in rows):
        mark = {"type": "rule", "strokeWidth": 1.25, "opacity": 0.75} | ink
        layers.append({"mark": mark, "encoding": span, "transform": [{"filter": "isValid(datum.low)"}]})
    if pen.width:
        mark = {"type": "line", "strokeWidth": pen.width, "strokeDash": list(pen.dash), "strokeJoin": "round"} | ink
        layers.append({"mark": mark | {"order": False}, "encoding": place})
    if pen.marker:
        look = {"shape": pen.marker, "opacity": 1, "size": 64 if "triangle" in pen.marker else 42}
        # Markers on the frame are left whole.
        beyond = any(not _within(row["x"], chart.x) or not _within(row["y"], chart.y) for row in rows)
        layers.append({"mark": {"type": "point", "filled": True} | ink | look | {"clip": beyond}, "encoding": place})
    return {"data": {"values": rows}, "layer": layers}


def _bars(chart: Chart, series: Series, place: int = 0, count: int = 1, base: float = 0) -> Spec:
    (x, y), thickness = _channels(chart), 0.8 / count
    start = place * thickness - 0.4
    rows = [_row(point) | {"x": point.x + start, "to": point.x + start + thickness} for point in series.points]
    return {
        "data": {"values": rows},
        "mark": {"type": "rect", "color": series.pen.colour, "clip": True, "aria": False},
        "encoding": {x: _field("x"), f"{x}2": {"field": "to"}, y: _field("y"), f"{y}2": {"datum": base}},
    }


def _volumes(chart: Chart, volumes: Series) -> Spec:
    """Low bars, stretched onto the chart's own scale so that other layers can be added to it."""
    (x, y), (base, top) = _channels(chart), chart.span
    stretch = (top - base) / chart.volume_top
    layer = _bars(chart, volumes._replace(y=[base + stretch * (value or 0) for value in volumes.y]), base=base)
    tallest = max((point.y for point in volumes.points), default=0)
    layer["mark"] |= {"color": "#5f7d9b", "opacity": 0.2}
    side = {"align": "center", "baseline": "bottom", "dy": -2} if chart.sideways else {"align": "left", "dx": 2}
    label = {
        "data": {"values": [{"y": base + stretch * tallest, "volume": tallest}]},
        "mark": {"type": "text", "color": GREY, "fontSize": 11, "aria": False} | side,
        "encoding": {
            x: {"value": 0 if chart.sideways else "width"},
            y: _field("y"),
            "text": _field("volume") | {"format": ".2~s" if tallest >= 1000 else ".2~r"},
        },
    }
    return {"layer": [layer, label]}


def _rule(chart: Chart) -> Spec:
    return {
        "data": {"values": [{"y": chart.rule}]},
        "mark": {"type": "rule", "color": GREY, "aria": False},
        "encoding": {_channels(chart)[1]: _field("y")},
    }


def _positions(chart: Chart, styles: Styles) -> Spec:
    """A strip across the chart for each tooltip, reaching halfway to its neighbours."""
    tips, (x, _) = tooltips(chart, styles), _channels(chart)
    places = [tip.at for tip in tips]
    if chart.x.labels:
        spans = [(at - 0.5, at + 0.5) for at in places]
    else:
        first, last = chart.x.ends or (min(places, default=0), max(places, default=0))
        spans = list(pairwise([first, *((left + right) / 2 for left, right in pairwise(places)), last]))
    rows = [
        {"x": _rounded(start), "to": _rounded(end), "tip": tip.text}
        for tip, (start, end) in zip(tips, spans, strict=False)
    ]
    return {"data": {"values": rows}} | _unseen({x: _field("x"), f"{x}2": {"field": "to"}})


def _unseen(place: Spec) -> Spec:
    mark = {"type": "rect", "color": INK, "opacity": 0, "aria": False}
    return {"mark": mark, "encoding": place | {"tooltip": {"field": "tip"}}}


def _row(point: Point) -> Spec:
    return {key: _rounded(value) for key, value in point._asdict().items() if value is not None}


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")


def _field(name: str) -> Spec:
    return {"field": name, "type": "quantitative"}


def _channels(chart: Chart) -> tuple[str, str]:
    return ("y", "x") if chart.sideways else ("x", "y")


def _within(value: float, axis: Axis) -> bool:
    return not axis.ends or axis.ends[0] <= value <= axis.ends[1]


def _axis(field: str, axis: Axis, chart: Chart) -> Spec:
    guide = _AXIS | {"title": _short(axis.title, 60), "format": "%" if axis.percent else ",f", "tickCount": 5}
    guide |= {"labelOverlap": True, "labelSeparation": 6, "grid": True}
    scale = {"domain": list(axis.ends), "nice": False} if axis.ends else {"zero": field == "y" and not chart.rule}
    if chart.bars and not axis.ends:
        scale = {"zero": False, "nice": chart.span[0] == 0}  # So that the volumes stand on the axis.
    return _field(field) | {"scale": scale, "axis": guide}


def _categories(axis: Axis, width: int | None, margin: int | None) -> Spec:
    """Across the page beside a margin or, without one, down it. Names slant and stand up before any is left out."""
    names = [_short(label, _LONGEST_LABEL) for label in axis.labels]
    guide = _AXIS | {"title": _short(axis.title, 60), "values": list(range(len(names))), "tickCount": len(names)}
    guide |= {"labelExpr": _pick(names), "labelFlush": False, "labelOverlap": False, "grid": False}
    if margin is not None:
        each = f"({width or 'room'} - {margin}) / {len(names)}"
        level = 7 * max(map(len, names), default=0) + 4
        guide["labelAngle"] = {"expr": f"{each} >= {level} ? 0 : {each} >= 19 ? -40 : -90"}
        guide["labelAlign"] = {"expr": f"{each} >= {level} ? 'center' : 'right'"}
        guide["labelOverlap"] = {"expr": f"{each} < 11 && 'greedy'"}
    scale = {"domain": [-0.5, len(names) - 0.5], "nice": False, "zero": False, "reverse": margin is None}
    return _field("x") | {"scale": scale, "axis": guide}


def _margin(down: Axis) -> int:
    """About how much of the width these names take."""
    return _MARGIN + _LETTER * min(max(map(len, down.labels), default=0), _LONGEST_LABEL)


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
