"""The form of a finding, and the evidence that one needs."""

from collections.abc import Sequence
from typing import Any, Literal

Finding = dict[str, Any]
Severity = Literal["problem", "warning", "note"]

ALPHA = 0.01
"""For each test of a whole model. It is strict because a validation makes several."""
LEAST_LEVEL_ERROR, LEAST_SLOPE_ERROR, LEAST_GINI_ERROR = 0.02, 0.05, 0.02
"""Smaller faults are not reported, however certain a large book makes them."""
_MOST_NAMED = 5


def finding(
    code: str, severity: Severity, message: str, advice: str | None = None, model: str | None = None
) -> Finding:
    return {"code": code, "severity": severity, "model": model, "message": message, "advice": advice}


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
