"""A result on its way into a report, with the words and number styles that its tables share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable
from riskrank.measures.catalogue import catalogue
from riskrank.records import Estimate, Record, Value
from riskrank.report import formats
from riskrank.report.blocks import Column, Medium, Number, ReportTable
from riskrank.report.charts import Columns, Model, Words
from riskrank.report.formats import Style

Item = TypeVar("Item")
LEVEL = "actual_to_expected"
_MOST_ROWS = 100
_CURVE_POINTS = 11


class View:
    def __init__(self, result: Result, medium: Medium) -> None:
        self.result, self.medium, self.target = result, medium, result.target
        basis = result.scope.basis
        self.words = Words(basis.actual, basis.exposure, basis.rate, self.target.kind in ("events", "shares"))

    def tables(self, but: Sequence[type[Exhibit]] = ()) -> dict[str, ResultTable]:
        """Those of every exhibit."""
        tables: dict[str, ResultTable] = {}
        for exhibit in self.result.exhibits(but):
            for name, table in exhibit.tables(self).items():
                tables[name] = tables[name].joined(table) if name in tables else table
        return {name: table for name, table in tables.items() if table.columns}

    def label(self, measure: str) -> str:
        return self.result.scope.definitions[measure].label

    def formula(self, measure: str) -> str:
        return self.result.scope.definitions[measure].formula

    def formulas(self, measures: Iterable[str]) -> list[str]:
        """Notes that say which Gini is meant. The terminal has said so already, in the table of measures."""
        ginis = [name for name in dict.fromkeys(measures) if catalogue()[name].is_gini and self.medium != "terminal"]
        return [f"{self.label(name)} = {self.formula(name)}" for name in ginis]

    def if_capped(self, note: str) -> str:
        cap = self.result.settings.cap
        shown = formats.in_full(cap).text(cap) if isinstance(cap, float) else cap
        return f"Losses are capped at {shown}{note}" if cap else ""

    def drawn(self, model: str, data: Record | Sequence[Record] | Columns) -> Model:
        """A curve, some rows or some columns, with the pen of their model."""
        if isinstance(data, Sequence):
            data = {name: [getattr(row, name) for row in data] for name in data[0].__struct_fields__}
        slot = [*self.result.models, model].index(model)
        return Model(model, slot, data.fields() if isinstance(data, Record) else data)

    def all_drawn(self, parts: Mapping[str, Record | Sequence[Record]]) -> list[Model]:
        return [self.drawn(model, data) for model, data in parts.items()]

    def banded(self, model: str, bands: Sequence[Record]) -> Model:
        """As ``drawn``, with as many bands as a page can take."""
        return self.drawn(model, self.some(bands, "bands")[0])

    def rate_style(self, rates: Iterable[Value]) -> Style:
        if self.words.percent:
            style = formats.fitted([100 * rate for rate in rates if rate], 3)
            return style._replace(kind="percent") if style.kind == "fixed" else style
        return formats.fitted(rates, 4 if self.target.is_money else 3)

    def some(self, rows: Sequence[Item], noun: str) -> tuple[Sequence[Item], str]:
        """As many rows as a page can take, evenly spread, and a note if that is not all."""
        if self.medium != "page" or len(rows) <= _MOST_ROWS:
            return rows, ""
        kept = [rows[round(at * (len(rows) - 1) / (_MOST_ROWS - 1))] for at in range(_MOST_ROWS)]
        return kept, f"{_MOST_ROWS} of {len(rows):,} {noun} are shown, evenly spread. Save as .xlsx or .json for all."

    def curve_table(self, title: str, columns: Sequence[tuple[str, Sequence[Value], Style]]) -> ReportTable:
        """The points of a curve. A page takes those nearest to even steps along the first column."""
        along = [value or 0.0 for value in columns[0][1]]
        kept = range(len(along)) if self.medium == "workbook" else _landmarks(along)
        return ReportTable(
            title, [numbers(heading, [values[at] for at in kept], style) for heading, values, style in columns]
        )


def labels(heading: str, cells: Iterable[object]) -> Column:
    return Column(heading, [str(cell) for cell in cells])


def numbers(heading: str, values: Iterable[Value], style: Style | Callable[[Any], Style] = formats.amounts) -> Column:
    """In this style, or in the one that a function fits to the values."""
    values = list(values)
    chosen = style if isinstance(style, Style) else style(values)
    return Column(heading, [Number(value, chosen) for value in values])


def intervals(heading: str, figures: Iterable[tuple[Value, Value, Value]], style: Style) -> Column:
    """From each value with its lower and upper limit."""
    return Column(heading, [Number(value, style, low, high) for value, low, high in figures])


def estimates(heading: str, figures: Iterable[Estimate | None], style: Style) -> Column:
    return Column(heading, [cell(figure, style) for figure in figures])


def cell(figure: Estimate | None, style: Style) -> Number:
    return Number(figure.value, style, figure.low, figure.high, figure.reason) if figure else Number(None, style)


def measure_style(measure: str, figures: Iterable[Estimate] = ()) -> Style:
    scale = catalogue()[measure].scale
    if scale == "score":
        return formats.fitted([figure.value for figure in figures], 5)
    return formats.FRACTION if scale == "ratio" else formats.FINE


def difference_cell(measure: str, figure: Estimate) -> Number:
    is_score = catalogue()[measure].scale == "score"
    style = formats.fitted([figure.value, figure.se], 3) if is_score else measure_style(measure)
    return cell(figure, style._replace(signed=True))


def _landmarks(along: Sequence[float]) -> Sequence[int]:
    if len(along) <= _CURVE_POINTS:
        return range(len(along))
    steps = [along[0] + (along[-1] - along[0]) * step / (_CURVE_POINTS - 1) for step in range(_CURVE_POINTS)]
    return sorted({min((abs(value - step), at) for at, value in enumerate(along))[1] for step in steps})
