"""The economists' Gini of one column, as a result that can be shown."""

from functools import partial
from typing import Any

import numpy as np

from riskrank.inference.uncertainty import interval
from riskrank.inputs.loading import load_numbers
from riskrank.measures.lorenz import inequality_curve, inequality_gini
from riskrank.validation.figures import figure, plain
from riskrank.validation.result import SCHEMA

FORMULA = "mean absolute difference / (2 x mean)"


def inequality_of(path: str, values: str, weight: str | None, **reading: Any) -> dict[str, Any]:
    columns = load_numbers(path, [values] if weight is None else [values, weight], **reading)
    amounts, weights = columns[values], None if weight is None else columns[weight]
    curve, shares = inequality_curve(amounts, sample_weight=weights), np.arange(11) / 10
    gini = figure(
        partial(inequality_gini, amounts, sample_weight=weights),
        partial(interval, inequality_gini, amounts, sample_weight=weights),
    )
    population, mean = len(amounts) if weights is None else weights.sum(), np.average(amounts, weights=weights)
    result: dict[str, Any] = plain(
        {
            "schema": SCHEMA,
            "source": {"name": path},
            "values": values,
            "weight": weight,
            "totals": {"rows": len(amounts), "weight": population, "total": mean * population, "mean": mean},
            "measures": {"inequality_gini": gini | {"formula": FORMULA}},
            "lorenz_curve": {
                "population_share": shares,
                "value_share": np.interp(shares, curve.population_share, curve.value_share),
            },
        }
    )
    return result


def show_inequality(result: dict[str, Any], console: Any) -> None:
    from riskrank.report.content.inequality import inequality_tables
    from riskrank.report.writers.terminal import show_tables

    weighted = f", weighted by {result['weight']}" if result["weight"] else ""
    title = f"Inequality of {result['values']}{weighted}"
    show_tables(title, result["source"]["name"], inequality_tables(result), console)
