"""The Altair chart of a curve or table: the one that a report shows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import altair
import numpy as np
import vl_convert

from riskrank.measures.tables import Table
from riskrank.report import charts
from riskrank.report.charts import Model, Words
from riskrank.report.drawing import Chart, Drawing, Series, curve_pen
from riskrank.report.thinning import drawn_points
from riskrank.report.vega import heading, view_of

_WIDTH = 460
_NAME = "Model"
_CHARTS: dict[str, Callable[[Model], Chart]] = {
    "LorenzCurve": lambda model: charts.lorenz([model], Words()),
    "OrderedLorenzCurve": lambda model: charts.ordered_lorenz([model], Words(), "the base"),
    "InequalityCurve": lambda model: charts.inequality(model._replace(name="Observed")),
    "RocCurve": lambda model: charts.roc([model]),
    "CapCurve": lambda model: charts.cap([model]),
    "Lift": lambda model: charts.lift(model._replace(name=""), Words()),
    "DoubleLift": lambda model: charts.double_lift(model._replace(name="challenger", slot=1), "champion"),
    "LossRatioLift": lambda model: charts.loss_ratio_lift(model._replace(name="")),
    "Reliability": lambda model: charts.reliability(model._replace(name=""), Words()),
}


def plot(table: Table) -> altair.LayerChart:
    """Long curves are thinned for drawing."""
    columns: charts.Columns = {
        name: np.where(np.isnan(column), None, column) if np.isnan(column).any() else column  # type: ignore[call-overload, misc]
        for name, column in table.to_dict().items()
    }
    return _layered(_CHARTS[type(table).__name__](Model(_NAME, 0, columns)))


def altair_of(drawings: Sequence[Drawing]) -> altair.LayerChart | altair.VConcatChart:
    """One chart, or several stacked."""
    layered = [_layered(drawing) for drawing in drawings]
    return layered[0] if len(layered) == 1 else _Stacked(vconcat=layered)


class _Joinable(altair.TopLevelMixin):
    """A chart that a notebook shows with no script from the internet, and that stays so when it is joined."""

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> Any:
        if altair.renderers.active != "default":
            return super()._repr_mimebundle_(*args, **options)
        return {"image/svg+xml": vl_convert.vegalite_to_svg(self.to_dict()), "text/plain": repr(self)}

    def __or__(self, other: Any) -> Any:
        return _Beside(hconcat=[self, other])

    def __and__(self, other: Any) -> Any:
        return _Stacked(vconcat=[self, other])


class _Beside(_Joinable, altair.HConcatChart): ...


class _Stacked(_Joinable, altair.VConcatChart): ...


class _Layered(_Joinable, altair.LayerChart):
    def __add__(self, other: Any) -> Any:
        """Curves of one kind become one chart, in which each has its own pen."""
        mine, theirs = vars(self).get("curves"), vars(other).get("curves")
        if not (mine and theirs and mine.title == theirs.title):
            return super().__add__(other)
        curves = [one for chart in (mine, theirs) for one in chart.series if one.name.startswith(_NAME)]
        named = [one._replace(name=f"{_NAME} {slot + 1}", pen=curve_pen(slot)) for slot, one in enumerate(curves)]
        return _layered(replace(mine, series=[*named, *(one for one in mine.series if not one.name.startswith(_NAME))]))


def _layered(drawing: Drawing) -> altair.LayerChart:
    if isinstance(drawing, Chart):
        drawing = replace(drawing, series=[_thinned(one) for one in drawing.series])
    chart = _Layered.from_dict(view_of(drawing, _WIDTH, {}) | {"title": heading(drawing)})
    if isinstance(drawing, Chart) and drawing.series[0].name.startswith(_NAME) and not drawing.series[0].pen.marker:
        vars(chart)["curves"] = drawing  # Altair would take an attribute for part of the specification.
    return chart


def _thinned(series: Series) -> Series:
    return Series(series.name, series.pen, *zip(*points, strict=True)) if (points := drawn_points(series)) else series
