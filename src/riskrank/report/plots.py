"""The Altair chart of a curve or table: the one that a report shows."""

from collections.abc import Callable

import altair
import numpy as np

from riskrank.measures.tables import Table
from riskrank.report import charts
from riskrank.report.charts import Model, Words
from riskrank.report.drawing import Chart
from riskrank.report.vega import spec_of, titled

_WIDTH = 520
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
    chart = _CHARTS[type(table).__name__](Model(_NAME, 0, columns))
    return altair.LayerChart.from_dict(titled(spec_of(chart, _WIDTH), chart))
