"""Figures in the plain form that a result holds."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.intervals import Comparison, Interval, paired
from riskrank.inference.variance import Error
from riskrank.measures.tables import Table

Figure = dict[str, Any]


def undefined(reason: str) -> Figure:
    return {"value": None, "se": None, "low": None, "high": None, "reason": reason}


def figure(value: Callable[[], float], interval: Callable[[], Interval] | str | None = None) -> Figure:
    """A measure with its interval. In place of the interval there may be the reason why it has none."""
    found: Figure = {"value": None, "se": None, "low": None, "high": None}
    try:
        found["value"] = value()
        if isinstance(interval, str):
            raise UndefinedError(interval)
        return found | vars(interval()) if interval else found
    except UndefinedError as error:
        return found | {"reason": str(error)}


def gap(first: Figure, second: Figure, freedom: float) -> Figure:
    """One figure minus another that comes from other rows."""
    if first["value"] is None or second["value"] is None:
        return undefined(first.get("reason") or second["reason"]) | {"p": None}
    difference = first["value"] - second["value"]

    def test() -> Comparison:
        se = math.hypot(first["se"], second["se"])
        return paired(difference, Error(np.array([se]), np.array([freedom]), np.array([np.inf])), 0.95)

    found = figure(
        lambda: difference, test if first["se"] and second["se"] else first.get("reason") or second.get("reason")
    )
    return found | {"p": found.get("p")}


def records(table: Table | Mapping[str, Any], numbered: bool = False) -> list[dict[str, Any]]:
    columns = table.to_dict() if isinstance(table, Table) else dict(table)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [{"band": number} | row for number, row in enumerate(rows, 1)] if numbered else rows


def plain(value: Any) -> Any:
    """Nothing but JSON's types, with None for what is not finite."""
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
