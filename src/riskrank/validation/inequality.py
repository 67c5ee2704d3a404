"""The economists' Gini of one column, as a result that can be shown."""

from functools import partial
from typing import Any

import msgspec
import numpy as np

from riskrank.exhibits.common.view import estimates, labels, numbers
from riskrank.exhibits.ranking import DefinedEstimate
from riskrank.inputs.loading import load_numbers
from riskrank.measures.lorenz import INEQUALITY_GINI, inequality_curve, inequality_gini
from riskrank.measures.uncertainty import interval
from riskrank.records import Record
from riskrank.report import formats
from riskrank.report.blocks import ReportTable

SCHEMA = 1


class Inequality(Record):
    schema: int
    source: dict[str, str]
    values: str
    weight: str | None
    totals: dict[str, int | float]
    measures: dict[str, DefinedEstimate]
    lorenz_curve: dict[str, list[float]]


def inequality_of(path: str, values: str, weight: str | None, **reading: Any) -> dict[str, Any]:
    columns = load_numbers(path, [values] if weight is None else [values, weight], **reading)
    amounts, weights = columns[values], None if weight is None else columns[weight]
    curve, shares = inequality_curve(amounts, sample_weight=weights), np.arange(11) / 10
    gini = DefinedEstimate.of(
        partial(inequality_gini, amounts, sample_weight=weights),
        partial(interval, inequality_gini, amounts, sample_weight=weights),
        formula=INEQUALITY_GINI.formula,
    )
    population, mean = len(amounts) if weights is None else weights.sum(), np.average(amounts, weights=weights)
    totals = {"rows": len(amounts), "weight": population, "total": mean * population, "mean": mean}
    points = {
        "population_share": shares.tolist(),
        "value_share": np.interp(shares, curve.population_share, curve.value_share).tolist(),
    }
    found = Inequality(SCHEMA, {"name": path}, values, weight, totals, {INEQUALITY_GINI.name: gini}, points)
    return dict(msgspec.to_builtins(found.stored()))


def show_inequality(result: dict[str, Any], console: Any) -> None:
    from riskrank.report.writers.terminal import show_tables

    found = msgspec.convert(result, Inequality)
    totals = {name: total for name, total in found.totals.items() if found.weight or name != "weight"}
    gini, (population, value) = found.measures[INEQUALITY_GINI.name], found.lorenz_curve.values()
    shares = [
        numbers("Lowest share of population", population[1:], formats.Style(0, "percent")),
        numbers("Share of total", value[1:], formats.PERCENT),
    ]
    tables = [
        ReportTable(
            "Control totals",
            [numbers(name.capitalize(), [total], formats.in_full(total)) for name, total in totals.items()],
            keys=0,
        ),
        ReportTable(
            "Inequality",
            [labels("Measure", [INEQUALITY_GINI.label]), estimates("Value", [gini], formats.FINE)],
            details=[gini.formula],
        ),
        ReportTable("Lorenz curve", shares),
    ]
    weighted = f", weighted by {found.weight}" if found.weight else ""
    show_tables(f"Inequality of {found.values}{weighted}", found.source["name"], tables, console)
