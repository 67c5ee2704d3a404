"""Figures looked up in a result, and put into words."""

from typing import Any

from riskrank.validation.figures import Figure

Result = dict[str, Any]


def measure_of(result: Result, model: str, measure: str | None = None) -> Figure:
    """By default the headline ranking measure."""
    found: Figure = result["models"][model]["measures"][measure or result["basis"]["ranking"]]
    return found


def comparison_of(result: Result, model: str, measure: str) -> Figure:
    comparisons: list[Figure] = result["comparisons"]
    return next(each for each in comparisons if each["model"] == model and each["measure"] == measure)


def shown(found: Figure, digits: int = 3, sign: str = "") -> str:
    """A figure with its interval, such as "0.465, 95% interval 0.301 to 0.629"."""
    ends = [abs(found[end]) for end in ("low", "high") if found[end]]
    digits += any(round(end, digits) == 0 for end in ends)  # Show on which side of zero an end lies.
    value, low, high = (
        None if found[part] is None else f"{found[part]:{sign}.{digits}f}" for part in ("value", "low", "high")
    )
    return f"{value}, 95% interval {low} to {high}" if low and high else str(value)


def gini_name(result: Result) -> str:
    return "accuracy ratio" if result["target"] == "event" else "Lorenz Gini"


def too_low_or_high(actual_to_expected: Figure) -> str:
    return "too low" if actual_to_expected["value"] > 1 else "too high"
