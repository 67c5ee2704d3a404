"""What a chart is made of, and the pens it is drawn with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from riskrank.report.formats import Style

Values = Sequence[float | None]

INK = "#1c2733"
GREY = "#66727f"
STATUS_COLOURS = {"green": ("#0d5a3a", "#d5efe2"), "amber": ("#633a00", "#fbe3b3"), "red": ("#8c1d18", "#f9dcd9")}
"""Of a cell's text, and of its ground."""
# Neighbours differ in lightness as well as hue, and each has its own dash and marker, for colour blindness and print.
_COLOURS = (
    "#15568c",
    "#e08214",
    "#1a936f",
    "#b5508f",
    "#56a9dd",
    "#8c510a",
    "#6a51a3",
    "#a39b1c",
    "#c8402f",
    "#4d5b68",
)
_DASHES = ((), (7, 3), (2, 2), (9, 3, 2, 3), (4, 4), (12, 3), (2, 5), (6, 2, 2, 2, 2, 2), (12, 6), (4, 1))
_MARKERS = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right", "triangle-left")
# A heat map's ends are light enough for dark text. The higher is the darker, so that grey print tells them apart.
_NEUTRAL, _BELOW, _ABOVE, _MUCH = (247, 249, 251), (140, 190, 226), (232, 128, 56), (88, 156, 210)


class Pen(NamedTuple):
    """A line of that width, if any, through markers, if any. With neither, a shaded band."""

    colour: str
    width: float = 0
    dash: tuple[int, ...] = ()
    marker: str | None = None
    is_bar: bool = False
    """Bars from zero instead, on an axis of categories. Those of several series stand side by side."""

    @property
    def is_band(self) -> bool:
        return not (self.width or self.marker or self.is_bar)


ACTUAL = Pen(INK, marker="circle")
ACTUAL_LINE = Pen(INK, 1.5, marker="circle")
GUIDE = Pen("#8d98a3", 1)
LIMIT = Pen("#8d98a3", 1.25, (2, 3))
SHADE = Pen("#dfe5eb")


def colour(slot: int) -> str:
    return _COLOURS[slot % len(_COLOURS)]


def curve_pen(slot: int) -> Pen:
    return Pen(colour(slot), 2, _DASHES[slot % len(_DASHES)])


def marker_pen(slot: int, width: float = 1.75) -> Pen:
    # The first marker is skipped, because it stands for the actual.
    return Pen(colour(slot), width, marker=_MARKERS[1 + slot % (len(_MARKERS) - 1)])


def bar_pen(slot: int) -> Pen:
    return Pen(colour(slot), is_bar=True)


class Axis(NamedTuple):
    title: str
    percent: bool = False
    ends: tuple[float, float] | None = None
    labels: Sequence[str] = ()
    """The names of the positions 0, 1, 2 and so on, for an axis of categories."""


class Point(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None


class Series(NamedTuple):
    name: str
    """For the legend, which leaves out a series without one."""
    pen: Pen
    x: Values
    y: Values
    low: Values = ()
    high: Values = ()

    @property
    def points(self) -> list[Point]:
        """Those that can be placed."""
        rows = zip_longest(self.x, self.y, self.low, self.high)
        return [Point(x, y, low, high) for x, y, low, high in rows if x is not None and y is not None]


@dataclass(frozen=True)
class Chart:
    title: str
    reading: str
    """One line on how to read it."""
    x: Axis
    y: Axis
    series: Sequence[Series]
    bars: Series | None = None
    """Volumes behind the series, on an axis of their own."""
    rule: float | None = None
    """A value of y to mark."""
    sideways: bool = False
    """Whether the categories run down the page."""

    @property
    def drawn(self) -> list[Series]:
        """The series that have something to show."""
        return [one for one in self.series if any(value is not None for value in one.y)]

    @property
    def span(self) -> tuple[float, float]:
        """The ends of the y axis, or else the lowest and highest of zero and of what is drawn."""
        heights = [value for one in self.series for value in (*one.y, *one.low, *one.high) if value is not None]
        lowest, highest = min([0, *heights]), max([self.rule or 0, *heights])
        return self.y.ends or (lowest, highest if highest > lowest else lowest + 1)

    @property
    def volume_top(self) -> float:
        """Where the axis of volumes ends, so that they fill only the lowest quarter."""
        return 4 * (max(filter(None, self.bars.y if self.bars else ()), default=0) or 1)


@dataclass(frozen=True)
class HeatMap:
    """A grid of shaded cells, each with its value written in it."""

    title: str
    reading: str
    x: Axis
    """Its labels name the columns."""
    y: Axis
    """Its labels name the rows, from the top."""
    measure: str
    values: Sequence[Values]
    """Row by row. None leaves a cell empty."""
    style: Style
    centre: float | None = None
    """Cells above it are orange and those below it blue. Without one, blue deepens from zero."""
    reach: float | None = None
    """How far from the centre the colour is deepest. By default, as far as the values go."""
    marked: Collection[tuple[int, int]] = ()
    """The row and column of each cell to outline."""

    @property
    def cells(self) -> list[tuple[int, int, float]]:
        """The row, column and value of each cell that has one."""
        rows = enumerate(self.values)
        return [(row, at, value) for row, values in rows for at, value in enumerate(values) if value is not None]

    def shade(self, value: float) -> str:
        distance = value - (self.centre or 0)
        deepest = _MUCH if self.centre is None else _ABOVE if distance > 0 else _BELOW
        depth = min(abs(distance) / self._reach, 1)
        mixed = (round(pale + depth * (deep - pale)) for pale, deep in zip(_NEUTRAL, deepest, strict=True))
        return "#" + bytes(mixed).hex()

    @cached_property
    def _reach(self) -> float:
        return self.reach or max(abs(value - (self.centre or 0)) for *_, value in self.cells) or 1


Drawing = Chart | HeatMap
