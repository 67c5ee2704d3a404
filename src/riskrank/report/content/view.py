"""One validation's result, with the words and number styles that its tables share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from riskrank.report import formats
from riskrank.report.blocks import Column, Data, Medium, Number, ReportTable
from riskrank.report.charts import Columns, Model, Words
from riskrank.report.formats import Style

Item = TypeVar("Item")

LEVEL = "actual_to_expected"
GINIS = ("lorenz_gini", "normalized_gini", "max_gini", "expected_gini", "accuracy_ratio")
_SCORES = ("deviance", "log_loss", "brier")
_MOST_ROWS = 100
_CURVE_POINTS = 11


class View:
    def __init__(self, result: Data, medium: Medium) -> None:
        self.result = result
        self.medium = medium
        self.models: dict[str, Data] = result["models"]
        self.champion = next(iter(self.models))
        self.is_event = result["target"] == "event"
        self.is_money = result["target"] in ("severity", "pure-premium")
        basis = result["basis"]
        self.ranking: str = basis["ranking"]
        self.words = Words(basis["actual"], basis["exposure"], basis["rate"], self.is_event)

    def label(self, key: str) -> str:
        return str(self.result["definitions"][key]["label"])

    def formula(self, key: str) -> str:
        return str(self.models[self.champion]["measures"][key]["formula"])

    def formulas(self, keys: Iterable[str]) -> list[str]:
        """Notes that say which Gini is meant. The terminal has said so already, in the table of measures."""
        ginis = [] if self.medium == "terminal" else [key for key in dict.fromkeys(keys) if key in GINIS]
        return [f"{self.label(key)} = {self.formula(key)}" for key in ginis]

    def if_capped(self, note: str) -> str:
        cap = (self.result["large_losses"] or {}).get("cap")
        return f"Losses are capped at {formats.in_full(cap['amount']).text(cap['amount'])}{note}" if cap else ""

    def parts(self, key: str) -> dict[str, Any]:
        """That part of each model which has it."""
        return {name: model[key] for name, model in self.models.items() if model.get(key)}

    def drawn(self, name: str, data: Columns | Sequence[Data]) -> Model:
        slot = [*self.models, name].index(name)
        return Model(name, slot, columns_of(data) if isinstance(data, Sequence) else data)

    def all_drawn(self, parts: Data) -> list[Model]:
        return [self.drawn(name, data) for name, data in parts.items()]

    def banded(self, name: str, bands: Sequence[Data]) -> Model:
        """As ``drawn``, with as many bands as a page can take."""
        return self.drawn(name, self.some(bands, "bands")[0])

    def rate_style(self, rates: Iterable[float | None]) -> Style:
        if self.is_event:
            style = formats.fitted([100 * rate for rate in rates if rate], 3)
            return style._replace(kind="percent") if style.kind == "fixed" else style
        return formats.fitted(rates, 4 if self.is_money else 3)

    def some(self, rows: Sequence[Item], noun: str) -> tuple[Sequence[Item], str]:
        """As many rows as a page can take, evenly spread, and a note if that is not all."""
        if self.medium != "page" or len(rows) <= _MOST_ROWS:
            return rows, ""
        kept = [rows[round(at * (len(rows) - 1) / (_MOST_ROWS - 1))] for at in range(_MOST_ROWS)]
        return kept, f"{_MOST_ROWS} of {len(rows):,} {noun} are shown, evenly spread. Excel and JSON hold them all."

    def curve_tables(self, title: str, curves: Data, headings: Sequence[tuple[str, str, Style]]) -> list[ReportTable]:
        """The points of each curve. A page takes those nearest to even steps along the first column."""
        tables = []
        for name, curve in curves.items():
            along = curve[headings[0][0]]
            kept = range(len(along)) if self.medium == "workbook" else _landmarks(along)
            columns = [
                Column(heading, [Number(curve[key][at], style) for at in kept]) for key, heading, style in headings
            ]
            tables.append(ReportTable(f"{title}: {name}", columns))
        return tables


def columns_of(rows: Sequence[Data]) -> Columns:
    return {key: [row[key] for row in rows] for key in rows[0]}


def labels(heading: str, rows: Sequence[Data], key: str) -> Column:
    return Column(heading, [str(row[key]) for row in rows])


def sized(heading: str, rows: Sequence[Data], key: str, fit: Callable[[list[Any]], Style] = formats.amounts) -> Column:
    """A column in the style that suits its values."""
    return Column.of(heading, rows, key, fit([row.get(key) for row in rows]))


def measured(heading: str, measures: Sequence[Data | None], style: Style) -> Column:
    return Column(heading, [Number.of(measure, style) for measure in measures])


def measure_style(key: str, measures: Iterable[Data]) -> Style:
    if key in _SCORES:
        return formats.fitted([measure["value"] for measure in measures], 5)
    return formats.FRACTION if key in (LEVEL, "cumulative_lift") else formats.FINE


def difference(key: str, measure: Data) -> Number:
    style = formats.fitted([measure["value"], measure["se"]], 3) if key in _SCORES else measure_style(key, [])
    return Number.of(measure, style._replace(signed=True))


def _landmarks(along: Sequence[float]) -> Sequence[int]:
    if len(along) <= _CURVE_POINTS:
        return range(len(along))
    steps = [along[0] + (along[-1] - along[0]) * step / (_CURVE_POINTS - 1) for step in range(_CURVE_POINTS)]
    return sorted({min((abs(value - step), at) for at, value in enumerate(along))[1] for step in steps})
